"""Stage 3: tags, first release years and collaborations, from MusicBrainz's release groups."""

from __future__ import annotations

import sys
from collections import defaultdict

import msgspec
from msgspec import Struct

from tagaura.domain.artist import MAX_NAME_LENGTH, ArtistRecord, Link

from ..crawlers.musicbrainz_json import PLACEHOLDER_MBIDS, parse_year
from . import repository
from .context import StageContext
from .member_reader import MemberReader

SOURCE = "musicbrainz-albums"

_MAX_TAGS = 100
_MAX_COLLABORATORS = 20
#: A longer credit lists the contributors to a compilation, and gives no tags or collaborators.
_MAX_CREDITED_ARTISTS = 4


class _CreditedArtist(Struct, gc=False):
    id: str
    name: str = ""


class _Credit(Struct, gc=False):
    artist: _CreditedArtist


class _Tag(Struct, gc=False):
    name: str
    count: int = 1


class _ReleaseGroup(Struct, gc=False, rename="kebab"):
    artist_credit: list[_Credit]
    first_release_date: str | None = None
    tags: list[_Tag] | None = None  # they include the genres


class _Discography(Struct, gc=False):
    """For each tag and each collaborator's name, the count of release groups that have it."""

    tag_counts: dict[str, int] = {}
    collaborator_counts: dict[str, int] = {}
    first_release: int | None = None


def select_catalogue_mbids(context: StageContext) -> set[str]:
    return repository.read_mbids(context.catalogue.db)


def import_albums(context: StageContext, member: MemberReader, mbids: set[str]) -> str:
    """Store the discography of each artist in `mbids`, clear the others', and summarise."""
    discographies: dict[str, _Discography] = defaultdict(_Discography)
    for group in member.decode_lines(msgspec.json.Decoder(_ReleaseGroup).decode):
        for credit in group.artist_credit:
            if credit.artist.id in mbids:
                _add_release_group(discographies[credit.artist.id], credit.artist.id, group)
    artist_count = len(discographies)
    updated_mbids = repository.list_updated_mbids(context.catalogue.db, SOURCE, discographies)
    records = (
        _build_record(mbid, discographies.pop(mbid, _Discography())) for mbid in updated_mbids
    )
    batch = context.store_records("Storing album data", records, len(updated_mbids))
    changed_count = len(batch.changed_artists)
    return f"release groups of {artist_count:,} artists, {changed_count:,} of them changed"


def _add_release_group(discography: _Discography, mbid: str, group: _ReleaseGroup) -> None:
    if year := parse_year(group.first_release_date):
        discography.first_release = min(year, discography.first_release or year)
    if len(group.artist_credit) > _MAX_CREDITED_ARTISTS:
        return
    counts = discography.tag_counts
    for tag in group.tags or ():
        if tag.count > 0:
            counts[sys.intern(tag.name)] = counts.get(tag.name, 0) + 1
    counts = discography.collaborator_counts
    for credit in group.artist_credit:
        if credit.artist.id != mbid and credit.artist.id not in PLACEHOLDER_MBIDS:
            counts[credit.artist.name] = counts.get(credit.artist.name, 0) + 1


def _build_record(mbid: str, discography: _Discography) -> ArtistRecord:
    collaborators = _select_most_frequent(discography.collaborator_counts, _MAX_COLLABORATORS)
    return ArtistRecord(
        source=SOURCE,
        mbid=mbid,
        tags=_select_most_frequent(discography.tag_counts, _MAX_TAGS) or None,
        links=[Link("collaborator", name) for name in collaborators] or None,
        first_release=discography.first_release,
    )


def _select_most_frequent(counts: dict[str, int], limit: int) -> dict[str, float]:
    """Return the `limit` valid names with the highest counts, whatever the dump's line order."""
    names = sorted(name for name in counts if 0 < len(name) <= MAX_NAME_LENGTH)
    return {
        name: counts[name] for name in sorted(names, key=counts.__getitem__, reverse=True)[:limit]
    }
