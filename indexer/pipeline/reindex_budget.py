"""Pacing the reindexes that make a long job's results appear while it runs."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

#: The share of a job's wall-clock time that its reindexes may take.
MAX_REINDEX_SHARE = 0.1


class ReindexBudget:
    """Allows a reindex only if it and the job's final one fit in `MAX_REINDEX_SHARE`.

    Each is assumed to take as long as the slowest so far. Reindexes are also at least
    `min_interval` seconds apart.
    """

    def __init__(self, min_interval: float, clock: Callable[[], float] = time.monotonic) -> None:
        self._min_interval, self._clock = min_interval, clock
        self._start_time = self._last_end_time = clock()
        self._total_seconds = self._max_seconds = 0.0

    def is_reindex_allowed(self) -> bool:
        now = self._clock()
        projected_seconds = self._total_seconds + 2 * self._max_seconds
        return (
            now - self._last_end_time >= self._min_interval
            and projected_seconds <= MAX_REINDEX_SHARE * (now - self._start_time)
        )

    @contextmanager
    def measure_reindex(self) -> Iterator[None]:
        """Charge the duration of the context to the budget."""
        start_time = self._clock()
        try:
            yield
        finally:
            self._last_end_time = self._clock()
            self._total_seconds += self._last_end_time - start_time
            self._max_seconds = max(self._max_seconds, self._last_end_time - start_time)
