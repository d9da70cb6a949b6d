"""The export of lastfm-to-csv: `artist,album,track,date` with no header, dated by the minute."""

from __future__ import annotations

import re

from tagaura.errors import InvalidError
from tagaura.parsing import values
from tagaura.parsing.table_detection import find_table_by_shape
from tagaura.parsing.text_stream import TextStream

from ..entries import Entries, Entry, PlayEntry, convert_rows, number_repeated_plays
from .lastfm_json import STILL_PLAYING

NAME = "a Last.fm export"
#: A separate source from exports dated by the second, whose timestamp for a play differs.
SOURCE = "lastfm-minutes"

#: A date with a time of day, a spreadsheet serial date, or Unix time.
_DATE_WITH_TIME = re.compile(r"\d[^:]{4,30}\d:\d\d|^[2-7]\d{4}([.,]\d+)?$|^\d{10}(\d{3})?$")


def read_entries(stream: TextStream) -> Entries | None:
    """Return plays if most rows have a date with a time of day in the fourth column."""
    table = find_table_by_shape(stream, _is_play_row, artist=0, track=2, date=3)
    if not table:
        return None
    order = table.infer_date_order()

    def convert(row: dict[str, str]) -> Entry:
        artist = values.parse_credit(row["artist"])
        if not row["date"] and row["track"]:
            return STILL_PLAYING
        timestamp = values.parse_timestamp(row["date"], order=order)
        if not _DATE_WITH_TIME.search(row["date"]):
            raise InvalidError(f"The date {row['date']!r} has no time of day")
        return PlayEntry((artist,), timestamp, row["track"], SOURCE)

    return number_repeated_plays(convert_rows(table.iter_rows(), convert))


def _is_play_row(cells: list[str]) -> bool:
    """Return whether the fourth cell is a date. A five-digit integer is taken for a count."""
    return bool(_DATE_WITH_TIME.search(cells[3])) and not (
        cells[3].isdecimal() and len(cells[3]) == 5
    )
