"""A tag table, `artist,tag,count`, in any order. It may have an `mbid` column too."""

from __future__ import annotations

import re

from tagaura.errors import InvalidError
from tagaura.parsing import values
from tagaura.parsing.delimited import DelimitedTable
from tagaura.parsing.table_detection import find_table_by_header
from tagaura.parsing.text_stream import TextStream

from ..entries import Entries, Entry, TagCountEntry, convert_rows
from ..user_columns import reject_user_columns

NAME = "a tag table"
SOURCE = "tag-table"

#: A single tag may contain a comma. A slash without spaces is part of one, as in `R&B/Soul`.
_TAG_SEPARATOR, _LIST_SEPARATOR = re.compile(";"), re.compile(r"[;,|•]| / |\\\\")


def read_entries(stream: TextStream) -> Entries | None:
    """Return tag counts if a header names `artist` and `tag`."""
    table = find_table_by_header(stream, "artist", "tag", optional=["count", "mbid"])
    # Extra columns without a count indicate another format, such as tracks with their genre.
    if not table or ("count" not in table.column_indices and table.has_other_columns):
        return None
    # Counts beside a genre are a listener's plays, which must not be published as tag votes.
    if table.get_column_name("tag").startswith("genre") and (
        table.get_column_name("count") == "count"
    ):
        return None
    table.report_used_columns()
    return _iter_entries(table)


def _iter_entries(table: DelimitedTable) -> Entries:
    """Yield a `TagCountEntry` per row and tag, unless the table has a user column."""
    reject_user_columns(table.header, NAME)
    decimal = table.infer_decimal_mark("count")

    is_list = table.get_column_name("tag") in ("genre", "genres", "tags")
    separator = _LIST_SEPARATOR if is_list else _TAG_SEPARATOR

    def convert(row: dict[str, str]) -> list[Entry]:
        artist = values.parse_artist_ref(row["artist"], row.get("mbid"))
        parts = [part for part in separator.split(row["tag"]) if part.strip()] or [""]
        tags = dict.fromkeys(values.parse_text(part, "tag") for part in parts)
        if row.get("mbid") and not artist.mbid:
            raise InvalidError("The MBID is not a UUID")
        count = values.parse_number(row.get("count", "1"), "count", decimal=decimal)
        return [TagCountEntry(artist, tag, count, SOURCE) for tag in tags]

    yield from convert_rows(table.iter_rows(public=True), convert)
