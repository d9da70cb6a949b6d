"""Fitting of the default model's field weights and decay rates, cross-validated by seed."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from msgspec import Struct

from tagaura.core.arrays import Array
from tagaura.core.settings import Settings
from tagaura.engine.snapshot import IndexSnapshot
from tagaura.errors import InvalidError
from tagaura.schemas.requests import ScoringOptions
from tagaura.scoring.contributions import split_scores
from tagaura.scoring.fields import get_default_field_weights
from tagaura.scoring.types import ArtistAttribute

from .judgements import Judgements
from .metrics import CUTOFF, RankingQuality, compute_ideal_dcg
from .similar import build_seed_query, measure_judged_seeds, rank_similar_artists

FOLD_COUNT = 5
#: Fewer seeds cannot determine the model's dozen parameters.
MIN_SEED_COUNT = 20
CANDIDATE_COUNT = 120
_DECAY_ATTRIBUTES = (ArtistAttribute.ERA, ArtistAttribute.FAME)
#: The relative step size of each round of coordinate ascent.
_STEP_SIZES = (0.6, 0.3, 0.15)
#: Added to a parameter before it is scaled, so that it can leave 0: for a field weight, `era_rate`
#: and `fame_rate`.
_STEP_OFFSETS = (0.02, 0.002, 0.01)
#: The relative gain in the objective that a step needs, so that the search does not fit noise.
_MIN_RELATIVE_GAIN = 3e-4


class FitResult(Struct, frozen=True):
    """The fitted `settings`, and whether they beat the current ones on held-out seeds.

    `rows` has the current quality for each judgement file, then the cross-validated quality.
    """

    settings: dict[str, Any]  # `field_weights`, `era_rate` and `fame_rate`
    rows: list[RankingQuality]
    improves: bool


@dataclass(frozen=True)
class _CandidatePool:
    """Precomputed scores of each seed's candidates, so that a trial runs no index query."""

    field_scores: Array  # (seeds, candidates, fields): times the prior, at field weight 1
    distances: Array  # (seeds, candidates, decay attributes): absolute difference from the seed
    gains: Array  # (seeds, candidates): the contribution to the objective at rank 1

    def compute_objective(self, parameters: Array) -> float:
        """Return NDCG with a soft cutoff, which falls linearly to 0 at rank `2 * CUTOFF`.

        `parameters` has the field weights, then the decay rates.
        """
        weights, rates = np.split(parameters.astype(np.float32), [-len(_DECAY_ATTRIBUTES)])
        scores = self.field_scores @ weights * np.exp(-(self.distances @ rates))
        seeds, candidates = np.nonzero(self.gains)
        ranks = (scores[seeds] >= scores[seeds, candidates][:, None]).sum(axis=1)
        cutoff_weights = np.clip((2 * CUTOFF - ranks) / (1.2 * CUTOFF), 0, 1)
        return float(self.gains[seeds, candidates] @ (cutoff_weights / np.log2(1 + ranks)))


def fit_model_settings(
    snapshot: IndexSnapshot,
    settings: Settings,
    judgement_sets: Sequence[Judgements],
    *,
    fresh: bool = False,
) -> FitResult:
    """Fit the field weights and decay rates by coordinate ascent, weighting each file equally.

    The search starts from the current settings, or if `fresh` from equal weights and rates of 0.
    """
    seeds = sorted({seed for judgements in judgement_sets for seed in judgements.similar})
    if len(seeds) < MIN_SEED_COUNT:
        raise InvalidError(f"Fitting needs {MIN_SEED_COUNT} judged seeds; there are {len(seeds)}.")
    fields, model = list(get_default_field_weights()), snapshot.model_settings
    weights = [model.field_weights.get(name, 0) for name in fields]
    start = np.array([*np.divide(weights, sum(weights) or 1), model.era_rate, model.fame_rate])
    if fresh:
        start = np.array([*[1 / len(fields)] * len(fields), 0, 0])
    current_rankings = rank_similar_artists(snapshot, seeds)
    before = [
        measure_judged_seeds(
            snapshot, "current", current_rankings, judgements.similar, group=judgements.name
        )
        for judgements in judgement_sets
    ]
    pool = _build_candidate_pool(
        snapshot, seeds, fields, judgement_sets, [row.ndcg.value for row in before]
    )

    held_out: dict[int, list[int]] = {}
    folds = np.random.default_rng(0).permutation(len(seeds)) % FOLD_COUNT
    for fold in range(FOLD_COUNT):
        training = replace(pool, gains=pool.gains * (folds != fold)[:, None])
        fitted = _to_model_settings(fields, _run_coordinate_ascent(training, start))
        trial = IndexSnapshot(snapshot.index, settings.with_values(**fitted))
        held_out |= rank_similar_artists(trial, np.array(seeds)[folds == fold].tolist())
    after = [
        measure_judged_seeds(
            snapshot, "fitted", held_out, judgements.similar, group=judgements.name
        )
        for judgements in judgement_sets
    ]
    relative_change = sum(
        (new.ndcg.value - old.ndcg.value) / (old.ndcg.value or 1)
        for old, new in zip(before, after, strict=True)
    )
    return FitResult(
        _to_model_settings(fields, _run_coordinate_ascent(pool, start)),
        [*before, *after],
        relative_change > 0,
    )


def _build_candidate_pool(
    snapshot: IndexSnapshot,
    seeds: list[int],
    fields: list[str],
    judgement_sets: Sequence[Judgements],
    baseline_ndcgs: list[float],
) -> _CandidatePool:
    """Score `CANDIDATE_COUNT` candidates per seed. Gains are relative to `baseline_ndcgs`."""
    shape, index = (len(seeds), CANDIDATE_COUNT), snapshot.index
    pool = _CandidatePool(
        np.zeros((*shape, len(fields)), np.float32),
        np.zeros((*shape, len(_DECAY_ATTRIBUTES)), np.float32),
        np.zeros(shape, np.float32),
    )
    unweighted = ScoringOptions(fields=dict.fromkeys(fields, 1))
    columns = [snapshot.field_names.index(name) for name in fields]
    # The default weights use every field, so they find candidates that the current ones may miss.
    rankings = rank_similar_artists(
        snapshot, seeds, ScoringOptions(fields=get_default_field_weights()), CANDIDATE_COUNT
    )
    for seed_index, (seed, candidates) in enumerate(rankings.items()):
        rows = np.array(candidates, int)
        query = replace(build_seed_query(snapshot, seed, unweighted), distance_decay=())
        attributes, concepts = index.get_attributes(rows), index.get_concept_hashes(query.terms)
        contributions = split_scores(
            query, concepts, snapshot.field_stops, index.get_vectors(rows), attributes, 0
        )
        pool.field_scores[seed_index, : len(rows)] = contributions.by_field[:, columns]
        distances = np.abs(attributes - index.get_attributes(np.array([seed])))[
            list(_DECAY_ATTRIBUTES)
        ]
        pool.distances[seed_index, : len(rows)] = np.nan_to_num(distances.T)
        for judgements, baseline_ndcg in zip(judgement_sets, baseline_ndcgs, strict=True):
            if relevant := judgements.similar.get(seed):
                normaliser = (
                    compute_ideal_dcg(len(relevant), CUTOFF)
                    * len(judgements.similar)
                    * max(baseline_ndcg, 0.01)
                )
                pool.gains[seed_index, : len(rows)] += (
                    np.array([row in relevant for row in candidates]) / normaliser
                )
    return pool


def _run_coordinate_ascent(pool: _CandidatePool, parameters: Array) -> Array:
    """Maximise the objective by scaling one non-negative parameter at a time."""
    best_objective = pool.compute_objective(parameters)
    offsets = [*[_STEP_OFFSETS[0]] * (len(parameters) - len(_DECAY_ATTRIBUTES)), *_STEP_OFFSETS[1:]]
    for step in _STEP_SIZES:
        for index in 2 * list(range(len(parameters))):
            for factor in (1 + step, 1 / (1 + step)):
                for _ in range(8):
                    trial = parameters.copy()
                    trial[index] = max(
                        (parameters[index] + offsets[index]) * factor - offsets[index], 0
                    )
                    if (objective := pool.compute_objective(trial)) <= best_objective * (
                        1 + _MIN_RELATIVE_GAIN
                    ):
                        break
                    parameters, best_objective = trial, objective
    return parameters


def _to_model_settings(fields: list[str], parameters: Array) -> dict[str, Any]:
    """Convert a parameter vector to rounded settings, with field weights that sum to 1."""
    weights, rates = np.split(parameters, [len(fields)])
    normalised = (weights / (weights.sum() or 1)).round(3).tolist()
    era_rate, fame_rate = rates.round(4).tolist()
    field_weights = dict(zip(fields, normalised, strict=True))
    return {"field_weights": field_weights, "era_rate": era_rate, "fame_rate": fame_rate}
