"""The MediaWiki Action API, which Wikipedia and Wikidata share."""

from __future__ import annotations

import time
from typing import Any, TypeVar

from msgspec import Struct

from tagaura.http_client import HttpClient
from tagaura.http_responses import FetchError, HttpResponse, TransientError

Body = TypeVar("Body")

#: Wikimedia's robot policy requires this delay after a request that took over one second.
SLOW_REQUEST_DELAY_SECONDS = 5

_TRANSIENT_CODES = ("maxlag", "ratelimited", "readonly", "internal_api_error", "concurrency-limit")
_NOT_FOUND_CODES = ("missingtitle", "invalidtitle")
#: A `maxlag` error is retried after this many times `http_backoff`: 5 s with the default.
_MAXLAG_BACKOFF_FACTOR = 2.5
_MAXLAG_SUSPENSION_SECONDS = 300


class PageNotFoundError(FetchError):
    """The requested title is invalid, or has no page."""


class _QueryServiceLagError(FetchError):
    """A `maxlag` error caused by Wikidata's SPARQL service, which the crawler does not use."""


class _ActionApiError(Struct):
    code: str
    type: str = ""  # the lagging component, for a `maxlag` error


class _ActionApiErrorBody(Struct):
    error: _ActionApiError | None = None
    errors: list[_ActionApiError] = []


class ActionApi:
    """One wiki's `api.php` endpoint."""

    def __init__(self, client: HttpClient, url: str) -> None:
        self._client, self._url, self._maxlag_resume_time = client, url, 0.0

    def call_action(self, action: str, body_type: type[Body], key: str, **parameters: Any) -> Body:
        """Call `action`, and return the response's member `key` decoded as `body_type`.

        Requests carry `maxlag=5`, so that they back off while database replicas lag. Wikidata also
        reports its SPARQL service's lag that way, to throttle edits. After such an error `maxlag`
        is omitted for `_MAXLAG_SUSPENSION_SECONDS`, since each one costs a `Retry-After` delay.
        """

        def parse_response(response: HttpResponse) -> Body:
            self._raise_for_error(response.parse_json(_ActionApiErrorBody))
            return response.decode_json(body_type, key)

        parameters |= {"action": action, "format": "json", "formatversion": 2}
        if time.monotonic() >= self._maxlag_resume_time:
            try:
                return self._client.fetch(
                    self._url, parse_response, params=parameters | {"maxlag": 5}
                )
            except _QueryServiceLagError:
                self._maxlag_resume_time = time.monotonic() + _MAXLAG_SUSPENSION_SECONDS
        return self._client.fetch(self._url, parse_response, params=parameters)

    def _raise_for_error(self, body: _ActionApiErrorBody) -> None:
        """Raise the `FetchError` subclass for an API error, which arrives with status 200."""
        if not (error := body.error or next(iter(body.errors), None)):
            return
        if (error.code, error.type) == ("maxlag", "wikibase-queryservice"):
            raise _QueryServiceLagError(error.code)
        if error.code.startswith(_TRANSIENT_CODES):
            delay = _MAXLAG_BACKOFF_FACTOR * self._client.settings.http_backoff
            raise TransientError(error.code, retry_after=delay if error.code == "maxlag" else 0)
        raise (PageNotFoundError if error.code in _NOT_FOUND_CODES else FetchError)(error.code)
