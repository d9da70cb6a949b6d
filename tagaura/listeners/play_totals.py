"""A listener's play counts by resolved artist: every play once, and weighted by recency."""

from __future__ import annotations

import sqlite3
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tagaura.catalogue import play_counts
from tagaura.catalogue.listener_repository import read_recorded_plays
from tagaura.catalogue.name_choices import StoredChoice, read_name_choices
from tagaura.catalogue.play_counts import HISTORY_SOURCE, RECORDED_SOURCE
from tagaura.catalogue.play_matching import DAY_SECONDS
from tagaura.catalogue.play_reader import (
    PlayChunk,
    PlayScope,
    iter_play_chunks,
    read_played_credits,
    sum_plays_by_ref,
)
from tagaura.core.arrays import Array
from tagaura.domain.credits import Credit
from tagaura.hybrid.listener_model import compute_play_weights
from tagaura.index.credit_lookup import CreditLookup

from .distinct_plays import DistinctPlays, read_distinct_plays
from .identity import ArtistKey, Resolution, resolve_credits

#: Summing the plays in slices of this length bounds the temporary arrays.
_SLICE_LENGTH = 100_000


@dataclass(frozen=True)
class PlayTotals:
    """Play counts by artist. `weighted_plays` has the same sum, shifted towards recent plays."""

    plays: dict[ArtistKey, float]
    weighted_plays: dict[ArtistKey, float]

    def compute_weights(self) -> dict[int, float]:
        """Return the profile weight of each matched row, from its recency-weighted plays."""
        plays = {key: n for key, n in self.weighted_plays.items() if isinstance(key, int) and n > 0}
        counts = np.array(list(plays.values()))
        weights = compute_play_weights(counts, counts.max(initial=0))
        return dict(zip(plays, weights.tolist(), strict=True))

    @cached_property
    def unmatched(self) -> list[Credit]:
        """The artists that the index lacks, the most played first."""
        credits = [artist for artist in self.plays if isinstance(artist, Credit)]
        return sorted(credits, key=lambda credit: (-self.plays[credit], credit))


class HistoryCheckpoint(NamedTuple):
    """What one `ResolvedHistory` computed. The next one reuses each part that is still valid."""

    settled_credits: dict[int, Credit]  # by ref key, for the settled part of `plays`
    credit_plays: dict[Credit, float]
    choices: Sequence[StoredChoice]
    resolution: Resolution
    plays: DistinctPlays


_EMPTY_CHECKPOINT = HistoryCheckpoint({}, {}, [], Resolution(), DistinctPlays())


class ResolvedHistory:
    """The stored history of one listener key, resolved in one generation.

    Create and use it inside one read transaction. `credit_plays` and `resolution` outlast it.
    A `checkpoint` of the same listener and `lookup` saves time, and changes no result.
    """

    def __init__(
        self,
        db: sqlite3.Connection,
        listener: int,
        lookup: CreditLookup,
        checkpoint: HistoryCheckpoint | None = None,
    ) -> None:
        self._db, self._listener = db, listener
        if not (checkpoint and checkpoint.plays.is_current(db, listener)):
            checkpoint = _EMPTY_CHECKPOINT
        self._checkpoint = checkpoint
        groups = play_counts.read_source_totals(db, [listener]).get(listener, {})
        self._totals = [item for group in groups.values() for item in group.items()]
        unsettled = PlayScope(listener, checkpoint.plays.settled_until + 1)
        self.credits_by_ref = checkpoint.settled_credits | read_played_credits(db, unsettled)
        self.credit_plays = dict.fromkeys(self.credits_by_ref.values(), 0.0)
        self.credit_plays |= play_counts.combine_sources(
            (source, credit, plays) for (source, credit), plays in self._totals
        )
        self.choices = read_name_choices(db, listener)
        is_unchanged = self.choices == checkpoint.choices and (
            list(self.credit_plays.items()) == list(checkpoint.credit_plays.items())
        )
        self.resolution = (
            checkpoint.resolution
            if is_unchanged
            else resolve_credits(
                lookup, self.credit_plays, self.choices, checkpoint.resolution.affinities
            )
        )
        self._artist_numbers: dict[ArtistKey, int] = {}
        self._numbers_by_credit = {
            credit: [
                self._artist_numbers.setdefault(key, len(self._artist_numbers)) for key in keys
            ]
            for credit, keys in self.resolution.artists.items()
        }

    def build_checkpoint(self) -> HistoryCheckpoint:
        credits, settled_until = self._checkpoint.settled_credits, self._plays.settled_until
        if settled_until != self._checkpoint.plays.settled_until:
            credits = read_played_credits(self._db, PlayScope(self._listener, until=settled_until))
        return HistoryCheckpoint(
            credits, self.credit_plays, self.choices, self.resolution, self._plays
        )

    def iter_all_chunks(self, scope: PlayScope) -> Iterator[PlayChunk]:
        """Yield each stored row in `scope` once, under its first artist or its ignored name."""
        numbers = {
            ref: self._get_numbers(credit)[:1] or [len(self._artist_numbers) + ref]
            for ref, credit in self.credits_by_ref.items()
        }
        return iter_play_chunks(self._db, scope, numbers)

    def count_hidden_duplicates(self, first_batch: int, last_batch: int) -> int:
        """Return how many plays of these batches only resolving their names shows to be repeats."""
        numbers = [n for credit in self.credits_by_ref.values() for n in self._get_numbers(credit)]
        if len(set(numbers)) == len(numbers):
            return 0
        after, before = (
            sum_plays_by_ref(self._db, scope)[1]
            - sum(chunk.count_plays() for chunk in self.iter_all_chunks(scope))
            for scope in (
                PlayScope(self._listener, last_batch=batch)
                for batch in (last_batch, first_batch - 1)
            )
        )
        return max(after - before, 0)

    def sum_plays(self, half_life_days: float, window: tuple[int, int] | None = None) -> PlayTotals:
        """Return the totals of the whole history, or of the plays in `window` (epoch seconds).

        A play's weight halves with every `half_life_days` of age, unless that is 0. An undated play
        has the mean weight of the dated ones.
        """
        scope = PlayScope(self._listener, *window or ())
        recency = _RecencySums(len(self._artist_numbers), half_life_days)
        single_counts = np.zeros(len(self._artist_numbers))
        times = self._plays.times
        first, stop = times.searchsorted([scope.since, scope.until + 1]).tolist()
        for start in range(first, stop, _SLICE_LENGTH):
            entries = slice(start, min(start + _SLICE_LENGTH, stop))
            artists = self._plays.artists[entries]
            single_counts += np.bincount(artists, minlength=len(single_counts))
            recency.add(artists, times[entries], np.ones(len(artists)))
        totals = [(HISTORY_SOURCE, *item) for item in enumerate(single_counts.tolist()) if item[1]]
        recorded = [
            (number, timestamp, count)
            for credit, timestamp, count in read_recorded_plays(self._db, scope)
            for number in self._get_numbers(credit)
        ]
        recency.add(*np.array(recorded, np.int64).reshape(-1, 3).T)
        if window:
            totals += [(RECORDED_SOURCE, number, count) for number, _, count in recorded]
        else:
            totals += [
                (source, number, plays)
                for (source, credit), plays in self._totals
                if source != HISTORY_SOURCE or not self.credits_by_ref
                for number in self._get_numbers(credit)
            ]
        counts, keys = play_counts.combine_sources(totals), list(self._artist_numbers)
        return PlayTotals(
            {keys[number]: count for number, count in counts.items()},
            {keys[number]: count for number, count in recency.reweight(counts).items()},
        )

    @cached_property
    def _plays(self) -> DistinctPlays:
        numbers = {ref: self._get_numbers(credit) for ref, credit in self.credits_by_ref.items()}
        return read_distinct_plays(self._db, self._listener, numbers, self._checkpoint.plays)

    def _get_numbers(self, credit: Credit) -> list[int]:
        return self._numbers_by_credit.get(credit, [])


class _RecencySums:
    """Each artist number's dated plays: their count, and their exponentially decayed sum."""

    def __init__(self, artist_count: int, half_life_days: float) -> None:
        self._half_life_days, self._latest_day = half_life_days, 0
        self._counts, self._sums = np.zeros(artist_count), np.zeros(artist_count)

    def add(self, artists: Array, times: Array, counts: Array) -> None:
        """Add `counts` plays at `times`. A time of 0 is no date, and a future one counts as now."""
        is_dated = times > 0
        if not (self._half_life_days and is_dated.any()):
            return
        days = np.minimum(times[is_dated], int(time.time())) // DAY_SECONDS
        artists, counts = artists[is_dated], counts[is_dated]
        # Ages are measured from the latest play, so that the largest weight is 1.
        latest_day = max(self._latest_day, int(days.max()))
        self._sums *= 0.5 ** ((latest_day - self._latest_day) / self._half_life_days)
        self._latest_day = latest_day
        weights = counts * 0.5 ** ((latest_day - days) / self._half_life_days)
        self._sums += np.bincount(artists, weights, len(self._sums))
        self._counts += np.bincount(artists, counts, len(self._sums))

    def reweight(self, totals: Mapping[int, float]) -> dict[int, float]:
        """Return `totals` with the dated plays replaced by decayed ones whose mean weight is 1."""
        if not self._counts.any():
            return dict(totals)
        sums = (self._sums * (self._counts.sum() / self._sums.sum())).tolist()
        counts = self._counts.tolist()
        return {number: total - counts[number] + sums[number] for number, total in totals.items()}
