"""Job submission, merging, cancellation, schedules and history."""

import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tagaura.errors import ConflictError, InvalidError, NotFoundError
from tagaura.jobs.queue import (
    MAX_QUEUED_JOBS,
    cancel_job,
    enqueue_job,
)
from tagaura.jobs.repository import (
    delete_listener_jobs,
    finish_job,
    get_earliest_start_times,
    get_job,
    list_jobs,
)
from tagaura.jobs.requests import (
    CrawlJob,
    LibraryJob,
    ReindexJob,
    decode_job_request,
    encode_job_request,
    merge_job_requests,
)
from tagaura.jobs.schedules import (
    delete_schedule,
    enqueue_due_schedules,
    list_schedules,
    upsert_schedule,
)
from tagaura.jobs.submission import submit_auto_reindex, submit_job


def test_submit_job_queued_reindexes_merge_into_full(settings):
    jobs = [submit_job(settings, ReindexJob(full)) for full in (False, True, False)]
    assert len({job.id for job in jobs}) == 1
    assert jobs[-1].request == ReindexJob(full=True)


def test_submit_job_running_job_is_not_merged(settings, catalogue):
    running_job = submit_job(settings, ReindexJob())
    catalogue.db.execute("UPDATE jobs SET state = 'running'")
    assert submit_job(settings, ReindexJob()).id != running_job.id


_crawl_jobs = st.builds(
    CrawlJob,
    artists=st.lists(st.sampled_from("abcd"), unique=True),
    depth=st.integers(0, 1),
    limit=st.none() | st.integers(1, 2),
)


@given(_crawl_jobs, _crawl_jobs)
def test_merge_job_requests_crawls_keep_all_seeds_and_limits(queued_request, new_request):
    if merged_request := merge_job_requests(queued_request, new_request):
        assert set(merged_request.artists) == {*queued_request.artists, *new_request.artists}
        assert (
            (merged_request.depth, merged_request.limit)
            == (queued_request.depth, queued_request.limit)
            == (new_request.depth, new_request.limit)
        )
        assert merged_request.limit is None or queued_request == new_request
        assert decode_job_request(encode_job_request(merged_request)) == merged_request
    else:
        assert queued_request != new_request


def test_submit_job_full_queue_rejects_only_that_kind(settings, catalogue):
    with catalogue.write_transaction() as db:
        for index in range(MAX_QUEUED_JOBS):
            enqueue_job(db, CrawlJob(tags=[str(index)]), "api")
    with pytest.raises(ConflictError, match="queued"):
        submit_job(settings, CrawlJob(chart=True))
    assert submit_job(settings, ReindexJob()).state == "queued"


def test_submit_job_trims_history_per_kind(settings, catalogue):
    settings = settings.with_values(job_history=2)
    for request in [CrawlJob(chart=True), *[ReindexJob()] * 5]:
        cancel_job(catalogue, submit_job(settings, request).id)
    submit_job(settings, ReindexJob())
    assert [job.id for job in list_jobs(catalogue)] == [7, 6, 5, 1]


def test_cancel_job_is_idempotent_and_rejects_finished_job(settings, catalogue):
    job = submit_job(settings, ReindexJob())
    assert cancel_job(catalogue, job.id).state == cancel_job(catalogue, job.id).state == "cancelled"
    assert get_earliest_start_times(catalogue) == {}
    finish_job(catalogue.db, (finished_job_id := submit_job(settings, ReindexJob()).id), "done")
    with pytest.raises(ConflictError):
        cancel_job(catalogue, finished_job_id)
    with pytest.raises(NotFoundError):
        get_job(catalogue, 10**30)


def test_submit_job_invalid_request_raises(settings):
    with pytest.raises(InvalidError, match="needs an artist"):
        submit_job(settings, CrawlJob())
    for contact in ("", " ", "Ann"):
        with pytest.raises(InvalidError, match="e-mail"):
            submit_job(settings.with_values(contact=contact), CrawlJob(chart=True))
    with pytest.raises(InvalidError, match="no library"):
        submit_job(settings, LibraryJob())


def test_batch_delay_with_solr_applies_only_to_automatic_reindex(settings, catalogue):
    (settings.data_directory.root / "solr-publisher").touch()
    solr_settings = settings.with_values(
        solr_urls=["http://127.0.0.1:1/solr"], solr_batch_seconds=900
    )
    submit_auto_reindex(solr_settings)
    start_time = get_earliest_start_times(catalogue)["reindex"]
    submit_auto_reindex(solr_settings)
    assert get_earliest_start_times(catalogue)["reindex"] == start_time > time.time() + 300
    submit_job(solr_settings, ReindexJob())
    assert get_earliest_start_times(catalogue) == {"reindex": 0}


def test_enqueue_due_schedules_missed_runs_enqueue_one_job(catalogue):
    upsert_schedule(catalogue, ReindexJob(), every_hours=5)
    schedule = upsert_schedule(catalogue, ReindexJob(), every_hours=1)
    assert list_schedules(catalogue) == [schedule]
    enqueue_due_schedules(catalogue, schedule.next_run - 1)
    assert list_jobs(catalogue) == []

    enqueue_due_schedules(catalogue, overdue_time := schedule.next_run + 86_400)

    assert [job.origin for job in list_jobs(catalogue)] == ["schedule"]
    assert delete_schedule(catalogue, schedule.id).next_run == overdue_time + 3600
    assert list_schedules(catalogue) == []


def test_delete_listener_jobs_removes_name_from_database(settings, catalogue):
    name, unrelated_request = "lastfm:Quillon", CrawlJob(users=["lastfm:bob"])
    submit_job(settings, CrawlJob(listeners=[name]))
    submit_job(settings, CrawlJob(users=[name]))
    upsert_schedule(catalogue, CrawlJob(users=[name, "lastfm:bob"]), every_hours=1)
    message = "The history of Quillon is private."
    finish_job(
        catalogue.db,
        submit_job(settings, unrelated_request).id,
        "failed",
        error=message,
        result={"problems": [message]},
    )

    with catalogue.write_transaction() as db:
        delete_listener_jobs(db, name)

    assert "Quillon" not in "".join(catalogue.db.iterdump())
    assert [job.request for job in list_jobs(catalogue)] == [unrelated_request]
