"""Recommendations for a mixed profile, under steering tags, and with `adventure`."""

import numpy as np

from tagaura.scoring.types import BANDS

METAL_BANDS = ["Metallica", "Slayer", "Megadeth", "Iron Maiden", "Black Sabbath", "Pantera"]


def count_tagged(client, response, tag):
    return sum(
        tag in [item.tag for item in client.artist(result.id).aura] for result in response.results
    )


def test_mixed_profile_gets_results_for_minor_taste(starter_client):
    response = starter_client.recommend(artists=[*METAL_BANDS, "Miles Davis"], limit=10)
    assert 1 <= count_tagged(starter_client, response, "jazz") <= 4
    scores = [result.score for result in response.results]
    assert scores == sorted(scores, reverse=True)


def test_steering_tag_keeps_profile_and_requires_tag(starter_client):
    response = starter_client.recommend(artists=METAL_BANDS, tags=["punk"], limit=5)
    assert all("Tagged " in result.sentence for result in response.results)
    assert response.results != starter_client.recommend(tags=["punk"], limit=5).results


def test_adventure_lowers_popularity_steadily(starter_client):
    def compute_mean_band(adventure):
        seeds = ["Madonna", "Lady Gaga", "Rihanna"]
        results = starter_client.recommend(artists=seeds, adventure=adventure).results
        return np.mean([BANDS.index(result.popularity) for result in results])

    assert compute_mean_band(0) < compute_mean_band(0.5) < compute_mean_band(1)
