"""Popularity attributes: listener counts on one scale, their percentiles, and the four bands."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from tagaura.core.arrays import Array
from tagaura.scoring.types import ArtistAttribute

#: The upper rank quantiles of the first three bands, counting from the most listened artist.
BAND_QUANTILES = (0.05, 0.20, 0.50)
#: Every artist of the starter catalogue is well known, so few belong in the lower bands.
STARTER_BAND_QUANTILES = (0.35, 0.8, 0.96)
#: The number of artists that two sources must share for their scale ratio to be estimated.
MIN_OVERLAP = 5
#: Without that overlap, the number of counts from which a source's scale is estimated.
MIN_ESTIMATED_OVERLAP = 50


def merge_listener_counts(sources: Sequence[Array], prominence: Array) -> Array:
    """Merge arrays of shape (artists,), which are NaN where a source has no count.

    The source with the most counts sets the scale. Each other source fills the remaining gaps,
    multiplied by the median ratio over the artists that both have. A large source that shares too
    few artists is compared with the estimates from `prominence` instead.
    """
    reference, *others = sorted(sources, key=lambda counts: np.isnan(counts).sum())
    merged = reference.astype(np.float64)
    for counts in others:
        expected = merged
        if np.count_nonzero((merged > 0) & (counts > 0)) < MIN_OVERLAP:
            is_large = np.count_nonzero(counts > 0) >= MIN_ESTIMATED_OVERLAP
            expected = fill_missing_counts(merged, prominence) if is_large else merged
        in_both = (expected > 0) & (counts > 0)
        ratios = expected[in_both] / counts[in_both]
        ratio = np.median(ratios) if len(ratios) >= MIN_OVERLAP else 1
        merged = np.where(np.isnan(merged), counts * ratio, merged)
    return merged


def fill_missing_counts(listener_counts: Array, prominence: Array) -> Array:
    """Replace each NaN by the count at the artist's quantile of `prominence`.

    The quantile is among the artists that have counts, of which there must be one at least.
    """
    has_count, filled = ~np.isnan(listener_counts), listener_counts.astype(np.float64)
    positions = np.sort(prominence[has_count]).searchsorted(prominence[~has_count])
    filled[~has_count] = np.sort(listener_counts[has_count]).take(positions - 1, mode="clip")
    return filled


def compute_percentiles(values: Array) -> Array:
    """Return the midrank percentile, from 0 to 100, of each of `values`, none of which is NaN."""
    return compute_popularity_attributes(values)[ArtistAttribute.PERCENTILE]


def compute_popularity_attributes(
    listener_counts: Array, band_quantiles: Sequence[float] = BAND_QUANTILES
) -> dict[ArtistAttribute, Array]:
    """Return the count, percentile (0 to 100) and band (0 to 3) of each artist, or NaN.

    Equal counts get their midrank, and so the same percentile and band.
    """
    has_count = ~np.isnan(listener_counts)
    _, level_indices, tie_counts = np.unique(
        -listener_counts[has_count], return_inverse=True, return_counts=True
    )
    quantiles = (np.cumsum(tie_counts) - tie_counts / 2) / max(has_count.sum(), 1)
    # Give each band at least one distinct count, if there are enough of them.
    band_starts = [0]
    for remaining_bands, quantile in zip((3, 2, 1), band_quantiles, strict=True):
        start = min(int(quantiles.searchsorted(quantile)), len(tie_counts) - remaining_bands)
        band_starts.append(
            max(start, band_starts[-1] + (len(tie_counts) > 3 or not band_starts[-1]))
        )
    percentile, band = np.full((2, len(listener_counts)), np.nan)
    percentile[has_count] = 100 * (1 - quantiles[level_indices])
    band[has_count] = np.searchsorted(band_starts[1:], level_indices, side="right")
    return {
        ArtistAttribute.LISTENERS: listener_counts,
        ArtistAttribute.PERCENTILE: percentile,
        ArtistAttribute.BAND: band,
    }
