"""Detecting a delimited table in a sample: its delimiter, and its header or row shape."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache

from tagaura.errors import InvalidError
from tagaura.parsing.delimited import DelimitedTable, normalise_column_name
from tagaura.parsing.records import Cells, split_cells
from tagaura.parsing.text_stream import (
    DECODING_ERROR_MESSAGE,
    TextStream,
)

DELIMITERS = ",\t;|"
#: The last line that can be the header.
MAX_HEADER_LINE = 50

#: Each column's accepted names after `normalise_column_name`, in order of preference.
COLUMN_SYNONYMS = {
    "artist": "artist artistname artistnames artists band",
    "mbid": "artistmbid musicbrainzartistid mbid",
    # in a table of tracks, "mbid" may be the track's
    "artistmbid": "artistmbid musicbrainzartistid",
    "tag": "tag tagname genre genres tags",
    "count": "count tagcount votes weight",
    "listener": "listener listenername listenerid user username userid",
    "plays": "plays playcount listens listencount scrobbles count weight",
    "friend": "friend friendname friendid follows",
    "expert": "expert expertname",
    "rank": "rank",
    "uts": "uts dateuts unixtime epoch",
    "date": "utctime timestamp datetime playedat listenedat date time",
    "time": "time",
    "track": "track trackname tracktitle title song",
}

#: Title and header lines tolerated in a table detected by shape, however few rows it has.
_MAX_PREAMBLE_LINES = 4
_TIME_OF_DAY = re.compile(r"\d:\d\d")


def find_table_by_header(
    stream: TextStream,
    *required: str,
    optional: Sequence[str] = (),
    synonyms: Mapping[str, str] = COLUMN_SYNONYMS,
) -> DelimitedTable | None:
    """Return the table under the first line that names every `required` column, or None.

    Each of `DELIMITERS` is tried. `synonyms` maps a column to its space-separated accepted names.
    """
    for line_number, line in enumerate(stream.sample_lines[:MAX_HEADER_LINE], 1):
        if _TIME_OF_DAY.search(line):
            continue  # a data row, even if its album is called Artist and its track Time
        for delimiter in [mark for mark in DELIMITERS if mark in line] or ",":
            header, header_names = _split_header(line, delimiter)
            matched_names = {
                column: _find_synonym(synonyms[column], header_names)
                for column in (*required, *optional)
            }
            if all(matched_names[column] for column in required):
                if "\0" in line:
                    raise InvalidError(DECODING_ERROR_MESSAGE)
                for column_name in filter(None, matched_names.values()):
                    if header_names.count(column_name) > 1:
                        raise InvalidError(
                            f"Line {line_number} names the column {column_name!r} twice"
                        )
                column_indices = {
                    column: header_names.index(column_name)
                    for column, column_name in matched_names.items()
                    if column_name
                }
                return DelimitedTable(stream, delimiter, line_number, header, column_indices)
    return None


def find_table_by_shape(
    stream: TextStream, predicate: Callable[[Cells], bool], **column_indices: int
) -> DelimitedTable | None:
    """Return a headerless table if about half of its first rows satisfy `predicate`, or None."""
    lines = [
        line for line in stream.sample_lines[: 2 * MAX_HEADER_LINE] if line.strip(DELIMITERS + " ")
    ]
    for delimiter in DELIMITERS:
        rows = [split_cells(line, delimiter) or [] for line in lines]
        matching_rows = [
            cells
            for cells in rows
            if len(cells) > max(column_indices.values()) and predicate(cells)
        ]
        if matching_rows and 2 * len(matching_rows) + _MAX_PREAMBLE_LINES >= len(lines):
            width = Counter(map(len, matching_rows)).most_common(1)[0][0]
            return DelimitedTable(stream, delimiter, 0, [""] * width, column_indices)
    return None


def matches_most_lines(stream: TextStream, predicate: Callable[[str], object]) -> bool:
    """Return whether at least half of the first lines satisfy `predicate`.

    One match is not enough, because a data set's README quotes example rows.
    """
    lines = [line for line in stream.sample_lines[: 2 * MAX_HEADER_LINE] if line.strip()]
    return 2 * sum(bool(predicate(line)) for line in lines) >= max(len(lines), 1)


def _find_synonym(synonyms: str, header_names: list[str]) -> str | None:
    """Return the first of the space-separated `synonyms` that is in `header_names`."""
    return next(
        (column_name for column_name in synonyms.split() if column_name in header_names), None
    )


@lru_cache(len(DELIMITERS) * MAX_HEADER_LINE)
def _split_header(line: str, delimiter: str) -> tuple[Cells, list[str]]:
    """Return a line's cells and normalised names. It is cached, as each format reads the line."""
    cells = split_cells(line, delimiter) or []
    return cells, [normalise_column_name(cell) for cell in cells]
