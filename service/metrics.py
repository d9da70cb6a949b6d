"""Prometheus metrics. Each worker writes its own file, and a scrape sums the files."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.multiprocess import MultiProcessCollector

from tagaura.client import Tagaura
from tagaura.errors import TagauraError
from tagaura.jobs.repository import count_jobs

#: prometheus_client reads the directory of the workers' files from this variable on import.
MULTIPROCESS_DIRECTORY_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"
CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"

_LATENCY_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10)


class Metrics:
    """A collector of request counters and latencies, and of gauges for the index and the jobs."""

    def __init__(self, tagaura: Tagaura) -> None:
        self._tagaura, self._registry = tagaura, CollectorRegistry()
        self._request_counter = Counter(
            "tagaura_requests_total",
            "Requests answered.",
            ["method", "route", "status"],
            registry=self._registry,
        )
        self._latency_histogram = Histogram(
            "tagaura_request_seconds",
            "Time from a request's arrival to its response, including its time in the queue.",
            ["route"],
            buckets=_LATENCY_BUCKETS,
            registry=self._registry,
        )
        self._get_series = cache(self._find_series)

    def record_request(self, method: str, route: str, status: int, seconds: float) -> None:
        requests, durations = self._get_series(method, route, status)
        requests.inc()
        durations.observe(seconds)

    def render_text(self) -> bytes:
        return generate_latest(self)

    def collect(self) -> Iterable[Metric]:
        """Yield every metric. Gauges whose index or catalogue is unavailable are omitted."""
        if directory := os.environ.get(MULTIPROCESS_DIRECTORY_VARIABLE):
            yield from MultiProcessCollector(None, directory).collect()  # type: ignore[no-untyped-call]
        else:
            yield from self._registry.collect()
        is_ready = False
        with suppress(TagauraError):
            yield from self._collect_index_gauges()
            is_ready = True
        yield GaugeMetricFamily("tagaura_ready", "Whether an index serves.", is_ready)
        if self._tagaura.settings.data_directory.catalogue_path.exists():
            with suppress(TagauraError):
                yield self._collect_job_counts()

    def _collect_job_counts(self) -> Metric:
        jobs = GaugeMetricFamily("tagaura_jobs", "Jobs on record.", labels=["kind", "state"])
        for kind, state, count in count_jobs(self._tagaura.catalogue.db):
            jobs.add_metric([kind, state], count)
        return jobs

    def _collect_index_gauges(self) -> Iterator[Metric]:
        manifest = self._tagaura.get_snapshot().manifest
        yield GaugeMetricFamily(
            "tagaura_generation_stale",
            "Whether the live generation failed to open.",
            self._tagaura.is_index_stale,
        )
        yield GaugeMetricFamily("tagaura_artists", "Artists in the index.", manifest.artists)
        yield GaugeMetricFamily(
            "tagaura_artists_with_mbid", "Those with an MBID.", manifest.coverage["trait.has_mbid"]
        )
        yield GaugeMetricFamily(
            "tagaura_generation_created_seconds", "When the index was built.", manifest.created
        )

    def _find_series(self, method: str, route: str, status: int) -> tuple[Counter, Histogram]:
        counter = self._request_counter.labels(method, route, status)
        return counter, self._latency_histogram.labels(route)
