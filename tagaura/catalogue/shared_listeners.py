"""The listener data that an index is built from. Every query here excludes private listeners."""

from __future__ import annotations

import sqlite3
from collections.abc import Mapping, Sequence

from tagaura.catalogue.database import IS_COMMITTED
from tagaura.catalogue.name_choices import StoredChoice, read_name_choices
from tagaura.catalogue.play_counts import read_listens
from tagaura.catalogue.sharing import read_sharing
from tagaura.domain.artist_names import ArtistRef
from tagaura.domain.credits import make_word_key

#: A listener's key, an artist's name and MBID, and a value.
ListenerArtistValue = tuple[int, str, str, float]

_IS_SHARED = "(SELECT sharing FROM listeners WHERE listeners.listener = entries.listener)"


def read_shared_listener_keys(db: sqlite3.Connection) -> list[int]:
    """Return the keys of the shared listeners in ascending order."""
    return [key for (key,) in db.execute("SELECT listener FROM listeners WHERE sharing ORDER BY 1")]


def read_shared_listens(
    db: sqlite3.Connection, listeners: Sequence[int]
) -> dict[int, dict[ArtistRef, float]]:
    """Return the play counts of the shared `listeners`. A like without plays counts as one play."""
    keys = [key for key, state in read_sharing(db, listeners).items() if state]
    listens = read_listens(db, keys)
    query = (
        "SELECT name, mbid FROM marks JOIN refs USING (ref) WHERE listener = ? AND mark = 'like'"
    )
    for key in keys:
        if choices := read_name_choices(db, key):
            listens[key] = _apply_name_choices(listens.get(key, {}), choices)
        for name, mbid in db.execute(query, [key]):
            listens.setdefault(key, {}).setdefault(ArtistRef(name, mbid), 1)
    return listens


def _apply_name_choices(
    plays: Mapping[ArtistRef, float], choices: Sequence[StoredChoice]
) -> dict[ArtistRef, float]:
    """Move the plays of each name with a choice to the chosen artist, or drop them."""
    artists = {(make_word_key(name), mbid): artist for name, mbid, artist in choices}
    result: dict[ArtistRef, float] = {}
    for ref, count in plays.items():
        word_key = make_word_key(ref.name)
        if artist := artists.get((word_key, ref.mbid), artists.get((word_key, ""), ref)):
            # A choice for the name alone does not override an MBID, so the MBID is kept.
            if ref.mbid and (word_key, ref.mbid) not in artists:
                artist = ref
            result[artist] = result.get(artist, 0) + count
    return result


def read_shared_opinions(db: sqlite3.Connection) -> list[ListenerArtistValue]:
    """Return the likes, with the value 1, and the dislikes, with the value -1."""
    return db.execute(
        "SELECT listener, name, mbid, iif(mark = 'like', 1, -1) FROM marks AS entries "
        f"JOIN refs USING (ref) WHERE mark != 'block' AND {_IS_SHARED}"
    ).fetchall()


def read_shared_expert_ranks(db: sqlite3.Connection) -> list[ListenerArtistValue]:
    """Return the imported expert ranks, which start at 1, in the order of their batches."""
    return db.execute(
        "SELECT listener, name, mbid, max(rank, 1) FROM expert_ranks AS entries "
        f"JOIN refs USING (ref) WHERE {IS_COMMITTED} AND {_IS_SHARED} ORDER BY batch"
    ).fetchall()


def select_shared_taggings(db: sqlite3.Connection) -> sqlite3.Cursor:
    """Return a cursor over (listener key, canonical artist key, tag)."""
    return db.execute(
        "SELECT listener, coalesce(merged_into, artist), tag "
        "FROM shared_taggings JOIN artists USING (artist)"
    )


def get_taggings_fingerprint(db: sqlite3.Connection) -> list[object]:
    """Return aggregates that change whenever the rows of `select_shared_taggings` do."""
    query = """
        SELECT count(*), max(batch), total(artist), total(listener), (
            SELECT group_concat(artist || '>' || merged_into) FROM artists
            WHERE merged_into NOT NULL
        ) FROM shared_taggings
    """
    return list(db.execute(query).fetchone())


def count_shared_listeners_by_artist_name(db: sqlite3.Connection) -> dict[str, int]:
    """Return the number of play totals for each artist name or id, as the histories spell it."""
    query = (
        f"SELECT name, count(*) FROM listens AS entries JOIN refs USING (ref) WHERE {_IS_SHARED}"
    )
    return dict(db.execute(f"{query} GROUP BY name"))
