import shutil

import pytest

import tagaura
from tests.hybrid.fixtures import build_genre_catalogue


@pytest.fixture(scope="session")
def genre_client(tmp_path_factory):
    """A read-only client for three genres and their shared listeners."""
    return build_genre_catalogue(tmp_path_factory.mktemp("genres"))


@pytest.fixture
def client(genre_client, tmp_path):
    """A client for a writable copy of `genre_client`'s data directory."""
    root = genre_client.settings.data_directory.root
    return tagaura.open(shutil.copytree(root, tmp_path / "data"))
