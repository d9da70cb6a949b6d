"""`.scrobbler.log`, the Audioscrobbler format of Rockbox and other portable players."""

from __future__ import annotations

import re
from collections.abc import Iterator

from tagaura.errors import InvalidError
from tagaura.parsing import values
from tagaura.parsing.delimited import MAX_TABLE_LINE_LENGTH, get_decoding_error
from tagaura.parsing.records import split_cells
from tagaura.parsing.table_detection import find_table_by_shape
from tagaura.parsing.text_stream import CODE_FENCE, InputRow, TextStream, build_truncation_error

from ..entries import Entries, Entry, PlayCountEntry, PlayEntry, SkippedRow, convert_rows

NAME = "a Rockbox scrobbler log"

_COLUMNS = {"artist": 0, "track": 2, "length": 4, "rating": 5, "time": 6}
_HEADER = re.compile(r'"?#(AUDIOSCROBBLER/|TZ/|CLIENT/|ARTIST\b| FAILED)', re.IGNORECASE)


def read_entries(stream: TextStream) -> Entries | None:
    """Return plays if the log's header is present, or most rows have its rating and time."""
    table = find_table_by_shape(stream, _is_play_row, **_COLUMNS)
    if not (table or "#AUDIOSCROBBLER/" in stream.sample[:1000]):
        return None
    # Without a clock set to UTC, the device writes its local time as if it were UTC.
    source = "rockbox-utc" if "#TZ/UTC" in stream.sample[:1000] else "rockbox"
    rows = _iter_rows(stream, table.delimiter if table else "\t")
    return convert_rows(rows, lambda row: _parse_play(row, source))


def _is_play_row(cells: list[str]) -> bool:
    return cells[5].upper() in ("L", "S") and cells[6][:1].isdecimal()


def _iter_rows(stream: TextStream, delimiter: str) -> Iterator[InputRow]:
    """Yield each row that is not a header. The last column, a track's MBID, is optional.

    A device writes no quoting, so an unbalanced quote is text. A spreadsheet adds quoting.
    """
    for line_number, line in enumerate(stream.iter_lines(limit=MAX_TABLE_LINE_LENGTH), 1):
        cells = split_cells(line, delimiter) or [cell.strip() for cell in line.split(delimiter)]
        if _HEADER.match(line) or CODE_FENCE.match(line) or not any(cells):
            continue
        if len(cells) > _COLUMNS["time"]:
            fields = {name: cells[index] for name, index in _COLUMNS.items()}
            yield InputRow(stream.name, line_number, fields, get_decoding_error(line))
        elif line.endswith("\n"):
            yield InputRow(
                stream.name, line_number, None, f"Expected 7 columns but found {len(cells)}"
            )
        else:
            raise build_truncation_error(line_number)


def _parse_play(row: dict[str, str], source: str) -> Entry:
    """Return a play, or an undated one for the time 0 of a device without a clock."""
    if row["rating"].upper() == "S":
        return SkippedRow("skipped tracks")
    if row["rating"].upper() != "L":
        raise InvalidError(f"The rating {row['rating'][:20]!r} is neither L nor S")
    if row["artist"] == "<UNTAGGED>":
        return SkippedRow("untagged tracks")
    artist, timestamp = values.parse_credit(row["artist"]), values.parse_epoch(row["time"])
    if not timestamp:
        return PlayCountEntry(artist, 1, source)
    return PlayEntry(
        (artist,), timestamp, row["track"], source, values.parse_duration(row["length"])
    )
