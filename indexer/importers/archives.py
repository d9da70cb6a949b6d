"""Streaming access to an input path: a plain or compressed file, an archive or a directory.

Nothing is extracted under its own name, so member names cannot traverse paths.
"""

from __future__ import annotations

import bz2
import gzip
import lzma
import re
import shutil
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, Any

from tagaura.errors import InvalidError, TooLargeError
from tagaura.parsing.text_stream import ParseOptions, TextStream

from .workbooks import WORKBOOK_MEMBER, iter_sheets

MAX_MEMBERS = 10_000
MAX_UNCOMPRESSED_BYTES = 200 << 30
#: The decompression-bomb limit, applied above `_RATIO_CHECK_MIN_BYTES` of output.
MAX_COMPRESSION_RATIO = 500
_RATIO_CHECK_MIN_BYTES = 16 << 20

_DECOMPRESSORS: dict[bytes, Callable[[Any], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"\xfd7zXZ\x00": lzma.open,
    rb"BZh[1-9]1AY&SY": bz2.open,
}
_CORRUPTION_ERRORS = (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError)
_HIDDEN_PATH = re.compile(r"(^|/)(\.(?!scrobbler)[^/.]|__MACOSX/|~\$)")

BytesReadCallback = Callable[[float, float | None], None]


class InputContainer:
    """The text streams of one path, with limits on member count and uncompressed size.

    `on_progress` is called with the bytes read and the total (None if unknown).
    """

    def __init__(
        self,
        path: Path,
        options: ParseOptions,
        on_progress: BytesReadCallback,
        exit_stack: ExitStack,
    ) -> None:
        self._path, self._options, self._on_progress = path, options, on_progress
        self._uncompressed_bytes = 0
        self._file: IO[bytes] | None = None
        self._stream: TextStream | None = None
        self._workbook: IO[bytes] | None = None
        #: An opener for each member of a zip or directory. A tar has only sequential access.
        self.members: dict[str, Callable[[], IO[bytes]]] = {}
        #: The only stream, if the path is neither an archive nor a directory.
        self.single_stream: TextStream | None = None
        if path.is_dir():
            files = sorted(islice(filter(Path.is_file, path.rglob("*")), MAX_MEMBERS + 1))
            _check_member_count(len(files))
            self._size_on_disk = self._total_bytes = sum(file.stat().st_size for file in files)
            self._register_members(
                {file.relative_to(path).as_posix(): partial(_open_binary, file) for file in files}
            )
            return
        file = exit_stack.enter_context(path.open("rb"))
        self._size_on_disk = self._total_bytes = path.stat().st_size
        if file.peek(4)[:4] in (b"PK\x03\x04", b"PK\x05\x06"):
            self._register_zip_members(exit_stack.enter_context(zipfile.ZipFile(file)))
            if WORKBOOK_MEMBER in self.members:
                self.members, self._workbook = {}, file
            return
        self._file = file if file.seekable() else None
        self._stream = self._open_stream(path.name, file, options, is_member=False)
        if self._stream.sample_bytes[257:263] not in (b"ustar\0", b"ustar "):
            self.single_stream = self._stream

    @contextmanager
    def open_member(self, member: str, encoding: str | None = None) -> Iterator[TextStream]:
        """Open one of `members`. `encoding` applies unless the parse options name one."""
        options = replace(self._options, encoding=self._options.encoding or encoding)
        with self.members[member]() as stream:
            yield self._open_stream(f"{self._path.name}/{member}", stream, options, is_member=True)

    def iter_streams(self) -> Iterator[TextStream]:
        """Yield every stream. Each is readable only until the next is requested."""
        for member in self.members:
            with self.open_member(member) as stream:
                yield from self._expand_member(stream)
        if self._workbook:
            yield from iter_sheets(
                self._path.name, self._workbook, self._options, self._count_bytes_read
            )
        elif self.single_stream:
            yield self.single_stream
        elif self._stream:
            yield from self._iter_tar_members(self._stream)

    def _expand_member(self, stream: TextStream) -> Iterator[TextStream]:
        """Yield the sheets of a member that is a workbook, or else the member itself."""
        if not (stream.name.lower().endswith(".xlsx") and stream.sample_bytes.startswith(b"PK")):
            yield stream
            return
        with tempfile.TemporaryFile() as file:  # a workbook needs random access
            shutil.copyfileobj(stream.bytes, file)
            with zipfile.ZipFile(file) as archive:
                self._count_bytes_read(sum(member.file_size for member in archive.infolist()))
            yield from iter_sheets(
                stream.name, file, self._options, self._count_bytes_read, is_member=True
            )

    def _iter_tar_members(self, tar_stream: TextStream) -> Iterator[TextStream]:
        """Yield the regular, non-hidden files of a tar, then verify that it is complete."""
        with tarfile.open(fileobj=tar_stream.bytes, mode="r|", bufsize=1 << 16) as archive:
            for count, member in enumerate(archive, 1):
                _check_member_count(count)
                if member.issparse():
                    raise InvalidError(f"{member.name} is a sparse file, which cannot be imported")
                stream = archive.extractfile(member) if member.isfile() else None
                if stream and not _HIDDEN_PATH.search(member.name):
                    name = f"{self._path.name}/{member.name}"
                    yield from self._expand_member(
                        TextStream(name, stream, self._options, is_member=True)
                    )
            # tarfile mistakes truncation between members for the end, so check for the zero block.
            tar_stream.bytes.read(tarfile.BLOCKSIZE)
            if self._uncompressed_bytes < archive.offset + tarfile.BLOCKSIZE:
                raise EOFError("the archive has no end-of-archive block")
        # read to the end, where the decompressor verifies its checksum
        while tar_stream.bytes.read(1 << 16):
            pass

    def _register_zip_members(self, archive: zipfile.ZipFile) -> None:
        """Fill `members` from a zip's directory, after checking its limits and methods."""
        files = [member for member in archive.infolist() if not member.filename.endswith("/")]
        _check_member_count(len(files))
        if any(member.flag_bits & 1 for member in files):
            raise InvalidError("The zip is encrypted. Extract it and import the directory")
        # With other compression methods, zipfile does not bound the output of one read.
        if {member.compress_type for member in files} - {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
            raise InvalidError(
                "The zip has an unsupported compression method. Extract it and import the directory"
            )
        self._total_bytes = sum(member.file_size for member in files)
        self._check_uncompressed_size(self._total_bytes)
        self._register_members({member.filename: partial(archive.open, member) for member in files})

    def _register_members(self, members: dict[str, Callable[[], IO[bytes]]]) -> None:
        """Set `members`, leaving out dotfiles and macOS metadata."""
        self.members = {
            name: opener for name, opener in members.items() if not _HIDDEN_PATH.search(name)
        }

    def _open_stream(
        self, name: str, stream: Any, options: ParseOptions, *, is_member: bool
    ) -> TextStream:
        """Wrap a binary `stream`, decompressing it if it starts with a known magic number."""
        prefix = stream.peek(10)
        for magic, decompress in _DECOMPRESSORS.items():
            if re.match(magic, prefix):
                stream = decompress(stream)
        return TextStream(
            name, stream, options, on_read=self._count_bytes_read, is_member=is_member
        )

    def _count_bytes_read(self, size: int) -> None:
        """Add `size` to the uncompressed total, enforce the limits and report progress."""
        self._uncompressed_bytes += size
        self._check_uncompressed_size(self._uncompressed_bytes)
        self._on_progress(
            self._file.tell() if self._file else self._uncompressed_bytes, self._total_bytes or None
        )

    def _check_uncompressed_size(self, size: int) -> None:
        """Raise `TooLargeError` if `size` exceeds the absolute or the compression-ratio limit."""
        if size > MAX_UNCOMPRESSED_BYTES:
            raise TooLargeError(f"It unpacks to more than {MAX_UNCOMPRESSED_BYTES >> 30} GiB")
        compressed_size = self._file.tell() if self._file else self._size_on_disk
        if compressed_size and size > max(
            _RATIO_CHECK_MIN_BYTES, MAX_COMPRESSION_RATIO * compressed_size
        ):
            raise TooLargeError(f"It unpacks to more than {MAX_COMPRESSION_RATIO} times its size")


@contextmanager
def open_container(
    path: Path, options: ParseOptions, on_progress: BytesReadCallback
) -> Iterator[InputContainer]:
    """Open `path`. Within the context, I/O and decompression errors become `InvalidError`."""
    with translate_read_errors(), ExitStack() as exit_stack:
        yield InputContainer(path, options, on_progress, exit_stack)


@contextmanager
def translate_read_errors() -> Iterator[None]:
    """Re-raise I/O, decompression and decoding errors as `InvalidError`."""
    try:
        yield
    except (*_CORRUPTION_ERRORS, NotImplementedError) as error:
        raise InvalidError(f"The file is truncated or damaged ({error})") from None
    except UnicodeError as error:
        raise InvalidError(f"The text cannot be decoded ({error}). Check --encoding") from None
    except OSError as error:
        raise InvalidError(error.strerror or f"The file is damaged ({error})") from None


def _open_binary(path: Path) -> IO[bytes]:
    return path.open("rb")


def _check_member_count(count: int) -> None:
    if count > MAX_MEMBERS:
        raise TooLargeError(f"It holds more than {MAX_MEMBERS:,} files")
