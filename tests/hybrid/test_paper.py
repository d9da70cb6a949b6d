"""`model=paper`, against examples worked from the paper's equations.

`me` likes A, B and C, each at the paper's 0.5.
"""

import pytest
from pytest import approx

from tests.hybrid.fixtures import (
    build_with_listeners,
    get_item_weights,
    get_scores,
    get_source_context,
    select_sources,
)

LINKS = {
    "A": ["Rock groups from Leeds", "Art rock", "Harvest", "Solo"],
    "B": ["Rock groups from Leeds", "Art rock", "Harvest"],
    "C": ["Rock groups from Leeds"],
    "X": ["Rock groups from Leeds", "Art rock", "Harvest"],
    "Y": ["Art rock", "Harvest"],
    "Z": ["Rock groups from Leeds", "Solo"],
    "W": [],
}
RELATIONS = {"Art rock": "genre", "Harvest": "label"}
LIKES = {"me": "ABC", "ann": "ABXW", "bob": "CW", "cat": "YZ"}
RANKS = {"A": ["eve", "fay", "gus", "hal"], "B": ["fay", "eve"], "Z": ["eve", "gus"]}
RANKS["X"] = ["fay", "eve", "gus", "hal"]


@pytest.fixture(scope="module")
def recommend(tmp_path_factory):
    records = [
        {
            "name": name,
            "tags": {"rock": 1},
            "links": [{"relation": RELATIONS.get(to, "category"), "target": to} for to in links],
        }
        for name, links in LINKS.items()
    ]
    ranks = [
        (listener, artist, position)
        for artist in RANKS
        for position, listener in enumerate(RANKS[artist], 1)
    ]
    # Imported ranks replace derived ones, and a lone expert scores 0.
    ranks += [("hal", artist, 1) for artist in "CYW"]
    client = build_with_listeners(
        tmp_path_factory.mktemp("paper"),
        records,
        plays={
            listener: {entry: 3 + position for position, entry in enumerate(liked)}
            for listener, liked in LIKES.items()
        },
        friends=[("me", "ann"), ("me", "bob"), ("me", "cat")],
        ranks=ranks,
    )
    return lambda listener="me", **options: client.recommend(listener, model="paper", **options)


def test_profile_liked_artists_weigh_one_half(recommend):
    assert {item.name: item.weight for item in recommend().profile} == dict.fromkeys("ABC", 0.5)


def test_links_require_two_profile_artists_and_two_links(recommend):
    response = recommend(sources=select_sources("links"))
    assert get_item_weights(response, "links") == {
        "Rock groups from Leeds": 1.5,
        "Art rock": 1,
        "Harvest": 1,
    }
    assert get_scores(response) == {"X": 3.5, "Y": 2}


def test_links_second_link_removed_drops_result(recommend):
    edit = {"source": "links", "item": "Harvest", "weight": 0}
    assert get_scores(recommend(sources=select_sources("links"), context=[edit])) == {"X": 2.5}


def test_links_single_seed_uses_all_links(recommend):
    assert get_scores(recommend(None, artists=["A"], sources=select_sources("links"))) == {
        "B": 3,
        "X": 3,
        "Y": 2,
        "Z": 2,
    }


def test_friends_weights_match_equation_1(recommend):
    response = recommend(sources=select_sources("friends"))
    ann, bob = 1.0 / (1.5 * 2.0), 0.5 / (1.5 * 1.0)
    assert get_item_weights(response, "friends") == approx({"ann": ann, "bob": bob})
    assert get_scores(response) == approx({"W": ann + bob, "X": ann})


def test_friends_profile_edit_changes_weights(recommend):
    response = recommend(sources=select_sources("friends"), artists=[{"artist": "C", "weight": 1}])
    assert get_item_weights(response, "friends") == approx({"ann": 1 / (2 * 2), "bob": 1 / (2 * 1)})


def test_experts_weights_match_equation_2(recommend):
    response = recommend(sources=select_sources("experts"))
    eve, fay, gus = 0.5 * 3 / 4, 0.5 * 2 / 4 + 0.5 * 1 / 2, 0.5 * 1 / 4
    assert get_item_weights(response, "experts") == approx({"eve": eve, "fay": fay, "gus": gus})
    assert get_scores(response) == approx({"X": fay * 3 / 4 + eve * 2 / 4 + gus / 4, "Z": eve / 2})


def test_edges_split_item_weight_by_profile_artist(recommend):
    response = recommend()
    names = {item.id: item.name for item in response.profile}
    (fay,) = [item for item in get_source_context(response, "experts").items if item.label == "fay"]
    assert {names[entry]: part for entry, part in fay.edges.items()} == approx(
        {"A": 0.25, "B": 0.25}
    )


def test_weighted_strategy_sums_sources(recommend):
    expected = {"X": 2 * 3.5 + 1 / 3 + 0.59375, "Y": 2 * 2, "W": 2 / 3, "Z": 0.1875}
    assert get_scores(recommend(sources={"links": 2})) == approx(expected)


def test_cross_source_strategy_multiplies_by_agreeing_sources(recommend):
    expected = {"X": 3 * (3.5 + 1 / 3 + 0.59375), "Y": 2, "W": 2 / 3, "Z": 0.1875}
    assert get_scores(recommend(strategy="cross-source")) == approx(expected)


def test_mixed_strategy_interleaves_without_duplicates(recommend):
    results = recommend(strategy="mixed").results
    selections = [(entry.name, *entry.sources) for entry in results]
    assert selections == [("X", "links"), ("W", "friends"), ("Z", "experts"), ("Y", "links")]
    assert [entry.score for entry in results] == approx([3.5, 2 / 3, 0.1875, 2])
