"""The export of Maloja, a self-hosted scrobble server. Each scrobble lists its artists."""

from __future__ import annotations

from typing import Any

from tagaura.parsing import values
from tagaura.parsing.text_stream import TextStream

from ..entries import Entries, PlayEntry, convert_rows
from ..json_stream import get_nested, has_keys, iter_json_rows, select_keys

NAME = "a Maloja export"
SOURCE = "maloja"


def read_entries(stream: TextStream) -> Entries | None:
    """Return plays if the sample is JSON with `scrobbles` that have a `time` and `artists`."""
    if not has_keys(stream, "scrobbles", "time", "artists"):
        return None
    rows = iter_json_rows(stream, _extract_fields, array_keys=["scrobbles"])
    return convert_rows(rows, lambda row: _parse_play(row, stream.options.date_order))


def _extract_fields(scrobble: Any) -> dict[str, Any]:
    track = {key: get_nested(scrobble, "track", key) for key in ("artists", "title", "length")}
    return select_keys(scrobble, "time", "duration") | track


def _parse_play(row: dict[str, Any], date_order: str | None) -> PlayEntry:
    names = row["artists"] if isinstance(row["artists"], list) else [row["artists"]]
    return PlayEntry(
        tuple(map(values.parse_credit, names or [None])),
        values.parse_timestamp(row.get("time"), order=date_order),
        str(row["title"] or ""),
        SOURCE,
        values.parse_duration(row.get("duration") or row["length"]),
    )
