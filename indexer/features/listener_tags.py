"""The tags that shared listeners applied, as arrays that can be counted by listener or artist."""

from __future__ import annotations

import sqlite3
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
from scipy import sparse

from tagaura.catalogue.shared_listeners import get_taggings_fingerprint, select_shared_taggings
from tagaura.core.arrays import Array, find_sorted
from tagaura.domain.tag_rules import TagLists, TagRules
from tagaura.index.vocabulary import hash_keys

from ..sparse.field_matrix import CsrMatrix
from .array_cache import load_or_compute

_FETCH_SIZE = 100_000


class TaggingArrays(NamedTuple):
    """Parallel arrays of (listener key, artist key, tag), with one element per tagging."""

    listeners: Array
    artists: Array
    tags: Array  # indices into `hashes`
    hashes: Array  # the sorted, distinct hashes of the cleaned tags' keys

    def count_tags(self, owners: Array, keys: Array) -> CsrMatrix:
        """Return tag counts with shape (len(keys), tags), grouping by `owners`.

        `owners` is `self.listeners` or `self.artists`, and `keys` must be sorted.
        """
        rows = find_sorted(keys, owners)
        is_selected = rows >= 0
        entries = (
            np.ones(np.count_nonzero(is_selected), np.float32),
            (rows[is_selected], self.tags[is_selected]),
        )
        return sparse.csr_array(entries, shape=(len(keys), len(self.hashes)))


def read_taggings(
    db: sqlite3.Connection, tag_lists: TagLists, cache_directory: Path
) -> TaggingArrays:
    """Return the taggings, from the disk cache unless they or `tag_lists` have changed."""
    fingerprint = msgspec.json.encode([get_taggings_fingerprint(db), tag_lists])
    return TaggingArrays(
        **load_or_compute(
            cache_directory,
            "taggings",
            [fingerprint],
            lambda: _read_tagging_arrays(db, TagRules(tag_lists)),
        )
    )


def _read_tagging_arrays(db: sqlite3.Connection, rules: TagRules) -> dict[str, Array]:
    """Read and clean the taggings in chunks, and return the fields of `TaggingArrays`."""
    cursor = select_shared_taggings(db)
    owner_chunks, hash_chunks = [np.empty((0, 2), np.int32)], [np.empty(0, np.uint64)]
    while rows := cursor.fetchmany(_FETCH_SIZE):
        cleaned = [(row[:2], tag.key) for row in rows if (tag := rules.clean_tag(row[2]))]
        owner_chunks.append(np.array([pair for pair, _ in cleaned], np.int32).reshape(-1, 2))
        hash_chunks.append(hash_keys(key for _, key in cleaned))
    hashes, tags = np.unique(np.concatenate(hash_chunks), return_inverse=True)
    listeners, artists, tags = (
        values.astype(np.min_scalar_type(values.max(initial=0)))
        for values in (*np.concatenate(owner_chunks).T, tags)
    )
    return TaggingArrays(listeners, artists, tags, hashes)._asdict()
