"""The tasks that worker processes run: each analyses documents and writes one segment.

A batch of artists becomes a record file and one segment in each field's index, all with the same
segment name. A changed artist is written again in a later segment, which supersedes the earlier
copy. A deleted artist is written as an empty document.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

import msgspec
import numpy as np

from tagaura.catalogue.source_merge import StoredArtist, merge_sources
from tagaura.core.arrays import Array
from tagaura.core.parallel import map_bounded
from tagaura.domain.artist import Artist
from tagaura.domain.artist_names import ArtistRef
from tagaura.domain.tag_rules import TagLists, TagRules
from tagaura.index.array_file import read_array_file, write_array_file
from tagaura.index.records import decode_artist, encode_artist
from tagaura.index.vocabulary import ByteStringArray

from ..analysis import fields
from ..analysis.active_years import compute_era, find_stated_years, infer_active_years
from ..analysis.bio_tags import TagPhraseMatcher, TagPhrases
from ..analysis.name_keys import NameKeys
from ..analysis.nationality import resolve_country
from .segment_arrays import write_join_keys
from .whoosh_writer import write_segment

RECORDS = "records"
BIO_TAGS = "bio_tags"
LISTENERS = "listeners"
#: The terms of these fields are only joined with other keys, by hash. They are not auras, so they
#: are stored beside the records and not in Whoosh, whose entry for a term is ten times the size.
JOIN_FIELDS = ("phrases", "related", "ruled_out")
#: A record file stores each source's listener counts under this prefix and the source's name.
LISTENER_COUNT_PREFIX = "listeners."
#: A segment this small takes longer to fsync than to analyse, so its fields are written in threads.
_MAX_CONCURRENT_DOCUMENTS = 20


def get_record_file_path(root: Path, segment_name: str) -> Path:
    return root / RECORDS / f"{segment_name}.pack"


def get_join_file_path(root: Path, segment_name: str, field: str) -> Path:
    return root / RECORDS / f"{segment_name}.{field}.pack"


def index_artists(
    root: Path,
    segment_name: str,
    keys: Sequence[int],
    stored_artists: Sequence[StoredArtist],
    tag_lists: TagLists,
    text_fields: Sequence[str],
) -> None:
    """Write the record file and each field's segment. A key not in `stored_artists` is deleted."""
    rules = TagRules(tag_lists)
    artists_by_key = {
        stored.key: _resolve_facts(merge_sources(stored), rules) for stored in stored_artists
    }
    artists = [artists_by_key.get(key) for key in keys]
    text_analysers = {name: partial(fields.analyse_text_field, name) for name in text_fields}
    analysers = fields.FIELD_ANALYSERS | text_analysers

    def write_field(field: str) -> None:
        counts = (analysers[field](artist, rules) if artist else {} for artist in artists)
        if field in JOIN_FIELDS:
            write_join_keys(get_join_file_path(root, segment_name, field), keys, counts)
        else:
            write_segment(root / field, segment_name, keys, counts)

    is_small = len(keys) <= _MAX_CONCURRENT_DOCUMENTS
    list(
        map_bounded(write_field, analysers, len(analysers))
        if is_small
        else map(write_field, analysers)
    )
    _write_records(get_record_file_path(root, segment_name), keys, artists)


def index_bio_tags(
    root: Path,
    segment_name: str,
    keys: Sequence[int],
    locations: Sequence[tuple[str, int]],
    phrases: TagPhrases,
    tag_lists: TagLists,
) -> None:
    """Write a `bio_tags` segment. `locations` has each artist's (segment name, document number)."""
    matcher = TagPhraseMatcher(phrases, TagRules(tag_lists))
    records_by_segment = {
        record_segment: ByteStringArray.from_arrays(
            read_array_file(get_record_file_path(root, record_segment)), RECORDS
        )
        for record_segment in {record_segment for record_segment, _ in locations}
    }
    records = (
        records_by_segment[record_segment][document_number]
        for record_segment, document_number in locations
    )
    counts = (
        matcher.count_tags(decode_artist(record)) if len(record) else {} for record in records
    )
    write_segment(root / BIO_TAGS, segment_name, keys, counts)


def index_listeners(
    root: Path,
    segment_name: str,
    keys: Sequence[int],
    listens: Mapping[int, Mapping[ArtistRef, float]],
) -> None:
    """Write a `listeners` segment: a document is a listener, and a term is `mbid|name`.

    Terms are resolved to artists at compile time, so a new artist needs no listener to be analysed
    again.
    """
    counts = (
        {
            f"{ref.mbid}|{ref.name}": plays
            for ref, plays in listens.get(key, {}).items()
            if plays > 0
        }
        for key in keys
    )
    write_segment(root / LISTENERS, segment_name, keys, counts)


def parse_played_artist_term(term: str) -> ArtistRef:
    """Parse an `mbid|name` term of the `listeners` index."""
    mbid, _, name = term.partition("|")
    return ArtistRef(name, mbid)


def _resolve_facts(artist: Artist, rules: TagRules) -> Artist:
    """Return `artist` with the country and first year that its other keys state, if any."""
    return msgspec.structs.replace(
        artist, country=resolve_country(artist, rules), begin=find_stated_years(artist).begin
    )


def _has_releases(artist: Artist) -> bool:
    """Return whether `artist` has a first release, or tags from a second source such as albums."""
    tag_source_count = sum("tags" in keys for keys in artist.sources.values())
    return artist.first_release is not None or tag_source_count > 1


def _write_records(path: Path, keys: Sequence[int], artists: Sequence[Artist | None]) -> None:
    """Write each artist's MessagePack record, years, listener counts and name keys to `path`."""
    records = [
        encode_artist(msgspec.structs.replace(artist, taggers={})) if artist else b""
        for artist in artists
    ]
    facts = [
        (*infer_active_years(artist), compute_era(artist), bool(artist.mbid))
        if artist
        else (0, 0, 0, 0)
        for artist in artists
    ]
    arrays: list[tuple[str, Array]] = [
        ("keys", np.array(keys, np.int64)),
        ("facts", np.array(facts, np.float32)),
        ("has_releases", np.array([bool(artist and _has_releases(artist)) for artist in artists])),
    ]
    for source in {source for artist in artists if artist for source in artist.listeners}:
        counts = [
            artist.listeners.get(source, math.nan) if artist else math.nan for artist in artists
        ]
        arrays.append((LISTENER_COUNT_PREFIX + source, np.array(counts, np.float64)))
    arrays += NameKeys.from_artists(
        [(artist.id, artist.name) if artist else ("", "") for artist in artists]
    ).to_arrays()
    path.parent.mkdir(parents=True, exist_ok=True)
    write_array_file(path, [*arrays, *ByteStringArray.from_bytes(records).to_arrays(RECORDS)])
