"""Which imports share a listener."""

from contextlib import closing

import pytest

from tagaura.catalogue.database import Catalogue
from tagaura.catalogue.listener_repository import get_all_listeners, require_listener
from tagaura.catalogue.sharing import Sharing, set_sharing
from tagaura.core.data_directory import DataDirectory
from tagaura.indexer.importers import import_files

USER = "a" * 40
DATA_SET = f"{USER}\t\tLow\t7\n{USER}\t\tSlint\t3\n"  # in the format of Last.fm 360K
HISTORY = "artist,plays\nCodeine,4\n"


@pytest.fixture
def catalogue(tmp_path):
    with closing(Catalogue(DataDirectory(tmp_path / "data"))) as catalogue:
        yield catalogue


def import_text(catalogue, text, **options):
    (path := catalogue.data_directory.root.with_suffix(".txt")).write_text(text)
    return import_files(catalogue, [path], **options)[0]


def list_shared_names(catalogue):
    return [listener.name for listener in get_all_listeners(catalogue.db) if listener.sharing]


@pytest.mark.parametrize(
    "text",
    [
        "listener,artist,plays\nhetrec:1,Low,3\n",
        "expert,artist,rank\nhetrec:1,Low,1\n",
        "listener,friend\nhetrec:1,bob\n",
    ],
)
def test_import_table_shares_its_listeners_only_on_request(catalogue, text):
    assert import_text(catalogue, text).private_listeners
    assert (list_shared_names(catalogue), catalogue.get_version()) == ([], 0)
    result = import_text(catalogue, text, shared=True)
    assert (list_shared_names(catalogue), result.changed) == (["hetrec:1"], True)


def test_import_data_set_shares_new_listeners(catalogue):
    assert import_text(catalogue, DATA_SET).shared_listeners == 1


def test_import_data_set_keeps_existing_listener_private(catalogue):
    import_text(catalogue, HISTORY, listener=USER)
    import_text(catalogue, DATA_SET)
    assert list_shared_names(catalogue) == []


def test_import_data_set_again_keeps_undone_listener_private(catalogue):
    import_text(catalogue, DATA_SET)
    with catalogue.write_transaction() as db:
        set_sharing(db, {require_listener(db, USER).key: Sharing.PRIVATE})
    import_text(catalogue, DATA_SET)
    assert list_shared_names(catalogue) == []


def test_import_history_makes_published_listener_private(catalogue):
    import_text(catalogue, DATA_SET)
    import_text(catalogue, HISTORY, listener=USER)
    assert list_shared_names(catalogue) == []


def test_import_history_keeps_explicitly_shared_listener_shared(catalogue):
    import_text(catalogue, HISTORY, listener="ann", shared=True)
    import_text(catalogue, "artist,plays\nLow,2\n", listener="ann")
    assert list_shared_names(catalogue) == ["ann"]
