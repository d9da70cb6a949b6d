"""Running the stages in order, with cancellation and reindexing."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress

from tagaura.catalogue.database import Catalogue
from tagaura.core.progress import Report, ignore_progress
from tagaura.core.settings import Settings
from tagaura.errors import TagauraError
from tagaura.http_client import HttpClient
from tagaura.http_responses import FetchError, StoppedError
from tagaura.schemas.download import DownloadRequest, DownloadSummary, StageName, StageResult

from ..crawlers.artist_join import join_musicbrainz_artists
from ..pipeline.reindex import reindex
from ..pipeline.reindex_budget import ReindexBudget
from ..population import DamagedPopulationError
from .context import StageContext
from .dump_stages import DUMP_STAGES, download_newest_dump
from .member_reader import RejectedDumpError
from .plan import STAGE_SOURCES, Preflight, require_disk_space, run_preflight
from .wikidata import import_wikidata
from .wikipedia import import_leads

DUMP_SERVER_NAME = "MetaBrainz dumps"

_CANCELLATION_POLL_SECONDS = 0.1


def run_download(
    settings: Settings,
    request: DownloadRequest,
    *,
    report: Report | None = None,
    is_cancelled: Callable[[], bool] | None = None,
) -> DownloadSummary:
    """Run the preflight and, unless `request.dry_run`, the stages. One must run at a time.

    A stage's failure is listed in the summary, and the later stages still run. Too little disk
    space raises `UnavailableError`, and a cancellation raises `StoppedError`.
    """
    with (
        closing(Catalogue(settings.data_directory)) as catalogue,
        _watch_cancellation(is_cancelled or (lambda: False)) as stop_event,
        HttpClient(DUMP_SERVER_NAME, settings, stop_event=stop_event) as client,
    ):
        context = StageContext(settings, catalogue, request, report or ignore_progress, stop_event)
        preflight = run_preflight(context, client)
        if request.dry_run:
            return DownloadSummary(preflight.plan, [], None)
        require_disk_space(context, preflight.plan)
        return _DownloadRun(context, client, preflight).run_stages()


class _DownloadRun:
    """The state of one run of the stages."""

    def __init__(self, context: StageContext, client: HttpClient, preflight: Preflight) -> None:
        self._context, self._client, self._preflight = context, client, preflight
        self._budget = ReindexBudget(context.settings.crawl_reindex_seconds)
        self._indexed_version = -1
        self._artist_count: int | None = None

    def run_stages(self) -> DownloadSummary:
        """Run each stage, and index the dump stages before the slower ones start."""
        plan = self._preflight.plan
        dump_plans = [stage_plan for stage_plan in plan.stages if stage_plan.stage in DUMP_STAGES]
        results = [
            StageResult(stage_plan.stage, None, stage_plan.problem)
            if stage_plan.problem
            else self._run_stage(stage_plan.stage)
            for stage_plan in dump_plans
        ]
        if any(result.summary for result in results):
            self._join_artists()
            self._reindex_if_changed()
        results += [self._run_stage(entry.stage) for entry in plan.stages[len(dump_plans) :]]
        self._reindex_if_changed()
        return DownloadSummary(plan, results, self._artist_count)

    def _run_stage(self, name: StageName) -> StageResult:
        context = self._context
        try:
            if stage := DUMP_STAGES.get(name):
                dumps = self._preflight.dumps_by_stage[name]
                summary = download_newest_dump(context, stage, self._client, dumps)
            elif name == "wikidata":
                summary = import_wikidata(context)
                self._join_artists()  # article titles can decide between homonyms
            else:
                summary = import_leads(context, self._reindex_within_budget)
        except StoppedError:
            raise
        except FetchError as error:
            advice = f"check the setting {STAGE_SOURCES[name].url_setting}"
            return StageResult(name, None, f"{error}; {advice}")
        except (RejectedDumpError, DamagedPopulationError) as error:
            return StageResult(name, None, str(error).rstrip("."))
        return StageResult(name, summary, None)

    def _join_artists(self) -> None:
        self._context.report_progress("Joining artists that lack an MBID", 0, None)
        join_musicbrainz_artists(self._context.catalogue)

    def _reindex_within_budget(self) -> None:
        if self._budget.is_reindex_allowed():
            with suppress(TagauraError):  # the final reindex raises a persistent error
                self._reindex_if_changed()

    def _reindex_if_changed(self) -> None:
        context, version = self._context, self._context.catalogue.get_version()
        if context.request.reindex and version and version != self._indexed_version:
            with self._budget.measure_reindex():
                manifest = reindex(context.settings, report=context.report_progress).manifest
            self._indexed_version = version
            self._artist_count = None if manifest.starter else manifest.artists


@contextmanager
def _watch_cancellation(is_cancelled: Callable[[], bool]) -> Iterator[threading.Event]:
    """Yield an event that is set on cancellation and on exit. It interrupts the clients' waits."""
    stop_event = threading.Event()

    def poll_cancellation() -> None:
        while not (is_cancelled() or stop_event.wait(_CANCELLATION_POLL_SECONDS)):
            pass
        stop_event.set()

    threading.Thread(target=poll_cancellation, daemon=True).start()
    try:
        yield stop_event
    finally:
        stop_event.set()
