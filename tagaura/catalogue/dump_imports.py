"""What each stage of `download open` last imported."""

from __future__ import annotations

import sqlite3
from typing import NamedTuple

from tagaura.catalogue.database import Catalogue


class DumpImport(NamedTuple):
    """A row of `dump_imports`. The defaults describe data that was never imported."""

    stamp: str = ""
    size: int = 0
    selection: str = ""


def read_dump_import(db: sqlite3.Connection, name: str) -> DumpImport:
    query = "SELECT stamp, size, selection FROM dump_imports WHERE name = ?"
    return DumpImport(*db.execute(query, [name]).fetchone() or ())


def write_dump_import(catalogue: Catalogue, name: str, dump_import: DumpImport) -> None:
    with catalogue.write_transaction() as db:
        db.execute("INSERT OR REPLACE INTO dump_imports VALUES (?, ?, ?, ?)", [name, *dump_import])
