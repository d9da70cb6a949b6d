"""A generic table of dated plays. The formats of particular exports share its row reader."""

from __future__ import annotations

import re

from tagaura.errors import InvalidError
from tagaura.parsing import values
from tagaura.parsing.delimited import DelimitedTable
from tagaura.parsing.table_detection import find_table_by_header
from tagaura.parsing.text_stream import TextStream

from ..entries import Entries, Entry, PlayEntry, convert_rows, number_repeated_plays
from .lastfm_json import SOURCE, STILL_PLAYING

NAME = "a table of plays"

#: Unix time with too few digits to tell plays apart, as in `1.70946E+12`.
_ROUNDED_NUMBER = re.compile(r"\d[.,]\d{1,5}[eE]\+?\d+")


def read_entries(stream: TextStream) -> Entries | None:
    """Return plays if a header names `artist`, and a Unix time or date column."""
    if not (table := find_play_table(stream)):
        return None
    table.report_used_columns()
    return read_plays(table, SOURCE if "uts" in table.column_indices else "table")


def find_play_table(stream: TextStream) -> DelimitedTable | None:
    optional = ["date", "time", "track", "artistmbid", "listener"]
    return find_table_by_header(stream, "artist", "uts", optional=optional) or find_table_by_header(
        stream, "artist", "date", optional=optional
    )


def read_plays(table: DelimitedTable, source: str) -> Entries:
    """Return a play from `source` for each row of a table that `find_play_table` found."""
    order, has_unix_time = table.infer_date_order(), "uts" in table.column_indices
    has_time_column = table.column_indices.get("time") not in (
        None,
        table.column_indices.get("date"),
    )

    def parse_play_time(row: dict[str, str]) -> int:
        uts, date = row.get("uts", ""), row.get("date", "")
        date = f"{date} {row['time']}" if has_time_column else date
        if not uts:
            if _ROUNDED_NUMBER.fullmatch(date):
                raise InvalidError(f"A spreadsheet rounded the time to {date}")
            return values.parse_timestamp(date, order=order)
        timestamp = values.parse_epoch(uts)
        if uts.isdecimal():
            return timestamp
        if not date and _ROUNDED_NUMBER.fullmatch(uts):
            raise InvalidError(f"A spreadsheet rounded the time to {uts}")
        if "e" in uts.lower() and date:  # a spreadsheet may have rounded `uts`, as in 1.58E+09
            date_timestamp = values.parse_timestamp(date, order=order)
            return timestamp if 0 <= timestamp - date_timestamp < 60 else date_timestamp
        return timestamp

    def convert(row: dict[str, str]) -> Entry:
        artist = values.parse_credit(row["artist"], row.get("artistmbid"))
        if has_unix_time and not (row["uts"] or row.get("date")):
            return STILL_PLAYING
        listener = values.parse_text(row["listener"], "listener") if "listener" in row else None
        return PlayEntry(
            (artist,), parse_play_time(row), row.get("track", ""), source, listener=listener
        )

    entries = convert_rows(table.iter_rows(), convert)
    return entries if has_unix_time else number_repeated_plays(entries)
