"""Last.fm's `user.getRecentTracks` pages, as in the JSON export of mainstream.ghan.nl."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from tagaura.parsing import values
from tagaura.parsing.text_stream import InputRow, TextStream

from ..entries import Entries, Entry, PlayEntry, SkippedRow, convert_rows
from ..json_stream import get_nested, has_keys, iter_json_rows, select_keys

NAME = "a Last.fm export"
SOURCE = "lastfm"
STILL_PLAYING = SkippedRow("tracks that were still playing")


def read_entries(stream: TextStream) -> Entries | None:
    """Return plays if the sample is JSON with the keys `artist` and `uts`."""
    return (
        convert_rows(_iter_track_rows(stream), _parse_play)
        if has_keys(stream, "artist", "uts")
        else None
    )


def _iter_track_rows(stream: TextStream) -> Iterator[InputRow]:
    """Yield one row per track, with its page's line number, or one error row per invalid page."""
    for page in iter_json_rows(stream, _extract_tracks):
        for track in page.fields if not page.error_message else [None]:
            yield InputRow(page.file, page.line, track, page.error_message)


def _extract_tracks(page: Any) -> list[dict[str, Any]]:
    """Return the needed fields of each track in a response, a page, a track list or one track."""
    page = get_nested(page, "recenttracks") or page
    tracks = select_keys(page, "track").get("track", page) if isinstance(page, dict) else page
    return [
        {
            "artist": get_nested(track, "artist", "#text") or get_nested(track, "artist", "name"),
            "mbid": get_nested(track, "artist", "mbid"),
            "track": get_nested(track, "name"),
            "uts": get_nested(track, "date", "uts"),
            "playing": bool(get_nested(track, "@attr", "nowplaying")),
        }
        for track in (tracks if isinstance(tracks, list) else [tracks])
    ]


def _parse_play(row: dict[str, Any]) -> Entry:
    if row["playing"]:
        return STILL_PLAYING
    artist = values.parse_credit(row["artist"], row["mbid"])
    return PlayEntry((artist,), values.parse_epoch(row["uts"]), str(row["track"] or ""), SOURCE)
