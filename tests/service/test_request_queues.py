"""`RequestQueue` with real threads and an injected clock."""

import asyncio
from functools import partial
from threading import Event

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tagaura.service.server.request_queues import SLOW_CALL_SECONDS, OverloadError, RequestQueue

TIMEOUT = 3


class QueueDriver:
    """A queue whose clock is the attribute `now`, and whose calls block until released."""

    def __init__(self, concurrency=1, max_threads=3):
        self.now, self.started, self.release_event = 0, [], Event()
        self.queue = RequestQueue(
            concurrency=concurrency,
            max_threads=max_threads,
            timeout=TIMEOUT,
            clock=lambda: self.now,
        )

    def submit_blocking(self, number):
        return self.queue.submit(partial(self._block, number))

    async def wait_for_started(self, count):
        async with asyncio.timeout(60):
            while len(self.started) < count:
                await asyncio.sleep(0.001)

    def _block(self, number):
        self.started.append(number)
        assert self.release_event.wait(60)
        return number


def test_queue_fast_calls_run_in_arrival_order():
    async def run_scenario():
        driver = QueueDriver()
        futures = [driver.submit_blocking(number) for number in range(50)]
        driver.release_event.set()
        assert await asyncio.gather(*futures) == driver.started == list(range(50))

    asyncio.run(run_scenario())


def test_queue_slow_call_does_not_delay_the_next():
    async def run_scenario():
        driver = QueueDriver()
        slow, fast = driver.submit_blocking(0), driver.queue.submit(lambda: "done")
        driver.now += SLOW_CALL_SECONDS
        assert await fast == "done"
        assert not slow.done()
        driver.release_event.set()
        await slow

    asyncio.run(run_scenario())


@settings(max_examples=15, deadline=None)
@given(max_threads=st.integers(1, 4), excess_count=st.integers(1, 30))
def test_queue_past_max_threads_sheds_exactly_the_unstarted_calls(max_threads, excess_count):
    async def run_scenario():
        driver = QueueDriver(max_threads=max_threads)
        futures = [driver.submit_blocking(number) for number in range(max_threads + excess_count)]
        for count in range(1, max_threads + 1):
            await driver.wait_for_started(count)
            driver.now += 2 * SLOW_CALL_SECONDS
        driver.now += TIMEOUT
        for future in futures[max_threads:]:
            with pytest.raises(OverloadError):
                await future
        driver.release_event.set()
        results = await asyncio.gather(*futures[:max_threads])
        assert results == driver.started == list(range(max_threads))
        assert await driver.queue.submit(lambda: "recovered") == "recovered"

    asyncio.run(run_scenario())


def test_queue_failing_call_raises_and_frees_its_thread():
    async def run_scenario():
        queue = QueueDriver(max_threads=1).queue
        with pytest.raises(ZeroDivisionError):
            await queue.submit(lambda: 1 / 0)
        assert await queue.submit(lambda: 1) == 1

    asyncio.run(run_scenario())
