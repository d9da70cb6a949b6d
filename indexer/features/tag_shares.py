"""The field by which steering measures how strongly an artist has a tag."""

from __future__ import annotations

import numpy as np

from tagaura.scoring.fields import STATED_TAG_WEIGHT

from ..sparse.field_matrix import FieldMatrix, expand_row_values, reduce_rows, replace_values
from .inferred_tags import CLOUD_INFERRED_WEIGHT

#: The share of a stated tag that has no votes, and of an inferred tag at the largest weight.
STATED_SHARE, MAX_INFERRED_SHARE = 0.04, 0.12
#: One vote among few gives the tag its full strength, but not the broader tags that it implies.
MAX_SHARE_PER_VOTE = 0.11


def build_tag_share_field(cloud: FieldMatrix) -> FieldMatrix:
    """Return each cloud tag's votes as a share of those of all the artist's cloud tags.

    Unlike a tf-idf weight, a share means the same for a common tag as for a rare one.
    """
    matrix, weights = cloud.matrix, cloud.matrix.data
    totals = expand_row_values(matrix, reduce_rows(np.add, matrix, weights))
    shares = np.select(
        [weights == STATED_TAG_WEIGHT, weights <= CLOUD_INFERRED_WEIGHT],
        [STATED_SHARE, weights * (MAX_INFERRED_SHARE / CLOUD_INFERRED_WEIGHT)],
        weights * np.minimum(1 / (1 + totals), MAX_SHARE_PER_VOTE),
    )
    return FieldMatrix(replace_values(matrix, shares), cloud.terms)
