"""Admission control: a FIFO request queue with a thread pool and queue-time load shedding."""

from __future__ import annotations

import asyncio
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple, TypeVar

from tagaura.errors import UnavailableError

ResultT = TypeVar("ResultT")

#: A call that has run for this long no longer counts towards a queue's `concurrency`.
SLOW_CALL_SECONDS = 0.02
_POLL_INTERVAL_SECONDS = 0.005


class OverloadError(UnavailableError):
    """A request was shed before its handler started."""

    def __init__(self) -> None:
        super().__init__(
            "The server is too busy, and has done nothing with this request. Try again."
        )


class _PendingCall(NamedTuple):
    deadline: float
    function: Callable[[], Any]
    future: asyncio.Future[Any]


class RequestQueue:
    """Runs blocking calls from one event loop on threads, in order of arrival.

    Threads share the GIL, so only `concurrency` fast calls run at once. More threads start, up to
    `max_threads`, while running calls are slow. A call that has not started within `timeout`
    seconds of `clock` is shed.
    """

    def __init__(
        self,
        *,
        concurrency: int,
        max_threads: int,
        timeout: float,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._concurrency, self._max_threads = concurrency, max_threads
        self._timeout, self._clock = timeout, clock
        self._executor = ThreadPoolExecutor(max_threads, "request")
        self._pending: deque[_PendingCall] = deque()
        #: For each active thread, keyed by its slot, the time at which its current call started.
        self._start_times: dict[object, float] = {}
        self._lock = threading.Lock()
        self._is_poll_scheduled = False

    def submit(self, function: Callable[[], ResultT]) -> asyncio.Future[ResultT]:
        """Enqueue `function`. The future raises `OverloadError` if the call is shed."""
        loop = asyncio.get_running_loop()
        future = loop.create_future()
        self._pending.append(_PendingCall(self._clock() + self._timeout, function, future))
        self._dispatch(loop)
        return future

    def _dispatch(self, loop: asyncio.AbstractEventLoop) -> None:
        """Shed expired calls and start a thread if there is capacity. Repeats while calls wait."""
        now = self._clock()
        with self._lock:
            while self._pending and self._pending[0].deadline < now:
                self._pending.popleft().future.set_exception(OverloadError())
            slot = object()
            call = self._take_next_call(slot, now)
        if call:
            self._executor.submit(self._drain, loop, slot, call)
        if self._pending and not self._is_poll_scheduled:
            self._is_poll_scheduled = True
            loop.call_later(_POLL_INTERVAL_SECONDS, self._poll, loop)

    def _poll(self, loop: asyncio.AbstractEventLoop) -> None:
        self._is_poll_scheduled = False
        self._dispatch(loop)

    def _take_next_call(self, slot: object, now: float) -> _PendingCall | None:
        """Give the oldest call to `slot` if there is capacity, else free `slot`. Needs the lock."""
        self._start_times.pop(slot, None)
        if not self._pending or len(self._start_times) >= self._max_threads:
            return None
        fast_count = sum(now - start < SLOW_CALL_SECONDS for start in self._start_times.values())
        if fast_count >= self._concurrency:
            return None
        self._start_times[slot] = now
        return self._pending.popleft()

    def _drain(
        self, loop: asyncio.AbstractEventLoop, slot: object, call: _PendingCall | None
    ) -> None:
        """Run `call` and then further pending calls, without waiting for the event loop."""
        while call:
            try:
                loop.call_soon_threadsafe(call.future.set_result, call.function())
            except Exception as error:
                loop.call_soon_threadsafe(call.future.set_exception, error)
            with self._lock:
                call = self._take_next_call(slot, self._clock())
