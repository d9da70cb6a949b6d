"""`Apple Music Play Activity.csv`, and `Play History Daily Tracks.csv` from the same export.

Recent exports have no artists in the play activity, so only their daily tracks can be read.
"""

from __future__ import annotations

import re

from tagaura.errors import InvalidError
from tagaura.parsing import values
from tagaura.parsing.table_detection import find_table_by_header
from tagaura.parsing.text_stream import TextStream

from ..entries import Entries, Entry, PlayCountEntry, PlayEntry, SkippedRow, convert_rows
from .spotify import MIN_PLAY_MILLISECONDS, TOO_SHORT

NAME = "Apple Music's play activity"
SOURCE = "apple"

#: The only columns that are read. The others include the account, the device and its location.
_ACTIVITY_COLUMNS = {
    "date": "eventstarttimestamp",
    "played": "playdurationmilliseconds",
    "artist": "artistname",
    "track": "contentname songname",
    "end": "eventendtimestamp",
    "event": "eventtype",
    "reason": "endreasontype",
    "position": "startpositioninmilliseconds",
}
_DAILY_COLUMNS = {"description": "trackdescription", "day": "dateplayed", "plays": "playcount"}
_TITLE_SEPARATOR = re.compile(r"\s[-–—]\s")
_NOT_A_PLAY = SkippedRow("events that are not the play of an artist's track")


def read_entries(stream: TextStream) -> Entries | None:
    """Return plays or daily play counts, if the header has Apple's columns."""
    if table := find_table_by_header(stream, *_DAILY_COLUMNS, synonyms=_DAILY_COLUMNS):
        return convert_rows(table.iter_rows(), _parse_daily_count)
    date, played, *optional = _ACTIVITY_COLUMNS
    table = find_table_by_header(
        stream, date, played, optional=optional, synonyms=_ACTIVITY_COLUMNS
    )
    if table and "artist" in table.column_indices:
        order = table.infer_date_order()
        return convert_rows(table.iter_rows(), lambda row: _parse_play(row, order))
    if table and not stream.is_member:
        raise InvalidError(
            f"It is {NAME}, but has no column Artist Name. Import `Apple Music - Play History "
            "Daily Tracks.csv` from the same export"
        )
    return None


def _parse_play(row: dict[str, str], date_order: str | None) -> Entry:
    """Return a play for the one row that passes the track's 30th second, or ends a shorter track.

    Each pause or seek starts another row.
    """
    if row.get("event", "").upper() not in ("", "PLAY_END") or not row["artist"]:
        return _NOT_A_PLAY
    played, position = (_parse_milliseconds(row.get(key, "")) for key in ("played", "position"))
    if position >= MIN_PLAY_MILLISECONDS:
        return SkippedRow("resumed parts of plays")
    is_finished = played and row.get("reason", "").upper() == "NATURAL_END_OF_TRACK"
    if position + played < MIN_PLAY_MILLISECONDS and not is_finished:
        return TOO_SHORT
    duration = round(played / 1000)
    if row["date"]:
        start = values.parse_timestamp(row["date"], order=date_order)
    else:
        start = values.parse_timestamp(row.get("end"), order=date_order) - duration
    artist = values.parse_credit(row["artist"])
    return PlayEntry((artist,), max(start, 0), row.get("track", ""), SOURCE, duration)


def _parse_milliseconds(text: str) -> float:
    """Return a duration, or 0 for an empty or a negative one, which real exports contain."""
    if not text or text.startswith("-"):
        return 0
    return values.parse_number(text, "duration", require_integer=True)


def _parse_daily_count(row: dict[str, str]) -> Entry:
    """Return one day's plays of a track, whose description is `artist - title`."""
    artist, *title = _TITLE_SEPARATOR.split(row["description"], maxsplit=1)
    if not title:
        return _NOT_A_PLAY
    plays = values.parse_number(row["plays"] or 0, "play count", require_integer=True)
    if not plays:
        return SkippedRow("skipped tracks")
    return PlayCountEntry(values.parse_credit(artist), plays, SOURCE)
