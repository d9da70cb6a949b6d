"""Broken connections, kills, damaged dumps and missing files on the mirror."""

import os
import shutil
import signal
import subprocess
import threading
from types import SimpleNamespace

import pytest

from harness.dump_lines import LineWriter
from harness.dump_mirror import (
    DEFAULT_STAMP,
    compress_xz,
    write_json_dump,
    write_statistics_dump,
    write_tar,
)
from harness.factories import wait_until
from tagaura.catalogue.dump_imports import DumpImport, write_dump_import
from tagaura.core.subprocesses import build_command_line
from tagaura.errors import UnavailableError
from tagaura.http_responses import StoppedError
from tagaura.indexer.dumps.download import run_download
from tagaura.schemas.download import DownloadRequest
from tests.indexer.dumps.conftest import NEWER_STAMP

LISTENER_LINE = b'{"user_id":1,"data":[{"listen_count":1,"artist_mbid":"%b"}]}\n'


def encode_renamed_artists(harness):
    """Return a member of about the mirror's size, whose import would change every artist."""
    writer = LineWriter(1)
    lines = (writer.encode_artist(artist, (), 1) for artist in harness.artists)
    return b"".join(lines).replace(b'"Group"', b'"Choir"') * 8


def publish_damaged_artists(harness, fault):
    root, member = harness.mirror_root, encode_renamed_artists(harness)
    damaged_members = {
        "empty": b"",
        "cut in a line": member[:-100],
        "not JSON": member.replace(b'{"', b"<", len(member) // 400) + member[: member.index(b"\n")],
        "shrunken": member[: member.index(b"\n", 20_000)],
    }
    path = write_json_dump(root, NEWER_STAMP, "artist", damaged_members.get(fault, member))
    if fault == "truncated":
        os.truncate(path, path.stat().st_size // 2)
    elif fault == "flipped byte":
        content = bytearray(path.read_bytes())
        content[len(content) // 2] ^= 1
        path.write_bytes(content)
    elif fault == "wrong checksum":
        path.with_name("SHA256SUMS").write_text(f"{'0' * 64} *artist.tar.xz\n")
    elif fault == "no member":
        checksum = write_tar(path, {"README": b"1"}, compress_xz)
        path.with_name("SHA256SUMS").write_text(f"{checksum} *artist.tar.xz\n")


@pytest.mark.parametrize(
    ("fault", "expected_message"),
    [
        ("truncated", "SHA-256"),
        ("flipped byte", "damaged"),
        ("wrong checksum", "SHA-256"),
        ("no member", "no member mbdump/artist"),
        ("empty", "is empty"),
        ("cut in a line", "truncated in line"),
        ("not JSON", "invalid lines"),
        ("shrunken", "--force"),
    ],
)
def test_damaged_artist_dump_changes_nothing(harness, fault, expected_message):
    harness.download("musicbrainz")
    state = harness.read_state()
    publish_damaged_artists(harness, fault)
    assert expected_message in harness.download("musicbrainz")["musicbrainz"].problem
    assert (harness.read_state(), harness.list_partial_files()) == (state, [])


@pytest.mark.parametrize("fault", ["truncated", "empty", "shrunken", "unmatched"])
def test_damaged_statistics_dump_keeps_the_population(harness, fault):
    harness.download("listenbrainz")
    state, line = harness.read_state(), LISTENER_LINE % harness.artists[0].mbid.encode()
    member = {
        "truncated": b"".join(LISTENER_LINE % a.mbid.encode() for a in harness.artists) * 20,
        "empty": b"",
        "shrunken": line,
        "unmatched": b'{"user_id":1,"data":[{"listen_count":1,"artist_mbid":null}]}\n' * 9_000,
    }[fault]
    path = write_statistics_dump(harness.mirror_root, NEWER_STAMP, member, later_member_bytes=1)
    if fault == "truncated":
        os.truncate(path, path.stat().st_size // 2)
    assert "was rejected" in harness.download("listenbrainz")["listenbrainz"].problem
    assert harness.read_state() == state
    if fault == "shrunken":
        assert "1 listeners" in harness.download("listenbrainz", force=True)["listenbrainz"].summary


@pytest.mark.parametrize("fault", ["damaged", "no archive", "no checksum", "no directory"])
def test_incomplete_newest_dump_falls_back_to_the_previous_one(harness, fault):
    paths = [
        write_statistics_dump(harness.mirror_root, NEWER_STAMP, b"{"),
        write_json_dump(harness.mirror_root, NEWER_STAMP, "artist", b"{"),
    ]
    for path in paths:
        if fault == "no directory":
            shutil.rmtree(path.parent)
        elif fault != "damaged":
            for file in path.parent.iterdir():
                if (file == path) == (fault == "no archive"):
                    file.unlink()
    for result in harness.download("listenbrainz", "musicbrainz").values():
        assert f"from the dump {DEFAULT_STAMP}" in result.summary
        assert (NEWER_STAMP in result.summary) == (fault == "damaged")


def test_one_invalid_line_is_skipped_and_counted(harness):
    member = b'{"id": 5}\n' + LineWriter(0).encode_artist(harness.artists[0])
    write_json_dump(harness.mirror_root, NEWER_STAMP, "artist", member)
    assert "invalid lines skipped: 1" in harness.download("musicbrainz")["musicbrainz"].summary


@pytest.mark.parametrize("supports_range", [True, False])
def test_broken_connections_resume_while_they_make_progress(harness, supports_range):
    mirror = harness.mirror
    step = harness.find_archive("artist.tar.xz").stat().st_size // 5
    mirror.supports_range = supports_range
    mirror.get_stop_offset = lambda start: step * len(mirror.archive_requests)
    assert harness.download("musicbrainz")["musicbrainz"].problem is None
    expected_ranges = [f"bytes={step * index}-" for index in range(1, 5)]
    assert [header for _, header in mirror.archive_requests[:5]] == [None, *expected_ranges]


def test_damaged_partial_file_is_downloaded_again(harness):
    harness.mirror.get_stop_offset = lambda start: 5_000
    assert "truncated" in harness.download("musicbrainz")["musicbrainz"].problem
    (path,) = harness.list_partial_files()
    path.write_bytes(path.read_bytes()[:2_500] + bytes(2_500))
    harness.mirror.get_stop_offset = lambda start: None
    assert harness.download("musicbrainz")["musicbrainz"].problem is None
    assert [header for _, header in harness.mirror.archive_requests][-1] is None


def inject_stall(harness):
    """Make the mirror stall in mid-archive. Return a function that ends the fault."""
    mirror = harness.mirror
    mirror.get_stop_offset, mirror.release_event = lambda start: 30_000, threading.Event()

    def remove_fault():
        mirror.get_stop_offset = lambda start: None
        mirror.release_event.set()

    return remove_fault


def has_partial_bytes(harness):
    return any(path.stat().st_size for path in harness.list_partial_files())


def test_killed_download_resumes_from_its_partial_file(harness):
    remove_fault = inject_stall(harness)
    command, variables = build_command_line(
        harness.settings, "download", "open", "--only", "musicbrainz"
    )
    with subprocess.Popen(command, env=variables, stdout=subprocess.DEVNULL) as process:
        wait_until(lambda: process.poll() is not None or has_partial_bytes(harness))
        process.kill()
    assert (process.returncode, harness.read_state()) == (-signal.SIGKILL, ([], None))
    remove_fault()
    (path,) = harness.list_partial_files()
    expected_request = ("artist.tar.xz", f"bytes={path.stat().st_size}-")
    assert harness.download("musicbrainz")["musicbrainz"].problem is None
    assert harness.mirror.archive_requests[1:] == [expected_request]


def test_cancellation_interrupts_a_stalled_download(harness):
    remove_fault = inject_stall(harness)
    with pytest.raises(StoppedError):
        harness.download("musicbrainz", is_cancelled=lambda: has_partial_bytes(harness))
    remove_fault()
    assert harness.read_state() == ([], None)


def test_unavailable_stage_leaves_the_others_work(harness):
    shutil.rmtree(harness.mirror_root / "listenbrainz")
    results = harness.download()
    assert "metabrainz_dumps_url" in results.pop("listenbrainz").problem
    assert [result.problem for result in results.values()] == [None, None]
    assert len(harness.read_state()[0]) == sum(bool(artist.tags) for artist in harness.artists)


def test_small_disk_is_refused_before_any_archive_is_requested(harness, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=100_000))
    with pytest.raises(UnavailableError, match=r"needs about .* has 0\.1 MB free"):
        harness.download()
    assert harness.mirror.archive_requests == []


def test_disk_estimate_covers_the_indexed_leads_and_shrinks_for_a_refresh(harness):
    def estimate_gigabytes():
        request = DownloadRequest(["wikidata", "wikipedia"], dry_run=True)
        return run_download(harness.settings, request).plan.required_bytes / 1e9

    assert 4 < estimate_gigabytes() < 5
    for name in ("wikidata", "wikipedia"):
        write_dump_import(harness.catalogue, name, DumpImport(size=1))
    assert estimate_gigabytes() < 1.5


def test_damaged_population_is_downloaded_again(harness):
    harness.download("listenbrainz")
    state = harness.read_state()
    os.truncate(harness.settings.data_directory.population_path, 1_000)
    harness.download("listenbrainz")
    assert harness.read_state() == state


def test_population_with_a_flipped_byte_is_not_indexed(harness):
    harness.download("listenbrainz", "musicbrainz")
    content = bytearray((path := harness.settings.data_directory.population_path).read_bytes())
    content[len(content) // 2] ^= 0x80
    path.write_bytes(content)
    assert "population.pack is damaged" in str(harness.run_command("reindex").exception)
