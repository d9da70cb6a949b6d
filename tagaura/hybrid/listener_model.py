"""The arrays that a reindex compiles from all shared listeners."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from tagaura.core.arrays import Array
from tagaura.index.protocol import Index
from tagaura.scoring.types import SparseVectors

ARRAY_PREFIX = "community"
#: The ALS confidence of a listener's most played artist, before damping.
MAX_CONFIDENCE = 36.0
#: ALS folds in at most this many of a profile's artists, those of largest weight.
MAX_MODELLED_PROFILE_SIZE = 500


def compute_play_weights(plays: Array, max_plays: Array | float) -> Array:
    """Return `ln(1 + plays) / ln(1 + max_plays)`, where `max_plays` is the listener's maximum."""
    weights: Array = np.log1p(plays) / np.log1p(max_plays)
    return weights


@dataclass(frozen=True)
class ListenerModel:
    """A listener's index is their position in `keys`. The model stores no names."""

    keys: Array  # ascending catalogue keys
    profiles: SparseVectors  # (listeners, artists), with rows of unit length
    audiences: SparseVectors  # its transpose
    applied: SparseVectors  # (listeners, applied tags): tf-idf, with rows of unit length
    appliers: SparseVectors  # its transpose
    applied_tags: Array  # the ascending hashes of those tags' keys
    experts: SparseVectors  # (artists, listeners): TasteWeights equation 2
    expertise: SparseVectors  # its transpose
    modelled: Array  # the ascending rows of the artists that have factors
    proxies: Array  # for each artist: its index in `modelled`, its nearest neighbour's, or -1
    factors: Array  # (modelled, factors), whitened so that YᵀY + λI is the identity
    neighbours: SparseVectors  # (modelled, artists): the largest EASE weights
    damping: Array  # for each modelled artist; lowers the confidence of popular ones
    unlisted: Array  # the rows of guest credits, placeholders and likely misspellings
    trained_on: Array  # one element: the number of training listeners

    @classmethod
    def from_index(cls, index: Index) -> ListenerModel | None:
        """Return the model stored in `index`, or None if the back end stores none."""
        arrays = index.get_arrays(f"{ARRAY_PREFIX}.")
        if "neighbours.offsets" not in arrays:
            return None
        values = {
            name: arrays[name] if name in arrays else SparseVectors.from_arrays(arrays, name)
            for name in cls.__dataclass_fields__
        }
        return cls(**values)  # type: ignore[arg-type]
