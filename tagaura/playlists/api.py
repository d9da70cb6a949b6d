"""Saving, listing, refreshing and deleting playlists."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Unpack

from filelock import FileLock, Timeout

from tagaura.catalogue import playlist_repository as repository
from tagaura.catalogue.cloud_repository import NO_OWNER
from tagaura.catalogue.connection_repository import find_connection, list_connections
from tagaura.catalogue.listener_repository import require_listener
from tagaura.catalogue.playlist_repository import StoredPlaylist
from tagaura.client_protocol import LocalClient
from tagaura.connections.credentials import load_server_account
from tagaura.errors import ConflictError, ForbiddenError, InvalidError, NotFoundError, TagauraError
from tagaura.listeners.saved_clouds import replace_starter_ids
from tagaura.music_servers.protocol import MusicServer, RemotePlaylist
from tagaura.music_servers.sessions import list_track_servers, open_music_server
from tagaura.schemas import playlists as schemas
from tagaura.schemas.keywords import PlaylistKeywords, SavedPlaylistKeywords
from tagaura.schemas.requests import parse_request

from .builder import select_tracks
from .m3u import format_m3u
from .pending_creation import UNCONFIRMED_MESSAGE, build_pending_playlist, recover_pending_playlist

MAX_PLAYLISTS = 100
_RETRY_DELAY_SECONDS = 900
_REMOVED_MESSAGE = "It was deleted or replaced on the music server, so its schedule has ended."


class PlaylistApi:
    """`tagaura.open(...).playlists`. Keyword arguments are the HTTP options."""

    def __init__(self, client: LocalClient) -> None:
        self._client = client

    def save(self, name: str, **options: Unpack[PlaylistKeywords]) -> schemas.Playlist:
        """Save a ranking as a playlist, replacing only one that Tagaura created as `name`."""
        return self.save_playlist(parse_request(schemas.PlaylistRequest, {"name": name, **options}))

    def export(self, name: str, **options: Unpack[PlaylistKeywords]) -> schemas.M3uPlaylist:
        """Return a ranking as an M3U playlist. Nothing is saved."""
        request = parse_request(schemas.PlaylistRequest, {"name": name, **options})
        return self.export_playlist(request)

    def list_playlists(self, listener: str | None = None) -> schemas.SavedPlaylists:
        """List the playlists of `listener`, or the operator's."""
        stored = repository.list_playlists(self._client.catalogue.db, self._get_owner(listener))
        servers = list_track_servers(self._client.settings)
        return schemas.SavedPlaylists([entry.record for entry in stored], servers)

    def refresh(self, name: str, **options: Unpack[SavedPlaylistKeywords]) -> schemas.Playlist:
        """Rebuild a saved playlist from its stored request."""
        request = parse_request(schemas.SavedPlaylistRequest, {"name": name, **options})
        return self.refresh_playlist(request)

    def delete(
        self, name: str, *, keep: bool = False, **options: Unpack[SavedPlaylistKeywords]
    ) -> schemas.SavedPlaylists:
        """Delete a playlist, also from the music server unless `keep` is set; list the others."""
        values = {"name": name, "keep": keep, **options}
        request = parse_request(schemas.DeletePlaylistRequest, values)
        with self._lock_owner(self._get_owner(request.listener)):
            playlist = self._require_playlist(request)
            if not request.keep:
                with self._open_server(playlist.owner, playlist.record.server) as server:
                    if remote := self._find_remote(server, playlist):
                        server.delete_playlist(remote)
            with self._client.catalogue.write_transaction() as db:
                repository.delete_playlist(db, playlist)
        return self.list_playlists(request.listener)

    def refresh_playlist(
        self, request: schemas.SavedPlaylistRequest, *, is_operator: bool = True
    ) -> schemas.Playlist:
        """Run a validated `refresh` request."""
        stored_request = _load_request(self._require_playlist(request))
        return self.save_playlist(stored_request, is_operator=is_operator)

    def save_playlist(
        self, request: schemas.PlaylistRequest, *, is_operator: bool = True
    ) -> schemas.Playlist:
        """Run a validated `save` request. The account in the settings requires `is_operator`."""
        with self._lock_owner(owner := self._get_owner(request.listener)):
            server_name = request.server or self._select_server(owner)
            if not (is_operator or self._owns_account(owner, server_name)):
                raise ForbiddenError(
                    f"Connect your own {server_name.title()} account on the page /music to save "
                    "playlists there. An M3U download needs no account.",
                    field="server",
                )
            return self._save_under_lock(owner, request)

    def export_playlist(self, request: schemas.PlaylistRequest) -> schemas.M3uPlaylist:
        """Run a validated `export` request."""
        if request.refresh_hours:
            raise InvalidError("An M3U file cannot have `refresh_hours`.", field="refresh_hours")
        owner = self._get_owner(request.listener)
        server_name = request.server or self._select_server(owner)
        with self._open_server(owner, server_name) as server:
            is_personal = self._owns_account(owner, server_name)
            pairs = select_tracks(self._client, server, request, is_personal=is_personal)
        tracks, server_tracks = zip(*pairs, strict=True)
        text = format_m3u(request.name, server_tracks)
        return schemas.M3uPlaylist(request.name, server_name, list(tracks), text)

    def refresh_due_playlists(self, now: float) -> None:
        """Rebuild each playlist whose `next_run` is not after `now`, and record any failure."""
        catalogue = self._client.catalogue
        for playlist in repository.list_due_playlists(catalogue.db, now):
            next_run: float | None = time.time() + _RETRY_DELAY_SECONDS
            try:
                with self._lock_owner(playlist.owner):
                    if playlist not in repository.list_playlists(catalogue.db, playlist.owner):
                        continue  # its owner has changed or deleted it meanwhile
                    with self._open_server(playlist.owner, playlist.record.server) as server:
                        is_active = not playlist.remote.id or server.has_playlist(playlist.remote)
                    if is_active:
                        self._save_under_lock(playlist.owner, _load_request(playlist))
                        continue
                message, next_run = _REMOVED_MESSAGE, None
            except TagauraError as error:
                message = str(error)
            with catalogue.write_transaction() as db:
                repository.record_failure(db, playlist, message, next_run)

    def _save_under_lock(self, owner: int, request: schemas.PlaylistRequest) -> schemas.Playlist:
        catalogue = self._client.catalogue
        server_name = request.server or self._select_server(owner)
        key = (owner, request.name, server_name)
        stored = {row.key: row for row in repository.list_playlists(catalogue.db, owner)}
        if key not in stored and len(stored) >= MAX_PLAYLISTS:
            raise ConflictError(f"The limit of {MAX_PLAYLISTS} playlists is reached; delete one.")
        excluded_fields = {"name", "listener", "server"}
        body = request.model_dump(mode="json", exclude_unset=True, exclude=excluded_fields)

        def store_playlist(remote: RemotePlaylist, track_count: int, error: str | None) -> None:
            with catalogue.write_transaction() as db:
                self._get_owner(request.listener)  # raises if the listener was deleted meanwhile
                repository.put_playlist(db, key, remote, body, track_ids, track_count, error)

        with self._open_server(owner, server_name) as server:
            is_personal = self._owns_account(owner, server_name)
            pairs = select_tracks(self._client, server, request, is_personal=is_personal)
            replace_starter_ids(self._client.get_snapshot(), body)
            track_ids = [track.id for track, _ in pairs]
            if key in stored and (remote := self._find_remote(server, stored[key])):
                track_ids = self._replace_own_tracks(server, stored[key], remote, track_ids)
            else:
                pending = build_pending_playlist(server, request.name, track_ids)
                store_playlist(pending, 0, UNCONFIRMED_MESSAGE)
                remote = server.create_playlist(request.name, track_ids)
        store_playlist(remote, len(pairs), None)
        return schemas.Playlist(request.name, server_name, [track for track, _ in pairs])

    def _replace_own_tracks(
        self,
        server: MusicServer,
        playlist: StoredPlaylist,
        remote: RemotePlaylist,
        track_ids: list[str],
    ) -> list[str]:
        """Replace Tagaura's tracks with `track_ids`, and keep the user's tracks after them.

        Return those of `track_ids` that the user had not added.
        """
        user_counts = Counter(server.fetch_playlist_track_ids(remote.id))
        user_counts -= Counter(playlist.track_ids)
        own_ids = [entry for entry in track_ids if entry not in user_counts]
        # After a failure the server may have tracks of both lists, and none of them is the user's.
        with self._client.catalogue.write_transaction() as db:
            repository.update_track_ids(db, playlist, sorted({*playlist.track_ids, *own_ids}))
        server.replace_tracks(remote.id, [*own_ids, *user_counts.elements()])
        return own_ids

    def _find_remote(self, server: MusicServer, playlist: StoredPlaylist) -> RemotePlaylist | None:
        """Return `playlist` as it is on `server`, if at all. A pending creation is resolved."""
        if playlist.remote.id:
            return playlist.remote if server.has_playlist(playlist.remote) else None
        catalogue, record = self._client.catalogue, playlist.record
        tracked_ids = repository.read_remote_ids(catalogue.db, record.server)
        if remote := recover_pending_playlist(server, record.name, playlist.remote, tracked_ids):
            with catalogue.write_transaction() as db:
                repository.update_remote(db, playlist, remote)
        return remote

    def _owns_account(self, owner: int, server_name: str) -> bool:
        """Return whether the stars and play counts that `_open_server` exposes are `owner`'s."""
        db = self._client.catalogue.db
        return owner == NO_OWNER or find_connection(db, owner, server_name) is not None

    def _get_owner(self, listener: str | None) -> int:
        return require_listener(self._client.catalogue.db, listener).key if listener else NO_OWNER

    def _select_server(self, owner: int) -> str:
        """Return the first configured server, preferring one where `owner` has an account."""
        if not (names := list_track_servers(self._client.settings)):
            detail = "A playlist needs a music server: set subsonic_url or jellyfin_url."
            raise InvalidError(detail, field="server")
        connected = {entry.service for entry in list_connections(self._client.catalogue.db, owner)}
        return min(names, key=lambda name: name not in connected)

    def _open_server(self, owner: int, name: str) -> AbstractContextManager[MusicServer]:
        settings = self._client.settings
        account = load_server_account(settings, self._client.catalogue.db, owner, name)
        return open_music_server(settings, name, account)

    @contextmanager
    def _lock_owner(self, owner: int) -> Iterator[None]:
        """Serialise one owner's changes, since two concurrent saves would create two playlists."""
        settings = self._client.settings
        lock = FileLock(settings.data_directory.get_lock_path(f"playlists-{owner}"))
        try:
            with lock.acquire(timeout=settings.interactive_timeout):
                yield
        except Timeout:
            raise ConflictError("Another of these playlists is being saved; try again.") from None

    def _require_playlist(self, request: schemas.SavedPlaylistRequest) -> StoredPlaylist:
        owner = self._get_owner(request.listener)
        stored = repository.list_playlists(self._client.catalogue.db, owner)
        matches = [
            entry
            for entry in stored
            if entry.record.name == request.name and request.server in (None, entry.record.server)
        ]
        if not matches:
            names = [entry.record.name for entry in stored[:10]]
            detail = f"Tagaura has created no playlist called {request.name!r}."
            raise NotFoundError(detail, field="name", suggestions=names)
        if len(matches) > 1:
            raise InvalidError("Both servers have this playlist; give `server`.", field="server")
        return matches[0]


def _load_request(playlist: StoredPlaylist) -> schemas.PlaylistRequest:
    record = playlist.record
    identity = {"name": record.name, "listener": record.listener, "server": record.server}
    return parse_request(schemas.PlaylistRequest, record.request | identity)
