"""Delimited tables (CSV, TSV and similar): reading their rows, singly or in blocks."""

from __future__ import annotations

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain, count, islice, repeat
from typing import NamedTuple

from tagaura.parsing import values
from tagaura.parsing.records import Cells, get_dialect, iter_records, split_cells
from tagaura.parsing.text_stream import (
    CODE_FENCE,
    DECODING_ERROR_MESSAGE,
    InputRow,
    TextStream,
    build_truncation_error,
    find_undecodable_bytes,
)

MAX_TABLE_LINE_LENGTH = 1 << 20


#: The number of lines that are split by one call, while the table is regular.
_BLOCK_LINE_COUNT = 200


class ColumnBlock(NamedTuple):
    """Consecutive valid rows, from `first_line` on, as a list of cells for each column name."""

    file: str
    first_line: int
    columns: dict[str, Cells]

    def iter_rows(self) -> Iterator[InputRow]:
        records = zip(*self.columns.values(), strict=True)
        fields = map(dict, map(zip, repeat(tuple(self.columns)), records))
        return map(InputRow, repeat(self.file), count(self.first_line), fields)


class DelimitedTable:
    """The rows after line `header_line`. `column_indices` maps column names to cell indices."""

    def __init__(
        self,
        stream: TextStream,
        delimiter: str,
        header_line: int,
        header: Cells,
        column_indices: dict[str, int],
    ) -> None:
        self.stream, self.delimiter, self.column_indices = stream, delimiter, column_indices
        self._header_line, self.header = header_line, header
        #: Set for a producer that puts values in quotes without doubling the quotes inside them.
        self.has_bare_quotes = False

    def get_column_name(self, column: str) -> str:
        """Return the normalised header of `column`, or an empty string if the table lacks it."""
        index = self.column_indices.get(column)
        return "" if index is None else normalise_column_name(self.header[index])

    def report_used_columns(self) -> None:
        """Record the header of each column in `column_indices` in the stream's `used_columns`."""
        for column, index in self.column_indices.items():
            if self.header[index] not in self.stream.used_columns.values():
                self.stream.used_columns[column] = self.header[index]

    @property
    def has_other_columns(self) -> bool:
        """Whether the header names a column that is not in `column_indices`."""
        return sum(map(bool, self.header)) > len(self.column_indices)

    @cached_property
    def _sample_rows(self) -> list[Cells]:
        """The non-empty data rows in the stream's sample."""
        lines = self.stream.sample_lines[self._header_line :]
        rows = (split_cells(line, self.delimiter) or [] for line in lines)
        return [cells for cells in rows if any(cells)]

    def _iter_sample_column(self, name: str) -> Iterator[str]:
        """Yield the sample's cells in column `name`, if the table has that column."""
        index = self.column_indices.get(name, -1)
        return (cells[index] for cells in self._sample_rows if 0 <= index < len(cells))

    def infer_decimal_mark(self, column: str) -> str | None:
        """Return the decimal mark of `column` from the options or the sample, or None if unknown.

        The `count` column of a comma-separated table defaults to a point.
        """
        mark = self.stream.options.decimal or values.infer_decimal_mark(
            self._iter_sample_column(column)
        )
        return mark or ("." if self.delimiter == "," and column == "count" else None)

    def infer_date_order(self, column: str = "date") -> str | None:
        """Return "dmy" or "mdy" from the options or the sample's dates, or None if unknown."""
        return self.stream.options.date_order or values.infer_date_order(
            self._iter_sample_column(column)
        )

    def iter_rows(self, *, public: bool = False) -> Iterator[InputRow]:
        """Yield each data row, with a dictionary from column name to cell as its fields.

        A row that cannot be split has an error message, and keeps its text only if `public`.
        """
        for block in self.iter_blocks(public=public):
            yield from block.iter_rows() if isinstance(block, ColumnBlock) else [block]

    def iter_blocks(self, *, public: bool = False) -> Iterator[ColumnBlock | InputRow]:
        """Yield blocks of rows while the table is regular, and from then on single rows."""
        lines = islice(self.stream.iter_lines(limit=MAX_TABLE_LINE_LENGTH), self._header_line, None)
        line_number = self._header_line + 1
        while block := list(islice(lines, _BLOCK_LINE_COUNT)):
            if (columns := self._split_regular_block(block)) is None:
                yield from self._iter_irregular_rows(chain(block, lines), line_number, public)
                return
            yield ColumnBlock(self.stream.name, line_number, columns)
            line_number += len(block)

    def _split_regular_block(self, lines: list[str]) -> dict[str, Cells] | None:
        """Return the cells of each used column, or None unless every line is a complete row."""
        try:
            rows = list(csv.reader(lines, get_dialect(self.delimiter)))
            columns = list(zip(*rows, strict=True))
        except (csv.Error, ValueError):
            return None
        if len(rows) < len(lines) or len(columns) != len(self.header) or len(columns) == 1:
            return None
        used = [list(map(str.strip, columns[index])) for index in self.column_indices.values()]
        header = tuple(self.header[index] for index in self.column_indices.values())
        records = list(zip(*used, strict=True))
        if header in records or ("",) * len(used) in records or get_decoding_error("".join(lines)):
            return None
        return dict(zip(self.column_indices, used, strict=True))

    def _iter_irregular_rows(
        self, lines: Iterable[str], first_line: int, public: bool
    ) -> Iterator[InputRow]:
        """Yield the rows of `lines` one by one, passing over blank rows and repeated headers."""
        name, column_indices, header = self.stream.name, self.column_indices.items(), self.header
        width, min_width = len(header), max(self.column_indices.values()) + 1
        width_counts = Counter(len(cells) for cells in self._sample_rows if not any(cells[width:]))
        modal_width = max(width_counts, key=width_counts.__getitem__, default=width)
        for line_number, line, cells in iter_records(
            lines, first_line, self.delimiter, width, self.has_bare_quotes
        ):
            if cells is None:
                error_message = "A quote is not closed, or text follows it"
            elif not any(cells) or cells == header or CODE_FENCE.match(line):
                continue
            elif len(cells) < min(width, modal_width) and not line.endswith("\n"):
                raise build_truncation_error(line_number)
            elif len(cells) < min_width or (
                len(cells) > width and (len(cells) != modal_width or any(cells[width:]))
            ):
                error_message = f"Expected {width} columns but found {len(cells)}"
                if len(cells) > width:
                    error_message += f"; a value that holds {self.delimiter!r} needs quotes"
            else:
                error_message = get_decoding_error(line)
                yield InputRow(
                    name,
                    line_number,
                    {key: cells[index] for key, index in column_indices},
                    error_message,
                )
                continue
            yield InputRow(name, line_number, line.rstrip("\n") if public else None, error_message)


def iter_unquoted_rows(
    stream: TextStream, separator: str, *columns: str, start: int = 0
) -> Iterator[InputRow]:
    """Yield the rows after line `start` of a format without quoting, where `"` is plain text."""
    for line_number, line in islice(
        enumerate(stream.iter_lines(limit=MAX_TABLE_LINE_LENGTH), 1), start, None
    ):
        cells = line.rstrip("\n").split(separator)
        if len(cells) == len(columns):
            error_message = get_decoding_error(line)
            yield InputRow(
                stream.name, line_number, dict(zip(columns, cells, strict=True)), error_message
            )
        elif line.strip() and not CODE_FENCE.match(line):
            if len(cells) < len(columns) and not line.endswith("\n"):
                raise build_truncation_error(line_number)
            error_message = f"Expected {len(columns)} columns but found {len(cells)}"
            yield InputRow(stream.name, line_number, None, error_message)


def normalise_column_name(column_name: str) -> str:
    """Return `column_name` case-folded, with only its letters and digits.

    lastfmstats appends the user's name to one header, as in `Date#ann`; that is dropped.
    """
    return re.sub(r"(?<=^date)#.*|[\W_]", "", column_name[:100].casefold())


def get_decoding_error(line: str) -> str:
    """Return the error message if `line` has undecodable bytes, or else an empty string."""
    return DECODING_ERROR_MESSAGE if not line.isascii() and find_undecodable_bytes(line) else ""
