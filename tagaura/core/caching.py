"""A cache for values that are cheaper to compute in batches."""

from __future__ import annotations

import threading
from collections import OrderedDict
from collections.abc import Callable, Iterable, Sequence
from itertools import compress, repeat
from operator import is_
from typing import Any, Generic, TypeVar

Key = TypeVar("Key")
Value = TypeVar("Value")


class BatchCache(Generic[Key, Value]):
    """A thread-safe cache of at most `max_size` values, none of which may be None.

    Eviction is FIFO, so a hit changes nothing and takes no lock.
    """

    def __init__(self, max_size: int) -> None:
        # A hit in cachetools' FIFOCache is a Python call, and a ranking makes about a hundred.
        self._entries, self._max_size = OrderedDict[Key, Value](), max_size
        self._lock = threading.Lock()

    def get_many(
        self, keys: Sequence[Key], compute_values: Callable[[list[Key]], Iterable[Value]]
    ) -> list[Value]:
        """Return the value of each key. One call of `compute_values` supplies all missing ones."""
        values: list[Any] = list(map(self._entries.get, keys))  # each read is atomic
        missing_keys = list(dict.fromkeys(compress(keys, map(is_, values, repeat(None)))))
        if not missing_keys:
            return values
        new_values = dict(zip(missing_keys, compute_values(missing_keys), strict=True))
        if len(new_values) <= self._max_size:
            with self._lock:
                self._entries.update(new_values)
                while len(self._entries) > self._max_size:
                    self._entries.popitem(last=False)
        return list(map(new_values.get, keys, values))
