"""Evaluation of `similar` against judgements: overall, by field and by popularity band."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from tagaura.engine.constraints import build_constraints
from tagaura.engine.query_builder import build_query
from tagaura.engine.ranking import QueryPlan, plan_resolved_query, search_ranking
from tagaura.engine.seeds import ResolvedSeeds
from tagaura.engine.snapshot import IndexSnapshot, get_band_name
from tagaura.schemas.requests import RankingOptions, ScoringOptions, WeightedTag
from tagaura.scoring.fields import FIELDS
from tagaura.scoring.types import BANDS, ArtistAttribute, Query

from .judgements import Judgements
from .metrics import CUTOFF, RankingQuality, measure_rankings

DEFAULT_SCORING, PAPER_SCORING = ScoringOptions(), ScoringOptions(model="paper")


def build_seed_query(
    snapshot: IndexSnapshot, seed: int, scoring: ScoringOptions = DEFAULT_SCORING
) -> Query:
    """Return the query that `similar` runs for the artist row `seed`."""
    return build_query(snapshot, np.array([seed]), np.ones(1), [], scoring)


def plan_seed_query(
    snapshot: IndexSnapshot, seed_rows: list[int], tags: list[WeightedTag], options: RankingOptions
) -> QueryPlan:
    """Return the plan of `steer` for `seed_rows` at weight 1."""
    seeds = ResolvedSeeds(np.array(seed_rows, np.int64), np.ones(len(seed_rows)), [], [])
    constraints = build_constraints(snapshot, options, [])
    return plan_resolved_query(snapshot, seeds, tags, options, constraints, [])


def rank_similar_artists(
    snapshot: IndexSnapshot,
    seeds: Iterable[int],
    scoring: ScoringOptions = DEFAULT_SCORING,
    k: int = CUTOFF,
) -> dict[int, list[int]]:
    """Return the rows of each seed's top `k` similar artists, as `similar` ranks them."""
    options = RankingOptions(**dict(scoring))
    plans = ((seed, plan_seed_query(snapshot, [seed], [], options)) for seed in seeds)
    return {seed: search_ranking(snapshot, plan, k)[0].tolist() for seed, plan in plans}


def measure_judged_seeds(
    snapshot: IndexSnapshot,
    method: str,
    rankings: Mapping[int, Sequence[int]],
    relevant_by_seed: Mapping[int, set[int]],
    *,
    group: str = "all",
    k: int = CUTOFF,
) -> RankingQuality:
    """Compute the metrics of `rankings` over the seeds of `relevant_by_seed`."""
    judged_rankings = [rankings[seed] for seed in relevant_by_seed]
    artist_count = snapshot.manifest.artists
    return measure_rankings(
        method,
        judged_rankings,
        list(relevant_by_seed.values()),
        artist_count=artist_count,
        group=group,
        k=k,
    )


def build_single_field_scorings(snapshot: IndexSnapshot) -> dict[str, ScoringOptions]:
    """Return scoring options that use one field alone, for each field that has data."""
    nonempty_fields = [
        name for name in FIELDS if name != "paper" and snapshot.manifest.coverage[name]
    ]
    return {f"only {name}": ScoringOptions(fields={name: 1}) for name in nonempty_fields}


def evaluate_similarity(
    snapshot: IndexSnapshot, judgements: Judgements, *, k: int = CUTOFF
) -> list[RankingQuality]:
    """Measure both models, overall and by the seed's popularity band, then each field alone."""
    relevant_by_seed = judgements.similar
    bands = map(
        get_band_name,
        snapshot.index.get_attributes(np.array(list(relevant_by_seed)))[
            ArtistAttribute.BAND
        ].tolist(),
    )
    groups: dict[str, dict[int, set[int]]] = {
        "all": relevant_by_seed,
        **{band: {} for band in BANDS},
    }
    for seed, band in zip(relevant_by_seed, bands, strict=True):
        if band:
            groups[band][seed] = relevant_by_seed[seed]
    rows = []
    for method, scoring in {"default": DEFAULT_SCORING, "paper": PAPER_SCORING}.items():
        rankings = rank_similar_artists(snapshot, relevant_by_seed, scoring, k)
        rows += [
            measure_judged_seeds(snapshot, method, rankings, group_judgements, group=group, k=k)
            for group, group_judgements in groups.items()
            if group_judgements
        ]
    for method, scoring in build_single_field_scorings(snapshot).items():
        rows.append(
            measure_judged_seeds(
                snapshot,
                method,
                rank_similar_artists(snapshot, relevant_by_seed, scoring, k),
                relevant_by_seed,
                k=k,
            )
        )
    return rows
