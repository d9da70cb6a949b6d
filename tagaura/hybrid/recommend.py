"""The recommendation pipeline: run each source, normalise its scores, and combine the sources."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tagaura.core.arrays import Array
from tagaura.core.settings.scoring import HybridSettings
from tagaura.engine.banned_tags import build_tag_ban
from tagaura.engine.constraints import (
    Constraint,
    build_constraints,
    combine_constraints,
    find_blocking_constraint,
)
from tagaura.engine.diversity import DIVERSITY_POOL_SIZE, order_for_diversity
from tagaura.engine.query_builder import get_field_weights
from tagaura.engine.related_cap import (
    build_related_constraint,
    cap_related_artists,
    find_capped_rows,
)
from tagaura.engine.steering_factors import build_tag_factors, resolve_steering_tags
from tagaura.schemas.recommendations import Recommendations
from tagaura.schemas.requests import ScoringOptions
from tagaura.scoring.types import Filter

from .multipliers import ScoreMultiplier, add_adventure
from .profile import EditedProfile, make_empty_rows
from .response_builder import (
    SourceResult,
    build_context_layer,
    build_profile_layer,
    build_result_layer,
)
from .source_runner import run_sources
from .sources.protocol import RecommendationInput
from .strategies import STRATEGIES, CombinedRanking
from .taste_balance import build_taste_multiplier

MAX_UNMATCHED_NAMES = 100


def recommend_artists(
    inputs: RecommendationInput,
    edited: EditedProfile,
    settings: HybridSettings,
    extra_constraints: Sequence[Constraint] = (),
    *,
    include_context: bool = True,
) -> Recommendations:
    """Return a page of the ranking. `extra_constraints` are those that come from the catalogue.

    Without `include_context`, the context layer is empty.
    """
    snapshot, request, notes = inputs.snapshot, inputs.request, list(inputs.snapshot.notes)
    constraints = [*build_constraints(snapshot, request, notes), *extra_constraints]
    liked_rows = inputs.profile.rows[inputs.profile.weights > 0]
    if request.include_related is False:
        constraints.append(build_related_constraint(snapshot, liked_rows))
    ban = build_tag_ban(snapshot, constraints, request, request.tags)
    steering_tags = []
    if request.tags and not inputs.is_paper_model:
        unit = float(len(liked_rows) > 0)  # a tag's weight is relative to the whole profile
        steering_tags = resolve_steering_tags(snapshot, request.tags, unit, ban.keys if ban else ())
    inputs = replace(inputs, ban=ban, steering_tags=steering_tags)
    excluded_rows = get_excluded_rows(inputs, edited.seen_rows)
    source_results = run_sources(inputs, excluded_rows, settings, notes)
    active_sources = get_active_sources(source_results)
    multiplier = build_score_multiplier(inputs, active_sources, excluded_rows)
    weighted_scores = [
        multiplier.apply_to_source(entry.weighted_scores)
        for entry in active_sources
        if entry.weighted_scores
    ]
    seen_filter = Filter(
        exclude=get_excluded_rows(inputs, edited.disliked_rows)
        if request.include_known
        else excluded_rows
    )

    def rank_top_k(row_filter: Filter, k: int) -> CombinedRanking:
        if not weighted_scores:
            return CombinedRanking(make_empty_rows(), np.empty(0), np.empty((0, 0)))
        return STRATEGIES[request.strategy](weighted_scores, row_filter, k)

    stop = request.offset + request.limit
    capped_rows = find_capped_rows(snapshot, request, liked_rows)
    depth = max(stop, DIVERSITY_POOL_SIZE if request.diversity else 0)
    ranking = rank_top_k(
        seen_filter & combine_constraints(constraints) if constraints else seen_filter,
        min(depth + len(capped_rows) + bool(capped_rows), snapshot.manifest.artists),
    )
    if multiplier:
        ranking = ranking._replace(
            factors=ranking.factors * multiplier.compute_values(ranking.rows)
        )
    if len(ranking.rows):
        ranking = _rerank_results(inputs, ranking, capped_rows)
    emptied_by = None
    if not len(ranking.rows):
        emptied_by = find_blocking_constraint(
            constraints, lambda entry: len(rank_top_k(seen_filter & entry, 1).rows) > 0
        )
        notes.append(emptied_by.detail if emptied_by else "No source has an artist to recommend.")
    page = CombinedRanking(*(part[..., request.offset : stop] for part in ranking))
    results, cited_items = build_result_layer(inputs, active_sources, page)
    listed_sources = source_results if include_context else []
    context, linked_rows = build_context_layer(inputs, listed_sources, cited_items)
    return Recommendations(
        seeds=edited.seeds,
        profile=build_profile_layer(edited, linked_rows, request.profile_limit),
        profile_total=len(edited.default_weights | edited.edited_weights),
        unmatched=edited.unmatched[:MAX_UNMATCHED_NAMES],
        unmatched_total=len(edited.unmatched),
        context=context,
        results=results,
        strategy=request.strategy,
        model=request.model,
        emptied_by=emptied_by,
        notes=notes,
    )


def get_active_sources(results: Sequence[SourceResult]) -> list[SourceResult]:
    """Return the source results that have data and a non-zero weight, by descending weight."""
    return sorted(
        (result for result in results if result.weighted_scores), key=lambda result: -result.weight
    )


def get_excluded_rows(inputs: RecommendationInput, rows: Array) -> Array:
    """Return `rows` plus, in the default model, guest credits, placeholders and misspellings."""
    model = inputs.listeners.listener_model
    return rows if inputs.is_paper_model or not model else np.concatenate([rows, model.unlisted])


def build_score_multiplier(
    inputs: RecommendationInput, active_sources: Sequence[SourceResult], excluded_rows: Array
) -> ScoreMultiplier:
    """Return the product of the boosts for tastes, the steering and ban factors, and adventure.

    The boosts are computed before context edits and filters, so neither is counteracted.
    """
    snapshot, profile = inputs.snapshot, inputs.profile
    sources = [entry.unedited_scores for entry in active_sources if entry.unedited_scores]
    multiplier = build_taste_multiplier(snapshot, profile, sources, Filter(exclude=excluded_rows))
    factors = [
        *build_tag_factors(inputs.steering_tags),
        *(inputs.ban.factors if inputs.ban else ()),
    ]
    multiplier = replace(multiplier, factors=(*multiplier.factors, *factors))
    return add_adventure(multiplier, profile, inputs.request.adventure)


def _rerank_results(
    inputs: RecommendationInput, ranking: CombinedRanking, capped_rows: set[int]
) -> CombinedRanking:
    """Apply the limit on related artists, and then `diversity` under the default field weights."""
    if capped_rows:
        order, scores = cap_related_artists(ranking.rows, ranking.scores, capped_rows)
        factors = ranking.factors[:, order] * (scores / ranking.scores[order])
        ranking = CombinedRanking(ranking.rows[order], scores, factors)
    if amount := inputs.request.diversity:
        field_weights = get_field_weights(inputs.snapshot, ScoringOptions())
        order = order_for_diversity(
            inputs.snapshot, ranking.rows, ranking.scores, field_weights, amount
        )
        ranking = CombinedRanking(*(part[..., order] for part in ranking))
    return ranking
