"""Commands that write to one data directory concurrently."""

import json
import os
from contextlib import closing
from itertools import pairwise

from harness.factories import store_artists, wait_until
from tagaura.catalogue.database import Catalogue
from tagaura.jobs.repository import list_jobs
from tests.faults.fault_injection import CommandProcess, run_successfully
from tests.faults.fixtures import (
    assert_no_leftovers,
    assert_undamaged,
    generate_records,
    read_catalogue_state,
    read_served_scores,
)


def run_concurrently(settings, *commands):
    processes = [CommandProcess(settings, *arguments) for arguments in commands]
    while any(process.is_alive() for process in processes):
        assert read_served_scores(settings)
    for outcome in [process.wait_for_result() for process in processes]:
        assert outcome.code == 0, outcome.stderr
    assert_undamaged(settings)
    assert_no_leftovers(settings)


def test_concurrent_reindexes_run_serially_while_queries_succeed(
    copy_base_directory, get_reference
):
    settings = copy_base_directory()
    run_concurrently(settings, ["reindex", "--full"], ["reindex", "--full"], ["reindex"])
    assert read_served_scores(settings) == get_reference("reindex").after.served
    with closing(Catalogue(settings.data_directory)) as catalogue:
        jobs = sorted(list_jobs(catalogue), key=lambda job: job.started)
    assert [job.state for job in jobs] == ["done"] * 3
    assert all(item.finished <= later.started for item, later in pairwise(jobs))


def test_concurrent_imports_of_same_file_equal_one_import(copy_base_directory, get_reference):
    settings, artists, plays = (
        copy_base_directory(),
        get_reference("import"),
        get_reference("import plays"),
    )
    run_concurrently(
        settings, artists.arguments, artists.arguments, plays.arguments, plays.arguments
    )
    assert read_catalogue_state(settings) == (artists.after.stored[0], plays.after.stored[1])
    assert read_served_scores(settings) == artists.after.served


def test_import_concurrent_with_crawls_stores_all_artists(copy_base_directory, get_reference):
    settings, both = copy_base_directory(), (get_reference("import"), get_reference("crawl"))
    run_concurrently(
        settings, *(scenario.arguments for scenario in (*both, get_reference("crawl")))
    )
    names = {artist[0] for scenario in both for artist in scenario.after.stored[0]}
    assert [artist[0] for artist in read_catalogue_state(settings)[0]] == sorted(names)


def test_write_during_long_import_is_stored_and_indexed(copy_base_directory, tmp_path):
    settings, pipe = copy_base_directory(), tmp_path / "artists.jsonl"
    os.mkfifo(pipe)  # the import lasts until this test closes it
    importing = CommandProcess(settings, "import", pipe)
    long = [item | {"bio": item["bio"] + " " * 4000} for item in generate_records("long", 200)]
    with pipe.open("w") as file, closing(Catalogue(settings.data_directory)) as catalogue:
        print(*map(json.dumps, long), sep="\n", file=file, flush=True)
        wait_until(lambda: catalogue.db.execute("SELECT count(*) > 99 FROM claims").fetchone()[0])
        tags = generate_records("base", 2)[1]["tags"]
        store_artists(settings.data_directory.root, [{"name": "Meanwhile", "tags": tags}])
        run_successfully(settings, "reindex")
        assert read_served_scores(settings)["Meanwhile"] == 1
        assert not any(name.startswith("long") for name in read_served_scores(settings))
    assert importing.wait_for_result().code == 0
    assert len(read_catalogue_state(settings)[0]) == 43 + 1 + 200
    assert "Meanwhile" in read_served_scores(settings)
