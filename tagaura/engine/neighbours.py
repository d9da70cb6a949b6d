"""Batch computation of every artist's similar artists, in parallel."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from tagaura.core.arrays import Array
from tagaura.core.parallel import count_usable_cores, map_bounded
from tagaura.errors import InvalidError
from tagaura.index.related_artists import find_related_rows
from tagaura.schemas.requests import RankingOptions
from tagaura.scoring.jit import set_interpreter_budget

from .banned_tags import build_tag_ban
from .constraints import Constraint, build_constraints, combine_constraints
from .query_builder import get_decay_rates, get_field_weights
from .ranking import plan_resolved_query, search_ranking
from .related_cap import UNCAPPED_COUNT, find_capped_rows
from .seeds import ResolvedSeeds
from .snapshot import IndexSnapshot

_SEEDS_PER_TASK = 500


class NeighbourBatch(NamedTuple):
    """`rows` and `scores` have the shape (seeds, limit). A score of 0 marks padding."""

    seeds: Array
    rows: Array
    scores: Array


def iter_all_neighbours(
    snapshot: IndexSnapshot, options: RankingOptions, extra_constraints: Sequence[Constraint] = ()
) -> Iterator[NeighbourBatch]:
    """Yield the `similar` ranking of every artist in row order, without reasons."""
    for option in ("offset", "max_terms", "diversity"):
        if getattr(options, option):
            raise InvalidError(f"`{option}` cannot be used with `--all`.", field=option)
    set_interpreter_budget(0)  # one call runs many queries, and could not stop at the budget
    index, artist_count = snapshot.index, snapshot.manifest.artists
    constraints = [*build_constraints(snapshot, options, []), *extra_constraints]
    row_filter, weights = combine_constraints(constraints), get_field_weights(snapshot, options)
    decay_rates = None if options.model == "paper" else get_decay_rates(snapshot)
    has_ban = build_tag_ban(snapshot, constraints, options, []) is not None

    def search_batch(start: int) -> NeighbourBatch:
        """Search in one compiled loop, then repeat the seeds that need more than a plain query."""
        seeds = np.arange(start, min(start + _SEEDS_PER_TASK, artist_count))
        rows, scores = index.search_top_k_batch(
            seeds, weights, decay_rates, row_filter, options.limit
        )
        for position in range(len(seeds)):
            seed = seeds[position : position + 1]
            if has_ban or _breaks_related_limit(snapshot, options, seed, rows[position]):
                resolved = ResolvedSeeds(seed, np.ones(1), [], [])
                plan = plan_resolved_query(snapshot, resolved, [], options, constraints, [])
                top_rows, top_scores = search_ranking(snapshot, plan, options.limit)
                scores[position] = 0
                rows[position, : len(top_rows)], scores[position, : len(top_rows)] = (
                    top_rows,
                    top_scores,
                )
        return NeighbourBatch(seeds, rows, scores)

    starts = range(0, artist_count, _SEEDS_PER_TASK)
    yield from map_bounded(search_batch, starts, count_usable_cores())


def _breaks_related_limit(
    snapshot: IndexSnapshot, options: RankingOptions, seed: Array, rows: Array
) -> bool:
    """Return whether `rows` has more artists related to `seed` than `include_related` allows."""
    if options.include_related is False:
        return bool(len(find_related_rows(snapshot.index, seed)))
    return (
        len(find_capped_rows(snapshot, options, seed).intersection(rows.tolist())) > UNCAPPED_COUNT
    )
