"""Job submission, and the start and supervision of the runner process."""

from __future__ import annotations

import os
import sqlite3
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from tagaura.backends.node_role import has_catalogue, require_catalogue, uses_solr
from tagaura.catalogue.database import Catalogue, NewerCatalogueError
from tagaura.core.settings import Settings
from tagaura.core.subprocesses import build_command_line
from tagaura.errors import InvalidError, UnavailableError
from tagaura.jobs.queue import enqueue_job
from tagaura.jobs.records import Job, JobOrigin
from tagaura.jobs.repository import get_job, is_locked, trim_history
from tagaura.jobs.requests import CrawlJob, JobRequest, LibraryJob, ReindexJob, get_job_kind
from tagaura.music_library.server_settings import get_configured_servers
from tagaura.schemas.crawl import validate_contact

#: The runner process holds this lock while it polls the queue.
RUNNER_LOCK_NAME = "runner"

_RESTART_DELAY_RANGE_SECONDS = (0.2, 60)


def submit_job(
    settings: Settings, request: JobRequest, *, origin: JobOrigin = "api", delay: float = 0
) -> Job:
    """Validate and enqueue `request`, and start a runner if none is running.

    The job may start after `delay` seconds. The caller must not be in a transaction.
    """
    require_catalogue(settings)
    validate_job_request(settings, request)
    with (
        closing(Catalogue(settings.data_directory)) as catalogue,
        catalogue.write_transaction() as db,
    ):
        job = get_job(catalogue, enqueue_job(db, request, origin, delay))
        trim_history(db, get_job_kind(request), settings.job_history)
    if not is_locked(settings.data_directory, RUNNER_LOCK_NAME):
        command, environment = build_command_line(settings, "jobs", "run")
        runner = subprocess.Popen(
            command,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        threading.Thread(target=runner.wait, daemon=True).start()
    return job


def submit_auto_reindex(settings: Settings) -> Job | None:
    """Submit an incremental reindex, unless the `auto_reindex` setting is off."""
    if not settings.auto_reindex:
        return None
    return submit_job(settings, ReindexJob(), origin="automatic", delay=get_batch_delay(settings))


def get_batch_delay(settings: Settings) -> float:
    """Return the seconds by which an automatic reindex is delayed to batch changes.

    Only Solr has a delay, because each reindex uploads a complete generation to it.
    """
    return settings.solr_batch_seconds if uses_solr(settings) else 0


def validate_job_request(settings: Settings, request: JobRequest) -> None:
    """Raise InvalidError if `request` is invalid or a setting that it needs is missing."""
    if isinstance(request, CrawlJob):
        request.to_crawl_request()
        validate_contact(settings.contact)
    if isinstance(request, LibraryJob) and not get_configured_servers(settings):
        raise InvalidError("There is no library to read: the settings name none.", field="kind")


@contextmanager
def supervise_runner(settings: Settings) -> Iterator[None]:
    """Run a runner process for the duration of the context, and restart it whenever it exits.

    A node without the catalogue starts no runner.
    """
    if not has_catalogue(settings):
        yield
        return
    with closing(Catalogue(settings.data_directory)) as catalogue:
        try:
            catalogue.get_version()
        except NewerCatalogueError:
            raise
        except (UnavailableError, sqlite3.DatabaseError):
            pass  # the runner logs the error, and the last generation is still served
    options = ["--since", str(time.time()), "--beside", str(os.getpid())]
    command, environment = build_command_line(settings, "jobs", "run", *options)
    stop_event = threading.Event()

    def start_runner() -> subprocess.Popen[bytes]:
        return subprocess.Popen(command, env=environment, stdin=subprocess.DEVNULL)

    def restart_on_exit(runner: subprocess.Popen[bytes]) -> None:
        restart_delay, max_delay = _RESTART_DELAY_RANGE_SECONDS
        while not stop_event.wait(0.1):
            if (exit_code := runner.poll()) is not None:
                # Back off exponentially after an error exit, which is likely to recur, but not
                # after a signal (a negative code) or an idle exit (0).
                restart_delay = (
                    min(4 * restart_delay, max_delay)
                    if exit_code > 0
                    else _RESTART_DELAY_RANGE_SECONDS[0]
                )
                if not stop_event.wait(restart_delay):
                    with suppress(OSError):  # for example ENOMEM; the next iteration retries
                        runner = start_runner()
        runner.kill()
        runner.wait()

    # Spawn the first runner on this thread, so that the spawn cannot race with a worker's fork.
    supervisor_thread = threading.Thread(
        target=restart_on_exit, args=[start_runner()], name="job runner", daemon=True
    )
    supervisor_thread.start()
    try:
        yield
    finally:
        stop_event.set()
        supervisor_thread.join()
