"""Reading the JSON lines of one archive member, and rejecting a damaged or shrunken member."""

from __future__ import annotations

import io
import tarfile
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, TypeVar

import msgspec

from tagaura.errors import InvalidError
from tagaura.parsing.callback_reader import CallbackReader

from .decompression import DECOMPRESSION_ERRORS, BackgroundDecompressor

Item = TypeVar("Item")

#: A replacement with less than this share of the previous size is rejected.
MIN_SIZE_RATIO = 0.5

#: A line holds every relation of its artist. A longer one is skipped as invalid.
_MAX_LINE_BYTES = 1 << 27
_BUFFER_BYTES = 1 << 19
#: A member is rejected if its invalid lines exceed both this count and this share.
_MAX_INVALID_LINES, _MAX_INVALID_SHARE = 10, 0.01


class RejectedDumpError(InvalidError):
    """The data is truncated, damaged, empty or far smaller than the copy that it would replace."""


def is_tar_header(prefix: bytes) -> bool:
    return prefix[257:262] == b"ustar"


def check_size(description: str, size: int, previous_size: int, unit: str) -> None:
    """Raise `RejectedDumpError` if `size` is 0, or below `MIN_SIZE_RATIO` of `previous_size`."""
    if not size:
        raise RejectedDumpError(f"{description} is empty")
    if size < MIN_SIZE_RATIO * previous_size:
        raise RejectedDumpError(
            f"{description} has {size:,} {unit}, but the copy that it would replace had "
            f"{previous_size:,}; `tagaura download open --force` accepts it"
        )


class MemberReader:
    """Reads the tar member whose path ends with `member_name`, or all of a file that is no tar.

    With `read_to_end`, the rest of the archive is consumed too, which verifies its checksums.
    """

    def __init__(
        self,
        source: BackgroundDecompressor,
        member_name: str,
        *,
        previous_size: int,
        read_to_end: bool,
    ) -> None:
        self._source, self._member_name = source, member_name
        self._previous_size, self._read_to_end = previous_size, read_to_end
        #: Both are final once `decode_lines` is exhausted.
        self.byte_count = self.invalid_line_count = 0

    def decode_lines(self, decode: Callable[[bytes], Item | None]) -> Iterator[Item]:
        """Yield each line's `decode` result unless it is None, skipping invalid lines.

        The iterator raises `RejectedDumpError` at the latest when it is exhausted, so the caller
        must store nothing before that.
        """
        line_count = last_malformed_line = 0
        first_error = ""
        for line_count, line in enumerate(self._iter_lines(), 1):
            self.byte_count += len(line)
            try:
                if (item := decode(line)) is not None:
                    yield item
            except (msgspec.DecodeError, UnicodeError, RecursionError, InvalidError) as error:
                if not line.isspace():
                    self.invalid_line_count += 1
                    first_error = first_error or f"line {line_count:,}: {error}"
                    if not isinstance(error, msgspec.ValidationError | InvalidError):
                        last_malformed_line = line_count
        self._check_size(self.byte_count)
        if last_malformed_line == line_count:
            raise RejectedDumpError(f"{self._member_name} is truncated in line {line_count:,}")
        max_count = min(max(_MAX_INVALID_LINES, _MAX_INVALID_SHARE * line_count), line_count - 1)
        if self.invalid_line_count > max_count:
            raise RejectedDumpError(
                f"{self._member_name} has {self.invalid_line_count:,} invalid lines out of "
                f"{line_count:,} ({first_error})"
            )

    def _iter_lines(self) -> Iterator[bytes]:
        source: Any = self._source
        try:
            if not is_tar_header(source.peek(tarfile.BLOCKSIZE)):
                yield from _split_lines(CallbackReader(source.read))
                return
            with tarfile.open(fileobj=source, mode="r|", bufsize=_BUFFER_BYTES) as archive:
                for member in archive:
                    if member.isfile() and f"/{member.name}".endswith(f"/{self._member_name}"):
                        self._check_size(member.size)
                        yield from _split_lines(archive.extractfile(member))
                        break
                else:
                    raise RejectedDumpError(f"the archive has no member {self._member_name}")
            while self._read_to_end and source.read(_BUFFER_BYTES):
                pass
        except (*DECOMPRESSION_ERRORS, tarfile.TarError) as error:
            raise RejectedDumpError(f"the archive is truncated or damaged ({error})") from None

    def _check_size(self, byte_count: int) -> None:
        check_size(self._member_name, byte_count, self._previous_size, "bytes")


def _split_lines(stream: Any) -> Iterator[bytes]:
    return iter(partial(io.BufferedReader(stream, _BUFFER_BYTES).readline, _MAX_LINE_BYTES), b"")
