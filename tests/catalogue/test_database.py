import sqlite3
import stat
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from harness.factories import run_tagaura
from tagaura.catalogue import database
from tagaura.catalogue.database import SCHEMA_VERSION, Catalogue, NewerCatalogueError, mark_changed
from tagaura.core.data_directory import DataDirectory
from tagaura.errors import UnavailableError


@pytest.fixture
def catalogue(tmp_path):
    with closing(Catalogue(DataDirectory(tmp_path))) as catalogue:
        yield catalogue


def increment_version(catalogue):
    with catalogue.write_transaction() as db:
        mark_changed(db, artists=[1])


def test_catalogue_files_are_readable_by_owner_only(catalogue):
    increment_version(catalogue)
    files = [*catalogue.data_directory.root.glob("catalogue.sqlite*")]
    assert {stat.S_IMODE(path.stat().st_mode) for path in files} == {0o600}


def test_write_transaction_exception_rolls_back_nested_writes(catalogue):
    with pytest.raises(KeyError), catalogue.write_transaction() as db:
        mark_changed(db, artists=[1])
        increment_version(catalogue)  # a part of the outer one, which it must not commit
        raise KeyError
    assert catalogue.get_version() == 0


def test_nested_transaction_failure_keeps_outer_writes(catalogue):
    with catalogue.write_transaction() as db:
        mark_changed(db, artists=[1])
        with pytest.raises(KeyError), catalogue.write_transaction():
            mark_changed(db, artists=[1])
            raise KeyError
    assert catalogue.get_version() == 1


def test_read_transaction_is_isolated_and_refuses_writes(catalogue):
    with catalogue.read_transaction(), closing(Catalogue(catalogue.data_directory)) as other:
        assert catalogue.get_version() == 0
        increment_version(other)
        assert catalogue.get_version() == 0
        with pytest.raises(RuntimeError):
            increment_version(catalogue)
    assert catalogue.get_version() == 1


def test_concurrent_creation_and_writes_lose_nothing(catalogue):
    barrier = threading.Barrier(6)

    def write(_):
        barrier.wait()
        with closing(catalogue):
            for _ in range(10):
                increment_version(catalogue)

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(write, range(6)))
    assert catalogue.get_version() == 60


def test_write_transaction_timeout_names_other_writer(catalogue, monkeypatch):
    monkeypatch.setattr(database, "WRITE_TIMEOUT", 0)
    with catalogue.write_transaction(), closing(Catalogue(catalogue.data_directory)) as other:
        with pytest.raises(UnavailableError, match="another writer"):
            increment_version(other)
        assert other.get_version() == 0


def test_write_to_full_database_is_reported_and_rolled_back(catalogue):
    catalogue.db.execute("PRAGMA max_page_count = 1")
    with pytest.raises(UnavailableError, match="full"), catalogue.write_transaction() as db:
        mark_changed(db, artists=[1])
        with catalogue.write_transaction():
            db.execute("INSERT INTO claims VALUES (1, 'big', 0, zeroblob(1000000), NULL)")
    assert catalogue.get_version() == 0


def test_non_database_file_is_refused_and_unchanged(catalogue):
    catalogue.data_directory.catalogue_path.write_bytes(b"my notes " * 200)
    with pytest.raises(UnavailableError, match="not a database"):
        catalogue.get_version()
    assert catalogue.data_directory.catalogue_path.read_bytes() == b"my notes " * 200


@pytest.mark.parametrize("command", ["reindex", "export", "check", "jobs"])
def test_newer_schema_is_refused_and_unchanged(catalogue, command):
    increment_version(catalogue)
    catalogue.close()
    with closing(sqlite3.connect(catalogue.data_directory.catalogue_path)) as db:
        db.execute(f"PRAGMA user_version = {SCHEMA_VERSION + 1}")
    before = catalogue.data_directory.catalogue_path.read_bytes()

    result = run_tagaura(catalogue.data_directory.root, command)

    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    assert "newer Tagaura" in result.stderr
    assert catalogue.data_directory.catalogue_path.read_bytes() == before
    with pytest.raises(NewerCatalogueError):
        catalogue.get_version()
