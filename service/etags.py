"""ETags and conditional GET for responses that the index generation alone determines."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache

from flask import Response, request
from xxhash import xxh3_64_hexdigest

from tagaura import __version__
from tagaura.client import Tagaura
from tagaura.engine.snapshot import IndexSnapshot
from tagaura.errors import TagauraError


def build_conditional_response(tagaura: Tagaura, call_handler: Callable[[], Response]) -> Response:
    """Return 304 if `If-None-Match` has the current ETag, or else the handler's response."""
    environ = request.environ  # each attribute of the `request` proxy costs a context look-up
    try:
        # Computed before the handler runs: an ETag older than its response only costs a refetch.
        snapshot_hash = _hash_snapshot(tagaura.get_snapshot())
    except TagauraError:
        return call_handler()  # which reports the missing index in its own format
    inputs = snapshot_hash, environ.get("PATH_INFO"), environ.get("QUERY_STRING")
    etag = xxh3_64_hexdigest(ascii(inputs).encode())
    is_current = "HTTP_IF_NONE_MATCH" in environ and request.if_none_match.contains_weak(etag)
    response = Response(status=304) if is_current else call_handler()
    if response.status_code in (200, 304):
        response.headers.add("ETag", f'"{etag}"')
        response.headers.add("Cache-Control", "no-cache")
    return response


def set_default_cache_control(response: Response) -> Response:
    """Mark a response `no-store` unless it sets its own `Cache-Control`."""
    response.headers.setdefault("Cache-Control", "no-store")
    return response


@lru_cache(maxsize=1)
def _hash_snapshot(snapshot: IndexSnapshot) -> str:
    """Hash everything but the URL that determines a cacheable response."""
    inputs = (__version__, snapshot.manifest, snapshot.model_settings)
    return xxh3_64_hexdigest(repr(inputs).encode())
