"""The output of `tagaura export`, which is restored in one transaction and not row by row."""

from __future__ import annotations

from tagaura.errors import InvalidError
from tagaura.parsing.text_stream import InputRow, TextStream

from ...backup import restore
from ..entries import Entries, ExportEntry

NAME = restore.FORMAT_NAME


def read_entries(stream: TextStream) -> Entries | None:
    """Return a single `ExportEntry` if the stream starts with an export's header."""
    if not restore.is_export(stream):
        return None
    if stream.is_member:
        raise InvalidError(f"{stream.name} is {NAME}, which has to be imported by itself")
    return iter([(InputRow(stream.name, 1), ExportEntry(stream))])
