"""The JSON and CSV exports of lastfmstats.com, whose times are in epoch milliseconds."""

from __future__ import annotations

from typing import Any

from tagaura.parsing import values
from tagaura.parsing.text_stream import TextStream

from ..entries import Entries, PlayEntry, convert_rows
from ..json_stream import has_keys, is_json, iter_json_rows, select_keys
from .lastfm_json import SOURCE
from .play_table import find_play_table, read_plays

NAME = "a lastfmstats export"


def read_entries(stream: TextStream) -> Entries | None:
    """Return plays for JSON with dated `scrobbles`, or a table with the header `Date#USER`."""
    if has_keys(stream, "scrobbles", "artist", "date"):
        rows = iter_json_rows(
            stream,
            lambda item: select_keys(item, "artist", "track", "date"),
            array_keys=["scrobbles"],
        )
        return convert_rows(rows, lambda row: _parse_play(row, stream.options.date_order))
    if "#" not in stream.sample or is_json(stream) or not (table := find_play_table(stream)):
        return None
    is_export = any(cell.lower().startswith("date#") for cell in table.header)
    return read_plays(table, SOURCE) if is_export else None


def _parse_play(row: dict[str, Any], date_order: str | None) -> PlayEntry:
    time = row.get("date")
    timestamp = (
        values.parse_epoch(time)
        if type(time) is int
        else values.parse_timestamp(time, order=date_order)
    )
    artist = values.parse_credit(row.get("artist"))
    return PlayEntry((artist,), timestamp, str(row.get("track") or ""), SOURCE)
