"""A limit on the write requests that wait for another server."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from tagaura.errors import UnavailableError

#: Fewer than the write queue's threads, so that a slow music server cannot delay a scrobble.
_slots = threading.BoundedSemaphore(2)


@contextmanager
def limit_outbound_requests() -> Iterator[None]:
    """Occupy one of this process's slots, or raise `UnavailableError` if none is free."""
    if not _slots.acquire(blocking=False):
        raise UnavailableError("Other requests are waiting for a music server; try again shortly.")
    try:
        yield
    finally:
        _slots.release()
