"""Choosing among artists of one name, by their similarity to the rest of a history."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from tagaura.core.arrays import Array, concatenate_ranges
from tagaura.index.credit_lookup import Candidate
from tagaura.index.protocol import Index
from tagaura.scoring.fields import FIELDS, get_default_field_weights
from tagaura.scoring.types import ArtistAttribute

#: The number of a history's most played unambiguous artists that candidates are compared with.
MAX_CONTEXT_ARTISTS = 500
#: A candidate's odds are its prior times `exp(AFFINITY_RATE * affinity)`.
AFFINITY_RATE = 12.0
#: In a history of well-documented artists, the odds also grow with tag votes, up to this power.
MAX_VOTE_EXPONENT = 1.5
_BLOCK_SIZE = 2_000


class Affinities(NamedTuple):
    """The similarity of each of `rows` to the nearest artist in `context`."""

    rows: list[int]
    context: list[int]
    values: Array


NO_AFFINITIES = Affinities([], [], np.empty(0))


def compute_odds(
    index: Index,
    groups: Sequence[Sequence[Candidate]],
    context_plays: Mapping[int, float],
    earlier: Affinities = NO_AFFINITIES,
) -> tuple[list[list[float]], Affinities]:
    """Return the relative odds of each candidate in `groups`, given play counts by context row.

    Also return the affinities, which are `earlier` if that has the same artists.
    """
    rows = sorted({candidate.row for group in groups for candidate in group})
    by_plays = sorted(context_plays, key=lambda row: (-context_plays[row], row))
    context = sorted(by_plays[:MAX_CONTEXT_ARTISTS])
    affinities, vote_exponent = np.zeros(len(rows)), 0.0
    if rows and context:
        is_unchanged = (rows, context) == (earlier.rows, earlier.context)
        affinities = earlier.values if is_unchanged else _compute_affinities(index, rows, context)
        evidence = index.get_attributes(np.array(context))[ArtistAttribute.EVIDENCE]
        vote_exponent = MAX_VOTE_EXPONENT * float(np.nan_to_num(evidence).mean()) ** 2
    factors = dict(zip(rows, np.exp(AFFINITY_RATE * affinities).tolist(), strict=True))
    odds = [
        [item.prior * factors[item.row] * (1 + item.tag_votes) ** vote_exponent for item in group]
        for group in groups
    ]
    return odds, Affinities(rows, context, affinities)


def _compute_affinities(index: Index, rows: list[int], context: list[int]) -> Array:
    """Return, for each of `rows`, its similarity to the nearest artist in `context`.

    The unit is the mean similarity of a context artist to itself, which is less than 1 in a
    catalogue that has only some of the fields.
    """
    from scipy import sparse  # slow to import, and most histories of a small catalogue need none

    vectors = index.get_vectors(np.array([*context, *rows], np.int64))
    entries = concatenate_ranges(vectors.starts, vectors.stops)
    owners = np.arange(len(vectors.starts)).repeat(vectors.stops - vectors.starts)
    terms, factors = vectors.indices[entries], np.zeros(len(entries))
    for field, weight in get_default_field_weights().items():
        start, stop = index.manifest.fields.get(field, (0, 0))
        if not FIELDS[field].has_listener_terms:  # these are long, and favour the famous
            factors[(terms >= start) & (terms < stop)] = np.sqrt(weight)
    used = np.flatnonzero(factors)
    owners, weights = owners[used], vectors.weights[entries[used]] * factors[used]
    distinct_terms, columns = np.unique(terms[used], return_inverse=True)
    matrix = sparse.csr_array(
        (weights, (owners, columns)), shape=(len(vectors.starts), len(distinct_terms) + 1)
    )
    transposed_context = matrix[: len(context)].T.tocsr()
    similarities = [
        (matrix[start : start + _BLOCK_SIZE] @ transposed_context).toarray().max(axis=1)
        for start in range(len(context), matrix.shape[0], _BLOCK_SIZE)
    ]
    unit = float((weights[owners < len(context)] ** 2).sum()) / len(context)
    return np.asarray(np.minimum(np.concatenate(similarities) / (unit or 1), 1))
