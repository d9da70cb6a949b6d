"""Storing the single plays and the play counts of one batch, in bulk."""

from __future__ import annotations

import sqlite3
from collections import defaultdict
from collections.abc import Callable
from itertools import repeat

from tagaura.catalogue.database import IS_COMMITTED
from tagaura.catalogue.play_rows import PlayRecord, insert_plays, insert_rows
from tagaura.domain.credits import Credit, make_word_key

_ADD_PLAY_COUNTS = (
    "INSERT INTO listens VALUES {} ON CONFLICT DO UPDATE SET plays = plays + excluded.plays"
)
_IN_BATCH = "listens.listener = ?1 AND listens.batch = ?2"
#: A total under another spelling of a name that the batch lists is replaced by a total of 0.
_REPLACE_OTHER_SPELLINGS = f"""
    INSERT OR IGNORE INTO listens SELECT listener, ref, source, ?2, 0
    FROM listens JOIN refs USING (ref) WHERE listener = ?1 AND {IS_COMMITTED}
    AND (source, word_key(name), mbid) IN (
        SELECT source, word_key(name), mbid FROM listens JOIN refs USING (ref) WHERE {_IN_BATCH}
    )
"""
_DELETE_UNCHANGED_TOTALS = f"""
    DELETE FROM listens WHERE {_IN_BATCH} AND plays = (
        SELECT plays FROM listens AS old WHERE {IS_COMMITTED}
        AND (old.listener, old.ref, old.source) = (listens.listener, listens.ref, listens.source)
        ORDER BY batch DESC LIMIT 1
    ) RETURNING plays
"""


class HistoryWriter:
    """Buffers rows by listener name. Methods that write need a write transaction."""

    def __init__(
        self,
        db: sqlite3.Connection,
        get_listener: Callable[[str], int],
        get_ref: Callable[[Credit], int],
    ) -> None:
        self._db, self._get_listener, self._get_ref = db, get_listener, get_ref
        self.plays: defaultdict[str, list[PlayRecord]] = defaultdict(list)
        self.play_counts: list[tuple[str, Credit, str, float]] = []
        self._has_word_key_function = False
        self._has_earlier_plays: dict[int, bool] = {}
        #: Listener keys. A listener whose totals are all unchanged is removed again.
        self.listeners_with_new_plays: set[int] = set()
        self.listeners_with_new_totals: set[int] = set()
        #: How many of the summed play counts were already stored with the same value.
        self.unchanged_total_count = 0

    def write_buffered_rows(self, batch_number: int) -> None:
        """Write and clear `plays` and `play_counts`. Counts for one artist and source add up."""
        db, get_listener, get_ref = self._db, self._get_listener, self._get_ref
        for name, plays in self.plays.items():
            listener = get_listener(name)
            if listener not in self._has_earlier_plays:
                query = "SELECT 1 FROM plays WHERE listener = ?"
                self._has_earlier_plays[listener] = bool(db.execute(query, [listener]).fetchone())
            has_earlier_plays = self._has_earlier_plays[listener]
            if insert_plays(
                db,
                listener,
                plays,
                get_ref,
                batch=batch_number,
                has_earlier_plays=has_earlier_plays,
            ):
                self.listeners_with_new_plays.add(listener)
        if self.play_counts:
            names, credits, sources, counts = zip(*self.play_counts, strict=True)
            keys = {name: get_listener(name) for name in dict.fromkeys(names)}
            columns = (map(keys.__getitem__, names), map(get_ref, credits), sources)
            rows = list(zip(*columns, repeat(batch_number), counts))
            insert_rows(db, _ADD_PLAY_COUNTS, rows)
            self.listeners_with_new_totals.update(keys.values())
        self.plays.clear()
        self.play_counts.clear()

    def reconcile_totals(self, listener: int, batch_number: int) -> None:
        """Compare the batch's complete play counts for `listener` with the committed ones."""
        db, parameters = self._db, [listener, batch_number]
        query = f"SELECT 1 FROM listens WHERE listener = ? AND {IS_COMMITTED}"
        if db.execute(query, [listener]).fetchone():
            if not self._has_word_key_function:
                db.create_function("word_key", 1, make_word_key, deterministic=True)
                self._has_word_key_function = True
            db.execute(_REPLACE_OTHER_SPELLINGS, parameters)
            deleted = db.execute(_DELETE_UNCHANGED_TOTALS, parameters)
            self.unchanged_total_count += sum(plays > 0 for (plays,) in deleted)
            if not db.execute(f"SELECT 1 FROM listens WHERE {_IN_BATCH}", parameters).fetchone():
                self.listeners_with_new_totals.discard(listener)
