"""Term look-ups in a Solr collection, whose vocabulary is stored in `TermBlock` documents."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from tagaura.core.arrays import Array
from tagaura.index.protocol import Manifest
from tagaura.index.vocabulary import hash_keys, split_term

from .documents import DIRECTORY, TERM_BLOCK_SIZE, DocumentStore, TermBlock, format_block_id


class SolrVocabulary:
    """Implements the term methods of `Index`, reading only the blocks that a call needs."""

    def __init__(self, documents: DocumentStore, manifest: Manifest) -> None:
        self._documents, self._manifest = documents, manifest

    def find_terms(self, field: str, keys: Sequence[str]) -> Array:
        """Find each key's block by binary search in the directory, then its hash in that block."""
        start, stop = self._manifest.fields.get(field, (0, 0))
        result = np.full(len(keys), -1, np.int32)
        if start < stop and len(keys):
            # Hashes ascend within a field, but its first block may begin in the field before.
            hashes, first_block = hash_keys(keys), start // TERM_BLOCK_SIZE
            first_hashes = self._directory[first_block + 1 : (stop - 1) // TERM_BLOCK_SIZE + 1]
            blocks = first_block + first_hashes.searchsorted(hashes, side="right")
            block_hashes, table_rows = self._read_column(blocks, "hashes", np.uint64)
            key_indices, slots = np.nonzero(block_hashes[table_rows] == hashes[:, None])
            terms = blocks[key_indices] * TERM_BLOCK_SIZE + slots
            is_in_field = (start <= terms) & (terms < stop)
            result[key_indices[is_in_field]] = terms[is_in_field]
        return result

    def get_document_frequencies(self, terms: Array) -> Array:
        table, table_rows = self._read_column(terms // TERM_BLOCK_SIZE, "frequencies", np.int32)
        counts: Array = table[table_rows, terms % TERM_BLOCK_SIZE].astype(np.int64)
        return counts

    def get_concept_hashes(self, terms: Array) -> Array:
        table, table_rows = self._read_column(terms // TERM_BLOCK_SIZE, "concepts", np.uint64)
        concepts: Array = table[table_rows, terms % TERM_BLOCK_SIZE]
        return concepts

    def get_term_texts(self, terms: Array) -> list[tuple[str, str]]:
        return [
            split_term(_slice_item(block.texts, block.text_offsets, slot).decode())
            for block, slot in self._locate_terms(terms)
        ]

    def get_stored_postings(self, terms: Array) -> list[Array]:
        """Return each term's posting list if its block stores it, and otherwise an empty array."""
        return [
            np.frombuffer(_slice_item(block.postings, block.posting_offsets, slot), np.int32)
            for block, slot in self._locate_terms(terms)
        ]

    @cached_property
    def _directory(self) -> Array:
        return np.frombuffer(self._documents.read([DIRECTORY], bytes)[0], np.uint64)

    def _read_blocks(self, block_numbers: Array) -> tuple[list[TermBlock], Array]:
        """Return the distinct blocks, and the index among them of each of `block_numbers`."""
        distinct, indices = np.unique(block_numbers, return_inverse=True)
        return self._documents.read(
            list(map(format_block_id, distinct.tolist())), TermBlock
        ), indices

    def _read_column(self, block_numbers: Array, column: str, dtype: type) -> tuple[Array, Array]:
        """Return `column` with shape (distinct blocks, TERM_BLOCK_SIZE), and each block's row."""
        blocks, table_rows = self._read_blocks(block_numbers)
        data = b"".join(getattr(block, column) for block in blocks)
        return np.frombuffer(data, dtype).reshape(-1, TERM_BLOCK_SIZE), table_rows

    def _locate_terms(self, terms: Array) -> Iterator[tuple[TermBlock, int]]:
        """Yield each term's block, and its slot in that block."""
        blocks, indices = self._read_blocks(terms // TERM_BLOCK_SIZE)
        return zip(
            (blocks[index] for index in indices.tolist()),
            (terms % TERM_BLOCK_SIZE).tolist(),
            strict=True,
        )


def _slice_item(data: bytes, offsets: bytes, slot: int) -> bytes:
    """Return item `slot` of the byte strings packed in `data`, given their int32 `offsets`."""
    bounds = memoryview(offsets).cast("i")
    return data[bounds[slot] : bounds[slot + 1]]
