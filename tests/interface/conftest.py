"""Every test that takes `client` runs on a data directory, and on a real server of a copy of it."""

import shutil

import pytest

import tagaura
from harness.factories import TOKEN, build_catalogue, run_server
from tests.contract.catalogues import generate_records

EXTRA_RECORD = {
    "id": "x:1",
    "name": "Sigur Rós / A&B",
    "tags": {"stylea": 3, "styleb": 1},
    "listeners": 10**6,
    "external_ids": {"spotify": "6UUrUCIZtQeOf8tC0WuzRy"},
    "metadata": {"shelf": {"row": 4}, "formats": ["LP", "CD"]},
}


@pytest.fixture(scope="package")
def reference_client(tmp_path_factory):
    """The catalogue that both clients start from. Do not write to it."""
    records = [*generate_records(seed=3, size=60), EXTRA_RECORD]
    return build_catalogue(tmp_path_factory.mktemp("reference"), records)


def copy_data_directory(client, tmp_path_factory):
    return shutil.copytree(
        client.settings.data_directory.root, tmp_path_factory.mktemp("copy") / "d"
    )


@pytest.fixture(scope="package")
def server_url(reference_client, tmp_path_factory):
    directory = copy_data_directory(reference_client, tmp_path_factory)
    with run_server(directory, auto_reindex=False) as url:
        yield url


@pytest.fixture(scope="package", params=["local", "remote"])
def client(request, reference_client, tmp_path_factory):
    if request.param == "remote":
        return tagaura.open(request.getfixturevalue("server_url"), token=TOKEN)
    return tagaura.open(copy_data_directory(reference_client, tmp_path_factory))
