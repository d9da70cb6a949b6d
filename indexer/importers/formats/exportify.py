"""Spotify playlists and saved albums from either Exportify tool, in their old and new layouts.

A track or an album is one undated play for each of its artists.
"""

from __future__ import annotations

import re
from itertools import dropwhile

from tagaura.domain.credits import split_artist_list
from tagaura.errors import InvalidError
from tagaura.parsing import values
from tagaura.parsing.delimited import DelimitedTable
from tagaura.parsing.table_detection import find_table_by_header, find_table_by_shape
from tagaura.parsing.text_stream import InputRow, TextStream

from ..entries import Entries, Entry, PlayEntry, SkippedRow, convert_rows

NAME = "an Exportify playlist"
SOURCE = "playlist"
PODCAST_EPISODE = SkippedRow("podcast episodes")

_URI = re.compile(r"spotify:(track|album|local|episode):")
_TRACK_ID = re.compile(r"[0-9A-Za-z]{22}")
_TRACK_COLUMNS = {
    "uri": "trackuri spotifyuri trackid spotifyid",
    "title": "trackname",
    "artist": "artistnames artistname",
    "ids": "artisturis artisturi artistids",
    "albumuri": "albumuri",
    "added": "addedat",
}
_ALBUM_COLUMNS = {
    "uri": "albumuri",
    "title": "albumname",
    "artist": "albumartistnames artistnames",
    "ids": "albumartisturis artisturis",
}
_MISSING_ARTIST = "It is an Exportify playlist, but the artist column, Artist Name(s), is missing"


def read_entries(stream: TextStream) -> Entries | None:
    """Return plays if the header is Exportify's, or if most rows start with a Spotify URI."""
    if table := _find_english_table(stream):
        if "artist" not in table.column_indices:
            raise InvalidError(_MISSING_ARTIST)
        # watsonbox's tool has URI columns and joins artists with `, `. pavelkomarov's joins them
        # with `;` or, formerly, with a bare comma, and formerly did not escape quotes.
        is_watsonbox = any("uri" in table.get_column_name(key) for key in ("ids", "albumuri"))
        table.has_bare_quotes = not is_watsonbox
        return convert_rows(table.iter_rows(), lambda row: _parse_play(row, is_watsonbox))
    # watsonbox's header is localised. Saved albums have the same column positions as tracks.
    if table := find_table_by_shape(stream, _is_item_row, uri=0, title=1, ids=2, artist=3):
        rows = dropwhile(_is_preamble_row, table.iter_rows())
        return convert_rows(rows, lambda row: _parse_play(row, True))
    return None


def _find_english_table(stream: TextStream) -> DelimitedTable | None:
    """Return a table of tracks or of albums. Other programs' tables have a `Track ID` too."""
    optional = ["title", "artist", "ids", "albumuri", "added"]
    if table := find_table_by_header(stream, "uri", optional=optional, synonyms=_TRACK_COLUMNS):
        is_exportify = (
            "added" in table.column_indices or table.get_column_name("artist") == "artistnames"
        )
        has_uris = table.get_column_name("uri").endswith("uri")
        has_names = "artist" in table.column_indices or "ids" in table.column_indices
        return table if is_exportify or (has_uris and has_names) else None
    return find_table_by_header(
        stream, "uri", "title", "ids", optional=["artist"], synonyms=_ALBUM_COLUMNS
    )


def _is_item_row(cells: list[str]) -> bool:
    """Return whether `cells` has a Spotify URI first, and artist URIs (if any) third."""
    return bool(_URI.match(cells[0])) and (not cells[2] or cells[2].startswith("spotify:"))


def _is_preamble_row(row: InputRow) -> bool:
    """Return whether `row` is a title or header line, which has no Spotify URI."""
    return not (row.fields and _URI.match(row.fields["uri"]))


def _parse_play(row: dict[str, str], is_watsonbox: bool) -> Entry:
    """Return a play of the row's artists. watsonbox's tool escapes a comma inside a name."""
    uri, credit = row["uri"], row["artist"]
    if uri.startswith("spotify:episode:"):
        return PODCAST_EPISODE
    if credit.startswith("spotify:"):
        raise InvalidError(_MISSING_ARTIST)
    ids = [part.strip() for part in re.split("[,;]", row.get("ids", ""))]
    if len(ids) == 1 and ids[0]:
        names = [credit]
    elif is_watsonbox:
        names = re.split(r"(?<!\\),\s", credit)
    else:
        names = split_artist_list(credit) or [""]
    artists = tuple(
        values.parse_credit(name.replace("\\,", ","), None, spotify_id)
        for name, spotify_id in zip(
            names, ids if len(ids) == len(names) else [""] * len(names), strict=True
        )
    )
    if _TRACK_ID.fullmatch(uri):
        uri = f"spotify:track:{uri}"
    elif not _URI.match(uri):  # a local file has no id
        uri = row.get("title", uri)
    return PlayEntry(artists, 0, uri, SOURCE)
