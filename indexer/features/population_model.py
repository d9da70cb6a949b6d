"""What the index takes from the population: listener counts, co-listening and training profiles.

The index stores no listener of the population. Each artist gets a *neighbour vector* in their
place: itself and its nearest artists by the cosine of their whole audiences. Where that list is
an arbitrary sample of many equally near artists, two related artists' lists hardly overlap, so a
*scene vector* takes over: the artists that a short random walk along such lists reaches most often.
The slow part depends on the population file alone, so it is computed once and cached.
"""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from scipy import sparse

from tagaura.core.arrays import Array
from tagaura.domain.artist_names import make_mbid_lookup_key
from tagaura.hybrid.listener_model import compute_play_weights
from tagaura.index.vocabulary import ByteStringArray, Vocabulary, hash_keys

from ..population import Population
from ..sparse.field_matrix import (
    CsrMatrix,
    FieldMatrix,
    build_csr,
    expand_row_values,
    filter_columns,
    filter_rows,
    get_storage_arrays,
    label_csr_arrays,
    reduce_rows,
    remap_columns,
    replace_values,
    to_sorted_csr,
)
from ..sparse.products import remove_diagonal
from ..sparse.top_k import multiply_top_k, select_row_top_k
from ..sparse.weighting import compute_row_norms, normalise_rows
from . import co_listening
from .array_cache import load_or_compute
from .collaborative import select_most_frequent
from .corpus import PopulationModel

#: Neighbours are found among this many artists, those with the most listeners and at least two.
MAX_NEIGHBOUR_ARTISTS = 400_000
NEIGHBOUR_COUNT = 30
#: The cosine's shrinkage for the artist and for its neighbour, as squared norms. The second is
#: large so that a small audience is not matched by chance with the many other small ones.
SHRINKAGE, NEIGHBOUR_SHRINKAGE = 2.0, 200.0
#: In a neighbour vector, the artist's own weight relative to the norm of its neighbours' weights.
SELF_WEIGHT = 0.6
#: The norm of a large audience's neighbour vector, at which it scores like a vector of listeners.
VECTOR_NORM = 0.8
#: A scene vector keeps this many artists at each step of a walk of this length.
SCENE_SIZE, SCENE_STEP_COUNT = 10, 2
#: The scene's share of the squared norm is `flatness ** exponent · size / (size + listeners)`,
#: where flatness is the ratio of the last neighbour's cosine to the first's.
SCENE_FLATNESS_EXPONENT, SCENE_AUDIENCE_SIZE = 4, 300
#: A scene with a smaller share is left out, to keep queries short.
MIN_SCENE_SHARE = 0.05
#: The collaborative model trains on a random sample of listeners, with the top artists of each.
TRAINING_LISTENER_COUNT, TRAINING_PROFILE_SIZE = 30_000, 100

_CONFIG_FINGERPRINT = repr(
    [
        (MAX_NEIGHBOUR_ARTISTS, NEIGHBOUR_COUNT, TRAINING_LISTENER_COUNT, TRAINING_PROFILE_SIZE),
        (SELF_WEIGHT, VECTOR_NORM, SCENE_SIZE, SCENE_STEP_COUNT, MIN_SCENE_SHARE),
        (SCENE_FLATNESS_EXPONENT, SCENE_AUDIENCE_SIZE),
        (SHRINKAGE, NEIGHBOUR_SHRINKAGE, *co_listening.WEIGHTING_FINGERPRINT),
    ]
).encode()


def join_population(
    population: Population, names: FieldMatrix, cache_directory: Path
) -> PopulationModel:
    """Match the population's MBIDs to the artists that have them in the field `names`."""
    arrays = load_or_compute(
        cache_directory,
        "population",
        [_CONFIG_FINGERPRINT, population.fingerprint.encode()],
        lambda: _summarise_population(population),
    )
    column_count = len(population.mbids)
    neighbours, profiles = (
        _read_matrix(arrays, name, column_count) for name in ("neighbours", "profiles")
    )
    selector = _select_columns(arrays["hashes"], population.listener_counts, names)
    counts = selector @ population.listener_counts.astype(np.float64)

    # Listeners' terms are never displayed, so these need no text.
    term_hashes = np.concatenate([arrays["hashes"], arrays["scene_hashes"]])
    terms, term_columns = Vocabulary.from_hashes(
        term_hashes, ByteStringArray.from_bytes([b""] * len(term_hashes)), None
    )
    vectors = selector @ _read_matrix(arrays, "vectors", len(term_hashes))
    vectors = remap_columns(vectors, term_columns, len(terms))
    return PopulationModel(
        np.where(counts > 0, counts, np.nan),
        FieldMatrix(vectors.sorted_indices(), terms).drop_unused_terms(),
        remove_diagonal(to_sorted_csr(selector @ neighbours @ selector.T)),
        to_sorted_csr(profiles @ selector.T),
    )


def _select_columns(mbid_hashes: Array, listener_counts: Array, names: FieldMatrix) -> CsrMatrix:
    """Return a matrix of shape (artists, population artists) with a 1 at each artist's MBID.

    An artist with several MBIDs gets the one with the most listeners.
    """
    name_columns = names.terms.find(mbid_hashes)
    (columns,) = np.nonzero((name_columns >= 0) & (listener_counts > 0))
    column_map = np.full(len(names.terms), -1, np.int32)
    column_map[name_columns[columns]] = columns
    matches = remap_columns(
        filter_columns(names.matrix, column_map >= 0), column_map, len(mbid_hashes)
    ).sorted_indices()
    return select_row_top_k(replace_values(matches, listener_counts[matches.indices]), 1).sign()


def _summarise_population(population: Population) -> dict[str, Array]:
    """Return the named arrays that `join_population` needs, by the population's own columns."""
    plays, counts = population.plays, population.listener_counts
    sampled_rows = np.random.default_rng(0).permutation(plays.shape[0])[:TRAINING_LISTENER_COUNT]
    sample = select_row_top_k(plays[np.sort(sampled_rows)], TRAINING_PROFILE_SIZE)
    max_plays = expand_row_values(sample, reduce_rows(np.maximum, sample, sample.data))
    profiles = replace_values(sample, compute_play_weights(sample.data, max_plays))

    neighbours, vectors = summarise_audiences(plays, counts)
    mbids = population.get_mbids()
    return {
        "hashes": hash_keys(map(make_mbid_lookup_key, mbids)),
        "scene_hashes": hash_keys(f"scene:{mbid}" for mbid in mbids),
        **dict(label_csr_arrays("vectors", *get_storage_arrays(vectors))),
        **dict(label_csr_arrays("neighbours", *get_storage_arrays(neighbours))),
        **dict(label_csr_arrays("profiles", *get_storage_arrays(profiles))),
    }


def summarise_audiences(plays: CsrMatrix, counts: Array) -> tuple[CsrMatrix, CsrMatrix]:
    """Return the cosines of each artist's nearest artists, and its `listeners` vector.

    `plays` has shape (listeners, artists), and `counts` has each artist's number of listeners.
    """
    is_searched = np.zeros(len(counts), bool)
    is_searched[select_most_frequent(counts, MAX_NEIGHBOUR_ARTISTS)] = True
    weights = filter_columns(co_listening.weight_plays(plays), is_searched).T.tocsr()
    by_listener = normalise_rows(weights, shrinkage=NEIGHBOUR_SHRINKAGE**0.5).T.tocsr()
    audiences = normalise_rows(weights, shrinkage=SHRINKAGE**0.5)
    neighbours = remove_diagonal(multiply_top_k(audiences, by_listener, NEIGHBOUR_COUNT + 1))
    norms = compute_row_norms(audiences)
    del weights, by_listener, audiences
    return neighbours, _build_vectors(neighbours, counts, norms)


def _build_vectors(neighbours: CsrMatrix, listener_counts: Array, norms: Array) -> CsrMatrix:
    """Return each artist's neighbour vector and scene vector, with shape (artists, 2 · artists).

    `neighbours` has cosines. `norms` has the norm of each artist's shrunken vector of listeners,
    which nears 1 as its audience grows, and scales both parts.
    """
    steps = normalise_rows(neighbours)
    self_weights = sparse.diags_array(np.float32(SELF_WEIGHT) * np.sign(norms), format="csr")
    scenes = direct = normalise_rows(steps + self_weights)
    for _ in range(SCENE_STEP_COUNT):
        scenes = normalise_rows(multiply_top_k(steps, scenes, SCENE_SIZE))

    lowest, highest = (reduce_rows(ufunc, steps, steps.data) for ufunc in (np.minimum, np.maximum))
    is_truncated = np.diff(steps.indptr) >= NEIGHBOUR_COUNT
    flatness = np.divide(lowest, highest, out=np.zeros(len(norms)), where=is_truncated)
    shares = flatness**SCENE_FLATNESS_EXPONENT / (1 + listener_counts / SCENE_AUDIENCE_SIZE)
    shares[shares < MIN_SCENE_SHARE] = 0
    parts = [
        replace_values(part, part.data * expand_row_values(part, norms * scales))
        for part, scales in (
            (direct, VECTOR_NORM * np.sqrt(1 - shares)),
            (filter_rows(scenes, shares > 0), np.sqrt(shares)),
        )
    ]
    return to_sorted_csr(sparse.hstack(parts, format="csr"))


def _read_matrix(arrays: Mapping[str, Array], name: str, column_count: int) -> CsrMatrix:
    """Return the matrix that `label_csr_arrays` stored as `name`."""
    offsets, indices, weights = (
        arrays[f"{name}.{part}"] for part in ("offsets", "indices", "weights")
    )
    return build_csr(offsets, indices, weights, column_count)
