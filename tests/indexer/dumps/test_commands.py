"""The command line and the job, from the plan to served results, backups and local files."""

import json
import os
import tarfile

import pytest

import tagaura
from harness.factories import store_artists
from tagaura.indexer.jobs.executor import run_next_job
from tagaura.indexer.jobs.handlers import JobCancelledError
from tagaura.indexer.population import read_population
from tagaura.jobs.queue import cancel_job, enqueue_job
from tagaura.jobs.repository import get_job
from tagaura.jobs.requests import decode_job_request
from tagaura.jobs.schedules import enqueue_due_schedules, list_schedules

ARCHIVE_PATTERNS = ("release-group.tar.xz", "artist.tar.xz", "*.tar.zst")
POPULATION_COMMAND = "tagaura download open --only listenbrainz"


def test_catalogue_serves_planted_clusters_before_wikidata_is_queried(harness):
    served_counts = []

    def record_served_count(parameters):
        served_counts.append(tagaura.open(harness.data_path).get_snapshot().manifest.artists)
        return 400

    harness.wikimedia.get_error_status = record_served_count
    result = harness.run_command("download", "open")
    assert "wikidata: Wikidata queries: HTTP 400" in str(result.exception) + result.output
    assert served_counts == [len(harness.read_state()[0])]
    assert result.stdout.index("CC BY-NC-SA") < result.stdout.index("240 listeners")
    client = tagaura.open(harness.data_path)
    cluster_by_mbid = {artist.mbid: artist.cluster for artist in harness.artists}
    is_same_cluster = [
        cluster_by_mbid[neighbour.mbid] == seed.cluster
        for seed in harness.artists[:20]
        for neighbour in client.similar(seed.mbid, limit=5).results
    ]
    assert sum(is_same_cluster) > 75  # of 100; tags alone would give half


def test_dry_run_prints_the_plan_and_downloads_nothing(harness):
    result = harness.run_command("download", "open", "--dry-run", "--json", "--only", "albums")
    (stage,) = json.loads(result.stdout)["plan"]["stages"]
    assert stage["bytes"] == harness.find_archive("release-group.tar.xz").stat().st_size
    assert harness.mirror.archive_requests == []


def test_option_of_open_data_is_refused_for_hetrec(harness):
    result = harness.run_command("download", "hetrec", "--dry-run")
    assert "applies only to `download open`" in result.output


def test_scheduled_job_runs_and_stores_its_result(harness):
    request = '{"kind": "download", "stages": ["listenbrainz"], "reindex": false}'
    assert harness.run_command("jobs", "schedule", request).exit_code == 0
    enqueue_due_schedules(harness.catalogue, list_schedules(harness.catalogue)[0].next_run)
    run_next_job(harness.settings, "download")
    job = get_job(harness.catalogue, 1)
    assert (job.state, job.origin) == ("done", "schedule")
    assert job.result["stages"][0]["summary"].startswith("240 listeners")


def test_cancelled_job_is_recorded_as_cancelled(harness):
    store_artists(harness.data_path, [{"name": "Low", "mbid": harness.artists[0].mbid}])
    request = decode_job_request('{"kind": "download", "stages": ["wikidata"]}')
    with harness.catalogue.write_transaction() as db:
        job_id = enqueue_job(db, request, "api")
    harness.wikimedia.get_error_status = lambda _: cancel_job(harness.catalogue, job_id) and 503
    with pytest.raises(JobCancelledError):
        run_next_job(harness.settings.with_values(http_backoff=60), "download")
    assert get_job(harness.catalogue, job_id).state == "cancelled"


def test_export_and_restore_name_the_command_that_fetches_the_population(harness, tmp_path):
    harness.download()
    artists, fingerprint = harness.read_state()
    export_path = tmp_path / "backup.jsonl"
    assert POPULATION_COMMAND in harness.run_command("export", export_path).stdout
    harness.catalogue.close()
    for path in [*harness.data_path.glob("catalogue.*"), harness.data_path / "population.pack"]:
        path.unlink()
    assert POPULATION_COMMAND in harness.run_command("import", export_path, "--no-reindex").stdout
    assert POPULATION_COMMAND in harness.run_command("check").stdout
    assert harness.read_state() == (artists, None)
    harness.run_command(*POPULATION_COMMAND.split()[1:], "--no-reindex")
    assert harness.read_state() == (artists, fingerprint)


def test_import_of_archives_in_any_order_equals_a_download(harness, tmp_path):
    harness.download()
    paths = [harness.find_archive(pattern) for pattern in ARCHIVE_PATTERNS]
    os.truncate(paths[2], paths[2].stat().st_size - 30_000)  # the later members were not fetched
    with tarfile.open(paths[0]) as archive:
        paths[0] = tmp_path / "extracted"
        paths[0].write_bytes(archive.extractfile("mbdump/release-group").read())
    result = harness.run_command("import", *paths, "--no-reindex", data_path=tmp_path / "other")
    assert result.exit_code == 0, result.exception
    other = tagaura.open(tmp_path / "other")
    assert harness.read_state(other.catalogue) == harness.read_state()


def test_import_of_a_truncated_archive_changes_nothing(harness):
    os.truncate(path := harness.find_archive("*.tar.zst"), 10_000)
    result = harness.run_command("import", path)
    assert "truncated" in str(result.exception)
    assert read_population(harness.settings.data_directory) is None
