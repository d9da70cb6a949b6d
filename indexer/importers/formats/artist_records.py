"""Artist records, as JSON Lines or a JSON array."""

from __future__ import annotations

import re
import reprlib
from typing import Any

from tagaura.domain.artist import ArtistRecord, to_record
from tagaura.errors import InvalidError
from tagaura.parsing.text_stream import TextStream

from ..entries import Entries, Entry, SkippedRow, convert_rows
from ..json_stream import has_keys, iter_json_rows, select_keys
from ..user_columns import reject_user_columns

NAME = "artist records"

_RECORD_KEYS = ArtistRecord.__struct_fields__
#: Keys that mark a track, album, play or label, whose `name` is not an artist's.
_NON_ARTIST_KEYS = {"artist", "artists", "artistName", "artist_name", "artist-credit", "label-code"}


def read_entries(stream: TextStream) -> Entries | None:
    """Return records if the sample has an identifying key. A member must be named `.jsonl`."""
    if stream.is_member and not re.search(r"\.(jsonl|ndjson)\b", stream.name, re.IGNORECASE):
        return None
    if not has_keys(stream, "(name|id|mbid)"):
        return None
    unknown_keys: list[str] = []

    def extract_fields(item: Any) -> dict[str, Any]:
        fields = select_keys(item, *_RECORD_KEYS)
        unknown_keys[:] = (key for key in item if key not in fields)
        reject_user_columns(unknown_keys, NAME)
        if non_artist_keys := _NON_ARTIST_KEYS.intersection(unknown_keys):
            raise InvalidError(f"Not an artist record: it has the key {min(non_artist_keys)!r}")
        return fields

    def convert(fields: dict[str, Any]) -> list[Entry]:
        if not {"name", "id", "mbid"} & fields.keys():
            raise InvalidError("Not an artist record: it has no name, id or mbid")
        skipped = (
            SkippedRow(f"values of the unknown key {reprlib.repr(key)}") for key in unknown_keys
        )
        return [to_record(fields), *skipped]

    return convert_rows(iter_json_rows(stream, extract_fields, public=True), convert)
