"""The crawl loop: concurrent artist tasks, progress reporting and periodic reindexing."""

from __future__ import annotations

import asyncio
import time
from collections import Counter
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from typing import Any

from filelock import FileLock, Timeout

from tagaura.catalogue.database import Catalogue
from tagaura.core.progress import Report, ignore_progress
from tagaura.core.settings import Settings
from tagaura.errors import ConflictError, TagauraError
from tagaura.schemas.crawl import (
    CrawlRequest,
    CrawlSummary,
    validate_contact,
    validate_crawl_request,
)

from ..pipeline.reindex import reindex
from ..pipeline.reindex_budget import ReindexBudget
from .artist_join import join_to_downloaded_artists
from .artist_task import ArtistCrawlTask, CrawlContext
from .checkpoints import CheckpointStore
from .entity_resolution import CrawlEntityResolver, CrawlTarget
from .frontier import Frontier, FrontierEntry
from .history_planner import HistoryPlanner
from .request_batcher import CURRENT_TASK_CONTEXT, CrawlTaskContext
from .seeds import DEFAULT_LIST_LENGTH, SeedLoader
from .services import CrawlServices

PROGRESS_STAGE = "Crawling artists"
CRAWLER_LOCK_NAME = "crawler"

#: Artist tasks start in groups of at least this many, so that request batches fill. At most twice
#: as many run concurrently.
_TASK_BATCH_SIZE = 200
_POLL_INTERVAL_SECONDS = 0.1
_MAX_PROBLEMS = 30
#: Longer than a probe by `is_locked` holds the lock.
_LOCK_TIMEOUT_SECONDS = 0.2


def run_crawl(
    settings: Settings,
    request: CrawlRequest,
    *,
    report: Report | None = None,
    is_cancelled: Callable[[], bool] | None = None,
) -> CrawlSummary:
    """Crawl the artists of `request`, reindexing periodically and at the end.

    A service's failure is not raised: it is listed in the summary, and its work is left for the
    next run. `is_cancelled` is polled ten times a second. Both callbacks run on the caller's
    thread.
    """
    request = validate_crawl_request(request)
    validate_contact(settings.contact)
    lock = FileLock(
        settings.data_directory.get_lock_path(CRAWLER_LOCK_NAME), timeout=_LOCK_TIMEOUT_SECONDS
    )
    try:
        lock.acquire()
    except Timeout:
        raise ConflictError("Another crawl is running; two would exceed the rate limits.") from None
    try:
        with closing(Catalogue(settings.data_directory)) as catalogue:
            crawler = _Crawler(settings, request, catalogue)
            summary = asyncio.run(
                crawler.run(report or ignore_progress, is_cancelled or (lambda: False))
            )
            if summary.created:
                join_to_downloaded_artists(catalogue)
            if catalogue.get_artists_version():
                reindex(settings, report=report)
            return summary
    finally:
        lock.release()


class _Crawler:
    """The state of one crawl."""

    def __init__(self, settings: Settings, request: CrawlRequest, catalogue: Catalogue) -> None:
        self._settings, self._request = settings, request
        self._checkpoints = CheckpointStore(catalogue, stale_days=settings.crawl_stale_days)
        self._services = CrawlServices(settings, self._checkpoints)
        self._resolver = CrawlEntityResolver(self._services, self._checkpoints, request.artists)
        self._frontier = Frontier([], 0)
        self._problem_counts: Counter[str] = Counter()
        self._visited_artist_keys: set[int] = set()
        self._fetched_artist_keys: set[int] = set()
        self._unmatched_targets: list[CrawlTarget] = []
        self._finished_task_count = self._failed_task_count = 0
        self._is_complete = False

    async def run(self, report: Report, is_cancelled: Callable[[], bool]) -> CrawlSummary:
        """Crawl until the frontier is exhausted or `is_cancelled` returns true."""
        start_time, batchers = time.monotonic(), self._services.batchers
        loop = asyncio.get_running_loop()
        loop.set_default_executor(ThreadPoolExecutor(len(batchers) + 1))
        loop.set_exception_handler(_handle_loop_exception)
        with self._services:
            seed_loader = SeedLoader(
                self._request,
                self._services,
                self._checkpoints,
                self._problem_counts,
                self._settings,
            )
            self._checkpoints.delete_stale_checkpoints()
            await _run_until_first_completes(
                self._process_frontier(seed_loader),
                self._report_progress(report, is_cancelled),
                self._reindex_periodically(),
                *(batcher.process_requests() for batcher in batchers),
            )
            self._services.save_request_delays()
        report(PROGRESS_STAGE, self._finished_task_count, self._frontier.dequeued_count)
        return self._build_summary(time.monotonic() - start_time)

    async def _process_frontier(self, seed_loader: SeedLoader) -> None:
        """Load the seeds, then run a task for each frontier entry, with bounded concurrency."""
        CURRENT_TASK_CONTEXT.set(CrawlTaskContext(1))
        entries, history_entries = await seed_loader.load_seed_entries()
        maintenance_entries = seed_loader.load_maintenance_entries()
        seed_count, limit = len(entries) + len(history_entries), self._request.limit
        default_limit = 2 * max(DEFAULT_LIST_LENGTH, seed_count) * bool(seed_count)
        planner = HistoryPlanner(
            self._services, self._resolver, self._problem_counts, self._settings.crawl_neighbours
        )
        if history_entries and self._request.depth:
            history_limit = (limit or default_limit) * len(history_entries) // seed_count
            history_entries = await planner.plan_entries(history_entries, max(history_limit, 1))
        self._frontier = frontier = Frontier(
            [*entries, *history_entries, *maintenance_entries],
            limit or default_limit + len(maintenance_entries),
        )
        context = CrawlContext(
            self._services,
            self._checkpoints,
            self._resolver,
            self._settings,
            self._problem_counts,
            has_capacity=lambda: not frontier.is_full,
        )
        running_tasks = {asyncio.create_task(seed_loader.crawl_friends())}
        while True:
            if (
                len(running_tasks) <= _TASK_BATCH_SIZE
                and not self._services.pacing_batcher.has_permanent_error
            ):
                entries = frontier.dequeue_entries(2 * _TASK_BATCH_SIZE - len(running_tasks))
                running_tasks.update(
                    asyncio.create_task(self._run_artist_task(context, entry)) for entry in entries
                )
            if not running_tasks:
                break
            finished_tasks, running_tasks = await asyncio.wait(
                running_tasks, return_when=asyncio.FIRST_COMPLETED
            )
            await asyncio.gather(*finished_tasks)
        self._is_complete = not (
            seed_loader.has_failed or planner.has_failed or self._failed_task_count
        )

    async def _run_artist_task(self, context: CrawlContext, entry: FrontierEntry) -> None:
        """Crawl one entry, enqueue its neighbours, and add its outcome to the crawl's counters."""
        CURRENT_TASK_CONTEXT.set(task_context := CrawlTaskContext(entry.priority))
        task = ArtistCrawlTask(context, entry)
        await task.run()
        artist = task.artist
        name, mbid = (artist.name, artist.mbid or "") if artist else ("", "")
        self._frontier.complete_entry(entry, name, mbid, task.neighbour_entries)
        self._finished_task_count += 1
        self._failed_task_count += bool(task.error_messages)
        self._problem_counts.update(task.error_messages)
        self._unmatched_targets += [task.unmatched_target] if task.unmatched_target else []
        if artist:
            self._visited_artist_keys.add(artist.key)
            if task_context.has_sent_request:
                self._fetched_artist_keys.add(artist.key)

    async def _report_progress(self, report: Report, is_cancelled: Callable[[], bool]) -> None:
        """Report progress and checkpoint service delays at each poll; return when cancelled."""
        total = 0
        while not is_cancelled():
            # A progress bar resets its time estimate when the total changes, so ignore changes
            # below a quarter of the remaining work.
            estimated_total = self._frontier.estimate_total()
            if abs(estimated_total - total) > (total - self._finished_task_count) / 4:
                total = estimated_total
            report(PROGRESS_STAGE, self._finished_task_count, total or None)
            self._services.save_request_delays()
            await asyncio.sleep(_POLL_INTERVAL_SECONDS)

    async def _reindex_periodically(self) -> None:
        """Reindex whenever artists have changed and the `ReindexBudget` allows it."""
        catalogue = self._checkpoints.catalogue
        budget = ReindexBudget(self._settings.crawl_reindex_seconds)
        indexed_version = catalogue.get_artists_version()
        while True:
            await asyncio.sleep(_POLL_INTERVAL_SECONDS)
            if (
                budget.is_reindex_allowed()
                and (version := catalogue.get_artists_version()) != indexed_version
            ):
                # The final reindex raises a persistent error.
                with budget.measure_reindex(), suppress(TagauraError):
                    await asyncio.to_thread(reindex, self._settings)
                    indexed_version = version

    def _build_summary(self, seconds: float) -> CrawlSummary:
        request_counts = self._services.get_request_counts()
        fetched_count = len(self._fetched_artist_keys)
        problems = [
            *(
                message if count == 1 else f"{message} ({count} times)"
                for message, count in self._problem_counts.items()
            ),
            *(
                f"These seem to be one artist: tagaura merge {kept_id} {duplicate_id}"
                for kept_id, duplicate_id in sorted(self._resolver.duplicate_id_pairs)
            ),
            *map(_describe_unmatched_target, self._unmatched_targets),
        ]
        if len(problems) > _MAX_PROBLEMS:
            problems[_MAX_PROBLEMS:] = [f"And {len(problems) - _MAX_PROBLEMS} more."]
        return CrawlSummary(
            complete=self._is_complete,
            artists=len(self._visited_artist_keys),
            created=self._checkpoints.created_artist_count,
            unfinished=self._failed_task_count
            + self._frontier.dequeued_count
            - self._finished_task_count,
            unmatched=len(self._unmatched_targets),
            requests=request_counts,
            seconds=round(seconds, 2),
            requests_per_artist=round(sum(request_counts.values()) / fetched_count, 2)
            if fetched_count
            else 0,
            artists_per_hour=round(3600 * fetched_count / seconds),
            problems=problems,
        )


def _describe_unmatched_target(target: CrawlTarget) -> str:
    """Explain why a name has no MBID, listing up to five candidates."""
    if not target.homonyms:
        return f"MusicBrainz has no artist {target.name!r}."
    candidates = "; ".join(
        f"{candidate.mbid} ({candidate.disambiguation or candidate.name})"
        for candidate in target.homonyms[:5]
    )
    return f"It is not clear who {target.name!r} is. Give an MBID: {candidates}"


def _handle_loop_exception(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
    """Log unretrieved task exceptions, except a `TagauraError`.

    One cause, such as a full disk, fails every task, and the first of those errors is raised.
    """
    if not isinstance(context.get("exception"), TagauraError):
        loop.default_exception_handler(context)


async def _run_until_first_completes(*coroutines: Coroutine[Any, Any, None]) -> None:
    """Run `coroutines` concurrently until one returns or raises, then cancel the rest."""
    tasks = [asyncio.create_task(coroutine) for coroutine in coroutines]
    finished_tasks, running_tasks = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    for task in running_tasks:
        task.cancel()
    for task in finished_tasks:
        task.result()
