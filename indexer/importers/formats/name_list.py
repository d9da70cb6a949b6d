"""A plain list of artists, one a line. Each mention counts as one play."""

from __future__ import annotations

import re
from collections.abc import Iterator

from tagaura.parsing import values
from tagaura.parsing.delimited import MAX_TABLE_LINE_LENGTH, normalise_column_name
from tagaura.parsing.table_detection import COLUMN_SYNONYMS
from tagaura.parsing.text_stream import (
    CODE_FENCE,
    DECODING_ERROR_MESSAGE,
    InputRow,
    TextStream,
    find_undecodable_bytes,
)

from ..entries import Entries, PlayCountEntry, convert_rows
from ..json_stream import is_json

NAME = "a list of artists"
SOURCE = "list"

_HEADERS = {*COLUMN_SYNONYMS["artist"].split(), "name"}
_LIST_MARKER = re.compile(r"([-*•]|\d+[.)])\s+")
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')
#: Matches a table row, markup or prose, but not `Earth, Wind & Fire` or `10,000 Maniacs`.
_NOT_A_NAME = re.compile(
    r"[\t;|]|(?<!\d),\S|,(?!\d{3}\b|\s)|,\s+[\d.]+$|(,.*){4}|</|^<[!?]|://|.{150}|[\x00-\x08]"
)


def read_entries(stream: TextStream) -> Entries | None:
    """Return play counts unless the sample looks like a table, JSON, markup or binary data.

    Archive members are never read as lists, since a README would qualify.
    """
    lines = [name for line in stream.sample_lines[:200] if (name := _extract_name(line))]
    if stream.is_member or not lines or is_json(stream) or "\0" in stream.sample:
        return None
    if 2 * sum(bool(_NOT_A_NAME.search(line[:200])) for line in lines) >= len(lines):
        return None
    columns = [normalise_column_name(cell) for cell in re.split("[,;\t|]", lines[0])]
    if len(columns) > 1 and _HEADERS.intersection(columns):
        return None
    if columns[0] in COLUMN_SYNONYMS["plays"].split() and "".join(lines[1:]).isdecimal():
        return None  # a table that has lost its artist column
    if re.match(r"<(!doctype|html|\?xml)|%pdf|\{\\rtf|#extm3u|\[[\d.]+,", lines[0], re.IGNORECASE):
        return None
    has_list_markers = len(lines) > 1 and 2 * sum(
        bool(_LIST_MARKER.match(line)) for line in lines
    ) > len(lines)
    rows = _iter_name_rows(stream, has_list_markers)
    return convert_rows(rows, lambda name: PlayCountEntry(values.parse_credit(name), 1, SOURCE))


def _iter_name_rows(stream: TextStream, has_list_markers: bool) -> Iterator[InputRow]:
    """Yield each name, without the header. `has_list_markers` strips bullets and numbering."""
    header_line = next(
        (n for n, line in enumerate(stream.sample_lines[:5], 1) if _is_header(line)), 0
    )
    for line_number, line in enumerate(stream.iter_lines(limit=MAX_TABLE_LINE_LENGTH), 1):
        if line_number != header_line and (name := _extract_name(line)):
            if has_list_markers and (marker := _LIST_MARKER.match(name)):
                name = name[marker.end() :]
            yield InputRow(
                stream.name,
                line_number,
                name,
                DECODING_ERROR_MESSAGE if find_undecodable_bytes(name) else "",
            )


def _is_header(line: str) -> bool:
    return normalise_column_name(_extract_name(line)) in _HEADERS


def _extract_name(line: str) -> str:
    """Return `line` without CSV quoting or trailing delimiters. A comment gives an empty string."""
    line = line.strip().rstrip(",;\t ")
    if line.startswith(("# ", "sep=")) or CODE_FENCE.match(line):
        return ""
    return quoted[1].replace('""', '"') if (quoted := _QUOTED.fullmatch(line[:5000])) else line
