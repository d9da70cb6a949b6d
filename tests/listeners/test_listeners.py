import shutil

import numpy as np
import pytest
from pytest import approx

import tagaura
from harness.factories import build_catalogue
from tagaura.catalogue.batch import open_batch
from tagaura.catalogue.play_rows import PlayRecord
from tagaura.domain.credits import Credit
from tagaura.errors import ConflictError, NotFoundError, TooLargeError
from tagaura.indexer.jobs.executor import run_job_inline
from tagaura.jobs.requests import ReindexJob
from tests.hybrid.fixtures import (
    TAGS_BY_GENRE,
    build_with_listeners,
    get_item_weights,
    get_scores,
    get_source_context,
    select_sources,
)

LISTENER = "metal-fan-0"


def get_profile_weights(client, listener, **options):
    return {item.name: item.weight for item in client.recommend(listener, **options).profile}


def test_record_plays_and_opinions_update_profile_without_reindex(client):
    client.listeners.record(
        "ada", [{"artist": "Jazz 1", "count": 99}, {"artist": "jazz 2", "count": 9}]
    )
    assert get_profile_weights(client, "ada") == approx({"Jazz 1": 1, "Jazz 2": 0.5})
    client.listeners.record(
        "ada", [{"artist": "Jazz:2", "kind": "like"}, {"artist": "Jazz 3", "kind": "dislike"}]
    )
    assert get_profile_weights(client, "ada") == approx({"Jazz 1": 1, "Jazz 2": 1, "Jazz 3": -0.5})
    assert "Jazz 3" not in get_scores(client.recommend("ada", include_known=True, limit=100))
    client.listeners.record(
        "ada", [{"artist": "Jazz 2", "kind": "neutral"}, {"artist": "Jazz 3", "kind": "like"}]
    )
    assert get_profile_weights(client, "ada") == approx({"Jazz 1": 1, "Jazz 2": 0.5, "Jazz 3": 1})


def test_record_ids_differing_in_case_keep_separate_opinions(tmp_path):
    records = [{"id": f"x:{name}", "name": name, "tags": {"pop": 1}} for name in ("MEG", "Meg")]
    listeners = build_catalogue(tmp_path, records).listeners
    listeners.record("me", [{"artist": "x:MEG", "kind": "like"}])
    listener = listeners.record("me", [{"artist": "x:Meg", "kind": "dislike"}])
    assert [entry.id for entry in [*listener.likes, *listener.dislikes]] == ["x:MEG", "x:Meg"]


def test_record_invalid_event_stores_nothing(client):
    with pytest.raises(NotFoundError):
        client.listeners.record("ada", [{"artist": "Jazz 1"}, {"artist": "Nobody", "kind": "like"}])
    assert client.listeners.all(q="ada").total == 0


def test_record_unknown_artist_counts_after_it_is_indexed(client):
    assert client.listeners.record("ada", [{"artist": "Later"}]).unmatched == ["Later"]
    assert client.recommend("ada").results == []
    build_catalogue(client.settings.data_directory.root, [{"name": "Later", "tags": {"bebop": 3}}])
    assert get_profile_weights(client, "ada") == {"Later": 1}


def test_recommend_time_window_limits_profile_but_not_exclusions(client):
    with open_batch(client.catalogue) as batch:
        batch.add_play("ada", PlayRecord((Credit("Jazz 1"),), 1_500_000_000, "a", "test"))
    client.listeners.record("ada", [{"artist": "Jazz 2", "at": "2024-03-01T23:59:59"}])
    assert list(get_profile_weights(client, "ada", until="2020-01-01")) == ["Jazz 1"]
    recent = client.recommend("ada", since="2024-03-01", until="2024-03-01", limit=100)
    assert [item.name for item in recent.profile] == ["Jazz 2"]
    assert "Jazz 1" not in get_scores(recent)


def test_recommend_friends_new_plays_count_without_reindex(client):
    client.listeners.record("bo", [{"artist": "Dance 7"}])
    client.listeners.add("both", friends=["bo"])
    client.listeners.add("bo", allow=["both"])
    assert list(get_scores(client.recommend("both", sources=select_sources("friends")))) == [
        "Dance 7"
    ]
    client.listeners.add("both", unfollow=["bo"])
    assert not get_source_context(client.recommend("both"), "friends").available


def test_recommend_friend_weights_are_equal_before_and_after_reindex(client):
    played = client.recommend("metal-fan-1").profile
    events = [{"artist": played[0].id, "kind": "dislike"}, {"artist": "Jazz 1", "kind": "like"}]
    client.listeners.record("metal-fan-1", events)
    live = get_item_weights(client.recommend(LISTENER), "friends")
    assert get_item_weights(
        build_catalogue(client.settings.data_directory.root).recommend(LISTENER), "friends"
    ) == approx(live)


def test_blocklist_applies_to_every_query(client):
    client.clouds.save("heavy", {"tags": ["sludge metal", "drone"], "limit": 100})
    queries = [
        lambda: client.recommend(LISTENER, limit=100, include_known=True).results,
        lambda: client.similar("Metal 0", listener=LISTENER, limit=100).results,
        lambda: client.steer(tags=["sludge metal", "drone"], listener=LISTENER, limit=100).results,
        lambda: client.clouds.run("heavy", LISTENER).results,
        lambda: [
            result
            for entry in client.listeners.clusters(LISTENER, limit=20).clusters
            for result in entry.results
        ],
    ]
    before = [{result.name for result in query()} for query in queries]
    drone = {
        name
        for name in set.union(*before)
        if "drone" in [tag.tag for tag in client.artist(name).aura]
    }
    artist = min(set.intersection(*before) - drone, default="Metal 1")
    client.listeners.block(LISTENER, artists=[artist], tags=["Drone"])
    for query, names in zip(queries, before, strict=True):
        assert names & drone
        assert not {result.name for result in query()} & {artist, *drone}
    listener = client.listeners.block(
        LISTENER, artists=[artist.upper()], tags=["drone"], remove=True
    )
    assert (listener.blocked_artists, listener.blocked_tags) == ([], [])
    assert [{result.name for result in query()} for query in queries] == before


def test_saved_cloud_runs_only_for_its_owner(client):
    query = {"artists": ["Jazz 1"], "tags": [{"tag": "swing", "weight": 2}], "limit": 4}
    client.clouds.save("late", query, LISTENER)
    assert client.clouds.run("late", LISTENER) == client.steer(**query)
    assert len(client.clouds.run("late", LISTENER, limit=2).results) == 2
    with pytest.raises(NotFoundError):
        client.clouds.run("late", "both")
    with pytest.raises(NotFoundError):
        client.clouds.save("late", {"tags": ["no such tag"]}, LISTENER)
    assert [cloud.query["limit"] for cloud in client.clouds.all(LISTENER).clouds] == [4]
    assert client.clouds.delete("late", LISTENER).clouds == []


def test_saved_clouds_are_limited_in_count_and_size(client, monkeypatch):
    monkeypatch.setattr("tagaura.listeners.saved_clouds.MAX_CLOUDS", 2)
    query = {"artists": ["Jazz 1"]}
    for name in ("first", "second", "first"):
        client.clouds.save(name, query, LISTENER)
    with pytest.raises(ConflictError, match="limit of 2 clouds"):
        client.clouds.save("third", query, LISTENER)
    monkeypatch.setattr("tagaura.listeners.saved_clouds.MAX_CLOUD_BYTES", 100)
    with pytest.raises(TooLargeError, match="100 bytes"):
        client.clouds.save("first", query | {"exclude": [f"Jazz {n}" for n in range(9)]}, LISTENER)
    assert [cloud.name for cloud in client.clouds.all(LISTENER).clouds] == ["first", "second"]
    assert client.clouds.save("third", query, "both").name == "third"


def test_cloud_has_tags_of_listeners_genre(genre_client):
    for aura in ("profile", "applied"):
        tags = genre_client.listeners.cloud(LISTENER, aura=aura).tags
        assert {entry.tag for entry in tags} <= set(TAGS_BY_GENRE["Metal"])
        assert tags[0].weight == 1


def test_similar_by_plays_scores_are_cosines(genre_client):
    profile, results = (
        get_profile_weights(genre_client, LISTENER),
        genre_client.listeners.similar(LISTENER, limit=100).results,
    )
    assert len(results) == 15
    for neighbour in results:
        other_profile = get_profile_weights(genre_client, neighbour.name)
        norm_product = np.linalg.norm([*profile.values()]) * np.linalg.norm(
            [*other_profile.values()]
        )
        assert neighbour.score == approx(
            sum(w * other_profile.get(a, 0) for a, w in profile.items()) / norm_product
        )
        assert sum(part.contribution for part in neighbour.shared) + neighbour.rest == approx(
            neighbour.score
        )
    assert {neighbour.name for neighbour in results if neighbour.friend} == {
        f"metal-fan-{n}" for n in (1, 2, 3)
    }


def test_similar_by_tags_returns_taggers_of_same_genre(genre_client):
    results = genre_client.listeners.similar(LISTENER, by="tags").results
    assert {entry.name for entry in results} == {f"metal-fan-{n}" for n in (1, 2, 3)}
    assert results[0].shared[0].term in TAGS_BY_GENRE["Metal"]
    assert genre_client.listeners.similar("both", by="tags").results == []


def test_clusters_two_genres_are_separated(genre_client):
    clusters = genre_client.listeners.clusters("both", clusters=2).clusters
    assert sum(cluster.share for cluster in clusters) == approx(1)
    summaries = set()
    for cluster in clusters:
        (genre,) = {artist.name.split()[0] for artist in (*cluster.artists, *cluster.results)}
        assert set(cluster.label.split(" / ")) <= set(TAGS_BY_GENRE[genre])
        summaries.add((genre, cluster.size, len(cluster.results)))
    assert summaries == {("Metal", 6, 5), ("Jazz", 6, 5)}
    for cluster in genre_client.listeners.clusters("both").clusters:
        assert len({artist.name.split()[0] for artist in cluster.artists}) == 1


def test_queries_for_empty_listener_return_empty_results(client):
    client.listeners.add("ada")
    assert client.recommend("ada").results == client.listeners.clusters("ada").clusters == []
    assert client.listeners.cloud("ada").tags == client.listeners.similar("ada").results == []


def test_export_contains_every_kind_of_row(client):
    client.listeners.record(LISTENER, [{"artist": "Later", "count": 2, "at": 1_700_000_000}])
    client.listeners.block(LISTENER, artists=["Jazz 1"])
    client.clouds.save("late", {"tags": ["swing"]}, LISTENER)
    export = client.listeners.export(LISTENER)
    assert (len(export.listens), len(export.taggings), len(export.clouds)) == (11, 10, 1)
    assert [(play.artist, play.at, play.count) for play in export.plays] == [
        ("Later", 1_700_000_000, 2)
    ]
    assert export.taggings[0].artist.startswith("Metal:")
    assert [entry.name for entry in export.listener.blocked_artists] == ["Jazz 1"]


def test_data_saved_on_starter_applies_to_own_catalogue(starter_client, tmp_path):
    client = tagaura.open(
        shutil.copytree(starter_client.settings.data_directory.root, tmp_path / "data")
    )
    portishead = client.artist("Portishead").id
    client.listeners.record("ada", [{"artist": portishead, "kind": "like"}])
    client.listeners.record("bo", [{"artist": "Portishead"}, {"artist": "Massive Attack"}])
    client.listeners.add("ada", friends=["bo"])
    client.listeners.add("bo", allow=["ada"])
    client.clouds.save("dark", {"artists": [portishead]})
    assert list(get_scores(client.recommend("ada", sources=select_sources("friends")))) == [
        "Massive Attack"
    ]
    assert [entry.name for entry in client.listeners.similar("ada").results] == ["bo"]
    records = [{"name": name, "tags": {"trip hop": 5}} for name in ("Portishead", "Lamb")]
    build_catalogue(
        client.settings.data_directory.root, [*records, {"name": "Other", "tags": {"dub": 1}}]
    )
    assert (
        list(get_scores(client.recommend("ada")))
        == list(get_scores(client.clouds.run("dark")))
        == ["Lamb"]
    )


def test_delete_during_long_read_returns_and_next_reindex_erases_the_journal(client):
    directory, name = client.settings.data_directory, "zebulon-quux"
    client.listeners.add(name)
    with tagaura.open(directory.root).catalogue.read_transaction() as db:
        db.execute("SELECT * FROM listeners").fetchall()
        client.listeners.delete(name, reindex=False)
    journal = directory.root / "catalogue.sqlite-wal"
    assert name.encode() in journal.read_bytes()
    run_job_inline(client.settings, ReindexJob())
    assert name.encode() not in journal.read_bytes() + directory.catalogue_path.read_bytes()


def test_delete_shared_listener_leaves_no_trace_in_files(client):
    root, name = client.settings.data_directory.root, "zebulon-quux"
    private = [name, "Xylophone Secret", "my-hidden-cloud", "quuxcore"]
    before = get_scores(client.recommend(LISTENER, sources=dict.fromkeys(select_sources(), 1)))
    plays = {name: {"Xylophone Secret": 5} | {f"Metal {n}": 900 for n in range(0, 20, 2)}}
    build_with_listeners(
        root,
        [],
        plays=plays,
        friends=[(name, LISTENER), (LISTENER, name)],
        ranks=[(name, "Metal 1", 1)],
        taggings=[(name, "Metal:3", "quuxcore")],
    )
    client.listeners.record(name, [{"artist": "Metal 5", "kind": "like"}, {"artist": "Metal 6"}])
    client.clouds.save("my-hidden-cloud", {"tags": ["drone"]}, name)

    def find_traces():
        files = [path.read_bytes().lower() for path in root.rglob("*") if path.is_file()]
        return [text for text in private if any(text.lower().encode() in file for file in files)]

    assert find_traces() == private
    client.listeners.delete(name, reindex=False)
    assert name not in str(client.recommend(LISTENER, context_limit=100))
    assert name not in str(client.listeners.similar(LISTENER, limit=100))
    build_catalogue(root)
    assert find_traces() == []
    assert get_scores(
        client.recommend(LISTENER, sources=dict.fromkeys(select_sources(), 1))
    ) == approx(before)
