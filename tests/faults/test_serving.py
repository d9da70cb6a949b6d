"""A real server while generations change under it, and while its processes are killed."""

import os
import signal
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
import requests
from filelock import FileLock

from harness.factories import AUTH_HEADERS, TOKEN, find_free_port, wait_until
from harness.fakes.data import generate_fake_artists
from tagaura.core.subprocesses import build_command_line
from tagaura.jobs.repository import ORPHANED_JOB_ERROR, is_locked
from tagaura.jobs.submission import RUNNER_LOCK_NAME
from tests.faults.fixtures import generate_records

needs_proc = pytest.mark.skipif(not Path("/proc/self").exists(), reason="needs /proc")


class ServerProcess:
    def __init__(self, settings):
        self.settings, self.url = settings, f"http://127.0.0.1:{settings.port}"
        command, variables = build_command_line(settings, "serve")
        self.process = subprocess.Popen(
            command, env=variables, stdout=subprocess.DEVNULL, start_new_session=True
        )

    def call(self, method, path, body=None, **query):
        url = f"{self.url}/api/v1/{path}"
        response = requests.request(method, url, params=query, json=body, headers=AUTH_HEADERS)
        assert response.ok, response.text
        return response.json()

    def is_ready(self):
        assert self.process.poll() is None, "the server stopped"
        with suppress(requests.ConnectionError):
            return requests.get(f"{self.url}/readyz").ok and is_locked(
                self.settings.data_directory, RUNNER_LOCK_NAME
            )

    def wait_for_job_state(self, job, *states):
        wait_until(lambda: self.call("GET", f"jobs/{job}")["state"] in states)
        return self.call("GET", f"jobs/{job}")

    def has_artist(self, name):
        return name in [item["name"] for item in self.call("GET", "search", q=name)["results"]]

    def find_runner_pids(self):
        pids = []
        for path in Path("/proc").glob("[0-9]*/cmdline"):
            with suppress(OSError):
                if path.read_bytes().endswith(f"--beside\0{self.process.pid}\0".encode()):
                    pids.append(int(path.parent.name))
        return pids

    def kill(self):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()


@contextmanager
def start_server(settings, workers=1):
    server = ServerProcess(
        settings.with_values(token=TOKEN, port=find_free_port(), workers=workers)
    )
    try:
        wait_until(server.is_ready, 180)
        yield server
    finally:
        server.kill()


@pytest.fixture(scope="module")
def server(copy_base_directory):
    with start_server(copy_base_directory(), workers=2) as server:
        yield server


def test_generation_swaps_under_load_give_no_failed_or_mixed_response(server):
    def swap(version):
        # Names, tags and the number of artists all say which version they are from.
        artists = [
            {
                "id": f"swap:{n}",
                "name": f"Turn {version}",
                "tags": {f"style{version}": 5, f"own{n}": 1},
            }
            for n in range(version + 3)
        ]
        job = server.call("POST", "artists", artists)["job"]
        assert server.wait_for_job_state(job, "done", "failed")["state"] == "done"
        live_versions.append(version)

    def load():
        seen = set()
        while not stop.is_set():
            min_version = live_versions[-1]
            response = server.call("GET", "similar", artist="swap:0", model="paper")
            version = int(response["seeds"][0]["name"].split()[1])
            assert version >= min_version
            names_and_terms = [
                (item["name"], item["reasons"][0]["term"]) for item in response["results"]
            ]
            assert names_and_terms == [(f"Turn {version}", f"style{version}")] * (version + 2)
            seen.add(version)
        return seen

    live_versions, stop = [], threading.Event()
    swap(0)
    with ThreadPoolExecutor(4) as pool:
        loads = [pool.submit(load) for _ in range(4)]
        try:
            for version in range(1, 11):
                swap(version)
        finally:
            stop.set()
    assert len(set().union(*(item.result() for item in loads))) > 5
    assert len([*server.settings.data_directory.generations_directory.glob("*/")]) == 1


def test_write_during_crawl_is_indexed_and_crawl_is_cancellable(server, fake_services):
    fake_services.fail_always("musicbrainz", "timeout")
    try:
        crawl = server.call(
            "POST", "jobs", {"kind": "crawl", "artists": [generate_fake_artists(8)[0].mbid]}
        )["id"]
        wait_until(lambda: server.call("GET", f"jobs/{crawl}")["progress"])
        server.call("POST", "artists", [{"name": "Meanwhile", "tags": {"dub": 1}}])
        wait_until(lambda: server.has_artist("Meanwhile"))
        assert server.call("POST", f"jobs/{crawl}/cancel")["cancelling"]
    finally:
        fake_services.hooks.clear()
        fake_services.release_event.set()
    assert server.wait_for_job_state(crawl, "cancelled", "done", "failed")["state"] in (
        "cancelled",
        "done",
    )


def test_delete_artist_removes_it_from_search(server):
    server.call("DELETE", "artists", artist="base 39")
    wait_until(lambda: not server.has_artist("base 39"))


@needs_proc
def test_runner_when_killed_fails_its_job_and_is_restarted(server):
    (runner,) = server.find_runner_pids()  # one, for two workers
    with FileLock(server.settings.data_directory.get_lock_path("reindex")):
        job = server.call("POST", "artists", [{"name": "Survivor", "tags": {"dub": 1}}])["job"]
        server.wait_for_job_state(job, "running")
        os.kill(runner, signal.SIGKILL)
        assert server.wait_for_job_state(job, "failed")["error"] == ORPHANED_JOB_ERROR
    wait_until(lambda: server.has_artist("Survivor"))
    assert len(server.find_runner_pids()) == 1


@needs_proc
def test_write_when_server_is_killed_is_indexed_after_restart(copy_base_directory):
    settings = copy_base_directory()
    with (
        FileLock(settings.data_directory.get_lock_path("reindex")),
        start_server(settings) as server,
    ):
        server.call("POST", "artists", generate_records("late", 1))
        os.kill(server.process.pid, signal.SIGKILL)
        wait_until(lambda: not server.find_runner_pids())
    with start_server(settings) as server:
        wait_until(lambda: server.has_artist("late 0") and server.has_artist("acknowledged 0"))
        assert server.find_runner_pids()
        server.process.terminate()
        server.process.wait(60)
        assert not server.find_runner_pids()
