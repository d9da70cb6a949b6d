"""Publishing to Solr, which only the catalogue node may do."""

from base64 import b64decode
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.factories import find_free_port, run_tagaura, store_artists
from tagaura.backends.node_role import MisdirectedError
from tagaura.catalogue.batch import open_batch
from tagaura.client import Tagaura
from tagaura.domain.artist_names import ArtistRef
from tagaura.errors import NotFoundError, UnavailableError
from tagaura.indexer.pipeline.reindex import reindex
from tagaura.indexer.solr import publish
from tests.backends.solr.fixtures import CATALOGUE_URL, create_admin_client, make_solr_settings

ARTISTS = [
    {"name": "Ash", "tags": {"folk": 5, "drone": 1}},
    {"name": "Birch", "tags": {"folk": 2, "jazz": 4}},
    {"name": "Cedar", "tags": {"jazz": 3}},
]
NEW_ARTIST = {"name": "Damson", "tags": {"folk": 5, "drone": 1}}


@pytest.fixture
def nodes(solr_cluster, tmp_path):
    """The catalogue node's settings, with three artists stored, and a stateless node."""
    store_artists(tmp_path / "catalogue", ARTISTS)
    topology = {"solr_shards": 1, "solr_replicas": 1, "catalogue_url": CATALOGUE_URL}
    settings = make_solr_settings(solr_cluster, tmp_path / "catalogue", **topology)
    alias = settings.solr_alias
    return settings, Tagaura(
        make_solr_settings(solr_cluster, tmp_path / "other", solr_alias=alias, **topology)
    )


def get_similar_names(node):
    return [result.name for result in node.similar("Ash", model="paper").results]


def test_reindex_during_queries_switches_collection_atomically(nodes):
    settings, node = nodes
    with pytest.raises(UnavailableError, match="Nothing is published"):
        node.similar("Ash")
    (settings.data_directory.root / "tags.toml").write_text('[aliases]\ndrone = ["hum"]')
    reindex(settings)
    assert node.tag("hum").tag == "drone"
    first = node.get_snapshot().index
    reindex(settings)
    assert create_admin_client(settings).list_collections() == [first.collection]

    store_artists(settings.data_directory.root, [NEW_ARTIST])
    seen = set()
    with ThreadPoolExecutor(1) as pool:
        reindexing = pool.submit(reindex, settings)
        while not reindexing.done():
            seen.add(tuple(get_similar_names(node)))
        reindexing.result()
    assert seen <= {("Birch",), ("Damson", "Birch")}
    assert get_similar_names(node) == ["Damson", "Birch"]
    # A request that began on the old collection can still read what it has not yet cached.
    assert first.get_artists(first.get_postings(first.find_terms("names", ["name:cedar"]))[0])

    second = node.get_snapshot().index
    store_artists(settings.data_directory.root, [{"name": "Elm", "tags": {"jazz": 1}}])
    reindex(settings)
    assert set(create_admin_client(settings).list_collections()) == {
        second.collection,
        node.get_snapshot().index.collection,
    }


def test_publish_after_failure_keeps_old_collection_and_retries(nodes, monkeypatch):
    settings, node = nodes
    reindex(settings)
    live_collections, generate_documents = (
        create_admin_client(settings).list_collections(),
        publish.generate_documents,
    )
    store_artists(settings.data_directory.root, [NEW_ARTIST])
    with pytest.raises(UnavailableError, match="cannot connect"):
        reindex(settings.with_values(solr_urls=f"http://127.0.0.1:{find_free_port()}"))
    for corrupt, message in (
        (lambda documents: [*documents, {"id": "x", "unknown": 1}], "unknown field"),
        (lambda documents: list(documents)[1:], r"has \d+ of \d+ documents"),
    ):
        with monkeypatch.context() as patch, pytest.raises(UnavailableError, match=message):
            patch.setattr(
                publish,
                "generate_documents",
                lambda *arguments, corrupt=corrupt: corrupt(generate_documents(*arguments)),
            )
            reindex(settings)
        assert create_admin_client(settings).list_collections() == live_collections
        assert get_similar_names(node) == ["Birch"]
        with pytest.raises(NotFoundError):
            node.artist("Damson")
    assert reindex(settings).analysed_count == 0
    assert get_similar_names(node) == ["Damson", "Birch"]


def test_publish_from_other_directory_requires_take_over(nodes):
    settings, node = nodes
    reindex(settings)
    other, variables = node.settings.data_directory, node.settings.to_environment()
    (path := settings.data_directory.root / "more.jsonl").write_text(
        '{"name": "Elm", "tags": {"ska": 1}}'
    )
    for command in (["reindex"], ["import", path], ["solr", "publish"]):
        result = run_tagaura(other.root, *command, **variables)
        assert result.returncode and CATALOGUE_URL in result.stderr, command
        assert not other.catalogue_path.exists()

    store_artists(other.root, [*ARTISTS, NEW_ARTIST])
    result = run_tagaura(other.root, "solr", "publish", "--take-over", **variables)
    assert result.returncode == 0, result.stderr
    with pytest.raises(MisdirectedError):
        reindex(settings)
    assert get_similar_names(Tagaura(settings)) == ["Damson", "Birch"]


def test_publish_with_listeners_stores_no_listener_name(nodes):
    settings, node = nodes
    store_artists(settings.data_directory.root, [{"id": "t:1", "name": "Fir"}])
    names = [f"zebulon{number}" for number in range(5)]
    with open_batch(Tagaura(settings).catalogue) as batch:
        for name in names:
            for artist in ("Ash", "Cedar"):
                batch.put_listens(name, ArtistRef(artist), 7, source="test")
            batch.add_tagging(name, "t:1", "folk")
            batch.add_friend(name, "zebulon9")
            batch.share_listener(name)
    reindex(settings)
    index = node.get_snapshot().index
    assert index.manifest.coverage["listeners"]
    match_all = {"q": "*:*", "rows": 1000, "fl": "main,searched,record"}
    response = create_admin_client(settings).connection.post_form(
        f"{index.collection}/select", match_all
    )["response"]
    stored = b"".join(
        b64decode(part) for document in response["docs"] for part in document.values()
    )
    assert b"Cedar" in stored and b"zebulon" not in stored
