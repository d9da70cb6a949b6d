"""The catalogue's connections: opening, schema migration, transactions and versions."""

from __future__ import annotations

import json
import os
import sqlite3
import threading
import time
from collections.abc import Collection, Iterator
from contextlib import ExitStack, closing, contextmanager
from importlib.resources import files
from pathlib import Path

from tagaura.core.data_directory import DataDirectory
from tagaura.errors import UnavailableError

#: Schema n is reached by running every file in `schema/n/`, in the order of their names.
SCHEMA_VERSION = 2
SCHEMA_DIRECTORY = files(__package__) / "schema"
WRITE_TIMEOUT = 60
_CHECKPOINT_TIMEOUT_MILLISECONDS = 500
_JOURNAL_SIZE_LIMIT = 32 << 20

#: The SQL condition under which a row with a `batch` column has been committed.
IS_COMMITTED = "batch NOT IN (SELECT batch FROM pending)"


class NewerCatalogueError(UnavailableError):
    """The catalogue has a newer schema than this version supports, so it is not opened."""


class Catalogue:
    """A data directory's catalogue. Threads may share it: each gets its own connection."""

    def __init__(self, data_directory: DataDirectory) -> None:
        self.data_directory = data_directory
        self._local = threading.local()

    @property
    def db(self) -> sqlite3.Connection:
        db: sqlite3.Connection | None = getattr(self._local, "db", None)
        return db or self._connect()

    def close(self) -> None:
        """Close this thread's connection. The next use opens another."""
        if db := vars(self._local).pop("db", None):
            db.close()

    @contextmanager
    def read_transaction(self) -> Iterator[sqlite3.Connection]:
        """Read a consistent committed state, regardless of concurrent writes."""
        db = self.db
        if db.in_transaction:
            yield db
            return
        db.execute("BEGIN")
        try:
            yield db
        finally:
            db.rollback()

    @contextmanager
    def write_transaction(self) -> Iterator[sqlite3.Connection]:
        """Write atomically and durably. Keep it short, because it holds the single write lock.

        A nested one is a savepoint, and is durable only when the outer transaction commits.
        """
        db = self.db
        if db.in_transaction:
            if not getattr(self._local, "writing", False):
                raise RuntimeError("A write transaction cannot start inside a read transaction")
            with _open_savepoint(db):
                yield db
            return
        try:
            _begin_immediate(db)
            self._local.writing = True
            yield db
            db.commit()
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_ERROR:
                raise
            raise UnavailableError(
                f"Cannot write to the catalogue: {_describe_error(error)}"
            ) from error
        finally:
            self._local.writing = False
            db.rollback()

    def get_version(self) -> int:
        """Return a counter of the changes that the index depends on: none of a private listener."""
        return int(self.db.execute("SELECT version FROM clock").fetchone()[0])

    def get_artists_version(self) -> int:
        """Return the version of the last change to an artist."""
        return int(self.db.execute("SELECT max(version) FROM artists").fetchone()[0] or 0)

    def get_withdrawal_version(self) -> int:
        """Return the version at which a shared listener was last deleted or made private."""
        return int(self.db.execute("SELECT withdrawal_version FROM clock").fetchone()[0])

    def truncate_journal(self) -> None:
        """Checkpoint and empty the write-ahead log, which holds old copies of deleted rows.

        Waiting for readers blocks every writer, so it gives up on a long one, such as a reindex.
        Each reindex job calls it again when it ends.
        """
        with _override_busy_timeout(self.db, _CHECKPOINT_TIMEOUT_MILLISECONDS):
            self.db.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def _connect(self) -> sqlite3.Connection:
        """Open this thread's connection, creating or migrating the catalogue if necessary."""
        path = self.data_directory.catalogue_path
        is_read_only = any(
            entry.exists() and not os.access(entry, os.W_OK) for entry in (path, path.parent)
        )
        with ExitStack() as cleanup:
            try:
                db = _open_read_only(path) if is_read_only else _open_writable(path)
                cleanup.callback(db.close)
                if (version := _get_schema_version(db)) > SCHEMA_VERSION:
                    raise NewerCatalogueError(
                        f"{path} was written by a newer Tagaura (format {version}); "
                        "upgrade to open it."
                    )
                if version < SCHEMA_VERSION and is_read_only:
                    with closing(db) as original:
                        original.backup(db := sqlite3.connect("", isolation_level=None))
                    _migrate_schema(db)  # a temporary copy, which SQLite deletes on closing
                elif version < SCHEMA_VERSION:
                    from filelock import FileLock

                    with FileLock(self.data_directory.get_lock_path("schema")):
                        db.execute("PRAGMA journal_mode = WAL")
                        _migrate_schema(db)
                db.executescript(
                    "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA secure_delete = ON; "
                    f"PRAGMA journal_size_limit = {_JOURNAL_SIZE_LIMIT}; "
                    f"PRAGMA query_only = {is_read_only}"
                )
            except sqlite3.DatabaseError as error:
                raise UnavailableError(f"Cannot open {path}: {_describe_error(error)}") from error
            cleanup.pop_all()
        self._local.db = db
        return db


def mark_changed(
    db: sqlite3.Connection, *, artists: Collection[int] = (), listeners: Collection[int] = ()
) -> None:
    """Record a change to these artist and listener keys, in the transaction that makes it.

    The artists and the shared listeners get a new catalogue version, so that the next reindex
    analyses them. A private listener only gets a new revision, and causes no reindex.
    """
    rows = db.execute(
        "UPDATE listeners SET revision = revision + 1 "
        "WHERE listener IN (SELECT value FROM json_each(?)) RETURNING listener, sharing",
        [json.dumps([*listeners])],
    )
    shared_listeners = [key for key, sharing in rows if sharing]
    if not (artists or shared_listeners):
        return
    (version,) = db.execute("UPDATE clock SET version = version + 1 RETURNING version").fetchone()
    db.executemany(
        "UPDATE artists SET version = ?1 WHERE artist IN "
        "(?2, (SELECT merged_into FROM artists WHERE artist = ?2))",
        ((version, key) for key in artists),
    )
    db.executemany(
        "UPDATE listeners SET version = ? WHERE listener = ?",
        ((version, key) for key in shared_listeners),
    )


def _open_writable(path: Path) -> sqlite3.Connection:
    path.parent.mkdir(parents=True, exist_ok=True)
    if not path.exists():
        path.touch(mode=0o600)  # it holds listening histories
    return sqlite3.connect(path, isolation_level=None, timeout=WRITE_TIMEOUT)


def _open_read_only(path: Path) -> sqlite3.Connection:
    """Open a catalogue without creating a file. One that does not exist reads as empty.

    SQLite reads a database in WAL mode only if its log exists, can be created, or is declared
    unnecessary with `immutable`. The log is absent when no process has the database open.
    """
    mode = "mode=ro" if path.with_name(f"{path.name}-wal").exists() else "immutable=1"
    uri = f"{path.absolute().as_uri()}?{mode}" if path.exists() else ":memory:"
    return sqlite3.connect(uri, isolation_level=None, timeout=WRITE_TIMEOUT, uri=True)


def _migrate_schema(db: sqlite3.Connection) -> None:
    """Run the scripts of each missing schema version, in one transaction a version."""
    for version in range(_get_schema_version(db) + 1, SCHEMA_VERSION + 1):
        scripts = sorted((SCHEMA_DIRECTORY / str(version)).iterdir(), key=str)
        body = "".join(script.read_text(encoding="utf-8") for script in scripts)
        db.executescript(f"BEGIN IMMEDIATE; {body} PRAGMA user_version = {version}; COMMIT;")


def _get_schema_version(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def _describe_error(error: sqlite3.DatabaseError) -> str:
    """Return SQLite's message, with the likely cause of a busy or I/O error."""
    hints = {
        sqlite3.SQLITE_BUSY: f"another writer has held it for {WRITE_TIMEOUT} s",
        sqlite3.SQLITE_IOERR: "is the disk full?",
    }
    hint = hints.get(error.sqlite_errorcode & 0xFF)
    return f"{error} ({hint})" if hint else str(error)


@contextmanager
def _open_savepoint(db: sqlite3.Connection) -> Iterator[None]:
    db.execute("SAVEPOINT inner")
    try:
        yield
    except BaseException:
        if db.in_transaction:  # on a full disk, SQLite has rolled everything back already
            db.execute("ROLLBACK TO inner")
        raise
    finally:
        if db.in_transaction:
            db.execute("RELEASE inner")


def _begin_immediate(db: sqlite3.Connection) -> None:
    """Take the write lock, retrying every millisecond for up to WRITE_TIMEOUT seconds."""
    # SQLite's busy handler backs off to 100 ms, and would miss the short gaps between an import's
    # transactions.
    deadline = time.monotonic() + WRITE_TIMEOUT
    with _override_busy_timeout(db, 1):
        while not db.in_transaction:
            try:
                db.execute("BEGIN IMMEDIATE")
            except sqlite3.OperationalError as error:
                busy = error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY
                if not busy or time.monotonic() > deadline:
                    raise


@contextmanager
def _override_busy_timeout(db: sqlite3.Connection, milliseconds: int) -> Iterator[None]:
    db.execute(f"PRAGMA busy_timeout = {milliseconds}")
    try:
        yield
    finally:
        db.execute(f"PRAGMA busy_timeout = {WRITE_TIMEOUT * 1000}")
