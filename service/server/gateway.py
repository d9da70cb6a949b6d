"""The gateway from granian's asynchronous RSGI interface to the WSGI app.

The event loop reads a request's body, a thread runs the app, and granian sends the buffered
response. No thread therefore waits for a client.
"""

from __future__ import annotations

import asyncio
import signal
import sys
import time
from collections.abc import Collection
from functools import partial
from io import BytesIO
from typing import Any
from wsgiref.types import WSGIApplication, WSGIEnvironment

from granian.rsgi.types import RSGIReadError, Scope

from tagaura.core.settings import Settings
from tagaura.errors import TagauraError

from ..error_handlers import REJECTION_KEY
from ..middleware.instrumentation import ARRIVAL_TIME_KEY
from .request_bodies import BodyReader
from .request_queues import RequestQueue

HeaderList = list[tuple[str, str]]

_PROBE_PATHS = frozenset({"/healthz", "/readyz", "/metrics"})
_SAFE_METHODS = frozenset({"GET", "HEAD", "OPTIONS"})


class WsgiGateway:
    """An RSGI application that runs `app` on separate queues for reads, writes and probes.

    A write that waits for SQLite thus delays no read, and a backlog of reads fails no probe.
    `query_paths` are the paths whose POST requests are reads.
    """

    def __init__(
        self,
        app: WSGIApplication,
        settings: Settings,
        *,
        query_paths: Collection[str],
        read_concurrency: int,
    ) -> None:
        self._app, self._query_paths, self._path_prefix = app, query_paths, settings.path_prefix
        self._bodies = BodyReader(
            max_bytes=settings.max_body_mb << 20, timeout=settings.body_seconds
        )
        timeout = settings.queue_seconds
        self._reads = RequestQueue(
            concurrency=read_concurrency, max_threads=read_concurrency + 31, timeout=timeout
        )
        self._writes = RequestQueue(concurrency=1, max_threads=4, timeout=3 * timeout)
        self._probes = RequestQueue(concurrency=1, max_threads=4, timeout=3 * timeout)

    def __rsgi_init__(self) -> None:
        """Expire incomplete bodies on a stop signal, since granian waits for every request.

        RSGI has no hook for the start of a shutdown, so this chains to the installed handlers.
        """
        loop = asyncio.get_event_loop()

        def handle_signal(next_handler: Any, *arguments: Any) -> None:
            loop.call_soon_threadsafe(self._bodies.begin_shutdown)
            next_handler(*arguments)

        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, partial(handle_signal, signal.getsignal(number)))

    async def __rsgi__(self, scope: Scope, protocol: Any) -> None:
        """Answer one request."""
        environ, body = _build_environ(scope), b""
        run_app = partial(_run_wsgi_app, self._app, environ)
        try:
            if environ["REQUEST_METHOD"] == "POST":  # no route reads the body of another method
                content_length = environ.get("HTTP_CONTENT_LENGTH", "")
                body = await self._bodies.read(
                    protocol.reader(), int(content_length) if content_length.isdigit() else None
                )
            environ["wsgi.input"], environ["CONTENT_LENGTH"] = BytesIO(body), str(len(body))
            response = await self._select_queue(environ).submit(run_app)
        except TagauraError as error:
            # The app only formats the error, which is fast enough for the event loop.
            environ[REJECTION_KEY] = error.with_traceback(None)
            response = run_app()
        except RSGIReadError:  # the client disconnected, or its chunked encoding is malformed
            response = (400, [], b"")
        finally:
            self._bodies.release(body)
        protocol.write_bytes(*response)

    def _select_queue(self, environ: WSGIEnvironment) -> RequestQueue:
        path = environ["PATH_INFO"].removeprefix(self._path_prefix)
        if path in _PROBE_PATHS:
            return self._probes
        is_read = environ["REQUEST_METHOD"] in _SAFE_METHODS or path in self._query_paths
        return self._reads if is_read else self._writes


def _build_environ(scope: Scope) -> WSGIEnvironment:
    """Translate an RSGI scope into a PEP 3333 environment with an empty body."""
    environ: WSGIEnvironment = {}
    for name, value in scope.headers.items():
        if "_" not in name:  # `X_Forwarded_For` would otherwise pass for `X-Forwarded-For`
            key = f"HTTP_{name.upper().replace('-', '_')}"
            environ[key] = f"{environ[key]},{value}" if key in environ else value
    if scope.authority:
        environ["HTTP_HOST"] = scope.authority
    environ.pop("HTTP_TRANSFER_ENCODING", None)  # the app receives the decoded body
    server_name, _, server_port = scope.server.rpartition(":")
    environ |= {
        ARRIVAL_TIME_KEY: time.monotonic(),
        "REQUEST_METHOD": scope.method,
        "SCRIPT_NAME": "",
        "PATH_INFO": scope.path.encode().decode("latin-1"),
        "QUERY_STRING": scope.query_string.encode().decode("latin-1"),
        "CONTENT_TYPE": environ.pop("HTTP_CONTENT_TYPE", ""),
        "SERVER_NAME": server_name.strip("[]"),
        "SERVER_PORT": server_port,
        "SERVER_PROTOCOL": f"HTTP/{scope.http_version}",
        "REMOTE_ADDR": scope.client.rpartition(":")[0].strip("[]"),
        "wsgi.version": (1, 0),
        "wsgi.url_scheme": scope.scheme,
        "wsgi.input": BytesIO(),
        "wsgi.errors": sys.stderr,
        "wsgi.multithread": True,
        "wsgi.multiprocess": True,
        "wsgi.run_once": False,
    }
    return environ


def _run_wsgi_app(app: WSGIApplication, environ: WSGIEnvironment) -> tuple[int, HeaderList, bytes]:
    """Call `app`, and return the status code, the headers and the buffered body."""
    status_code, response_headers, chunks = 500, HeaderList(), list[bytes]()

    def start_response(status: str, headers: HeaderList, exc_info: Any = None) -> Any:
        nonlocal status_code, response_headers
        status_code, response_headers = int(status[:3]), headers
        return chunks.append

    iterable = app(environ, start_response)
    try:
        chunks.extend(iterable)
    finally:
        if hasattr(iterable, "close"):
            iterable.close()
    return status_code, response_headers, b"".join(chunks)
