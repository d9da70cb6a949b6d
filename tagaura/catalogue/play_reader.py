"""Reading a listener's single plays in chunks, with the duplicates among them marked.

Every source's record of a play is stored. Which records are one play depends on whom their names
resolve to, so it is decided when they are read.
"""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from tagaura.catalogue.database import IS_COMMITTED
from tagaura.catalogue.play_matching import MAX_MATCH_SECONDS, PlayArrays, find_duplicates
from tagaura.catalogue.play_rows import hash_track
from tagaura.core.arrays import Array, compute_offsets
from tagaura.domain.credits import Credit, group_by_name

CHUNK_ROW_COUNT = 2_500

_NUMERIC_COLUMNS = ("at", "ref", "track", "title", "duration", "position")
_IN_SCOPE = (
    "FROM plays WHERE listener = ?1 AND at BETWEEN ?2 AND ?3 "
    f"AND (batch = ?4 OR {IS_COMMITTED}) AND batch <= ?5"
)


class PlayScope(NamedTuple):
    """The committed plays of a listener key from `since` to `until`, in epoch seconds."""

    listener: int
    since: int = 0
    until: int = 2**40
    pending_batch: int = 0  # included although it is not committed
    last_batch: int = 2**62  # later batches are left out

    def widen(self) -> PlayScope:
        """Return the scope that also has every record that can duplicate one in this scope."""
        return self._replace(
            since=self.since - MAX_MATCH_SECONDS, until=self.until + MAX_MATCH_SECONDS
        )


class PlayChunk(NamedTuple):
    plays: PlayArrays
    is_duplicate: Array
    source_names: list[str]
    until: int  # the end of the chunk's time range, inclusive

    def count_plays(self) -> int:
        """Return the number of distinct plays, in which a joint credit counts once."""
        return int(np.count_nonzero(~self.is_duplicate & (self.plays.positions == 0)))


def count_play_rows(db: sqlite3.Connection, scope: PlayScope) -> int:
    return int(db.execute(f"SELECT count(*) {_IN_SCOPE}", scope).fetchone()[0])


def read_played_credits(db: sqlite3.Connection, scope: PlayScope) -> dict[int, Credit]:
    """Return the credit of each ref key that the plays in or near `scope` have."""
    refs = [ref for (ref,) in db.execute(f"SELECT DISTINCT ref {_IN_SCOPE}", scope.widen())]
    query = "SELECT ref, name, mbid, spotify_id FROM json_each(?) CROSS JOIN refs ON ref = value"
    return {ref: Credit(*credit) for ref, *credit in db.execute(query, [json.dumps(refs)])}


def identify_by_name(credits: Mapping[int, Credit]) -> dict[int, list[int]]:
    """Return, for each ref key in `credits`, one ref key that stands for its artist."""
    ref_by_credit = {credit: ref for ref, credit in credits.items()}
    groups = group_by_name(dict.fromkeys(ref_by_credit, 0))
    return {ref: [ref_by_credit[groups[credit]]] for ref, credit in credits.items()}


def iter_play_chunks(
    db: sqlite3.Connection, scope: PlayScope, artists_by_ref: Mapping[int, Sequence[int]]
) -> Iterator[PlayChunk]:
    """Yield the records in `scope` in chronological order, in chunks of bounded size.

    `artists_by_ref` gives a number for each artist that a ref key stands for. A record is repeated
    for each of them, and omitted if its ref has none.
    """
    refs = np.array(sorted(artists_by_ref), np.int64)
    artist_lists = [artists_by_ref[ref] for ref in refs.tolist()]
    offsets = compute_offsets(np.array([len(artists) for artists in artist_lists], np.int64))
    artists = np.fromiter(chain.from_iterable(artist_lists), np.int64)
    while len(refs) and scope.since <= scope.until:
        query = f"SELECT at {_IN_SCOPE} ORDER BY at LIMIT 1 OFFSET {CHUNK_ROW_COUNT}"
        (until,) = db.execute(query, scope).fetchone() or [scope.until]
        columns, source_names = _read_columns(db, scope._replace(until=until).widen())
        indices = refs.searchsorted(columns[2]).clip(max=len(refs) - 1)
        counts = np.diff(offsets)[indices] * (refs[indices] == columns[2])
        if counts.any():
            columns = columns.repeat(counts, axis=1)
            part_indices = np.arange(counts.sum()) - compute_offsets(counts)[:-1].repeat(counts)
            columns[-1] += part_indices
            plays = PlayArrays._make(
                [*columns, artists[offsets[indices].repeat(counts) + part_indices]]
            )
            is_duplicate = find_duplicates(plays, source_names, hash_track("", 1)[0])
            in_chunk = (plays.times >= scope.since) & (plays.times <= until)
            yield PlayChunk(
                PlayArrays._make(column[in_chunk] for column in plays),
                is_duplicate[in_chunk],
                source_names,
                until,
            )
        scope = scope._replace(since=until + 1)


def _read_columns(db: sqlite3.Connection, scope: PlayScope) -> tuple[Array, list[str]]:
    """Return the columns of `PlayArrays` but the last, as one array, and the source names."""
    # Parsing concatenated text is several times as fast as fetching a tuple for each row.
    aggregates = ", ".join(f"group_concat({column})" for column in _NUMERIC_COLUMNS)
    query = f"SELECT group_concat(source, char(10)), {aggregates} {_IN_SCOPE}"
    source_text, *texts = db.execute(query, scope).fetchone()
    if source_text is None:
        return np.empty((len(texts) + 1, 0), np.int64), []
    sources = source_text.split("\n")
    source_indices = {name: index for index, name in enumerate(dict.fromkeys(sources))}
    times, *others = (np.fromstring(text, np.int64, sep=",") for text in texts)
    source_column = np.fromiter(map(source_indices.__getitem__, sources), np.int64)
    return np.array([times, source_column, *others]), list(source_indices)


def sum_plays_by_ref(db: sqlite3.Connection, scope: PlayScope) -> tuple[dict[int, int], int]:
    """Return the play count of each ref key in `scope`, and the number of distinct plays.

    Artists are identified by name and MBID alone, so no index is needed.
    """
    totals: dict[int, int] = {}
    play_count = 0
    for chunk in iter_play_chunks(db, scope, identify_by_name(read_played_credits(db, scope))):
        refs, counts = np.unique(chunk.plays.refs[~chunk.is_duplicate], return_counts=True)
        for ref, count in zip(refs.tolist(), counts.tolist(), strict=True):
            totals[ref] = totals.get(ref, 0) + count
        play_count += chunk.count_plays()
    return totals, play_count
