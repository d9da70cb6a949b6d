"""Artists' ids at other services, and the URIs and URLs that contain them."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import NamedTuple

from tagaura.errors import InvalidError

MUSICBRAINZ = "musicbrainz"

_SERVICE_NAME = re.compile(r"[a-z][a-z0-9_]{0,29}")
#: For each service that has ids: the pattern of an id, and of what precedes it in a URI or URL.
_ID_FORMATS = {
    "spotify": (
        r"[0-9a-z]+",
        r"spotify:artist:|(?:open|play)\.spotify\.com/(?:intl-[a-z-]+/|embed/)?artist/",
    ),
    MUSICBRAINZ: (r"[0-9a-f-]{36}", r"(?:beta\.)?musicbrainz\.org/artist/"),
    "wikidata": (r"Q[0-9]+", r"(?:m\.)?wikidata\.org/(?:wiki|entity)/"),
    "discogs": (r"[0-9]+", r"discogs\.com/(?:[a-z_]{2,5}/)?artist/"),
}
_REFERENCE = re.compile(
    r"\s*(?:https?://)?(?:www\.)?(?:"
    + "|".join(
        f"(?:{prefix})(?P<{service}>{pattern})"
        for service, (pattern, prefix) in _ID_FORMATS.items()
    )
    + r")(?:[-/?#].*)?\s*",
    re.IGNORECASE | re.ASCII,
)


class ExternalId(NamedTuple):
    service: str
    identifier: str


def parse_external_reference(text: str) -> ExternalId | None:
    """Return the id in a Spotify URI or a Spotify, MusicBrainz, Wikidata or Discogs artist URL."""
    if not (match := _REFERENCE.fullmatch(text)):
        return None
    service = str(match.lastgroup)
    return ExternalId(service, match[service].upper() if service == "wikidata" else match[service])


def select_resolvable_ids(external_ids: Mapping[str, str]) -> list[ExternalId]:
    """Return the entries of `external_ids` that a URI or URL can refer to."""
    return [ExternalId(*entry) for entry in external_ids.items() if entry[0] in _ID_FORMATS]


def normalise_external_ids(external_ids: Mapping[str, str | None]) -> dict[str, str]:
    """Drop blank values, and reduce each URI or URL of a service that has ids to its id."""
    return {
        service: _normalise_identifier(service, value.strip())
        for service, value in external_ids.items()
        if value and value.strip()
    }


def _normalise_identifier(service: str, value: str) -> str:
    """Return the bare id in `value`, or raise `InvalidError` if `service` cannot have it."""
    if service == MUSICBRAINZ:
        raise InvalidError("Give a MusicBrainz id as `mbid`", field="external_ids")
    if not _SERVICE_NAME.fullmatch(service):
        detail = f"The `external_ids` key {service!r} must be a lower-case name such as 'spotify'"
        raise InvalidError(detail, field="external_ids")
    if service not in _ID_FORMATS:
        return value
    if (reference := parse_external_reference(value)) and reference.service == service:
        return reference.identifier
    if not re.fullmatch(_ID_FORMATS[service][0], value, re.IGNORECASE | re.ASCII):
        raise InvalidError(f"{value!r} is not an artist id of {service}", field="external_ids")
    return value.upper() if service == "wikidata" else value
