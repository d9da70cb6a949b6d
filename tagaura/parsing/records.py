"""Splitting the lines of a delimited table into records and cells, despite faulty quoting."""

from __future__ import annotations

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice

from tagaura.parsing.text_stream import build_truncation_error

#: The most line breaks in a quoted value.
MAX_VALUE_LINES = 50
#: Splitting a line with bare quotes can take time quadratic in its length.
_MAX_BARE_LINE_LENGTH = 5_000

Cells = list[str]


def split_cells(text: str, delimiter: str) -> Cells | None:
    """Return the stripped cells of a row, or None if its quoting is invalid."""
    cells = text.split(delimiter)
    if '"' in text:
        try:
            cells = next(csv.reader([text.rstrip(" \n")], get_dialect(delimiter)))
        except csv.Error:
            # In unquoted rows, a name such as "Weird Al" Yankovic has balanced inner quotes.
            if any(cell.count('"') % 2 or cell.strip().endswith('"') for cell in cells):
                return None
    return [cell.strip() for cell in cells]


@lru_cache
def get_dialect(delimiter: str) -> csv.Dialect:
    """Return a strict csv dialect, cached because building one for each row is slow."""
    return csv.reader([], delimiter=delimiter, strict=True, skipinitialspace=True).dialect  # type: ignore[return-value]


def iter_records(
    lines: Iterable[str], line_number: int, delimiter: str, width: int, has_bare_quotes: bool
) -> Iterator[tuple[int, str, Cells | None]]:
    """Yield each record's line number, text and cells (None if its quoting is invalid).

    A quoted value continues over further lines only if that gives `width` cells, so an
    unbalanced quote invalidates just its own line.
    """
    lines, lookahead = iter(lines), deque[str]()
    while line := lookahead.popleft() if lookahead else next(lines, ""):
        cells, continuation_count = split_cells(line, delimiter), 0
        if has_bare_quotes and len(cells or ()) != width and len(line) < _MAX_BARE_LINE_LENGTH:
            bare_cells = _split_with_bare_quotes(line, delimiter)
            cells = bare_cells if len(bare_cells) == width else cells
        if cells is None and line.count('"') % 2:
            if not line.endswith("\n"):
                raise build_truncation_error(line_number)
            lookahead.extend(islice(lines, MAX_VALUE_LINES - len(lookahead)))
            closing_offset = next(
                (
                    offset
                    for offset, next_line in enumerate(lookahead, 1)
                    if next_line.count('"') % 2
                ),
                0,
            )
            joined = "".join([line, *islice(lookahead, closing_offset)])
            if (
                closing_offset
                and len(joined_cells := split_cells(joined, delimiter) or []) == width
            ):
                line, cells, continuation_count = joined, joined_cells, closing_offset
        yield line_number, line, cells
        line_number += 1 + continuation_count
        for _ in range(continuation_count):
            lookahead.popleft()


def _split_with_bare_quotes(line: str, delimiter: str) -> Cells:
    """Return the cells of a row whose quoted values end only at a quote before the next cell.

    A delimiter that is followed by a space, as in `"Say "No", Twice"`, is part of the value.
    """
    mark = re.escape(delimiter)
    cell = rf'"(.*?)"{mark}(?! )|([^{mark}]*){mark}'
    return [
        (quoted or plain).strip() for quoted, plain in re.findall(cell, line.rstrip() + delimiter)
    ]
