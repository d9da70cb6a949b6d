"""A single-pass text stream over a file or an archive member."""

from __future__ import annotations

import io
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import IO, Any

from msgspec import Struct

from tagaura.errors import InvalidError, TooLargeError
from tagaura.parsing.callback_reader import CallbackReader

#: The size of the file prefix that format detection inspects.
SAMPLE_BYTES = 1 << 18
MAX_LINE_LENGTH = 1 << 23
#: The limit on consecutive blank lines: twice a spreadsheet's maximum row count.
MAX_BLANK_LINES = 1 << 21
#: Yielded by `iter_lines(skip_long=True)` instead of a line over the length limit.
OVERLONG_LINE_MARKER = "(a line too long to read)"

DECODING_ERROR_MESSAGE = (
    "The text cannot be decoded. Save the file as UTF-8, or name its encoding, as in "
    "--encoding cp1252 or --encoding utf-16"
)
#: Matches the surrogates that the `surrogateescape` handler leaves for undecodable bytes.
find_undecodable_bytes = re.compile("[\ud800-\udfff]").search
#: A Markdown code fence, as around text copied from a chat or a README.
CODE_FENCE = re.compile(r"```\w*\s*$")


@dataclass(frozen=True, kw_only=True)
class ParseOptions:
    """The user's parsing overrides.

    `encoding` defaults to UTF-8. Without `date_order` or `decimal`, an ambiguous value is an error.
    """

    encoding: str | None = None
    date_order: str | None = None  # "dmy" or "mdy"
    decimal: str | None = None  # "." or ","

    def __post_init__(self) -> None:
        try:
            b"a".decode(self.encoding or "utf-8", "replace")
        except (LookupError, ValueError):
            raise InvalidError(f"Unknown encoding {self.encoding!r}", field="encoding") from None


class InputRow(Struct, frozen=True, gc=False):
    """One input row and its 1-based line number.

    `fields` is written to disk if the row is rejected, so it holds only what the import needs.
    `error_message` is set if the line could not be split into fields.
    """

    file: str
    line: int
    fields: Any = None
    error_message: str = ""


class TextStream:
    """A stream that can be read once. Its first `SAMPLE_BYTES` can be inspected beforehand.

    `on_read` is called with the size of each chunk of bytes that is consumed.
    """

    def __init__(
        self,
        name: str,
        stream: IO[bytes],
        options: ParseOptions | None = None,
        *,
        on_read: Callable[[int], None] = lambda size: None,
        is_member: bool = False,
    ) -> None:
        self.name, self.is_member = replace_surrogates(name), is_member
        self.options = options or ParseOptions()
        self.sample_bytes = stream.read(SAMPLE_BYTES)
        sample_stream = io.BytesIO(self.sample_bytes)

        def read_chunk(size: int) -> bytes:
            chunk = sample_stream.read(size) or stream.read(size)
            on_read(len(chunk))
            return chunk

        self.bytes = io.BufferedReader(CallbackReader(read_chunk), 1 << 16)
        self.encoding = self.options.encoding or "utf-8-sig"
        #: The header of each column that a generic table reader uses, by the column's role.
        self.used_columns: dict[str, str] = {}

    @cached_property
    def sample(self) -> str:
        """The decoded sample, with U+FFFD for undecodable bytes."""
        return self.sample_bytes.decode(self.encoding, "replace").lstrip("\ufeff")

    @cached_property
    def sample_lines(self) -> list[str]:
        """The complete lines of the sample, or the start of a first line that exceeds it."""
        lines = re.split(r"\r\n|\r|\n", self.sample)
        return lines[:-1] or lines if len(self.sample_bytes) == SAMPLE_BYTES else lines

    def open_text(self) -> IO[str]:
        """Return the whole stream as text. Undecodable bytes become lone surrogates."""
        return io.TextIOWrapper(self.bytes, self.encoding, "surrogateescape")

    def iter_lines(self, *, limit: int = MAX_LINE_LENGTH, skip_long: bool = False) -> Iterator[str]:
        """Yield every line with its line feed, which only the last line can lack.

        A line over `limit` characters raises `TooLargeError` or, with `skip_long`, is replaced by
        `OVERLONG_LINE_MARKER`.
        """
        readline, line_number, last_nonblank_line = self.open_text().readline, 0, 0
        while line := readline(limit + 1):
            line_number += 1
            if not line.isspace():
                last_nonblank_line = line_number
            elif line_number - last_nonblank_line > MAX_BLANK_LINES:
                raise TooLargeError(
                    f"Over {MAX_BLANK_LINES:,} blank lines follow line {last_nonblank_line}"
                )
            if len(line) > limit and line[-1] != "\n":
                if not skip_long:
                    raise TooLargeError(f"Line {line_number} is longer than {limit:,} characters")
                while not line.endswith("\n"):
                    if not (line := readline(MAX_LINE_LENGTH)):
                        raise build_truncation_error(line_number)
                line = OVERLONG_LINE_MARKER + "\n"
            yield line.lstrip("\ufeff")  # concatenated files contain byte-order marks


def replace_surrogates(text: str) -> str:
    """Return `text` with `?` for each lone surrogate, so that it can be encoded as UTF-8."""
    return text.encode(errors="replace").decode()


def build_truncation_error(line_number: int) -> InvalidError:
    """Return the error for a file that ends in the middle of line `line_number`."""
    return InvalidError(f"The file is truncated: it ends in the middle of line {line_number}")
