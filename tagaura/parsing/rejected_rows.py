"""Storage of the rows that an import rejected, under `set-aside/` in the data directory."""

from __future__ import annotations

import hashlib
import os
import re
import shutil
from pathlib import Path
from typing import IO

from tagaura.core.data_directory import DataDirectory
from tagaura.domain.artist_names import normalise_text


def get_rejected_rows_directory(data_directory: DataDirectory, listener: str | None = None) -> Path:
    """Return the directory for rejected rows: the shared one, or `listener`'s subdirectory.

    The subdirectory is named by a hash of the listener's name, and is deleted with the listener.
    """
    root = data_directory.root / "set-aside"
    if listener is None:
        return root
    return root / f"listener-{hashlib.sha256(normalise_text(listener).encode()).hexdigest()[:16]}"


def save_rejected_rows(rows_file: IO[bytes], directory: Path, input_path: Path) -> Path:
    """Copy `rows_file` into `directory`, replacing the file from the last import of `input_path`.

    Return the output path. No file is created if `rows_file` is empty.
    """
    digest = hashlib.sha256(os.fsencode(input_path.absolute())).hexdigest()[:8]
    output_path = (
        directory / f"{re.sub(r'[^A-Za-z0-9.-]+', '-', input_path.name)[:60]}.{digest}.jsonl"
    )
    output_path.unlink(missing_ok=True)
    if rows_file.tell():
        directory.mkdir(parents=True, exist_ok=True)
        output_path.touch(mode=0o600)
        rows_file.seek(0)
        with output_path.open("wb") as file:
            shutil.copyfileobj(rows_file, file)
    return output_path
