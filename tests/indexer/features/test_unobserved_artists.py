"""Artists without listeners, beside artists that have them."""

import numpy as np
import pytest

from harness.factories import build_catalogue, store_artists
from tagaura.scoring.fields import ESTIMATED_TIE
from tests.indexer.pipeline.test_reindex import copy_scoring_arrays, store_play_counts

STYLE_COUNT, ARTIST_COUNT, NEW_STEP = 4, 160, 5


def build_records(rng):
    """Artist n has tags of style `n % STYLE_COUNT`. Every `NEW_STEP`-th artist is new."""
    return [
        {
            "id": f"a:{number}",
            "name": f"Act {number}",
            "listeners": int(rng.integers(10, 30)),
            "tags": {
                f"style {'abcd'[number % STYLE_COUNT]}{letter}": int(rng.integers(1, 20))
                for letter in rng.choice(list("stuvwxyz"), 4, replace=False)
            },
        }
        for number in range(ARTIST_COUNT)
    ]


def is_new(artist_id):
    return int(artist_id[2:]) % NEW_STEP == 0


@pytest.fixture(scope="module")
def mixed_client(tmp_path_factory):
    """Listeners play old artists that have their favourite tag."""
    data_directory, rng = tmp_path_factory.mktemp("mixed"), np.random.default_rng(0)
    store_artists(data_directory, records := build_records(rng))
    tags = sorted({tag for record in records for tag in record["tags"]})
    plays = [
        (f"l{number}", record["id"], 5)
        for number, tag in enumerate(tags * 6)
        for record in records
        if tag in record["tags"] and not is_new(record["id"]) and rng.random() < 0.5
    ]
    store_play_counts(data_directory, plays)
    return build_catalogue(data_directory)


@pytest.mark.parametrize("has_new_seeds", [False, True])
def test_new_artists_get_about_their_share_of_results(mixed_client, has_new_seeds):
    seeds = [f"a:{number}" for number in range(ARTIST_COUNT)]
    are_new = [
        is_new(result.id)
        for seed in seeds
        if is_new(seed) == has_new_seeds
        for result in mixed_client.similar(seed, limit=10).results
    ]
    assert 0.5 / NEW_STEP < np.mean(are_new) < 2 / NEW_STEP


def test_reasons_for_new_artist_claim_no_listeners(mixed_client):
    for result in mixed_client.similar("a:0", limit=3, reasons="all").results:
        terms = [reason.term for reason in result.reasons]
        assert ESTIMATED_TIE in terms
        assert "shared listeners" not in terms
        assert "probably belong to the same scene" in result.sentence


def test_reindex_with_new_artists_incremental_equals_full(mixed_client):
    root = mixed_client.settings.data_directory.root
    record = {"id": "a:1000", "name": "Latest", "tags": {"style as": 3, "style at": 1}}
    incremental = copy_scoring_arrays(build_catalogue(root, [record]))
    for name, array in copy_scoring_arrays(build_catalogue(root, full=True)).items():
        np.testing.assert_array_equal(incremental[name], array, err_msg=name)


@pytest.mark.parametrize(("tags", "is_listed"), [({}, True), ({"metal": 9}, False)])
def test_member_without_votes_is_left_out_only_if_catalogue_has_votes(tmp_path, tags, is_listed):
    genre = {"relation": "genre", "target": "Heavy metal"}
    member = {"relation": "member", "target": "Ada Vance"}
    records = [
        {"id": "group", "name": "The Group", "tags": tags, "links": [genre, member]},
        {"id": "singer", "name": "Ada Vance", "links": [genre]},
        {"id": "rival", "name": "The Rival", "tags": tags, "links": [genre]},
        {"id": "other", "name": "Other", "links": [{"relation": "genre", "target": "Jazz"}]},
    ]
    results = build_catalogue(tmp_path, records).similar("rival").results
    assert ("singer" in [result.id for result in results]) == is_listed
