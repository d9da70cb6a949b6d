"""The runner: the process that polls the job queue and runs each kind of job on its own thread.

Under a server it also enqueues scheduled and automatic jobs. Otherwise it exits when the queue is
empty. Jobs are crash-safe, so shutdown does not wait for them.
"""

from __future__ import annotations

import os
import threading
import time
from contextlib import suppress
from itertools import count

import psutil
from filelock import FileLock, Timeout

from tagaura.catalogue.batch_recovery import discard_orphaned_batches
from tagaura.catalogue.database import Catalogue
from tagaura.core.logging import logger
from tagaura.core.settings import Settings
from tagaura.core.subprocesses import exit_when_orphaned
from tagaura.jobs.queue import fail_orphaned_jobs
from tagaura.jobs.repository import get_earliest_start_times
from tagaura.jobs.schedules import enqueue_due_schedules
from tagaura.jobs.submission import RUNNER_LOCK_NAME
from tagaura.periodic_tasks import PeriodicTasks

from .executor import EXPECTED_ERRORS, run_next_job
from .handlers import JobCancelledError
from .triggers import enqueue_library_refresh, enqueue_reindex_if_stale

#: Lowers the CPU priority of a supervised runner below that of the server's workers.
_NICENESS = 8
_POLL_SECONDS = 0.05
_POLLS_PER_MAINTENANCE = 10
_RETRY_DELAY_SECONDS = 5
#: A supervised runner exits after this long without work, if its resident memory has grown by
#: `_MAX_IDLE_GROWTH_BYTES`. Until then the indexer stays loaded for the next job.
_IDLE_TIMEOUT_SECONDS = 60
_MAX_IDLE_GROWTH_BYTES = 40 << 20


def run_until_idle(settings: Settings) -> None:
    """Run jobs until the queue is empty. Return at once if another runner holds the lock."""
    if not settings.data_directory.catalogue_path.exists():
        return
    runner = _JobRunner(settings)
    # Check the queue again after releasing the lock: a submitter that found the lock held has
    # started no runner for its job.
    while get_earliest_start_times(runner.catalogue) and runner.try_acquire_lock():
        try:
            fail_orphaned_jobs(runner.catalogue)
            while runner.start_due_jobs():
                time.sleep(_POLL_SECONDS)
        finally:
            runner.lock.release()


def run_supervised(settings: Settings, server_pid: int, server_start_time: float) -> None:
    """Run jobs and periodic maintenance while `server_pid` is this process's parent.

    Return when idle after a job that took much memory. The server then starts a new runner, since
    a process cannot unload the indexer's libraries and compiled code.
    """
    os.nice(_NICENESS)
    exit_when_orphaned(server_pid)
    runner, periodic_tasks, process = _JobRunner(settings), PeriodicTasks(), psutil.Process()
    max_idle_bytes = process.memory_info().rss + _MAX_IDLE_GROWTH_BYTES
    idle_deadline = time.monotonic() + _IDLE_TIMEOUT_SECONDS
    for poll_index in count():
        try:
            if has_jobs := runner.start_due_jobs():
                idle_deadline = time.monotonic() + _IDLE_TIMEOUT_SECONDS
            elif time.monotonic() > idle_deadline and not periodic_tasks.is_busy:
                if process.memory_info().rss > max_idle_bytes:
                    return
                idle_deadline = time.monotonic() + _IDLE_TIMEOUT_SECONDS
            if poll_index % _POLLS_PER_MAINTENANCE == 0:
                settings = settings.reload_saved_values()
                if runner.try_acquire_lock():
                    periodic_tasks.start_due_tasks(settings, runner.catalogue)
                fail_orphaned_jobs(runner.catalogue)
                enqueue_due_schedules(runner.catalogue, time.time())
                enqueue_reindex_if_stale(settings, runner.catalogue)
                enqueue_library_refresh(settings, runner.catalogue, since=server_start_time)
                if not has_jobs:
                    discard_orphaned_batches(runner.catalogue)
        except EXPECTED_ERRORS as error:
            logger.error("job polling failed", extra={"fields": {"cause": str(error)}})
            time.sleep(_RETRY_DELAY_SECONDS)
        time.sleep(_POLL_SECONDS)


class _JobRunner:
    """The runner lock, and at most one worker thread for each kind of job."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self.catalogue = settings, Catalogue(settings.data_directory)
        self.lock = FileLock(settings.data_directory.get_lock_path(RUNNER_LOCK_NAME))
        self._threads: dict[str, threading.Thread] = {}
        self._catalogue_stat: os.stat_result | None = None

    def try_acquire_lock(self) -> bool:
        """Acquire the runner lock if it is free, and return whether this process holds it."""
        if not self.lock.is_locked:
            with suppress(Timeout):  # the timeout is longer than an `is_locked` probe
                self.lock.acquire(timeout=_POLL_SECONDS, poll_interval=_POLL_SECONDS / 10)
        return self.lock.is_locked

    def start_due_jobs(self) -> bool:
        """Start a thread for each kind with a due job. Return whether any job is running or
        pending.
        """
        self._threads = {
            kind: thread for kind, thread in self._threads.items() if thread.is_alive()
        }
        start_times = get_earliest_start_times(self.catalogue)
        self._exit_if_catalogue_replaced()
        for kind, not_before in start_times.items():
            if kind not in self._threads and not_before <= time.time():
                self._threads[kind] = threading.Thread(
                    target=self._run_job, args=[kind], daemon=True
                )
                self._threads[kind].start()
        return bool(self._threads or start_times)

    def _exit_if_catalogue_replaced(self) -> None:
        """Exit if the catalogue file was deleted or replaced.

        The connection would otherwise poll the unlinked file, whose queue never drains.
        """
        with suppress(FileNotFoundError):
            current_stat = self._settings.data_directory.catalogue_path.stat()
            self._catalogue_stat = self._catalogue_stat or current_stat
            if os.path.samestat(current_stat, self._catalogue_stat):
                return
        raise SystemExit("tagaura: The catalogue was deleted or replaced, so the runner stops.")

    def _run_job(self, kind: str) -> None:
        """Run the next job of `kind`, logging any exception."""
        try:
            run_next_job(self._settings.reload_saved_values(), kind)
        except JobCancelledError:
            pass
        except Exception:
            # The log omits the exception's message, which may name a listener; the job's row has
            # it.
            logger.error("job failed", exc_info=True, extra={"fields": {"kind": kind}})
            time.sleep(1)  # avoid a busy loop if the job failed before it left the queue
