import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.factories import build_catalogue
from tagaura.errors import InvalidError, NotFoundError
from tests.contract.catalogues import BANDS, TAGS, compute_paper_vectors

numbers = st.integers(0, 149)
ids = numbers.map("r:{}".format)
models = st.sampled_from(["paper", "default"])
weights = st.sampled_from([-1, -0.3, 0.5, 1, 3])
tags = st.sampled_from(TAGS[:8])
years = st.integers(1950, 2030)
steering = st.fixed_dictionaries(
    {
        "artists": st.lists(
            st.fixed_dictionaries({"artist": ids, "weight": weights}), min_size=1, max_size=3
        ),
        "tags": st.lists(st.fixed_dictionaries({"tag": tags, "weight": weights}), max_size=3),
    }
)
filters = st.fixed_dictionaries(
    {},
    optional={
        "must": st.lists(st.sampled_from(TAGS[:2]), max_size=2),
        "never": st.lists(st.sampled_from(TAGS[2:6]), max_size=2),
        "exclude": st.lists(ids, max_size=30),
        "within": st.lists(ids, min_size=20, max_size=100),
        "popularity": st.sampled_from(BANDS),
        "percentile_min": st.integers(0, 60),
        "percentile_max": st.integers(40, 100),
        "active_after": years,
        "active_before": years,
        "began_after": years,
        "has_mbid": st.booleans(),
    },
)


def get_scores(response):
    return {result.id: result.score for result in response.results}


def get_result_ids(response):
    return [result.id for result in response.results]


@given(numbers)
def test_similar_paper_model_equals_dense_cosine(random_client, records, seed):
    vectors = compute_paper_vectors(records)
    cosines = vectors @ vectors[seed]
    expected = {f"r:{row}": cosines[row] for row in np.flatnonzero(cosines) if row != seed}
    response = random_client.similar(f"r:{seed}", model="paper", limit=1000)
    assert get_scores(response) == pytest.approx(expected, abs=1e-5)


@given(steering)
def test_steer_paper_model_equals_cosine_with_summed_cloud(random_client, records, cloud):
    vectors = compute_paper_vectors(records)
    seeds = {int(entry["artist"][2:]) for entry in cloud["artists"]}
    query = sum(entry["weight"] * vectors[int(entry["artist"][2:])] for entry in cloud["artists"])
    for entry in cloud["tags"]:
        query[TAGS.index(entry["tag"])] += entry["weight"]
    cosines = vectors @ query / max(np.linalg.norm(query), 1e-30)
    actual = get_scores(random_client.steer(**cloud, model="paper", limit=1000))
    for row, cosine in enumerate(cosines):
        expected = 0 if row in seeds else max(cosine, 0)
        assert actual.get(f"r:{row}", 0) == pytest.approx(expected, abs=1e-5)


@pytest.fixture(scope="session")
def artist_pages(random_client, records):
    return {record["id"]: random_client.artist(record["id"]) for record in records}


def matches_filters(record, page, model, options):
    has = set(record["tags"]) if model == "paper" else {tag.tag for tag in page.aura}
    begin, percentile = record.get("begin"), page.percentile
    checks = {
        "must": lambda required: has >= set(required),
        "never": lambda banned: not has & set(banned),
        "exclude": lambda values: record["id"] not in values,
        "within": lambda values: record["id"] in values,
        "popularity": lambda band: page.popularity == band,
        "percentile_min": lambda minimum: percentile is not None and percentile >= minimum,
        "percentile_max": lambda maximum: percentile is not None and percentile <= maximum,
        "active_after": lambda year: begin and record.get("end", 9999) >= year,
        "active_before": lambda year: begin and begin <= year,
        "began_after": lambda year: begin and begin >= year,
        "has_mbid": lambda needed: not needed or "mbid" in record,
    }
    return all(checks[name](value) for name, value in options.items())


@given(ids, models, filters, st.integers(1, 20))
def test_filters_match_brute_force(
    random_client, records, artist_pages, seed, model, options, limit
):
    full_ranking = get_result_ids(random_client.similar(seed, model=model, limit=1000))
    expected = [
        entry
        for entry in full_ranking
        if matches_filters(records[int(entry[2:])], artist_pages[entry], model, options)
    ]
    response = random_client.similar(seed, model=model, limit=limit, **options)
    assert get_result_ids(response) == expected[:limit]
    assert bool(response.emptied_by) == bool(full_ranking and not expected)


@given(steering, models, st.integers(1, 30), st.integers(0, 60))
def test_page_any_offset_is_slice_of_full_ranking(random_client, cloud, model, limit, offset):
    full_ranking = random_client.steer(**cloud, model=model, limit=1000)
    page = random_client.steer(**cloud, model=model, limit=limit, offset=offset)
    assert get_result_ids(page) == get_result_ids(full_ranking)[offset : offset + limit]
    keys = [(-result.score, int(result.id[2:])) for result in full_ranking.results]
    assert keys == sorted(keys)
    assert all(result.score > 0 for result in full_ranking.results)
    assert not {seed.id for seed in full_ranking.seeds} & set(get_result_ids(full_ranking))


@given(steering, models, st.sampled_from([0, 2, "all"]))
def test_reasons_any_query_sum_to_score(random_client, cloud, model, reasons):
    for result in random_client.steer(**cloud, model=model, reasons=reasons).results:
        values = sum(reason.contribution for reason in result.reasons)
        assert values + result.rest == pytest.approx(result.score, abs=1e-12)
        assert sum(result.fields.values()) == pytest.approx(result.score, abs=1e-12)
        assert result.rest == 0 if reasons == "all" else len(result.reasons) <= reasons


@given(steering, models, ids)
def test_why_not_and_compare_agree_with_the_ranking(random_client, cloud, model, target):
    full_ranking = random_client.steer(**cloud, model=model, limit=1000)
    explanation = random_client.why_not(target, **cloud, model=model)
    compared = random_client.compare(b=target, **cloud, model=model, reasons="all")
    assert explanation.rank == (
        get_result_ids(full_ranking).index(target) + 1
        if target in get_result_ids(full_ranking)
        else None
    )
    assert explanation.result.score == pytest.approx(
        get_scores(full_ranking).get(target, compared.score)
    )
    assert sum(entry.contribution for entry in compared.overlap) == pytest.approx(compared.score)


@given(numbers, numbers)
def test_difference_clouds_subtract_whole_vectors(random_client, records, a, b):
    vectors = compute_paper_vectors(records)
    response = random_client.compare(f"r:{a}", f"r:{b}", model="paper", reasons="all")
    actual = {entry.term: entry.weight for entry in response.only_a}
    actual |= {entry.term: -entry.weight for entry in response.only_b}
    difference = vectors[a] - vectors[b]
    assert [actual.get(tag, 0) for tag in TAGS] == pytest.approx(difference, abs=1e-5)


def test_fields_mixed_equal_weighted_sum(random_client, records):
    seed = next(record["id"] for record in records if record["tags"] and "bio" in record)
    parts = [
        get_scores(random_client.similar(seed, model="paper", fields=fields, limit=1000))
        for fields in ("tags", "bio", "tags:1,bio:0.5")
    ]
    assert parts[1]
    expected = {entry: parts[0].get(entry, 0) + 0.5 * parts[1].get(entry, 0) for entry in parts[2]}
    assert parts[2] == pytest.approx(expected)
    assert set(parts[2]) == {*parts[0], *parts[1]}


def test_max_terms_keeps_largest_terms(random_client, records):
    vectors = compute_paper_vectors(records)
    seed = int(np.count_nonzero(vectors, axis=1).argmax())
    response = random_client.similar(f"r:{seed}", model="paper", max_terms=1, reasons="all")
    terms = {reason.term for result in response.results for reason in result.reasons}
    assert terms == {TAGS[vectors[seed].argmax()]}


def test_similar_tags_are_ordered_and_symmetric(random_client, records):
    page = random_client.tag(TAGS[3], limit=5)
    assert [entry.score for entry in page.similar] == sorted(o.score for o in page.similar)[::-1]
    assert len(page.similar) == 5
    assert TAGS[3] not in [entry.tag for entry in page.similar]
    for entry in page.similar:
        back = {other.tag: other.score for other in random_client.tag(entry.tag, limit=99).similar}
        assert back[TAGS[3]] == pytest.approx(entry.score, abs=1e-5)
    assert all(records[int(entry.id[2:])]["tags"][TAGS[3]] == 90 for entry in page.top_artists[:2])


def test_steer_empty_ranking_names_blocking_filter(names_client):
    response = names_client.steer(tags=["emo"], must=["emo", "j-pop"], model="paper")
    assert response.results == []
    assert (response.emptied_by.option, response.emptied_by.value) == ("must", "j-pop")


def test_why_not_filtered_artist_names_filter(names_client):
    explanation = names_client.why_not("Thursday", artists=["Brand New"], never=["emo"])
    assert (explanation.rank, explanation.removed_by) == (None, ["never=emo"])


def test_why_not_artist_without_aura_names_filter(names_client):
    assert names_client.why_not("Nothing Known", tags=["emo"], must=["emo"]).removed_by == [
        "must=emo"
    ]


def test_must_single_vote_counts_only_in_paper_model(names_client):
    assert "n:Stray" in get_result_ids(names_client.steer(must=["emo"], model="paper"))
    assert "n:Stray" not in get_result_ids(names_client.steer(must=["emo"]))
    assert "emo" not in [tag.tag for tag in names_client.artist("Stray").aura]


def test_steer_unknown_tag_raises_with_suggestions(names_client):
    with pytest.raises(NotFoundError) as caught:
        names_client.steer(tags=["trip hpo"])
    assert caught.value.members["suggestions"][0] == "trip hop"


@pytest.mark.parametrize(
    ("options", "field"),
    [
        ({"limit": 1001}, "limit"),
        ({"fields": "tagz:1"}, "fields"),
        ({"fields": "tags:nan"}, "fields.tags"),
        ({"popularity": "huge"}, "popularity"),
        ({"active_after": 1990}, "active_after"),
        ({"must": ["emo"], "never": ["Emo"]}, "never"),
        ({"colour": "red"}, "colour"),
    ],
)
def test_similar_invalid_option_names_field(names_client, options, field):
    with pytest.raises(InvalidError) as caught:
        names_client.similar("Muse", **options)
    assert caught.value.members["field"] == field


def test_similar_seed_without_aura_returns_empty_list_with_note(names_client):
    response = names_client.similar("Nothing Known")
    assert response.results == []
    assert "Nothing is known" in response.notes[0]


def test_similar_long_fields_give_exact_cosines(open_on_backend, tmp_path):
    """Whoosh keeps a field's length in one byte: exact to 10, and never above 106,374."""
    records = [
        {
            "id": f"r:{number}",
            "name": f"Length {votes}",
            "tags": {TAGS[0]: votes - 1, TAGS[number]: 1},
        }
        for number, votes in enumerate([11, 12, 100, 101, 1_000, 1_032, 200_000, 300_000], 1)
    ]
    records.append({"id": "r:9", "name": "Apart", "tags": {TAGS[9]: 1}})
    vectors = compute_paper_vectors(records)
    expected = {f"r:{row + 1}": vectors[0] @ vectors[row] for row in range(1, 8)}
    response = open_on_backend(build_catalogue(tmp_path, records)).similar("r:1", model="paper")
    assert get_scores(response) == pytest.approx(expected, rel=1e-5)
