"""The supervisor process, which configures granian and runs its workers."""

from __future__ import annotations

import os
import resource
import socket
import ssl
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from pkgutil import resolve_name
from tempfile import TemporaryDirectory
from typing import Any

from granian import Granian
from granian.constants import Interfaces, Loops, SSLProtocols
from granian.http import HTTP1Settings
from granian.log import LogLevels

from tagaura.backends.node_role import uses_solr
from tagaura.core.logging import LOGGING_CONFIG
from tagaura.core.parallel import count_usable_cores
from tagaura.core.settings import Settings
from tagaura.errors import InvalidError, UnavailableError
from tagaura.index.manifest import STARTER_NOTICE
from tagaura.jobs.requests import CrawlJob
from tagaura.jobs.submission import supervise_runner, validate_job_request

from ..operator_token import load_operator_token

_MAX_DEFAULT_WORKERS = 8
_MAX_OPEN_FILES = 1 << 20
#: The limit on connections not yet accepted (Linux caps it at somaxconn), and on requests that
#: granian has not yet passed to Python. It is high because granian's own 503 has no Retry-After.
_BACKLOG = 1 << 15


def run_server(
    settings: Settings,
    target: str = f"{__package__}.worker:load_app",
    *,
    print_output: Callable[[str], None] = print,
    print_notice: Callable[[str], None] = print,
) -> None:
    """Serve until a stop signal. `target` is the `module:name` of a WSGI app factory.

    `print_output` receives the server's URL and sign-in instructions, and `print_notice` notes.
    """
    address = _resolve_free_address(settings.host, settings.port)
    tls_options = _build_tls_options(settings)
    if settings.crawl_unknown_mbids:
        validate_job_request(settings, CrawlJob(fill=True))  # fail now, not later in a log
    is_starter = _will_serve_starter(settings)
    token = load_operator_token(settings)
    _raise_open_file_limit()
    server = Granian(
        target,
        interface=Interfaces.RSGI,
        loop=Loops.uvloop,
        address=address,
        port=settings.port,
        workers=settings.workers or min(count_usable_cores(), _MAX_DEFAULT_WORKERS),
        backlog=_BACKLOG,
        backpressure=_BACKLOG,
        backpressure_timeout=10_000,
        http1_settings=HTTP1Settings(header_read_timeout=settings.idle_seconds * 1000),
        websockets=False,
        respawn_failed_workers=True,
        workers_kill_timeout=settings.shutdown_seconds,
        log_level=LogLevels.warning,
        log_dictconfig=LOGGING_CONFIG,
        **tls_options,
    )
    with supervise_runner(settings), TemporaryDirectory(prefix="tagaura-metrics-") as metrics_path:
        url = settings.build_root_url(address)
        if is_starter:
            print_notice(STARTER_NOTICE)
        print_output(f"Tagaura is at {url}")
        if not settings.token:
            print_output(_format_sign_in_instructions(url, token, settings, is_starter=is_starter))
        if is_starter and (settings.token or not os.isatty(1)):
            print_notice(f"Set it up at {url}setup")
        os.environ.update(settings.to_environment(), PROMETHEUS_MULTIPROC_DIR=metrics_path)
        # There is a worker for each core, and OpenBLAS's threaded solver needs a large stack.
        os.environ["OPENBLAS_NUM_THREADS"] = "1"
        server.serve(target_loader=_load_worker)


def _will_serve_starter(settings: Settings) -> bool:
    """Return whether the data directory is new, or has the starter's index and no other."""
    directory = settings.data_directory
    if uses_solr(settings) or directory.get_live_generation_path():
        return False
    return directory.starter.current_pointer_path.exists() or not directory.catalogue_path.exists()


def _load_worker(target: str) -> Any:
    """Build a worker's RSGI app. The import is by name, so the supervisor never loads the app."""
    return resolve_name(f"{__package__}.worker:create_gateway")(target)


def _format_sign_in_instructions(
    url: str, token: str, settings: Settings, *, is_starter: bool
) -> str:
    """Include `token` only for a terminal, and as a URL fragment, so that no log records it."""
    if os.isatty(1) and is_starter:
        return f"Set it up as the operator: {url}setup#token={token}"
    if os.isatty(1):
        return f"Sign in as the operator: {url}#token={token}"
    return f"The operator's token is in {settings.data_directory.root / 'token'}"


def _raise_open_file_limit() -> None:
    """Raise the soft limit, usually 1,024, since each connection is a file descriptor."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    limit = _MAX_OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, _MAX_OPEN_FILES)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, limit), hard))


def _build_tls_options(settings: Settings) -> dict[str, Any]:
    """Validate the certificate and key, and return granian's TLS arguments; none for HTTP."""
    if not settings.tls_certificate:
        return {}
    certificate = Path(settings.tls_certificate).expanduser()
    key = Path(settings.tls_key).expanduser()
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, key, password="")
    except OSError as error:
        cause = error.strerror
        if isinstance(error, ssl.SSLError):
            cause = "they are not a certificate and its unencrypted key"
        raise InvalidError(f"Cannot use {certificate} and {key} for HTTPS: {cause}.") from None
    return {"ssl_cert": certificate, "ssl_key": key, "ssl_protocol_min": SSLProtocols.tls12}


def _resolve_free_address(host: str, port: int) -> str:
    """Resolve `host`, and check that `port` is free; granian's SO_REUSEPORT would share it."""
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        socket.create_server(address, family=family).close()
    except OSError as error:
        raise UnavailableError(f"Cannot listen on {host}:{port}: {error.strerror}.") from None
    return str(address[0])
