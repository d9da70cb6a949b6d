"""All SQL on the `jobs` and `schedules` tables. Callers open the write transactions."""

from __future__ import annotations

import sqlite3
import time
from collections.abc import Sequence
from typing import Any

import msgspec
from filelock import FileLock, Timeout

from tagaura.catalogue.database import Catalogue
from tagaura.core.data_directory import DataDirectory
from tagaura.domain.artist_names import normalise_text
from tagaura.errors import NotFoundError
from tagaura.jobs.records import Job, JobOrigin, JobState, Progress
from tagaura.jobs.requests import (
    JobRequest,
    decode_job_request,
    encode_job_request,
    get_job_kind,
    get_listener_names,
)

_IS_ACTIVE_SQL = "state IN ('queued', 'running')"
#: A pending job waits for a runner. A queued job with `held` set belongs to a command's process.
_IS_PENDING_SQL = "state = 'queued' AND NOT held"
ORPHANED_JOB_ERROR = "Its process ended before the job did. Nothing stored was lost; run it again."


def get_job(catalogue: Catalogue, job_id: int | str) -> Job:
    """Return the job `job_id`, or raise NotFoundError."""
    if jobs := _select_jobs(catalogue, "job = ?", [str(job_id)]):
        return jobs[0]
    raise NotFoundError(f"There is no job {job_id}.", suggestions=[])


def list_jobs(
    catalogue: Catalogue,
    *,
    kind: str | None = None,
    state: JobState | None = None,
    limit: int | None = 50,
) -> list[Job]:
    """Return up to `limit` jobs, newest first, optionally filtered by `kind` and `state`."""
    jobs = _select_jobs(catalogue, "kind = coalesce(?, kind) ORDER BY job DESC", [kind])
    return [job for job in jobs if state in (None, job.state)][:limit]


def _select_jobs(catalogue: Catalogue, condition: str, parameters: Sequence[Any] = ()) -> list[Job]:
    """Return the jobs that match the SQL `condition`.

    An orphaned job is reported as finished even before that is stored, which a full disk can
    prevent.
    """
    # Check the locks before reading the rows: a job commits its final state before it releases its
    # lock, so a job that finishes normally is never reported as orphaned.
    orphaned_ids = find_orphaned_jobs(catalogue)
    cursor = catalogue.db.execute(f"SELECT job AS id, * FROM jobs WHERE {condition}", parameters)
    columns, jobs = [column[0] for column in cursor.description], []
    for row in cursor.fetchall():
        job = dict(zip(columns, row, strict=True))
        for column in ("request", "progress", "result"):
            job[column] = job[column] and msgspec.json.decode(job[column])
        if job["held"] and job["id"] in orphaned_ids:
            job |= {"state": "cancelled"} if job["cancelling"] else {"state": "failed"}
            job |= {"error": None if job["cancelling"] else ORPHANED_JOB_ERROR, "cancelling": False}
        jobs.append(msgspec.convert(job, Job, strict=False))
    return jobs


def find_orphaned_jobs(catalogue: Catalogue) -> set[int]:
    """Return the ids of active jobs that have `held` set but whose lock file is unlocked."""
    rows = catalogue.db.execute(f"SELECT job FROM jobs WHERE {_IS_ACTIVE_SQL} AND held").fetchall()
    return {
        job_id for (job_id,) in rows if not is_locked(catalogue.data_directory, f"job-{job_id}")
    }


def get_kind_lock_name(kind: str) -> str:
    """Return the name of the lock that serialises the jobs of `kind`."""
    return f"turn-{kind}"


def is_locked(data_directory: DataDirectory, lock_name: str) -> bool:
    """Return whether any process holds the lock `lock_name`."""
    if not (path := data_directory.get_lock_path(lock_name)).exists():
        return False
    # Serialise the probes, so that one probe's acquisition is not mistaken for the owner's.
    with FileLock(data_directory.get_lock_path("looking")):
        try:
            with FileLock(path, blocking=False):
                return False
        except Timeout:
            return True


def count_jobs(db: sqlite3.Connection) -> list[tuple[str, JobState, int]]:
    """Return (kind, state, count) rows for the stored jobs."""
    return db.execute("SELECT kind, state, count(*) FROM jobs GROUP BY kind, state").fetchall()


def list_pending_jobs(
    db: sqlite3.Connection, kind: str, due_by: float = float("inf")
) -> list[tuple[int, JobRequest]]:
    """Return (id, request) of the pending jobs of `kind` that may start by `due_by`, by id."""
    rows = db.execute(
        f"SELECT job, request FROM jobs WHERE {_IS_PENDING_SQL} AND kind = ? AND not_before <= ? "
        "ORDER BY job",
        [kind, due_by],
    )
    return [(job_id, decode_job_request(request)) for job_id, request in rows]


def get_earliest_start_times(catalogue: Catalogue) -> dict[str, float]:
    """Return the earliest `not_before` timestamp of each kind that has a pending job."""
    query = f"SELECT kind, min(not_before) FROM jobs WHERE {_IS_PENDING_SQL} GROUP BY kind"
    return dict(catalogue.db.execute(query))


def is_cancelled(db: sqlite3.Connection, job_id: int) -> bool:
    """Return whether the job must stop: it is being cancelled, finished, or was deleted."""
    query = f"SELECT 1 FROM jobs WHERE job = ? AND {_IS_ACTIVE_SQL} AND NOT cancelling"
    return db.execute(query, [job_id]).fetchone() is None


def has_active_indexing_job(db: sqlite3.Connection) -> bool:
    """Return whether a reindex is queued or running, or a job that reindexes is running."""
    condition = (
        f"{_IS_ACTIVE_SQL} AND "
        "(kind = 'reindex' OR kind IN ('crawl', 'download') AND state = 'running')"
    )
    return db.execute(f"SELECT 1 FROM jobs WHERE {condition}").fetchone() is not None


def list_recent_reindexes(
    db: sqlite3.Connection, limit: int
) -> list[tuple[JobState, JobOrigin, str, float]]:
    """Return (state, origin, encoded request, finish time) rows, last finished first."""
    return db.execute(
        "SELECT state, origin, request, finished FROM jobs WHERE kind = 'reindex' "
        "ORDER BY finished DESC LIMIT ?",
        [limit],
    ).fetchall()


def get_last_indexed_version(db: sqlite3.Connection) -> int:
    """Return the catalogue version at which the last successful reindex started, or 0."""
    query = "SELECT max(version) FROM jobs WHERE kind = 'reindex' AND state = 'done'"
    return db.execute(query).fetchone()[0] or 0


def get_last_library_job_time(db: sqlite3.Connection) -> float:
    """Return the creation time of the last scheduled library job, or 0."""
    query = "SELECT max(created) FROM jobs WHERE kind = 'library' AND origin = 'schedule'"
    return db.execute(query).fetchone()[0] or 0


def insert_job(
    db: sqlite3.Connection, request: JobRequest, origin: JobOrigin, not_before: float = 0
) -> int:
    """Insert a queued job that may start from the timestamp `not_before`; return its id."""
    cursor = db.execute(
        "INSERT INTO jobs (kind, request, origin, created, not_before) VALUES (?, ?, ?, ?, ?)",
        [get_job_kind(request), encode_job_request(request), origin, time.time(), not_before],
    )
    return cursor.lastrowid or 0


def update_job_request(
    db: sqlite3.Connection, job_id: int, request: JobRequest, not_before: float
) -> None:
    """Replace the job's request, and advance its start to `not_before` if that is earlier."""
    db.execute(
        "UPDATE jobs SET request = ?, not_before = min(not_before, ?) WHERE job = ?",
        [encode_job_request(request), not_before, job_id],
    )


def mark_locked(db: sqlite3.Connection, job_id: int) -> None:
    db.execute("UPDATE jobs SET held = 1 WHERE job = ?", [job_id])


def mark_cancelling(db: sqlite3.Connection, job_id: int) -> None:
    db.execute("UPDATE jobs SET cancelling = 1 WHERE job = ?", [job_id])


def mark_running(catalogue: Catalogue, job_id: int) -> bool:
    """Record the job's start and the catalogue version. Return False if it is not queued."""
    cursor = catalogue.db.execute(
        "UPDATE jobs SET state = 'running', started = ?, version = ? "
        "WHERE job = ? AND state = 'queued'",
        [time.time(), catalogue.get_version(), job_id],
    )
    return cursor.rowcount > 0


def save_progress(db: sqlite3.Connection, job_id: int, progress: Progress | None) -> None:
    encoded_progress = msgspec.json.encode(progress).decode()
    db.execute("UPDATE jobs SET progress = ? WHERE job = ?", [encoded_progress, job_id])


def finish_job(
    db: sqlite3.Connection,
    job_id: int,
    state: JobState,
    *,
    summary: str | None = None,
    result: object = None,
    error: str | None = None,
) -> None:
    """Store the final `state` and outcome of a job. Do nothing if it has already finished."""
    encoded_result = None if result is None else msgspec.json.encode(result).decode()
    db.execute(
        "UPDATE jobs SET state = ?, finished = ?, held = 0, cancelling = 0, summary = ?, "
        "result = ?, error = ?, progress = iif(?1 = 'done', NULL, progress) "
        f"WHERE job = ? AND {_IS_ACTIVE_SQL}",
        [state, time.time(), summary, encoded_result, error, job_id],
    )


def trim_history(db: sqlite3.Connection, kind: str, max_count: int) -> None:
    """Delete all but the `max_count` most recently finished jobs of `kind`."""
    db.execute(
        "DELETE FROM jobs WHERE job IN (SELECT job FROM jobs WHERE kind = ? "
        f"AND NOT {_IS_ACTIVE_SQL} ORDER BY finished DESC LIMIT -1 OFFSET ?)",
        [kind, max_count],
    )


def select_schedules(db: sqlite3.Connection) -> list[tuple[int, str, float, float]]:
    """Return (id, encoded request, every_hours, next_run) rows, by id."""
    query = "SELECT schedule, request, every_hours, next_run FROM schedules ORDER BY schedule"
    return db.execute(query).fetchall()


def upsert_schedule_row(
    db: sqlite3.Connection, request: JobRequest, every_hours: float
) -> tuple[int, float]:
    """Insert the schedule of `request`, or change its interval. Return (id, next_run)."""
    schedule_id, next_run = db.execute(
        "INSERT INTO schedules (request, every_hours, next_run) VALUES (?1, ?2, ?3) "
        "ON CONFLICT (request) DO UPDATE SET every_hours = ?2, "
        "next_run = next_run + (?2 - every_hours) * 3600 RETURNING schedule, next_run",
        [encode_job_request(request), every_hours, time.time() + every_hours * 3600],
    ).fetchone()
    return schedule_id, next_run


def delete_schedule_row(db: sqlite3.Connection, schedule_id: int) -> None:
    db.execute("DELETE FROM schedules WHERE schedule = ?", [schedule_id])


def advance_due_schedules(db: sqlite3.Connection, now: float) -> list[JobRequest]:
    """Move each due schedule's `next_run` to one interval after `now`; return their requests."""
    rows = db.execute(
        "UPDATE schedules SET next_run = ?1 + every_hours * 3600 WHERE next_run <= ?1 "
        "RETURNING request",
        [now],
    )
    return [decode_job_request(request) for (request,) in rows.fetchall()]


def delete_listener_jobs(db: sqlite3.Connection, name: str) -> None:
    """Delete the jobs and schedules that name the listener, and redact crawl messages.

    Call it in the transaction that deletes the listener. A running job stops when its row is
    deleted.
    """
    name = normalise_text(name).lower()
    for table, id_column in (("jobs", "job"), ("schedules", "schedule")):
        for row_id, request in db.execute(f"SELECT {id_column}, request FROM {table}").fetchall():
            if name in (
                normalise_text(listener_name).lower()
                for listener_name in get_listener_names(decode_job_request(request))
            ):
                db.execute(f"DELETE FROM {table} WHERE {id_column} = ?", [row_id])
    # A crawl's messages can also name listeners that it reached through friend lists.
    username = name.rpartition(":")[2]
    query = "SELECT job, json_extract(result, '$.problems'), error FROM jobs WHERE kind = 'crawl'"
    for row_id, problems, error in db.execute(query).fetchall():
        if any(
            username in text.lower()
            for text in [*msgspec.json.decode(problems or "[]"), error or ""]
        ):
            db.execute(
                "UPDATE jobs SET result = json_set(result, '$.problems', json('[]')), error = ? "
                "WHERE job = ?",
                [error and "The cause named a listener who has been deleted.", row_id],
            )
