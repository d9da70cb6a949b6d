"""The request and summary of a crawl. The crawler itself is in the indexer."""

from __future__ import annotations

from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from tagaura.domain.artist import MAX_NAME_LENGTH
from tagaura.errors import InvalidError

USER_SERVICES = ("listenbrainz", "lastfm")
MAX_SEEDS = 100_000
MAX_LIMIT = 10_000_000
MAX_DEPTH = 10

SeedNames = Annotated[
    list[Annotated[str, Meta(max_length=MAX_NAME_LENGTH, pattern=r"\S")]],
    Meta(max_length=MAX_SEEDS),
]


class CrawlRequest(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """Where a crawl starts and how far it goes. The same request again resumes it."""

    artists: SeedNames = []  # names, MBIDs or catalogue ids
    tags: SeedNames = []
    chart: bool = False
    users: SeedNames = []  # `listenbrainz:NAME` or `lastfm:NAME`
    listeners: SeedNames = []  # stored listeners, whose artists are crawled most played first
    library: bool = False  # the artists of the stored music library
    missing: bool = False  # of the listeners' and the library's artists, only those not indexed
    fill: bool = False  # catalogue artists without an MBID, a biography or tags
    refresh: bool = False  # crawled artists that are stale or were left unfinished
    limit: Annotated[int, Meta(ge=1, le=MAX_LIMIT)] | None = None  # artists, neighbours included
    depth: Annotated[int, Meta(ge=0, le=MAX_DEPTH)] = 1  # steps from a seed to its neighbours


class CrawlSummary(Struct, frozen=True):
    """`complete` is false if a failure or a cancellation left work for the next run."""

    complete: bool
    artists: int  # crawled, including those whose checkpoints were still valid
    created: int
    unfinished: int
    unmatched: int  # names that did not resolve to exactly one MusicBrainz artist
    requests: dict[str, int]
    seconds: float
    requests_per_artist: float  # both rates count only artists that needed a request
    artists_per_hour: float
    problems: list[str]


def validate_crawl_request(value: Any) -> CrawlRequest:
    """Return decoded JSON or a `CrawlRequest` as a validated request, or raise `InvalidError`."""
    try:
        request = msgspec.json.decode(msgspec.json.encode(value), type=CrawlRequest)
    except UnicodeError:
        raise InvalidError("Bad crawl: a name is not valid Unicode text.") from None
    except msgspec.ValidationError as error:
        field = str(error).partition("`$.")[2].partition("`")[0].partition("[")[0]
        raise InvalidError(f"Bad crawl: {error}".replace("$.", ""), field=field or None) from None
    seeds = (request.artists, request.tags, request.chart, request.users, request.listeners)
    if not any((*seeds, request.library, request.fill, request.refresh)):
        raise InvalidError(
            "A crawl needs an artist, a tag, the chart, a user, a listener or the library to "
            "start from, or else fill or refresh.",
            field="artists",
        )
    if request.missing and not (request.listeners or request.users or request.library):
        raise InvalidError("`missing` needs a listener, a user or the library.", field="missing")
    for user in request.users:
        service, _, name = user.partition(":")
        if service not in USER_SERVICES or not name.strip():
            raise InvalidError("Name a user as listenbrainz:NAME or lastfm:NAME.", field="users")
    return request


def validate_contact(contact: str) -> None:
    """Raise `InvalidError` unless `contact` contains an e-mail address or a URL."""
    if not any(marker in contact for marker in ("@", "://")):
        raise InvalidError(
            "A crawl needs your e-mail address or URL, so that the services can reach you: "
            "pass --contact, or set TAGAURA_CONTACT or the contact setting.",
            field="contact",
        )
