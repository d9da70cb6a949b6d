"""The limit on a seed's own members, aliases and side projects near the top of a ranking."""

from __future__ import annotations

from collections import deque

import numpy as np

from tagaura.core.arrays import Array
from tagaura.index.related_artists import find_related_rows
from tagaura.schemas.requests import RankingOptions
from tagaura.scoring.types import Filter

from .constraints import Constraint
from .snapshot import IndexSnapshot

#: This many related artists keep their rank. The next has `CAPPED_DEPTH` results before it, and
#: each later one `RELATED_SPACING` more.
UNCAPPED_COUNT, CAPPED_DEPTH, RELATED_SPACING = 2, 10, 5
#: With more liked artists than this, no seed's relatives can fill the list, and there is no limit.
MAX_CAPPED_SEEDS = 10


def build_related_constraint(snapshot: IndexSnapshot, liked_rows: Array) -> Constraint:
    """Return the constraint of `include_related=false`."""
    rows = find_related_rows(snapshot.index, liked_rows)
    return Constraint("include_related", "false", Filter(exclude=rows))


def find_capped_rows(
    snapshot: IndexSnapshot, options: RankingOptions, liked_rows: Array
) -> set[int]:
    """Return the related artists that `cap_related_artists` must limit, if there are any."""
    if options.include_related is not None or options.model == "paper":
        return set()
    if len(liked_rows) > MAX_CAPPED_SEEDS:
        return set()
    rows = find_related_rows(snapshot.index, liked_rows)
    return set(rows.tolist()) if len(rows) > UNCAPPED_COUNT else set()


def get_capped_depth(related_rows: set[int]) -> int:
    """Return the rank past which the limit changes nothing."""
    return CAPPED_DEPTH + RELATED_SPACING * len(related_rows) if related_rows else 0


def cap_related_artists(rows: Array, scores: Array, related_rows: set[int]) -> tuple[Array, Array]:
    """Return the order of `rows` with surplus related artists deferred, and their new scores.

    A deferred artist's score is lowered to midway between its new neighbours', so the list stays
    in order of score. The first n results are final if `rows` has n + len(related_rows) + 1.
    """
    order, new_scores, deferred, related_count = list[int](), list[float](), deque[int](), 0

    def is_related_allowed() -> bool:
        surplus = related_count - UNCAPPED_COUNT
        return surplus < 0 or len(order) >= CAPPED_DEPTH + RELATED_SPACING * surplus

    for index, (row, score) in enumerate(zip(rows.tolist(), scores.tolist(), strict=True)):
        if deferred and is_related_allowed():
            order.append(deferred.popleft())
            new_scores.append((new_scores[-1] + score) / 2)
            related_count += 1
        if row in related_rows:
            if deferred or not is_related_allowed():
                deferred.append(index)
                continue
            related_count += 1
        order.append(index)
        new_scores.append(score)
    for index in deferred:
        order.append(index)
        new_scores.append(min(scores.item(index), 0.99 * new_scores[-1]))
    return np.array(order, np.int64), np.array(new_scores)
