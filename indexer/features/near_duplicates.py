"""Detection of joint credits and misspellings that duplicate another artist.

They remain artists and can be seeds. Their prior is lowered so that they rarely appear in results.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from rapidfuzz.distance import OSA
from rapidfuzz.process import cpdist
from scipy import sparse

from tagaura.core.arrays import Array, compute_offsets, find_sorted
from tagaura.domain import artist_names
from tagaura.index.vocabulary import hash_keys
from tagaura.scoring.types import ArtistAttribute

from ..analysis.name_keys import JOINT_CREDIT_SEPARATOR, NameFlag, NameKeyType
from ..sparse.field_matrix import CsrMatrix
from ..sparse.products import compute_pair_products
from .array_cache import load_or_compute
from .corpus import Corpus

#: The prior's multiplier for a likely duplicate. For a certain one, `A feat. B`, it is 0.
LIKELY_DUPLICATE_FACTOR = 0.2
#: In characters. Shorter names at edit distance 1 are often different artists.
_MIN_FUZZY_NAME_LENGTH = 7
#: The minimum cosine with the canonical artist, without and with a biography or links.
_MIN_COSINE, _MIN_DOCUMENTED_COSINE = 0.05, 0.45
#: The number of following names, in sorted order, that each name is compared with.
_WINDOW_SIZE = 3
_CONFIG_FINGERPRINT = repr((_MIN_FUZZY_NAME_LENGTH, _WINDOW_SIZE)).encode()


def compute_duplicate_factors(
    corpus: Corpus, popularity_order: Array, is_documented: Array, auras: CsrMatrix
) -> Array:
    """Return a multiplier of each artist's prior (0, `LIKELY_DUPLICATE_FACTOR` or 1).

    `popularity_order` lists the rows from the most popular. A likely duplicate's row of `auras`
    must be similar to the canonical artist's, more strictly where `is_documented` (it has a
    biography, links or genres). An artist with an MBID is never a misspelling.
    """
    name_keys, artist_count = corpus.name_keys, corpus.artist_count
    listener_counts, factors = (
        np.nan_to_num(corpus.attributes[ArtistAttribute.LISTENERS]),
        np.ones(artist_count),
    )
    factors[name_keys.has_flag(NameFlag.PLACEHOLDER)] = 0
    # A name resolves to the most popular artist that has it, or else to the most popular guest
    # credit whose main artist has it.
    guest_rows = popularity_order[name_keys.has_flag(NameFlag.GUEST_CREDIT)[popularity_order]]
    main_hashes = name_keys.hashes[NameKeyType.MAIN_CREDIT, guest_rows]
    name_hashes, first = np.unique(
        np.append(name_keys.hashes[NameKeyType.FOLDED, popularity_order], main_hashes),
        return_index=True,
    )
    canonical_rows = np.append(popularity_order, guest_rows)[first]
    factors[guest_rows] = canonical_rows[find_sorted(name_hashes, main_hashes)] == guest_rows

    ranks, has_mbid = popularity_order.argsort(), corpus.attributes[ArtistAttribute.HAS_MBID] > 0
    inputs: list[bytes | Array] = [
        _CONFIG_FINGERPRINT,
        name_keys.folded_names.data,
        name_keys.folded_names.offsets,
    ]
    similar_names = load_or_compute(
        corpus.cache_directory,
        "near",
        inputs,
        lambda: _find_similar_names(name_keys.folded_names.decode_texts()),
    )
    left, right = similar_names["pairs"]
    name_pairs = np.where(ranks[left] > ranks[right], [left, right], [right, left])
    duplicate, canonical = name_pairs
    is_dominated = (listener_counts[canonical] > 2 * listener_counts[duplicate]) | (
        is_documented[canonical] & ~is_documented[duplicate]
    )
    name_pairs = name_pairs[:, ~has_mbid[duplicate] & (is_dominated | has_mbid[canonical])]

    def select_similar(pairs: Array, min_cosines: Array) -> Array:
        """Return the first row of each of `pairs` whose cosine reaches that row's minimum."""
        matrix = sparse.csr_array(
            (np.ones(pairs.shape[1]), pairs), shape=(artist_count, artist_count)
        )
        rows = matrix.tocoo().row
        return np.asarray(rows[compute_pair_products(auras, matrix) >= min_cosines[rows]])

    duplicate_rows = np.concatenate(
        [
            select_similar(
                _find_joint_credits(corpus, listener_counts, name_hashes, canonical_rows),
                np.full(artist_count, _MIN_COSINE),
            ),
            select_similar(
                name_pairs, np.where(is_documented, _MIN_DOCUMENTED_COSINE, _MIN_COSINE)
            ),
        ]
    )
    factors[duplicate_rows] = np.minimum(factors[duplicate_rows], LIKELY_DUPLICATE_FACTOR)
    return factors


def _find_joint_credits(
    corpus: Corpus, listener_counts: Array, name_hashes: Array, canonical_rows: Array
) -> Array:
    """Return (credit row, row of its first part) pairs, with shape (2, pairs).

    A joint credit qualifies if each of its parts names an artist with more listeners than it.
    """
    rows = np.flatnonzero(corpus.name_keys.has_flag(NameFlag.JOINT_CREDIT))
    parts = [
        JOINT_CREDIT_SEPARATOR.split(artist.name)
        for artist in corpus.name_index.get_artist_summaries(rows)
    ]
    part_counts = np.array([*map(len, parts)], int)
    name_indices = find_sorted(
        name_hashes,
        hash_keys(
            artist_names.make_name_key(part) for credit_parts in parts for part in credit_parts
        ),
    )
    is_more_popular = (name_indices >= 0) & (
        listener_counts[canonical_rows[name_indices]] > listener_counts[rows].repeat(part_counts)
    )
    first_parts = compute_offsets(part_counts)[:-1]
    return np.array([rows, canonical_rows[name_indices[first_parts]]])[
        :, np.logical_and.reduceat(is_more_popular, first_parts)
    ]


def _find_similar_names(folded_names: Sequence[str]) -> dict[str, Array]:
    """Return `pairs`, with shape (2, n): rows whose names are within edit distance 1.

    The distance is optimal string alignment, and the initials must be equal. Candidates come from
    the sorted-neighbourhood method on the names and on their reversals, since one edit leaves a
    prefix or a suffix unchanged.
    """
    lengths = np.fromiter(map(len, folded_names), int, len(folded_names))
    code_points = np.frombuffer("".join(folded_names).encode("utf-32-le"), np.uint32)
    starts = compute_offsets(lengths)[:-1][lengths > 0]
    initials, character_masks = np.zeros((2, len(lengths)), np.uint32)
    initials[lengths > 0] = code_points[starts]
    # One edit changes at most two bits of a name's character mask, which rules out most pairs.
    character_masks[lengths > 0] = np.bitwise_or.reduceat(np.uint32(1) << code_points % 32, starts)
    candidates = [np.empty((2, 0), int)]
    for keys in (folded_names, [name[::-1] for name in folded_names]):
        rows = np.array(sorted(range(len(keys)), key=keys.__getitem__))
        sorted_masks, sorted_initials = character_masks[rows], initials[rows]
        for gap in range(1, min(_WINDOW_SIZE + 1, len(keys))):
            is_candidate = np.bitwise_count(sorted_masks[:-gap] ^ sorted_masks[gap:]) <= 2
            is_candidate &= sorted_initials[:-gap] == sorted_initials[gap:]
            candidates.append(np.array([rows[:-gap][is_candidate], rows[gap:][is_candidate]]))
    pairs = np.concatenate(candidates, axis=1)
    left_names, right_names = ([folded_names[row] for row in rows] for rows in pairs.tolist())
    distances = cpdist(left_names, right_names, scorer=OSA.distance, score_cutoff=1).ravel()
    return {"pairs": pairs[:, distances <= (lengths[pairs].max(axis=0) >= _MIN_FUZZY_NAME_LENGTH)]}
