"""Job execution, automatic triggers and the runner process."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from typing import get_args

import pytest
from filelock import FileLock

import tagaura
from harness.factories import run_tagaura, store_artists, wait_until
from harness.fakes.data import generate_fake_artists
from harness.fakes.services import services  # noqa: F401
from tagaura.catalogue.batch import open_batch
from tagaura.catalogue.database import Catalogue
from tagaura.catalogue.sharing import Sharing, set_sharing
from tagaura.core.settings import Settings
from tagaura.domain.artist_names import ArtistRef
from tagaura.errors import InvalidError
from tagaura.indexer.jobs.executor import run_job_inline, run_next_job
from tagaura.indexer.jobs.handlers import JOB_HANDLERS, JobCancelledError
from tagaura.indexer.jobs.runner import run_until_idle
from tagaura.indexer.jobs.triggers import enqueue_library_refresh, enqueue_reindex_if_stale
from tagaura.jobs.queue import cancel_job, enqueue_job
from tagaura.jobs.repository import finish_job, get_job, is_locked, list_jobs
from tagaura.jobs.requests import CrawlJob, JobRequest, LibraryJob, ReindexJob
from tagaura.jobs.submission import RUNNER_LOCK_NAME, submit_job
from tagaura.music_library.repository import store_library
from tests.faults.fixtures import generate_records


@pytest.fixture
def populated_settings(settings):
    """Settings whose catalogue has ten unindexed artists."""
    store_artists(settings.data_directory.root, generate_records("base", 10))
    return settings


def get_queued_requests(catalogue):
    return [job.request for job in list_jobs(catalogue, state="queued")]


def test_job_handlers_cover_every_request_kind():
    assert set(JOB_HANDLERS) == {kind.__struct_config__.tag for kind in get_args(JobRequest)}


def test_run_next_job_reindex_records_result(populated_settings, catalogue):
    job = submit_job(populated_settings, ReindexJob())
    run_next_job(populated_settings, "reindex")
    job = get_job(catalogue, job.id)
    assert (job.state, job.result["artists"], job.error) == ("done", 10, None)
    assert (
        job.result["generation"]
        == populated_settings.data_directory.get_live_generation_path().name
    )
    assert [*populated_settings.data_directory.root.glob("locks/job-*")] == []


def test_run_job_inline_reports_progress_and_cancellation_publishes_nothing(
    populated_settings, catalogue
):
    with (
        ThreadPoolExecutor() as pool,
        FileLock(populated_settings.data_directory.get_lock_path("reindex")),
    ):
        running_future = pool.submit(run_job_inline, populated_settings, ReindexJob())
        job = wait_until(lambda: next((job for job in list_jobs(catalogue) if job.progress), None))
        assert (job.state, job.origin) == ("running", "command")
        assert "Waiting for another reindex" in repr(job.progress)
        queued_future = pool.submit(run_job_inline, populated_settings, ReindexJob(full=True))
        wait_until(lambda: get_queued_requests(catalogue))
        cancel_job(catalogue, job.id + 1)
        assert isinstance(queued_future.exception(), JobCancelledError)
        assert cancel_job(catalogue, job.id).cancelling
        assert isinstance(running_future.exception(), JobCancelledError)
    assert [job.state for job in list_jobs(catalogue)] == ["cancelled"] * 2
    assert populated_settings.data_directory.get_live_generation_path() is None


def test_run_job_inline_expected_error_records_message(settings, catalogue):
    with pytest.raises(InvalidError):
        run_job_inline(settings, LibraryJob())
    (job,) = list_jobs(catalogue)
    assert job.state == "failed"
    assert "no library" in job.error


def test_run_job_inline_unexpected_error_records_only_type(settings, catalogue, monkeypatch):
    monkeypatch.setitem(JOB_HANDLERS, "library", lambda *_: {}["a secret key"])
    with suppress(KeyError):
        run_job_inline(settings, LibraryJob())
    assert "KeyError" in (error := list_jobs(catalogue)[0].error)
    assert "secret" not in error


def test_crawl_job_incomplete_fails_and_complete_succeeds(settings, catalogue, services):  # noqa: F811
    services.data.add(*(artists := generate_fake_artists(3)))
    crawl_settings = services.build_settings(settings.data_directory.root)
    services.fail_always("musicbrainz", "502")
    for _ in range(2):
        submit_job(crawl_settings, CrawlJob(artists=[artist.mbid for artist in artists], depth=0))
        run_next_job(crawl_settings, "crawl")
        services.hooks.clear()
    completed_job, failed_job = list_jobs(catalogue)
    assert (failed_job.state, failed_job.result["complete"]) == ("failed", False)
    assert (completed_job.state, completed_job.result["artists"]) == ("done", 3)


def test_enqueue_reindex_if_stale_triggers_on_artists_but_not_plays(populated_settings, catalogue):
    enqueue_reindex_if_stale(populated_settings.with_values(auto_reindex=False), catalogue)
    assert get_queued_requests(catalogue) == []
    enqueue_reindex_if_stale(populated_settings, catalogue)
    assert get_queued_requests(catalogue) == [ReindexJob()]
    run_next_job(populated_settings, "reindex")
    with open_batch(catalogue) as batch:
        batch.put_listens("ann", ArtistRef("base 1"), 3, source="file")
    enqueue_reindex_if_stale(populated_settings, catalogue)
    assert get_queued_requests(catalogue) == []


def test_enqueue_reindex_if_stale_withdrawn_listener_triggers_once(populated_settings, catalogue):
    with open_batch(catalogue) as batch:
        batch.put_listens("ann", ArtistRef("base 1"), 3, source="file")
        batch.share_listener("ann")
    run_job_inline(populated_settings, ReindexJob())
    with catalogue.write_transaction() as db:
        (listener_key,) = db.execute("SELECT listener FROM listeners").fetchone()
        set_sharing(db, {listener_key: Sharing.PRIVATE})
    for expected in ([ReindexJob()], []):
        enqueue_reindex_if_stale(populated_settings, catalogue)
        assert get_queued_requests(catalogue) == expected
        run_next_job(populated_settings, "reindex")


def test_enqueue_reindex_if_stale_artist_without_terms_triggers_once(settings, catalogue):
    store_artists(settings.data_directory.root, [{"name": "Low"}])
    for expected in ([ReindexJob()], []):
        enqueue_reindex_if_stale(settings, catalogue)
        assert get_queued_requests(catalogue) == expected
        run_next_job(settings, "reindex")


def test_enqueue_reindex_if_stale_retries_failure_after_backoff(settings, catalogue):
    for _ in range(9):
        finish_job(
            catalogue.db, submit_job(settings, ReindexJob(True), origin="automatic").id, "failed"
        )
    enqueue_reindex_if_stale(settings, catalogue)
    assert get_queued_requests(catalogue) == []
    catalogue.db.execute("UPDATE jobs SET finished = finished - 256")
    enqueue_reindex_if_stale(settings, catalogue)
    assert get_queued_requests(catalogue) == [ReindexJob(full=True)]


def test_enqueue_library_refresh_stale_library_triggers_once_per_interval(settings, catalogue):
    def enqueue_and_cancel(**overrides):
        enqueue_library_refresh(settings.with_values(**overrides), catalogue, since=0)
        return [cancel_job(catalogue, job.id) for job in list_jobs(catalogue, state="queued")]

    url = "http://127.0.0.1:1"
    store_library(catalogue, "jellyfin", [ArtistRef("Low")])
    assert not enqueue_and_cancel()
    assert not enqueue_and_cancel(jellyfin_url=url, jellyfin_key="k")
    assert not enqueue_and_cancel(lidarr_url=url, lidarr_key="k", library_refresh_hours=0)
    assert enqueue_and_cancel(lidarr_url=url, lidarr_key="k")
    assert not enqueue_and_cancel(lidarr_url=url, lidarr_key="k")


def test_submit_command_without_server_starts_runner(tmp_path):
    store_artists(tmp_path, generate_records("base", 10))
    process = run_tagaura(
        tmp_path, "jobs", "submit", '{"kind": "reindex", "full": true}', "--wait", "--json"
    )
    assert json.loads(process.stdout)["state"] == "done"
    assert tagaura.open(tmp_path).similar("base 1").results
    assert "Indexed 10 artists" in run_tagaura(tmp_path, "jobs").stdout


def test_run_until_idle_deleted_catalogue_exits(tmp_path):
    settings = Settings.load(tmp_path)
    with (
        closing(Catalogue(settings.data_directory)) as catalogue,
        catalogue.write_transaction() as db,
    ):
        enqueue_job(db, ReindexJob(), "api", delay=3600)
    with ThreadPoolExecutor() as pool:
        runner = pool.submit(run_until_idle, settings)
        wait_until(lambda: is_locked(settings.data_directory, RUNNER_LOCK_NAME))
        settings.data_directory.catalogue_path.unlink()
        assert isinstance(runner.exception(), SystemExit)
