import json

import pytest

from harness.factories import store_artists
from tagaura.catalogue.artists import require_artist
from tagaura.catalogue.database import Catalogue
from tagaura.core.data_directory import DataDirectory
from tagaura.indexer.backup import repository

BIO = "Guðmundsdóttir sings. " * 500
RECORD = {"id": "x:1", "bio": BIO, "name": "Björk", "links": [{"relation": "a", "target": "b"}]}


@pytest.fixture
def catalogue(tmp_path):
    store_artists(tmp_path, [RECORD])
    catalogue = Catalogue(DataDirectory(tmp_path))
    yield catalogue
    catalogue.close()


def read_stored_size(catalogue):
    query = "SELECT total(length(patch)) + total(length(compressed_patch)) FROM claims"
    return catalogue.db.execute(query).fetchone()[0]


def test_long_patch_is_compressed_and_survives_later_edits(catalogue, tmp_path):
    version = catalogue.get_version()
    store_artists(tmp_path, [RECORD])
    assert catalogue.get_version() == version
    store_artists(tmp_path, [{"id": "x:1", "tags": {"art pop": 3}}])
    artist = require_artist(catalogue, "Björk")
    assert (artist.bio, artist.links[0].target, artist.tags) == (BIO, "b", {"art pop": 3})
    assert read_stored_size(catalogue) < len(BIO) / 10
    store_artists(tmp_path, [{"id": "x:1", "bio": None}])
    assert require_artist(catalogue, "Björk").bio is None


def test_long_patch_is_exported_as_plain_json_and_restored_compressed(catalogue):
    db, columns = catalogue.db, repository.list_exported_tables(catalogue.db)["claims"]
    (rows,) = repository.iter_row_pages(db, "claims", columns)
    assert [json.loads(row[-1]) for row in rows] == [RECORD]
    db.execute("DELETE FROM claims")
    repository.insert_rows(db, "claims", columns, iter(rows))
    assert repository.has_same_rows(db, "claims", columns, iter(rows))
    assert read_stored_size(catalogue) < len(BIO) / 10


def test_find_corruption_with_truncated_compressed_patch_reports_it(catalogue):
    assert repository.find_corruption(catalogue.db) is None
    catalogue.db.execute("UPDATE claims SET compressed_patch = substr(compressed_patch, 1, 40)")
    assert repository.find_corruption(catalogue.db) == "an artist's record cannot be read"
