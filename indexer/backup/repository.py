"""The SQL that exports, restores and verifies whole tables of the catalogue."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator
from itertools import chain, zip_longest
from typing import Any

import msgspec

from tagaura.catalogue.database import IS_COMMITTED, SCHEMA_DIRECTORY
from tagaura.catalogue.patch_encoding import WHOLE_PATCH, compress_patch, decompress_patch

#: Tables of work in progress, which is not the user's data.
_EXCLUDED_TABLES = ("pending", "jobs", "password_attempts")
#: Tables of counters, which have rows even in an empty catalogue.
_COUNTER_TABLES = ("clock", "sqlite_sequence")
#: The conditions that select committed rows in tables without a `batch` column.
_COMMITTED_ROW_CONDITIONS = {
    "artists": "version > 0 ORDER BY artist",
    "handles": f"""EXISTS (
        SELECT 1 FROM claims JOIN artists USING (artist)
        WHERE artist = handles.artist AND {IS_COMMITTED}
        AND (handle NOT GLOB 'id:*' OR substr(handle, 4) IN (local_id, json_extract(patch, '$.id')))
    )""",
    "sqlite_sequence": "name != 'jobs' ORDER BY name",
}
#: An export has each patch as plain JSON, however it is stored.
_CLAIM_COLUMNS = ["artist", "source", "batch", "patch"]
_PAGE_SIZE = 2_000


def list_exported_tables(db: sqlite3.Connection) -> dict[str, list[str]]:
    """Return the columns of each exported table, read from the schema, with the counters last."""
    rows = db.execute(
        "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT GLOB 'sqlite_*'"
    )
    tables = sorted({name for (name,) in rows} - {*_EXCLUDED_TABLES, *_COUNTER_TABLES})
    columns = {
        table: [name for (name,) in db.execute("SELECT name FROM pragma_table_info(?)", [table])]
        for table in (*tables, *_COUNTER_TABLES)
    }
    # The clock's other columns describe one data directory.
    return columns | {"claims": _CLAIM_COLUMNS, "clock": ["version"]}


def iter_row_pages(db: sqlite3.Connection, table: str, columns: list[str]) -> Iterator[list[Any]]:
    """Yield a table's committed rows in pages, with each BLOB as `{"hex": ...}`."""
    condition = IS_COMMITTED if "batch" in columns else _COMMITTED_ROW_CONDITIONS.get(table, "1")
    is_claims, selection = (table, columns) == ("claims", _CLAIM_COLUMNS), _quote_columns(columns)
    if is_claims:
        selection = f"artist, source, batch, {WHOLE_PATCH}"
    cursor = db.execute(f"SELECT {selection} FROM {table} WHERE {condition}")
    while rows := cursor.fetchmany(_PAGE_SIZE):
        if is_claims:
            rows = [[*row[:-1], decompress_patch(row[-1])] for row in rows]
        elif bytes in set(map(type, chain.from_iterable(rows))):
            rows = [
                [{"hex": cell.hex()} if isinstance(cell, bytes) else cell for cell in row]
                for row in rows
            ]
        yield rows


def is_empty(db: sqlite3.Connection) -> bool:
    """Return whether the catalogue has neither data nor a pending batch."""
    tables = {*list_exported_tables(db), "pending"} - {*_COUNTER_TABLES}
    return not any(db.execute(f"SELECT 1 FROM {table}").fetchone() for table in tables)


def insert_rows(
    db: sqlite3.Connection, table: str, columns: list[str], rows: Iterator[list[Any]]
) -> None:
    """Insert exported rows. A counter is only ever raised, so that no number is reused."""
    if table == "clock":
        db.executemany("UPDATE clock SET version = max(version, ?)", rows)
    elif table == "sqlite_sequence":
        for row in rows:
            db.execute("DELETE FROM sqlite_sequence WHERE name = ?1 AND seq < ?2", row)
            db.execute(
                "INSERT INTO sqlite_sequence SELECT ?1, ?2 "
                "WHERE ?1 NOT IN (SELECT name FROM sqlite_sequence)",
                row,
            )
    elif (table, columns) == ("claims", _CLAIM_COLUMNS):
        db.executemany("INSERT INTO claims VALUES (?, ?, ?, ?, ?)", map(_compress_claim, rows))
    else:
        placeholders = ", ".join("?" * len(columns))
        statement = f"INSERT INTO {table} ({_quote_columns(columns)}) VALUES ({placeholders})"
        db.executemany(statement, map(_decode_blobs, rows))


def has_same_rows(
    db: sqlite3.Connection, table: str, columns: list[str], rows: Iterator[list[Any]]
) -> bool:
    """Return whether `table` holds exactly the exported `rows`. Counters are not compared."""
    stored_rows = map(list, chain.from_iterable(iter_row_pages(db, table, columns)))
    return table in _COUNTER_TABLES or all(a == b for a, b in zip_longest(rows, stored_rows))


def finish_restore(db: sqlite3.Connection, schema_version: int) -> None:
    """Migrate rows exported under `schema_version`, and invalidate any existing index."""
    if schema_version < 2:
        db.execute((SCHEMA_DIRECTORY / "2" / "2-rows.sql").read_text(encoding="utf-8"))
    db.execute("UPDATE clock SET identity = lower(hex(randomblob(8)))")


def count_artists_and_listeners(db: sqlite3.Connection) -> tuple[int, int]:
    artist_count, listener_count = db.execute(
        "SELECT count(*), (SELECT count(*) FROM listeners) FROM artists "
        "WHERE merged_into IS NULL AND artist IN (SELECT artist FROM claims)"
    ).fetchone()
    return artist_count, listener_count


def find_corruption(db: sqlite3.Connection) -> str | None:
    """Describe the first fault in SQLite's pages or in an artist's JSON patch, if there is one."""
    if (result := db.execute("PRAGMA integrity_check(1)").fetchone()[0]) != "ok":
        return " ".join(result.split())
    if db.execute("SELECT 1 FROM claims WHERE NOT json_valid(patch)").fetchone():
        return "an artist's record cannot be read"
    for (frame,) in db.execute(
        "SELECT compressed_patch FROM claims WHERE compressed_patch NOT NULL"
    ):
        try:
            decompress_patch(frame)
        except sqlite3.DatabaseError as error:
            return str(error)
    return None


def _compress_claim(row: list[Any]) -> list[Any]:
    """Return an exported row of `claims` as stored. SQLite refuses what a malformed one gives."""
    try:
        return [*row[:-1], *compress_patch(row[-1].encode())]
    except (AttributeError, IndexError, RecursionError, msgspec.DecodeError):
        return row[: len(_CLAIM_COLUMNS)]


def _quote_columns(columns: list[str]) -> str:
    return ", ".join(f'"{column}"' for column in columns)


def _decode_blobs(row: list[Any]) -> list[Any]:
    """Replace each `{"hex": ...}` by bytes. A malformed one is left for SQLite to refuse."""
    if dict not in map(type, row):
        return row
    try:
        return [bytes.fromhex(cell["hex"]) if isinstance(cell, dict) else cell for cell in row]
    except (KeyError, TypeError, ValueError):
        return row
