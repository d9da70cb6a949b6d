"""One local Solr cluster for the whole test run. `SOLR_BIN` names Solr's script."""

import os
from pathlib import Path
from uuid import uuid4

import pytest

from harness.factories import run_tagaura
from tagaura.backends.solr.connection import SolrConnection
from tagaura.client import Tagaura
from tagaura.core.settings import Settings
from tagaura.index.generation import Generation
from tagaura.index.manifest import find_serving_generation
from tagaura.indexer.solr.cluster import SolrAdminClient
from tagaura.indexer.solr.local_cluster import load_cluster_state, save_cluster_state
from tagaura.indexer.solr.publish import upload_generation

CATALOGUE_URL = "https://catalogue.example"


def make_solr_settings(cluster, directory, **values):
    """Return settings for `directory` with the cluster's URLs and, by default, a new alias."""
    defaults = {"solr_urls": cluster.urls, "solr_alias": f"test-{uuid4().hex}", "solr_timeout": 60}
    return Settings.load(directory).with_values(**defaults | values)


def create_admin_client(settings):
    return SolrAdminClient(SolrConnection(settings))


def publish_generation(settings, directory):
    """Publish the generation of the data `directory`, without writing to that directory."""
    generation = Generation.open(find_serving_generation(Settings.load(directory).data_directory))
    return upload_generation(
        create_admin_client(settings), generation, "tests", lambda *progress: None
    )


@pytest.fixture(scope="session")
def solr_script():
    if not (script := os.environ.get("SOLR_BIN")):
        pytest.skip("needs Solr: `.ci/solr PREFIX` installs it, and prints the SOLR_BIN to set")
    return Path(script)


@pytest.fixture(scope="session")
def solr_cluster(solr_script, tmp_path_factory):
    """A two-node cluster: the one started for the data directory SOLR_STARTED, or a new one."""
    existing_directory = os.environ.get("SOLR_STARTED")
    directory = existing_directory or tmp_path_factory.mktemp("solr")
    result = run_tagaura(directory, "solr", "start")
    assert result.returncode == 0, result.stderr
    cluster = load_cluster_state(Settings.load(directory))
    try:
        assert result.stdout == f"export TAGAURA_SOLR_URLS={','.join(cluster.urls)}\n"
        yield cluster
    finally:
        save_cluster_state(
            Settings.load(directory), cluster
        )  # a test may have started a node again
        if not existing_directory:
            assert run_tagaura(directory, "solr", "stop").returncode == 0
            assert (
                not any(map(cluster.is_running, cluster.pids))
                and not Path(cluster.directory).exists()
            )


@pytest.fixture(scope="session")
def on_solr(solr_cluster, tmp_path_factory):
    """A function that publishes a data directory, and returns a query-only client of it.

    Its keywords are settings. The defaults are four shards and one replica.
    """
    clients = {}

    def open_on_solr(directory, **values):
        values = {"solr_replicas": 1, "catalogue_url": CATALOGUE_URL, **values}
        key = (
            find_serving_generation(Settings.load(directory).data_directory),
            *sorted(values.items()),
        )
        if key not in clients:
            settings = make_solr_settings(
                solr_cluster, tmp_path_factory.mktemp("stateless"), **values
            )
            publish_generation(settings, directory)
            clients[key] = Tagaura(settings)
        return clients[key]

    return open_on_solr
