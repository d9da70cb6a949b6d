"""`tagaura crawl` as a process: its output, and resumption after it is killed."""

import json
import os
import signal
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

from harness.fakes.data import generate_fake_artists
from harness.fakes.services import (
    LASTFM_KEY,
)
from tests.indexer.crawlers.test_faults import read_catalogue_contents


def start_crawl_command(services, data_directory, *arguments, **overrides):
    executable = Path(sys.executable).with_name("tagaura")
    return subprocess.Popen(
        [executable, "--data", data_directory, "crawl", *arguments],
        env=os.environ | services.build_environment(**overrides),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def test_crawl_killed_resumes_without_repeating_finished_requests(
    harness, fake_data, services, tmp_path
):
    fake_data.add(*generate_fake_artists(60))
    harness.overrides = {"lastfm_key": LASTFM_KEY}
    kills = (25, 80, 140)
    for requests_before in kills:
        arguments = ("Band 0000", "--depth", "4", "--limit", "40")
        with start_crawl_command(
            services, harness.data_directory, *arguments, **harness.overrides
        ) as process:
            while len(services.requests) < requests_before and process.poll() is None:
                time.sleep(0.001)
            process.kill()
        assert process.returncode == -signal.SIGKILL

    assert harness.crawl("Band 0000", depth=4, limit=40).complete

    for service in ("musicbrainz", "labs", "lastfm"):
        request_counts = Counter(
            (request.path, repr(request.query)) for request in services.get_requests(service)
        )
        # Each kill loses the request in flight, and one response not yet committed.
        assert request_counts.total() - len(request_counts) <= 2 * len(kills), service
    uninterrupted = type(harness)(services, tmp_path / "unbroken")
    uninterrupted.overrides = harness.overrides
    uninterrupted.crawl("Band 0000", depth=4, limit=40)
    assert read_catalogue_contents(harness) == read_catalogue_contents(uninterrupted)
    assert len(harness.list_artists()) == 40
    uninterrupted.catalogue.close()


def test_crawl_command_prints_rates_or_one_line_error(fake_data, services, tmp_path):
    fake_data.add(*generate_fake_artists(3))
    with start_crawl_command(services, tmp_path, "--chart", "--json") as process:
        summary = json.loads(process.communicate()[0])
    assert (process.returncode, summary["artists"]) == (0, 3)
    assert summary["requests_per_artist"] > 0 and summary["artists_per_hour"] > 0

    with start_crawl_command(services, tmp_path / "other", "--artist", "No Such Act") as process:
        _, errors = process.communicate()
    assert (process.returncode, errors) == (
        1,
        "tagaura: MusicBrainz has no artist 'No Such Act'.\n",
    )
