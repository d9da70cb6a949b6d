"""Reading request bodies on the event loop, within limits on time and memory."""

from __future__ import annotations

import asyncio
import math
from collections.abc import AsyncIterable

from tagaura.errors import TagauraError, TooLargeError

from .request_queues import OverloadError

#: A body may fall at most `timeout` seconds behind this average rate.
MIN_BYTES_PER_SECOND = 16_384
#: A worker buffers at most this many times the largest body.
BUFFERED_BODY_COUNT = 4
#: The time that incomplete bodies get once the server is stopping.
SHUTDOWN_GRACE_SECONDS = 1


class BodyTimeoutError(TagauraError):
    """A request's body stalled or arrived too slowly."""

    status = 408


class BodyReader:
    """Buffers the bodies of one worker's requests, so that no thread waits for a client.

    A body has at most `max_bytes`, and may pause for at most `timeout` seconds. When the buffered
    bodies exceed the memory budget, the largest incomplete one is evicted, so stalled uploads
    cannot displace small queries.
    """

    def __init__(self, *, max_bytes: int, timeout: float) -> None:
        self._max_bytes, self._timeout = max_bytes, timeout
        self._free_bytes = BUFFERED_BODY_COUNT * max_bytes
        self._incomplete: dict[asyncio.Timeout, bytearray] = {}
        self._shutdown_deadline = math.inf

    async def read(self, chunks: AsyncIterable[bytes], content_length: int | None) -> bytes:
        """Return the whole body, which counts against the memory budget until `release`.

        Raises `TooLargeError`, `BodyTimeoutError`, or `OverloadError` if the body is evicted.
        """
        self._check_size(content_length or 0)
        clock, buffer = asyncio.get_running_loop().time, bytearray()
        start = clock()
        timer = asyncio.timeout_at(min(start + self._timeout, self._shutdown_deadline))
        self._incomplete[timer] = buffer
        try:
            async with timer:
                async for chunk in chunks:
                    if timer not in self._incomplete:
                        break
                    self._check_size(len(buffer) + len(chunk))
                    buffer += chunk
                    self._free_bytes -= len(chunk)
                    while self._free_bytes < 0:
                        self._evict_largest()
                    if timer not in self._incomplete or len(buffer) == content_length:
                        break
                    due = min(clock(), start + len(buffer) / MIN_BYTES_PER_SECOND)
                    timer.reschedule(min(due + self._timeout, self._shutdown_deadline))
        except TimeoutError:
            pass
        finally:
            is_evicted = self._incomplete.pop(timer, None) is None
            self._free_bytes += len(buffer)
        if is_evicted:
            raise OverloadError
        if timer.expired():
            raise BodyTimeoutError(
                f"The body did not arrive in time (`body_seconds` is {self._timeout:g})."
                if self._shutdown_deadline == math.inf
                else "The body did not arrive before the server stopped."
            )
        self._free_bytes -= len(buffer)
        return bytes(buffer)

    def release(self, body: bytes) -> None:
        """Return the size of a body from `read` to the memory budget."""
        self._free_bytes += len(body)

    def begin_shutdown(self) -> None:
        """Expire every incomplete body within `SHUTDOWN_GRACE_SECONDS`."""
        deadline = asyncio.get_running_loop().time() + SHUTDOWN_GRACE_SECONDS
        self._shutdown_deadline = min(self._shutdown_deadline, deadline)
        for timer in self._incomplete:
            if not timer.expired():
                timer.reschedule(self._shutdown_deadline)

    def _evict_largest(self) -> None:
        """Discard the largest incomplete body, and wake its `read` by expiring its timer."""
        timer, buffer = max(self._incomplete.items(), key=lambda item: len(item[1]))
        del self._incomplete[timer]
        self._free_bytes += len(buffer)
        buffer.clear()
        if not timer.expired():
            timer.reschedule(0)

    def _check_size(self, byte_count: int) -> None:
        if byte_count > self._max_bytes:
            megabytes = self._max_bytes >> 20
            raise TooLargeError(f"The body is larger than {megabytes} MB (`max_body_mb`).")
