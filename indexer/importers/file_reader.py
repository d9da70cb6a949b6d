"""Reading one input path: its storable entries, and a tally of skipped and rejected rows."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import IO

from msgspec import Struct

from tagaura.domain.artist_names import is_placeholder
from tagaura.domain.credits import Credit
from tagaura.errors import InvalidError, TagauraError
from tagaura.parsing.table_detection import MAX_HEADER_LINE
from tagaura.parsing.text_stream import (
    DECODING_ERROR_MESSAGE,
    InputRow,
    ParseOptions,
    replace_surrogates,
)

from .archives import BytesReadCallback, open_container
from .entries import (
    Entries,
    PlayCountBlock,
    PlayCountEntry,
    PlayEntry,
    RejectedRow,
    SkippedRow,
    StorableEntry,
)
from .formats import DAMAGED_DATA_SETS, read_container

MAX_REPORTED_PROBLEMS = 20
#: This many rejected rows before the first valid one mean that the format was misdetected.
MAX_LEADING_REJECTED_ROWS = 10_000
_PERSON_COLUMNS = ("listener", "friend", "expert")


@dataclass(frozen=True)
class DateWindow:
    """An inclusive range of UTC days. None leaves that end open."""

    since: date | None = None
    until: date | None = None

    def __post_init__(self) -> None:
        if self.since and self.until and self.since > self.until:
            raise InvalidError("The time window ends before it starts", field="until")

    def contains(self, timestamp: int | None) -> bool:
        """Return whether `timestamp` (Unix seconds) is in range. None is an error if a bound is
        set.
        """
        if not (self.since or self.until):
            return True
        if timestamp is None:
            raise InvalidError("It has no dates, so it cannot be cut to --since or --until")
        day = date.fromordinal(date(1970, 1, 1).toordinal() + timestamp // 86_400)
        return (self.since or day) <= day <= (self.until or day)


class RowProblem(Struct, frozen=True):
    """The location and error message of a rejected row."""

    file: str
    line: int
    cause: str


class FileReader:
    """One pass over `path`. Rejected rows are written to `rejected_rows_file` as JSON Lines."""

    def __init__(
        self, path: Path, rejected_rows_file: IO[bytes], is_known_artist: Callable[[Credit], bool]
    ) -> None:
        self._is_known_artist = is_known_artist
        self._path, self._rejected_rows_file = path, rejected_rows_file
        self._has_storable_entry = False
        self.formats: list[str] = []
        self.ignored: list[str] = []
        self.skipped: Counter[str] = Counter()
        self.problems: list[RowProblem] = []
        #: The header of each column that a generic table reader used, by the column's role.
        self.columns: dict[str, str] = {}
        self.read_count = self.skipped_row_count = self.rejected_count = 0

    def iter_entries(
        self,
        *,
        histories_only: bool,
        window: DateWindow,
        parse_options: ParseOptions,
        on_progress: BytesReadCallback,
    ) -> Iterator[tuple[InputRow, StorableEntry]]:
        """Yield the entries to store, with their rows. A path with only rejected rows is an error.

        With `histories_only`, formats that would be stored as public data are not read.
        """
        with open_container(self._path, parse_options, on_progress) as container:
            for name, format_name, entries, columns in read_container(
                container, histories_only=histories_only
            ):
                self.columns |= columns
                if format_name is None:
                    self.ignored.append(name)
                elif format_name not in self.formats:
                    self.formats.append(format_name)
                with _annotate_errors_with_member(
                    None if name == self._path.name or container.single_stream else name
                ):
                    yield from self._filter_entries(entries, window, format_name)
        if not self._has_storable_entry and (self.problems or not self.skipped):
            raise self._build_no_rows_error()

    def _filter_entries(
        self, entries: Entries, window: DateWindow, format_name: str | None
    ) -> Iterator[tuple[InputRow, StorableEntry]]:
        """Yield the storable entries, and count the rows that are read, skipped and rejected."""
        previous_row, has_window = None, bool(window.since or window.until)
        for row, entry in entries:
            is_new_row, previous_row = row is not previous_row, row
            self.read_count += is_new_row
            if isinstance(entry, (PlayEntry, PlayCountEntry)):
                entry = self._filter_play(entry, window if has_window else None)
            elif isinstance(entry, PlayCountBlock):
                window.contains(None)  # which refuses a window
                self.read_count += len(entry.plays) - 1
            if isinstance(entry, SkippedRow):
                self.skipped_row_count += is_new_row
                self._count_skipped(entry.kind)
            elif isinstance(entry, RejectedRow):
                self._reject_unread_row(row, entry.error_message, format_name)
            else:
                self._has_storable_entry = True
                yield row, entry

    def _filter_play(
        self, entry: PlayEntry | PlayCountEntry, window: DateWindow | None
    ) -> PlayEntry | PlayCountEntry | SkippedRow:
        """Return `entry`, or a `SkippedRow` if it is outside `window` or of no artist."""
        if isinstance(entry, PlayCountEntry):
            name, timestamp = entry.artist.name, 0
        else:
            name, timestamp = entry.artists[0].name, entry.timestamp
            if entry.needs_known_artist and not self._is_known_artist(entry.artists[0]):
                return SkippedRow("long items of unknown artists, which are taken for podcasts")
        if window and not window.contains(timestamp or None):
            return SkippedRow("plays outside the time window")
        if is_placeholder(name):
            return SkippedRow("rows of placeholders such as Various Artists")
        return entry

    def _reject_unread_row(self, row: InputRow, message: str, format_name: str | None) -> None:
        """Reject `row`, or raise `InvalidError` if its fault concerns the whole file."""
        if message == DECODING_ERROR_MESSAGE and format_name not in DAMAGED_DATA_SETS:
            raise InvalidError(f"Line {row.line}: {message}")
        self.reject(row, message)
        if (
            self.rejected_count == MAX_LEADING_REJECTED_ROWS
            and not self._has_storable_entry
            and row.line <= self.rejected_count + MAX_HEADER_LINE
        ):
            raise self._build_no_rows_error()

    def reject(self, row: InputRow, cause: object) -> None:
        """Count `row` as rejected, and save it without the columns that name people."""
        problem = RowProblem(row.file, row.line, replace_surrogates(str(cause))[:500])
        self.rejected_count += 1
        if len(self.problems) < MAX_REPORTED_PROBLEMS:
            self.problems.append(problem)
        fields = row.fields
        if isinstance(fields, dict):  # drop names, which would outlive a deleted listener
            fields = {key: value for key, value in fields.items() if key not in _PERSON_COLUMNS}
        details = {"file": row.file, "line": row.line, "cause": problem.cause}
        try:
            line = json.dumps(details | {"row": fields}, ensure_ascii=False)
        except RecursionError:
            line = json.dumps(details | {"row": None}, ensure_ascii=False)
        self._rejected_rows_file.write(line.encode(errors="backslashreplace") + b"\n")

    def _count_skipped(self, kind: str) -> None:
        """Count a skipped row. Kinds past `MAX_REPORTED_PROBLEMS` share one counter."""
        has_own_counter = kind in self.skipped or len(self.skipped) < MAX_REPORTED_PROBLEMS
        self.skipped[kind if has_own_counter else "other values"] += 1

    def _build_no_rows_error(self) -> InvalidError:
        """Return the error for a path without a storable row, quoting the first problem."""
        if not self.problems:
            return InvalidError("It has no rows")
        first = self.problems[0]
        return InvalidError(
            f"No row can be read as {self.formats[0]}. Line {first.line}: {first.cause}"
        )


@contextmanager
def annotate_errors_with_path(path: Path) -> Iterator[None]:
    """Re-raise any `TagauraError` with the file name at the start of its message."""
    try:
        yield
    except TagauraError as error:
        message = replace_surrogates(f"{path.name or path}: {error}".rstrip("."))
        raise type(error)(f"{message}. Nothing was imported from it.", **error.members) from None


@contextmanager
def _annotate_errors_with_member(name: str | None) -> Iterator[None]:
    """Re-raise any `TagauraError` with the archive member's `name`, if there is one."""
    try:
        yield
    except TagauraError as error:
        if name is None:
            raise
        raise type(error)(f"{error} (in {name})", **error.members) from None
