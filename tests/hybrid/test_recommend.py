import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from harness.factories import build_catalogue
from tagaura.errors import InvalidError, NotFoundError
from tagaura.hybrid import multipliers, strategies
from tagaura.hybrid import scores as source_scores
from tagaura.indexer.features import collaborative
from tests.hybrid.fixtures import (
    ARTISTS_PER_GENRE,
    SOURCES,
    TAGS_BY_GENRE,
    get_item_weights,
    get_scores,
    get_source_context,
    select_sources,
)

FAN = "metal-fan-0"
ALL_SOURCES = dict.fromkeys(SOURCES, 1)
NAMES = [f"{scene} {n}" for scene in TAGS_BY_GENRE for n in range(ARTISTS_PER_GENRE)]

seeds = st.fixed_dictionaries(
    {"artist": st.sampled_from(NAMES), "weight": st.sampled_from([-1, 0, 0.25, 1, 40])}
)
requests = st.fixed_dictionaries(
    {
        "listener": st.sampled_from([FAN, "both", None]),
        "artists": st.lists(seeds, min_size=1, max_size=4),
        "tags": st.lists(st.sampled_from(["techno", {"tag": "drone", "weight": -1}]), max_size=2),
        "sources": st.dictionaries(st.sampled_from(SOURCES), st.sampled_from([0, 0.3, 2])),
        "strategy": st.sampled_from(list(strategies.STRATEGIES)),
        "model": st.sampled_from(["default", "paper"]),
        "include_known": st.booleans(),
        "adventure": st.sampled_from([0, 1]),
    }
)


def get_contributions(response, source):
    return {
        (result.name, reason.item): reason.contribution
        for result in response.results
        for reason in result.reasons
        if reason.field == source
    }


@given(requests, st.sampled_from([0, 2, "all"]))
def test_reasons_any_request_sum_to_score_and_cite_listed_items(genre_client, request, reasons):
    response = genre_client.recommend(**request, reasons=reasons, context_limit=1, profile_limit=1)
    listed_items = {(entry.source, item.id) for entry in response.context for item in entry.items}
    for result in response.results:
        assert result.score > 0
        assert sum(r.contribution for r in result.reasons) + result.rest == approx(result.score)
        assert sum(result.sources.values()) == approx(result.score)
        assert {(r.field, r.item) for r in result.reasons} <= listed_items
        assert result.rest == 0 if reasons == "all" else len(result.reasons) <= reasons
    edges = {entry for source in response.context for item in source.items for entry in item.edges}
    assert edges <= {item.id for item in response.profile}


@given(requests, st.integers(0, 20), st.integers(1, 10), st.sampled_from([0, 0.5]))
def test_page_any_offset_is_slice_of_full_ranking(genre_client, request, offset, limit, diversity):
    full = genre_client.recommend(**request, limit=100, diversity=diversity).results
    page = genre_client.recommend(
        **request, offset=offset, limit=limit, diversity=diversity
    ).results
    assert [(r.id, r.score) for r in page] == [(r.id, r.score) for r in full][offset:][:limit]


@given(requests.filter(lambda entry: entry["strategy"] != "mixed"), st.sets(st.sampled_from(NAMES)))
def test_filters_any_request_preserve_scores_and_order(genre_client, request, names):
    full = get_scores(genre_client.recommend(**request, limit=100))
    for option, is_kept in (
        ({"within": list(names)}, lambda name: name in names),
        ({"exclude": list(names)}, lambda name: name not in names),
        ({"began_after": 1980}, lambda name: int(name.split()[1]) >= 10),
    ):
        expected = [pair for pair in full.items() if is_kept(pair[0])][:5]
        assert (
            list(get_scores(genre_client.recommend(**request, **option, limit=5)).items())
            == expected
        )


@given(requests)
def test_threshold_algorithm_any_request_equals_exhaustive_scoring(genre_client, request):
    expected = get_scores(genre_client.recommend(**request, limit=4))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(source_scores, "MAX_DENSE_ARTISTS", 0)
        patch.setattr(strategies, "EXTRA_DEPTH", 0)
        patch.setattr(multipliers, "_MAX_VECTOR_SHARE", 0.3)
        assert get_scores(genre_client.recommend(**request, limit=4)) == approx(expected)


@pytest.mark.parametrize("source", SOURCES)
class TestEverySource:
    def test_results_match_listener_genre(self, genre_client, source):
        actual = get_scores(genre_client.recommend(FAN, sources=select_sources(source), limit=4))
        assert [name.split()[0] for name in actual] == ["Metal"] * 4

    def test_top_result_scores_source_weight(self, genre_client, source):
        response = genre_client.recommend(FAN, sources=select_sources(source, weight=0.4))
        assert response.results[0].score == approx(0.4)

    @pytest.mark.parametrize("share", [0, 0.5])
    def test_context_edit_scales_only_that_item(self, genre_client, source, share):
        options = {"sources": ALL_SOURCES, "reasons": "all", "limit": 100, "include_known": True}
        before = genre_client.recommend(FAN, **options)
        item = get_source_context(before, source).items[0]
        edit = {"source": source, "item": item.id, "weight": share * item.weight}
        after = genre_client.recommend(FAN, **options, context=[edit])
        expected = {
            key: part * (share if key[1] == item.id else 1)
            for key, part in get_contributions(before, source).items()
        }
        actual = get_contributions(after, source)
        assert actual == approx({key: expected[key] for key in actual})
        assert any(key[1] == item.id for key in actual) == bool(share)
        edited_item = get_source_context(after, source).items[0]
        assert (edited_item.weight, edited_item.default_weight) == approx(
            (share * item.weight, item.weight)
        )

    def test_profile_artist_removed_changes_scores(self, genre_client, source):
        before = genre_client.recommend(FAN, sources=select_sources(source))
        removed = before.profile[0]
        after = genre_client.recommend(
            FAN, sources=select_sources(source), artists=[{"artist": removed.id, "weight": 0}]
        )
        assert get_scores(after) != approx(get_scores(before))
        assert removed.name not in get_scores(after)
        assert (after.profile[0].weight, after.profile[0].default_weight) == (0, removed.weight)


def test_sources_single_seed_all_available_except_friends(genre_client):
    response = genre_client.recommend(artists=["Jazz 3"])
    assert [entry.source for entry in response.context if not entry.available] == ["friends"]
    assert get_source_context(response, "friends").note
    assert all(name.startswith("Jazz") for name in list(get_scores(response))[:10])


def test_collaborative_source_unseen_profile_is_folded_in(writable_client):
    writable_client.listeners.record(
        "new", [{"artist": f"Dance {n}", "count": 9} for n in (1, 2, 3)]
    )
    response = writable_client.recommend(
        "new", sources=select_sources("listeners"), reasons="all", limit=8
    )
    assert all(name.startswith("Dance") for name in get_scores(response))
    assert {r.term for r in response.results[0].reasons} == {"Dance 1", "Dance 2", "Dance 3"}


def test_recommend_known_artists_need_include_known(genre_client):
    seen_names = {item.name for item in genre_client.recommend(FAN).profile}
    assert not seen_names & get_scores(genre_client.recommend(FAN, limit=100)).keys()
    assert (
        seen_names <= get_scores(genre_client.recommend(FAN, limit=100, include_known=True)).keys()
    )


def test_experts_stored_listener_excludes_self(genre_client):
    assert FAN not in get_item_weights(genre_client.recommend(FAN, context_limit=100), "experts")


def test_aura_applied_uses_listener_tags(genre_client):
    response = genre_client.recommend(FAN, aura="applied")
    assert set() < get_item_weights(response, "aura").keys() <= set(TAGS_BY_GENRE["Metal"])
    assert not get_source_context(genre_client.recommend("both", aura="applied"), "aura").available


def test_recommend_steering_and_tag_filters_apply(genre_client):
    steered = genre_client.recommend(
        artists=["Metal 1"], tags=[{"tag": "bebop", "weight": 5}], limit=3
    )
    assert steered.results[0].reasons[0].term == "bebop"
    for result in genre_client.recommend(FAN, must=["drone"], never=["sludge metal"]).results or [
        None
    ]:
        aura = {entry.tag for entry in genre_client.artist(result.id).aura}
        assert aura & {"drone", "sludge metal"} == {"drone"}


def test_recommend_empty_ranking_names_blocking_filter(genre_client):
    assert genre_client.recommend(FAN, began_after=2500).emptied_by.option == "began_after"


def test_context_edit_unknown_item_adds_note(genre_client):
    response = genre_client.recommend(
        FAN, context=[{"source": "aura", "item": "polka", "weight": 0}]
    )
    assert "polka" in response.notes[0]


def test_recommend_unknown_artist_raises_unless_skipped(genre_client):
    with pytest.raises(NotFoundError):
        genre_client.recommend(artists=["Jazz 1", "Nobody"])
    assert genre_client.recommend(artists=["Jazz 1", "Nobody"], skip_unknown=True).unmatched == [
        "Nobody"
    ]


@pytest.mark.parametrize(
    ("options", "field"),
    [
        ({}, "artists"),
        ({"listener": FAN, "sources": {"links": -1}}, "sources.links"),
        ({"listener": FAN, "strategy": "best"}, "strategy"),
        ({"listener": FAN, "since": "2020-01-01"}, "since"),
        ({"artists": ["Jazz 1"], "until": "2020-01-01"}, "listener"),
    ],
)
def test_recommend_invalid_request_names_field(genre_client, options, field):
    with pytest.raises(InvalidError) as caught:
        genre_client.recommend(**options)
    assert caught.value.members["field"] == field


def test_recommend_without_listeners_uses_aura_source(tmp_path):
    client = build_catalogue(
        tmp_path,
        [{"name": name, "tags": {"dub": 3, name + "x": 1}} for name in "ABC"] + [{"name": "D"}],
    )
    response = client.recommend(artists=["A"])
    assert list(get_scores(response)) == ["B", "C"]
    assert {entry.source: entry.weight for entry in response.context if entry.available} == {
        "aura": 1
    }
    assert client.recommend(artists=["D"]).results == []


def test_reindex_tag_edit_reuses_model_and_equals_full_reindex(writable_client):
    root = writable_client.settings.data_directory.root
    edits = [{"id": "Metal:1", "tags": {"polka": 9}}, {"name": "New", "tags": {"dub": 1}}]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(collaborative, "_train_models", lambda *_: pytest.fail("trained again"))
        build_catalogue(root, edits)
    incremental = msgspec.to_builtins(writable_client.recommend(FAN))
    assert msgspec.to_builtins(build_catalogue(root, full=True).recommend(FAN)) == incremental


def test_reindex_with_damaged_model_in_live_generation_trains_again(writable_client):
    directory = writable_client.settings.data_directory
    expected = writable_client.get_snapshot().index.arrays["community.factors"].tobytes()
    path = directory.get_live_generation_path() / "arrays.pack"
    with path.open("r+b") as file:
        file.seek(file.read().index(expected))
        file.write(bytes(len(expected)))
    client = build_catalogue(directory.root, [{"name": "New", "tags": {"dub": 1}}])
    assert client.get_snapshot().index.arrays["community.factors"].tobytes() == expected


def test_recommend_large_profile_returns_full_page(real_data_client):
    ids = [
        entry.id
        for page in range(12)
        for entry in real_data_client.artists(limit=1000, offset=1000 * page).results
    ]
    for model in ("default", "paper"):
        response = real_data_client.recommend(artists=ids, model=model)
        assert len(response.profile) == 12_000
        assert len(response.results) == 15
        assert not {result.id for result in response.results} & set(ids)
