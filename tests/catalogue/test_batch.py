from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tagaura.catalogue.artists import iter_artists, require_artist
from tagaura.catalogue.batch import open_batch
from tagaura.catalogue.batch_recovery import BATCHED_TABLES, discard_orphaned_batches
from tagaura.catalogue.database import Catalogue
from tagaura.catalogue.play_counts import find_listener, read_listens
from tagaura.catalogue.play_rows import PlayRecord
from tagaura.core.data_directory import DataDirectory
from tagaura.domain.artist import to_record
from tagaura.domain.artist_names import ArtistRef
from tagaura.domain.credits import Credit
from tagaura.errors import ConflictError, InvalidError

MBID = "b10bbbfc-cf9e-42e0-be17-e2c3e1d2600d"


@pytest.fixture
def catalogue(tmp_path):
    with closing(Catalogue(DataDirectory(tmp_path))) as catalogue:
        yield catalogue


@pytest.fixture
def other_catalogue(catalogue):
    """A second writer's connection."""
    with closing(Catalogue(catalogue.data_directory)) as other:
        yield other


@contextmanager
def open_failing_batch(catalogue):
    """Yield a batch that writes its rows and then fails before the commit."""
    with suppress(KeyError), open_batch(catalogue) as batch:
        yield batch
        batch.flush()
        raise KeyError


def put_artists(catalogue, *records):
    with open_batch(catalogue) as batch:
        for record in records:
            batch.put_artist(to_record(record))
    return batch


def read_play_counts(catalogue, name):
    key = find_listener(catalogue.db, name)
    return {ref.name: count for ref, count in read_listens(catalogue.db, [key])[key].items()}


def write_every_row_type(batch):
    batch.put_artist(to_record({"id": "a", "name": "Low", "mbid": MBID}))
    batch.add_play("ann", PlayRecord((Credit("Low"),), 5, "Words", "file"))
    batch.put_listens("ann", ArtistRef("Slint"), 3, source="file")
    batch.add_tagging("ann", "a", "slowcore")
    batch.add_friend("ann", "bob")
    batch.share_listener("ann")
    batch.put_expert_rank("eve", ArtistRef("Low"), 1)


def read_nonempty_tables(catalogue):
    tables = [*BATCHED_TABLES, "artists", "handles", "pending", "refs"]
    return {
        table: rows
        for table in tables
        if (rows := catalogue.db.execute(f"SELECT * FROM {table}").fetchall())
    }


def test_batched_tables_lists_every_table_with_batch_column(catalogue):
    tables = catalogue.db.execute(
        "SELECT t.name FROM sqlite_schema AS t, pragma_table_info(t.name) AS c "
        "WHERE t.type = 'table' AND c.name = 'batch'"
    )
    assert {name for (name,) in tables} == {*BATCHED_TABLES, "pending", "dump_batches"}


def test_batch_before_commit_is_invisible(catalogue, other_catalogue):
    with open_batch(catalogue) as batch:
        write_every_row_type(batch)
        batch.flush()
        discard_orphaned_batches(other_catalogue)  # must not discard a batch whose writer is alive
        assert ([*iter_artists(other_catalogue)], find_listener(other_catalogue.db, "ann")) == (
            [],
            None,
        )
        assert other_catalogue.get_version() == 0
    assert require_artist(other_catalogue, "Low").tags == {"slowcore": 1}
    assert read_play_counts(other_catalogue, "ann") == {"Low": 1, "Slint": 3}


def test_failed_batch_leaves_no_rows(catalogue):
    with open_failing_batch(catalogue) as batch:
        write_every_row_type(batch)
    assert read_nonempty_tables(catalogue) == {}
    assert [*catalogue.data_directory.root.glob("locks/batch-*")] == []


def test_unflushed_batch_with_invalid_row_stores_nothing(catalogue):
    with pytest.raises(InvalidError):
        put_artists(catalogue, {"name": "Low"}, {"id": "nameless"})
    assert read_nonempty_tables(catalogue) == {}


def test_repeated_batch_changes_nothing(catalogue):
    states = []
    for _ in range(2):
        with open_batch(catalogue) as batch:
            write_every_row_type(batch)
        states.append(
            (read_nonempty_tables(catalogue) | {"listeners": None}, catalogue.get_version())
        )
    assert states[0] == states[1]


def test_failed_batch_leaves_no_id_on_existing_artist(catalogue):
    put_artists(catalogue, {"name": "Low", "mbid": MBID})
    with open_failing_batch(catalogue) as batch:
        batch.put_artist(to_record({"id": "7", "mbid": MBID}))
    assert put_artists(catalogue, {"id": "7", "name": "Slint"}).created_artist_count == 1
    assert require_artist(catalogue, MBID).name == "Low"


def test_artist_also_in_failed_batch_keeps_id_and_committed_data(catalogue, other_catalogue):
    with open_failing_batch(catalogue) as batch:
        batch.put_artist(to_record({"id": "7", "name": "Low", "bio": "Never committed."}))
        batch.flush()
        put_artists(other_catalogue, {"name": "Low", "tags": {"slowcore": 2}})
    artist = require_artist(catalogue, "7")
    assert (artist.id, artist.tags, artist.bio) == ("7", {"slowcore": 2}, None)


def test_write_during_pending_batch_overrides_it(catalogue, other_catalogue):
    put_artists(catalogue, {"id": "7", "name": "Low"})
    with open_batch(catalogue) as batch:
        batch.put_artist(to_record({"id": "7", "bio": "Imported.", "listeners": 5}))
        batch.flush()
        put_artists(other_catalogue, {"id": "7", "bio": "Edited."})
    artist = require_artist(catalogue, "7")
    assert (artist.bio, artist.listeners) == ("Edited.", {"records": 5})


def test_concurrent_batches_for_one_listener_both_count(catalogue, other_catalogue):
    """The second batch commits after the first has summed its plays, and before it commits."""
    statements = []

    def add_play(batch, name):
        batch.add_play("ann", PlayRecord((Credit(name),), 5, "", "file"))

    def commit_second_batch(statement):
        statements.append(statement)
        if statement == "BEGIN IMMEDIATE" and any("group_concat" in text for text in statements):
            statements.clear()
            with open_batch(other_catalogue) as second:
                add_play(second, "Slint")

    with open_batch(catalogue) as first:
        add_play(first, "Low")
        first.flush()
        catalogue.db.set_trace_callback(commit_second_batch)
    assert read_play_counts(catalogue, "ann") == {"Low": 1, "Slint": 1}


def test_batch_for_deleted_listener_fails_on_commit(catalogue, other_catalogue):
    with pytest.raises(ConflictError), open_batch(catalogue) as batch:
        batch.put_listens("ann", ArtistRef("Low"), 3, source="file")
        batch.flush()
        with other_catalogue.write_transaction() as db:
            db.execute("DELETE FROM listeners")
        batch.put_listens("ann", ArtistRef("Slint"), 3, source="file")
    assert read_nonempty_tables(catalogue) == {}


def test_failed_batch_keeps_refs_that_another_batch_uses(catalogue, other_catalogue):
    with open_failing_batch(catalogue) as first, open_batch(other_catalogue) as second:
        first.put_listens("ann", ArtistRef("Low"), 3, source="file")
        first.put_listens("ann", ArtistRef("Slint"), 3, source="file")
        first.flush()
        second.put_listens("bob", ArtistRef("Low"), 4, source="file")
    assert read_play_counts(catalogue, "bob") == {"Low": 4}
    assert catalogue.db.execute("SELECT name FROM refs").fetchall() == [("Low",)]


_WRITERS = st.integers(0, 2)


@given(
    steps=st.lists(st.tuples(_WRITERS, st.sampled_from("abc"), st.booleans()), max_size=10),
    commits=st.tuples(st.booleans(), st.booleans(), st.booleans()),
    order=st.permutations(range(3)),
)
def test_interleaved_batches_store_exactly_the_committed_patches(steps, commits, order):
    with TemporaryDirectory() as root, ExitStack() as exit_stack:
        data_directory, expected = DataDirectory(Path(root)), {}
        catalogues = [exit_stack.enter_context(closing(Catalogue(data_directory))) for _ in commits]
        stacks = [exit_stack.enter_context(ExitStack()) for _ in commits]
        batches = [
            stack.enter_context((open_batch if commit else open_failing_batch)(catalogue))
            for stack, commit, catalogue in zip(stacks, commits, catalogues, strict=True)
        ]
        for writer, name, flush in steps:
            record = {"id": name, "name": name, "source": str(writer), "listeners": writer}
            batches[writer].put_artist(to_record(record))
            if flush:
                batches[writer].flush()
            if commits[writer]:
                expected.setdefault(name, {})[str(writer)] = writer
        for writer in order:
            stacks[writer].close()
        actual = [(artist.id, artist.listeners) for artist in iter_artists(catalogues[0])]
        assert sorted(actual) == sorted(expected.items())
