"""The `ties` field, whose terms each add to the score of one pair of artists."""

from __future__ import annotations

import numpy as np
from scipy import sparse

from tagaura.core.arrays import Array
from tagaura.index.vocabulary import ByteStringArray, Vocabulary, hash_keys
from tagaura.scoring.fields import ESTIMATED_TIE, TIES

from ..sparse.field_matrix import CsrMatrix, FieldMatrix
from .mentions import MentionGraph


def build_ties_field(graph: MentionGraph, estimated_products: CsrMatrix) -> FieldMatrix:
    """Return a field with one term per pair, which only those two artists have.

    The pairs are the mutual neighbours in `graph`, with the product `w[a, b] · w[b, a]`, and the
    entries of the symmetric `estimated_products`. A term's label is the kind of tie.
    """
    mutual = sparse.triu(graph.neighbours.multiply(graph.neighbours.T), format="coo")
    estimated = sparse.triu(estimated_products, format="coo")

    def count_directions(matrix: CsrMatrix) -> Array:
        signs = matrix.sign()
        return np.asarray((signs + signs.T)[mutual.row, mutual.col] if mutual.nnz else [], int)

    mention_directions = count_directions(graph.mention_counts)
    kinds = np.where(mention_directions == 2, 0, np.where(count_directions(graph.links) > 0, 1, 2))
    kinds = np.append(kinds, np.full(estimated.nnz, len(TIES)))
    labels = (*TIES, ESTIMATED_TIE)
    # These terms are never looked up by key, so their indices serve as hashes.
    texts = ByteStringArray.from_texts(labels).take(kinds)
    terms = Vocabulary(np.arange(len(kinds), dtype=np.uint64), texts)
    rows = np.concatenate([mutual.row, estimated.row, mutual.col, estimated.col])
    columns = np.tile(np.arange(len(kinds), dtype=np.int32), 2)
    weights = np.tile(np.sqrt(np.append(mutual.data, estimated.data), dtype=np.float32), 2)
    matrix = sparse.csr_array((weights, (rows, columns)), shape=(mutual.shape[0], len(kinds)))
    return FieldMatrix(matrix, terms, hash_keys(labels)[kinds])
