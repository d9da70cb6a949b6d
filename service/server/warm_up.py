"""A worker's warm-up: building a missing index and loading compiled code, while pages are served.

Both slow steps run in a subprocess, under a file lock, so that the workers do each once and retain
none of its memory. Loading numba more than doubles a worker's memory, so on the starter index a
worker interprets its first queries.
"""

from __future__ import annotations

import gc
import math
import os
import sqlite3
import threading
import time
from contextlib import suppress

import flask
from filelock import FileLock

from tagaura.backends.node_role import uses_solr
from tagaura.client import Tagaura
from tagaura.core.logging import logger
from tagaura.core.progress import print_terminal_notice
from tagaura.core.settings import Settings
from tagaura.core.subprocesses import exit_when_orphaned, run_command
from tagaura.errors import TagauraError, UnavailableError
from tagaura.index.manifest import find_serving_generation
from tagaura.jobs.repository import list_jobs
from tagaura.scoring.jit import (
    CacheMissError,
    get_interpreted_seconds,
    set_interpreter_budget,
    use_tier,
)

#: A request waits this long for the warm-up before it is answered 503.
_REQUEST_TIMEOUT_SECONDS = 60
#: Routes that are answered 503 without waiting, because their callers poll.
_POLLED_PATHS = ("/readyz", "/metrics")
#: A worker on the starter index loads compiled code once its queries have been interpreted for
#: this much CPU time, which is about what the loading takes.
_MAX_INTERPRETED_SECONDS = 1.0
_POLL_SECONDS = 0.5

_LOADING_STAGE = "Loading the index"
_BUILDING_STAGE = "Building the first index"
_COMPILING_STAGE = "Compiling the scoring code, which happens once"


class WarmUp:
    """The warm-up of the worker whose client is `tagaura`."""

    def __init__(self, tagaura: Tagaura) -> None:
        self._tagaura, self._stage, self._ready = tagaura, _LOADING_STAGE, threading.Event()

    def start(self) -> None:
        """Run the warm-up on a background thread."""
        threading.Thread(target=self._run, name="warm-up", daemon=True).start()

    def wait_until_ready(self) -> None:
        """Before each request, wait until queries can be answered. Pages and `/healthz` pass."""
        if self._ready.is_set():
            return
        flask.g.is_starting, request = True, flask.request
        if request.blueprint == "web" or request.path == "/healthz":
            return
        if not self._ready.wait(0 if request.path in _POLLED_PATHS else _REQUEST_TIMEOUT_SECONDS):
            stage, fraction = self._get_progress()
            raise UnavailableError(
                f"Tagaura is starting. {stage}.", stage=stage, fraction_done=fraction
            )

    def _run(self) -> None:
        try:
            self._build_missing_index()
            if self._tagaura.get_snapshot().manifest.starter:
                self._serve_from_interpreter()
            self._load_compiled_code()
        except (TagauraError, OSError, sqlite3.DatabaseError) as error:
            # /readyz reports the error too, and later requests try again.
            logger.error("warm-up failed", extra={"fields": {"cause": str(error)}})
        finally:
            set_interpreter_budget(0)
            gc.freeze()
            self._ready.set()

    def _build_missing_index(self) -> None:
        settings = self._tagaura.settings
        if not uses_solr(settings) and find_serving_generation(settings.data_directory) is None:
            self._stage = _BUILDING_STAGE
            with self._create_lock():
                self._tagaura.get_snapshot()
            self._stage = _LOADING_STAGE

    def _serve_from_interpreter(self) -> None:
        """Start serving, and return once compiled code is worth loading. Fill its cache first."""
        set_interpreter_budget(math.inf)
        self._ready.set()
        # A held lock raises an OSError, and means that another worker is compiling.
        with suppress(UnavailableError, OSError), self._create_lock().acquire(blocking=False):
            self._compile_in_subprocess()
        while (
            get_interpreted_seconds() < _MAX_INTERPRETED_SECONDS
            and self._tagaura.get_snapshot().manifest.starter
        ):
            time.sleep(_POLL_SECONDS)

    def _load_compiled_code(self) -> None:
        """Load the queries' machine code from the disk cache, after filling that if necessary."""
        if self._try_loading_cached_code():
            return
        self._stage = _COMPILING_STAGE
        with suppress(UnavailableError, OSError), self._create_lock():
            if not self._try_loading_cached_code():
                if not self._ready.is_set():
                    print_terminal_notice(f"{_COMPILING_STAGE}…")
                self._compile_in_subprocess()
        with use_tier("compiled"):  # this compiles only if the subprocess could not fill the cache
            _run_sample_queries(self._tagaura)

    def _try_loading_cached_code(self) -> bool:
        with suppress(CacheMissError), use_tier("cached"):
            _run_sample_queries(self._tagaura)
            return True
        return False

    def _compile_in_subprocess(self) -> None:
        run_command(self._tagaura.settings, "serve", "--compile-for", str(os.getpid()))

    def _create_lock(self) -> FileLock:
        return FileLock(self._tagaura.settings.data_directory.get_lock_path("warm-up"))

    def _get_progress(self) -> tuple[str, float | None]:
        """Return the current stage, and the fraction of it that is done if that is known."""
        if self._stage == _BUILDING_STAGE:
            for job in list_jobs(self._tagaura.catalogue, kind="reindex", state="running"):
                if progress := job.progress:
                    fraction = progress.done / progress.total if progress.total else None
                    return f"{_BUILDING_STAGE}: {progress.stage.lower()}", fraction
        return self._stage, None


def fill_compilation_cache(settings: Settings, worker_pid: int) -> None:
    """Compile the code of every kind of query, into the disk cache, while `worker_pid` runs."""
    exit_when_orphaned(worker_pid)
    with use_tier("compiled"):
        _run_sample_queries(Tagaura(settings))


def _run_sample_queries(tagaura: Tagaura) -> None:
    """Run one query of each kind, so that every compiled function of a request is called."""
    for artist in tagaura.artists(limit=1).results:
        tagaura.similar(artist.id)
        tagaura.why_not(artist.id, artists=[artist.id], exclude=[artist.id], within=[artist.id])
        tagaura.recommend(artists=[artist.id])
        tagaura.search(artist.name)
        for tag in artist.tags[:1]:
            tagaura.tag(tag)
            tagaura.steer(artists=[artist.id], tags=[tag])
