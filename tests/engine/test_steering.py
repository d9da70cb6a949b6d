"""Steering as a conjunction, the limit on related artists, and why-not, on invented artists."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.factories import build_catalogue
from tagaura.engine.neighbours import iter_all_neighbours
from tagaura.engine.related_cap import cap_related_artists
from tagaura.schemas.requests import RankingOptions

METAL, FOLK = {"thrash metal": 30, "metal": 20}, {"folk": 30, "acoustic": 20}
MEMBERS = ["Ada Vane", "Bo Marsh", "Cy Reed", "Di Holt", "Ed Frost"]


def make_group(prefix, tags, count=12):
    return [
        {"name": f"{prefix} {number}", "tags": tags | {f"{prefix} scene {number % 4}": 6}}
        for number in range(count)
    ]


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    anvil_tags = METAL | {"speed metal": 15}
    members = [{"relation": "member", "target": name} for name in MEMBERS]
    records = [
        {"name": "Iron Anvil", "tags": anvil_tags, "links": members},
        *({"name": name, "tags": anvil_tags, "bio": "Plays in Iron Anvil."} for name in MEMBERS),
        *make_group("Thrasher", METAL, 30),
        *make_group("Strummer", FOLK),
        *make_group("Jazzer", {"jazz": 30, "bebop": 20}, 300),
        *make_group("Glam", {"metal": 30, "glam": 30}, 4),
        {"name": "Both Halves", "tags": {"metal": 20, "thrash metal": 10, "folk": 20}},
        {"name": "Narrower", "tags": {"metal": 20, "thrash metal": 10, "folk metal": 30}},
    ]
    return build_catalogue(tmp_path_factory.mktemp("steering"), records)


def get_names(response):
    return [result.name for result in response.results]


def test_more_tag_ranks_artists_with_both_halves_first(client):
    results = client.steer(["Thrasher 0"], ["folk"]).results
    assert [result.name for result in results[:2]] == ["Both Halves", "Narrower"]
    assert results[0].sentence.startswith("Like Thrasher 0 (")
    assert results[0].sentence.endswith("), and tagged folk.")
    assert results[1].sentence.endswith("), and tagged folk metal.")
    assert "folk" in [reason.tag for reason in results[0].reasons]
    unrelated = client.why_not("Thrasher 1", artists=["Thrasher 0"], tags=["folk"])
    assert unrelated.result.sentence.endswith("), but not tagged folk.")


@pytest.mark.parametrize(
    "cloud", [{"tags": ["folk", "metal"]}, {"artists": ["Thrasher 0", "Strummer 0"]}]
)
def test_two_tags_or_artists_rank_their_intersection_first(client, cloud):
    assert "Both Halves" in get_names(client.steer(**cloud, limit=2))


def test_less_artist_lowers_its_neighbours_only(client):
    before = client.steer(["Both Halves"], limit=100).results
    after = client.steer(["Both Halves", {"artist": "Strummer 0", "weight": -1}], limit=100).results
    before, after = ({result.name: result.score for result in part} for part in (before, after))
    assert after.get("Strummer 1", 0) < 0.3 * before["Strummer 1"]
    assert after["Thrasher 1"] > 0.8 * before["Thrasher 1"]


@pytest.mark.parametrize(("seed", "tag"), [("Radiohead", "jazz"), ("Madonna", "indie")])
def test_tag_weight_moves_list_steadily(starter_client, seed, tag):
    tagged = starter_client.steer([seed], [tag], limit=1000).results
    tagged_names = {result.name for result in tagged if "not tagged" not in result.sentence.lower()}
    lists = [
        get_names(starter_client.steer([seed], [{"tag": tag, "weight": weight}], limit=10))
        for weight in (0, 1e-4, 0.25, 0.5, 0.75, 1, 2)
    ]
    counts = [len(tagged_names.intersection(names)) for names in lists]
    assert lists[0] == lists[1] == get_names(starter_client.similar(seed, limit=10))
    assert counts == sorted(counts)
    assert len(set(counts)) >= 3
    assert counts[-2] >= 8


def test_why_not_low_rank_names_missing_and_negative_tags(client):
    tags = ["folk", {"tag": "glam", "weight": -1}]
    response = client.why_not("Glam 0", artists=["Thrasher 0"], tags=tags)
    assert [tag.term for tag in response.lacks][:2] == ["folk", "thrash metal"]
    assert {type(tag.weight) for tag in response.lacks} == {float}  # JSON has no numpy scalars
    assert "not tagged folk, which you asked for" in response.detail
    assert "tagged glam, which you want less of" in response.detail
    assert "Compared with Thrasher 0, they lack thrash metal" in response.detail


@pytest.mark.parametrize("method", ["steer", "recommend"])
@pytest.mark.parametrize(("include_related", "count"), [(True, 5), (None, 2), (False, 0)])
def test_include_related_sets_member_count_in_top_ten(client, method, include_related, count):
    query = {"artists": ["Iron Anvil"], "include_related": include_related}
    results = getattr(client, method)(**query, limit=100).results
    assert sum(result.name in MEMBERS for result in results[:10]) == count
    assert sum(result.name in MEMBERS for result in results) == (5 if count else 0)
    assert [result.score for result in results] == sorted(r.score for r in results)[::-1]
    assert getattr(client, method)(**query, offset=9, limit=3).results[1].id == results[10].id
    for result in results:
        total = sum(reason.contribution for reason in result.reasons) + result.rest
        assert total == pytest.approx(result.score)


def test_deferred_member_has_one_rank_and_score_everywhere(client):
    results = client.similar("Iron Anvil").results
    assert results[10].name in MEMBERS
    explained = client.why_not(results[10].id, artists=["Iron Anvil"])
    assert (explained.rank, explained.result) == (11, results[10])
    assert client.compare("Iron Anvil", results[10].id).score == results[10].score
    (batch,) = iter_all_neighbours(client.get_snapshot(), RankingOptions())
    names = [item.name for item in client.get_snapshot().index.get_artist_summaries(batch.seeds)]
    assert batch.scores[names.index("Iron Anvil")].tolist() == [r.score for r in results]


@given(st.sets(st.integers(0, 59), max_size=20), st.integers(1, 39))
def test_related_cap_any_prefix_is_final_and_sorted(related_rows, count):
    rows, scores = np.arange(60), np.linspace(1, 0.1, 60)
    order, new_scores = cap_related_artists(rows, scores, related_rows)
    assert sorted(order) == rows.tolist()
    assert len(related_rows.intersection(order[:10].tolist())) <= 2
    assert (np.diff(new_scores) <= 0).all()
    assert (new_scores <= scores[order]).all()
    depth = count + len(related_rows) + 1
    prefix, prefix_scores = cap_related_artists(rows[:depth], scores[:depth], related_rows)
    assert prefix[:count].tolist() == order[:count].tolist()
    assert prefix_scores[:count].tolist() == new_scores[:count].tolist()
