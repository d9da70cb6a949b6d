"""Rankings for `similar` and `steer`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from tagaura.core.arrays import Array
from tagaura.errors import InvalidError
from tagaura.schemas.requests import (
    RankingOptions,
    SimilarRequest,
    SteerRequest,
    WeightedTag,
)
from tagaura.schemas.responses import Ranking, Result
from tagaura.scoring.types import Filter, Query

from .banned_tags import build_tag_ban
from .constraints import (
    Constraint,
    build_constraints,
    combine_constraints,
    find_blocking_constraint,
)
from .diversity import DIVERSITY_POOL_SIZE, order_for_diversity
from .explain import explain_results
from .query_builder import build_query, get_field_weights, is_single_artist_query
from .related_cap import (
    UNCAPPED_COUNT,
    build_related_constraint,
    cap_related_artists,
    find_capped_rows,
    get_capped_depth,
)
from .seeds import ResolvedSeeds, resolve_seeds
from .snapshot import IndexSnapshot
from .steering_factors import SteeringTag, resolve_steering_tags
from .steering_text import PAIRWISE, Phrasing


class QueryPlan(NamedTuple):
    """A request resolved against one snapshot. `seed_filter` excludes the seeds."""

    seeds: ResolvedSeeds
    query: Query
    seed_filter: Filter
    constraints: list[Constraint]
    notes: list[str]
    options: RankingOptions
    phrasing: Phrasing
    steering_tags: Sequence[SteeringTag]
    capped_rows: set[int]  # the related artists, if the ranking must limit them

    def build_filter(self) -> Filter:
        if not self.constraints:
            return self.seed_filter
        return self.seed_filter & combine_constraints(self.constraints)


def plan_query(
    snapshot: IndexSnapshot,
    request: SimilarRequest | SteerRequest,
    extra_constraints: Sequence[Constraint] = (),
) -> QueryPlan:
    """Resolve the seeds, query vector and constraints. With no positive seed, `must` tags steer."""
    artists, tags = request.get_seeds()
    if request.must and all(seed.weight <= 0 for group in (artists, tags) for seed in group):
        tags = [*tags, *(WeightedTag(tag=tag) for tag in request.must)]
    if not artists and not tags:
        raise InvalidError("Give at least one artist or tag to start from.", field="artists")
    seeds, notes = resolve_seeds(snapshot, artists), list(snapshot.notes)
    constraints = [*build_constraints(snapshot, request, notes), *extra_constraints]
    return plan_resolved_query(snapshot, seeds, tags, request, constraints, notes)


def plan_resolved_query(
    snapshot: IndexSnapshot,
    seeds: ResolvedSeeds,
    tags: Sequence[WeightedTag],
    options: RankingOptions,
    constraints: list[Constraint],
    notes: list[str],
) -> QueryPlan:
    """Return the plan for `seeds` and `tags`, under the `constraints` that depend on neither."""
    rows, weights = seeds.rows, seeds.weights
    liked_rows = rows if len(rows) == 1 and weights.item() > 0 else rows[weights > 0]
    ban = build_tag_ban(snapshot, constraints, options, tags) if constraints else None
    steering_tags, phrasing = list[SteeringTag](), PAIRWISE
    if not is_single_artist_query(rows, tags):
        phrasing = Phrasing()
    if tags and options.model != "paper":
        steering_tags = resolve_steering_tags(
            snapshot, tags, weights.max(initial=0), ban.keys if ban else ()
        )
        liked_names = [seed.name for seed in seeds.records if seed.weight > 0]
        requested = [tag for tag in steering_tags if tag.weight > 0]
        if liked_names and requested:
            phrasing = Phrasing(False, liked_names, requested)
    if options.include_related is False:
        constraints = [*constraints, build_related_constraint(snapshot, liked_rows)]
    return QueryPlan(
        seeds,
        build_query(snapshot, rows, weights, tags, options, ban, steering_tags),
        Filter(exclude=rows),
        constraints,
        notes,
        options,
        phrasing,
        steering_tags,
        find_capped_rows(snapshot, options, liked_rows),
    )


def rank_artists(
    snapshot: IndexSnapshot,
    request: SimilarRequest | SteerRequest,
    extra_constraints: Sequence[Constraint] = (),
) -> Ranking:
    """Return a page of the ranking. `extra_constraints` are those that come from the catalogue."""
    plan = plan_query(snapshot, request, extra_constraints)
    rows, scores = search_ranking(snapshot, plan, request.offset + request.limit)
    return build_ranking(snapshot, plan, rows, scores)


def build_ranking(snapshot: IndexSnapshot, plan: QueryPlan, rows: Array, scores: Array) -> Ranking:
    """Explain the `rows` and `scores` of `search_ranking`, from the plan's `offset` on."""
    request, query, notes, emptied_by = plan.options, plan.query, plan.notes, None
    if not len(rows):
        emptied_by = find_blocking_constraint(
            plan.constraints,
            lambda row_filter: (
                len(snapshot.index.search_top_k(query, plan.seed_filter & row_filter, 1)[0]) > 0
            ),
        )
        notes.append(emptied_by.detail if emptied_by else _describe_empty_ranking(query))
    results = explain_results(
        snapshot,
        query,
        rows[request.offset :],
        request.reasons,
        plan.phrasing,
        scores[request.offset :] if plan.capped_rows else None,
    )
    return Ranking(plan.seeds.records, results, emptied_by, notes)


def search_ranking(snapshot: IndexSnapshot, plan: QueryPlan, count: int) -> tuple[Array, Array]:
    """Return the rows and scores of the top `count` results, after any re-ranking."""
    diversity, capped_rows = plan.options.diversity, plan.capped_rows
    depth = max(count, DIVERSITY_POOL_SIZE) if diversity else count
    rows, scores = snapshot.index.search_top_k(
        plan.query, plan.build_filter(), depth + len(capped_rows) + 1 if capped_rows else depth
    )
    if len(capped_rows.intersection(rows.tolist())) > UNCAPPED_COUNT:
        order, scores = cap_related_artists(rows, scores, capped_rows)
        rows = rows[order]
    if diversity:
        field_weights = get_field_weights(snapshot, plan.options)
        order = order_for_diversity(snapshot, rows, scores, field_weights, diversity)
        rows, scores = rows[order], scores[order]
    return rows[:count], scores[:count]


def explain_artist(
    snapshot: IndexSnapshot, plan: QueryPlan, row: int, reasons: int | Literal["all"]
) -> tuple[Result, int | None]:
    """Return the artist `row` as a result, and its rank if re-ranking could have changed that."""
    rank = scores = None
    if depth := max(
        get_capped_depth(plan.capped_rows), DIVERSITY_POOL_SIZE if plan.options.diversity else 0
    ):
        top_rows, top_scores = search_ranking(snapshot, plan, depth)
        if row in top_rows:
            rank = top_rows.tolist().index(row) + 1
            scores = top_scores[rank - 1 : rank]
    rows = np.array([row])
    return explain_results(snapshot, plan.query, rows, reasons, plan.phrasing, scores)[0], rank


def _describe_empty_ranking(query: Query) -> str:
    """Return the note for a query that matches no artist even without filters."""
    if not len(query.terms):
        return "Nothing is known of the seeds in the fields being scored."
    if not (query.weights > 0).any():
        return "All weights in `artists` and `tags` are negative or zero; give a positive one."
    return "No other artist has anything in common with the seeds."
