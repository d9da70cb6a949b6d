"""A friend table, `listener,friend`. A row says that the listener follows the friend."""

from __future__ import annotations

from tagaura.parsing import values
from tagaura.parsing.table_detection import find_table_by_header
from tagaura.parsing.text_stream import TextStream

from ..entries import Entries, FriendEntry, convert_rows

NAME = "a friend table"


def read_entries(stream: TextStream) -> Entries | None:
    """Return friendships if a header names `listener` and `friend`."""
    table = find_table_by_header(stream, "listener", "friend")
    return convert_rows(table.iter_rows(), _parse_friend) if table else None


def _parse_friend(row: dict[str, str]) -> FriendEntry:
    return FriendEntry(
        values.parse_text(row["listener"], "listener"), values.parse_text(row["friend"], "friend")
    )
