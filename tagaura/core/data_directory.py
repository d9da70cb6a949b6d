"""The layout of the data directory, and atomic file replacement."""

from __future__ import annotations

import fcntl
import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from importlib.resources import files
from pathlib import Path
from typing import IO

import platformdirs

from tagaura.errors import InvalidError

#: The rule files that ship with the package: tag rules, link rules and stop words.
PACKAGED_CONFIG = files("tagaura.config")
#: The name prefix of a file that is still being written.
TEMPORARY_FILE_PREFIX = ".new-"
#: The name suffix of a file that `open_atomic_writer` writes, under a lock.
_LOCKED_FILE_SUFFIX = ".tagaura"
#: `pathlib` reduces the `//` of a URL to one slash.
_URL_PREFIX = re.compile(r"[a-z][a-z0-9+.-]+://|https?:/", re.IGNORECASE)


@dataclass(frozen=True)
class DataDirectory:
    """The paths of the catalogue, indexes, settings and locks under `root`."""

    root: Path

    @classmethod
    def find(cls, path: str | os.PathLike[str] | None = None) -> DataDirectory:
        """Return `path`, else `TAGAURA_DATA`, else `./index_data`, else the platform's default."""
        local = Path("index_data")
        root = path or os.environ.get("TAGAURA_DATA") or (local if local.is_dir() else None)
        if root and _URL_PREFIX.match(os.fspath(root)):
            # The URL is not quoted, since it may contain credentials.
            detail = "The data directory must be a local path, not a URL; query a server over HTTP."
            raise InvalidError(detail, field="folder")
        return cls(Path(root or platformdirs.user_data_dir("tagaura")).expanduser().absolute())

    @property
    def catalogue_path(self) -> Path:
        return self.root / "catalogue.sqlite"

    @property
    def settings_path(self) -> Path:
        return self.root / "settings.toml"

    @cached_property
    def saved_settings_path(self) -> Path:
        """The file of the settings that the operator saved from the web app."""
        return self.root / "saved-settings.toml"

    @property
    def tag_rules_path(self) -> Path:
        return self.root / "tags.toml"

    @property
    def population_path(self) -> Path:
        return self.root / "population.pack"

    @property
    def downloads_directory(self) -> Path:
        return self.root / "downloads"

    @property
    def whoosh_directory(self) -> Path:
        return self.root / "whoosh"

    @property
    def generations_directory(self) -> Path:
        return self.root / "generations"

    @property
    def current_pointer_path(self) -> Path:
        """The file that names the live generation."""
        return self.generations_directory / "CURRENT"

    @property
    def starter(self) -> DataDirectory:
        """The starter catalogue's data directory, which keeps it apart from the user's data."""
        return DataDirectory(self.root / "starter")

    def get_lock_path(self, name: str) -> Path:
        """Return the path of the lock file `name`, creating its parent directory."""
        path = self.root / "locks" / f"{name}.lock"
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    @contextmanager
    def acquire_temporary_lock(self, name: str, *, blocking: bool = True) -> Iterator[None]:
        """Hold the file lock `name`, and delete its file on release. `name` must not be reused."""
        from filelock import FileLock

        path = self.get_lock_path(name)
        with FileLock(path, blocking=blocking):
            try:
                yield
            finally:
                with suppress(OSError):
                    path.unlink()

    def get_live_generation_path(self) -> Path | None:
        """Return the directory that `CURRENT` names, or None if nothing is published."""
        try:
            return (
                self.generations_directory
                / self.current_pointer_path.read_text(errors="replace").strip()
            )
        except FileNotFoundError:
            return None


@contextmanager
def open_atomic_writer(path: Path) -> Iterator[IO[bytes]]:
    """Yield a temporary file (mode 0600) that is fsynced and renamed to `path` on success."""
    _delete_orphaned_files(path.parent)
    descriptor, name = tempfile.mkstemp(_LOCKED_FILE_SUFFIX, TEMPORARY_FILE_PREFIX, path.parent)
    try:
        with os.fdopen(descriptor, "wb") as file:
            with suppress(OSError):  # a file system without locks only keeps its orphaned files
                fcntl.flock(descriptor, fcntl.LOCK_EX)
            yield file
            file.flush()
            os.fsync(descriptor)
            Path(name).replace(path)
    finally:
        Path(name).unlink(missing_ok=True)
    directory_descriptor = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(directory_descriptor)
    finally:
        os.close(directory_descriptor)


def _delete_orphaned_files(directory: Path) -> None:
    """Delete the temporary files of killed writers, which can hold passwords or histories."""
    for path in directory.glob(f"{TEMPORARY_FILE_PREFIX}*{_LOCKED_FILE_SUFFIX}"):
        with suppress(OSError):
            if path.stat().st_size:  # the writer of an empty file may be about to lock it
                with path.open("rb") as file:
                    fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
                    path.unlink()


def write_atomically(path: Path, content: bytes) -> None:
    with open_atomic_writer(path) as file:
        file.write(content)
