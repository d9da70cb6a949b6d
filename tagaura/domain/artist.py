"""The artist record that each source supplies, and the merged artist."""

from __future__ import annotations

import math
import re
from typing import Annotated, Any

import msgspec
from msgspec import UNSET, Meta, Struct, UnsetType

from tagaura.domain.artist_names import MBID_PATTERN, normalise_text
from tagaura.domain.external_ids import normalise_external_ids
from tagaura.domain.text_fields import MAX_TEXT_FIELDS, validate_text_field_name
from tagaura.errors import InvalidError

MAX_NAME_LENGTH = 1_000
MAX_BIO_LENGTH = 1_000_000
MAX_LIST_LENGTH = 20_000
MAX_COUNT = 10**12
MAX_EXTERNAL_IDS = 20
#: Applies to `metadata` as compact JSON in UTF-8.
MAX_METADATA_BYTES = 2_048
MAX_METADATA_DEPTH = 8

Text = Annotated[str, Meta(max_length=MAX_NAME_LENGTH)]
Texts = Annotated[list[Text], Meta(max_length=MAX_LIST_LENGTH)]
Count = Annotated[float, Meta(ge=0, le=MAX_COUNT)]
Year = Annotated[int, Meta(ge=-3000, le=3000)]
Prose = Annotated[str, Meta(max_length=MAX_BIO_LENGTH)]
ExternalIds = Annotated[dict[Text, Text | None], Meta(max_length=MAX_EXTERNAL_IDS)]
FieldTexts = Annotated[dict[Text, Prose | None], Meta(max_length=MAX_TEXT_FIELDS)]

#: The default source of a record. It takes precedence over every other source.
OPERATOR_SOURCE = "records"
#: The source of the tags that stored listeners applied.
TAGGERS_SOURCE = "taggers"


class Link(Struct, frozen=True):
    """A link to a Wikipedia article or category, or to another artist by name."""

    relation: Text
    target: Text


class ArtistRecord(Struct, omit_defaults=True):
    """What one source says of an artist. A key replaces that source's value; null clears it."""

    id: Text | UnsetType | None = UNSET
    name: Text | UnsetType | None = UNSET
    mbid: Text | UnsetType | None = UNSET
    former_mbids: Texts | UnsetType | None = UNSET
    aliases: Texts | UnsetType | None = UNSET
    disambiguation: Text | UnsetType | None = UNSET
    listeners: Annotated[int, Meta(ge=0, le=MAX_COUNT)] | UnsetType | None = UNSET
    begin: Year | UnsetType | None = UNSET
    end: Year | UnsetType | None = UNSET
    tags: Annotated[dict[Text, Count], Meta(max_length=MAX_LIST_LENGTH)] | UnsetType | None = UNSET
    wikipedia: Text | UnsetType | None = UNSET
    bio: Prose | UnsetType | None = UNSET
    links: Annotated[list[Link], Meta(max_length=MAX_LIST_LENGTH)] | UnsetType | None = UNSET
    country: Text | UnsetType | None = UNSET  # ISO 3166-1 alpha-2
    type: Text | UnsetType | None = UNSET  # MusicBrainz's: Person, Group, Orchestra and so on
    gender: Text | UnsetType | None = UNSET
    external_ids: ExternalIds | UnsetType | None = UNSET
    image: Text | UnsetType | None = UNSET  # a file name on Wikimedia Commons
    first_release: Year | UnsetType | None = UNSET
    texts: FieldTexts | UnsetType | None = UNSET
    metadata: dict[str, Any] | UnsetType | None = UNSET
    source: Text = OPERATOR_SOURCE


class Artist(Struct, frozen=True):
    """Everything that the sources say of one artist, merged. Tags are not yet cleaned."""

    key: int
    id: str
    name: str
    mbid: str | None = None
    other_ids: list[str] = []
    other_mbids: list[str] = []
    aliases: list[str] = []
    disambiguation: str | None = None
    listeners: dict[str, int] = {}  # by source, in order of precedence
    begin: int | None = None
    end: int | None = None
    tags: dict[str, float] = {}
    blocked_tags: list[str] = []
    taggers: dict[int, int] = {}  # the number of tags applied, by listener key
    wikipedia: str | None = None
    bio: str | None = None
    links: list[Link] = []
    sources: dict[str, list[str]] = {}  # the keys that each source supplied
    country: str | None = None
    type: str | None = None
    gender: str | None = None
    external_ids: dict[str, str] = {}  # by service: an id if the service has ids, else a URL
    image: str | None = None
    first_release: int | None = None
    texts: dict[str, str] = {}  # by text field
    metadata: dict[str, Any] = {}


def to_record(value: Any) -> ArtistRecord:
    """Validate decoded JSON against the types and limits of `ArtistRecord`."""
    try:
        return msgspec.convert(value, ArtistRecord, strict=False)
    except msgspec.ValidationError as error:
        raise InvalidError(f"Not an artist record: {error}") from None


def to_patch(record: ArtistRecord) -> dict[str, Any]:
    """Return the keys that `record` sets, normalised for storage. A blank id, name or MBID is
    unset.
    """
    if record.metadata:
        _validate_metadata(record.metadata)
    patch: dict[str, Any] = msgspec.to_builtins(record)
    patch.pop("source", None)
    for key in ("id", "name", "mbid"):
        if isinstance(patch.get(key), str):
            patch[key] = normalise_text(patch[key])
            if not patch[key]:
                del patch[key]
    if patch.get("id") is None:
        patch.pop("id", None)
    if patch.get("mbid"):
        patch["mbid"] = _validate_mbid(patch["mbid"])
    if patch.get("former_mbids"):
        patch["former_mbids"] = [_validate_mbid(mbid) for mbid in patch["former_mbids"]]
    if record.country:
        patch["country"] = _validate_country(record.country)
    if record.external_ids:
        patch["external_ids"] = normalise_external_ids(record.external_ids)
    if record.texts:
        for name in record.texts:
            validate_text_field_name(name)
        patch["texts"] = {name: text for name, text in record.texts.items() if text}
    return patch


def _validate_country(text: str) -> str:
    """Return `text` in upper case, or raise `InvalidError` if it is not two letters."""
    if not re.fullmatch("[A-Za-z]{2}", code := text.strip()):
        raise InvalidError(f"{text!r} is not a two-letter country code", field="country")
    return code.upper()


def _validate_metadata(metadata: dict[str, Any]) -> None:
    """Raise `InvalidError` unless `metadata` is small, and is stored and returned unchanged."""
    if not _is_storable_json(metadata, MAX_METADATA_DEPTH):
        raise InvalidError(
            f"`metadata` must be JSON that is nested at most {MAX_METADATA_DEPTH} deep, with "
            "finite numbers and 64-bit integers",
            field="metadata",
        )
    if (size := len(msgspec.json.encode(metadata))) > MAX_METADATA_BYTES:
        detail = f"`metadata` has {size:,} bytes as JSON, and the limit is {MAX_METADATA_BYTES:,}"
        raise InvalidError(detail, field="metadata")


def _is_storable_json(value: Any, max_depth: int) -> bool:
    """Return whether both JSON and MessagePack represent `value` exactly, within `max_depth`."""
    if type(value) is dict:
        has_text_keys = all(type(key) is str for key in value)
        return has_text_keys and _is_storable_json([*value.values()], max_depth)
    if type(value) is list:
        return max_depth > 0 and all(_is_storable_json(item, max_depth - 1) for item in value)
    if type(value) is int:
        return -(2**63) <= value < 2**64
    return math.isfinite(value) if type(value) is float else type(value) in (str, bool, type(None))


def _validate_mbid(text: str) -> str:
    """Return `text` in lower case, or raise `InvalidError` if it is not a UUID."""
    if not MBID_PATTERN.fullmatch(text):
        raise InvalidError(f"{text!r} is not a MusicBrainz id (a UUID)", field="mbid")
    return text.lower()
