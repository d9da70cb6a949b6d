"""Spotify's streaming history: the extended history, and the last year in the account export."""

from __future__ import annotations

from typing import Any

from tagaura.errors import InvalidError
from tagaura.parsing import values
from tagaura.parsing.delimited import DelimitedTable, normalise_column_name
from tagaura.parsing.table_detection import find_table_by_header
from tagaura.parsing.text_stream import TextStream

from ..entries import Entries, Entry, PlayEntry, SkippedRow, convert_rows, number_repeated_plays
from ..json_stream import has_keys, iter_json_rows, select_keys

NAME = "a Spotify streaming history"

#: Spotify itself counts a stream from 30 seconds on.
MIN_PLAY_MILLISECONDS = 30_000
#: The account export lists podcasts like songs. A longer item needs an artist in the catalogue.
_MAX_SONG_MILLISECONDS = 20 * 60_000
_ARTIST, _TRACK = "master_metadata_album_artist_name", "master_metadata_track_name"
#: The only keys that are read. The others include an IP address and a user name.
_EXTENDED_HISTORY_KEYS = ("ts", "ms_played", _ARTIST, _TRACK, "reason_end", "incognito_mode")
_ACCOUNT_EXPORT_KEYS = ("endTime", "msPlayed", "artistName", "trackName")

_NOT_MUSIC = SkippedRow("podcast episodes and other rows without an artist")
TOO_SHORT = SkippedRow("plays under 30 seconds")


def read_entries(stream: TextStream) -> Entries | None:
    """Return plays if the sample has the time and duration of either export, as JSON or a table."""
    if has_keys(stream, "ts", "ms_played") or has_keys(stream, "endTime", "msPlayed"):
        keys = (*_EXTENDED_HISTORY_KEYS, *_ACCOUNT_EXPORT_KEYS)
        rows = iter_json_rows(stream, lambda item: select_keys(item, *keys))
        order = stream.options.date_order
    elif table := _find_table(stream, _EXTENDED_HISTORY_KEYS) or _find_table(
        stream, _ACCOUNT_EXPORT_KEYS
    ):
        rows, order = table.iter_rows(), table.infer_date_order(next(iter(table.column_indices)))
    else:
        return None
    return number_repeated_plays(convert_rows(rows, lambda row: _parse_play(row, order)))


def _find_table(stream: TextStream, keys: tuple[str, ...]) -> DelimitedTable | None:
    synonyms = {key: normalise_column_name(key) for key in keys}
    return find_table_by_header(stream, *keys[:4], optional=keys[4:], synonyms=synonyms)


def _parse_play(row: dict[str, Any], date_order: str | None) -> Entry:
    """Return a play, or a `SkippedRow` for a podcast, a private session or an early skip."""
    is_extended = "endTime" not in row
    time, played, artist, track = map(
        row.get, _EXTENDED_HISTORY_KEYS[:4] if is_extended else _ACCOUNT_EXPORT_KEYS
    )
    if time is None:
        raise InvalidError("The time of the play is missing")
    if artist in (None, "") and track in (None, ""):
        return _NOT_MUSIC
    if (incognito := row.get("incognito_mode")) and str(incognito).lower() == "true":
        return SkippedRow("plays in a private session")
    milliseconds = values.parse_number(played, "time played", require_integer=type(played) is str)
    if milliseconds < MIN_PLAY_MILLISECONDS and not (
        milliseconds and str(row.get("reason_end")).lower() == "trackdone"
    ):
        return TOO_SHORT
    return PlayEntry(
        (values.parse_credit(artist),),
        values.parse_timestamp(time, order=date_order),
        str(track or ""),
        # The account export is dated by the minute, so its timestamps need a separate source.
        "spotify" if is_extended else "spotify-minutes",
        round(milliseconds / 1000),
        needs_known_artist=not is_extended and milliseconds > _MAX_SONG_MILLISECONDS,
    )
