"""Atomic publication of a generation, and deletion of old ones."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

import msgspec
import numpy as np

from tagaura.core.arrays import Array
from tagaura.core.data_directory import (
    TEMPORARY_FILE_PREFIX,
    DataDirectory,
    open_atomic_writer,
    write_atomically,
)
from tagaura.index.array_file import write_array_file
from tagaura.index.generation import ARRAYS_FILE_NAME
from tagaura.index.manifest import MANIFEST_FILE_NAME
from tagaura.index.protocol import Manifest

from ..segments.segment_tasks import RECORDS


def publish_generation(
    data_directory: DataDirectory, manifest: Manifest, arrays: Iterable[tuple[str, Array]]
) -> None:
    """Write the generation's files, then make it live by atomically replacing `CURRENT`."""
    path = data_directory.generations_directory / manifest.name
    try:
        path.mkdir(parents=True)
        manifest_json = msgspec.json.encode(manifest)
        write_array_file(
            path / ARRAYS_FILE_NAME,
            chain([(MANIFEST_FILE_NAME, np.frombuffer(manifest_json, np.uint8))], arrays),
        )
        for name in manifest.record_packs:
            _link_or_copy(data_directory.whoosh_directory / RECORDS / name, path / name)
        write_atomically(path / MANIFEST_FILE_NAME, manifest_json)
        write_atomically(data_directory.current_pointer_path, manifest.name.encode())
    finally:
        delete_old_generations(data_directory)


def _link_or_copy(source: Path, target: Path) -> None:
    """Hard-link `source`, or copy it durably if the file system has no hard links (exFAT, SMB)."""
    try:
        os.link(source, target)
    except OSError:
        with source.open("rb") as reader, open_atomic_writer(target) as writer:
            shutil.copyfileobj(reader, writer)


def unpublish_generation(data_directory: DataDirectory) -> None:
    """Remove `CURRENT` and every generation of `data_directory`."""
    data_directory.current_pointer_path.unlink(missing_ok=True)
    delete_old_generations(data_directory)


def delete_old_generations(data_directory: DataDirectory) -> None:
    """Delete temporary files and every generation but the live one.

    A process that has memory-mapped one can still read it; one that fails to open it re-reads
    `CURRENT`.
    """
    for path in (
        *data_directory.generations_directory.glob(f"{TEMPORARY_FILE_PREFIX}*"),
        *data_directory.whoosh_directory.glob(f"{TEMPORARY_FILE_PREFIX}*"),
    ):
        path.unlink()
    live_path = data_directory.get_live_generation_path()
    for path in data_directory.generations_directory.glob("*/"):
        if path != live_path:
            shutil.rmtree(path, ignore_errors=True)
