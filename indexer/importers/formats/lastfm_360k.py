"""Last.fm 360K: a user's SHA-1, an MBID, an artist and a play count, tab-separated and unquoted."""

from __future__ import annotations

import re

from tagaura.errors import InvalidError
from tagaura.parsing import values
from tagaura.parsing.delimited import iter_unquoted_rows
from tagaura.parsing.table_detection import (
    find_table_by_header,
    find_table_by_shape,
    matches_most_lines,
)
from tagaura.parsing.text_stream import TextStream

from ..entries import Entries, Entry, PlayCountEntry, SkippedRow, convert_rows

NAME = "Last.fm 360K"
SOURCE = "lastfm360k"

_USER = re.compile(r"[0-9a-f]{40}")
_ROW = re.compile(r"[0-9a-f]{40}\t([0-9a-f-]{36})?\t[^\t]*\t[\d\s.,E+]*\d *")


def read_entries(stream: TextStream) -> Entries | None:
    """Return play counts if most rows have this shape, as published or resaved as CSV."""
    # The data set has no header. With one, this is someone's own listening table, and private.
    if find_table_by_header(stream, "artist", "listener"):
        return None
    if matches_most_lines(stream, _ROW.fullmatch):
        rows = iter_unquoted_rows(stream, "\t", "listener", "mbid", "artist", "plays")
    elif resaved_table := find_table_by_shape(
        stream, _is_play_count_row, listener=0, mbid=1, artist=2, plays=3
    ):
        rows = resaved_table.iter_rows()
    else:
        return None
    return convert_rows(rows, _parse_play_count)


def _is_play_count_row(cells: list[str]) -> bool:
    return bool(_ROW.fullmatch("\t".join(cells[:4]))) and not any(cells[4:])


def _parse_play_count(row: dict[str, str]) -> Entry:
    """Return a row's play count. A row without an artist name uses the MBID as the name."""
    if not _USER.fullmatch(row["listener"]):
        raise InvalidError("The first column is not a user's SHA-1")
    artist = values.parse_credit(row["artist"] or row["mbid"], row["mbid"])
    plays = values.parse_number(row["plays"], "play count", require_integer=True)
    return (
        PlayCountEntry(artist, plays, SOURCE, row["listener"])
        if plays
        else SkippedRow("rows with no plays")
    )
