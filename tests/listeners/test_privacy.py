"""The privacy rule: a private listener changes no response but their own."""

import shutil
from contextlib import closing

import pytest
from hypothesis import example, given, settings

import tagaura
from harness.factories import build_catalogue
from tagaura.catalogue.batch import open_batch
from tagaura.catalogue.play_counts import list_tables_with_column
from tagaura.catalogue.sharing import Sharing
from tagaura.domain.artist_names import ArtistRef
from tagaura.service.app import create_app
from tests.hybrid.fixtures import select_sources
from tests.listeners.private_writes import (
    ARTIST_IDS,
    EVERY_WRITE,
    HOUSEHOLD,
    OBSERVER,
    SHARED,
    WRITES,
    write_sequences,
)

EVERY_SOURCE = dict.fromkeys(select_sources(), 1)


@pytest.fixture(scope="module")
def baseline_directory(genre_client, tmp_path_factory):
    """Shared listeners, two artists that none of them plays, and follows that lack consent."""
    root = tmp_path_factory.mktemp("baseline") / "data"
    shutil.copytree(genre_client.settings.data_directory.root, root)
    client = tagaura.open(root)
    client.listeners.add(HOUSEHOLD[0])
    client.listeners.record(OBSERVER, [{"artist": "Metal 1"}, {"artist": "Unplayed 1"}])
    for follower in (OBSERVER, SHARED):
        client.listeners.add(follower, friends=HOUSEHOLD[:1])
    client.catalogue.close()
    records = [
        {"id": f"Unplayed:{n}", "name": f"Unplayed {n}", "tags": {"drone": n}} for n in (1, 2)
    ]
    build_catalogue(root, records)
    return root


def query_anonymously(client):
    """Return the responses of every query that needs no token."""
    responses = [
        client.artists(limit=100),
        client.tags(),
        client.tag("acid"),
        client.search("Unplayed"),
        client.artists(where="drone OR acid", limit=100),
        client.lookup([*ARTIST_IDS, "Unplayed 1", "Unplayed 3"]),
        client.similar_batch([*ARTIST_IDS, "Unplayed 3"], limit=100),
        client.parse_phrase("like Unplayed 1 but more zeuhl"),
    ]
    for artist in ARTIST_IDS:
        responses += [
            client.artist(artist),
            client.compare(artist, "Metal:3"),
            client.why_not("Unplayed:2", artists=[artist, "Jazz:1"]),
            client.similar(artist, limit=100, reasons="all"),
            client.similar(artist, limit=100, fields="listeners:1,taggers:1"),
            client.steer([artist], ["acid"], limit=100, model="paper"),
            client.recommend(artists=[artist], limit=100, sources=EVERY_SOURCE),
            client.recommend(artists=[artist], limit=100, model="paper"),
        ]
    return responses


def query_other_listeners(client):
    return [
        response
        for name in (SHARED, OBSERVER)
        for response in (
            client.recommend(name, limit=100, sources=EVERY_SOURCE),
            client.listeners.similar(name, limit=100),
            client.listeners.similar(name, limit=100, by="tags"),
            client.listeners.clusters(name),
        )
    ]


def fetch_index_metadata(client):
    """Return what the server tells anyone about its index: descriptions, an ETag, the gauges."""
    http = create_app(client.settings).test_client()
    metrics = http.get("/metrics").text.splitlines()
    return (
        [http.get(f"/api/v1/{path}").json for path in ("index", "fields", "countries", "session")],
        http.get("/api/v1/artist/photo?artist=Unplayed:1").json,
        http.get("/api/v1/similar?artist=Metal:1").headers["ETag"],
        [line for line in metrics if line.startswith(("tagaura_artists", "tagaura_generation"))],
    )


def apply_writes(baseline_directory, tmp_path_factory, writes):
    root = shutil.copytree(baseline_directory, tmp_path_factory.mktemp("household") / "data")
    client = tagaura.open(root)
    with closing(client.catalogue):
        for kind, name, artist in writes:
            WRITES[kind](client, name, artist)
    return root


@settings(max_examples=8)
@given(writes=write_sequences)
@example(writes=EVERY_WRITE)
def test_private_writes_embedded_change_no_other_response(
    baseline_directory, tmp_path_factory, writes
):
    baseline = tagaura.open(baseline_directory)
    root = apply_writes(baseline_directory, tmp_path_factory, writes)
    assert fetch_index_metadata(build_catalogue(root)) == fetch_index_metadata(baseline)
    assert query_other_listeners(tagaura.open(root)) == query_other_listeners(baseline)

    rebuilt = build_catalogue(root, full=True)

    assert query_anonymously(rebuilt) == query_anonymously(baseline)
    assert query_other_listeners(rebuilt) == query_other_listeners(baseline)


@settings(max_examples=2)
@given(writes=write_sequences)
@example(writes=EVERY_WRITE)
def test_private_writes_on_solr_change_no_anonymous_response(
    baseline_directory, tmp_path_factory, on_solr, writes
):
    root = apply_writes(baseline_directory, tmp_path_factory, writes)
    build_catalogue(root, full=True)
    assert query_anonymously(on_solr(root)) == query_anonymously(on_solr(baseline_directory))


def test_share_then_undo_changes_and_restores_responses(baseline_directory, tmp_path_factory):
    baseline = tagaura.open(baseline_directory)
    root = apply_writes(baseline_directory, tmp_path_factory, EVERY_WRITE)
    client = tagaura.open(root)

    client.listeners.share("ann", reindex=False)
    build_catalogue(root)
    assert client.artist("Unplayed 1").listeners == 1
    assert client.tag("zeuhl").artists >= 2
    assert query_anonymously(client) != query_anonymously(baseline)

    client.listeners.share("ann", undo=True, reindex=False)
    assert "'ann'" not in str(query_other_listeners(client))
    build_catalogue(root)
    assert query_anonymously(client) == query_anonymously(baseline)
    assert query_other_listeners(client) == query_other_listeners(baseline)
    index_files = [path for path in root.glob("*/**/*") if path.is_file()]
    assert not any(b"zeuhl" in path.read_bytes() for path in index_files)


@pytest.mark.parametrize("kind", ["scrobble", "server total", "play", "like"])
def test_live_plays_and_events_make_a_published_listener_private(client, kind):
    with open_batch(client.catalogue) as batch:
        batch.put_listens("listenbrainz:ann", ArtistRef("Metal 1"), 9, source="listenbrainz")
        batch.share_listener("listenbrainz:ann", Sharing.PUBLISHED)
    client.listeners.record("bob", [{"artist": "Metal 1"}])
    client.listeners.share("bob", reindex=False)
    assert client.listeners.show("listenbrainz:ann").shared
    for name, is_shared in (("listenbrainz:ann", False), ("bob", True)):
        WRITES[kind](client, name, "Jazz:3")
        assert client.listeners.show(name).shared == is_shared


def test_deleting_a_listener_removes_every_private_write(baseline_directory, tmp_path_factory):
    name = "zanzibar"
    writes = [(kind, name, "Metal:1") for kind in WRITES if kind not in ("delete", "library")]
    client = tagaura.open(apply_writes(baseline_directory, tmp_path_factory, writes))
    client.listeners.delete(name, reindex=False)

    def count_rows(db):
        tables = {*list_tables_with_column(db, "listener"), "refs"}
        return {table: db.execute(f"SELECT count(*) FROM {table}").fetchone() for table in tables}

    baseline = tagaura.open(baseline_directory)
    assert count_rows(client.catalogue.db) == count_rows(baseline.catalogue.db)
    assert name.encode() not in client.settings.data_directory.catalogue_path.read_bytes()


def test_following_private_listener_counts_only_with_consent(client):
    def observe():
        results = client.recommend("ada", sources=select_sources("friends")).results
        neighbours = [result.name for result in client.listeners.similar("ada", limit=100).results]
        return [result.name for result in results], "bo" in neighbours

    client.listeners.record("bo", [{"artist": "Dance 7"}, {"artist": "Dance 8"}])
    client.listeners.record("ada", [{"artist": "Dance 8"}])
    assert client.listeners.add("ada", friends=["bo"]).pending_friends == ["bo"]
    assert observe() == ([], False)
    assert client.listeners.add("bo", allow=["ada"]).allowed_followers == ["ada"]
    assert observe() == (["Dance 7"], True)
    client.listeners.add("bo", disallow=["ada"])
    assert observe() == ([], False)


def test_private_listener_own_taggings_apply_without_reindex(client):
    with open_batch(client.catalogue) as batch:
        batch.put_listens("ada", ArtistRef("Metal 1"), 3, source="table")
        batch.add_tagging("ada", "Metal:2", "drone")
    assert "Metal 2" not in {result.name for result in client.recommend("ada", limit=100).results}
    assert [tag.tag for tag in client.listeners.cloud("ada", aura="applied").tags] == ["drone"]
    assert client.listeners.similar("ada", by="tags").results[0].name.startswith("metal-fan")
