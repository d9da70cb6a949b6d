"""The inputs of scoring: sparse vectors, artist attributes, queries and filters.

An artist is identified by its *row* and a term by an integer id, both valid within one generation.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from tagaura.core.arrays import Array

#: The popularity bands, from the most listened artists to the least.
BANDS = ("popular", "mainstream", "hipster", "rarities")
#: The end year of an artist that has begun and is not known to have stopped.
STILL_ACTIVE = 9999
EMPTY_INDICES: Array = np.empty(0, np.int32)


class ArtistAttribute(IntEnum):
    """The rows of the float32 attribute array of shape (attributes, artists). NaN means unknown.

    The members' names are keys of `Manifest.coverage`.
    """

    PRIOR = 0  # a multiplier of the default model's scores
    FAME = 1  # ln(1 + listener count), estimated from other evidence if there is no count
    ERA = 2  # the year by which scores compare artists; never shown or filtered
    EVIDENCE = 3  # how much data describes the artist, from 0 to 1
    LISTENERS = 4  # the listener count
    PERCENTILE = 5  # of the listener count; near 100 for the most listened artist
    BAND = 6  # an index into BANDS
    BEGIN = 7  # the first active year, stated or estimated
    END = 8  # the last active year, or STILL_ACTIVE
    HAS_MBID = 9  # 1 if the artist has an MBID


class SparseVectors(NamedTuple):
    """A compressed sparse row (CSR) matrix, or a selection of its rows.

    Vector i is the slice `starts[i]:stops[i]` of `indices` and `weights`. Keeping the two ends in
    separate arrays lets `select_rows` select vectors without copying their entries.
    """

    starts: Array  # int64, shape (vectors,)
    stops: Array  # int64, shape (vectors,)
    indices: Array  # int32 column indices, ascending within each vector
    weights: Array  # float32, parallel to `indices`

    @classmethod
    def from_csr(cls, offsets: Array, indices: Array, weights: Array) -> SparseVectors:
        """Wrap CSR arrays without copying. `offsets` has one more item than there are vectors."""
        return cls(offsets[:-1], offsets[1:], indices, weights)

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], name: str) -> SparseVectors:
        """Wrap the CSR arrays stored as `name.offsets`, `name.indices` and `name.weights`."""
        return cls.from_csr(*(arrays[f"{name}.{key}"] for key in ("offsets", "indices", "weights")))

    def get_vector(self, row: int) -> tuple[Array, Array]:
        """Return the indices and the weights of one vector."""
        entries = slice(self.starts[row], self.stops[row])
        return self.indices[entries], self.weights[entries]


class TermFactor(NamedTuple):
    """A multiplier of an artist's score: `clip(offset + Σ weights · b[terms], floor, 1)`.

    Positive `weights` reward the terms, and negative ones penalise them. No term may belong to an
    INVERTED_ONLY field.
    """

    terms: Array  # int32, ascending and distinct; at least one
    weights: Array  # float64, none of them 0
    offset: float
    floor: float  # above 0, and at most 1


@dataclass(frozen=True, slots=True)
class Query:
    """A sparse query vector, and the multipliers of its dot product with an artist's vector `b`.

    `score(b) = prior(b) · exp(-Σ rate · |attribute(b) - value|) · Σ weights · b[terms]`, times each
    of `factors`.
    """

    terms: Array  # int32, ascending and distinct
    weights: Array  # float64
    prior: bool = False  # whether to multiply by ArtistAttribute.PRIOR
    distance_decay: tuple[tuple[ArtistAttribute, float, float], ...] = ()  # attribute, value, rate
    factors: tuple[TermFactor, ...] = ()


@dataclass(frozen=True, slots=True)
class Filter:
    """The conditions that a result must meet. A NaN attribute is outside every range."""

    must: Array = field(default_factory=lambda: EMPTY_INDICES)  # required terms; -1 matches nothing
    never: Array = field(default_factory=lambda: EMPTY_INDICES)  # forbidden terms
    exclude: Array = field(default_factory=lambda: EMPTY_INDICES)  # forbidden rows
    within: Array | None = None  # the only permitted rows
    ranges: Mapping[ArtistAttribute, tuple[float, float]] = field(default_factory=dict)  # inclusive

    @property
    def is_exclusion_only(self) -> bool:
        """Whether `exclude` is the only condition, which is the common case."""
        return self.within is None and not (self.ranges or len(self.must) or len(self.never))

    def __and__(self, other: Filter) -> Filter:
        """Return the filter that requires the conditions of both."""
        ranges = {**self.ranges, **other.ranges}
        for attribute in self.ranges.keys() & other.ranges.keys():
            lows, highs = zip(self.ranges[attribute], other.ranges[attribute], strict=True)
            ranges[attribute] = (max(lows), min(highs))
        within = other.within if self.within is None else self.within
        if self.within is not None and other.within is not None:
            within = np.intersect1d(self.within, other.within)
        return Filter(
            np.concatenate([self.must, other.must]),
            np.concatenate([self.never, other.never]),
            np.concatenate([self.exclude, other.exclude]),
            within,
            ranges,
        )
