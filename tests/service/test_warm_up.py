"""A server's start: the page is served at once, and queries wait for the index."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
import requests
from filelock import FileLock

from harness.factories import store_artists, wait_until
from tagaura.core.data_directory import DataDirectory
from tagaura.core.settings import Settings
from tagaura.errors import UnavailableError
from tagaura.scoring.jit import CacheMissError, tier_override
from tagaura.service.app import create_app
from tagaura.service.server import warm_up
from tests.service.conftest import BANDS
from tests.service.live_server import run_live_server


def list_processes_with_numba(server):
    """Return the server's processes that have mapped LLVM, except the one that compiles."""
    supervisor = psutil.Process(server.process.pid)
    return [
        process
        for process in (supervisor, *supervisor.children())
        if any("llvmlite" in mapping.path for mapping in process.memory_maps())
    ]


@pytest.fixture
def start_app(monkeypatch):
    """Start an app's warm-up in this process, and return its test client."""
    monkeypatch.setattr(warm_up.gc, "freeze", lambda: None)

    def start(directory):
        app = create_app(Settings.load(directory))
        app_warm_up = warm_up.WarmUp(app.extensions["tagaura"])
        app.before_request(app_warm_up.wait_until_ready)
        app_warm_up.start()
        return app.test_client()

    return start


@pytest.mark.skipif(not psutil.LINUX, reason="reads memory maps")
def test_first_start_serves_the_page_at_once_and_loads_numba_only_under_use(tmp_path):
    lock = FileLock(DataDirectory(tmp_path).get_lock_path("reindex"))
    with (
        lock,
        ThreadPoolExecutor() as pool,
        run_live_server(tmp_path, wait_for_warm_up=False) as server,
    ):
        assert "data-starting" in requests.get(server.url).text
        assert requests.get(f"{server.url}/healthz").ok
        similar_url = f"{server.url}/api/v1/similar?artist=Radiohead"
        waiting_query = pool.submit(requests.get, similar_url)
        expected_stage = "Building the first index: waiting for another reindex"
        wait_until(lambda: requests.get(f"{server.url}/readyz").json()["stage"] == expected_stage)
        assert not waiting_query.done()

        lock.release()
        interpreted = waiting_query.result().json()["results"]
        assert "data-starting" not in requests.get(server.url).text
        assert list_processes_with_numba(server) == []

        wait_until(lambda: requests.get(similar_url).ok and list_processes_with_numba(server))
        assert requests.get(similar_url).json()["results"] == interpreted
        assert "starter catalogue" in server.read_output()
        assert '"level"' not in server.read_output()


def test_cache_miss_compiles_in_a_subprocess_and_reports_the_stage(
    small_directory, start_app, monkeypatch
):
    is_compiled, commands = threading.Event(), []

    def run_sample_queries(client):
        if tier_override.get() == "cached":
            raise CacheMissError

    def run_command(settings, *arguments):
        commands.append(arguments)
        is_compiled.wait(60)

    monkeypatch.setattr(warm_up, "_run_sample_queries", run_sample_queries)
    monkeypatch.setattr(warm_up, "run_command", run_command)
    monkeypatch.setattr(warm_up, "_REQUEST_TIMEOUT_SECONDS", 0.01)
    client = start_app(small_directory)
    assert wait_until(lambda: commands) == [("serve", "--compile-for", str(os.getpid()))]
    response = client.get("/api/v1/index")
    assert (response.status_code, "Retry-After" in response.headers) == (503, True)
    assert response.json["stage"].startswith("Compiling")
    is_compiled.set()
    wait_until(lambda: client.get("/readyz").status_code == 200)


def test_failed_first_index_is_logged_and_reported(tmp_path, start_app, monkeypatch, caplog):
    def fail(*arguments, **options):
        raise UnavailableError("`tagaura reindex` failed: No space left on device")

    store_artists(tmp_path, BANDS[:1])
    monkeypatch.setattr("tagaura.backends.embedded.run_command", fail)
    client = start_app(tmp_path)
    assert "No space left" in client.get("/api/v1/index").json["detail"]
    assert "No space left" in client.get("/readyz").json["detail"]
    assert "No space left" in caplog.records[0].fields["cause"]
