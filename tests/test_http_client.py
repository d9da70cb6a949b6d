# ruff: noqa: F811
import gzip
import io
import threading
import time
from email.utils import formatdate

import pytest

from harness.fakes.services import FakeResponse, services  # noqa: F401
from tagaura.http_client import HttpClient, _resolve_redirect
from tagaura.http_responses import FetchError, InvalidBodyError, RefusedError, StoppedError

OK = FakeResponse({"fine": True})


class RecordingStopEvent(threading.Event):
    """A stop event that records each `wait` timeout and returns immediately."""

    def __init__(self):
        super().__init__()
        self.timeouts = []

    def wait(self, timeout=None):
        self.timeouts.append(timeout)
        return self.is_set()


@pytest.fixture
def stop_event():
    return RecordingStopEvent()


@pytest.fixture
def client(services, tmp_path, stop_event):
    with HttpClient(
        "Test", services.build_settings(tmp_path, http_max_reply_mb=0.01), stop_event=stop_event
    ) as client:
        yield client


@pytest.fixture
def url(services):
    return f"{services.url}/plain/x"


@pytest.mark.parametrize(
    "response",
    [
        lambda: FakeResponse(b"", 429, {"Retry-After": "100"}),
        lambda: FakeResponse(b"", 503, {"Retry-After": formatdate(time.time() + 100, usegmt=True)}),
        lambda: FakeResponse(b"", 503, {"X-RateLimit-Reset": int(time.time()) + 100}),
        lambda: FakeResponse(b"", 429, {"X-RateLimit-Reset-In": 100, "X-RateLimit-Reset": 1}),
        lambda: FakeResponse({}, 200, {"X-RateLimit-Reset-In": 100, "X-RateLimit-Remaining": 0}),
    ],
)
def test_fetch_rate_limit_headers_delay_next_request(services, client, url, stop_event, response):
    services.fail_next("plain", response(), OK, OK)
    client.fetch_json(url, dict)
    client.fetch_json(url, dict)
    assert 80 < stop_event.timeouts[1] <= 100


def test_fetch_headers_without_delay_cause_no_wait(services, client, url, stop_event):
    headers = {"Retry-After": "soon", "X-RateLimit-Reset-In": 9, "X-RateLimit-Remaining": 4}
    services.fail_always("plain", FakeResponse({}, 200, headers))
    client.fetch_json(url, dict)
    client.fetch_json(url, dict)
    assert stop_event.timeouts == [0, 0]


@pytest.mark.parametrize(("status", "request_count"), [(503, 3), (429, 3), (400, 1), (403, 1)])
def test_fetch_error_status_is_retried_only_if_transient(
    services, client, url, status, request_count
):
    services.fail_always("plain", FakeResponse(b"", status))
    with pytest.raises(FetchError, match=f"^Test: HTTP {status}$"):
        client.fetch_json(url, dict, params={"secret": "in the query"})
    assert client.request_count == len(services.requests) == request_count


@pytest.mark.parametrize(
    "response",
    [
        FakeResponse(b"0" * 10_001),
        FakeResponse(gzip.compress(b"0" * 10**6), 200, {"Content-Encoding": "gzip"}),
    ],
)
def test_fetch_oversized_response_is_rejected(services, client, url, response):
    services.fail_always("plain", response)
    with pytest.raises(FetchError, match=r"larger than 0\.01 MB"):
        client.fetch_json(url, dict)


def test_fetch_redirect_loop_raises(services, client, url):
    services.fail_always("plain", FakeResponse(b"", 302, {"Location": url}))
    with pytest.raises(FetchError, match="too many redirects"):
        client.fetch_json(url, dict)


def test_resolve_redirect_keeps_https_and_rejects_other_hosts():
    assert _resolve_redirect("https://a.test/x", "http://a.test/y?z") == "https://a.test/y?z"
    for location in ("//b.test/", "https://a.test:8443/", "https://a.test@b.test/"):
        with pytest.raises(FetchError, match="another host"):
            _resolve_redirect("https://a.test/x", location)


def test_download_truncated_response_restarts(services, client, url):
    services.fail_next("plain", "truncated", FakeResponse(b"x" * 50_000))
    file, progress = io.BytesIO(), []
    client.download(url, file, max_bytes=50_000, report=lambda *done: progress.append(done))
    assert (file.getvalue(), progress[-1]) == (b"x" * 50_000, (50_000, 50_000))


def test_fetch_stopped_client_or_invalid_url_sends_nothing(services, client, url, stop_event):
    with pytest.raises(RefusedError, match="not a valid"):
        client.fetch_json("no scheme", dict)
    stop_event.set()
    with pytest.raises(StoppedError):
        client.fetch_json(url, dict)
    assert not services.requests


@pytest.mark.parametrize(
    "body", [b"<html>", b'{"items": [1', b'{"items": ["\xff"]}', {"items": 3}, {}]
)
def test_fetch_json_invalid_body_is_retried_then_reported(services, client, url, body):
    services.fail_always("plain", FakeResponse(body))
    with pytest.raises(InvalidBodyError, match=r"^Test: invalid response body"):
        client.fetch_json(url, list[str], "items")
    assert len(services.requests) == 3


def test_fetch_timed_out_request_is_followed_by_slow_request_delay(
    services, tmp_path, url, stop_event
):
    services.fail_next("plain", "timeout", OK)
    settings = services.build_settings(tmp_path, http_timeout=1.1)
    with HttpClient("Test", settings, slow_request_delay=100, stop_event=stop_event) as client:
        client.fetch_json(url, dict)
    assert 80 < stop_event.timeouts[1] <= 100
