"""Training of the collaborative models: implicit-feedback ALS, and EASE on the top artists.

Tags and links are side features: each is one more training row, like a listener who plays the
artists that have it. That regularises artists with few listeners, and a score remains a sum over
the profile's artists.
"""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from tagaura.core.arrays import Array
from tagaura.core.parallel import run_concurrently
from tagaura.hybrid.als import train_als
from tagaura.hybrid.listener_model import MAX_CONFIDENCE, MAX_MODELLED_PROFILE_SIZE
from tagaura.scoring.sparse_ops import select_top_k_indices, select_top_k_positive

from ..sparse.field_matrix import CsrMatrix, count_column_entries, filter_columns, replace_values
from ..sparse.top_k import select_row_top_k
from ..sparse.weighting import compute_tf_idf, normalise_rows
from .array_cache import hash_inputs
from .corpus import Corpus
from .listener_tags import TaggingArrays

FACTOR_COUNT, REGULARISATION, ITERATION_COUNT = 192, 100.0, 12
#: Popularity damping: confidence is multiplied by `(listener count / its geometric mean over all
#: listens) ** -DAMPING_EXPONENT`.
DAMPING_EXPONENT = 0.25
#: In ALS, a side feature of unit-norm tf-idf weight w has confidence `1 + constant · w`.
TAG_CONFIDENCE, LINK_CONFIDENCE = 40.0, 60.0
#: EASE: the L2 penalty, the norm of an artist's side features, and the weights kept per artist.
EASE_REGULARISATION, EASE_SIDE_FEATURE_NORM, EASE_NEIGHBOUR_COUNT = 2.0, 0.6, 200
#: These limits bound the training time for any catalogue size.
MAX_MODEL_ARTISTS, MAX_EASE_ARTISTS, MAX_TRAINING_LISTENERS, MAX_SIDE_FEATURES = (
    30_000,
    4_000,
    20_000,
    10_000,
)

_CONFIG_FINGERPRINT = repr([value for name, value in globals().items() if name.isupper()]).encode()
#: The arrays that `_train_models` returns.
_TRAINED_NAMES = (
    "damping",
    "factors",
    "neighbours.offsets",
    "neighbours.indices",
    "neighbours.weights",
)


def build_collaborative_arrays(
    profiles: CsrMatrix, corpus: Corpus, taggings: TaggingArrays, previous: Mapping[str, Array]
) -> dict[str, Array]:
    """Train on `profiles`, with shape (listeners, artists), and return the model's named arrays.

    The population's sampled profiles are added to `profiles`.
    The model covers the most played artists that have at least two listeners. The training data
    contains nothing of other artists, so most reindexes reuse `previous`, which is the
    result of the last reindex or empty.
    """
    profiles = profiles[select_most_frequent(np.diff(profiles.indptr), MAX_TRAINING_LISTENERS)]
    if corpus.population:
        profiles = sparse.vstack([profiles, corpus.population.profiles], format="csr")
    listener_counts = count_column_entries(profiles)
    model_rows = select_most_frequent(listener_counts, MAX_MODEL_ARTISTS)
    trained = _export_neighbours(sparse.csr_array((0, 0), dtype=np.float32))
    trained |= {"factors": np.empty((0, 1), np.float32), "damping": np.empty(0, np.float32)}
    if len(model_rows):
        listens = select_row_top_k(profiles[:, model_rows], MAX_MODELLED_PROFILE_SIZE)
        link_counts = [corpus.counts[name].matrix[model_rows] for name in ("links", "genres")]
        tags = _build_side_features(_select_tag_counts(corpus, taggings, model_rows))
        links = _build_side_features(sparse.hstack(link_counts, format="csr"))
        input_hash = hash_inputs(
            part.astype(np.float32 if part is matrix.data else np.int64, copy=False)
            for matrix in (listens, tags, links)
            for part in (np.array(matrix.shape), matrix.indptr, matrix.indices, matrix.data)
        )
        trained = _load_previous_model(previous, input_hash) or _train_models(listens, tags, links)
        trained["checksum"] = _compute_checksum(trained, input_hash)
    return {
        **trained,
        "neighbours.indices": model_rows[trained["neighbours.indices"]].astype(np.int32),
        "modelled": model_rows,
        "proxies": _find_proxies(corpus, model_rows),
        "trained_on": np.array([profiles.shape[0]]),
    }


def _compute_checksum(trained: Mapping[str, Array], input_hash: bytes) -> Array:
    """Hash a model together with its inputs, so that a damaged model is not reused either."""
    arrays = (trained[name] for name in _TRAINED_NAMES)
    return np.frombuffer(hash_inputs([_CONFIG_FINGERPRINT, input_hash, *arrays]), np.uint8)


def _load_previous_model(
    previous: Mapping[str, Array], input_hash: bytes
) -> dict[str, Array] | None:
    """Recover the result of `_train_models` from `previous`, unless its inputs were different."""
    if "checksum" not in previous:
        return None
    trained = {name: previous[name] for name in _TRAINED_NAMES}
    model_indices, model_rows = np.zeros(len(previous["proxies"]), np.int32), previous["modelled"]
    model_indices.put(model_rows, np.arange(len(model_rows)), mode="clip")  # rows may be damaged
    trained["neighbours.indices"] = model_indices.take(previous["neighbours.indices"], mode="clip")
    is_valid = np.array_equal(_compute_checksum(trained, input_hash), previous["checksum"])
    return trained if is_valid else None


def select_most_frequent(counts: Array, limit: int) -> Array:
    """Return the sorted indices of the `limit` largest `counts` that are at least 2."""
    return np.sort(select_top_k_positive(counts - 1, limit))


def _find_proxies(corpus: Corpus, model_rows: Array) -> Array:
    """Return, for each artist, the index in `model_rows` that stands for it in a profile, or -1.

    It is the artist itself, or else its nearest modelled neighbour in the population.
    """
    model_indices = np.full(corpus.artist_count, -1, np.int32)
    model_indices[model_rows] = np.arange(len(model_rows))
    if corpus.population is None:
        return model_indices
    nearest = select_row_top_k(filter_columns(corpus.population.neighbours, model_indices >= 0), 1)
    proxies = np.full(corpus.artist_count, -1, np.int32)
    proxies[np.diff(nearest.indptr) > 0] = model_indices[nearest.indices]
    return np.where(model_indices >= 0, model_indices, proxies)


def _select_tag_counts(corpus: Corpus, taggings: TaggingArrays, model_rows: Array) -> CsrMatrix:
    """Return tag counts with shape (model rows, tags).

    Listeners' taggings are used if they cover more than half of `model_rows`, so that editing a
    record's tags does not cause retraining. Otherwise the records' tags are used.
    """
    if len(taggings.tags):
        applied = taggings.count_tags(taggings.artists, corpus.keys[model_rows])
        if np.count_nonzero(np.diff(applied.indptr)) > len(model_rows) / 2:
            return applied
    return corpus.counts["tags"].matrix[model_rows]


def _build_side_features(counts: CsrMatrix) -> CsrMatrix:
    """Return unit-norm tf-idf vectors, transposed to shape (frequent terms, artists)."""
    return normalise_rows(compute_tf_idf(counts))[
        :, select_most_frequent(count_column_entries(counts), MAX_SIDE_FEATURES)
    ].T.tocsr()


def _train_models(listens: CsrMatrix, tags: CsrMatrix, links: CsrMatrix) -> dict[str, Array]:
    """Train ALS and EASE concurrently. All three inputs have one column per model artist."""
    listener_counts = np.maximum(count_column_entries(listens), 1)
    mean_log_count = np.average(np.log(listener_counts), weights=listener_counts)
    damping = np.exp(DAMPING_EXPONENT * (mean_log_count - np.log(listener_counts))).astype(
        np.float32
    )
    confidences = [
        replace_values(listens, MAX_CONFIDENCE * listens.data * damping[listens.indices]),
        replace_values(tags, 1 + TAG_CONFIDENCE * tags.data),
        replace_values(links, 1 + LINK_CONFIDENCE * links.data),
    ]
    damped = replace_values(listens, normalise_rows(listens).data * damping[listens.indices])
    examples = sparse.vstack(
        [damped, EASE_SIDE_FEATURE_NORM * tags, EASE_SIDE_FEATURE_NORM * links], format="csr"
    )
    # BLAS worker threads would busy-wait on cores that the rest of the reindex needs.
    with threadpool_limits(1, "blas"):
        factors, neighbours = run_concurrently(
            lambda: _train_als(sparse.vstack(confidences, format="csr")),
            lambda: _train_ease(
                examples, select_most_frequent(listener_counts, MAX_EASE_ARTISTS), damping
            ),
        )
    return {"damping": damping, "factors": factors, **_export_neighbours(neighbours)}


def _train_als(confidences: CsrMatrix) -> Array:
    """Return the artist factors Y, with shape (artists, factors).

    They are whitened: multiplied by `L⁻ᵀ`, where `LLᵀ = YᵀY + λI`.
    """
    # Scale the rank and the penalty down for small data, whose factors would otherwise shrink to 0.
    factor_count = min(FACTOR_COUNT, *confidences.shape)
    regularisation = min(REGULARISATION, float(confidences.sum()) / confidences.shape[1] / 4)
    _, factors = train_als(
        confidences, factors=factor_count, regularisation=regularisation, iterations=ITERATION_COUNT
    )
    factors = factors.astype(np.float64)
    cholesky_factor = np.linalg.cholesky(
        factors.T @ factors + regularisation * np.eye(factor_count)
    )
    return np.ascontiguousarray(np.linalg.solve(cholesky_factor, factors.T).T, np.float32)


def _train_ease(examples: CsrMatrix, columns: Array, damping: Array) -> CsrMatrix:
    """Return EASE's item-item weights (Steck, 2019), with shape (model artists, model artists).

    With X = `examples[:, columns]` and `P = (XᵀX + λI)⁻¹`, they are `B = I - P / diag(P)`. The
    popularity damping is then undone, and each row is pruned to its `EASE_NEIGHBOUR_COUNT` largest
    magnitudes.
    """
    from scipy.linalg import inv

    design_matrix = examples[:, columns].astype(np.float32)
    gram = (design_matrix.T @ design_matrix).toarray()
    gram[np.diag_indices_from(gram)] += EASE_REGULARISATION
    weights = inv(gram, overwrite_a=True, assume_a="pos")
    weights /= -weights.diagonal() * damping[columns]
    weights *= damping[columns, None]
    np.fill_diagonal(weights, 0)
    top_columns = np.array(
        [select_top_k_indices(np.abs(row), EASE_NEIGHBOUR_COUNT) for row in weights]
    )
    coordinates = (columns.repeat(top_columns.shape[1]), columns[top_columns.ravel()])
    values = np.take_along_axis(weights, top_columns, axis=1).ravel()
    return sparse.csr_array((values, coordinates), shape=(len(damping), len(damping)))


def _export_neighbours(neighbours: CsrMatrix) -> dict[str, Array]:
    """Return the CSR arrays of `neighbours` under their stored names."""
    return {
        "neighbours.offsets": neighbours.indptr.astype(np.int64),
        "neighbours.indices": neighbours.indices.astype(np.int32),
        "neighbours.weights": neighbours.data,
    }
