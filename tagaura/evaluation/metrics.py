"""Top-k metrics with binary relevance, and catalogue coverage, with 95% confidence intervals."""

from __future__ import annotations

from collections.abc import Collection, Sequence

import numpy as np
from msgspec import Struct
from numpy.typing import ArrayLike, NDArray

CUTOFF = 10

FloatArray = NDArray[np.float64]


class Estimate(Struct, frozen=True):
    """A value and its 95% confidence interval, which is None for a sample of one."""

    value: float
    low: float | None = None
    high: float | None = None


class RankingQuality(Struct, frozen=True):
    """The metrics of one method on one group of queries."""

    method: str
    group: str
    queries: int
    ndcg: Estimate
    precision: Estimate
    recall: Estimate
    coverage: Estimate


def compute_discounts(k: int) -> FloatArray:
    """Return DCG's discount `1 / log2(1 + rank)` for ranks 1 to `k`."""
    return 1 / np.log2(np.arange(2, k + 2, dtype=np.float64))


def compute_ideal_dcg(relevant_counts: ArrayLike, k: int) -> FloatArray:
    """Return the DCG of a perfect top `k` for each of `relevant_counts`, taken as at least 1."""
    return np.asarray(
        np.cumsum(compute_discounts(k))[np.clip(np.asarray(relevant_counts), 1, k) - 1]
    )


def estimate_mean(values: ArrayLike) -> Estimate:
    """Return the mean of independent `values`, with Student's t interval."""
    sample = np.asarray(values, dtype=np.float64)
    deviation = float(sample.std(ddof=1)) if len(sample) > 1 else 0.0
    return _build_estimate(float(sample.mean()), deviation / len(sample) ** 0.5, len(sample))


def measure_rankings(
    method: str,
    rankings: Sequence[Sequence[int]],
    relevant: Sequence[Collection[int]],
    *,
    artist_count: int,
    group: str = "all",
    k: int = CUTOFF,
) -> RankingQuality:
    """Compute NDCG, precision, recall and coverage at `k` over one or more queries.

    `rankings[i]` and `relevant[i]` are artist rows for query i. Missing ranks count as misses.
    `artist_count` is the size of the catalogue.
    """
    hits = np.zeros((len(rankings), k))
    for query, (ranking, expected) in enumerate(zip(rankings, relevant, strict=True)):
        hits[query, : len(ranking)] = [row in expected for row in ranking[:k]]
    relevant_counts = np.array([max(len(expected), 1) for expected in relevant])
    return RankingQuality(
        method,
        group,
        len(rankings),
        ndcg=estimate_mean(hits @ compute_discounts(k) / compute_ideal_dcg(relevant_counts, k)),
        precision=estimate_mean(hits.mean(axis=1)),
        recall=estimate_mean(hits.sum(axis=1) / relevant_counts),
        coverage=_estimate_coverage([ranking[:k] for ranking in rankings], artist_count),
    )


def _estimate_coverage(rankings: Sequence[Sequence[int]], artist_count: int) -> Estimate:
    """Return the fraction of the catalogue that appears in any ranking, with a jackknife interval.

    Leaving one query out loses only the artists unique to it. A bootstrap would be biased low,
    since a resample repeats queries.
    """
    row_arrays = [np.asarray(ranking, dtype=np.int64) for ranking in rankings]
    occurrences = np.bincount(np.concatenate(row_arrays), minlength=artist_count)
    unique_fractions = (
        np.array([np.count_nonzero(occurrences[rows] == 1) for rows in row_arrays]) / artist_count
    )
    standard_error = float(np.sqrt((len(row_arrays) - 1) * unique_fractions.var()))
    return _build_estimate(
        float(np.count_nonzero(occurrences)) / artist_count, standard_error, len(row_arrays)
    )


def _build_estimate(value: float, standard_error: float, sample_size: int) -> Estimate:
    """Attach a 95% t interval with `sample_size - 1` degrees of freedom to `value`."""
    from scipy.special import stdtrit

    if sample_size < 2:
        return Estimate(value)
    margin = float(stdtrit(sample_size - 1, 0.975)) * standard_error
    return Estimate(value, value - margin, value + margin)
