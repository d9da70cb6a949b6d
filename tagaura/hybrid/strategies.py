"""The hybrid strategies (TasteWeights, section 6.2). Each returns an exact top k."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial
from itertools import cycle
from typing import NamedTuple

import numpy as np

from tagaura.core.arrays import Array
from tagaura.scoring.sparse_ops import select_top_k_positive
from tagaura.scoring.types import Filter

from .scores import ArtistScores, DenseScores

#: The threshold algorithm first reads `2 * k + EXTRA_DEPTH` results of each source.
EXTRA_DEPTH = 50
#: It enumerates every source if the probed ones alone could give this share of the k-th score.
_MAX_PROBED_SHARE = 0.8


class WeightedScores(NamedTuple):
    """One source's scores. It counts as recommending an artist that scores above `threshold`."""

    scores: ArtistScores
    weight: float  # the source's weight divided by its normalising scale
    threshold: float
    #: If finite, this bounds the scores that pass the filter, which take a search to enumerate.
    max_score: float = math.inf


class CombinedRanking(NamedTuple):
    """Result i scores `Σ factors[s, i] · (the score from source s)`."""

    rows: Array
    scores: Array
    factors: Array


def rank_weighted(sources: Sequence[WeightedScores], row_filter: Filter, k: int) -> CombinedRanking:
    """Rank by the weighted sum of the sources' scores."""
    return _rank_boosted_sum(sources, row_filter, k, lambda scores: 1)


def rank_cross_source(
    sources: Sequence[WeightedScores], row_filter: Filter, k: int
) -> CombinedRanking:
    """Rank by the weighted sum, times the number of sources that recommend the artist."""

    def count_agreeing_sources(scores: Sequence[Array]) -> Array:
        return np.maximum(
            sum(
                source_scores > source.threshold
                for source, source_scores in zip(sources, scores, strict=True)
            ),
            1,
        )

    return _rank_boosted_sum(sources, row_filter, k, count_agreeing_sources)


def rank_mixed(sources: Sequence[WeightedScores], row_filter: Filter, k: int) -> CombinedRanking:
    """Interleave the sources round-robin, each with its best artist that is not yet selected."""
    rankings = [rank_weighted([source], row_filter, k) for source in sources]
    iterators = [
        zip(ranking.rows.tolist(), ranking.scores.tolist(), strict=True) for ranking in rankings
    ]
    selected: dict[int, tuple[int, float]] = {}
    exhausted_count = 0
    for source_index in cycle(range(len(sources))):
        row, score = next(
            (pair for pair in iterators[source_index] if pair[0] not in selected), (-1, 0.0)
        )
        exhausted_count = exhausted_count + 1 if row < 0 else 0
        if row >= 0:
            selected[row] = (source_index, score)
        if len(selected) == k or exhausted_count == len(sources):
            break
    factors = np.zeros((len(sources), len(selected)))
    for position, (source_index, _) in enumerate(selected.values()):
        factors[source_index, position] = sources[source_index].weight
    scores = np.array([score for _, score in selected.values()])
    return CombinedRanking(np.array(list(selected), np.int64), scores, factors)


STRATEGIES = {"weighted": rank_weighted, "mixed": rank_mixed, "cross-source": rank_cross_source}

BoostFunction = Callable[[Sequence[Array]], Array | int]


def _rank_boosted_sum(
    sources: Sequence[WeightedScores], row_filter: Filter, k: int, boost: BoostFunction
) -> CombinedRanking:
    """Rank by `_combine_scores`: exhaustively if every source is dense, else by thresholding."""
    combine = partial(_combine_scores, sources, boost)
    dense_scores = [source.scores for source in sources if isinstance(source.scores, DenseScores)]
    if len(dense_scores) == len(sources):
        combined = DenseScores(
            dense_scores[0].index, combine([dense.values for dense in dense_scores])
        )
        rows, scores = combined.get_top_k(row_filter, k)
    else:
        rows, scores = _run_threshold_algorithm(sources, row_filter, k, combine)
    boosts = boost([source.scores.get_scores(rows) for source in sources]) * np.ones(len(rows))
    return CombinedRanking(rows, scores, np.outer([source.weight for source in sources], boosts))


def _combine_scores(
    sources: Sequence[WeightedScores], boost: BoostFunction, scores: Sequence[Array]
) -> Array:
    """Return `boost(scores) · Σ weight · scores`, with one array of `scores` for each source."""
    total = sources[0].weight * scores[0]
    for source, source_scores in zip(sources[1:], scores[1:], strict=True):
        total += source.weight * source_scores
    total *= boost(scores)
    return total


def _run_threshold_algorithm(
    sources: Sequence[WeightedScores],
    row_filter: Filter,
    k: int,
    combine: Callable[[Sequence[Array]], Array],
) -> tuple[Array, Array]:
    """Fagin's threshold algorithm: read deeper until no unseen artist can enter the top `k`.

    As in MaxScore, the sources with a `max_score` are only probed, unless their sum matters.
    """
    depth, probed = 2 * k + EXTRA_DEPTH, [math.isfinite(source.max_score) for source in sources]
    if all(probed):
        probed = [False] * len(sources)
    top_lists: dict[int, tuple[Array, Array]] = {}
    while True:
        probed_bounds, bounds = np.zeros((2, len(sources), 1))
        for index, source in enumerate(sources):
            if probed[index]:
                probed_bounds[index] = bounds[index] = source.max_score
                continue
            if index not in top_lists:
                top_lists[index] = source.scores.get_top_k(row_filter, depth)
            if len(source_scores := top_lists[index][1]) == depth:
                bounds[index] = source_scores[-1]
        rows = np.unique(np.concatenate([rows for rows, _ in top_lists.values()])).astype(np.int64)
        scores = combine([source.scores.get_scores(rows) for source in sources])
        order = select_top_k_positive(scores, k)
        min_score, unseen_bound = scores[order[-1]] if len(order) == k else 0, combine([*bounds])[0]
        if unseen_bound == 0 or min_score > unseen_bound:
            return rows[order], scores[order]
        if any(probed) and combine([*probed_bounds])[0] >= _MAX_PROBED_SHARE * min_score:
            probed = [False] * len(sources)
        else:
            depth, top_lists = 4 * depth, {}
