"""The queries on what a listener means by a name in their history."""

from __future__ import annotations

import sqlite3
from typing import NamedTuple

from tagaura.catalogue.play_counts import ensure_ref
from tagaura.domain.artist_names import ArtistRef
from tagaura.domain.credits import make_word_key


class StoredChoice(NamedTuple):
    """`name` (with `mbid`, unless that is empty) means `artist`, or is ignored if that is None."""

    name: str
    mbid: str
    artist: ArtistRef | None


def read_name_choices(db: sqlite3.Connection, listener: int) -> list[StoredChoice]:
    """Return the choices of the listener key, sorted by name."""
    rows = db.execute(
        "SELECT choice.name, choice.mbid, refs.name, refs.mbid FROM name_choices AS choice "
        "LEFT JOIN refs USING (ref) WHERE listener = ? ORDER BY 1, 2",
        [listener],
    )
    return [
        StoredChoice(name, mbid, ArtistRef(*artist) if artist[0] else None)
        for name, mbid, *artist in rows
    ]


def delete_name_choice(db: sqlite3.Connection, listener: int, name: str, mbid: str) -> bool:
    """Delete the choice for `name` under any spelling of its words; return whether it existed."""
    rows = [
        (listener, choice.name, mbid)
        for choice in read_name_choices(db, listener)
        if (make_word_key(choice.name), choice.mbid) == (make_word_key(name), mbid)
    ]
    db.executemany("DELETE FROM name_choices WHERE (listener, name, mbid) = (?, ?, ?)", rows)
    return bool(rows)


def put_name_choice(db: sqlite3.Connection, listener: int, choice: StoredChoice) -> None:
    delete_name_choice(db, listener, choice.name, choice.mbid)
    ref = ensure_ref(db, choice.artist) if choice.artist else 0
    row = [listener, choice.name, choice.mbid, ref]
    db.execute("INSERT INTO name_choices VALUES (?, ?, ?, ?)", row)
