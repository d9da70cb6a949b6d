"""Identifying a playlist whose creation the music server did not confirm.

A `RemotePlaylist` with an empty `id` is stored before each creation. Its `fingerprint` has the ids
of the playlists that already had the name, and a hash of the tracks that were sent.
"""

from __future__ import annotations

import json
from collections.abc import Collection, Iterable

import xxhash

from tagaura.music_servers.protocol import MusicServer, RemotePlaylist

UNCONFIRMED_MESSAGE = "The music server did not confirm its creation; refresh or delete it."


def build_pending_playlist(server: MusicServer, name: str, track_ids: list[str]) -> RemotePlaylist:
    """Return the value to store before creating the playlist `name` with `track_ids`."""
    return RemotePlaylist("", json.dumps([server.find_playlist_ids(name), _hash_tracks(track_ids)]))


def recover_pending_playlist(
    server: MusicServer, name: str, pending: RemotePlaylist, tracked_ids: Collection[str]
) -> RemotePlaylist | None:
    """Return the playlist that `pending` created, if any. `tracked_ids` are never selected."""
    earlier_ids, track_hash = json.loads(pending.fingerprint)
    for playlist_id in server.find_playlist_ids(name):
        is_new = playlist_id not in earlier_ids and playlist_id not in tracked_ids
        if is_new and _hash_tracks(server.fetch_playlist_track_ids(playlist_id)) == track_hash:
            return server.adopt_playlist(playlist_id)
    return None


def _hash_tracks(track_ids: Iterable[str]) -> str:
    return xxhash.xxh3_64_hexdigest(json.dumps(sorted(track_ids)).encode())
