"""A data directory and an export made by release 0.1.0 (catalogue schema 1) open whole.

That release wrote both files in `release_0_1_0/` from the same invented data: an SQL dump of its
catalogue, with a row in every table, and an export. They must never be regenerated.
"""

import json
import os
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

import tagaura
from tagaura.core.settings import Settings
from tagaura.core.subprocesses import build_command_line

FIXTURES = Path(__file__).parent / "release_0_1_0"
#: Listeners whose plays all come from a published source. `hetrec:1` is a name from a user's
#: table, `hetrec:4` also has a recorded play, and `listenbrainz:me` is a crawled user.
SHARED = {"hetrec:2", "hetrec:3", "a" * 40, "listenbrainz:top"}
PRIVATE = {"ann", "bob", "eve", "hetrec:1", "hetrec:4", "listenbrainz:me"}


@pytest.fixture
def old_directory(tmp_path):
    """The released catalogue, beside an index that declares that release's format."""
    (generation := tmp_path / "old" / "generations" / "old").mkdir(parents=True)
    (generation / "manifest.json").write_text('{"format": 3}')
    (generation.parent / "CURRENT").write_text(generation.name)
    with closing(sqlite3.connect(tmp_path / "old" / "catalogue.sqlite")) as db:
        db.executescript((FIXTURES / "catalogue.sql").read_text(encoding="utf-8"))
    return tmp_path / "old"


def select_rows(root, table, columns):
    with closing(sqlite3.connect(root / "catalogue.sqlite")) as db:
        return sorted(db.execute(f"SELECT {', '.join(columns)} FROM {table}"), key=str)


def assert_serves_released_data(root):
    client = tagaura.open(root)
    listeners = client.listeners.all().listeners
    assert {listener.name for listener in listeners if listener.shared} == SHARED
    assert {listener.name for listener in listeners if not listener.shared} == PRIVATE
    artist = client.artist("own:2")
    assert (artist.name, [tag.tag for tag in artist.aura][:1]) == ("Sóley Nørd", ["folk"])
    assert client.artist("Artist 6").listeners is None  # only private listeners play it
    ann = client.listeners.show("ann")
    assert (ann.friends, ann.pending_friends) == (["bob", "hetrec:2"], ["bob"])
    feedback = [*ann.likes, *ann.dislikes, *ann.blocked_artists]
    assert [artist.name for artist in feedback] == ["Artist 1", "Artist 2", "Artist 3"]
    assert (ann.blocked_tags, ann.clouds, ann.plays) == (["dub"], ["quiet"], 11)
    assert client.clouds.run("quiet", "ann").results
    assert [result.name for result in client.steer(tags=["folk"], library="owned").results] == [
        "Artist 1"
    ]


def test_released_catalogue_migration_keeps_every_row(old_directory):
    with closing(sqlite3.connect(old_directory / "catalogue.sqlite")) as db:
        columns = {
            table: [column[1] for column in db.execute(f"PRAGMA table_info({table})")]
            for (table,) in db.execute("SELECT name FROM sqlite_schema WHERE type = 'table'")
        }
    expected = {table: select_rows(old_directory, table, columns[table]) for table in columns}
    assert all(expected.values())

    with closing(tagaura.open(old_directory).catalogue) as catalogue:
        assert catalogue.get_withdrawal_version() == 0

    assert {
        table: select_rows(old_directory, table, columns[table]) for table in columns
    } == expected


def test_released_index_is_rebuilt_and_not_called_damaged(old_directory, run_cli):
    report = json.loads(run_cli(old_directory, "check", "--json"))
    assert (report["ok"], len(report["notes"])) == (True, 1)
    assert "Another version" in report["notes"][0]
    assert_serves_released_data(old_directory)
    assert not (old_directory / "generations" / "old").exists()


def test_released_export_restores_every_row(tmp_path, run_cli):
    run_cli(root := tmp_path / "new", "import", FIXTURES / "export.jsonl")

    columns, expected = {}, {}
    for item in map(json.loads, (FIXTURES / "export.jsonl").read_bytes().splitlines()):
        if isinstance(item, list):
            row = (bytes.fromhex(cell["hex"]) if isinstance(cell, dict) else cell for cell in item)
            expected[next(reversed(expected))].append(tuple(row))
        elif table := item.get("table"):
            columns[table], expected[table] = item["columns"], []
    for table in columns.keys() - {"sqlite_sequence"}:
        assert select_rows(root, table, columns[table]) == sorted(expected[table], key=str) != []
    assert "folky" in (root / "tags.toml").read_text()
    assert Settings.load(root).field_weights == {"tags": 0.5}
    assert_serves_released_data(root)
    assert "nothing changed" in run_cli(root, "import", FIXTURES / "export.jsonl")


@pytest.mark.parametrize("state", ["schema 1", "migrated", "open in another process"])
def test_status_and_export_work_in_read_only_directory(old_directory, state):
    # Root ignores file modes unless it lacks this capability.
    prefix = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    if prefix and not shutil.which("setpriv"):
        pytest.skip("as root, a read-only directory needs setpriv")

    def run(*arguments):
        command, environment = build_command_line(Settings.load(old_directory), *arguments)
        return subprocess.run([*prefix, *command], env=environment, capture_output=True, text=True)

    with closing(tagaura.open(old_directory).catalogue) as catalogue:
        if state != "schema 1":
            catalogue.get_version()
        if state == "migrated":
            catalogue.close()
        paths = [old_directory, *old_directory.rglob("*")]
        for path in paths:
            path.chmod(path.stat().st_mode & ~0o222)
        try:
            status, export, write = (
                run("status", "--json"),
                run("export"),
                run("merge", "hetrec:1", "hetrec:2"),
            )
            assert {*old_directory.rglob("*")} <= {*paths}
        finally:
            for path in paths:
                path.chmod(path.stat().st_mode | 0o200)

    assert (status.stderr, export.stderr) == ("", "")
    assert json.loads(status.stdout)["listeners"] == len(SHARED | PRIVATE)
    assert "Sóley Nørd" in export.stdout
    assert (write.returncode, write.stderr.count("\n")) == (1, 1)
