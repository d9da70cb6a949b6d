"""A segment's term counts as arrays by document, and the union of several segments' vocabularies.

A term's label is chosen among its surface forms: the texts that share its key. The form in the most
live documents wins. Segments store each form in its own column, so the label does not depend on how
documents are divided into segments.
"""

from __future__ import annotations

from array import array
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from tagaura.core.arrays import Array, compute_offsets, concatenate_ranges
from tagaura.index.array_file import write_array_file
from tagaura.index.vocabulary import ByteStringArray, Vocabulary, hash_keys

from ..sparse.field_matrix import expand_row_values
from .compressed_arrays import compress_array


def invert_documents(documents: Iterable[Mapping[str, float]]) -> tuple[list[str], Any]:
    """Return the sorted term texts, and their counts as a CSC matrix (documents, terms)."""
    ids_by_text: defaultdict[str, int] = defaultdict(count().__next__)
    lengths, term_ids, weights = array("q"), array("i"), array("f")
    for counts in documents:
        lengths.append(len(counts))
        term_ids.extend(map(ids_by_text.__getitem__, counts))
        weights.extend(counts.values())
    texts = sorted(ids_by_text)
    column_by_id = np.empty(len(texts), np.int32)
    column_by_id[[ids_by_text[text] for text in texts]] = np.arange(len(texts))
    offsets = compute_offsets(np.asarray(lengths))
    entries = (np.asarray(weights), column_by_id[np.asarray(term_ids)], offsets)
    return texts, sparse.csr_array(entries, shape=(len(lengths), len(texts))).tocsc()


def write_join_keys(
    path: Path, keys: Sequence[int], documents: Iterable[Mapping[str, float]]
) -> None:
    """Write the term counts of the documents `keys` to an array file, without the terms' texts."""
    texts, postings = invert_documents(documents)
    arrays = build_segment_arrays(
        keys, texts, np.diff(postings.indptr), postings.indices, postings.data, store_texts=False
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    write_array_file(path, arrays)


def build_segment_arrays(
    document_keys: Sequence[int],
    texts: Sequence[str],
    document_frequencies: Array,
    document_numbers: Array,
    weights: Array,
    *,
    store_texts: bool = True,
) -> list[tuple[str, Array]]:
    """Convert postings to the named arrays of a CSR matrix of shape (documents, surface forms).

    `document_numbers` and `weights` concatenate the postings of the sorted `texts`, and
    `document_frequencies` gives each list's length. Columns are ordered by key hash. If a document
    has several forms of one key, their counts are summed under the first. Without `store_texts`,
    every text is stored as empty.
    """
    document_count = len(document_keys)
    hashes = hash_keys(text.partition("\t")[0] for text in texts)
    order = hashes.argsort(kind="stable")
    hashes, text_columns = hashes[order], order.argsort()
    matrix = sparse.csr_array(
        (weights, (document_numbers, text_columns.repeat(document_frequencies))),
        (document_count, len(texts)),
    )
    keys, rows = hashes[matrix.indices], expand_row_values(matrix, np.arange(document_count))
    starts_group = np.ones(matrix.nnz, bool)
    starts_group[1:] = (keys[1:] != keys[:-1]) | (rows[1:] != rows[:-1])
    (group_starts,) = starts_group.nonzero()
    columns = matrix.indices[group_starts].astype(np.int32)
    stored_texts = ByteStringArray.from_bytes([b""] * len(texts))
    # A form's hash is stored as its XOR with its key's, which is 0 unless the form has a label.
    form_masks = np.zeros_like(hashes)
    if store_texts:
        stored_texts = ByteStringArray.from_texts(texts).take(order)
        form_masks = hash_keys(texts)[order] ^ hashes
    return [
        compress_array("hashes", hashes, delta=True),
        compress_array("keys", np.array(document_keys, np.int64), delta=True),
        compress_array("offsets", group_starts.searchsorted(matrix.indptr), delta=True),
        compress_array("columns", columns, delta=True),
        compress_array("counts", np.add.reduceat(matrix.data, group_starts)),
        compress_array("form_masks", form_masks),
        compress_array("document_frequencies", np.bincount(columns, minlength=len(texts))),
        compress_array("texts.data", stored_texts.data),
        compress_array("texts.offsets", stored_texts.offsets, delta=True),
    ]


def merge_vocabularies(
    array_files: Sequence[Mapping[str, Array]], live_masks: Sequence[Array]
) -> tuple[Vocabulary, list[Array]]:
    """Return the union of the segments' vocabularies, and each segment's column map into it."""
    vocabularies = [
        Vocabulary(array_file["hashes"], ByteStringArray.from_arrays(array_file, "texts"))
        for array_file in array_files
    ]
    form_masks = [array_file["form_masks"] for array_file in array_files]
    if not any(masks.any() for masks in form_masks):  # no term has a separate label
        return Vocabulary.merge(vocabularies)
    form_hashes = np.concatenate(form_masks) ^ np.concatenate(
        [vocabulary.hashes for vocabulary in vocabularies]
    )
    document_frequencies = np.concatenate([*map(_count_live_documents, array_files, live_masks)])
    _, form_indices = np.unique(form_hashes, return_inverse=True)
    lengths = np.concatenate([np.diff(vocabulary.texts.offsets) for vocabulary in vocabularies])
    # Among equally frequent forms the shortest wins, and then the lowest hash.
    form_frequencies, form_lengths = (
        np.bincount(form_indices, document_frequencies),
        np.empty(form_indices.max() + 1, int),
    )
    form_lengths[form_indices] = lengths
    ranks = np.empty(len(form_frequencies), int)
    ranks[np.lexsort((form_lengths, -form_frequencies))] = np.arange(len(form_frequencies), 0, -1)
    return Vocabulary.merge(vocabularies, ranks[form_indices])


def _count_live_documents(array_file: Mapping[str, Array], live_mask: Array) -> Array:
    """Return the document frequency of each column, counting only documents in `live_mask`."""
    (deleted,), offsets = np.nonzero(~live_mask), array_file["offsets"]
    deleted_columns = array_file["columns"][
        concatenate_ranges(offsets[deleted], offsets[deleted + 1])
    ]
    frequencies = array_file["document_frequencies"]
    return frequencies - np.bincount(deleted_columns, minlength=len(frequencies))
