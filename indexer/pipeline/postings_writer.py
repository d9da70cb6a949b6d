"""Concatenation of all fields into the forward (by artist) and inverted (by term) CSR arrays."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import takewhile
from typing import Any

import numpy as np

from tagaura.core.arrays import Array, compute_offsets
from tagaura.core.parallel import map_in_threads, map_row_blocks
from tagaura.index.vocabulary import ByteStringArray
from tagaura.scoring.fields import INVERTED_ONLY
from tagaura.scoring.jit import compile_cached, prefetch
from tagaura.scoring.pruning import UpperBounds, build_upper_bounds
from tagaura.scoring.types import ArtistAttribute

from ..sparse.field_matrix import CsrMatrix, FieldMatrix, get_jit_arrays, label_csr_arrays

#: In entries. Writes to posting lists are scattered, so each target address is prefetched.
_PREFETCH_DISTANCE = 24
#: An index with at most this many postings takes little memory, so its parts are built together.
_MAX_CONCURRENT_POSTINGS = 20_000_000


ArrayStream = Iterator[tuple[str, Array]]


def iter_index_arrays(
    fields: dict[str, FieldMatrix], attributes: Array, record_locations: Array
) -> ArrayStream:
    """Yield the named arrays of an index in which `fields` share one range of term ids.

    To limit peak memory, a large index's forward arrays are released before the inverted ones are
    allocated, and `fields` is emptied as those are filled.
    """
    yield "traits", attributes
    yield "record_places", record_locations
    vocabularies = [field.terms for field in fields.values()]
    yield "hashes", np.concatenate([terms.hashes for terms in vocabularies])
    texts = [terms.texts for terms in vocabularies]
    yield from ByteStringArray.concatenate(texts).to_arrays("texts")
    concepts = [
        field.terms.hashes if field.concepts is None else field.concepts
        for field in fields.values()
    ]
    yield "concepts", np.concatenate(concepts)

    term_offsets = compute_offsets(np.array([*map(len, vocabularies)]))
    first_terms = dict(zip(fields, term_offsets, strict=False))
    forward_names = list(takewhile(lambda name: name not in INVERTED_ONLY, fields))
    row_lengths = sum(
        (np.diff(fields[name].matrix.indptr) for name in forward_names),
        np.zeros(len(record_locations), int),
    )
    csr_arrays = allocate_csr_arrays(row_lengths)
    fill_forward_index(
        [(fields[name].matrix, first_terms[name]) for name in forward_names], *csr_arrays
    )
    yield from label_csr_arrays("forward", *csr_arrays)
    frequencies = np.concatenate([field.document_frequencies for field in fields.values()])
    field_stops = np.array(
        [first_terms[name] + len(fields[name].terms) for name in forward_names], np.int64
    )
    priors = attributes[ArtistAttribute.PRIOR]
    build_bounds = partial(build_upper_bounds, *csr_arrays, frequencies, field_stops, priors)
    del csr_arrays

    def build_inverted_index() -> ArrayStream:
        inverted = allocate_csr_arrays(frequencies)
        fill_inverted_index(fields, first_terms, *inverted)
        return label_csr_arrays("inverted", *inverted)

    if frequencies.sum() <= _MAX_CONCURRENT_POSTINGS:
        with ThreadPoolExecutor(1) as executor:
            bounds_future = executor.submit(build_bounds)
            yield from build_inverted_index()
            yield from _label_bounds(bounds_future.result())
    else:
        yield from _label_bounds(build_bounds())
        del build_bounds
        yield from build_inverted_index()


def _label_bounds(bounds: UpperBounds) -> ArrayStream:
    return ((f"bounds.{name}", array) for name, array in bounds._asdict().items())


def allocate_csr_arrays(lengths: Array) -> tuple[Array, Array, Array]:
    """Return offsets for rows of these `lengths`, and uninitialised indices and weights."""
    offsets = compute_offsets(lengths)
    return offsets, np.empty(offsets[-1], np.int32), np.empty(offsets[-1], np.float32)


def fill_forward_index(
    fields: Sequence[tuple[CsrMatrix, int]], offsets: Array, indices: Array, weights: Array
) -> None:
    """Write each artist's term ids and weights from `fields`: (matrix, first term id) pairs."""
    field_arrays = [(get_jit_arrays(matrix), first_term) for matrix, first_term in fields]

    def fill_block(rows: slice) -> None:
        write_offsets = offsets[rows].astype(np.uint64)
        for (field_offsets, columns, values), first_term in field_arrays:
            _append_rows(
                field_offsets[rows.start :],
                columns,
                values,
                first_term,
                write_offsets,
                indices,
                weights,
            )

    map_row_blocks(fill_block, len(offsets) - 1)


def fill_inverted_index(
    fields: dict[str, FieldMatrix],
    first_terms: Mapping[str, int],
    offsets: Array,
    indices: Array,
    weights: Array,
) -> None:
    """Write each term's posting list. `fields` is emptied as it is read, to free memory."""
    write_offsets = offsets[:-1].astype(np.uint64)

    def fill_field(name: str) -> None:
        field_arrays = get_jit_arrays(fields.pop(name).matrix)
        _append_columns(*field_arrays, write_offsets[first_terms[name] :], indices, weights)

    map_in_threads(fill_field, sorted(fields, key=lambda name: -fields[name].matrix.nnz))


@compile_cached
def _append_rows(
    offsets: Array,
    columns: Array,
    values: Array,
    first_term: int,
    write_offsets: Array,
    indices: Array,
    weights: Array,
) -> None:
    """Append each row at `write_offsets[row]`, adding `first_term` to its columns."""
    for row in range(len(write_offsets)):
        write_index = write_offsets[row]
        for entry in range(offsets[row], offsets[row + 1]):
            indices[write_index], weights[write_index] = columns[entry] + first_term, values[entry]
            write_index += np.uint64(1)
        write_offsets[row] = write_index


@compile_cached
def _append_columns(
    offsets: Array,
    columns: Array,
    values: Array,
    write_offsets: Array,
    indices: Array,
    weights: Array,
) -> None:
    """Transpose by scattering: append each entry to the list at `write_offsets[column]`."""
    last_entry: Any = len(columns) - 1
    for row in range(len(offsets) - 1):
        for entry in range(offsets[row], offsets[row + 1]):
            future_index = write_offsets[
                columns[min(last_entry, np.int64(entry) + _PREFETCH_DISTANCE)]
            ]
            prefetch(indices, future_index)
            prefetch(weights, future_index)
            write_index = write_offsets[columns[entry]]
            indices[write_index], weights[write_index] = row, values[entry]
            write_offsets[columns[entry]] = write_index + np.uint64(1)
