"""Lastfm-ArtistTags2007: an MBID, an artist, a tag and a count, joined by `<sep>`."""

from __future__ import annotations

from tagaura.parsing import values
from tagaura.parsing.delimited import iter_unquoted_rows
from tagaura.parsing.table_detection import matches_most_lines
from tagaura.parsing.text_stream import TextStream

from ..entries import Entries, TagCountEntry, convert_rows
from ..user_columns import reject_user_columns

NAME = "ArtistTags2007"
SOURCE = "lastfm2007"


def read_entries(stream: TextStream) -> Entries | None:
    """Return tag counts if most sample lines have four `<sep>`-separated cells."""
    if not matches_most_lines(stream, lambda line: line.count("<sep>") == 3):
        return None
    return _iter_entries(stream)


def _iter_entries(stream: TextStream) -> Entries:
    """Yield a `TagCountEntry` per row, unless a header says that the first column is a user."""
    reject_user_columns(stream.sample.split("<sep>", 1)[:1], NAME)
    rows = iter_unquoted_rows(stream, "<sep>", "mbid", "artist", "tag", "count")
    yield from convert_rows(rows, _parse_tag_count)


def _parse_tag_count(row: dict[str, str]) -> TagCountEntry:
    count = values.parse_number(row["count"], "count", require_integer=True)
    artist = values.parse_artist_ref(row["artist"], row["mbid"])
    return TagCountEntry(artist, values.parse_text(row["tag"], "tag"), count, SOURCE)
