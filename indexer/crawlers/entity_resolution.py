"""Entity resolution: matching names and MBIDs to catalogue artists without merging homonyms."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from msgspec.structs import replace

from tagaura.catalogue.artists import find_artists, get_lookup_keys, merge_artists
from tagaura.catalogue.entity_resolution import LOCAL_ID_PREFIX
from tagaura.catalogue.tombstones import has_artist_tombstone, remove_artist_tombstone
from tagaura.domain.artist import Artist, ArtistRecord
from tagaura.domain.artist_names import (
    ArtistRef,
    make_id_lookup_key,
    make_name_lookup_key,
    normalise_text,
    strip_guest_credit,
)
from tagaura.domain.tag_rules import TagRules

from .checkpoints import CheckpointStore, validate_record
from .disambiguation import HomonymCandidate, TagWeights, has_conflicting_tags, select_candidate
from .frontier import FrontierEntry
from .lastfm import StorageFullError
from .musicbrainz_json import SOURCE
from .repository import find_homonyms, reload_artist
from .services import CrawlServices

CRAWLED_SOURCES = frozenset(
    {"musicbrainz", "wikidata", "wikipedia", "dbpedia", "listenbrainz", "lastfm"}
)


class CrawlTarget(NamedTuple):
    """A resolved frontier entry. `artist` is None until stored, and `mbid` is "" if unknown."""

    name: str
    mbid: str
    artist: Artist | None
    homonyms: list[HomonymCandidate]


class DeletedArtistError(Exception):
    """The artist has a tombstone, so the crawl skips it."""


class CrawlEntityResolver:
    """`requested_names` are the artists that the operator named, whose tombstones are removed."""

    def __init__(
        self, services: CrawlServices, checkpoints: CheckpointStore, requested_names: Iterable[str]
    ) -> None:
        self._requested_refs = {ArtistRef(normalise_text(name)) for name in requested_names}
        self._services = services
        self._checkpoints = checkpoints
        self._catalogue = checkpoints.catalogue
        self._tag_rules = TagRules.load(checkpoints.catalogue.data_directory)
        #: The ids of probable duplicates, which the summary suggests merging.
        self.duplicate_id_pairs: set[tuple[str, str]] = set()

    async def resolve_entry(self, entry: FrontierEntry) -> CrawlTarget:
        """Resolve `entry`, or raise `DeletedArtistError`."""
        target = await self._find_target(entry)
        if not target.artist:
            ref = ArtistRef(target.name, target.mbid)
            if entry.ref in self._requested_refs:
                with self._catalogue.write_transaction() as db:
                    remove_artist_tombstone(db, ref)
            self._check_not_deleted(ref)
        return target

    async def _find_target(self, entry: FrontierEntry) -> CrawlTarget:
        """Resolve an entry by its MBID, else by a catalogue id or name, else by a name search."""
        name, matches = entry.ref.name, self._find_by_id_or_name(entry.ref.name)
        artist = matches[0] if len(matches) == 1 else None
        is_id_match = artist is not None and make_id_lookup_key(name) in get_lookup_keys(artist)
        if entry.mbid:
            return CrawlTarget(
                name, entry.mbid, artist if is_id_match else self._find_by_mbid(entry.mbid), []
            )
        if artist and artist.mbid and (is_id_match or artist.sources.keys() - CRAWLED_SOURCES):
            return CrawlTarget(artist.name, artist.mbid, artist, [])
        # An artist that only a crawl has added may be a homonym of the one requested, so the name
        # is searched for again.
        unlinked_artist = artist if artist and not artist.mbid else None
        name = unlinked_artist.name if unlinked_artist else name
        mbid, homonyms = await self._match_name(
            name,
            self._get_descriptive_tags(unlinked_artist) if unlinked_artist else {},
            entry.hint_tags,
        )
        if mbid:
            return CrawlTarget(name, mbid, unlinked_artist or self._find_by_mbid(mbid), [])
        if not matches and not homonyms and strip_guest_credit(name) != name:
            return await self._find_target(
                FrontierEntry(0, ArtistRef(strip_guest_credit(name)), 0, entry.hint_tags)
            )
        return CrawlTarget(name, (artist and artist.mbid) or "", artist, homonyms)

    async def store_artist(
        self, target: CrawlTarget, record: ArtistRecord, *, is_complete: bool
    ) -> Artist | None:
        """Store a MusicBrainz record for `target`, and return the resulting artist.

        Unless `is_complete`, the record does not replace existing MusicBrainz data. Return None if
        the artist was deleted meanwhile, or is a duplicate that the operator must merge.
        """
        mbid, name, artist = str(record.mbid), str(record.name), target.artist
        if not (artist or self._find_by_mbid(mbid) or self._find_by_mbid(target.mbid)):
            artist = await self._find_unlinked_artist(name, {mbid, target.mbid})
        # Nothing is awaited below, so no other task can store the same artist concurrently.
        if artist and not (artist := reload_artist(self._catalogue, artist)):
            return None
        mbid_owner = self._find_by_mbid(mbid)
        artist = artist or self._find_by_mbid(target.mbid) or mbid_owner
        if artist and mbid_owner and mbid not in get_artist_mbids(artist):
            if not (artist := self._merge_duplicates(artist, mbid_owner, target.mbid)):
                return None
        elif artist and not is_complete and SOURCE in artist.sources:
            return artist
        record = validate_record(record)
        if target.mbid != mbid:
            former_mbids = {target.mbid, *(get_artist_mbids(artist) if artist else ())} - {mbid}
            record = replace(record, former_mbids=sorted(former_mbids))
        if artist:
            record = replace(record, id=artist.id)
        else:
            self._check_not_deleted(ArtistRef(name, mbid))
        self._checkpoints.commit([lambda batch: batch.put_artist(record, by_name=False)])
        return reload_artist(self._catalogue, artist) if artist else self._find_by_mbid(mbid)

    def store_unmatched_artist(self, record: ArtistRecord) -> Artist | None:
        """Add an artist without an MBID, unless the catalogue has one of that name."""
        if find_homonyms(self._catalogue, str(record.name)):
            return None
        self._check_not_deleted(ArtistRef(str(record.name)))
        self._checkpoints.commit([lambda batch: batch.put_artist(validate_record(record))])
        return next(iter(find_homonyms(self._catalogue, str(record.name))), None)

    def _check_not_deleted(self, ref: ArtistRef) -> None:
        if has_artist_tombstone(self._catalogue.db, ref):
            raise DeletedArtistError

    async def _match_name(
        self, name: str, tags: TagWeights, hint_tags: TagWeights
    ) -> tuple[str, list[HomonymCandidate]]:
        """Search MusicBrainz for `name`; return the matching MBID or "", and all homonyms.

        Homonyms are disambiguated by the artist's own `tags`, else by `hint_tags`, else by
        Last.fm's tags for the name.
        """
        homonyms = await self._services.musicbrainz.search_by_name(name)
        candidate = select_candidate(name, homonyms, tags or hint_tags)
        lastfm = self._services.lastfm
        if lastfm and len(homonyms) > 1 and not tags and not (hint_tags and candidate):
            with suppress(StorageFullError):
                if lastfm_tags := await lastfm.fetch_tags(name):
                    candidate = select_candidate(name, homonyms, lastfm_tags)
        mbid = (
            candidate.mbid if candidate and not has_conflicting_tags(tags, candidate.tags) else ""
        )
        return mbid, homonyms

    async def _find_unlinked_artist(self, name: str, mbids: set[str]) -> Artist | None:
        """Return the stored artist named `name` who has no MBID and resolves to one of `mbids`."""
        for artist in find_homonyms(self._catalogue, name):
            if not artist.mbid:
                mbid, _ = await self._match_name(
                    artist.name, self._get_descriptive_tags(artist), {}
                )
                if mbid in mbids:
                    return artist
        return None

    def _get_descriptive_tags(self, artist: Artist) -> TagWeights:
        """Return the artist's tags without those, such as `seen live`, that describe no music."""
        aura = self._tag_rules.build_aura(
            artist.tags, name=artist.name, blocked=artist.blocked_tags
        )
        return {tag.label: count for tag, count in aura.items()}

    def _merge_duplicates(
        self, artist: Artist, mbid_owner: Artist, requested_mbid: str
    ) -> Artist | None:
        """Merge two artists if MusicBrainz merged their MBIDs, or if one has a generated id.

        Otherwise add them to `duplicate_id_pairs` and return None.
        """
        survivor, duplicate = sorted(
            (mbid_owner, artist), key=lambda match: match.id.startswith(LOCAL_ID_PREFIX)
        )
        if requested_mbid in get_artist_mbids(artist) or duplicate.id.startswith(LOCAL_ID_PREFIX):
            return merge_artists(self._catalogue, survivor.id, duplicate.id)
        self.duplicate_id_pairs.add((mbid_owner.id, artist.id))
        return None

    def _find_by_mbid(self, mbid: str) -> Artist | None:
        matches = find_artists(self._catalogue, ArtistRef(mbid, mbid))
        return min(matches, key=lambda artist: artist.key, default=None)

    def _find_by_id_or_name(self, text: str) -> list[Artist]:
        """Return the artists with this id or full name, preferring exact spellings."""
        matches = find_artists(self._catalogue, ArtistRef(text))
        return [
            match
            for match in matches
            if {make_id_lookup_key(text), make_name_lookup_key(text)} & get_lookup_keys(match)
        ]


def get_artist_mbids(artist: Artist) -> set[str]:
    """Return the artist's current MBID and all their other MBIDs."""
    return {mbid for mbid in (artist.mbid, *artist.other_mbids) if mbid}
