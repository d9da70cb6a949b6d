"""The Last.fm CSV export of mainstream.ghan.nl: `uts,utc_time,artist,artist_mbid,...`."""

from __future__ import annotations

from tagaura.parsing.text_stream import TextStream

from ..entries import Entries
from . import lastfm_json
from .play_table import find_play_table, read_plays

NAME = lastfm_json.NAME


def read_entries(stream: TextStream) -> Entries | None:
    """Return plays if the header has the columns `uts` and `utc_time`."""
    table = find_play_table(stream)
    if table and (table.get_column_name("uts"), table.get_column_name("date")) == (
        "uts",
        "utctime",
    ):
        return read_plays(table, lastfm_json.SOURCE)
    return None
