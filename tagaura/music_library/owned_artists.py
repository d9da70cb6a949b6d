"""Matching the user's owned artists to the index, for the library status and ranking filter."""

from __future__ import annotations

from collections.abc import Sequence
from threading import Lock

import numpy as np
from cachetools import LRUCache, cached
from msgspec import Struct

from tagaura.catalogue.database import Catalogue
from tagaura.core.arrays import Array
from tagaura.domain.artist_names import ArtistRef
from tagaura.domain.credits import Credit
from tagaura.engine.constraints import Constraint
from tagaura.engine.snapshot import IndexSnapshot
from tagaura.errors import InvalidError
from tagaura.index.credit_lookup import CreditLookup
from tagaura.index.protocol import Index
from tagaura.music_library.repository import (
    count_library_artists,
    read_owned_refs,
    read_refresh_times,
)
from tagaura.music_servers.protocol import ServerArtist
from tagaura.scoring.types import Filter

NO_LIBRARY_MESSAGE = (
    "No music library has been read: set subsonic_url, jellyfin_url or lidarr_url with its "
    "credentials, and run `tagaura library refresh`."
)


class Library(Struct, frozen=True):
    """One server's last successful refresh. `refreshed` is in seconds since the epoch."""

    name: str
    artists: int
    refreshed: float


class LibraryStatus(Struct, frozen=True):
    """`owned` counts the indexed artists in any library; `unmatched` names those not indexed."""

    libraries: list[Library]
    owned: int
    unmatched: list[str]


def get_library_status(catalogue: Catalogue, snapshot: IndexSnapshot) -> LibraryStatus:
    """Summarise the stored libraries, and match their artists against `snapshot`."""
    with catalogue.read_transaction() as db:
        refs = read_owned_refs(db)
        libraries = [
            Library(name, count_library_artists(db, name), refresh_time)
            for name, refresh_time in read_refresh_times(db).items()
        ]
    rows = match_library_refs(snapshot.index, refs)
    return LibraryStatus(
        libraries=libraries,
        owned=len(set().union(*rows)),
        unmatched=[ref.name for ref, ref_rows in zip(refs, rows, strict=True) if not ref_rows],
    )


def build_library_constraint(
    catalogue: Catalogue, snapshot: IndexSnapshot, ownership: str
) -> Constraint:
    """Return the constraint for the option `library`; `ownership` is "owned" or "unowned"."""
    with catalogue.read_transaction() as db:
        if not read_refresh_times(db):
            raise InvalidError(NO_LIBRARY_MESSAGE, field="library")
        rows = match_owned_rows(catalogue, snapshot)
    row_filter = Filter(within=rows) if ownership == "owned" else Filter(exclude=rows)
    return Constraint("library", ownership, row_filter)


def match_library_refs(index: Index, refs: Sequence[ArtistRef]) -> list[list[int]]:
    """Return the rows of each name that a music server gives; a joint credit has several."""
    return CreditLookup(index).match_credits([Credit(*ref) for ref in refs])


def group_server_artists(
    index: Index, artists: Sequence[ServerArtist], *, include_joint_credits: bool = True
) -> dict[int, list[ServerArtist]]:
    """Group a server's artists by row, with joint credits last. Unknown artists are omitted."""
    artists_by_row: dict[int, list[ServerArtist]] = {}
    pairs = zip(artists, match_library_refs(index, [artist.ref for artist in artists]), strict=True)
    for artist, rows in sorted(pairs, key=lambda pair: len(pair[1])):
        for row in rows if include_joint_credits or len(rows) == 1 else ():
            artists_by_row.setdefault(row, []).append(artist)
    return artists_by_row


def _build_cache_key(catalogue: Catalogue, snapshot: IndexSnapshot) -> tuple[object, ...]:
    refresh_times = read_refresh_times(catalogue.db).items()
    return (catalogue.data_directory.root, snapshot.manifest.name, *refresh_times)


@cached(LRUCache(4), key=_build_cache_key, lock=Lock())
def match_owned_rows(catalogue: Catalogue, snapshot: IndexSnapshot) -> Array:
    """Return the owned artists' sorted index rows (int32), cached per generation and refresh."""
    rows = match_library_refs(snapshot.index, read_owned_refs(catalogue.db))
    return np.array(sorted(set().union(*rows)), np.int32)
