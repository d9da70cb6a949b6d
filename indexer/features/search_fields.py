"""The weights of the fields that serve search and similar tags, and not artist similarity."""

from __future__ import annotations

import numpy as np

from tagaura.core.arrays import Array
from tagaura.index.vocabulary import Vocabulary

from ..sparse.field_matrix import (
    CsrMatrix,
    FieldMatrix,
    build_in_blocks,
    expand_row_values,
    remap_columns,
    replace_values,
    slice_rows,
)
from ..sparse.weighting import compute_column_tf_idf
from .popularity import compute_percentiles


def build_topics_field(cloud: FieldMatrix, tags: FieldMatrix) -> FieldMatrix:
    """Return a matrix of shape (artists, tags) whose columns are unit-norm tf-idf vectors.

    Each tag is a document whose terms are artists, so a dot product of two columns is the tags'
    cosine. An artist's count is its votes in `tags`, or the small weight of an inferred tag in
    `cloud`.
    """
    terms, (tag_columns, cloud_columns) = Vocabulary.merge([tags.terms, cloud.terms])

    def count_votes(rows: slice) -> CsrMatrix:
        cloud_block = remap_columns(slice_rows(cloud.matrix, rows), cloud_columns, len(terms))
        tag_block = remap_columns(slice_rows(tags.matrix, rows), tag_columns, len(terms))
        return tag_block.maximum(replace_values(cloud_block, np.minimum(cloud_block.data, 1)))

    votes = build_in_blocks(count_votes, tags.matrix.shape[0])
    return FieldMatrix(compute_column_tf_idf(votes), terms)


def weight_names_by_fame(names: FieldMatrix, fame: Array) -> FieldMatrix:
    """Set each artist's name terms to `1 + 0.1 · (quantile of fame)⁴`, to break ties in search."""
    boosts = 1 + 0.1 * (compute_percentiles(fame) / 100) ** 4
    weights = expand_row_values(names.matrix, boosts.astype(np.float32))
    return FieldMatrix(replace_values(names.matrix, weights), names.terms)
