"""Queue operations: enqueueing with request merging, cancellation, and orphan recovery."""

from __future__ import annotations

import sqlite3
import time

from tagaura.catalogue.database import Catalogue
from tagaura.errors import ConflictError
from tagaura.jobs import repository
from tagaura.jobs.records import Job, JobOrigin
from tagaura.jobs.requests import JobRequest, get_job_kind, merge_job_requests

MAX_QUEUED_JOBS = 100


def enqueue_job(
    db: sqlite3.Connection, request: JobRequest, origin: JobOrigin, delay: float = 0
) -> int:
    """Merge `request` into a pending job, or else insert a new job. Return the job's id.

    The job may start after `delay` seconds. The caller must be in a write transaction.
    """
    kind, not_before = get_job_kind(request), time.time() + delay if delay else 0
    pending_jobs = repository.list_pending_jobs(db, kind)
    for job_id, pending_request in pending_jobs:
        if merged_request := merge_job_requests(pending_request, request):
            repository.update_job_request(db, job_id, merged_request, not_before)
            return job_id
    if len(pending_jobs) >= MAX_QUEUED_JOBS:
        raise ConflictError(
            f"The limit of {MAX_QUEUED_JOBS} queued {kind} jobs is reached; wait, or cancel one."
        )
    return repository.insert_job(db, request, origin, not_before)


def cancel_job(catalogue: Catalogue, job_id: int | str) -> Job:
    """Cancel a queued job, or signal a running job to stop. Its committed writes are retained."""
    with catalogue.write_transaction() as db:
        job = repository.get_job(catalogue, job_id)
        if job.state == "queued":
            repository.finish_job(db, job.id, "cancelled")
        elif job.state == "running":
            repository.mark_cancelling(db, job.id)
        elif job.state != "cancelled":
            raise ConflictError(f"Job {job.id} cannot be cancelled: its state is {job.state}.")
        return repository.get_job(catalogue, job_id)


def fail_orphaned_jobs(catalogue: Catalogue) -> None:
    """Record the jobs whose process has exited as failed, or as cancelled if that was requested."""
    for job_id in repository.find_orphaned_jobs(catalogue):
        with catalogue.write_transaction() as db:
            if repository.is_cancelled(db, job_id):
                repository.finish_job(db, job_id, "cancelled")
            else:
                repository.finish_job(db, job_id, "failed", error=repository.ORPHANED_JOB_ERROR)
        catalogue.data_directory.get_lock_path(f"job-{job_id}").unlink(missing_ok=True)
