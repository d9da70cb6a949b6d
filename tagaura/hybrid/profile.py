"""The profile layer: a listener's artists or a list of seeds, with the request's edits applied."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from tagaura.core.arrays import Array
from tagaura.engine.seeds import resolve_seeds
from tagaura.engine.snapshot import IndexSnapshot
from tagaura.index.protocol import Card, Index
from tagaura.schemas.recommendations import Opinion, RecommendRequest
from tagaura.schemas.responses import Seed
from tagaura.scoring.types import ArtistAttribute, SparseVectors

#: The weight of every liked artist in the paper (section 6, step 1).
PAPER_WEIGHT = 0.5


def make_empty_rows() -> Array:
    return np.empty(0, np.int64)


@dataclass(frozen=True)
class ListenerHistory:
    """A stored listener's artists in one generation. A disliked one has a negative weight."""

    rows: Array = field(default_factory=make_empty_rows)  # ascending
    weights: Array = field(default_factory=lambda: np.empty(0))
    plays: dict[int, float] = field(default_factory=dict)
    opinions: dict[int, Opinion] = field(default_factory=dict)
    seen_rows: Array = field(default_factory=make_empty_rows)  # ever played, marked or tagged
    unmatched: list[str] = field(default_factory=list)  # the most played first
    unmatched_plays: float = 0


@dataclass(frozen=True)
class ArtistProfile:
    """The ascending rows of the artists with a non-zero weight, and their weights."""

    index: Index
    rows: Array
    weights: Array

    @cached_property
    def vectors(self) -> SparseVectors:
        return self.index.get_vectors(self.rows)

    @cached_property
    def summaries(self) -> list[Card]:
        return self.index.get_artist_summaries(self.rows)

    @cached_property
    def effective_size(self) -> float:
        """Kish's effective sample size of the positive weights, `(Σw)² / Σw²`; at least 1."""
        positive_weights = np.maximum(self.weights, 0)
        return (
            float(positive_weights.sum() ** 2 / (positive_weights @ positive_weights))
            if positive_weights.any()
            else 1.0
        )

    @cached_property
    def mean_log_listener_count(self) -> float | None:
        """The weighted mean of `ln(1 + listeners)` over the liked artists that have a count."""
        log_counts = self.index.get_attributes(self.rows)[ArtistAttribute.FAME]
        weights = np.where(np.isnan(log_counts), 0, np.maximum(self.weights, 0))
        return float(np.nan_to_num(log_counts) @ weights / weights.sum()) if weights.any() else None


@dataclass(frozen=True)
class EditedProfile:
    """A profile with the stored history and the request's edits that it was built from."""

    profile: ArtistProfile
    history: ListenerHistory
    default_weights: dict[int, float]  # each row's weight before the edits
    edited_weights: dict[int, float]
    seeds: list[Seed]
    unmatched: list[str]

    @cached_property
    def seen_rows(self) -> Array:
        return np.concatenate(
            [self.history.seen_rows, np.array(list(self.edited_weights), np.int64)]
        )

    @property
    def disliked_rows(self) -> Array:
        """The stored dislikes, which are excluded even with `include_known`."""
        rows: Array = self.history.rows[self.history.weights < 0]
        return rows


def apply_profile_edits(
    snapshot: IndexSnapshot, request: RecommendRequest, history: ListenerHistory
) -> EditedProfile:
    """Merge `request.artists` into `history`.

    A seed's weight replaces the stored one, and the weights of a repeated seed are summed.
    """
    seeds = resolve_seeds(snapshot, request.artists, "artists", skip_unknown=request.skip_unknown)
    unmatched = [*seeds.unmatched, *history.unmatched]
    edits: dict[int, float] = {}
    for row, weight in zip(seeds.rows.tolist(), seeds.weights.tolist(), strict=True):
        edits[row] = edits.get(row, 0) + weight
    stored_weights = history.weights
    if request.model == "paper":
        stored_weights = np.where(stored_weights > 0, PAPER_WEIGHT, 0)
    defaults = dict(zip(history.rows.tolist(), stored_weights.tolist(), strict=True))
    weights = defaults | edits
    profile_rows = sorted(row for row, weight in weights.items() if abs(weight) > 1e-12)
    profile = ArtistProfile(
        snapshot.index,
        np.array(profile_rows, np.int64),
        np.array([weights[row] for row in profile_rows], np.float64),
    )
    return EditedProfile(profile, history, defaults, edits, seeds.records, unmatched)
