"""Plays stored under catalogue schema 1, which kept no durations, follow today's duplicate rule."""

import sqlite3
from contextlib import closing

import xxhash

from harness.factories import build_catalogue
from tagaura.indexer.importers import import_files

from .test_upgrade import FIXTURES

MIDNIGHT = 1_704_326_400


def test_released_plays_are_kept_and_counted_once(tmp_path):
    plays = [
        (MIDNIGHT - 120, "lastfm-minutes", "words"),
        (MIDNIGHT + 120, "spotify", "words2011remaster"),
        (MIDNIGHT + 30_000, "spotify", "fear"),
        (MIDNIGHT + 60_000, "lastfm-minutes", "monkey"),
        (MIDNIGHT + 60_000, "lastfm-minutes", "monkey#2"),
    ]
    with closing(sqlite3.connect(tmp_path / "catalogue.sqlite")) as db, db:
        db.executescript((FIXTURES / "catalogue.sql").read_text(encoding="utf-8"))
        db.execute("INSERT INTO listeners VALUES (99, 'zed', 0, 0)")
        db.execute("INSERT INTO refs VALUES (99, 'Low', '', 'low')")
        db.executemany(
            "INSERT INTO plays VALUES (99, ?, ?, 99, ?, 1)",
            [
                (timestamp, source, xxhash.xxh32_intdigest(title.encode()))
                for timestamp, source, title in plays
            ],
        )
    client = build_catalogue(tmp_path)
    export = client.listeners.export("zed")
    assert (export.listener.plays, len(export.plays), len(export.duplicate_plays)) == (4, 4, 1)

    (path := tmp_path / "history.csv").write_text("Low,,Monkey,04 Jan 2024 16:40\n" * 2)
    assert not import_files(client.catalogue, [path], listener="zed")[0].changed
