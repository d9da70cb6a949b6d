"""The set of text fields that the catalogue's artists have, and the limit on its size."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterable

from tagaura.domain.text_fields import MAX_TEXT_FIELDS
from tagaura.errors import InvalidError

#: An artist that has a text field has this lookup key, followed by the field's name.
_KEY_PREFIX = "field:"


def list_text_fields(db: sqlite3.Connection) -> list[str]:
    """Return the sorted names of the text fields in any stored patch, including pending ones."""
    names, key = [], _KEY_PREFIX
    next_key_query = "SELECT min(handle) FROM handles WHERE handle > ?"
    usage_query = (
        "SELECT 1 FROM handles CROSS JOIN claims USING (artist) "
        "WHERE handle = ? AND json_type(patch, '$.texts.' || ?) IS NOT NULL LIMIT 1"
    )
    while (key := db.execute(next_key_query, [key]).fetchone()[0] or "").startswith(_KEY_PREFIX):
        name = key.removeprefix(_KEY_PREFIX)
        if db.execute(usage_query, [key, name]).fetchone():
            names.append(name)
    return names


def check_text_field_count(db: sqlite3.Connection, names: Iterable[str]) -> set[str]:
    """Return the catalogue's text fields and `names`; raise `InvalidError` if they are too many."""
    stored_names = list_text_fields(db)
    if len(all_names := {*stored_names, *names}) > MAX_TEXT_FIELDS:
        raise InvalidError(
            f"A catalogue may have {MAX_TEXT_FIELDS} text fields, and `texts` would make it "
            f"{len(all_names)}. It has: {', '.join(stored_names)}",
            field="texts",
        )
    return all_names


def make_text_field_lookup_key(name: str) -> str:
    return _KEY_PREFIX + name
