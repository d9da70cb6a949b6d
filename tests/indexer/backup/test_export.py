import gzip
import json
import stat
from contextlib import closing

import click
import pytest

import tagaura
from harness.factories import build_catalogue, store_artists
from tagaura.accounts.tokens import create_token
from tagaura.catalogue.artists import block_tag, delete_artist, merge_artists, require_artist
from tagaura.catalogue.batch import open_batch
from tagaura.catalogue.database import Catalogue
from tagaura.catalogue.play_rows import PlayRecord
from tagaura.core.data_directory import DataDirectory
from tagaura.core.settings import Settings
from tagaura.domain.artist import to_record
from tagaura.domain.artist_names import ArtistRef
from tagaura.domain.credits import Credit
from tagaura.errors import TagauraError
from tagaura.indexer.backup.export import export_lines
from tagaura.indexer.importers import import_files
from tagaura.jobs.requests import ReindexJob
from tagaura.jobs.schedules import upsert_schedule
from tests.faults.fixtures import generate_records

#: Tables without user data. A table that is added to the schema is tested unless it is listed here.
NOT_EXPORTED = {"pending", "jobs", "password_attempts", "clock", "sqlite_sequence"}
SPECIAL_CHARACTERS = 'Sigur Rós "( )"\u2028\r\n\\ 東京'
#: A value of each type, for the tables that nothing below fills.
SAMPLE_VALUES = {"INTEGER": 1, "REAL": 0.1 + 0.2, "TEXT": SPECIAL_CHARACTERS, "BLOB": b"\x00\xff\n"}


def read_tables(root):
    with closing(Catalogue(DataDirectory(root))) as catalogue:
        names = catalogue.db.execute("SELECT name FROM sqlite_schema WHERE type = 'table'")
        tables = {name for (name,) in names} - NOT_EXPORTED
        return {
            table: sorted(catalogue.db.execute(f"SELECT * FROM {table}"), key=str)
            for table in tables
        }


def export_bytes(root):
    with closing(Catalogue(DataDirectory(root))) as catalogue:
        return b"".join(export_lines(catalogue))


def restore_bytes(root, content):
    path = root.with_suffix(".jsonl")
    path.write_bytes(content)
    with closing(Catalogue(DataDirectory(root))) as catalogue:
        return import_files(catalogue, [path])[0]


@pytest.fixture(scope="module")
def populated_directory(tmp_path_factory):
    """A data directory with rows in every table."""
    root = tmp_path_factory.mktemp("full")
    store_artists(
        root,
        [
            *generate_records("base", 20),
            {"name": "Odd", "bio": SPECIAL_CHARACTERS},
            {"name": "Last"},
        ],
    )
    with closing(Catalogue(DataDirectory(root))) as catalogue:
        with open_batch(catalogue) as batch:
            batch.add_play("ann", PlayRecord((Credit("base 1"),), 5, "Words", "file"))
            batch.put_listens("bob", ArtistRef("Unknown"), 2.5, source="file")
            batch.add_tagging("ann", "base:2", "slowcore")
            batch.add_friend("ann", "bob")
            batch.share_listener("ann")
            batch.put_expert_rank("eve", ArtistRef("base 3"), 1)
        merge_artists(catalogue, "base 4", "base 5")
        block_tag(catalogue, "base 1", "dub")
        delete_artist(catalogue, "Last")
        upsert_schedule(catalogue, ReindexJob(), every_hours=5)
        create_token(catalogue, "ann", SPECIAL_CHARACTERS)
        with catalogue.write_transaction() as db:
            db.execute("INSERT INTO marks VALUES (1, 1, 'like')")
            for table in [table for table, rows in read_tables(root).items() if not rows]:
                column_types = db.execute(
                    "SELECT type FROM pragma_table_info(?)", [table]
                ).fetchall()
                row = [SAMPLE_VALUES[column_type] for (column_type,) in column_types]
                db.execute(
                    f"INSERT OR IGNORE INTO {table} VALUES ({','.join('?' * len(row))})", row
                )
    return root


def test_restore_reproduces_every_table(populated_directory, tmp_path):
    assert [table for table, rows in read_tables(populated_directory).items() if not rows] == []
    result = restore_bytes(tmp_path / "new", export_bytes(populated_directory))
    assert read_tables(tmp_path / "new") == read_tables(populated_directory)
    assert (result.new_artists, result.changed) == (20, True)
    assert export_bytes(tmp_path / "new") == export_bytes(populated_directory)


def test_restored_directory_returns_same_ranking(populated_directory, tmp_path, run_cli):
    target = tmp_path / "backup.jsonl.gz"
    run_cli(populated_directory, "export", target)
    assert stat.S_IMODE(target.stat().st_mode) == 0o600
    assert gzip.decompress(target.read_bytes()).decode() == run_cli(populated_directory, "export")
    run_cli(tmp_path / "new", "import", target)
    before, after = build_catalogue(populated_directory), tagaura.open(tmp_path / "new")
    assert after.similar("base 1").results == before.similar("base 1").results != []


def test_write_after_restore_overrides_restored_data(populated_directory, tmp_path):
    restore_bytes(root := tmp_path / "new", export_bytes(populated_directory))
    with closing(Catalogue(DataDirectory(root))) as catalogue:
        version = catalogue.get_artists_version()
        with open_batch(catalogue) as batch:
            batch.put_artist(to_record({"name": "Newcomer"}))
            batch.flush()
            assert require_artist(catalogue, "base 1")  # not hidden by a reused batch number
            batch.put_artist(to_record({"id": "base:1", "bio": "New."}))
        assert require_artist(catalogue, "base 1").bio == "New."
        assert catalogue.get_artists_version() > version


def test_repeated_restore_changes_nothing(populated_directory, tmp_path):
    restore_bytes(tmp_path / "new", export_bytes(populated_directory))
    assert not restore_bytes(tmp_path / "new", export_bytes(populated_directory)).changed
    assert read_tables(tmp_path / "new") == read_tables(populated_directory)


def test_restore_into_nonempty_catalogue_is_refused(populated_directory, tmp_path):
    store_artists(root := tmp_path / "used", generate_records("other", 2))
    before = read_tables(root)
    with pytest.raises(TagauraError, match="empty data directory"):
        restore_bytes(root, export_bytes(populated_directory))
    assert read_tables(root) == before


def test_export_omits_pending_batch(tmp_path):
    store_artists(
        root := tmp_path / "old",
        [{"name": "Low", "mbid": (mbid := "0" * 8 + "-0000" * 4 + "0" * 8)}],
    )
    before = read_tables(root)
    with closing(Catalogue(DataDirectory(root))) as catalogue, open_batch(catalogue) as batch:
        batch.put_artist(to_record({"id": "7", "mbid": mbid}))
        batch.put_artist(to_record({"name": "Slint"}))
        batch.add_friend("ann", "bob")
        batch.flush()
        restore_bytes(tmp_path / "new", export_bytes(root))
    assert read_tables(tmp_path / "new") == before


def test_export_keeps_tag_rules_and_weights_but_no_token(tmp_path):
    store_artists(old := tmp_path / "old", generate_records("base", 1))
    (old / "tags.toml").write_text("# Mine\n")
    (old / "settings.toml").write_text('token = "hush"\nfield_weights = {tags = 0.5}\n')
    (new := tmp_path / "new").mkdir()
    (new / "settings.toml").write_text("# Here\nport = 9000\n")

    restore_bytes(new, export_bytes(old))

    assert b"hush" not in export_bytes(old)
    assert (new / "tags.toml").read_text() == "# Mine\n"
    settings = Settings.load(new)
    assert (settings.field_weights, settings.port) == ({"tags": 0.5}, 9000)


@pytest.mark.parametrize(
    "transform",
    [
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: b"\xef\xbb\xbf" + data + b"\n\n",
        lambda data: data.rstrip(),
    ],
)
def test_restore_accepts_bom_and_other_line_endings(populated_directory, tmp_path, transform):
    restore_bytes(tmp_path / "new", transform(export_bytes(populated_directory)))
    assert read_tables(tmp_path / "new") == read_tables(populated_directory)


@pytest.mark.parametrize(
    ("corrupt", "cause"),
    [
        (lambda data: data[: len(data) // 2], "truncated"),
        (lambda data: b"".join(data.splitlines(True)[:-1]), "truncated"),
        (lambda data: data.replace(b"slowcore", b"sadcore"), "checksum"),
        (lambda data: data.replace(b'"table":"marks"', b'"table":"jobs"'), "unknown table"),
        (lambda data: data.replace(b'[1,1,"like"]', b"[1,1]"), "damaged at line"),
        (lambda data: data.replace(b'[1,1,"like"]', b'[1,{"x":1},"like"]'), "damaged at line"),
        (lambda data: data.replace(b'[1,1,"like"]', b"<html>"), "damaged at line"),
        (lambda data: data + data, "more follows"),
        (lambda data: data.replace(b'"catalogue":2', b'"catalogue":99'), "newer Tagaura"),
    ],
)
def test_restore_corrupt_export_stores_nothing(populated_directory, tmp_path, corrupt, cause):
    with pytest.raises(TagauraError, match=cause):
        restore_bytes(tmp_path / "new", corrupt(export_bytes(populated_directory)))
    assert not any(read_tables(tmp_path / "new").values())


def test_export_lines_are_json_and_start_with_versions(populated_directory):
    first, *_ = [json.loads(line) for line in export_bytes(populated_directory).splitlines()]
    assert first == {"tagaura_export": 1, "catalogue": 2}


def test_export_from_missing_directory_keeps_existing_file(tmp_path, run_cli):
    (target := tmp_path / "backup.jsonl").write_text("precious")
    with pytest.raises(click.ClickException, match="no catalogue"):
        run_cli(tmp_path / "typo", "export", target)
    assert target.read_text() == "precious"
