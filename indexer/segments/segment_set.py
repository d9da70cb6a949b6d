"""Reading a field's segments as one collection, in which a document's newest copy is live.

A document's *position* is its index in the concatenation of all the segments, oldest first.
"""

from __future__ import annotations

from collections.abc import Mapping
from copy import copy
from pathlib import Path

import numpy as np

from tagaura.core.arrays import Array, compute_offsets, find_sorted
from tagaura.scoring.jit import compile_cached

from ..sparse.field_matrix import FieldMatrix, build_csr, get_jit_arrays
from .compressed_arrays import CompressedArrayFile
from .segment_arrays import merge_vocabularies

#: Above this many segments of fewer than `SMALL_SEGMENT_DOCUMENTS`, a reindex merges them.
MAX_SMALL_SEGMENTS = 8
SMALL_SEGMENT_DOCUMENTS = 2_000


class SegmentSet:
    """The memory-mapped array files of one field's segments, oldest first."""

    def __init__(self, paths: Mapping[str, Path]) -> None:
        self.names = list(paths)
        self.array_files = list(map(CompressedArrayFile, paths.values()))
        keys = [array_file["keys"] for array_file in self.array_files]
        self.document_counts = np.array([*map(len, keys)], np.int64)
        concatenated = np.concatenate([np.empty(0, np.int64), *keys])
        #: The distinct document keys in ascending order, and the position of each one's live copy.
        self.keys, from_end = np.unique(concatenated[::-1], return_index=True)
        self.live_positions = len(concatenated) - 1 - from_end

    def open_other_field(self, paths: Mapping[str, Path]) -> SegmentSet:
        """Return `SegmentSet(paths)` for files that have the same documents as this set's."""
        other = copy(self)
        other.array_files = list(map(CompressedArrayFile, paths.values()))
        return other

    def get_live_masks(self) -> dict[str, Array]:
        """Return a boolean mask of the live documents of each segment, by segment name."""
        live_mask = np.zeros(self.document_counts.sum(), bool)
        live_mask[self.live_positions] = True
        return dict(zip(self.names, self._split_by_segment(live_mask), strict=True))

    def find_positions(self, keys: Array) -> Array:
        """Return the position of the live copy of each of `keys`, which must all exist."""
        if np.array_equal(keys, self.keys):
            return self.live_positions
        return self.live_positions.take(find_sorted(self.keys, keys))

    def locate_documents(self, keys: Array) -> Array:
        """Return the (segment index, document number) of each live copy, with shape (keys, 2)."""
        positions, stops = self.find_positions(keys), np.cumsum(self.document_counts)
        segment_indices = stops.searchsorted(positions, side="right")
        return np.column_stack(
            [segment_indices, positions - (stops - self.document_counts)[segment_indices]]
        ).astype(np.int32)

    def select_segments_to_merge(self) -> tuple[set[str], set[int]]:
        """Return the names of the segments to rewrite, and the keys of their live documents.

        These are the segments that are less than half live, and all small segments if there are
        more than `MAX_SMALL_SEGMENTS`.
        """
        live_masks = self.get_live_masks()
        small_names = {
            name
            for name, live_mask in live_masks.items()
            if len(live_mask) < SMALL_SEGMENT_DOCUMENTS
        }
        names = {name for name, live_mask in live_masks.items() if live_mask.mean() < 0.5}
        names |= small_names if len(small_names) > MAX_SMALL_SEGMENTS else set()
        array_files = dict(zip(self.names, self.array_files, strict=True))
        return names, {
            key for name in names for key in array_files[name]["keys"][live_masks[name]].tolist()
        }

    def read_term_counts(self, keys: Array) -> FieldMatrix:
        """Return the raw term counts of the documents `keys`, with shape (len(keys), terms)."""
        positions, rows = self.find_positions(keys), np.full(self.document_counts.sum(), -1)
        rows[positions] = np.arange(len(keys))
        array_files = [dict(array_file) for array_file in self.array_files]  # decompress once
        terms, column_maps = merge_vocabularies(array_files, self._split_by_segment(rows >= 0))
        lengths = [np.empty(0, int), *(np.diff(arrays["offsets"]) for arrays in array_files)]
        offsets = compute_offsets(np.concatenate(lengths)[positions])
        indices, counts = np.empty(offsets[-1], np.int32), np.empty(offsets[-1], np.float32)
        for array_file, column_map, segment_rows in zip(
            array_files, column_maps, self._split_by_segment(rows), strict=True
        ):
            segment = build_csr(
                array_file["offsets"], array_file["columns"], array_file["counts"], len(column_map)
            )
            _copy_rows(*get_jit_arrays(segment), column_map, segment_rows, offsets, indices, counts)
        return FieldMatrix(
            build_csr(offsets, indices, counts, len(terms)), terms
        ).drop_unused_terms()

    def _split_by_segment(self, concatenated: Array) -> list[Array]:
        return np.split(concatenated, np.cumsum(self.document_counts))[:-1]


@compile_cached
def _copy_rows(
    offsets: Array,
    columns: Array,
    values: Array,
    column_map: Array,
    rows: Array,
    output_offsets: Array,
    output_columns: Array,
    output_values: Array,
) -> None:
    """Copy each document d to output row `rows[d]` (-1 skips it), mapping c to `column_map[c]`."""
    for document in range(len(rows)):
        if rows[document] >= 0:
            write_index = np.uint64(output_offsets[rows[document]])
            for entry in range(offsets[document], offsets[document + 1]):
                output_columns[write_index], output_values[write_index] = (
                    column_map[columns[entry]],
                    values[entry],
                )
                write_index += np.uint64(1)
