"""Job and schedule records, as the API returns them."""

from __future__ import annotations

from typing import Any, Literal

from msgspec import Struct

from tagaura.jobs.requests import JobRequest

JobState = Literal["queued", "running", "done", "failed", "cancelled"]
JobOrigin = Literal["api", "command", "schedule", "automatic"]


class Progress(Struct, frozen=True):
    """`seconds_left` estimates the rest of this `stage` from its recent rate."""

    stage: str
    done: float
    total: float | None
    seconds_left: float | None = None


class Job(Struct, frozen=True):
    """Times are Unix timestamps. `cancelling` is true from a cancellation until the job stops."""

    id: int
    kind: str
    state: JobState
    request: JobRequest
    origin: JobOrigin
    created: float
    started: float | None
    finished: float | None
    progress: Progress | None
    cancelling: bool
    summary: str | None
    result: dict[str, Any] | None
    error: str | None

    @property
    def is_finished(self) -> bool:
        return self.state not in ("queued", "running")


class Schedule(Struct, frozen=True):
    """A job that is enqueued every `every_hours` hours. `next_run` is a Unix timestamp."""

    id: int
    job: JobRequest
    every_hours: float
    next_run: float
