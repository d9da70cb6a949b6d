"""Deadlines and the memory budget for request bodies, on a real server and on `BodyReader`."""

import asyncio
import json
import socket
from contextlib import ExitStack, contextmanager
from http.client import HTTPResponse

import pytest
import requests

from harness.factories import AUTH_HEADERS, wait_until
from tagaura.service.app import ROUTES
from tagaura.service.server.request_bodies import BUFFERED_BODY_COUNT, BodyReader, BodyTimeoutError
from tagaura.service.server.request_queues import OverloadError
from tests.service.live_server import run_live_server

STEER = "/api/v1/steer"
QUERY = b'{"artists": ["Band 1"]}'
MAX_BYTES = 1 << 20
ORIGIN = "https://music.example.org"
#: A header that announces a body, and the part of that body that is sent.
PARTIAL_BODIES = [
    ("Content-Length: 50", b""),
    ("Content-Length: 50", b"{"),
    ("Content-Length: 50000", b"{"),
    ("Transfer-Encoding: chunked", b"1\r\n{\r\n"),
]


@pytest.fixture(scope="module")
def server(small_directory):
    """A server whose body deadline does not expire during a test."""
    with run_live_server(small_directory, max_body_mb=1, body_seconds=600) as server:
        yield server


@contextmanager
def open_stalled_requests(server, partial_bodies):
    """Yield a connection for each partial body, which sends nothing more."""
    with ExitStack() as stack:
        connections = []
        for header, data in partial_bodies:
            connection = socket.create_connection(("127.0.0.1", server.port), 60)
            connections.append(stack.enter_context(connection))
            headers = f"Host: test\r\nOrigin: {ORIGIN}\r\n{header}"
            connection.sendall(f"POST {STEER} HTTP/1.1\r\n{headers}\r\n\r\n".encode() + data)
        yield connections


def read_response(connection):
    response = HTTPResponse(connection)
    response.begin()
    return response


def assert_reads_succeed(server):
    for _ in range(10):
        assert requests.get(f"{server.url}/api/v1/similar?artist=Band 1").status_code == 200
        assert requests.post(server.url + STEER, data=QUERY).status_code == 200


def test_server_stalled_bodies_do_not_block_reads(server):
    with open_stalled_requests(server, PARTIAL_BODIES * 50) as connections:
        assert_reads_succeed(server)
        connections[0].sendall(QUERY.ljust(50))
        assert read_response(connections[0]).status == 200
    assert_reads_succeed(server)
    assert '"error"' not in server.read_output()  # a disconnection is not a server error


def test_server_stalled_bodies_get_408_and_are_disconnected(small_directory):
    with (
        run_live_server(small_directory, body_seconds=0.5, cors_origins=ORIGIN) as server,
        open_stalled_requests(server, PARTIAL_BODIES * 25) as connections,
    ):
        for connection in connections:
            response = read_response(connection)
            assert response.status == 408
            assert response.headers["Access-Control-Allow-Origin"] == ORIGIN
            assert "`body_seconds`" in json.load(response)["detail"]
            assert connection.recv(1) == b""
        metrics = requests.get(f"{server.url}/metrics").text
        assert f'route="{STEER}",status="408"}} 100.0' in metrics


def test_server_stalled_bodies_do_not_block_shutdown(small_directory):
    with (
        run_live_server(small_directory, body_seconds=600, shutdown_seconds=600) as server,
        open_stalled_requests(server, PARTIAL_BODIES * 25) as connections,
    ):
        assert_reads_succeed(server)
        server.process.terminate()
        assert server.process.wait(60) == 0
        assert {read_response(connection).status for connection in connections} == {408}
        assert "Traceback" not in server.read_output()


def test_server_full_memory_budget_evicts_uploads_and_not_queries(server):
    upload = (f"Content-Length: {MAX_BYTES}", b" " * (MAX_BYTES - 1))
    evicted_metric = 'route="shed",status="503"} 1.0'
    with open_stalled_requests(server, [upload] * BUFFERED_BODY_COUNT):

        def query_and_check_eviction():
            assert requests.post(server.url + STEER, data=QUERY).status_code == 200
            return evicted_metric in requests.get(f"{server.url}/metrics").text

        wait_until(query_and_check_eviction)
    for _ in range(2 * BUFFERED_BODY_COUNT):  # the budget is returned after each request
        assert requests.post(server.url + STEER, data=QUERY.ljust(MAX_BYTES)).status_code == 200


def test_server_announced_body_past_limit_gets_413_unread(server):
    with open_stalled_requests(server, [(f"Content-Length: {MAX_BYTES + 1}", b"")]) as connections:
        assert read_response(connections[0]).status == 413


def test_server_chunked_body_past_limit_gets_413_on_every_route(server):
    assert requests.post(server.url + STEER, data=iter([QUERY.ljust(MAX_BYTES)])).ok
    for path in [route.path for route in ROUTES if route.method == "POST"]:
        chunks = iter([QUERY.ljust(MAX_BYTES + 1)])
        response = requests.post(server.url + path, data=chunks, headers=AUTH_HEADERS)
        expected_status = 400 if path == "/1/submit-listens" else 413  # as ListenBrainz answers
        assert response.status_code == expected_status, path
        assert "max_body_mb" in response.text, path


def test_body_reader_trickled_body_times_out():
    async def generate_slow_chunks():
        while True:
            await asyncio.sleep(0.01)
            yield b" "

    with pytest.raises(BodyTimeoutError):
        asyncio.run(BodyReader(max_bytes=MAX_BYTES, timeout=0.1).read(generate_slow_chunks(), None))


def test_body_reader_unreleased_bodies_count_against_the_budget():
    async def run_scenario():
        async def generate_chunks():
            yield b"12345"
            yield b"67890"

        reader = BodyReader(max_bytes=10, timeout=60)
        bodies = [await reader.read(generate_chunks(), 10) for _ in range(BUFFERED_BODY_COUNT)]
        with pytest.raises(OverloadError):
            await reader.read(generate_chunks(), 10)
        reader.release(bodies[0])
        assert await reader.read(generate_chunks(), None) == b"1234567890"

    asyncio.run(run_scenario())
