"""The export: one state of the catalogue as JSON lines, streamed.

    {"tagaura_export": 1, "catalogue": 1}      the versions of this format and of the tables
    {"table": "claims", "columns": [...]}      then one array for each row
    {"file": "tags.toml", "text": "..."}
    {"checksum": "..."}                        of every line before it

The tables are read from the schema, so a new table is exported without a change here.
"""

from __future__ import annotations

from collections.abc import Generator, Iterator
from typing import Any

import msgspec
import tomlkit
import xxhash

from tagaura.catalogue.database import SCHEMA_VERSION, Catalogue
from tagaura.core.settings import read_toml
from tagaura.core.settings.scoring import HybridSettings, ModelSettings

from .repository import iter_row_pages, list_exported_tables

HEADER_KEY = "tagaura_export"
EXPORT_FORMAT = 1
TAG_RULES_FILE, SETTINGS_FILE = "tags.toml", "settings.toml"


def export_lines(catalogue: Catalogue) -> Generator[bytes]:
    """Yield chunks of complete lines, from one read transaction that does not block writers."""
    checksum, encode_lines = xxhash.xxh3_128(), msgspec.json.Encoder().encode_lines
    for items in _iter_export_items(catalogue):
        lines = encode_lines(items)
        checksum.update(lines.replace(b"\n", b""))
        yield lines
    yield encode_lines([{"checksum": checksum.hexdigest()}])


def select_scoring_settings(values: dict[str, Any]) -> dict[str, Any]:
    """Keep the settings that change scores. The others can hold keys, addresses and paths."""
    names = {*ModelSettings.model_fields, *HybridSettings.model_fields}
    return {name: value for name, value in values.items() if name in names}


def _iter_export_items(catalogue: Catalogue) -> Iterator[list[Any]]:
    """Yield the JSON values of every line but the checksum, in lists of bounded length."""
    with catalogue.read_transaction() as db:
        yield [{HEADER_KEY: EXPORT_FORMAT, "catalogue": SCHEMA_VERSION}]
        for table, columns in list_exported_tables(db).items():
            yield [{"table": table, "columns": columns}]
            yield from iter_row_pages(db, table, columns)
    if (path := catalogue.data_directory.root / TAG_RULES_FILE).exists():
        yield [{"file": TAG_RULES_FILE, "text": path.read_text(encoding="utf-8-sig")}]
    path = catalogue.data_directory.settings_path
    if path.exists() and (values := select_scoring_settings(read_toml(path))):
        yield [{"file": SETTINGS_FILE, "text": tomlkit.dumps(values)}]
