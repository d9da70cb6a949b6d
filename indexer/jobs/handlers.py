"""The handler for each kind of job. Handlers import lazily, so that the runner starts quickly."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from tagaura.catalogue.database import Catalogue
from tagaura.core.progress import Report
from tagaura.core.settings import Settings
from tagaura.errors import ConflictError
from tagaura.jobs.requests import CrawlJob, DownloadJob, LibraryJob, ReindexJob

CancellationCheck = Callable[[], bool]


class JobCancelledError(ConflictError):
    def __init__(self) -> None:
        super().__init__("The job was cancelled.")


@dataclass(frozen=True)
class JobOutcome:
    """A handler's result. `value` is returned to an inline caller; the other fields are stored."""

    value: Any
    summary: str
    result: object
    error: str | None = None  # set if the job failed or is incomplete


def _run_reindex(
    settings: Settings, job: ReindexJob, report: Report, is_cancelled: CancellationCheck
) -> JobOutcome:
    from ..pipeline.reindex import reindex

    def report_or_cancel(stage: str, done: float, total: float | None) -> None:
        if is_cancelled():
            raise JobCancelledError
        report(stage, done, total)

    outcome = reindex(settings, full=job.full, report=report_or_cancel)
    with closing(Catalogue(settings.data_directory)) as catalogue:
        catalogue.truncate_journal()  # a reindex prevents that when a listener is deleted
    result = {
        "generation": outcome.manifest.name,
        "artists": outcome.manifest.artists,
        "analysed": outcome.analysed_count,
    }
    return JobOutcome(outcome, outcome.format_summary(), result)


def _run_crawl(
    settings: Settings, job: CrawlJob, report: Report, is_cancelled: CancellationCheck
) -> JobOutcome:
    """Run a crawl. It fails if it is incomplete, or if it had problems and visited no artist."""
    from ..crawlers.crawler import run_crawl

    crawl_result = run_crawl(
        settings, job.to_crawl_request(), report=report, is_cancelled=is_cancelled
    )
    error = None
    if not crawl_result.complete:
        error = " ".join(
            ["The crawl is unfinished; run it again to resume.", *crawl_result.problems[:1]]
        )
    elif crawl_result.problems and not crawl_result.artists:
        error = crawl_result.problems[0]
    return JobOutcome(
        crawl_result,
        f"Visited {crawl_result.artists:,} artists, {crawl_result.created:,} of them new.",
        crawl_result,
        error,
    )


def _run_download(
    settings: Settings, job: DownloadJob, report: Report, is_cancelled: CancellationCheck
) -> JobOutcome:
    """Run the open data stages. The job fails if any of them does."""
    from tagaura.http_responses import StoppedError

    from ..dumps.download import run_download

    try:
        summary = run_download(settings, job, report=report, is_cancelled=is_cancelled)
    except StoppedError:
        raise JobCancelledError from None
    return JobOutcome(summary, summary.format_summary(), summary, summary.format_error())


def _run_library_refresh(
    settings: Settings, job: LibraryJob, report: Report, is_cancelled: CancellationCheck
) -> JobOutcome:
    from tagaura.music_library.refresh import refresh_libraries

    refresh_result = refresh_libraries(settings, job.name)
    return JobOutcome(
        refresh_result,
        refresh_result.format_summary(),
        refresh_result,
        " ".join(refresh_result.problems) or None,
    )


JOB_HANDLERS: dict[str, Callable[[Settings, Any, Report, CancellationCheck], JobOutcome]] = {
    "reindex": _run_reindex,
    "crawl": _run_crawl,
    "download": _run_download,
    "library": _run_library_refresh,
}
