"""The boost that gives each distinct taste of a mixed profile its share of the top results."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tagaura.core.arrays import Array
from tagaura.engine.snapshot import IndexSnapshot, TermVector
from tagaura.engine.steering_factors import MIN_FLOOR, build_ramp, get_style_field, normalise_style
from tagaura.engine.term_vectors import add_vectors
from tagaura.index.protocol import Index
from tagaura.scoring.sparse_ops import (
    extract_columns,
    select_rows,
    select_top_k_positive,
    sum_vectors_sparse,
)
from tagaura.scoring.types import Filter, TermFactor

from .multipliers import ProductFunction, ScoreMultiplier, compute_all_products
from .profile import ArtistProfile
from .strategies import WeightedScores, rank_weighted

#: Only this many of a profile's artists, those of highest weight, are grouped into tastes.
MAX_GROUPED_ARTISTS = 60
#: Groups whose artists' mean cosine of styles is below this are distinct tastes.
MAX_TASTE_COSINE = 0.1
#: A taste with this share of the profile's weight is owed results.
MIN_TASTE_SHARE = 0.12
#: Of the top `BALANCED_DEPTH` results, it is owed `OWED_RATIO` times its share, and at least one.
BALANCED_DEPTH, OWED_RATIO = 10, 0.8
#: The largest boost, which keeps out a taste that the sources know nearly nothing about.
MAX_BOOST = 10.0
#: An artist belongs to a taste to a degree that rises from 0 to 1 between these differences of
#: its cosine with that taste and the sum of its cosines with the others.
MEMBERSHIP_MARGINS = (0.1, 0.4)


class Taste(NamedTuple):
    share: float
    style: TermVector


def build_taste_multiplier(
    snapshot: IndexSnapshot,
    profile: ArtistProfile,
    sources: Sequence[WeightedScores],
    row_filter: Filter,
) -> ScoreMultiplier:
    """Return the smallest boosts that lift each taste's owed results into the top of `sources`."""
    index, tastes = snapshot.index, find_tastes(snapshot, profile) if sources else []
    if len(tastes) < 2:
        return ScoreMultiplier(index)
    tastes.sort(key=lambda taste: -taste.share)
    memberships, multiplier = _Memberships(index, tastes), ScoreMultiplier(index)
    owed_counts = [max(int(OWED_RATIO * BALANCED_DEPTH * taste.share), 1) for taste in tastes]
    factors, functions, boosts = list[TermFactor](), list[ProductFunction](), [1.0]
    top = None
    for number, owed_count in enumerate(owed_counts):
        # A boost changes the scores that the smaller tastes must pass, so rank again after each.
        if top is None:
            boosted_sources = list(map(multiplier.apply_to_source, sources)) if factors else sources
            top = rank_weighted(boosted_sources, row_filter, BALANCED_DEPTH)
            missing_counts = np.maximum(owed_counts - memberships.count_members(top.rows), 0)
        if not missing_counts[number] or len(top.rows) < BALANCED_DEPTH:
            continue
        factor, function = memberships.build_factor(number, MIN_FLOOR)
        membership = ScoreMultiplier(index, (factor,), product_functions=(function,))
        member_sources = list(map(membership.apply_to_source, sources))
        member_scores = rank_weighted(member_sources, row_filter, owed_count).scores
        if not len(member_scores):
            continue
        # The missing results displace as many others, so each must pass the best of those.
        threshold = top.scores[-missing_counts[number:].sum()]
        if (boost := min(1.001 * threshold / member_scores[-1], MAX_BOOST)) > 1 + 1e-8:
            factor, function = memberships.build_factor(number, 1 / boost)
            factors.append(factor)
            functions.append(function)
            boosts.append(boost)
            # Only one of an artist's margins can be positive, so it gets at most one of the boosts.
            scale, top = math.prod(boosts), None
            multiplier = ScoreMultiplier(
                index,
                tuple(factors),
                scale=scale,
                max_share=max(boosts) / scale,
                product_functions=tuple(functions),
            )
    return multiplier


class _Memberships:
    """Each taste's axis, which is its style minus those of the other tastes."""

    def __init__(self, index: Index, tastes: Sequence[Taste]) -> None:
        self._index, self._styles = index, [taste.style for taste in tastes]
        self._cosines_by_rows: dict[bytes, list[Array]] = {}
        self.axes = [
            add_vectors([style, *((s[0], -s[1]) for s in self._styles if s is not style)])
            for style in self._styles
        ]

    def count_members(self, rows: Array) -> Array:
        """Return how many of `rows` belong to each taste to a degree of a half or more."""
        vectors = self._index.get_vectors(rows)
        margins = [extract_columns(vectors, terms) @ weights for terms, weights in self.axes]
        return np.asarray((np.array(margins) >= np.mean(MEMBERSHIP_MARGINS)).sum(axis=1))

    def build_factor(self, number: int, floor: float) -> tuple[TermFactor, ProductFunction]:
        """Return the ramp along the axis `number`, whose products need only the shared cosines."""
        (factor,) = build_ramp(self.axes[number], *MEMBERSHIP_MARGINS, floor)
        slope = factor.weights[0] / self.axes[number][1][0]

        def compute_products(rows: Array) -> Array:
            cosines = self._get_cosines(rows)
            return np.asarray(slope * (2 * cosines[number] - sum(cosines)))

        return factor, compute_products

    def _get_cosines(self, rows: Array) -> list[Array]:
        if (key := rows.tobytes()) not in self._cosines_by_rows:
            self._cosines_by_rows[key] = [
                compute_all_products(self._index, style).take(rows) for style in self._styles
            ]
        return self._cosines_by_rows[key]


def find_tastes(snapshot: IndexSnapshot, profile: ArtistProfile) -> list[Taste]:
    """Group the liked artists by average linkage; return those with `MIN_TASTE_SHARE`."""
    top_indices = select_top_k_positive(profile.weights, MAX_GROUPED_ARTISTS)
    if len(top_indices) < 2:
        return []
    from scipy.cluster.hierarchy import fcluster, linkage

    vectors, weights = select_rows(profile.vectors, top_indices), profile.weights[top_indices]
    term_range = snapshot.manifest.fields[get_style_field(snapshot)]
    terms = np.sort(sum_vectors_sparse(vectors, weights, term_range)[0])
    styles = extract_columns(vectors, terms)
    norms = np.sqrt(np.einsum("ij,ij->i", styles, styles))
    if np.count_nonzero(norms) < 2:
        return []
    styles, weights = styles[norms > 0] / norms[norms > 0, None], weights[norms > 0]
    distances = np.maximum(1 - styles @ styles.T, 0)[np.triu_indices(len(styles), 1)]
    labels = fcluster(linkage(distances, "average"), 1 - MAX_TASTE_COSINE, "distance")
    shares = np.bincount(labels, weights) / weights.sum()
    return [
        Taste(shares[label], normalise_style(terms, (weights * (labels == label)) @ styles))
        for label in np.flatnonzero(shares >= MIN_TASTE_SHARE)
    ]
