"""The popularity attributes of a generation, from every source of listener counts."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from tagaura.core.arrays import Array
from tagaura.scoring.types import ArtistAttribute

from ..features import popularity
from ..features.fame import estimate_fame
from ..sparse.field_matrix import FieldMatrix


def set_popularity_attributes(
    attributes: Array, count_sources: Sequence[Array], prominence: Array, *, starter: bool
) -> None:
    """Write the listener count, percentile, band and fame into the rows of `attributes`.

    Each of `count_sources` has shape (artists,), with NaN where it has no count.
    """
    listener_counts = np.full(len(prominence), np.nan)
    if count_sources:
        listener_counts = popularity.merge_listener_counts(count_sources, prominence)
    quantiles = popularity.STARTER_BAND_QUANTILES if starter else popularity.BAND_QUANTILES
    values = popularity.compute_popularity_attributes(listener_counts, quantiles)
    values[ArtistAttribute.FAME] = estimate_fame(listener_counts, prominence)
    for attribute, attribute_values in values.items():
        attributes[attribute] = attribute_values


def add_shared_listener_counts(count_sources: Sequence[Array], plays: FieldMatrix) -> list[Array]:
    """Return `count_sources` with the number of listeners in `plays` as one more source.

    It is left out if it covers fewer artists than the others do and shares too few with them, as
    the plays of a household would.
    """
    counts = np.diff(plays.matrix.indptr).astype(np.float64)
    has_count = np.zeros(len(counts), bool)
    for source in count_sources:
        has_count |= source > 0
    is_comparable = np.count_nonzero(counts[has_count]) >= popularity.MIN_OVERLAP
    if is_comparable or np.count_nonzero(counts) > np.count_nonzero(has_count):
        return [*count_sources, np.where(counts > 0, counts, np.nan)]
    return list(count_sources)
