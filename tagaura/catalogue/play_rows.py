"""One play as a source reports it, and its rows in `plays`."""

from __future__ import annotations

import sqlite3
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import chain

import xxhash
from msgspec import Struct

from tagaura.catalogue.database import IS_COMMITTED
from tagaura.domain.artist_names import make_name_key
from tagaura.domain.credits import Credit, strip_title_note

MAX_DURATION_SECONDS = 6 * 3_600
#: One statement for many rows takes less time than one for each.
_ROWS_PER_STATEMENT = 100
_INSERT = "INSERT OR IGNORE INTO plays VALUES {}"
_INSERT_IF_NEW = (
    "INSERT OR IGNORE INTO plays SELECT * FROM (VALUES {}) WHERE NOT EXISTS (SELECT 1 FROM plays "
    "WHERE (listener, at, source, ref, track) = (column1, column2, column3, column4, column5) "
    f"AND {IS_COMMITTED})"
)


class PlayRecord(Struct, frozen=True, gc=False):
    """One play of `track` by its main `artists`. The title is stored only as a hash."""

    artists: tuple[Credit, ...]
    timestamp: int  # epoch seconds, or 0 for an undated play
    track: str
    source: str  # a key of `play_matching.SOURCE_CLOCKS`, or any other name
    duration: int = 0  # in seconds; 0 if unknown
    repeat_number: int = 1  # separates distinct plays of one track that have one timestamp


@lru_cache(1 << 15)
def hash_track(title: str, repeat_number: int) -> tuple[int, int]:
    """Return the values of `plays.track` and `plays.title` for a track called `title`."""
    numbered_title = f"{title} #{repeat_number}" if repeat_number > 1 else title
    track_hash, base_title = _hash_title(numbered_title), strip_title_note(title)
    if not title:
        return track_hash, 0
    return track_hash, track_hash if base_title == numbered_title else _hash_title(base_title)


def insert_plays(
    db: sqlite3.Connection,
    listener: int,
    plays: Sequence[PlayRecord],
    get_ref: Callable[[Credit], int],
    *,
    batch: int = 0,
    has_earlier_plays: bool = True,
) -> bool:
    """Insert the rows of `plays` that are not stored yet, and return whether there were any.

    With `has_earlier_plays` false, only `batch` itself is checked for equal rows, which is faster.
    """
    rows = []
    for play in plays:
        track, title = hash_track(play.track, play.repeat_number)
        time, source, duration = play.timestamp, play.source, play.duration
        if not 0 <= duration <= MAX_DURATION_SECONDS:
            duration = 0
        for position, credit in enumerate(play.artists):
            ref = get_ref(credit)
            rows.append((listener, time, source, ref, track, batch, title, duration, position))
    return insert_rows(db, _INSERT_IF_NEW if has_earlier_plays else _INSERT, rows) > 0


def insert_rows(db: sqlite3.Connection, template: str, rows: Sequence[Sequence[object]]) -> int:
    """Run `template` with groups of `rows` as its `{}` of values. Return the rows changed."""
    changed_count = 0
    for start in range(0, len(rows), _ROWS_PER_STATEMENT):
        group = rows[start : start + _ROWS_PER_STATEMENT]
        placeholders = ",".join([f"({','.join('?' * len(group[0]))})"] * len(group))
        parameters = list(chain.from_iterable(group))
        changed_count += db.execute(template.format(placeholders), parameters).rowcount
    return changed_count


def _hash_title(title: str) -> int:
    return xxhash.xxh32_intdigest(make_name_key(title).encode(errors="replace"))
