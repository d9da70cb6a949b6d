"""Parsing a MusicBrainz artist from a lookup, a search hit or a line of the JSON dump."""

from __future__ import annotations

import re
from typing import Any

import msgspec
from msgspec import Struct, field

from tagaura.domain.artist import MAX_LIST_LENGTH, MAX_NAME_LENGTH, ArtistRecord, Link
from tagaura.domain.artist_names import MBID_PATTERN, ArtistRef, is_placeholder
from tagaura.domain.external_ids import parse_external_reference
from tagaura.errors import InvalidError

SOURCE = "musicbrainz"

#: Various Artists, [unknown], [anonymous], [traditional], [no artist], [data] and [dialogue].
PLACEHOLDER_MBIDS = frozenset(
    {
        "89ad4ac3-39f7-470e-963a-56509c546377",
        "125ec42a-7229-4250-afc5-e057484327fe",
        "f731ccc4-e22a-43af-a747-64213329e088",
        "9be7f096-97ec-4615-8957-8d40b5dcbc41",
        "eec63d3c-3b81-4ad4-b1e4-7c147d4d2b61",
        "33cf029c-63b0-41a0-9855-be2a3665fb3b",
        "314e1c25-dde7-4e4d-b2f4-0a7b9f7c56dc",
    }
)
#: The link relation of each artist relation type, in its forward and its backward direction. Only
#: these types imply a musical connection, unlike marriage or parenthood.
_RELATIONS_BY_TYPE = {
    "member of band": ("member of", "member"),
    "founder": ("member of", "associated"),
    "collaboration": ("associated", "associated"),
    "subgroup": ("associated", "associated"),
    "is person": ("alias", "alias"),
    "artist rename": ("alias", "alias"),
}
#: If two artists have several relations, the earliest of these is stored.
_RELATION_PRECEDENCE = ("member", "alias", "member of", "associated")
#: The `external_ids` key of each URL relation type whose URL is stored whole.
_URL_SERVICE_BY_TYPE = {
    "bandcamp": "bandcamp",
    "youtube": "youtube",
    "official homepage": "homepage",
}
#: The URL relation types that may hold a Spotify, Discogs or Wikidata id.
_ID_RELATION_TYPES = {"free streaming", "streaming", "streaming music", "discogs", "wikidata"}
_COUNTRY_CODE = re.compile("[A-Z]{2}")
_PERSON_TYPES = ("Person", "Character")


class MusicBrainzEntity(Struct):
    """A related artist, an alias, a tag or a genre."""

    id: str | None = None
    name: str | None = None
    type: str | None = None
    count: int | None = None


class MusicBrainzUrl(Struct):
    resource: str | None = None


class MusicBrainzRelation(Struct, gc=False):
    type: str | None = None
    direction: str | None = None
    ended: bool | None = None
    artist: MusicBrainzEntity | None = None
    url: MusicBrainzUrl | None = None


class LifeSpan(Struct):
    begin: str | None = None
    end: str | None = None


class MusicBrainzArtist(Struct):
    """The fields that Tagaura uses. Decoding to this type skips all others."""

    id: str | None = None
    name: str | None = None
    type: str | None = None
    gender: str | None = None
    country: str | None = None
    disambiguation: str | None = None
    life_span: LifeSpan | None = field(default=None, name="life-span")
    aliases: list[MusicBrainzEntity] | None = None
    tags: list[MusicBrainzEntity] | None = None
    genres: list[MusicBrainzEntity] | None = None
    relations: list[MusicBrainzRelation] | None = None

    def get_urls(self, relation_type: str) -> list[str]:
        links = (
            relation.url for relation in self.relations or () if relation.type == relation_type
        )
        return [link.resource for link in links if link and link.resource]

    def get_external_ids(self) -> dict[str, str | None]:
        """Return the first id or web URL of each service. An ended relation's URL is dead."""
        external_ids: dict[str, str | None] = {}
        for entry in self.relations or ():
            if entry.url and not entry.ended and (url := _validate_name(entry.url.resource)):
                if service := _URL_SERVICE_BY_TYPE.get(entry.type or ""):
                    if url.startswith(("https://", "http://")):
                        external_ids.setdefault(service, url)
                elif entry.type in _ID_RELATION_TYPES and (ref := parse_external_reference(url)):
                    external_ids.setdefault(*ref)
        external_ids.pop(SOURCE, None)
        return external_ids

    def get_related_artists(self) -> list[tuple[str, ArtistRef]]:
        """Return a `(link relation, artist)` pair for each related artist, members first."""
        relation_by_ref: dict[ArtistRef, str] = {}
        for entry in self.relations or ():
            if (
                entry.artist
                and (relations := _RELATIONS_BY_TYPE.get(entry.type or ""))
                and (name := _validate_name(entry.artist.name))
            ):
                ref = ArtistRef(name, entry.artist.id or "")
                relation = relations[entry.direction == "backward"]
                relation_by_ref[ref] = min(
                    relation, relation_by_ref.get(ref, relation), key=_RELATION_PRECEDENCE.index
                )
        pairs = [(relation, ref) for ref, relation in relation_by_ref.items()]
        return sorted(pairs, key=lambda pair: pair[0] != "member")

    def get_tag_counts(self) -> dict[str, float]:
        """Return positive vote counts by tag. Genres duplicate tags, so they are not summed."""
        votes = {
            _validate_name(tag.name): tag.count or 0
            for tag in (*(self.genres or ()), *(self.tags or ()))
        }
        return {name: count for name, count in votes.items() if name and count > 0}


def parse_artist(value: bytes | str | dict[str, Any]) -> MusicBrainzArtist:
    """Decode JSON text or a decoded JSON object. Raise `InvalidError` if validation fails."""
    try:
        if isinstance(value, bytes | str):
            return msgspec.json.decode(value, type=MusicBrainzArtist)
        return msgspec.convert(value, MusicBrainzArtist)
    except (ValueError, RecursionError) as error:
        raise InvalidError(f"Not a MusicBrainz artist: {error}") from None


def to_artist_record(artist: MusicBrainzArtist) -> ArtistRecord | None:
    """Convert an artist to a record, or return None for a placeholder such as `[unknown]`.

    A person's life span starts at birth, so `begin` is set only for other artist types.
    """
    if not (name := _validate_name(artist.name)) or not MBID_PATTERN.fullmatch(artist.id or ""):
        raise InvalidError("Not a MusicBrainz artist: it needs an id and a name")
    if artist.id in PLACEHOLDER_MBIDS or is_placeholder(name):
        return None
    life_span = artist.life_span or LifeSpan()
    aliases = (
        _validate_name(alias.name) for alias in artist.aliases or () if alias.type != "Search hint"
    )
    links = dict.fromkeys(
        Link(relation, ref.name) for relation, ref in artist.get_related_artists()
    )
    return ArtistRecord(
        source=SOURCE,
        name=name,
        mbid=artist.id,
        aliases=[alias for alias in dict.fromkeys(aliases) if alias and alias != name][
            :MAX_LIST_LENGTH
        ],
        disambiguation=_validate_name(artist.disambiguation),
        begin=None if artist.type in _PERSON_TYPES else parse_year(life_span.begin),
        end=parse_year(life_span.end),
        tags=artist.get_tag_counts(),
        links=list(links)[:MAX_LIST_LENGTH],
        country=artist.country if _COUNTRY_CODE.fullmatch(artist.country or "") else None,
        type=_validate_name(artist.type),
        gender=_validate_name(artist.gender),
        external_ids=artist.get_external_ids() or None,
    )


def _validate_name(text: str | None) -> str | None:
    """Return `text`, or None if it is blank or longer than `MAX_NAME_LENGTH`."""
    return text if text and text.strip() and len(text) <= MAX_NAME_LENGTH else None


def parse_year(date: str | None) -> int | None:
    year = (date or "")[:4]
    return int(year) if year.isdecimal() and 0 < int(year) <= 3000 else None
