"""Decompressing xz or zstd on a background thread, which overlaps with the caller's parsing."""

from __future__ import annotations

import lzma
import threading
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, suppress
from itertools import chain
from queue import Empty, Full, Queue
from typing import Any

from tagaura.core.compression import zstd

DECOMPRESSION_ERRORS = (EOFError, lzma.LZMAError, zstd.ZstdError)
#: The size of a chunk of compressed input. Each call to a decompressor waits for the GIL several
#: times, so the 8 KiB reads of `lzma.open` would leave the thread idle while the caller parses.
INPUT_CHUNK_BYTES = 1 << 21

_DECOMPRESSOR_BY_MAGIC: dict[bytes, Callable[[], Any]] = {
    b"\xfd7zX": lzma.LZMADecompressor,
    b"\x28\xb5\x2f\xfd": zstd.ZstdDecompressor,
}
_MAGIC_LENGTH = 4
_MAX_OUTPUT_BYTES = 1 << 24
_QUEUE_LENGTH = 4
_POLL_SECONDS = 0.1


def decompress_chunks(
    chunks: Iterator[bytes], max_output_bytes: int = _MAX_OUTPUT_BYTES
) -> Iterator[bytes]:
    """Yield the content of concatenated xz or zstd streams. Other input passes through unchanged.

    Raise `EOFError` if the input ends inside a stream.
    """
    prefix = b""
    while len(prefix) < _MAGIC_LENGTH and (chunk := next(chunks, b"")):
        prefix += chunk
    if not (create_decompressor := _DECOMPRESSOR_BY_MAGIC.get(prefix[:_MAGIC_LENGTH])):
        yield from chain([prefix], chunks)
        return
    decompressor = create_decompressor()
    for data in chain([prefix], chunks):
        while data or not (decompressor.eof or decompressor.needs_input):
            if decompressor.eof:
                decompressor = create_decompressor()
            yield decompressor.decompress(data, max_output_bytes)
            data = decompressor.unused_data if decompressor.eof else b""
    if not decompressor.eof:
        raise EOFError("the compressed stream ends early")


class BackgroundDecompressor:
    """A file-like reader of the decompressed `chunks`, which a daemon thread consumes and closes.

    `on_progress` runs on the reader's thread with the count of input bytes consumed, also while it
    waits, and may raise to cancel. An exception of the background thread is raised only after all
    earlier output has been read.
    """

    def __init__(self, chunks: Generator[bytes], on_progress: Callable[[int], None]) -> None:
        self._on_progress, self._input_byte_count = on_progress, 0
        self._queue = Queue[bytes | Exception](_QUEUE_LENGTH)
        self._is_closed = self._is_exhausted = False
        self._chunk, self._offset = b"", 0
        threading.Thread(target=self._fill_queue, args=[chunks], daemon=True).start()

    def close(self) -> None:
        """Stop the thread after its current chunk. It is not joined, as a socket may block it."""
        self._is_closed = True

    def peek(self, size: int) -> bytes:
        """Return the next `size` bytes, or fewer at the end, without consuming them."""
        while len(self._chunk) - self._offset < size and not self._is_exhausted:
            self._chunk, self._offset = self._chunk[self._offset :] + self._dequeue_chunk(), 0
        return self._chunk[self._offset : self._offset + size]

    def read(self, size: int) -> bytes:
        """Return up to `size` bytes. The result is empty only at the end of the input."""
        self.peek(1)
        data = self._chunk[self._offset : self._offset + size]
        self._offset += len(data)
        return data

    def _dequeue_chunk(self) -> bytes:
        """Wait for the next output chunk, which is empty at the end of the input."""
        while True:
            self._on_progress(self._input_byte_count)
            try:
                item = self._queue.get(timeout=_POLL_SECONDS)
            except Empty:
                continue
            if isinstance(item, Exception):
                raise item
            self._is_exhausted = not item
            return item

    def _fill_queue(self, chunks: Generator[bytes]) -> None:
        def count_input_bytes() -> Iterator[bytes]:
            for chunk in chunks:
                self._input_byte_count += len(chunk)
                yield chunk

        try:
            with closing(chunks):
                for output in decompress_chunks(count_input_bytes()):
                    if self._is_closed:
                        return
                    if output:
                        self._enqueue_item(output)
            self._enqueue_item(b"")
        except Exception as error:
            self._enqueue_item(error)

    def _enqueue_item(self, item: bytes | Exception) -> None:
        while not self._is_closed:
            with suppress(Full):
                return self._queue.put(item, timeout=_POLL_SECONDS)
        return None
