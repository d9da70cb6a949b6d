"""A history's plays without duplicates, as arrays that the next read can extend."""

from __future__ import annotations

import sqlite3
import time
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from tagaura.catalogue.play_matching import MAX_MATCH_SECONDS
from tagaura.catalogue.play_reader import PlayScope, count_play_rows, iter_play_chunks
from tagaura.core.arrays import Array

ArtistNumbersByRef = Mapping[int, list[int]]


@dataclass(frozen=True)
class DistinctPlays:
    """One element for each play and artist, in chronological order.

    The plays up to `settled_until` are whole chunks that are too old to be duplicated by a new
    play. They were computed from `settled_row_count` stored rows, under `numbers_by_ref`.
    """

    artists: Array = field(default_factory=lambda: np.empty(0, np.int32))
    times: Array = field(default_factory=lambda: np.empty(0, np.int64))
    numbers_by_ref: ArtistNumbersByRef = field(default_factory=dict)
    settled_until: int = -1
    settled_row_count: int = 0

    def is_current(self, db: sqlite3.Connection, listener: int) -> bool:
        """Return whether the settled rows are unchanged. A committed row is never altered."""
        return _count_settled_rows(db, listener, self.settled_until) == self.settled_row_count


def read_distinct_plays(
    db: sqlite3.Connection,
    listener: int,
    numbers_by_ref: ArtistNumbersByRef,
    earlier: DistinctPlays,
) -> DistinctPlays:
    """Return the plays of the listener key, reusing the settled ones of the current `earlier`."""
    if not earlier.numbers_by_ref.items() <= numbers_by_ref.items():
        earlier = DistinctPlays()
    settled_until, row_count = earlier.settled_until, earlier.settled_row_count
    settled = slice(earlier.times.searchsorted(settled_until, side="right"))
    artists, times, chunk_ends = [earlier.artists[settled]], [earlier.times[settled]], []
    for chunk in iter_play_chunks(db, PlayScope(listener, settled_until + 1), numbers_by_ref):
        artists.append(chunk.plays.artists[~chunk.is_duplicate].astype(np.int32))
        times.append(chunk.plays.times[~chunk.is_duplicate])
        chunk_ends.append(chunk.until)
    if old_ends := [end for end in chunk_ends if end + 2 * MAX_MATCH_SECONDS < time.time()]:
        settled_until = old_ends[-1]
        row_count = _count_settled_rows(db, listener, settled_until)
    return DistinctPlays(
        np.concatenate(artists), np.concatenate(times), numbers_by_ref, settled_until, row_count
    )


def _count_settled_rows(db: sqlite3.Connection, listener: int, settled_until: int) -> int:
    """Count the rows up to `settled_until`, and the later ones that can duplicate them."""
    scope = PlayScope(listener, until=settled_until).widen()
    return count_play_rows(db, scope) if settled_until >= 0 else 0
