"""A ListenBrainz export: listens as JSON lines, or as one array."""

from __future__ import annotations

import re
from typing import Any

from tagaura.parsing import values
from tagaura.parsing.text_stream import TextStream

from ..entries import Entries, Entry, PlayEntry, convert_rows
from ..json_stream import get_nested, has_keys, iter_json_rows, select_keys

NAME = "a ListenBrainz export"
SOURCE = "listenbrainz"

_FEATURING = re.compile(r"\b(?:feat|ft|featuring)\b", re.IGNORECASE)


def read_entries(stream: TextStream) -> Entries | None:
    """Return plays if the sample is JSON with the keys `listened_at` and `track_metadata`."""
    if not has_keys(stream, "listened_at", "track_metadata"):
        return None
    return convert_rows(
        iter_json_rows(stream, _extract_fields),
        lambda row: _parse_play(row, stream.options.date_order),
    )


def _extract_fields(listen: Any) -> dict[str, Any]:
    """Return the time, artists, track title and duration of `listen`, and drop the rest."""
    track = get_nested(listen, "track_metadata")
    details = get_nested(track, "additional_info")
    return select_keys(listen, "listened_at") | {
        "artists": _extract_main_artists(track),
        "track": get_nested(track, "track_name"),
        "duration": values.parse_duration(get_nested(details, "duration"))
        or values.parse_duration(get_nested(details, "duration_ms"), 1000),
    }


def _extract_main_artists(track: Any) -> list[tuple[Any, Any, Any]]:
    """Return `(name, mbid, spotify_id)` of each artist before any "feat.", or the unsplit credit.

    MusicBrainz's mapping is preferred to the names and ids that the player submitted.
    """
    credited = []
    for credit in _coerce_to_list(get_nested(track, "mbid_mapping", "artists")):
        name, mbid = get_nested(credit, "artist_credit_name"), get_nested(credit, "artist_mbid")
        credited.append((name, mbid, None))
        if _FEATURING.search(str(get_nested(credit, "join_phrase"))):
            break
    if credited and all(name for name, _, _ in credited):
        return credited
    full_credit, details = get_nested(track, "artist_name"), get_nested(track, "additional_info")
    names = _coerce_to_list(get_nested(details, "artist_names"))
    if len(names) < 2 or not all(isinstance(name, str) and name for name in names):
        names = [full_credit]
    mbids = get_nested(track, "mbid_mapping", "artist_mbids") or get_nested(details, "artist_mbids")
    id_lists = (
        ids if len(ids) == len(names) else [None] * len(names)
        for ids in map(_coerce_to_list, (mbids, get_nested(details, "spotify_artist_ids")))
    )
    artists = list(zip(names, *id_lists, strict=True))
    guests = "".join(_FEATURING.split(str(full_credit), maxsplit=1)[1:])
    return artists[:1] + [artist for artist in artists[1:] if artist[0] not in guests]


def _parse_play(row: dict[str, Any], date_order: str | None) -> Entry:
    time, track = row.get("listened_at"), str(row["track"] or "")
    timestamp = (
        values.parse_timestamp(time, order=date_order)
        if ":" in str(time)
        else values.parse_epoch(time)
    )
    artists = tuple(values.parse_credit(*artist) for artist in row["artists"])
    return PlayEntry(artists, timestamp, track, SOURCE, row["duration"])


def _coerce_to_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []
