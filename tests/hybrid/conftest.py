import shutil

import pytest

import tagaura
from tests.hybrid.fixtures import build_genre_catalogue


@pytest.fixture(scope="session")
def world(tmp_path_factory):
    """Three scenes and their fans. Do not write to it."""
    return build_genre_catalogue(tmp_path_factory.mktemp("scenes"))


@pytest.fixture
def own(world, tmp_path):
    """A copy to write to."""
    return tagaura.open(shutil.copytree(world.settings.data_directory.root, tmp_path / "data"))
