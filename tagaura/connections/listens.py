"""Parsing of ListenBrainz's `submit-listens` body, with that API's limits."""

from __future__ import annotations

import time
from typing import Annotated, Literal, NamedTuple
from uuid import UUID

import msgspec
from msgspec import Meta, Raw, Struct, field

from tagaura.catalogue.play_rows import PlayRecord
from tagaura.domain.artist import MAX_NAME_LENGTH
from tagaura.domain.artist_names import normalise_text
from tagaura.domain.credits import Credit
from tagaura.errors import InvalidError

#: A play's source is this, followed by the name of the program that submitted it.
SOURCE_PREFIX = "scrobble:"
MAX_LISTENS_PER_REQUEST = 1_000
MAX_LISTEN_BYTES = 10_240
MAX_CREDITS_PER_LISTEN = 20
_MAX_TEXT_BYTES = 2_000
_MAX_DURATION_SECONDS = 24 * 86_400
#: 1 October 2002, UTC.
_MIN_TIMESTAMP = 1_033_430_400
_MAX_CLOCK_SKEW_SECONDS = 3_600
_MAX_CLIENT_NAME_LENGTH = 40

ListenType = Literal["single", "import", "playing_now"]


class AdditionalInfo(Struct):
    artist_names: list[str] | None = None
    artist_mbids: list[str | None] | None = None
    submission_client: str | None = None
    tags: Annotated[list[Annotated[str, Meta(max_length=64)]], Meta(max_length=50)] = []
    duration: Annotated[float, Meta(ge=1, le=_MAX_DURATION_SECONDS)] | None = None
    duration_ms: Annotated[float, Meta(ge=1, le=1000 * _MAX_DURATION_SECONDS)] | None = None


class TrackMetadata(Struct):
    artist_name: str
    track_name: str
    release_name: str = ""
    additional_info: AdditionalInfo = field(default_factory=AdditionalInfo)


class SubmittedListen(Struct, forbid_unknown_fields=True):
    track_metadata: TrackMetadata
    listened_at: float | None = None


class _Envelope(Struct):
    listen_type: ListenType
    payload: Annotated[list[Raw], Meta(min_length=1, max_length=MAX_LISTENS_PER_REQUEST)]


class Submission(NamedTuple):
    """`listens` has each listen's JSON as it was sent. A `playing_now` has no `plays`."""

    listen_type: ListenType
    listens: list[str]
    plays: list[PlayRecord]


_envelope_decoder = msgspec.json.Decoder(_Envelope)
# ListenBrainz accepts numbers that are sent as strings.
_listen_decoder = msgspec.json.Decoder(SubmittedListen, strict=False)


def parse_submission(body: bytes) -> Submission:
    """Validate a request body. One invalid listen raises `InvalidError` for all of them."""
    if len(body) > MAX_LISTENS_PER_REQUEST * MAX_LISTEN_BYTES:
        raise InvalidError(
            f"The body exceeds {MAX_LISTENS_PER_REQUEST * MAX_LISTEN_BYTES:,} bytes."
        )
    location = "Invalid JSON document"
    try:
        envelope = _envelope_decoder.decode(body)
        if len(body) > len(envelope.payload) * MAX_LISTEN_BYTES:
            raise ValueError(f"it exceeds {MAX_LISTEN_BYTES:,} bytes for each listen")
        if envelope.listen_type != "import" and len(envelope.payload) > 1:
            raise ValueError(f"listen_type {envelope.listen_type!r} takes exactly one listen")
        submission = Submission(envelope.listen_type, [], [])
        for index, raw_listen in enumerate(envelope.payload):
            location = f"Invalid payload[{index}]"
            listen = _listen_decoder.decode(raw_listen)
            _validate_listen(listen, envelope.listen_type)
            play = _convert_listen(listen)
            submission.listens.append(bytes(raw_listen).decode())
            if listen.listened_at:
                submission.plays.append(play)
    except (ValueError, msgspec.DecodeError, RecursionError) as error:
        raise InvalidError(f"{location}: {error}.") from None
    return submission


def _validate_listen(listen: SubmittedListen, listen_type: ListenType) -> None:
    """Raise `ValueError` for a violation that the types do not express."""
    metadata, timestamp = listen.track_metadata, listen.listened_at
    if (listen_type == "playing_now") != (timestamp is None):
        raise ValueError("listened_at must be given unless listen_type is 'playing_now'")
    max_timestamp = time.time() + _MAX_CLOCK_SKEW_SECONDS
    if timestamp is not None and not _MIN_TIMESTAMP <= timestamp < max_timestamp:
        raise ValueError("listened_at must be in seconds, from October 2002 to one hour from now")
    for name in ("artist_name", "track_name", "release_name"):
        text = getattr(metadata, name).strip()
        if len(text.encode()) > _MAX_TEXT_BYTES or "\0" in text:
            raise ValueError(f"{name} exceeds {_MAX_TEXT_BYTES:,} bytes or has a null character")
        if not text and name != "release_name":
            raise ValueError(f"{name} is empty")
    if metadata.additional_info.duration and metadata.additional_info.duration_ms:
        raise ValueError("additional_info has both duration and duration_ms")


def _convert_listen(listen: SubmittedListen) -> PlayRecord:
    """Return the play. Each submitting program is a source, since two may report the same play."""
    metadata, info = listen.track_metadata, listen.track_metadata.additional_info
    client_name = normalise_text(info.submission_client or "")[:_MAX_CLIENT_NAME_LENGTH]
    return PlayRecord(
        _parse_credits(metadata),
        int(listen.listened_at or 0),
        normalise_text(metadata.track_name),
        SOURCE_PREFIX + client_name,
        int(info.duration or (info.duration_ms or 0) / 1000),
    )


def _parse_credits(metadata: TrackMetadata) -> tuple[Credit, ...]:
    """Pair the names with the MBIDs. Navidrome sends parallel lists, with "" for a missing MBID."""
    info = metadata.additional_info
    try:
        mbids = [str(UUID(mbid)) if mbid else "" for mbid in info.artist_mbids or []]
    except ValueError:
        raise ValueError("artist_mbids has a value that is not an MBID") from None
    names = info.artist_names or [metadata.artist_name]
    if len(names) != len(mbids):
        mbids = list(filter(None, mbids))
        if len(mbids) > len(names):
            names = mbids  # a joint credit: only the MBIDs identify its artists
        elif len(mbids) < len(names):
            mbids = [""] * len(names)  # it is unknown which names they belong to
    credits = [
        Credit(normalise_text(name)[:MAX_NAME_LENGTH] or mbid, mbid)
        for name, mbid in zip(names, mbids, strict=True)
    ]
    named_credits = [credit for credit in dict.fromkeys(credits) if credit.name]
    fallback = Credit(normalise_text(metadata.artist_name)[:MAX_NAME_LENGTH])
    return tuple(named_credits[:MAX_CREDITS_PER_LISTEN]) or (fallback,)
