"""The three survey scores of Green et al. (2009), from people's ratings of recommendations."""

from __future__ import annotations

from collections import Counter
from pathlib import Path

import numpy as np
from msgspec import Struct

from tagaura.domain import artist_names
from tagaura.errors import InvalidError
from tagaura.parsing.delimited import normalise_column_name

from .judgements import SEED_HEADERS, read_columns
from .metrics import Estimate, estimate_mean

#: Each rating's (average rating points, relative precision points).
POINTS_BY_RATING = {
    "excellent": (5, 1),
    "good": (1, 1),
    "dontknow": (0, 0),
    "fair": (-1, -1),
    "poor": (-5, -25),
}
_HEADERS = {
    "system": "system recommender method model",
    "seed": SEED_HEADERS,
    "artist": "artist recommendation recommended result similar",
    "rating": "rating answer",
}


class SurveyScores(Struct, frozen=True):
    """The survey scores of one recommender system."""

    system: str
    recommendations: int
    ratings: int
    average_rating: Estimate
    relative_precision: Estimate
    novelty: Estimate


def score_survey(path: Path, *, encoding: str | None = None) -> list[SurveyScores]:
    """Return each system's scores, in descending order of average rating.

    A recommendation is a (seed, artist) pair, and counts once with the mean of its ratings. It is
    novel if no other system made it.
    """
    systems: dict[str, dict[tuple[str, str], list[tuple[int, int]]]] = {}
    display_names: dict[str, str] = {}
    for line, (system, seed, artist, rating) in read_columns(path, _HEADERS, encoding=encoding):
        if (points := POINTS_BY_RATING.get(normalise_column_name(rating))) is None:
            raise InvalidError(
                f"Cannot read {path.name}. Line {line}: the rating {rating!r} is not Excellent, "
                "Good, Don't Know, Fair or Poor"
            )
        pair = artist_names.make_name_key(seed), artist_names.make_name_key(artist)
        display_name = display_names.setdefault(system.casefold(), system)
        systems.setdefault(display_name, {}).setdefault(pair, []).append(points)
    if not systems:
        raise InvalidError(f"{path.name} has no ratings.")
    system_counts = Counter(pair for points_by_pair in systems.values() for pair in points_by_pair)
    scores = []
    for system, points_by_pair in systems.items():
        average, precision = np.array(
            [np.mean(pair_points, axis=0) for pair_points in points_by_pair.values()]
        ).T
        novelty = estimate_mean([system_counts[pair] == 1 for pair in points_by_pair])
        rating_count = sum(map(len, points_by_pair.values()))
        scores.append(
            SurveyScores(
                system,
                len(points_by_pair),
                rating_count,
                estimate_mean(average),
                estimate_mean(precision),
                novelty,
            )
        )
    return sorted(scores, key=lambda row: -row.average_rating.value)
