import json
import os
import resource
import signal
import socket
import sqlite3
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack, closing

import pytest
import requests
from prometheus_client.parser import text_string_to_metric_families

from harness.factories import AUTH_HEADERS, TOKEN, find_free_port, run_tagaura, wait_until
from tagaura.catalogue.database import SCHEMA_VERSION
from tests.service.live_server import run_live_server

APP = "tests.service.live_server:create_test_app"
SIMILAR = "/api/v1/similar?artist=Band 1"


@pytest.fixture(scope="module")
def server(small_directory):
    with run_live_server(small_directory, APP, queue_seconds=1.5, log_requests=True) as server:
        yield server


@pytest.fixture
def blocker(tmp_path):
    """Send requests that block in the app until `release()`."""

    class RequestBlocker:
        def send(self, server, count, method="GET"):
            url, parameters = f"{server.url}/block", {"directory": tmp_path}
            return [
                pool.submit(requests.request, method, url, params=parameters) for _ in range(count)
            ]

        def count(self):
            return len(list(tmp_path.glob("blocked*")))

        def release(self):
            (tmp_path / "release").touch()

    with ThreadPoolExecutor(64) as pool:
        yield RequestBlocker()
        RequestBlocker().release()


def get_request_count(url, route):
    return sum(
        sample.value
        for family in text_string_to_metric_families(requests.get(f"{url}/metrics").text)
        for sample in family.samples
        if sample.name == "tagaura_requests_total" and sample.labels["route"] == route
    )


def is_port_closed(port):
    try:
        socket.create_connection(("127.0.0.1", port)).close()
    except ConnectionError:
        return True
    return False


def test_server_slow_reads_and_blocked_writes_do_not_block_reads(server, blocker):
    futures = blocker.send(server, 8) + blocker.send(server, 20, "POST")
    wait_until(lambda: blocker.count() >= 8 + 4)
    assert all(requests.get(server.url + SIMILAR).ok for _ in range(20))
    assert not any(future.done() for future in futures[:8])


def test_server_write_waiting_for_sqlite_blocks_no_read_and_is_stored(writable_directory):
    with (
        run_live_server(writable_directory, auto_reindex=False) as server,
        ThreadPoolExecutor(8) as pool,
    ):
        url = f"{server.url}/api/v1/artists"
        with closing(
            sqlite3.connect(writable_directory / "catalogue.sqlite", isolation_level=None)
        ) as db:
            db.execute("BEGIN IMMEDIATE")
            writes = [
                pool.submit(requests.post, url, json=[{"name": f"New {n}"}], headers=AUTH_HEADERS)
                for n in range(8)
            ]
            assert all(requests.get(server.url + SIMILAR).ok for _ in range(50))
            assert not any(write.done() for write in writes)
        assert [write.result().json()["created"] for write in writes] == [1] * 8


def test_server_past_capacity_sheds_with_retry_after_and_recovers(server, blocker):
    before = get_request_count(server.url, "shed")
    futures = blocker.send(server, 40)
    shed = next(as_completed(futures)).result()
    assert (shed.status_code, shed.json()["status"]) == (503, 503)
    assert shed.headers["Content-Type"] == "application/problem+json"
    assert 1 <= int(shed.headers["Retry-After"]) <= 5
    assert requests.get(f"{server.url}/healthz").ok
    blocker.release()
    statuses = [future.result().status_code for future in futures]
    assert statuses.count(200) == blocker.count()  # a shed request never started
    assert (
        statuses.count(503)
        == 40 - blocker.count()
        == get_request_count(server.url, "shed") - before
    )
    assert requests.get(server.url + SIMILAR).ok


def test_server_with_14000_idle_connections_answers_requests(server):
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= hard < 15_000:
        pytest.skip("needs an open-file limit of 15,000")

    def send_probe(connection):
        connection.sendall(b"GET /healthz HTTP/1.1\r\nHost: test\r\n\r\n")
        return connection.recv(4096)

    with ExitStack() as stack:
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 15_000), hard))
        stack.callback(resource.setrlimit, resource.RLIMIT_NOFILE, (soft, hard))
        address = ("127.0.0.1", server.port)
        connections = [
            stack.enter_context(socket.create_connection(address, 60)) for _ in range(14_000)
        ]
        for _ in range(2):
            assert all(
                send_probe(connection).startswith(b"HTTP/1.1 200")
                for connection in connections[::-50]
            )
            assert requests.get(server.url + SIMILAR).ok


def test_gateway_translates_path_query_and_headers(server):
    headers = {"X-Test": "a", "X_Test": "b"}
    echoed = requests.post(
        f"{server.url}/echo/Björk%20?q=Björk", data=iter([b"x"]), headers=headers
    )
    assert echoed.json() == ["/echo/Björk ", "Björk", "a", "127.0.0.1", "x"]


def test_gateway_head_and_static_files_have_content_length(server):
    for path in (SIMILAR, "/", "/static/any/js/pages/home.js"):
        response, head_response = requests.get(server.url + path), requests.head(server.url + path)
        assert (response.status_code, head_response.status_code) == (200, 200)
        assert int(head_response.headers["Content-Length"]) == len(response.content) > 0


def test_server_logs_are_json_and_contain_no_client_input(server):
    for path in ("/fail?listener=hush", "/hush", "/lidarr?link=hush", "/api/v1/jobs/hush"):
        requests.get(server.url + path, headers=AUTH_HEADERS)
    requests.post(f"{server.url}/api/v1/steer", json={"artists": ["hush"]})
    requests.request("HUSH", server.url)
    output = server.read_output()
    assert "hush" not in output.lower()
    assert TOKEN not in output
    lines = [json.loads(line) for line in output.splitlines() if line.startswith("{")]
    (failure,) = [line for line in lines if line["event"] == "unexpected error"]
    assert (failure["error"], failure["route"]) == ("KeyError", "/fail")
    assert failure["stack"][-1].endswith(" fail")
    assert (lines[-2]["route"], lines[-2]["status"]) == ("/api/v1/steer", 404)


def test_server_with_two_workers_sums_metrics_and_stops_gracefully(writable_directory, blocker):
    with run_live_server(writable_directory, APP, workers=2, token="") as server:
        pids = []
        wait_until(
            lambda: pids.append(requests.get(f"{server.url}/pid").text) or len(set(pids)) == 2
        )
        assert [get_request_count(server.url, "/pid") for _ in range(10)] == [len(pids)] * 10

        with requests.Session() as idle:
            idle.get(f"{server.url}/healthz")
            futures = blocker.send(server, 3)
            wait_until(lambda: blocker.count() == 3)
            server.process.terminate()
            wait_until(lambda: is_port_closed(server.port), 10)
            blocker.release()
            assert [future.result().text for future in futures] == ["released"] * 3
            assert server.process.wait(60) == 0
        assert "Killing" not in server.read_output()
        assert "panic" not in server.read_output()
        assert (writable_directory / "token").read_text() not in server.read_output()


def test_server_on_sigint_stops_gracefully(small_directory):
    with run_live_server(small_directory) as server:
        os.killpg(server.process.pid, signal.SIGINT)
        assert server.process.wait(60) == 0
        assert "Killing" not in server.read_output()
        assert "Traceback" not in server.read_output()


def test_workers_exit_when_the_supervisor_is_killed(small_directory):
    with run_live_server(small_directory, APP) as server:
        server.process.kill()
        wait_until(lambda: is_port_closed(server.port), 30)


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({"TAGAURA_TLS_KEY": "key.pem"}, "both `tls_certificate` and `tls_key`"),
        ({"TAGAURA_TLS_KEY": "no.pem", "TAGAURA_TLS_CERTIFICATE": "no.pem"}, "No such file"),
        ({"TAGAURA_TLS_KEY": __file__, "TAGAURA_TLS_CERTIFICATE": __file__}, "not a certificate"),
        ({"TAGAURA_TRUSTED_PROXIES": "proxy.lan"}, "'trusted_proxies'"),
        ({"TAGAURA_CORS_ORIGINS": "example.org"}, "cors_origins"),
        ({"TAGAURA_PATH_PREFIX": "//elsewhere"}, "path_prefix"),
        ({"TAGAURA_CORS_ORIGIN": "*"}, "Did you mean 'cors_origins'?"),
    ],
)
def test_serve_invalid_setting_exits_with_one_line(small_directory, variables, cause):
    process = run_tagaura(small_directory, "serve", "--port", find_free_port(), **variables)
    assert process.returncode == 1
    assert cause in process.stderr
    assert process.stderr.count("\n") == 1


def test_shell_completion_lists_serve_options(small_directory):
    assert "complete " in run_tagaura(small_directory, _TAGAURA_COMPLETE="bash_source").stdout
    completion_variables = {"_TAGAURA_COMPLETE": "bash_complete", "COMP_CWORD": "2"}
    assert (
        run_tagaura(small_directory, COMP_WORDS="tagaura serve --wo", **completion_variables).stdout
        == "plain,--workers\n"
    )


def test_serve_newer_catalogue_exits_before_printing_the_url(writable_directory):
    with closing(sqlite3.connect(writable_directory / "catalogue.sqlite")) as db:
        db.execute(f"PRAGMA user_version = {SCHEMA_VERSION + 1}")
    process = run_tagaura(writable_directory, "serve", "--port", find_free_port())
    assert (process.returncode, process.stdout) == (1, "")
    assert "newer Tagaura" in process.stderr
