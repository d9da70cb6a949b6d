"""Routes for jobs, schedules and writing artists."""

from __future__ import annotations

from contextlib import suppress
from typing import Annotated, Literal

from msgspec import Struct
from msgspec.structs import replace
from pydantic import Field

from tagaura.catalogue.artists import delete_artist, require_artist
from tagaura.client import Tagaura
from tagaura.errors import TagauraError
from tagaura.index.protocol import Card, summarise_artist
from tagaura.jobs import queue, repository, schedules, submission
from tagaura.jobs.records import Job, JobState, Schedule
from tagaura.jobs.requests import JobRequest
from tagaura.schemas.records import StoredArtists, StrictRecord
from tagaura.schemas.requests import ArtistName, Limit, RequestModel

from ..access import Access
from ..routing import RouteTable
from .struct_validation import ValidatedStruct

MAX_ARTISTS = 50_000

routes = RouteTable()


ArtistsBody = Annotated[
    list[Annotated[StrictRecord, ValidatedStruct]], Field(max_length=MAX_ARTISTS, fail_fast=True)
]
JobBody = Annotated[JobRequest, ValidatedStruct]


class DeleteArtistsRequest(RequestModel):
    artist: list[ArtistName] = Field(min_length=1, max_length=1_000)


class DeletedArtists(Struct, frozen=True):
    deleted: list[Card]
    job: int | None


class JobListRequest(RequestModel):
    kind: Literal["reindex", "crawl", "download", "library"] | None = None
    state: JobState | None = None
    limit: Limit = 50


class JobList(Struct, frozen=True):
    jobs: list[Job]
    total: int


class NewSchedule(RequestModel):
    job: JobBody
    every_hours: float = Field(ge=schedules.MIN_INTERVAL_HOURS, le=schedules.MAX_INTERVAL_HOURS)


class ScheduleList(Struct, frozen=True):
    schedules: list[Schedule]


@routes.post("/api/v1/artists", access=Access.OPERATOR)
def put_artists(tagaura: Tagaura, request: ArtistsBody) -> StoredArtists:
    """Add or change artists.

    All of them are stored durably, or none. They are then indexed without being asked.
    """
    stored = tagaura.store_records(request)
    return replace(stored, job=_submit_reindex_job(tagaura) if stored.changed else None)


@routes.delete("/api/v1/artists", access=Access.OPERATOR)
def delete_artists(tagaura: Tagaura, request: DeleteArtistsRequest) -> DeletedArtists:
    """Delete artists, all of them or none.

    Listeners' plays stay, as plays of an unknown artist.
    """
    catalogue = tagaura.catalogue
    with catalogue.write_transaction():
        ids = dict.fromkeys(require_artist(catalogue, text).id for text in request.artist)
        deleted_artists = [delete_artist(catalogue, artist_id) for artist_id in ids]
    summaries = [summarise_artist(artist) for artist in deleted_artists]
    return DeletedArtists(summaries, _submit_reindex_job(tagaura))


@routes.post("/api/v1/jobs", access=Access.OPERATOR, status=202)
def submit_job(tagaura: Tagaura, request: JobBody) -> Job:
    """Queue a reindex, a crawl, a download of the open data or a library refresh.

    If a queued job can do this work too, the response is that job.
    """
    return submission.submit_job(tagaura.settings, request)


@routes.get("/api/v1/jobs", access=Access.OPERATOR)
def list_jobs(tagaura: Tagaura, request: JobListRequest) -> JobList:
    """The queue and the history, newest first."""
    jobs = repository.list_jobs(
        tagaura.catalogue, kind=request.kind, state=request.state, limit=None
    )
    return JobList(jobs[: request.limit], len(jobs))


@routes.get("/api/v1/jobs/<job>", access=Access.OPERATOR)
def get_job(tagaura: Tagaura, job: str) -> Job:
    """A job's state and progress."""
    return repository.get_job(tagaura.catalogue, job)


@routes.post("/api/v1/jobs/<job>/cancel", access=Access.OPERATOR, status=202)
def cancel_job(tagaura: Tagaura, job: str) -> Job:
    """Drop a queued job, or ask a running one to stop."""
    return queue.cancel_job(tagaura.catalogue, job)


@routes.get("/api/v1/schedules", access=Access.OPERATOR)
def list_schedules(tagaura: Tagaura) -> ScheduleList:
    """The jobs that are repeated."""
    return ScheduleList(schedules.list_schedules(tagaura.catalogue))


@routes.post("/api/v1/schedules", access=Access.OPERATOR, status=201)
def put_schedule(tagaura: Tagaura, request: NewSchedule) -> Schedule:
    """Repeat a job, first one interval from now. The same job again changes its interval."""
    catalogue = tagaura.catalogue
    submission.validate_job_request(tagaura.settings, request.job)
    return schedules.upsert_schedule(catalogue, request.job, every_hours=request.every_hours)


@routes.delete("/api/v1/schedules/<schedule>", access=Access.OPERATOR)
def delete_schedule(tagaura: Tagaura, schedule: str) -> Schedule:
    """Stop repeating a job."""
    return schedules.delete_schedule(tagaura.catalogue, schedule)


def _submit_reindex_job(tagaura: Tagaura) -> int | None:
    """Queue an automatic reindex and return its id, or None if none was queued."""
    # The write is committed and must be acknowledged. The runner detects it without this job.
    with suppress(TagauraError, OSError):
        if job := submission.submit_auto_reindex(tagaura.settings):
            return job.id
    return None
