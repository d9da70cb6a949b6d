"""The artists that the shared listeners' credits name, which are matched incrementally.

A credit's match depends only on the artists under the lookup keys that were read for it. The cache
stores a signature of those artists for each such key, so a reindex matches only the credits that
are new or have a changed signature.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tagaura.core.arrays import Array, compute_offsets, concatenate_ranges, find_sorted, mix_hashes
from tagaura.domain.credits import Credit
from tagaura.errors import DamagedError
from tagaura.index.array_file import read_array_file, write_array_file
from tagaura.index.credit_lookup import (
    CreditLookup,
    NameCandidates,
    iter_id_keys,
    make_name_keys,
)
from tagaura.index.generation import Generation
from tagaura.index.vocabulary import Vocabulary, hash_keys
from tagaura.scoring.fields import NAMES
from tagaura.scoring.types import ArtistAttribute

from ..segments.segment_tasks import parse_played_artist_term

#: Credits are looked up in batches of this size, which fit in the caches of `CreditLookup`.
_BATCH_SIZE = 5_000


class _Cache(NamedTuple):
    """The arrays of the cache file. A credit is identified by its index in `credit_hashes`."""

    credit_hashes: Array = np.empty(0, np.uint64)
    match_credits: Array = np.empty(0, np.int32)
    match_artists: Array = np.empty(0, np.int64)  # catalogue keys, parallel to `match_credits`
    lookup_credits: Array = np.empty(0, np.int32)
    lookup_hashes: Array = np.empty(0, np.uint64)  # parallel to `lookup_credits`
    lookup_signatures: Array = np.empty(0, np.uint64)  # likewise


class _RecordingLookup(CreditLookup):
    """A `CreditLookup` that adds each name it is asked for to `requested_names`."""

    def __init__(self, index: Generation) -> None:
        super().__init__(index)
        self.requested_names: set[str] = set()

    def find_by_name(self, names: Sequence[str]) -> list[NameCandidates]:
        self.requested_names.update(names)
        return super().find_by_name(names)


def match_played_artists(
    terms: Vocabulary, name_index: Generation, artist_keys: Array, cache_directory: Path
) -> tuple[Array, Array]:
    """Return the (column of `terms`, artist row) pairs of the matches, as two arrays.

    `terms` are those of the `listeners` index, and `artist_keys` has each row's catalogue key. The
    result equals that of `CreditLookup.match_credits`, in any order and without repeats.
    """
    path, cache = cache_directory / "credits.pack", _Cache()
    with suppress(DamagedError):
        cache = _Cache(**read_array_file(path, verify=True))
    artist_signatures = _compute_artist_signatures(name_index, artist_keys)
    signatures = _compute_key_signatures(cache.lookup_hashes, name_index, artist_signatures)
    columns = terms.find(cache.credit_hashes).astype(np.int32)
    columns[cache.lookup_credits[signatures != cache.lookup_signatures]] = -1
    is_cached = np.zeros(len(terms), bool)
    is_cached[columns[columns >= 0]] = True
    if not (is_cached.all() and len(columns) == len(terms)):
        matches, lookup_columns, lookup_hashes = _match_credits(
            terms, np.flatnonzero(~is_cached), name_index
        )
        new_signatures = _compute_key_signatures(lookup_hashes, name_index, artist_signatures)
        is_valid_match = columns[cache.match_credits] >= 0
        is_valid_lookup = columns[cache.lookup_credits] >= 0
        cache = _Cache(
            terms.hashes,
            np.append(columns[cache.match_credits[is_valid_match]], matches[:, 0]),
            np.append(cache.match_artists[is_valid_match], artist_keys[matches[:, 1]]),
            np.append(columns[cache.lookup_credits[is_valid_lookup]], lookup_columns),
            np.append(cache.lookup_hashes[is_valid_lookup], lookup_hashes),
            np.append(signatures[is_valid_lookup], new_signatures),
        )
        path.unlink(missing_ok=True)  # truncating it would invalidate its mapped arrays
        write_array_file(path, cache._asdict().items())
    return cache.match_credits, find_sorted(artist_keys, cache.match_artists)


def _match_credits(
    terms: Vocabulary, columns: Array, name_index: Generation
) -> tuple[Array, Array, Array]:
    """Match the credits at `columns` of `terms`.

    Return the (column, artist row) pairs with shape (matches, 2), and the column and the hash of
    each lookup key that a match depends on.
    """
    lookup, matches = _RecordingLookup(name_index), []
    key_counts, key_hashes = [], [np.empty(0, np.uint64)]
    for start in range(0, len(columns), _BATCH_SIZE):
        batch, keys = columns[start : start + _BATCH_SIZE], []
        texts = terms.take(batch).get_keys_and_labels()
        credits = [Credit(*parse_played_artist_term(key)) for key, _ in texts]
        id_rows = lookup.find_by_id(credits)
        lookup.find_by_name([credit.name for credit in credits if credit not in id_rows])
        for column, credit in zip(batch.tolist(), credits, strict=True):
            lookup.requested_names.clear()
            rows = {id_rows[credit]} if credit in id_rows else set(lookup.match_name(credit))
            matches += [(column, row) for row in rows]
            credit_keys = list(iter_id_keys(credit))
            for name in lookup.requested_names:
                credit_keys += make_name_keys(name)
            keys += credit_keys
            key_counts.append(len(credit_keys))
        key_hashes.append(hash_keys(keys))
    return (
        np.array(matches, np.int32).reshape(-1, 2),
        columns.astype(np.int32).repeat(key_counts),
        np.concatenate(key_hashes),
    )


def _compute_artist_signatures(name_index: Generation, artist_keys: Array) -> Array:
    """Hash each artist's key, record and listener count, which are all that a match reads.

    A changed record is written to a file with a new name, so that name stands for the record.
    """
    file_numbers = name_index.arrays["record_places"][:, 0]
    signatures = hash_keys(name_index.manifest.record_packs)[file_numbers]
    listener_counts = name_index.arrays["traits"][ArtistAttribute.LISTENERS]
    for values in (artist_keys, listener_counts.view(np.uint32)):
        signatures = mix_hashes(signatures ^ values.astype(np.uint64))
    return signatures


def _compute_key_signatures(
    key_hashes: Array, name_index: Generation, artist_signatures: Array
) -> Array:
    """Return, for each lookup key, the sum modulo 2⁶⁴ of its artists' signatures."""
    first_term, last_term = name_index.manifest.fields[NAMES]
    terms = find_sorted(name_index.arrays["hashes"][first_term:last_term], key_hashes)
    inverted, found_terms = name_index.postings.inverted, first_term + terms[terms >= 0]
    starts, stops = inverted.starts[found_terms], inverted.stops[found_terms]
    rows = inverted.indices[concatenate_ranges(starts, stops)]
    signatures = np.zeros(len(key_hashes), np.uint64)
    signatures[terms >= 0] = np.add.reduceat(
        artist_signatures[rows], compute_offsets(stops - starts)[:-1]
    )
    return signatures
