"""Estimating the time that a job's current stage still needs."""

from __future__ import annotations

from collections import deque

from msgspec.structs import replace

from tagaura.jobs.records import Progress

#: The rate is measured over this many seconds, so that a resumed job's fast start is forgotten.
_WINDOW_SECONDS = 30


class TimeEstimator:
    def __init__(self) -> None:
        self._stage = ""
        self._samples = deque[tuple[float, float]]()  # (time, units done), oldest first

    def add_estimate(self, progress: Progress, now: float) -> Progress:
        """Record `progress` at the time `now`; return it with `seconds_left`, if that is known."""
        samples = self._samples
        if not samples or progress.stage != self._stage or progress.done < samples[-1][1]:
            self._stage = progress.stage
            samples.clear()
        samples.append((now, progress.done))
        while len(samples) > 2 and samples[1][0] < now - _WINDOW_SECONDS:
            samples.popleft()
        start_time, start_done = samples[0]
        if not progress.total or progress.done == start_done:
            return progress
        seconds_per_unit = (now - start_time) / (progress.done - start_done)
        remaining_units = max(progress.total - progress.done, 0)
        return replace(progress, seconds_left=round(remaining_units * seconds_per_unit))
