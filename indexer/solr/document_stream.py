"""Conversion of a generation to a stream of Solr documents, in bounded memory."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import msgspec
import numpy as np
from scipy import sparse

from tagaura.backends.solr.documents import (
    DIRECTORY,
    MAIN,
    RECORD,
    SEARCHED,
    TERM_BLOCK_SIZE,
    SolrArtistDocument,
    StoredTagNeighbours,
    StoredVector,
    TermBlock,
    format_block_id,
    format_neighbours_id,
)
from tagaura.core.arrays import Array, compute_offsets, concatenate_ranges
from tagaura.hybrid.sources.links import ARTICLES
from tagaura.index.generation import Generation
from tagaura.index.protocol import MAX_SIMILAR_TAGS
from tagaura.index.vocabulary import ByteStringArray
from tagaura.scoring.fields import NAMES, RELATED, TOPICS
from tagaura.scoring.jit import compile_cached
from tagaura.scoring.sparse_ops import select_rows
from tagaura.scoring.types import SparseVectors

SolrDocument = dict[str, Any]  # JSON encodes bytes as base64, which Solr expects

_MAX_SCALE = 2.0**22
#: Lucene sums a field's term frequencies in 31 bits. Half of that range allows for rounding up.
_MAX_FREQUENCY_SUM = 2.0**30
#: The inverted-only postings are transposed in this many ranges of rows. Each range costs one pass
#: over the vocabulary, and its postings in memory.
_PARTITION_COUNT = 32
_ARTIST_BATCH_SIZE = 256
#: For fields whose posting lists are read in bulk, the longest list stored in a term block. Reading
#: any other posting list costs a search.
_MAX_STORED_POSTINGS = {NAMES: 32, ARTICLES: math.inf, RELATED: math.inf}
#: The maximum number of tag pairs whose cosines are in memory at once.
_MAX_TAG_PAIRS = 20_000_000

encode = msgspec.msgpack.Encoder().encode


def compute_field_scales_and_norms(generation: Generation) -> tuple[list[float], list[float]]:
    """Return, for each field, the scale from weights to term frequencies and the largest L2 norm.

    The scale is the largest power of two with which no artist's frequencies overflow.
    """
    inverted, offsets = generation.postings.inverted, generation.arrays["inverted.offsets"]
    scales, norms = [], []
    for start, stop in generation.manifest.fields.values():
        entries = slice(offsets[start], offsets[stop])
        max_l1_norm, max_l2_norm = _compute_max_norms(
            inverted.indices[entries], inverted.weights[entries], generation.manifest.artists
        )
        largest_scale = 2.0 ** math.floor(math.log2(_MAX_FREQUENCY_SUM / max(max_l1_norm, 1)))
        scales.append(min(largest_scale, _MAX_SCALE))
        norms.append(max_l2_norm)
    return scales, norms


def count_documents(generation: Generation) -> int:
    """Return the number of documents that `generate_documents` yields."""
    start, stop = generation.manifest.fields[TOPICS]
    blocks = math.ceil(len(generation.arrays["hashes"]) / TERM_BLOCK_SIZE)
    return generation.manifest.artists + blocks + 1 + stop - start


def generate_documents(generation: Generation, scales: list[float]) -> Iterator[SolrDocument]:
    """Yield the artists, then the term directory and blocks, then each tag's nearest tags."""
    yield from _generate_artist_documents(generation, np.array(scales))
    yield from _generate_term_blocks(generation)
    yield from _generate_tag_neighbours(generation)


def _generate_artist_documents(generation: Generation, scales: Array) -> Iterator[SolrDocument]:
    """Yield a document for each artist, in row order."""
    inverted, row_count = generation.postings.inverted, generation.manifest.artists
    first_term = generation.postings.forward_term_count
    cursors = inverted.starts[first_term:].copy()
    partition_size = max(row_count // _PARTITION_COUNT + 1, _ARTIST_BATCH_SIZE)
    for first_row in range(0, row_count, partition_size):
        stop_row = min(first_row + partition_size, row_count)
        searched = SparseVectors.from_csr(
            *_transpose_row_range(inverted, first_term, cursors, first_row, stop_row)
        )
        for start in range(first_row, stop_row, _ARTIST_BATCH_SIZE):
            rows = np.arange(start, min(start + _ARTIST_BATCH_SIZE, stop_row))
            batch_vectors = select_rows(searched, rows - first_row)
            yield from _generate_artist_batch(generation, scales, rows, batch_vectors)


def _generate_artist_batch(
    generation: Generation, scales: Array, rows: Array, searched: SparseVectors
) -> Iterator[SolrDocument]:
    """Yield the documents of `rows`, whose vectors in the INVERTED_ONLY fields are `searched`."""
    stops = np.array([stop for _, stop in generation.manifest.fields.values()])
    vectors, attributes = generation.get_vectors(rows), generation.get_attributes(rows).T
    artists = zip(
        rows.tolist(),
        generation.get_artist_summaries(rows),
        generation.get_artists(rows),
        strict=True,
    )
    for index, (row, summary, artist) in enumerate(artists):
        terms, weights = vectors.get_vector(index)
        searched_terms, searched_weights = searched.get_vector(index)
        stored_artist = SolrArtistDocument(
            terms.tobytes(), weights.tobytes(), attributes[index].tobytes(), summary
        )
        document: SolrDocument = {
            "id": str(row),
            "row": row,
            MAIN: encode(stored_artist),
            SEARCHED: encode(StoredVector(searched_terms.tobytes(), searched_weights.tobytes())),
            RECORD: encode(artist),
        }
        tokens = _format_tokens(
            np.concatenate([terms, searched_terms]),
            np.concatenate([weights, searched_weights]),
            stops,
            scales,
        )
        for field, text in enumerate(tokens.tobytes().decode().split("\n")):
            if text:
                document[f"f{field}"] = text
        for attribute, value in enumerate(attributes[index].tolist()):
            if not math.isnan(value):
                document[f"t{attribute}"] = value
        yield document


def _generate_term_blocks(generation: Generation) -> Iterator[SolrDocument]:
    """Yield the DIRECTORY document, then a `TermBlock` document for each block of terms."""
    hashes, texts = (
        generation.arrays["hashes"],
        ByteStringArray.from_arrays(generation.arrays, "texts"),
    )
    starts, _, rows, _ = generation.postings.inverted
    stops = np.array([stop for _, stop in generation.manifest.fields.values()])
    field_limits = np.array(
        [_MAX_STORED_POSTINGS.get(field, 0) for field in generation.manifest.fields]
    )
    yield {"id": DIRECTORY, MAIN: encode(hashes[::TERM_BLOCK_SIZE].tobytes())}
    for first_term in range(0, len(hashes), TERM_BLOCK_SIZE):
        # The last block is padded with copies of the last term.
        terms = np.minimum(np.arange(first_term, first_term + TERM_BLOCK_SIZE), len(hashes) - 1)
        counts, block_texts = generation.get_document_frequencies(terms), texts.take(terms)
        stored_counts = counts * (counts <= field_limits[stops.searchsorted(terms, side="right")])
        block = TermBlock(
            hashes[terms].tobytes(),
            generation.get_concept_hashes(terms).tobytes(),
            counts.astype(np.int32).tobytes(),
            block_texts.data.tobytes(),
            block_texts.offsets.astype(np.int32).tobytes(),
            rows[concatenate_ranges(starts[terms], starts[terms] + stored_counts)].tobytes(),
            compute_offsets(stored_counts * rows.itemsize).astype(np.int32).tobytes(),
        )
        yield {"id": format_block_id(first_term // TERM_BLOCK_SIZE), MAIN: encode(block)}


def _generate_tag_neighbours(generation: Generation) -> Iterator[SolrDocument]:
    """Yield each tag's nearest tags by cosine.

    They are precomputed, because a Solr query would need a clause for each of the tag's artists.
    """
    start, stop = generation.manifest.fields[TOPICS]
    arrays = generation.get_arrays(f"{TOPICS}.")
    by_artist = sparse.csr_array(
        (arrays["weights"].astype(np.float64), arrays["indices"], arrays["offsets"]),
        shape=(generation.manifest.artists, stop - start),
    )
    by_tag, step = by_artist.T.tocsr(), _MAX_TAG_PAIRS // (stop - start + 1) + 1
    for first_tag in range(0, stop - start, step):
        cosines = by_tag[first_tag : first_tag + step] @ by_artist
        for tag, (entry_start, entry_stop) in enumerate(
            pairwise(cosines.indptr.tolist()), first_tag
        ):
            others, scores = (
                cosines.indices[entry_start:entry_stop],
                cosines.data[entry_start:entry_stop],
            )
            candidate_count = MAX_SIMILAR_TAGS + 1  # including the tag itself
            threshold = (
                np.partition(scores, -candidate_count)[-candidate_count]
                if entry_stop - entry_start > candidate_count
                else 0
            )
            selected = np.flatnonzero((scores >= threshold) & (scores > 0) & (others != tag))
            selected = selected[
                np.lexsort((others[selected], -scores[selected]))[:MAX_SIMILAR_TAGS]
            ]
            nearest = StoredTagNeighbours(
                (others[selected] + start).astype(np.int32).tobytes(), scores[selected].tobytes()
            )
            yield {"id": format_neighbours_id(start + tag), MAIN: encode(nearest)}


@compile_cached
def _compute_max_norms(rows: Array, weights: Array, row_count: int) -> tuple[float, float]:
    """Return the largest L1 norm and the largest L2 norm of any artist, over these postings."""
    sums, squares = np.zeros(row_count + 1), np.zeros(row_count + 1)
    for entry in range(len(rows)):
        sums[rows[entry]] += weights[entry]
        squares[rows[entry]] += np.float64(weights[entry]) ** 2
    return float(sums.max()), math.sqrt(squares.max())


@compile_cached
def _transpose_row_range(
    inverted: SparseVectors, first_term: int, cursors: Array, first_row: int, stop_row: int
) -> tuple[Array, Array, Array]:
    """Return the CSR arrays of rows `first_row:stop_row`, for the terms from `first_term` on.

    This is a counting sort of their postings. `cursors` has each term's next posting, and advances.
    """
    _, stops, rows, weights = inverted
    starts, first_entries = np.zeros(stop_row - first_row + 2, np.int64), cursors.copy()
    for index in range(len(cursors)):
        while cursors[index] < stops[first_term + index] and rows[cursors[index]] < stop_row:
            starts[rows[cursors[index]] - first_row + 2] += 1
            cursors[index] += 1
    starts = starts.cumsum()
    terms, values = np.empty(starts[-1], np.int32), np.empty(starts[-1], np.float32)
    for index in range(len(cursors)):
        for entry in range(first_entries[index], cursors[index]):
            position = starts[rows[entry] - first_row + 1]
            terms[position], values[position] = first_term + index, weights[entry]
            starts[rows[entry] - first_row + 1] += 1
    return starts[:-1], terms, values


@compile_cached
def _format_tokens(terms: Array, weights: Array, stops: Array, scales: Array) -> Array:
    """Return ASCII text (uint8) with a line for each field, of `term|frequency ` tokens.

    `stops` and `scales` have an item for each field. The buffer is filled backwards from its end.
    """
    text = np.empty(22 * len(terms) + len(stops), np.uint8)
    position, field = len(text), len(stops) - 1
    for index in range(len(terms) - 1, -2, -1):
        while field and (index < 0 or terms[index] < stops[field - 1]):
            position, field = position - 1, field - 1
            text[position] = ord("\n")
        if index >= 0:
            frequency = max(math.ceil(weights[index] * scales[field]), 1)
            position = _write_number_backwards(text, position, frequency, ord(" "))
            position = _write_number_backwards(text, position, int(terms[index]), ord("|"))
    return text[position:]


@compile_cached
def _write_number_backwards(text: Array, position: int, number: int, suffix: int) -> int:
    """Write `number` in decimal and then `suffix`, ending before `position`; return the start."""
    position -= 1
    text[position] = suffix
    while True:
        position -= 1
        text[position] = ord("0") + number % 10
        number //= 10
        if not number:
            return position
