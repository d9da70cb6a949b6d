"""A process pool for segment tasks, which bounds the number of tasks held in memory."""

from __future__ import annotations

import gc
import math
import multiprocessing
import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from typing import Any

from tagaura.core.parallel import count_usable_cores
from tagaura.core.progress import Report
from tagaura.errors import UnavailableError

SegmentTask = tuple[Callable[..., None], tuple[Any, ...]]

#: Below this many documents, starting processes takes longer than analysing in this one.
MIN_PARALLEL_DOCUMENTS = 2_000


class SegmentProcessPool:
    """Runs tasks in lazily spawned processes. A `process_count` of 0 means one per core."""

    def __init__(self, process_count: int, report: Report) -> None:
        self._process_count = process_count or count_usable_cores()
        self._report = report
        self._executor: ProcessPoolExecutor | None = None

    def close(self) -> None:
        if self._executor:
            self._executor.shutdown(cancel_futures=True)

    def choose_task_count(self, document_count: int, max_task_size: int) -> int:
        """Return a multiple of the process count that keeps tasks within `max_task_size`."""
        if document_count < MIN_PARALLEL_DOCUMENTS:
            return min(document_count, 1)
        process_count = min(self._process_count, 2 * document_count // MIN_PARALLEL_DOCUMENTS)
        return process_count * math.ceil(document_count / max_task_size / process_count)

    def run_tasks(
        self, stage: str, document_count: int, tasks: Iterable[tuple[SegmentTask, int]]
    ) -> None:
        """Run the (task, document count) pairs to completion, reporting progress under `stage`.

        `tasks` is consumed lazily, at most one ahead of the processes.
        """
        done_count = 0
        running: dict[Future[None], int] = {}

        def wait_for_tasks(max_running: int) -> None:
            nonlocal done_count
            while len(running) > max_running:
                for future in wait(running, timeout=0.5, return_when=FIRST_COMPLETED).done:
                    future.result()
                    done_count += running.pop(future)
                self._report(stage, done_count, document_count)

        try:
            for (function, arguments), task_size in tasks:
                self._report(stage, done_count, document_count)
                if document_count < MIN_PARALLEL_DOCUMENTS or self._process_count == 1:
                    function(*arguments)
                    done_count += task_size
                else:
                    running[self._get_executor().submit(function, *arguments)] = task_size
                    wait_for_tasks(self._process_count)
            wait_for_tasks(0)
        except BrokenProcessPool:
            raise UnavailableError(
                "An indexing process died, possibly out of memory; try a lower `index_workers`."
            ) from None

    def _get_executor(self) -> ProcessPoolExecutor:
        """Return the executor, creating it on first use."""
        if self._executor is None:
            context = multiprocessing.get_context("spawn")
            self._executor = ProcessPoolExecutor(
                self._process_count, context, initializer=_initialise_worker
            )
        return self._executor


def _initialise_worker() -> None:
    """Make garbage collection rare, and terminate this process if its parent dies."""
    # Analysis allocates millions of acyclic objects, which frequent collections would rescan.
    gc.set_threshold(500_000)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
