"""A binary file object whose bytes come from a function."""

from __future__ import annotations

import io
from collections.abc import Callable
from typing import Any


class CallbackReader(io.RawIOBase):
    """Adapts `read_chunk(size)`, which returns at most `size` bytes, to `io.BufferedReader`."""

    def __init__(self, read_chunk: Callable[[int], bytes]) -> None:
        self._read_chunk = read_chunk

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        chunk = self._read_chunk(len(buffer))
        buffer[: len(chunk)] = chunk
        return len(chunk)
