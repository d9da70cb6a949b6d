"""Look-up of an artist's own members, groups, aliases and side projects."""

from __future__ import annotations

import numpy as np

from tagaura.core.arrays import Array
from tagaura.index.protocol import Index
from tagaura.scoring.fields import RELATED
from tagaura.scoring.types import EMPTY_INDICES


def find_related_rows(index: Index, rows: Array) -> Array:
    """Return the ascending int32 rows of the artists that are related to any of `rows`.

    The relation is symmetric. In the RELATED field, a term's key is an artist's row in decimal,
    and its posting list has the artists related to that one.
    """
    terms = index.find_terms(RELATED, list(map(str, rows.tolist())))
    if not (found_terms := [term for term in terms.tolist() if term >= 0]):
        return EMPTY_INDICES
    postings = index.get_postings(np.array(found_terms, np.int32))
    return postings[0] if len(postings) == 1 else np.unique(np.concatenate(postings))
