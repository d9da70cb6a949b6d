"""Thread-based parallelism, for code that releases the GIL: numpy, scipy, compiled loops and I/O.

Work is partitioned by the data alone, so results do not depend on the number of cores.
"""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

#: Rows per block in `map_row_blocks`: few enough that temporary arrays fit in the CPU cache.
BLOCK_ROWS = 5_000


def count_usable_cores() -> int:
    """Return the size of the process's CPU affinity set, or the CPU count if there is none."""
    get_affinity = getattr(os, "sched_getaffinity", None)
    return len(get_affinity(0)) if get_affinity else os.cpu_count() or 1


def map_bounded(
    function: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Iterator[Result]:
    """Yield the results in order, with at most `2 * threads + 1` items submitted and unread."""
    futures = deque[Future[Result]]()
    with ThreadPoolExecutor(threads) as pool:
        for item in items:
            futures.append(pool.submit(function, item))
            if len(futures) > 2 * threads:
                yield futures.popleft().result()
        yield from (future.result() for future in futures)


def map_in_threads(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Return the results in order, using one thread per core. A single item needs no thread."""
    items = list(items)
    if len(items) == 1:
        return [function(items[0])]
    with ThreadPoolExecutor(count_usable_cores()) as pool:
        return list(pool.map(function, items))


def map_row_blocks(function: Callable[[slice], Result], row_count: int) -> list[Result]:
    """Call `function` in threads on consecutive slices of `BLOCK_ROWS` rows, at least once."""
    starts = range(0, max(row_count, 1), BLOCK_ROWS)
    blocks = [slice(start, min(start + BLOCK_ROWS, row_count)) for start in starts]
    return map_in_threads(function, blocks)


def run_concurrently(
    foreground: Callable[[], Item], background: Callable[[], Result]
) -> tuple[Item, Result]:
    """Return both results. `foreground` runs in this thread, and may use its SQLite connection."""
    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(background)
        return foreground(), future.result()
