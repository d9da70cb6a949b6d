"""Reading a listener's play counts and stars from their music server."""

from __future__ import annotations

import sqlite3
import time
from collections import Counter

import numpy as np

from tagaura.catalogue import connection_repository as repository
from tagaura.catalogue import listener_repository
from tagaura.catalogue.connection_repository import StoredConnection
from tagaura.catalogue.database import mark_changed
from tagaura.catalogue.listener_repository import Feedback
from tagaura.catalogue.live_plays import replace_play_totals
from tagaura.catalogue.play_counts import ensure_ref
from tagaura.catalogue.sharing import apply_batch_sharing
from tagaura.client_protocol import LocalClient
from tagaura.domain.artist_names import ArtistRef
from tagaura.domain.credits import Credit
from tagaura.engine.snapshot import IndexSnapshot
from tagaura.errors import TagauraError
from tagaura.http_responses import FetchError
from tagaura.index.artist_lookup import match_artists
from tagaura.index.protocol import Index
from tagaura.listeners.events import require_stable_ref
from tagaura.music_library.owned_artists import match_library_refs
from tagaura.music_servers.protocol import MusicServer
from tagaura.music_servers.response_parsing import is_valid_artist, to_artist_ref
from tagaura.music_servers.sessions import open_music_server

from .credentials import load_server_account

#: The interval while `library_refresh_hours` is 0. It is finite, because an export is JSON.
_NEVER_SECONDS = 1e10


def synchronise_connection(client: LocalClient, connection: StoredConnection) -> None:
    """Replace the play totals and stars from one server. A failure is recorded and re-raised."""
    settings, catalogue = client.settings, client.catalogue
    listener, service = connection.listener, connection.service
    try:
        account = load_server_account(settings, catalogue.db, listener, service)
        with open_music_server(settings, service, account, interactive=False) as server:
            totals, starred_artists = _fetch_totals_and_stars(server, service)
        snapshot = client.get_snapshot()
        starred_refs = _resolve_stars(snapshot, starred_artists)
    except TagauraError as error:
        with catalogue.write_transaction() as db:
            repository.record_failure(db, connection, str(error))
        raise
    with catalogue.write_transaction() as db:
        if repository.is_current(db, connection):
            replace_play_totals(db, listener, service, totals)
            _apply_stars(db, snapshot.index, connection, starred_refs)
            interval = 3600 * settings.library_refresh_hours or _NEVER_SECONDS
            repository.record_success(db, connection, time.time() + interval)


def _fetch_totals_and_stars(
    server: MusicServer, service: str
) -> tuple[Counter[Credit], set[ArtistRef]]:
    """Return the play count of each artist, and the starred artists.

    A starred track counts as at least one play, since some servers report no play counts.
    """
    ref_by_id = {artist.id: artist.ref for artist in server.fetch_artists()}
    if not ref_by_id:  # typical while a disk is unmounted, or at the start of a scan
        raise FetchError(f"{service.title()} lists no music, so nothing was changed")
    totals = Counter[Credit]()
    for track in server.iter_listened_tracks():
        ref = ref_by_id.get(track.artist_id) or to_artist_ref(track.artist_name, None)
        if is_valid_artist(ref):
            totals[Credit(*ref)] += max(track.play_count, track.is_starred)
    stars = {ref_by_id.get(artist.id, artist.ref) for artist in server.fetch_starred_artists()}
    return +totals, set(filter(is_valid_artist, stars))


def _resolve_stars(snapshot: IndexSnapshot, artists: set[ArtistRef]) -> dict[int, ArtistRef]:
    """Return the stored form of each starred artist that the index has, by row."""
    rows = list(set().union(*match_library_refs(snapshot.index, list(artists))))
    summaries = snapshot.index.get_artist_summaries(np.array(rows, np.int64))
    return {
        row: require_stable_ref(snapshot, summary.id, "artist")
        for row, summary in zip(rows, summaries, strict=True)
    }


def _apply_stars(
    db: sqlite3.Connection, index: Index, connection: StoredConnection, refs: dict[int, ArtistRef]
) -> None:
    """Like each newly starred artist that has no feedback, and undo that when its star is removed.

    A like that the listener has taken back is therefore not restored by the next synchronisation.
    """
    listener, row_by_key = connection.listener, {ensure_ref(db, refs[row]): row for row in refs}
    stars = repository.read_stars(db, listener, connection.service)
    if stars.keys() == row_by_key.keys():
        return
    for key in stars.keys() - row_by_key.keys():
        if stars.pop(key):
            listener_repository.remove_feedback(db, listener, Feedback("like", key, ArtistRef("")))
    feedback = listener_repository.get_feedback(db, listener, "like", "dislike", "block")
    rated_rows = set(match_artists(index, [entry.artist for entry in feedback]))
    for key in row_by_key.keys() - stars.keys():
        stars[key] = row_by_key[key] not in rated_rows
        if stars[key]:
            listener_repository.add_feedback(db, listener, refs[row_by_key[key]], "like")
    repository.replace_stars(db, listener, connection.service, stars)
    apply_batch_sharing(db, {}, history_owners=[listener])
    mark_changed(db, listeners=[listener])
