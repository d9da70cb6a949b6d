"""Receiving scrobbles, and connecting a listener's accounts on other services."""

from __future__ import annotations

from contextlib import suppress
from urllib.parse import urlsplit

from filelock import FileLock, Timeout
from msgspec.structs import replace

from tagaura.catalogue import connection_repository as repository
from tagaura.catalogue.connection_repository import FORWARDING_SERVICE, StoredConnection
from tagaura.catalogue.listener_repository import require_listener
from tagaura.catalogue.live_plays import apply_play_changes, compute_play_changes
from tagaura.catalogue.playlist_repository import end_schedules
from tagaura.client_protocol import LocalClient
from tagaura.core.settings import Settings
from tagaura.errors import InvalidError, NotFoundError, UnavailableError
from tagaura.http_responses import RefusedError
from tagaura.music_servers.jellyfin import fetch_access_token
from tagaura.music_servers.protocol import ServerAccount
from tagaura.music_servers.sessions import (
    build_interactive_settings,
    list_track_servers,
    open_music_server,
    require_track_server,
)
from tagaura.schemas import connections as schemas
from tagaura.schemas.requests import parse_request

from .credentials import encrypt_secret, get_service_url
from .forwarding import fetch_user_name
from .listens import SOURCE_PREFIX, Submission, parse_submission
from .synchronisation import synchronise_connection

_MAX_STORE_ATTEMPTS = 3
_SCROBBLE_LOCK_TIMEOUT_SECONDS = 2


class ConnectionApi:
    """`tagaura.open(...).connections`. Keyword arguments are the HTTP options."""

    def __init__(self, client: LocalClient) -> None:
        self._client = client

    def list_connections(self, listener: str) -> schemas.Connections:
        """List a listener's connections, without their secrets."""
        settings = self._client.settings
        with self._client.catalogue.read_transaction() as db:
            key, name, *_ = require_listener(db, listener)
            connections = repository.describe_connections(db, key)
        hosts = {
            service: urlsplit(get_service_url(settings, service)).hostname or ""
            for service in (*list_track_servers(settings), FORWARDING_SERVICE)
        }
        return schemas.Connections(name, connections, hosts)

    def add(
        self, listener: str, service: str, *, user: str | None = None, secret: str = ""
    ) -> schemas.Connections:
        """Verify credentials with their service, and store them encrypted, replacing any others."""
        values = {"listener": listener, "service": service, "user": user, "secret": secret}
        request = parse_request(schemas.NewConnectionRequest, values)
        settings, catalogue = self._client.settings, self._client.catalogue
        require_listener(catalogue.db, request.listener)
        try:
            account = _verify_credentials(settings, request)
        except RefusedError as error:
            raise InvalidError(str(error), field="secret") from None
        stored = (account.user, encrypt_secret(settings, account.secret)) if account else ("", "")
        url = get_service_url(settings, service)
        with catalogue.write_transaction() as db:
            key = require_listener(db, request.listener).key
            repository.put_connection(db, StoredConnection(key, service, url, *stored))
        return self.list_connections(listener)

    def remove(self, listener: str, service: str) -> schemas.Connections:
        """Delete a connection and its credentials. The plays that were read from it remain.

        The listener's playlist schedules there end, since they would use the operator's account.
        """
        with self._client.catalogue.write_transaction() as db:
            connection = self._require_connection(listener, service)
            repository.delete_connection(db, connection)
            error = "The account was disconnected, so this playlist's schedule has ended."
            end_schedules(db, connection.listener, service, error)
        return self.list_connections(listener)

    def sync(self, listener: str, service: str, *, wait: bool = True) -> schemas.Connections:
        """Read a music server's play counts and stars now, or unless `wait`, in the background.

        For ListenBrainz, make the queued listens due now.
        """
        connection = self._require_connection(listener, service)
        if wait and service != FORWARDING_SERVICE:
            synchronise_connection(self._client, connection)
        else:
            with self._client.catalogue.write_transaction() as db:
                repository.mark_due(db, connection)
        return self.list_connections(listener)

    def submit_listens(self, listener: str, body: bytes) -> int:
        """Store a `submit-listens` body durably, and queue it for forwarding in one transaction.

        Return the number of plays that no source had reported before.
        """
        submission = parse_submission(body)
        key = require_listener(self._client.catalogue.db, listener).key
        lock = FileLock(self._client.settings.data_directory.get_lock_path(f"scrobbles-{key}"))
        with suppress(Timeout), lock.acquire(_SCROBBLE_LOCK_TIMEOUT_SECONDS, poll_interval=0.002):
            for _ in range(_MAX_STORE_ATTEMPTS):
                if (new_play_count := self._store_submission(listener, submission)) is not None:
                    return new_play_count
        raise UnavailableError("Other plays of this listener are being stored; try again shortly.")

    def _store_submission(self, listener: str, submission: Submission) -> int | None:
        """Return the number of new plays, or None if a concurrent change prevented storing them."""
        catalogue = self._client.catalogue
        with catalogue.write_transaction() as db:
            key = require_listener(db, listener).key
            sources = repository.register_sources(
                db, key, (play.source for play in submission.plays)
            )
        plays = [
            play if play.source in sources else replace(play, source=SOURCE_PREFIX)
            for play in submission.plays
        ]
        with catalogue.read_transaction() as db:
            changes = compute_play_changes(db, key, plays)
        with catalogue.write_transaction() as db:
            if require_listener(db, listener).key != key or not apply_play_changes(db, changes):
                return None
            if repository.find_connection(db, key, FORWARDING_SERVICE):
                is_playing_now = submission.listen_type == "playing_now"
                repository.enqueue_listens(
                    db, key, submission.listens, is_playing_now=is_playing_now
                )
        return changes.new_play_count

    def _require_connection(self, listener: str, service: str) -> StoredConnection:
        request = parse_request(
            schemas.ConnectionRequest, {"listener": listener, "service": service}
        )
        db = self._client.catalogue.db
        key = require_listener(db, request.listener).key
        if connection := repository.find_connection(db, key, request.service):
            return connection
        raise NotFoundError(f"This listener has not connected {service}.", field="service")


def _verify_credentials(
    settings: Settings, request: schemas.NewConnectionRequest
) -> ServerAccount | None:
    """Return the account to store, or None for the account in the settings."""
    secret = request.secret
    if request.service == FORWARDING_SERVICE:
        if not (token := secret.strip()):
            raise InvalidError("`secret` must be a ListenBrainz user token.", field="secret")
        return ServerAccount(fetch_user_name(settings, token), token)
    require_track_server(settings, request.service)
    if secret and not request.user:
        raise InvalidError("A password needs its `user`.", field="user")
    if request.user and request.service == "jellyfin":  # whose users may have no password
        secret = fetch_access_token(build_interactive_settings(settings), request.user, secret)
    elif request.user and not secret:
        raise InvalidError("`secret` must be the password of `user`.", field="secret")
    account = ServerAccount(request.user, secret) if request.user else None
    with open_music_server(settings, request.service, account) as server:
        server.fetch_starred_artists()
    return account
