import json
import random
import shutil

import click
import pytest

import tagaura
from harness.factories import build_catalogue, store_artists
from tagaura.core.data_directory import DataDirectory
from tagaura.indexer.backup.check import check_data_directory
from tests.faults.fixtures import generate_records


@pytest.fixture(scope="module")
def intact_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("sound")
    build_catalogue(directory, generate_records("base", 30))
    build_catalogue(directory, generate_records("more", 3))
    return directory


@pytest.fixture
def root(intact_directory, tmp_path):
    return shutil.copytree(intact_directory, tmp_path / "data")


def run_check(root):
    return check_data_directory(DataDirectory(root), lambda *_: None)


def flip_bit(content, offset):
    return content[:offset] + bytes([content[offset] ^ 1]) + content[offset + 1 :]


def test_check_intact_directory_passes(root, run_cli):
    assert run_cli(root, "check") == "No damage found.\n"
    store_artists(root, generate_records("late", 1))
    report = json.loads(run_cli(root, "check", "--json"))
    assert (report["ok"], report["problems"]) == (True, [])
    assert "behind" in report["notes"][0]


def test_check_after_killed_deletion_notes_unfinished_reindex(root, run_cli):
    (table := root / "plays.csv").write_text("listener,artist,plays\nann,base 1,3\nbob,base 2,3\n")
    assert "--shared" in run_cli(root, "import", table)
    assert "Shared listeners" in run_cli(root, "import", table, "--shared")
    tagaura.open(root).listeners.delete("ann", reindex=False)  # as if killed before the reindex
    (note,) = run_check(root).notes
    assert "deleted" in note
    run_cli(root, "reindex")
    assert (run_check(root).ok, run_check(root).notes) == (True, [])


@pytest.mark.parametrize("part", ["generations/**/*", "whoosh/*", "whoosh/tags/**/*"])
def test_check_missing_or_truncated_file_fails(root, part):
    paths = [path for path in root.glob(part) if path.is_file() and path.stat().st_size]
    assert paths
    for path in paths:
        content = path.read_bytes()
        path.write_bytes(content[: len(content) // 2])
        assert not run_check(root).ok, path
        path.unlink()
        assert not run_check(root).ok, path
        path.write_bytes(content)
    assert run_check(root).ok


def test_check_flipped_bit_in_generation_fails(root):
    rng = random.Random(0)
    for path in root.glob("generations/*/*"):
        content = path.read_bytes()
        for offset in (rng.randrange(len(content)), len(content) - 30):
            path.write_bytes(flip_bit(content, offset))
            assert not run_check(root).ok, (path, offset)
        path.write_bytes(content)


def test_check_changed_whoosh_term_fails(root):
    path = max(root.glob("whoosh/tags/*.trm"), key=lambda path: path.stat().st_size)
    path.write_bytes(path.read_bytes().replace(b"bebop", b"bebip"))
    (problem,) = run_check(root).problems
    assert "tags/" in problem


def test_check_changed_whoosh_schema_fails(root):
    (path,) = root.glob("whoosh/tags/*.toc")
    path.write_bytes(path.read_bytes().replace(b"column_type", b"column_typd"))
    (problem,) = run_check(root).problems
    assert "tags" in problem


@pytest.mark.parametrize("pattern", ["generations/*/*", "generations/CURRENT", "whoosh/**/*"])
def test_check_damaged_index_passes_after_full_reindex(intact_directory, root, run_cli, pattern):
    for path in filter(lambda path: path.is_file(), list(root.glob(pattern))):
        path.write_bytes(b"junk")
    with pytest.raises(click.ClickException, match="reindex --full"):
        run_cli(root, "check")

    run_cli(root, "reindex", "--full")

    assert run_check(root).ok
    assert tagaura.open(root).similar("base 1") == tagaura.open(intact_directory).similar("base 1")


@pytest.mark.parametrize(
    "corrupt",
    [
        lambda content: content[:8192] + b"\xff" * 4096 + content[12288:],
        lambda content: b"junk" * 2000,
        lambda content: content.replace(b'{"id":', b'["id":'),
        lambda content: b"",
    ],
)
def test_check_damaged_catalogue_advises_restore(root, corrupt):
    for log in root.glob("catalogue.sqlite-*"):
        log.unlink()
    path = root / "catalogue.sqlite"
    path.write_bytes(corrupt(path.read_bytes()))
    (problem,) = run_check(root).problems
    assert "restore an export" in problem
