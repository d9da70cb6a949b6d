"""Evaluation of steering: "like a seed, but with a tag", and how far tags move a hidden target."""

from __future__ import annotations

from itertools import islice

import numpy as np
from msgspec import Struct

from tagaura.engine.clouds import build_tag_cloud
from tagaura.engine.ranking import search_ranking
from tagaura.engine.snapshot import IndexSnapshot
from tagaura.schemas.requests import RankingOptions, WeightedTag

from .judgements import Judgements
from .metrics import CUTOFF, Estimate, RankingQuality, estimate_mean, measure_rankings
from .similar import plan_seed_query, rank_similar_artists
from .steering_cases import iter_steering_cases

MAX_CASES = 400
#: For each method: whether the query has the seed, and the tag's weight. 0 stands for `must`.
_CONJUNCTION_METHODS = {
    "the tag alone": (False, 1.0),
    "must": (True, 0.0),
    "more at 0.5": (True, 0.5),
    "more at 1": (True, 1.0),
    "more at 2": (True, 2.0),
}
#: The weights given to the first tags of the target's cloud.
_TAG_WEIGHTS_BY_MOVE = {
    "no steering": (),
    "more of one tag": (1,),
    "more of two tags": (1, 1),
    "less of one tag": (-1,),
}


class SteeringQuality(Struct, frozen=True):
    """The ranks of all targets under one steering move."""

    move: str
    targets: int
    median_rank: float
    in_top: Estimate  # the fraction of targets that reach the top k


def evaluate_conjunction(
    snapshot: IndexSnapshot, judgements: Judgements, *, k: int = CUTOFF
) -> list[RankingQuality]:
    """Measure each way to ask for a seed's neighbours with a tag, on up to `MAX_CASES` cases."""
    cases = [
        case
        for case in islice(iter_steering_cases(snapshot, judgements), MAX_CASES)
        if snapshot.tags.find_tag(case.tag)
    ]
    qualities = []
    for method, (has_seed, weight) in _CONJUNCTION_METHODS.items() if cases else ():
        rankings = []
        for seed, tag, _ in cases:
            tags = [WeightedTag(tag=tag, weight=weight)] if weight else []
            options = RankingOptions(must=[] if weight else [tag])
            plan = plan_seed_query(snapshot, [seed] * has_seed, tags, options)
            rankings.append(search_ranking(snapshot, plan, k)[0].tolist())
        relevant, artist_count = [case.relevant_rows for case in cases], snapshot.manifest.artists
        qualities.append(
            measure_rankings(method, rankings, relevant, artist_count=artist_count, k=k)
        )
    return qualities


def evaluate_steering(
    snapshot: IndexSnapshot, judgements: Judgements, *, k: int = CUTOFF
) -> list[SteeringQuality]:
    """Rank one target per seed under each move.

    The target is a random relevant artist outside the seed's top `k`, with at least two explicit
    tags.
    """
    rng, ranks = np.random.default_rng(0), []
    for seed, top_rows in rank_similar_artists(snapshot, judgements.similar, k=k).items():
        missed_rows = rng.permutation(
            sorted(judgements.similar[seed].difference(top_rows))
        ).tolist()
        for target in missed_rows:
            tags = [tag.tag for tag in build_tag_cloud(snapshot, target) if not tag.inferred]
            if len(tags) >= 2:
                ranks.append(
                    [
                        _rank_target(snapshot, seed, target, tags, move)
                        for move in _TAG_WEIGHTS_BY_MOVE.values()
                    ]
                )
                break
    return [
        SteeringQuality(
            move, len(move_ranks), float(np.median(move_ranks)), estimate_mean(move_ranks <= k)
        )
        for move, move_ranks in zip(_TAG_WEIGHTS_BY_MOVE, np.array(ranks).T, strict=False)
    ]


def _rank_target(
    snapshot: IndexSnapshot, seed: int, target: int, tags: list[str], weights: tuple[int, ...]
) -> int:
    """Return the 1-based rank of `target` in the steered query, or the artist count if unranked."""
    weighted_tags = [
        WeightedTag(tag=tag, weight=weight) for tag, weight in zip(tags, weights, strict=False)
    ]
    plan = plan_seed_query(snapshot, [seed], weighted_tags, RankingOptions())
    rank = snapshot.index.compute_rank(plan.query, plan.build_filter(), target)
    return rank or snapshot.manifest.artists
