"""A listening table, `listener,artist,plays`. Without the first column it is one listener's."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from itertools import repeat

from tagaura.domain.artist_names import is_placeholder
from tagaura.domain.credits import Credit
from tagaura.errors import InvalidError
from tagaura.parsing import values
from tagaura.parsing.delimited import ColumnBlock
from tagaura.parsing.table_detection import find_table_by_header
from tagaura.parsing.text_stream import InputRow, TextStream

from ..entries import Entries, Entry, PlayCountBlock, PlayCountEntry, SkippedRow, convert_rows

NAME = "a listening table"
SOURCE = "table"

_NO_PLAYS = SkippedRow("rows with no plays")


def read_entries(stream: TextStream) -> Entries | None:
    """Return play counts for `artist,plays` or undated `artist,track` rows.

    A row named "...total" whose count equals the sum of the rows above it is skipped.
    """
    mbid_column = "artistmbid" if find_table_by_header(stream, "artist", "track") else "mbid"
    table = find_table_by_header(stream, "artist", "plays", optional=["listener", mbid_column])
    if not table and not any(
        find_table_by_header(stream, "artist", time) for time in ("uts", "date")
    ):
        table = find_table_by_header(
            stream, "artist", "track", optional=["listener", mbid_column]
        )  # a row is a play
    if not table:
        return None
    table.report_used_columns()
    decimal, running_total, row_count = table.infer_decimal_mark("plays"), 0.0, 0

    def convert(row: dict[str, str]) -> Entry:
        nonlocal running_total, row_count
        listener = values.parse_text(row["listener"], "listener") if "listener" in row else None
        artist = values.parse_credit(row["artist"], row.get(mbid_column))
        if not (count := row.get("plays", "1")) and mbid_column == "artistmbid":
            return _NO_PLAYS  # a player leaves the count of an unplayed track empty
        plays = values.parse_number(
            count, "play count", decimal=decimal, require_integer=not decimal
        )
        if row_count > 1 and plays == running_total and artist.name.lower().endswith("total"):
            return SkippedRow("rows of totals")
        running_total, row_count = running_total + plays, row_count + 1
        return PlayCountEntry(artist, plays, SOURCE, listener) if plays else _NO_PLAYS

    def iter_entries(blocks: Iterator[ColumnBlock | InputRow]) -> Entries:
        nonlocal running_total, row_count
        for block in blocks:
            if isinstance(block, InputRow):
                yield from convert_rows([block], convert)
            elif entry := _convert_plain_block(block.columns, mbid_column):
                running_total += sum(entry.plays)
                row_count += len(entry.plays)
                yield InputRow(block.file, block.first_line), entry
            else:
                yield from convert_rows(block.iter_rows(), convert)

    return iter_entries(table.iter_blocks())


def _convert_plain_block(columns: dict[str, list[str]], mbid_column: str) -> PlayCountBlock | None:
    """Convert whole columns at once, or return None if a row needs more than plain parsing."""
    counts = columns.get("plays", [""])
    if not (all(map(str.isdecimal, counts)) and max(map(len, counts)) < 13):
        return None
    try:
        artists = list(
            map(_parse_plain_credit, columns["artist"], columns.get(mbid_column, repeat("")))
        )
        cells = columns.get("listener", [])
        names = {cell: values.parse_text(cell, "listener") for cell in set(cells)}
    except InvalidError:
        return None
    plays = list(map(int, counts))
    listeners = list(map(names.__getitem__, cells)) or None
    return PlayCountBlock(artists, plays, SOURCE, listeners) if all(plays) else None


@lru_cache(1 << 16)
def _parse_plain_credit(name: str, mbid: str) -> Credit:
    """Return a credit, or raise `InvalidError` for a name whose row may have to be skipped."""
    credit = values.parse_credit(name, mbid)
    if is_placeholder(credit.name) or credit.name.lower().endswith("total"):
        raise InvalidError("The name may not be an artist's")
    return credit
