"""`YourLibrary.json` and `Playlist1.json` of Spotify's account export.

A saved track or album is one undated play, and is not counted again for another playlist.
"""

from __future__ import annotations

from typing import Any
from urllib.parse import unquote_plus

from tagaura.parsing import values
from tagaura.parsing.text_stream import TextStream

from ..entries import Entries, Entry, PlayCountEntry, PlayEntry, SkippedRow, convert_rows
from ..json_stream import get_nested, has_keys, iter_json_rows, select_keys
from .exportify import SOURCE

NAME = "a Spotify library or playlist file"
#: A source of its own, so that following an artist does not add to their plays.
FOLLOWED_SOURCE = "followed"


def read_entries(stream: TextStream) -> Entries | None:
    """Return plays if the sample has the keys of either file."""
    if has_keys(stream, "playlists", "items", "(trackUri|localTrack|numberOfFollowers)"):
        rows = iter_json_rows(stream, _extract_playlist_item, array_keys=["items"])
    elif has_keys(stream, "bannedTracks") or (
        has_keys(stream, "tracks", "artist", "album", "track", "uri")
        and "spotify:" in stream.sample
    ):
        rows = iter_json_rows(
            stream,
            lambda item: select_keys(item, "artist", "name", "track", "album", "uri"),
            array_keys=["tracks", "albums", "artists"],
        )
    else:
        return None
    return convert_rows(rows, _parse_item)


def _extract_playlist_item(item: Any) -> dict[str, Any]:
    """Return a playlist item with the keys of a library's track, or none for a podcast."""
    if track := select_keys(item, "track").get("track"):
        keys = {"artist": "artistName", "track": "trackName", "uri": "trackUri"}
        return {key: get_nested(track, name) for key, name in keys.items()}
    # A local file's URI is `spotify:local:artist:album:title:seconds`.
    uri = str(get_nested(item, "localTrack", "uri"))
    parts = uri.split(":")
    return {"artist": unquote_plus(parts[2]), "uri": uri} if len(parts) > 2 and parts[2] else {}


def _parse_item(row: dict[str, Any]) -> Entry:
    if not row:
        return SkippedRow("podcast episodes and other rows without an artist")
    if "name" in row:
        artist = values.parse_credit(row["name"], None, row.get("uri"))
        return PlayCountEntry(artist, 1, FOLLOWED_SOURCE)
    title = row.get("uri") or row.get("track") or row.get("album") or ""
    return PlayEntry((values.parse_credit(row.get("artist")),), 0, str(title), SOURCE)
