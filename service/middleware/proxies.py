"""Serving under a path prefix, and behind a reverse proxy."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from ipaddress import ip_address, ip_network
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from werkzeug.middleware.proxy_fix import ProxyFix

from tagaura.core.settings.service import PATH_PREFIX_PATTERN

from ..auth import TRUSTED_PROXY_KEY

_PREFIX = re.compile(PATH_PREFIX_PATTERN)
_PREFIX_HEADER = "HTTP_X_FORWARDED_PREFIX"


def mount_at_prefix(app: WSGIApplication, prefix: str) -> WSGIApplication:
    """Set `SCRIPT_NAME` to `prefix`. Request paths may omit it, since some proxies strip it."""

    def handle_request(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        path = environ["PATH_INFO"]
        if path == prefix or path.startswith(f"{prefix}/"):
            environ["PATH_INFO"] = path.removeprefix(prefix)
        environ["SCRIPT_NAME"] = environ.get("SCRIPT_NAME") or prefix
        return app(environ, start_response)

    return handle_request


def trust_proxy_headers(app: WSGIApplication, proxies: Sequence[str]) -> WSGIApplication:
    """Apply the `X-Forwarded-*` headers, only for requests from the networks in `proxies`."""
    networks = [ip_network(proxy, strict=False) for proxy in proxies]
    proxied_app = ProxyFix(app, x_for=1, x_proto=1, x_host=1, x_prefix=1)

    @lru_cache(maxsize=1024)
    def is_trusted(peer: str) -> bool:
        address = ip_address(peer)
        address = getattr(address, "ipv4_mapped", None) or address
        return any(address in network for network in networks)

    def handle_request(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if not is_trusted(environ["REMOTE_ADDR"]):
            return app(environ, start_response)
        environ[TRUSTED_PROXY_KEY] = True
        # A proxy may forward the client's own header, where `//host` would be an open redirect.
        prefix = environ.pop(_PREFIX_HEADER, "")
        if prefix.strip("/") and _PREFIX.fullmatch(prefix):
            environ[_PREFIX_HEADER] = f"/{prefix.strip('/')}"
        return proxied_app(environ, start_response)

    return handle_request
