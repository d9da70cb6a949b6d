"""Locating the serving generation and reading its manifest, without mapping its arrays."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

import msgspec

from tagaura.core.data_directory import DataDirectory
from tagaura.errors import DamagedError
from tagaura.index.protocol import INDEX_FORMAT, Manifest

MANIFEST_FILE_NAME = "manifest.json"

STARTER_NOTICE = (
    "This is the starter catalogue: its tags, texts and popularity are model-labelled. "
    "For real data, run `tagaura download open`."
)


class _FormatHeader(msgspec.Struct):
    format: int


def find_serving_generation(data_directory: DataDirectory) -> Path | None:
    """Return the directory of the live generation, or else of the starter's.

    Return None if there is none or it has another INDEX_FORMAT, so that a reindex is needed.
    """
    path = (
        data_directory.get_live_generation_path()
        or data_directory.starter.get_live_generation_path()
    )
    with suppress(OSError, ValueError, msgspec.DecodeError):  # opening it will report the damage
        if (
            path
            and msgspec.json.decode(
                (path / MANIFEST_FILE_NAME).read_bytes(), type=_FormatHeader
            ).format
            != INDEX_FORMAT
        ):
            return None
    return path


def read_manifest(generation_path: Path) -> Manifest:
    """Decode a generation's manifest; raise `DamagedError` if invalid or of another format."""
    path = generation_path / MANIFEST_FILE_NAME
    try:
        manifest = msgspec.json.decode(path.read_bytes(), type=Manifest)
    except (OSError, ValueError, msgspec.DecodeError) as error:
        raise DamagedError(path, error) from error
    if manifest.format != INDEX_FORMAT:
        raise DamagedError(path, "another version of Tagaura wrote it")
    return manifest
