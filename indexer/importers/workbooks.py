"""Reading the sheets of an `.xlsx` workbook as comma-separated text streams."""

from __future__ import annotations

import csv
import io
import warnings
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from typing import IO, Any, cast

from tagaura.errors import InvalidError
from tagaura.parsing.text_stream import ParseOptions, TextStream

#: The member by which a zip is recognised as a workbook.
WORKBOOK_MEMBER = "xl/workbook.xml"
MAX_SHEET_COLUMNS = 500
#: The limit of the file format. openpyxl yields an empty row for every number that a file omits.
_MAX_SHEET_ROWS = 1 << 20


def iter_sheets(
    name: str,
    file: IO[bytes],
    options: ParseOptions,
    on_read: Callable[[int], None],
    *,
    is_member: bool = False,
) -> Iterator[TextStream]:
    """Yield each visible sheet that has a value. Several sheets are members of the workbook."""
    import openpyxl  # slow to import

    with _translate_workbook_errors():
        workbook = openpyxl.load_workbook(file, read_only=True, data_only=True)
    with closing(workbook):
        with _translate_workbook_errors():
            sheets = [
                sheet
                for sheet in workbook.worksheets
                if sheet.sheet_state == "visible" and any(map(any, _iter_cell_rows(sheet)))
            ]
        for sheet in sheets:
            yield TextStream(
                f"{name}/{sheet.title}" if len(sheets) > 1 else name,
                cast(IO[bytes], _CsvEncoder(_iter_cell_rows(sheet))),
                replace(options, encoding=None),
                on_read=on_read,
                is_member=is_member or len(sheets) > 1,
            )


def _iter_cell_rows(sheet: Any) -> Iterator[list[str]]:
    """Yield the text of each row's cells, padded to the widest row so far."""
    sheet.reset_dimensions()  # some programs declare a wrong range
    width = 0
    for row_index, row in enumerate(sheet.iter_rows(values_only=True)):
        if row_index >= _MAX_SHEET_ROWS:
            raise InvalidError(f"The workbook is damaged: a row's number exceeds {row_index:,}")
        cells = [_format_cell(value) for value in row[:MAX_SHEET_COLUMNS]]
        while cells and not cells[-1]:
            cells.pop()
        width = max(width, len(cells))
        yield cells and cells + [""] * (width - len(cells))


def _format_cell(value: object) -> str:
    """Return a cell as text. A fraction gets an exponent, so that 1.234 is not read as 1234."""
    if isinstance(value, float):
        text = f"{value:.15g}"
        return f"{text}e0" if len(text.partition(".")[2]) == 3 else text
    return "" if value is None else str(value)


@contextmanager
def _translate_workbook_errors() -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions
            yield
    except InvalidError:
        raise
    except Exception as error:  # openpyxl raises many types for damaged XML
        raise InvalidError(f"The workbook is damaged ({type(error).__name__})") from None


class _CsvEncoder:
    """A readable source of UTF-8 CSV, which consumes `rows` only as far as it is read."""

    def __init__(self, rows: Iterator[list[str]]) -> None:
        self._rows, self._pending = rows, b""

    def read(self, size: int) -> bytes:
        text = io.StringIO()
        write_row = csv.writer(text, lineterminator="\n").writerow
        with _translate_workbook_errors():
            while len(self._pending) + text.tell() < size:
                if (row := next(self._rows, None)) is None:
                    break
                write_row(row)
        data = self._pending + text.getvalue().encode(errors="replace")
        self._pending = data[size:]
        return data[:size]
