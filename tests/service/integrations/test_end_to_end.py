"""From an empty data directory to non-empty lists, with external services faked on loopback."""

import json

import requests

from harness.factories import AUTH_HEADERS, find_free_port, run_tagaura, wait_until
from harness.fakes.data import generate_fake_artists, make_mbid
from harness.fakes.services import services  # noqa: F401
from tagaura.jobs.repository import list_jobs
from tagaura.service.integrations import crawl_queue
from tests.service.conftest import create_http_client
from tests.service.live_server import run_live_server

LABS = "/similar-artists/json?algorithm=any&artist_mbids="


def wait_for_results(url):
    return wait_until(lambda: (response := requests.get(url)).ok and response.json())


def test_lists_have_results_after_the_command_named_in_the_503(services, tmp_path):  # noqa: F811
    artists, data_directory, table = (
        generate_fake_artists(12),
        tmp_path / "data",
        tmp_path / "tags.csv",
    )
    services.data.add(*artists)
    rows = [
        f"{artist.name},{tag},{count}" for artist in artists for tag, count in artist.tags.items()
    ]
    table.write_text("\n".join(["artist,tag,count", *rows]))
    assert run_tagaura(data_directory, "import", table).returncode == 0
    with run_live_server(data_directory) as server:
        lidarr = f"{server.url}/lidarr?artist={artists[0].name}&limit=5"
        unavailable = requests.get(lidarr)
        assert unavailable.status_code == 503
        download_command, crawl_command = unavailable.json()["detail"].split("`")[1::2]
        assert download_command == "tagaura download open"
        process = run_tagaura(data_directory, *crawl_command.split()[1:])
        assert process.returncode == 0, process.stderr

        expected_names = {artist.mbid: artist.name for artist in artists[1:]}
        results = wait_for_results(lidarr)
        assert [expected_names[item["MusicBrainzId"]] for item in results] == [
            item["ArtistName"] for item in results
        ]
        assert len(results) == 5
        assert {
            item["artist_mbid"] for item in wait_for_results(server.url + LABS + artists[0].mbid)
        } <= set(expected_names)
        assert (
            json.loads(run_tagaura(data_directory, "status", "--json").stdout)["index"]["with_mbid"]
            == 12
        )


def test_labs_unknown_mbid_with_crawling_enabled_fills_the_catalogue(services, tmp_path):  # noqa: F811
    artists = generate_fake_artists(8)
    services.data.add(*artists)
    with run_live_server(tmp_path, crawl_unknown_mbids=True) as server:
        url = server.url + LABS + artists[0].mbid
        assert "`tagaura crawl" in requests.get(url).json()["detail"]
        assert {item["artist_mbid"] for item in wait_for_results(url)} <= {
            artist.mbid for artist in artists[1:]
        }
        jobs = requests.get(f"{server.url}/api/v1/jobs?kind=crawl", headers=AUTH_HEADERS).json()
        assert [job["request"]["artists"] for job in jobs["jobs"]] == [[artists[0].mbid]]


def test_crawl_queue_is_opt_in_and_bounded(writable_directory, monkeypatch):
    queued, unknown = [], [make_mbid(str(number)) for number in range(5)]
    monkeypatch.setattr(crawl_queue, "submit_job", lambda _, job, **__: queued.extend(job.artists))
    default_client = create_http_client(writable_directory)
    assert default_client.get(LABS + unknown[0]).json == []
    assert "unknown_mbids" not in default_client.application.extensions
    assert not list_jobs(default_client.application.extensions["tagaura"].catalogue, kind="crawl")

    for _worker in range(2):
        http_client = create_http_client(
            writable_directory, crawl_unknown_mbids=True, unknown_mbids_a_day=3
        )
        for mbid in (make_mbid("Band 1"), unknown[0], *unknown):
            assert http_client.get(LABS + mbid).status_code == 200
            http_client.application.extensions["unknown_mbids"].pending.join()
    assert queued == unknown[:3]


def test_serve_crawl_queue_without_contact_exits(writable_directory):
    process = run_tagaura(
        writable_directory, "serve", "--port", find_free_port(), TAGAURA_CRAWL_UNKNOWN_MBIDS="true"
    )
    assert (process.returncode, "TAGAURA_CONTACT" in process.stderr) == (1, True)
