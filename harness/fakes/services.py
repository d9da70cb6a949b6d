"""All crawled services on one loopback server, with rate limits and fault injection.

Import the `services` fixture and add artists to its data. Then build settings from it for this
process, or environment variables for a subprocess.
"""

import json
import socket
import threading
import time
import traceback
from collections import defaultdict, namedtuple
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest

from harness.fakes.data import FakeResponse
from harness.fakes.lastfm_responses import LASTFM_KEY
from harness.fakes.responses import FakeServiceData
from tagaura.core.settings import Settings, get_default_settings

SERVICES = ("musicbrainz", "wikidata", "wikipedia", "dbpedia", "listenbrainz", "labs", "lastfm")
CONTACT = "operator@example.org"
#: Rate limits are checked over a sliding window of this many requests.
RATE_WINDOW_REQUESTS = 8

RecordedRequest = namedtuple("RecordedRequest", "service path query headers arrival_time url")

_MAXLAG = {"error": {"code": "maxlag", "lag": 7, "type": "db"}}
#: Faults by name. "timeout", "truncated" and "dropped" act on the connection.
FAULTS = {
    "429": FakeResponse(b"Too many requests", 429, {"Retry-After": "0"}),
    "503": FakeResponse({"error": "The server is busy"}, 503),
    "502": FakeResponse(b"<html>Bad gateway</html>", 502),
    "maxlag": FakeResponse(_MAXLAG, 200, {"Retry-After": "0"}),
    "error-in-200": FakeResponse({"error": 8, "message": "Operation failed"}),
    "html-in-200": FakeResponse(b"<html>Down for maintenance</html>"),
    "half-json": FakeResponse(b'{"entities": {"Q'),
    "empty-object": FakeResponse({}),
    "timeout": "timeout",
    "truncated": "truncated",
    "dropped": "dropped",
}


class FakeServices:
    """`speed` multiplies every rate, in the limits enforced here and in the settings alike."""

    def __init__(self, *, speed=300):
        self.data, self.speed = FakeServiceData(), speed
        self.requests, self.violations, self.errors = [], [], []
        self.release_event = threading.Event()
        #: Called with each `RecordedRequest`. The first fault name or `FakeResponse` returned is
        #: sent.
        self.hooks = []
        self._arrivals, self._lock = defaultdict(list), threading.Lock()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _FakeServiceHandler)
        self._server.services, self._server.handle_error = self, lambda *_: None
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.release_event.set()
        self._server.shutdown()
        self._server.server_close()

    def build_setting_values(self, **overrides):
        """Settings under which no request leaves this server: every `*_url` points here."""
        return {
            **{
                name: f"{self.url}/{name[:-4]}"
                for name in get_default_settings()
                if name.endswith("_url") and get_default_settings()[name]
            },
            **{
                f"{limit_name}_rate": get_default_settings()[f"{limit_name}_rate"] * self.speed
                for limit_name in _RATE_LIMITS
            },
            "contact": CONTACT,
            "http_backoff": 0.002,
            "http_retries": 2,
            **overrides,
        }

    def build_settings(self, data_directory, **overrides):
        return Settings.load(data_directory).with_values(**self.build_setting_values(**overrides))

    def build_environment(self, **overrides):
        values = self.build_setting_values(**overrides)
        return {f"TAGAURA_{name.upper()}": str(value) for name, value in values.items()} | {
            "no_proxy": "127.0.0.1"
        }

    def fail_next(self, service, *faults):
        """Respond to the service's next requests with `faults` (names or responses), in order."""
        remaining = list(faults)
        self.hooks.append(
            lambda request: remaining.pop(0) if request.service == service and remaining else None
        )

    def fail_always(self, service, fault):
        self.hooks.append(lambda request: fault if request.service == service else None)

    def get_requests(self, service):
        return [request for request in self.requests if request.service == service]

    def handle_request(self, request):
        """Record `request` and check its rate and User-Agent; return a hook's or the data's
        response.
        """
        limit_name = "wikimedia" if request.service.startswith("wiki") else request.service
        with self._lock:
            self.requests.append(request)
            arrivals = self._arrivals[limit_name]
            arrivals.append(request.arrival_time)
            # Arrival jitter can make a compliant client appear up to one interval early.
            min_duration = (RATE_WINDOW_REQUESTS - 2) / (
                _RATE_LIMITS.get(limit_name, 1e9) * self.speed
            )
            is_too_fast = (
                len(arrivals) >= RATE_WINDOW_REQUESTS
                and request.arrival_time - arrivals[-RATE_WINDOW_REQUESTS] < min_duration
            )
        if is_too_fast or CONTACT not in request.headers.get("User-Agent", ""):
            self.violations.append(request)
            return FAULTS["503" if limit_name == "musicbrainz" else "429"]
        for hook in list(self.hooks):
            if (fault := hook(request)) is not None:
                return FAULTS[fault] if isinstance(fault, str) else fault
        try:
            return self.data.handle_request(request)
        except Exception:
            self.errors.append(traceback.format_exc())
            return FakeResponse(b"", 400)


#: Requests a second that each service allows.
_RATE_LIMITS = {
    "musicbrainz": 1,
    "wikimedia": 200 / 60,
    "dbpedia": 100,
    "listenbrainz": 1,
    "labs": 1,
    "lastfm": 5,
}


class _FakeServiceHandler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        services, url = self.server.services, urlsplit(self.path)
        content_length = int(self.headers.get("Content-Length", 0))
        request_bytes = self.rfile.read(content_length)
        if len(request_bytes) < content_length:  # the client was killed before it sent its body
            return
        request_body = request_bytes.decode()
        is_json = "json" in self.headers.get("Content-Type", "")
        query = json.loads(request_body) if is_json else dict(parse_qsl(request_body or url.query))
        service, _, path = url.path[1:].partition("/")
        request = RecordedRequest(
            service, f"/{path}", query, self.headers, time.monotonic(), self.path
        )
        response, missing_bytes = services.handle_request(request), 0
        if isinstance(response, str):
            self.close_connection = True
            if response == "timeout":
                services.release_event.wait(60)
            if response != "truncated":
                return
            response, missing_bytes = FakeResponse(b"[]"), 100
        body = (
            response.body
            if isinstance(response.body, bytes)
            else json.dumps(response.body).encode()
        )
        self.send_response(response.status)
        for name, value in (
            {"Content-Length": len(body) + missing_bytes} | response.headers
        ).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def services(monkeypatch):
    """The running fake services. Name resolution of any non-loopback host fails the test."""
    resolve = socket.getaddrinfo

    def resolve_loopback_only(host, *args, **options):
        if host not in ("127.0.0.1", "localhost"):
            pytest.fail(f"a test tried to reach {host}")
        return resolve(host, *args, **options)

    monkeypatch.setattr(socket, "getaddrinfo", resolve_loopback_only)
    with FakeServices() as services:
        for variable, value in services.build_environment().items():
            monkeypatch.setenv(variable, value)
        yield services
    assert not services.errors, services.errors[0]
    assert not services.violations, "a rate limit was exceeded, or the contact was omitted"


__all__ = ["FAULTS", "LASTFM_KEY", "SERVICES", "FakeResponse", "FakeServices", "services"]
