"""The HTTP client of a SolrCloud cluster: credentials, TLS, timeouts and failover."""

from __future__ import annotations

import itertools
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote, urlencode

import msgspec
import urllib3

from tagaura.backends.node_role import get_solr_urls
from tagaura.core.settings import Settings
from tagaura.errors import InvalidError, UnavailableError

Parameters = Mapping[str, Any]  # a list is a repeated parameter

_CONNECT_TIMEOUT_SECONDS = 2
#: A node that failed is tried last for this long.
_FAILED_NODE_BACKOFF_SECONDS = 10
#: A healthy node can fail a distributed request when another node dies, so a request is retried
#: even if only one URL is configured.
_MIN_ATTEMPTS = 3
_FORM_CONTENT_TYPE = "application/x-www-form-urlencoded"


class NoCollectionError(UnavailableError):
    """Every node that responded reported that the collection or alias does not exist."""


@dataclass(repr=False)
class _SolrNode:
    url: str  # without credentials
    headers: dict[str, str]
    backoff_until: float = 0


class SolrConnection:
    """A thread-safe connection pool that sends requests to the nodes in round-robin order."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._nodes = [
            _parse_node(settings, url, number)
            for number, url in enumerate(get_solr_urls(settings), 1)
        ]
        self._request_counter = itertools.count()
        self._pool = urllib3.PoolManager(
            num_pools=len(self._nodes), maxsize=16, ca_certs=settings.solr_ca_file or None
        )

    def post_form(
        self,
        path: str,
        parameters: Parameters,
        *,
        timeout: float | None = None,
        retry: bool = True,
    ) -> Any:
        """POST `parameters` as a form to `path`, and return the decoded JSON response.

        `timeout` is in seconds, and defaults to `solr_timeout`. If `retry` is False, a request that
        may have reached a node is not sent again.
        """
        body = urlencode(parameters, doseq=True).encode()
        return self._post(
            path, body, _FORM_CONTENT_TYPE, timeout or self.settings.solr_timeout, retry
        )

    def post_body(self, path: str, body: bytes, content_type: str, *, timeout: float) -> Any:
        """POST `body`, which must be idempotent, and return the decoded JSON response."""
        return self._post(path, body, content_type, timeout, True)

    def _post(self, path: str, body: bytes, content_type: str, timeout: float, retry: bool) -> Any:
        """Try the nodes until one responds with JSON, for at most twice `timeout` in total."""
        now, first_node = time.monotonic(), next(self._request_counter) % len(self._nodes)
        deadline = now + 2 * timeout
        nodes = self._nodes[first_node:] + self._nodes[:first_node]
        nodes.sort(key=lambda node: node.backoff_until > now)
        causes: dict[str, str] = {}
        statuses = set()
        for node in itertools.islice(itertools.cycle(nodes), max(len(nodes), _MIN_ATTEMPTS)):
            if (attempt_timeout := min(timeout, deadline - time.monotonic())) <= 0:
                break
            try:
                response = self._pool.request(
                    "POST",
                    f"{node.url}/{path}",
                    body=body,
                    headers={"Content-Type": content_type, **node.headers},
                    timeout=urllib3.Timeout(
                        total=attempt_timeout,
                        connect=min(attempt_timeout, _CONNECT_TIMEOUT_SECONDS),
                    ),
                    retries=False,
                )
            except urllib3.exceptions.HTTPError as error:
                causes[node.url] = _describe_network_error(error)
                was_sent = not isinstance(error, urllib3.exceptions.ConnectTimeoutError)
            else:
                if response.status == 200:
                    with suppress(msgspec.DecodeError):
                        return msgspec.json.decode(response.data)
                causes[node.url], was_sent = _describe_error_response(response), True
                statuses.add(response.status)
                if response.status in (400, 401, 403):
                    break
            node.backoff_until = time.monotonic() + _FAILED_NODE_BACKOFF_SECONDS
            if was_sent and not retry:
                break
        error_class = NoCollectionError if statuses and statuses <= {404, 405} else UnavailableError
        details = "; ".join(f"{url}: {cause}" for url, cause in causes.items())
        raise error_class(f"Solr cannot answer ({details}).")


def _parse_node(settings: Settings, text: str, number: int) -> _SolrNode:
    """Parse the URL `text`. Credentials move to a header, so that no message or log shows them."""
    url = urllib3.util.Url()
    with suppress(ValueError):
        url = urllib3.util.parse_url(text)
    # An unescaped `/`, `?` or `#` in a password puts the rest of it after the host.
    has_stray_credentials = "@" in f"{url.request_uri}{url.fragment}"
    if url.scheme not in ("http", "https") or not url.host or has_stray_credentials:
        raise InvalidError(
            f"Bad setting 'solr_urls': URL {number} is not of the form http://host:8983. "
            "Credentials go in `solr_user` and `solr_password`."
        )
    credentials = settings.solr_user and f"{settings.solr_user}:{settings.solr_password}"
    credentials = unquote(url.auth or "") or credentials
    headers = urllib3.make_headers(basic_auth=credentials or None, basic_auth_encoding="utf-8")
    path = (url.path or "").rstrip("/") or "/solr"
    return _SolrNode(f"{url.scheme}://{url.netloc}{path}", headers)


def _describe_network_error(error: urllib3.exceptions.HTTPError) -> str:
    """Return a short cause for `error`, for the message of an `UnavailableError`."""
    if isinstance(error, urllib3.exceptions.SSLError):
        return f"TLS failed, {error}; see `solr_ca_file`"
    if isinstance(error, urllib3.exceptions.NewConnectionError):
        return "cannot connect"
    if isinstance(error, urllib3.exceptions.TimeoutError):
        return "timed out"
    return "connection lost"


def _describe_error_response(response: urllib3.BaseHTTPResponse) -> str:
    """Return the message in Solr's error `response`, or else a description of its status."""
    if response.status in (401, 403):
        return f"status {response.status}, check `solr_user` and `solr_password`"
    with suppress(msgspec.DecodeError, KeyError, TypeError):
        return " ".join(str(msgspec.json.decode(response.data)["error"]["msg"]).split())[:300]
    return f"status {response.status} without a Solr JSON body"
