import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tagaura.domain.artist import Artist, Link
from tagaura.indexer.analysis.active_years import infer_active_years
from tagaura.indexer.features.popularity import compute_popularity_attributes, merge_listener_counts
from tagaura.scoring.types import STILL_ACTIVE, ArtistAttribute


@given(st.lists(st.one_of(st.integers(0, 9), st.just(1), st.just(math.nan)), max_size=200))
def test_popularity_bands_any_counts_are_monotonic_and_keep_ties(counts):
    counts = np.array(counts, float)
    bands = compute_popularity_attributes(counts)[ArtistAttribute.BAND]
    has_count = ~np.isnan(counts)
    assert (np.isnan(bands) == ~has_count).all()
    pairs = sorted(set(zip(-counts[has_count], bands[has_count], strict=True)))
    assert len(pairs) == len(set(counts[has_count]))
    assert [band for _, band in pairs] == sorted(band for _, band in pairs)
    assert len(pairs) < 4 or set(bands[has_count]) == {0, 1, 2, 3}


def test_merge_listener_counts_two_sources_uses_scale_of_more_complete():
    small = np.array([1, 2, 3, 4, 5, 6, 7, np.nan])
    large = np.array([1e3, 2e3, 3e3, 4e3, 5e3, np.nan, np.nan, 9e3])
    merged = merge_listener_counts([large, small], np.zeros(8))
    assert merged.tolist() == pytest.approx([1, 2, 3, 4, 5, 6, 7, 9])


def test_merge_listener_counts_disjoint_sources_aligns_by_prominence():
    prominence, counts = np.tile(np.arange(1.0, 201), 2), np.full((2, 400), np.nan)
    counts[0, :200], counts[1, 300:] = prominence[:200], 1_000 * prominence[300:]
    merged = merge_listener_counts(list(counts), prominence)
    assert merged[300:] == pytest.approx(prominence[300:], rel=0.02)


@pytest.mark.parametrize(
    ("categories", "explicit_years", "expected"),
    [
        (["Musical groups established in 1991"], {}, (1991, STILL_ACTIVE)),
        (
            ["1960 establishments in England", "Musical groups disestablished in 1970"],
            {},
            (1960, 1970),
        ),
        (["1942 births", "1970 deaths"], {"first_release": 1967}, (1967, 1970)),
        (["1942 births"], {"begin": 1958, "end": 1980}, (1958, 1980)),
        (
            [
                f"Musical groups {event}"
                for event in (
                    "established in 1986",
                    "disestablished in 1993",
                    "reestablished in 2004",
                )
            ],
            {},
            (1986, STILL_ACTIVE),
        ),
    ],
)
def test_infer_active_years_from_categories_returns_range(categories, explicit_years, expected):
    links = [Link("category", category) for category in categories]
    assert infer_active_years(Artist(1, "a", "A", links=links, **explicit_years)) == expected
