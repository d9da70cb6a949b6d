"""The default model's behaviour through the Python interface, on a small invented catalogue."""

import random

import pytest

from harness.factories import build_catalogue
from tagaura.catalogue.artists import block_tag

TRIP_HOP = {"trip hop": 40, "downtempo": 25, "moody": 12, "electronic": 10, "dub": 6}


def make_links(**targets):
    return [{"relation": relation, "target": target} for relation, target in targets.items()]


def make_records():
    rng = random.Random(0)
    styles = [f"style{letter}" for letter in "abcdefghijklmnop"]
    background_artists = [
        {
            "name": f"Crowd {chr(97 + number // 26) * 2}{chr(97 + number % 26) * 2}",
            "tags": {tag: rng.randint(5, 40) for tag in rng.sample(styles, 5)},
            "listeners": rng.randint(5, 500),
            "links": make_links(category="Living people"),
        }
        for number in range(60)
    ]
    bristol = make_links(origin="Bristol", member="Ada Vane", category="English trip hop groups")
    return [
        *background_artists,
        {
            "name": "Harbour Lights",
            "tags": TRIP_HOP,
            "listeners": 900,
            "bio": "A trip hop duo who toured with Slow Ferry, and later with Quiet Annex.",
            "links": [*bristol, *make_links(genre="Trip hop", category="Living people")],
        },
        {
            "name": "Slow Ferry",
            "tags": TRIP_HOP,
            "listeners": 800,
            "bio": "A trip hop trio, discovered by Harbour Lights.",
            "links": [*bristol, *make_links(genre="Trip hop", category="Living people")],
        },
        {"name": "Quiet Annex", "listeners": 3},
        {"name": "One Word", "tags": {"trip hop": 1}, "listeners": 50},
        {"name": "Cousin", "tags": {"trip hop": 9, "downtempo": 9, "stylea": 9, "styleb": 9}},
        {"name": "Salt & Cedar", "tags": TRIP_HOP, "listeners": 5},
        {"name": "Harbour Lights feat. Cousin", "tags": TRIP_HOP, "listeners": 2},
        {"name": "Harbour Lights & Slow Ferry", "tags": TRIP_HOP, "listeners": 2},
        {"name": "Harbour Ligths", "tags": TRIP_HOP, "listeners": 1},
        {"name": "Old Twin", "tags": {"dub": 9, "ska": 9}, "listeners": 9, "begin": 1965},
        {"name": "New Twin", "tags": {"dub": 9, "ska": 9}, "listeners": 9, "begin": 2010},
        {"name": "Skank", "tags": {"dub": 9, "ska": 9}, "bio": "Formed in 2008, split in 2012."},
    ]


@pytest.fixture(scope="module")
def small_client(tmp_path_factory):
    return build_catalogue(tmp_path_factory.mktemp("scene"), make_records())


def get_result_names(response):
    return [result.name for result in response.results]


def test_reasons_concept_in_several_fields_is_listed_once(small_client):
    best = small_client.similar("Harbour Lights", reasons="all").results[0]
    terms = [reason.term for reason in best.reasons]
    assert best.name == "Slow Ferry"
    assert {"both from Bristol", "members in common (Ada Vane)"} <= set(terms)
    assert "named in each other's biographies" in terms
    assert sum("trip hop" in term for term in terms) == 1
    assert "Living people" not in terms
    assert not any(reason.inferred for reason in best.reasons)


def test_sentence_any_reason_count_is_identical(small_client):
    none, five = (small_client.similar("Harbour Lights", reasons=n).results[0] for n in (0, 5))
    assert none.sentence == five.sentence
    assert five.sentence.startswith("They ")
    assert none.rest == pytest.approx(none.score)


def test_sentence_steered_query_claims_nothing_shared(small_client):
    for result in small_client.steer(["Harbour Lights", "Skank"]).results:
        assert result.sentence.startswith("In its favour: ")
        assert result.sentence.count("; ") == min(len(result.reasons), 4) - 1
        assert not any(reason.term.startswith("both ") for reason in result.reasons)


def test_aura_untagged_artist_has_inferred_tags(small_client):
    aura = small_client.artist("Quiet Annex").aura
    assert aura[0].tag == "trip hop"
    assert all(tag.inferred for tag in aura)
    overlap = small_client.compare("Salt & Cedar", "Quiet Annex").overlap
    assert {(item.field, item.inferred) for item in overlap} == {("inferred", True)}
    assert all(item.inferred for item in small_client.compare("Quiet Annex", "Old Twin").only_a)
    assert get_result_names(small_client.similar("Quiet Annex", model="paper")) == []


@pytest.mark.parametrize("tag", ["trip hop", "dub"])
def test_tag_filters_default_model_match_tag_clouds(small_client, tag):
    all_names = get_result_names(small_client.similar("Cousin", limit=100))
    having = [
        name for name in all_names if tag in [item.tag for item in small_client.artist(name).aura]
    ]
    assert "Quiet Annex" in all_names
    assert get_result_names(small_client.similar("Cousin", limit=100, must=[tag])) == having
    lacking = get_result_names(small_client.similar("Cousin", limit=100, never=[tag]))
    assert lacking == [name for name in all_names if name not in having]


def test_aura_blocked_tag_is_not_inferred(tmp_path):
    block_tag(
        build_catalogue(tmp_path, make_records()).catalogue, "Quiet Annex", "Trip-Hop", blocked=True
    )
    assert "trip hop" not in [
        tag.tag for tag in build_catalogue(tmp_path).artist("Quiet Annex").aura
    ]


def test_similar_single_tag_artist_ranks_below_better_evidence(small_client):
    results = {result.name: result for result in small_client.similar("Salt & Cedar").results}
    assert results["One Word"].score < results["Cousin"].score
    evidence = [results[name].evidence for name in ("One Word", "Cousin", "Slow Ferry")]
    assert 0 < evidence[0] < evidence[1] < evidence[2] <= 1


def test_steer_tag_only_ranks_full_auras_first(small_client):
    names = get_result_names(small_client.steer(tags=["trip hop"], limit=100))
    assert set(names[:2]) == {"Harbour Lights", "Slow Ferry"}
    assert "One Word" in names


def test_similar_guest_credits_and_misspellings_are_demoted(small_client):
    names = get_result_names(small_client.similar("Harbour Lights", limit=100))
    assert "Harbour Lights feat. Cousin" not in names
    assert names[:2] == ["Slow Ferry", "Salt & Cedar"]
    for variant in ("Harbour Ligths", "Harbour Lights & Slow Ferry"):
        assert names.index(variant) > names.index("Cousin")
    absent = small_client.why_not("Harbour Lights feat. Cousin", artists=["Harbour Lights"])
    assert "guest credit" in absent.detail
    assert "Harbour Lights" in get_result_names(small_client.similar("Harbour Lights feat. Cousin"))


def test_similar_era_from_biography_ranks_nearer_era_first(small_client):
    assert get_result_names(small_client.similar("Skank"))[:2] == ["New Twin", "Old Twin"]


def test_steer_tag_weights_change_ranking(starter_client):
    def count_jazz_results(*tags):
        names = starter_client.steer(["Portishead"], tags, limit=10).results
        return sum(
            "jazz" in [tag.tag for tag in starter_client.artist(item.id).aura] for item in names
        )

    assert count_jazz_results() + 2 <= count_jazz_results("jazz") < 10
    unsteered, less = (
        get_result_names(starter_client.steer(["Portishead"], tags, limit=5))
        for tags in ([], [{"tag": "trip hop", "weight": -1}])
    )
    assert len(set(unsteered) & set(less)) <= 2


def test_diversity_widens_tags_and_keeps_pages_consistent(starter_client):
    tag_counts = {0: 0, 0.5: 0}
    total = dict(tag_counts)
    for seed in starter_client.artists(limit=20).results:
        for amount in tag_counts:
            names = starter_client.similar(seed.id, diversity=amount, limit=8).results
            tag_counts[amount] += len(
                {t.tag for item in names for t in starter_client.artist(item.id).aura}
            )
            total[amount] += sum(item.score for item in names)
    assert tag_counts[0.5] > 1.05 * tag_counts[0]
    assert 0.8 * total[0] < total[0.5] < total[0]
    full_ranking = get_result_names(starter_client.similar("Radiohead", diversity=0.5, limit=120))
    assert (
        get_result_names(starter_client.similar("Radiohead", diversity=0.5, offset=5, limit=5))
        == full_ranking[5:10]
    )
    assert starter_client.why_not(full_ranking[7], artists=["Radiohead"], diversity=0.5).rank == 8
