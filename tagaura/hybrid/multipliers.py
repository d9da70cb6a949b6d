"""Per-artist multipliers that apply to every source's scores: steering, bans and adventure."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from operator import mul

import numpy as np

from tagaura.core.arrays import Array
from tagaura.engine.snapshot import TermVector
from tagaura.index.protocol import Index
from tagaura.scoring.factors import clip_factor, compute_factor_values
from tagaura.scoring.types import EMPTY_INDICES, ArtistAttribute, Filter, Query, TermFactor

from .profile import ArtistProfile
from .scores import ArtistScores, DenseScores, LazyScores, SparseScores, compute_multipliers
from .strategies import WeightedScores

#: At `adventure=1`, scores are multiplied by `exp(-ADVENTURE_RATE · |p - target|)`, where p is
#: `ln(1 + listeners)` and the target is `ADVENTURE_OFFSET` below the profile's mean p.
ADVENTURE_RATE, ADVENTURE_OFFSET = 0.7, 2.0
#: For more than this share of the artists, posting lists give the factors faster than vectors do.
_MAX_VECTOR_SHARE = 0.01

#: Returns a factor's dot product with each of the given rows.
ProductFunction = Callable[[Array], Array]


@dataclass(frozen=True)
class ScoreMultiplier:
    """`scale` times the distance decay and the factors, as in a `Query`.

    `max_share` bounds the product of the factors from above. `product_functions` are faster
    ways to compute the first of `factors` for many rows, which are exact but for rounding.
    """

    index: Index
    factors: tuple[TermFactor, ...] = ()
    distance_decay: tuple[tuple[ArtistAttribute, float, float], ...] = ()
    scale: float = 1.0
    max_share: float = 1.0
    product_functions: tuple[ProductFunction, ...] = ()
    _values_by_rows: dict[bytes, Array] = field(default_factory=dict, init=False)

    @property
    def max_value(self) -> float:
        """An upper bound on every artist's multiplier, with a margin for rounding."""
        return self.scale * self.max_share * (1 + 1e-9)

    def __bool__(self) -> bool:
        return bool(self.factors or self.distance_decay)

    def compute_values(self, rows: Array) -> Array:
        """Return the multiplier of each of `rows`. Every source asks for the same ones."""
        if (key := rows.astype(np.int64, copy=False).tobytes()) not in self._values_by_rows:
            self._values_by_rows[key] = self._compute_from_vectors(rows)
        return self._values_by_rows[key]

    def apply_to_source(self, source: WeightedScores) -> WeightedScores:
        """Return `source` with each artist's score multiplied."""
        if not self:
            return source
        scores = self._multiply_scores(source.scores)
        return source._replace(scores=scores, max_score=source.max_score * self.max_value)

    def _multiply_scores(self, scores: ArtistScores) -> ArtistScores:
        if isinstance(scores, LazyScores):
            return _MultipliedLazyScores(scores, self)
        if isinstance(scores, SparseScores):
            return replace(scores, values=scores.values * self._compute_many_values(scores.rows))
        assert isinstance(scores, DenseScores)
        if self._is_embedded:
            return DenseScores(self.index, scores.values * self._dense_values)
        (rows,) = scores.values.nonzero()
        return SparseScores(self.index, rows, scores.values[rows] * self.compute_values(rows))

    def _compute_many_values(self, rows: Array) -> Array:
        if len(rows) <= _MAX_VECTOR_SHARE * self.index.manifest.artists or not self._is_embedded:
            return self.compute_values(rows)
        products = [compute_products(rows) for compute_products in self.product_functions]
        products += [
            self._compute_all_products(factor).take(rows)
            for factor in self.factors[len(products) :]
        ]
        return self._combine_factors(rows, list(map(clip_factor, self.factors, products)))

    def _compute_from_vectors(self, rows: Array) -> Array:
        if not self.factors:
            return self._combine_factors(rows, [])
        vectors = self.index.get_vectors(rows)
        return self._combine_factors(
            rows, [compute_factor_values(f, vectors) for f in self.factors]
        )

    def _combine_factors(self, rows: Array, factor_values: list[Array]) -> Array:
        """Return `scale` times the distance decay of `rows`, times their `factor_values`."""
        values = np.full(len(rows), self.scale)
        if self.distance_decay:
            decay = Query(EMPTY_INDICES, np.empty(0), distance_decay=self.distance_decay)
            values *= compute_multipliers(self.index, decay, rows)
        if factor_values:
            values *= reduce(mul, factor_values)
        return values

    def _compute_all_products(self, factor: TermFactor) -> Array:
        return compute_all_products(self.index, (factor.terms, factor.weights))

    @cached_property
    def _is_embedded(self) -> bool:
        """Whether the back end scores every artist. A remote one would have to fetch them all."""
        return bool(self.index.get_arrays(""))

    @cached_property
    def _dense_values(self) -> Array:
        values = [clip_factor(f, self._compute_all_products(f)) for f in self.factors]
        return self._combine_factors(np.arange(self.index.manifest.artists), values)


@dataclass(frozen=True, slots=True)
class _MultipliedLazyScores:
    """Lazy scores times a multiplier. `get_scores` is bitwise equal to the dense product."""

    scores: LazyScores
    multiplier: ScoreMultiplier

    def get_top_k(self, row_filter: Filter, k: int) -> tuple[Array, Array]:
        query, multiplier = self.scores.query, self.multiplier
        decay = query.distance_decay + multiplier.distance_decay
        query = replace(query, distance_decay=decay, factors=multiplier.factors)
        rows, scores = multiplier.index.search_top_k(query, row_filter, k)
        return rows, multiplier.scale * scores

    def get_scores(self, rows: Array) -> Array:
        return np.asarray(self.scores.get_scores(rows) * self.multiplier.compute_values(rows))

    def get_max_score(self, excluded_rows: Array) -> float:
        return float(self.get_top_k(Filter(exclude=excluded_rows), 1)[1].sum())


def compute_all_products(index: Index, vector: TermVector) -> Array:
    """Return the dot product of `vector` with every artist of the embedded `index`."""
    products = index.compute_all_scores(Query(*vector))
    assert products is not None
    return products


def add_adventure(
    multiplier: ScoreMultiplier, profile: ArtistProfile, adventure: float
) -> ScoreMultiplier:
    """Return `multiplier` with a decay that favours artists less known than the profile's."""
    if not adventure or (mean := profile.mean_log_listener_count) is None:
        return multiplier
    rate = ADVENTURE_RATE * adventure
    return replace(
        multiplier,
        distance_decay=((ArtistAttribute.FAME, mean - ADVENTURE_OFFSET, rate),),
        scale=multiplier.scale * math.exp(rate * ADVENTURE_OFFSET),
    )
