"""Response parsing that the music server clients share."""

from __future__ import annotations

from collections.abc import Callable, Container
from typing import TypeVar

from tagaura.domain.artist import MAX_NAME_LENGTH
from tagaura.domain.artist_names import MBID_PATTERN, ArtistRef, is_placeholder, normalise_text
from tagaura.http_responses import FetchError, HttpResponse, InvalidBodyError

Body = TypeVar("Body")


class EndpointNotFoundError(FetchError):
    """The server responded with status 404."""


def make_response_parser(
    body_type: type[Body], key: str = "", *, accepted_error_statuses: Container[int] = ()
) -> Callable[[HttpResponse], Body]:
    """Return a parser for `HttpClient.fetch` that decodes the body, or its member `key`.

    An invalid body is not retried, because it usually means that the URL points to another
    program. A response with one of `accepted_error_statuses` is decoded like a successful one.
    """

    def parse_response(response: HttpResponse) -> Body:
        if response.status == 404:
            raise EndpointNotFoundError("no such API at the configured URL (HTTP 404)")
        if response.status not in accepted_error_statuses:
            response.raise_for_status()
        try:
            return response.decode_json(body_type, key)
        except InvalidBodyError as error:
            raise FetchError(f"{error}; check the configured URL") from None

    return parse_response


def to_artist_ref(name: str | float | None, mbid: str | None) -> ArtistRef:
    """Build a reference, dropping `mbid` unless it is one valid MBID; file tags often hold more."""
    mbid = (mbid or "").strip().lower()
    normalised_name = normalise_text("" if name is None else str(name))
    return ArtistRef(normalised_name, mbid if MBID_PATTERN.fullmatch(mbid) else "")


def is_valid_artist(ref: ArtistRef) -> bool:
    return 0 < len(ref.name) <= MAX_NAME_LENGTH and not is_placeholder(ref.name)
