"""Execution of one job: locking, progress updates, cancellation and the final state.

A lock per kind serialises the jobs of that kind. A lock per job shows that its process is alive.
"""

from __future__ import annotations

import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import Any

from filelock import FileLock, Timeout

from tagaura.backends.node_role import require_catalogue
from tagaura.catalogue.database import Catalogue
from tagaura.core.progress import Report, ignore_progress
from tagaura.core.settings import Settings
from tagaura.errors import TagauraError
from tagaura.jobs import repository
from tagaura.jobs.queue import fail_orphaned_jobs
from tagaura.jobs.records import JobState, Progress
from tagaura.jobs.requests import JobRequest, get_job_kind

from .handlers import JOB_HANDLERS, JobCancelledError, JobOutcome
from .time_estimate import TimeEstimator

#: Errors whose messages are meant for users. Any other exception is a bug.
EXPECTED_ERRORS = (TagauraError, OSError, sqlite3.DatabaseError)

_HEARTBEAT_SECONDS = 0.25


def run_job_inline(settings: Settings, request: JobRequest, *, report: Report | None = None) -> Any:
    """Run `request` in this process once its kind's lock is free; return `JobOutcome.value`."""
    require_catalogue(settings)
    report = report or ignore_progress
    with closing(Catalogue(settings.data_directory)) as catalogue, ExitStack() as exit_stack:
        fail_orphaned_jobs(catalogue)
        with catalogue.write_transaction() as db:
            job_id = repository.insert_job(db, request, "command")
            exit_stack.enter_context(_lock_job(catalogue, job_id))
        with _JobExecution(settings, catalogue, job_id, request, report) as execution:
            kind_lock = _create_kind_lock(settings, get_job_kind(request))
            while not kind_lock.is_locked:
                try:
                    exit_stack.enter_context(kind_lock.acquire(timeout=_HEARTBEAT_SECONDS))
                except Timeout:
                    report(f"Waiting for another {get_job_kind(request)}", 0, None)
                    if execution.cancelled.is_set():
                        raise JobCancelledError from None
            with catalogue.write_transaction():
                if not repository.mark_running(catalogue, job_id):
                    raise JobCancelledError
            return execution.run_handler()


def run_next_job(settings: Settings, kind: str) -> None:
    """Acquire the lock of `kind`, then run its oldest pending job that is due, if any."""
    with closing(Catalogue(settings.data_directory)) as catalogue, ExitStack() as exit_stack:
        exit_stack.enter_context(_create_kind_lock(settings, kind).acquire())
        with catalogue.write_transaction() as db:
            if not (due_jobs := repository.list_pending_jobs(db, kind, time.time())):
                return
            job_id, request = due_jobs[0]
            exit_stack.enter_context(_lock_job(catalogue, job_id))
            repository.mark_running(catalogue, job_id)
        with _JobExecution(settings, catalogue, job_id, request, ignore_progress) as execution:
            execution.run_handler()


def _create_kind_lock(settings: Settings, kind: str) -> FileLock:
    return FileLock(settings.data_directory.get_lock_path(repository.get_kind_lock_name(kind)))


@contextmanager
def _lock_job(catalogue: Catalogue, job_id: int) -> Iterator[None]:
    """Hold the job's lock. If it is released while the job is active, the job is orphaned."""
    with catalogue.data_directory.acquire_temporary_lock(f"job-{job_id}"):
        repository.mark_locked(catalogue.db, job_id)
        yield


class _JobExecution:
    """A context that runs a heartbeat thread, and stores the job's final state on exit."""

    def __init__(
        self,
        settings: Settings,
        catalogue: Catalogue,
        job_id: int,
        request: JobRequest,
        report: Report,
    ) -> None:
        self._settings, self._catalogue, self._job_id = settings, catalogue, job_id
        self._request, self._progress_callback = request, report
        self._progress: Progress | None = None
        self._outcome: JobOutcome | None = None
        self._finished, self.cancelled = threading.Event(), threading.Event()
        self._heartbeat_thread = threading.Thread(target=self._run_heartbeat, daemon=True)

    def __enter__(self) -> _JobExecution:
        self._heartbeat_thread.start()
        return self

    def run_handler(self) -> Any:
        handler = JOB_HANDLERS[get_job_kind(self._request)]
        self._outcome = handler(
            self._settings, self._request, self._report_progress, self.cancelled.is_set
        )
        return self._outcome.value

    def __exit__(self, _: object, exception: BaseException | None, __: object) -> None:
        self._finished.set()
        self._heartbeat_thread.join()
        outcome = self._outcome
        error = outcome.error if outcome else _format_error(exception)
        state: JobState = "failed" if error else "done"
        if error and (self.cancelled.is_set() or isinstance(exception, KeyboardInterrupt)):
            state, error = "cancelled", None
        summary, result = (outcome.summary, outcome.result) if outcome else (None, None)
        # If this write fails too, as on a full disk, the job is reported as orphaned.
        with suppress(*EXPECTED_ERRORS), self._catalogue.write_transaction() as db:
            repository.finish_job(
                db, self._job_id, state, summary=summary, result=result, error=error
            )
            repository.trim_history(db, get_job_kind(self._request), self._settings.job_history)

    def _report_progress(self, stage: str, done: float, total: float | None) -> None:
        self._progress = Progress(stage, float(done), total and float(total))
        self._progress_callback(stage, done, total)

    def _run_heartbeat(self) -> None:
        """Poll for cancellation and save changed progress, until the job finishes."""
        saved_progress, estimator = None, TimeEstimator()
        with closing(self._catalogue):
            while not self._finished.wait(_HEARTBEAT_SECONDS):
                with suppress(*EXPECTED_ERRORS):
                    if repository.is_cancelled(self._catalogue.db, self._job_id):
                        self.cancelled.set()
                    if (progress := self._progress) and progress != saved_progress:
                        estimate = estimator.add_estimate(progress, time.monotonic())
                        with self._catalogue.write_transaction() as db:
                            repository.save_progress(db, self._job_id, estimate)
                        saved_progress = progress


def _format_error(exception: BaseException | None) -> str:
    """Return the error message to store for `exception`."""
    # The message of an unexpected exception could contain an API key, so only its type is stored.
    if isinstance(exception, EXPECTED_ERRORS):
        return str(exception)
    return (
        f"The job raised an unexpected {type(exception).__name__}; see the log for the traceback."
    )
