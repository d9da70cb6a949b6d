"""The promises of `never`, `must` and blocked tags, on every route that ranks artists."""

import itertools
import random
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness.factories import AUTH_HEADERS
from harness.fakes.data import make_mbid
from tagaura.engine.neighbours import iter_all_neighbours
from tagaura.schemas.requests import RankingOptions
from tests.hybrid.fixtures import build_with_listeners
from tests.service.conftest import create_http_client

TAGS = ["pop", "folk", "jazz", "techno", "punk", "soul", "ambient", "reggae"]
NARROWER_TAGS = ["dream pop", "folk punk", "acid jazz"]
IDS = [f"a:{number}" for number in range(90)]
LISTENER_NUMBERS = itertools.count()


def generate_record(rng, artist_id):
    """Return an artist whose votes, stray vote, genre, biography and category name other tags."""
    first, second, stray, genre, bio_tag, category = rng.sample(TAGS, 6)
    record = {"id": artist_id, "name": f"Act {artist_id[2:]}", "mbid": make_mbid(artist_id)}
    record["tags"] = {first: rng.randint(6, 9), rng.choice([second, *NARROWER_TAGS]): 4, stray: 1}
    record["links"] = [{"relation": "category", "target": f"Welsh {category} musicians"}]
    if rng.random() < 0.3:
        record["links"].append({"relation": "genre", "target": genre})
    if rng.random() < 0.3:
        record["bio"] = f"A harbour band that plays {bio_tag}."
    return record


@pytest.fixture(scope="module")
def records():
    rng = random.Random(0)
    return {artist_id: generate_record(rng, artist_id) for artist_id in IDS}


@pytest.fixture(scope="module")
def client(records, tmp_path_factory):
    rng = random.Random(1)
    plays = {f"fan-{number}": dict.fromkeys(rng.sample(IDS, 12), 9) for number in range(30)}
    return build_with_listeners(tmp_path_factory.mktemp("promises"), records.values(), plays=plays)


@pytest.fixture(scope="module")
def call_route(client):
    http_client = create_http_client(client.settings.data_directory.root)

    def call(method, path, **options):
        arguments = {"json": options} if method == "POST" else {"query_string": options}
        response = http_client.open(path, method=method, headers=AUTH_HEADERS, **arguments)
        assert response.status_code < 300, response.json
        return response.json

    return call


@pytest.fixture(scope="module")
def clouds(client):
    return {artist_id: {tag.tag for tag in client.artist(artist_id).aura} for artist_id in IDS}


def iter_rankings(call_route, seeds, tags, options):
    """Yield the results of each route that takes the ranking options."""
    cloud = {"artists": seeds, "tags": tags}
    yield call_route("GET", "/api/v1/similar", artist=seeds[0], **options)["results"]
    for response in call_route("POST", "/api/v1/similar/batch", artists=seeds, **options)[
        "results"
    ]:
        yield response["results"]
    steered = call_route("POST", "/api/v1/steer", **cloud, **options)["results"]
    yield steered
    for result in steered[:1]:
        explained = call_route("POST", "/api/v1/why-not", **cloud, **options, target=result["id"])
        assert (explained["rank"], explained["result"]) == (1, result)
    for strategy in ("weighted", "mixed", "cross-source"):
        yield call_route("POST", "/api/v1/recommend", **cloud, **options, strategy=strategy)[
            "results"
        ]
    owner = {"listener": options["listener"]} if "listener" in options else {}
    query = cloud | {name: value for name, value in options.items() if name != "listener"}
    call_route("POST", "/api/v1/clouds", name="saved", query=query, **owner)
    yield call_route("GET", "/api/v1/cloud", name="saved", **owner)["results"]
    lidarr_artists = call_route("GET", "/lidarr", artist=seeds, **options)
    yield [{"id": f"a:{artist['ArtistName'][4:]}"} for artist in lidarr_artists]


def assert_promises_kept(results, records, clouds, banned, required=()):
    pattern = re.compile(rf"\b({'|'.join(banned)})\b")
    for result in results:
        record = records[result["id"]]
        genres = [link["target"] for link in record["links"] if link["relation"] == "genre"]
        assert not clouds[record["id"]].union(genres).intersection(banned)
        assert not pattern.search(record.get("bio", ""))
        for tag in required:
            assert tag in clouds[record["id"]]
            assert record["tags"].get(tag) != 1 or tag in genres
        reasons = result.get("reasons", [])
        assert not pattern.search(
            " ".join([result.get("sentence", ""), *(r["term"] for r in reasons)])
        )
        if "rest" in result:
            total = sum(reason["contribution"] for reason in reasons) + result["rest"]
            assert total == pytest.approx(result["score"])


seed_lists = st.lists(st.sampled_from(IDS), min_size=1, max_size=3, unique=True)
tag_lists = st.lists(
    st.fixed_dictionaries({"tag": st.sampled_from(TAGS), "weight": st.sampled_from([-1, 0.5, 2])}),
    max_size=2,
)


@settings(max_examples=20)
@given(seed_lists, tag_lists, st.permutations(TAGS), st.integers(1, 2), st.integers(0, 1))
def test_never_and_must_hold_on_every_route(
    call_route, records, clouds, seeds, tags, shuffled, never_count, must_count
):
    never, must = shuffled[:never_count], shuffled[2 : 2 + must_count]
    options = {"never": never, "must": must, "reasons": "all", "limit": 90}
    rankings = list(iter_rankings(call_route, seeds, tags, options))
    assert any(rankings)
    for results in rankings:
        assert_promises_kept(results, records, clouds, never, must)


@settings(max_examples=8)
@given(seed_lists, tag_lists, st.sampled_from(TAGS))
def test_blocked_tag_holds_on_every_route(call_route, client, records, clouds, seeds, tags, banned):
    listener = f"blocker-{next(LISTENER_NUMBERS)}"
    client.listeners.record(listener, [{"artist": artist, "count": 5} for artist in IDS[::9]])
    call_route("POST", "/api/v1/listener/blocklist", listener=listener, tags=[banned])
    options = {"listener": listener, "reasons": "all", "limit": 90}
    clusters = call_route("GET", "/api/v1/listener/clusters", listener=listener)["clusters"]
    rankings = [
        *iter_rankings(call_route, seeds, tags, options),
        *(cluster["results"] for cluster in clusters),
        call_route("GET", "/api/v1/listener/discoveries", listener=listener)["results"],
    ]
    assert rankings[-1]
    for results in rankings:
        assert_promises_kept(results, records, clouds, [banned])


def test_all_neighbours_with_banned_tag_equal_similar(client):
    (batch,) = iter_all_neighbours(client.get_snapshot(), RankingOptions(never=["pop"]))
    summaries = client.get_snapshot().index.get_artist_summaries(batch.seeds)
    for summary, scores in zip(summaries, batch.scores, strict=True):
        expected = [result.score for result in client.similar(summary.id, never=["pop"]).results]
        assert scores[scores > 0].tolist() == expected
