"""Triggers for automatic jobs: a reindex after artists change, and periodic library refreshes."""

from __future__ import annotations

import time
from contextlib import suppress
from itertools import takewhile

from tagaura.backends.node_role import uses_solr
from tagaura.catalogue.database import Catalogue
from tagaura.core.settings import Settings
from tagaura.errors import DamagedError
from tagaura.index.manifest import read_manifest
from tagaura.jobs import repository
from tagaura.jobs.queue import enqueue_job
from tagaura.jobs.requests import LibraryJob, ReindexJob, decode_job_request
from tagaura.jobs.submission import get_batch_delay
from tagaura.music_library.repository import read_refresh_times
from tagaura.music_library.server_settings import get_configured_servers

#: After n consecutive unsuccessful reindexes, the next is delayed by 2^(n-1) s; this caps n.
_MAX_BACKOFF_STEPS = 10


def enqueue_reindex_if_stale(settings: Settings, catalogue: Catalogue) -> None:
    """Enqueue a reindex if the index is stale, or retry a failed automatic one.

    It is stale if artists changed, or if a shared listener was deleted or made private. Listener
    events do not trigger a reindex, and a running crawl submits its own.
    """
    db = catalogue.db
    if not settings.auto_reindex or repository.has_active_indexing_job(db):
        return
    recent_jobs = repository.list_recent_reindexes(db, _MAX_BACKOFF_STEPS)
    request = None
    if failure_count := len(list(takewhile(lambda row: row[0] != "done", recent_jobs))):
        state, origin, encoded_request, finish_time = recent_jobs[0]
        if time.time() < finish_time + 2 ** (failure_count - 1):
            return
        if (state, origin) == ("failed", "automatic"):
            request = decode_job_request(encoded_request)
    required_version = max(catalogue.get_artists_version(), catalogue.get_withdrawal_version())
    if request or required_version > _get_indexed_version(settings, catalogue):
        with catalogue.write_transaction():
            enqueue_job(db, request or ReindexJob(), "automatic", get_batch_delay(settings))


def enqueue_library_refresh(settings: Settings, catalogue: Catalogue, *, since: float) -> None:
    """Enqueue a library job if a library is older than `library_refresh_hours`.

    It is attempted once after the timestamp `since`, and then at most once per interval.
    """
    interval_hours = settings.library_refresh_hours
    if not interval_hours or not (library_names := get_configured_servers(settings)):
        return
    refresh_times = read_refresh_times(catalogue.db)
    cutoff_time = time.time() - interval_hours * 3600
    is_stale = any(refresh_times.get(name, 0) < cutoff_time for name in library_names)
    if is_stale and repository.get_last_library_job_time(catalogue.db) < max(cutoff_time, since):
        with catalogue.write_transaction() as db:
            enqueue_job(db, LibraryJob(), "schedule")


def _get_indexed_version(settings: Settings, catalogue: Catalogue) -> int:
    """Return the catalogue version that the index reflects, or 0 if its manifest is damaged.

    With Solr or the starter index there is no local manifest, so the job history supplies it.
    """
    if not uses_solr(settings) and (path := settings.data_directory.get_live_generation_path()):
        with suppress(DamagedError):
            return read_manifest(path).version
        return 0
    return repository.get_last_indexed_version(catalogue.db)
