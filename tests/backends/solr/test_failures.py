"""Failover when Solr nodes crash or stop responding."""

import itertools
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.factories import wait_until
from tagaura.client import Tagaura
from tagaura.core.settings import Settings
from tagaura.errors import UnavailableError
from tagaura.service.app import create_app
from tests.backends.solr.fixtures import create_admin_client


@pytest.fixture
def unresponsive_url():
    """The URL of a server that accepts connections and never responds."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield f"http://127.0.0.1:{server.getsockname()[1]}"


def test_query_with_unresponsive_cluster_times_out(unresponsive_url, tmp_path):
    node = Tagaura(
        Settings.load(tmp_path).with_values(solr_urls=unresponsive_url, solr_timeout=0.2)
    )
    with pytest.raises(UnavailableError, match="timed out"):
        node.similar("Queen")


def test_query_with_one_unresponsive_node_fails_over(starter_client, on_solr, unresponsive_url):
    settings = on_solr(starter_client.settings.data_directory.root).settings
    urls = [unresponsive_url, *settings.solr_urls]
    node = Tagaura(settings.with_values(solr_urls=urls, solr_timeout=3))
    assert node.artist("Queen") == starter_client.artist("Queen")


def test_query_after_node_crash_succeeds_if_replicated_and_otherwise_returns_503(
    starter_client, solr_cluster, on_solr
):
    directory = starter_client.settings.data_directory.root
    replicated = on_solr(directory, solr_replicas=2, solr_cache_mb=0)
    unreplicated = create_app(on_solr(directory).settings).test_client()
    seeds = [artist.id for artist in starter_client.artists(limit=20).results]
    expected = {seed: starter_client.similar(seed) for seed in seeds}
    assert unreplicated.get("/api/v1/similar?artist=Queen").status_code == 200
    response_times, stop_event = [], threading.Event()

    def send_queries():
        for seed in itertools.takewhile(lambda _: not stop_event.is_set(), itertools.cycle(seeds)):
            assert replicated.similar(seed) == expected[seed]
            response_times.append(time.monotonic())

    def wait_for_responses(count):
        target_count = len(response_times) + count
        wait_until(
            lambda: len(response_times) > target_count or any(client.done() for client in clients)
        )

    def assert_unavailable():
        for path in ("/api/v1/similar?artist=Queen", "/readyz"):
            response = unreplicated.get(path)
            assert (response.status_code, response.json["status"]) == (503, 503)

    cluster = create_admin_client(replicated.settings)
    try:
        with ThreadPoolExecutor(4) as pool:
            clients = [pool.submit(send_queries) for _ in range(4)]
            try:
                wait_for_responses(20)
                solr_cluster.kill("node1")
                wait_for_responses(40)
                assert_unavailable()
                # ZooKeeper notices only later, and then the other replicas become leaders.
                wait_until(lambda: len(cluster.list_live_nodes()) == 1)
                wait_for_responses(20)
                assert_unavailable()
            finally:
                stop_event.set()
        for client in clients:
            client.result()
    finally:
        solr_cluster.start_nodes(replicated.settings)
        for collection in cluster.connection.post_form("admin/collections", {"action": "LIST"})[
            "collections"
        ]:
            cluster.wait_until_active(collection, 300)
    assert unreplicated.get("/api/v1/similar?artist=Queen").status_code == 200
