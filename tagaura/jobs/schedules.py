"""Schedules: jobs that a running server enqueues at a fixed interval."""

from __future__ import annotations

from contextlib import suppress

from tagaura.catalogue.database import Catalogue
from tagaura.errors import ConflictError, InvalidError, NotFoundError
from tagaura.jobs import repository
from tagaura.jobs.queue import enqueue_job
from tagaura.jobs.records import Schedule
from tagaura.jobs.requests import JobRequest, decode_job_request

MAX_SCHEDULES = 100
MIN_INTERVAL_HOURS, MAX_INTERVAL_HOURS = 0.01, 24 * 366


def list_schedules(catalogue: Catalogue) -> list[Schedule]:
    return [
        Schedule(schedule_id, decode_job_request(request), every_hours, next_run)
        for schedule_id, request, every_hours, next_run in repository.select_schedules(catalogue.db)
    ]


def upsert_schedule(catalogue: Catalogue, job: JobRequest, *, every_hours: float) -> Schedule:
    """Schedule `job`, starting one interval from now, or change its schedule's interval."""
    if not MIN_INTERVAL_HOURS <= every_hours <= MAX_INTERVAL_HOURS:
        raise InvalidError(
            f"`every_hours` must be from {MIN_INTERVAL_HOURS} to {MAX_INTERVAL_HOURS}, "
            f"not {every_hours:g}.",
            field="every_hours",
        )
    with catalogue.write_transaction() as db:
        schedule_id, next_run = repository.upsert_schedule_row(db, job, every_hours)
        if len(repository.select_schedules(db)) > MAX_SCHEDULES:
            raise ConflictError(f"The limit of {MAX_SCHEDULES} schedules is reached; delete one.")
    return Schedule(schedule_id, job, every_hours, next_run)


def delete_schedule(catalogue: Catalogue, schedule_id: int | str) -> Schedule:
    """Delete and return the schedule `schedule_id`, or raise NotFoundError."""
    with catalogue.write_transaction() as db:
        for schedule in list_schedules(catalogue):
            if str(schedule.id) == str(schedule_id):
                repository.delete_schedule_row(db, schedule.id)
                return schedule
    raise NotFoundError(f"There is no schedule {schedule_id}.", suggestions=[])


def enqueue_due_schedules(catalogue: Catalogue, now: float) -> None:
    """Enqueue one job for each schedule that is due at `now`, however many runs it missed."""
    # Read first, so that polling does not take the write lock.
    if any(next_run <= now for *_, next_run in repository.select_schedules(catalogue.db)):
        with catalogue.write_transaction() as db:
            for request in repository.advance_due_schedules(db, now):
                with suppress(ConflictError):  # the queue is full: skip this run
                    enqueue_job(db, request, "schedule")
