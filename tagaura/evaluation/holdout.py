"""Hold-out splits: a random part of each listener's artists, and an index built without them."""

from __future__ import annotations

import shutil
import sqlite3
import subprocess
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from filelock import FileLock

from tagaura.catalogue.database import Catalogue, mark_changed
from tagaura.catalogue.play_counts import read_listens
from tagaura.core.arrays import Array
from tagaura.core.data_directory import DataDirectory
from tagaura.core.settings import ENVIRONMENT_PREFIX, Settings
from tagaura.core.subprocesses import build_command_line
from tagaura.errors import UnavailableError
from tagaura.index.artist_lookup import match_artists
from tagaura.index.protocol import Index

from . import repository

#: One in this many of a listener's artists is held out for testing, and as many for validation.
HOLDOUT_DIVISOR = 10


@dataclass(frozen=True)
class HoldoutRows:
    """The artist rows that are held out from one listener."""

    test: Array
    validation: Array


def choose_holdout_rows(db: sqlite3.Connection, index: Index, seed: int) -> dict[int, HoldoutRows]:
    """Return a random split, by listener key, for each listener with `HOLDOUT_DIVISOR` artists."""
    listens, rng = read_listens(db, repository.read_listener_keys(db)), np.random.default_rng(seed)
    refs = list({ref for played in listens.values() for ref in played})
    rows, holdout = dict(zip(refs, match_artists(index, refs), strict=True)), {}
    for key, played in sorted(listens.items()):
        played_rows = {
            row for ref, plays in played.items() if plays and (row := rows[ref]) is not None
        }
        if count := len(played_rows) // HOLDOUT_DIVISOR:
            order = rng.permutation(sorted(played_rows))
            holdout[key] = HoldoutRows(order[:count], order[count : 2 * count])
    return holdout


def build_holdout_copy(
    settings: Settings, index: Index, holdout: dict[int, HoldoutRows], root: Path
) -> Settings:
    """Copy the catalogue to `root` without the `holdout` data, index it, and return its settings.

    `index` must be up to date, so that the copy's artists have the same rows.
    """
    source, target = settings.data_directory, DataDirectory(root)
    root.mkdir(parents=True, exist_ok=True)
    with FileLock(source.get_lock_path("reindex")):
        shutil.copytree(
            source.whoosh_directory, target.whoosh_directory, ignore=shutil.ignore_patterns("cache")
        )
    for path in (source.tag_rules_path, source.population_path):
        if path.exists():
            shutil.copy(path, root)
    with (
        closing(Catalogue(source)) as original,
        closing(sqlite3.connect(target.catalogue_path)) as copy,
    ):
        original.db.backup(copy)
    with closing(Catalogue(target)) as catalogue, catalogue.write_transaction() as db:
        _delete_holdout_rows(db, index, holdout)
    # The copy must not publish to Solr, nor read the user's settings file, which may set
    # `solr_urls`.
    copy_settings = settings.model_copy(
        update={"data_directory": target, "config_path": target.settings_path, "solr_urls": []}
    )
    command, environment = build_command_line(copy_settings, "reindex")
    for name in ("SOLR_URLS", "CONFIG"):
        environment.pop(ENVIRONMENT_PREFIX + name, None)
    process = subprocess.run(command, env=environment, capture_output=True, text=True)
    if process.returncode:
        raise UnavailableError(f"Cannot index the held-out copy: {process.stderr}")
    return copy_settings


def _delete_holdout_rows(
    db: sqlite3.Connection, index: Index, holdout: dict[int, HoldoutRows]
) -> None:
    """Delete all that links each listener to their held-out artists, and mark both as changed."""
    pairs = [
        (listener, row)
        for listener, parts in holdout.items()
        for row in [*parts.test.tolist(), *parts.validation.tolist()]
    ]
    refs = repository.read_artist_refs(db)
    ref_keys_by_row: dict[int | None, list[int]] = {}
    for key, row in zip(refs, match_artists(index, list(refs.values())), strict=True):
        ref_keys_by_row.setdefault(row, []).append(key)
    repository.delete_listens(
        db, [(listener, key) for listener, row in pairs for key in ref_keys_by_row[row]]
    )
    rows = sorted({row for _, row in pairs})
    artists = dict(zip(rows, index.get_artists(np.array(rows)), strict=True))
    untagged_keys = {
        artists[row].key
        for listener, row in pairs
        if repository.delete_taggings(db, listener, artists[row].key)
    }
    mark_changed(db, artists=untagged_keys, listeners=holdout)
    repository.delete_plays_and_jobs(db)
