"""The embedded back end, which serves the memory-mapped generations of the data directory."""

from __future__ import annotations

import os
import time
from pathlib import Path
from typing import TYPE_CHECKING

from tagaura.backends.node_role import has_catalogue
from tagaura.core.logging import logger
from tagaura.core.progress import print_terminal_notice
from tagaura.core.settings import Settings
from tagaura.core.subprocesses import run_command
from tagaura.errors import DamagedError, UnavailableError
from tagaura.index.generation import Generation
from tagaura.index.manifest import find_serving_generation
from tagaura.index.protocol import Index
from tagaura.scoring.jit import set_interpreter_budget

if TYPE_CHECKING:
    from tagaura.backends import Backend

#: The minimum delay before a generation that failed to open is tried again.
RETRY_SECONDS = 5.0
#: The CPU time for which queries on the starter index are interpreted, before compiled code is
#: used. It covers any one query, and is of the order of the time that loading compiled code takes.
_STARTER_INTERPRETER_SECONDS = 3.0


class EmbeddedBackend:
    """Follows the `CURRENT` pointer of the data directory, or else that of the starter index."""

    def __init__(self, settings: Settings) -> None:
        self._settings, directory = settings, settings.data_directory
        self._pointer_paths = [
            str(directory.current_pointer_path),
            str(directory.starter.current_pointer_path),
        ]
        self.is_stale, self._retry_time = False, 0.0
        # The pointer version last seen and the generation in use, which threads replace together.
        self._state: tuple[object, Generation] | None = None

    def get_current_index(self) -> Generation:
        """Return the live generation, and run `tagaura reindex` first if there is none.

        If a new generation fails to open, the one that is already mapped is returned. The failure
        is logged, `is_stale` is set, and a later call tries again.
        """
        version, state = self._get_pointer_version(), self._state
        is_retry_due = self.is_stale and time.monotonic() >= self._retry_time
        if state and state[0] == version and not is_retry_due:
            return state[1]
        start_time = time.monotonic()
        try:
            generation, self.is_stale = self._open_live_generation(), False
        except (UnavailableError, OSError) as error:
            if state is None:
                raise
            # An attempt may run a whole reindex, so retries get at most a tenth of the time.
            self._retry_time = start_time + RETRY_SECONDS + 10 * (time.monotonic() - start_time)
            generation, self.is_stale = state[1], True
            if state[0] != version:
                logger.error(
                    "The live generation failed to open; serving the previous one. "
                    "Run `tagaura check`.",
                    extra={"fields": {"error": type(error).__name__}},
                )
        self._state = (version, generation)
        return generation

    def _get_pointer_version(self) -> object:
        """Return the pointer file's inode and mtime, which change on every publication."""
        for path in self._pointer_paths:
            try:
                status = os.stat(path)  # noqa: PTH116 (runs on every request, and pathlib is slow)
            except FileNotFoundError:
                continue
            return status.st_ino, status.st_mtime_ns
        return None

    def _open_live_generation(self) -> Generation:
        """Open the generation that the pointer names, and follow the pointer if it moves."""
        path: Path | None = None
        while True:
            previous_path, path = path, find_serving_generation(self._settings.data_directory)
            if path is None:
                print_terminal_notice("Building the first index…")
                run_command(self._settings, "reindex", show_progress=True)
                continue
            try:
                generation = Generation.open(path)
            except DamagedError:
                if path == previous_path:  # otherwise a concurrent reindex may have deleted it
                    raise
            else:
                is_starter = generation.manifest.starter
                set_interpreter_budget(_STARTER_INTERPRETER_SECONDS if is_starter else 0)
                return generation


class LocalFirstBackend:
    """Serves this node's generation if it has a catalogue and an index, or else `fallback`."""

    def __init__(self, settings: Settings, fallback: Backend) -> None:
        self._settings, self._local, self._fallback = settings, EmbeddedBackend(settings), fallback

    @property
    def is_stale(self) -> bool:
        return self._local.is_stale

    def get_current_index(self) -> Index:
        if has_catalogue(self._settings) and find_serving_generation(self._settings.data_directory):
            return self._local.get_current_index()
        return self._fallback.get_current_index()
