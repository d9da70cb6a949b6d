"""Per-service request queues, which batch keys and send the highest-priority batch first.

Coroutines enqueue a key and await its value. Only the blocking request runs on another thread.
"""

from __future__ import annotations

import asyncio
import heapq
import time
from collections.abc import Awaitable, Callable, Hashable, Mapping
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, TypeVar

from tagaura.http_client import HttpClient
from tagaura.http_responses import FetchError, RefusedError, TransientError

Key = TypeVar("Key", bound=Hashable)
Value = TypeVar("Value")

#: Circuit breaker: after this many consecutive failures, a queue sends nothing more in this run.
MAX_CONSECUTIVE_FAILURES = 5


@dataclass
class CrawlTaskContext:
    priority: float
    has_sent_request: bool = False


#: The crawl task that the running coroutine belongs to. Child asyncio tasks inherit it.
CURRENT_TASK_CONTEXT: ContextVar[CrawlTaskContext] = ContextVar("crawl_task_context")


@dataclass
class _PendingRequest:
    enqueued_time: float
    priority: float = 0
    futures: list[asyncio.Future[Any]] = field(default_factory=list)


@dataclass
class _BatchQueue:
    fetch: Callable[[list[Any]], Mapping[Any, Any]]
    batch_size: int
    pending: dict[Any, _PendingRequest] = field(default_factory=dict)
    failure_count: int = 0
    permanent_error: FetchError | None = None

    def select_next_batch(self) -> list[Any]:
        """Drop cancelled requests, and return the `batch_size` keys of highest priority."""
        for key, request in list(self.pending.items()):
            if all(future.done() for future in request.futures):
                del self.pending[key]
        return heapq.nlargest(
            self.batch_size, self.pending, key=lambda key: self.pending[key].priority
        )


class RequestBatcher:
    """The request queues of one `HttpClient`, one for each registered fetch function.

    While `pacing_batcher`, the crawl's bottleneck, has pending requests, an incomplete batch waits
    up to `batch_delay` seconds for more keys.
    """

    def __init__(
        self,
        client: HttpClient,
        *,
        pacing_batcher: RequestBatcher | None = None,
        batch_delay: float = 0,
    ) -> None:
        self.client, self._pacing_batcher, self._batch_delay = client, pacing_batcher, batch_delay
        self._queues: list[_BatchQueue] = []
        self._enqueued_event = asyncio.Event()

    @property
    def has_pending_requests(self) -> bool:
        return any(queue.pending for queue in self._queues)

    @property
    def has_permanent_error(self) -> bool:
        return any(queue.permanent_error for queue in self._queues)

    def register_single(self, fetch: Callable[[Key], Value]) -> Callable[[Key], Awaitable[Value]]:
        """Like `register_batch`, for a blocking `fetch` that takes one key."""
        enqueue_key: Any = self.register_batch(lambda keys: {keys[0]: fetch(keys[0])}, batch_size=1)
        return enqueue_key  # type: ignore[no-any-return]

    def register_batch(
        self, fetch: Callable[[list[Key]], Mapping[Key, Value]], *, batch_size: int
    ) -> Callable[[Key], Awaitable[Value | None]]:
        """Add a queue for the blocking `fetch`, which takes up to `batch_size` keys.

        Return a coroutine function that gives one key's value, or None if `fetch` omits the key.
        """
        queue = _BatchQueue(fetch, batch_size)
        self._queues.append(queue)

        async def enqueue_key(key: Key) -> Value | None:
            task_context = CURRENT_TASK_CONTEXT.get()
            task_context.has_sent_request = True
            future: asyncio.Future[Value | None] = asyncio.get_running_loop().create_future()
            request = queue.pending.setdefault(key, _PendingRequest(time.monotonic()))
            request.priority = max(request.priority, task_context.priority)
            request.futures.append(future)
            self._enqueued_event.set()
            return await future

        return enqueue_key

    async def process_requests(self) -> None:
        """Execute ready batches, the highest total priority first, until cancelled."""
        while True:
            self._enqueued_event.clear()
            if batches := self._get_ready_batches():
                await self._execute_batch(*max(batches, key=_sum_priorities))
                continue
            timeout = min(self._batch_delay / 4, 0.1) if self.has_pending_requests else None
            with suppress(TimeoutError):
                async with asyncio.timeout(timeout):
                    await self._enqueued_event.wait()

    def _get_ready_batches(self) -> list[tuple[_BatchQueue, list[Any]]]:
        """Return each queue's next batch, if it is full or has waited for the batch delay."""
        should_delay = self._pacing_batcher and self._pacing_batcher.has_pending_requests
        cutoff_time = time.monotonic() - (self._batch_delay if should_delay else 0)
        return [
            (queue, keys)
            for queue in self._queues
            if (keys := queue.select_next_batch())
            if len(keys) == queue.batch_size
            or min(queue.pending[key].enqueued_time for key in keys) <= cutoff_time
        ]

    async def _execute_batch(self, queue: _BatchQueue, keys: list[Any]) -> None:
        """Fetch `keys`, and resolve their futures with the values or with a `FetchError`.

        Any other exception is a programming error, and propagates to end the crawl.
        """
        values: Mapping[Any, Any] = {}
        if not (failure := queue.permanent_error):
            try:
                values = await asyncio.to_thread(queue.fetch, keys)
                queue.failure_count = 0
            except FetchError as error:
                failure = error
                queue.failure_count += isinstance(error, TransientError)
                if (
                    isinstance(error, RefusedError)
                    or queue.failure_count >= MAX_CONSECUTIVE_FAILURES
                ):
                    queue.permanent_error = error
        for key in keys:
            for future in queue.pending.pop(key).futures:
                if future.done():
                    continue
                if failure:
                    future.set_exception(type(failure)(str(failure)))
                else:
                    future.set_result(values.get(key))


def _sum_priorities(batch: tuple[_BatchQueue, list[Any]]) -> float:
    queue, keys = batch
    return sum(queue.pending[key].priority for key in keys)


async def gather_all(*awaitables: Awaitable[Value]) -> list[Value]:
    """Await all concurrently, and raise only when all have finished.

    Any other exception takes precedence over a `FetchError`.
    """
    results = await asyncio.gather(*awaitables, return_exceptions=True)
    if errors := [result for result in results if isinstance(result, BaseException)]:
        raise min(errors, key=lambda error: isinstance(error, FetchError))
    return [result for result in results if not isinstance(result, BaseException)]
