"""Forwarding queued listens to a listener's ListenBrainz account, at least once each."""

from __future__ import annotations

import time
from collections.abc import Sequence

from msgspec import Raw, Struct, json

from tagaura.catalogue import connection_repository as repository
from tagaura.catalogue.connection_repository import (
    FORWARDING_SERVICE,
    QueuedListen,
    StoredConnection,
)
from tagaura.catalogue.database import Catalogue
from tagaura.core.settings import Settings
from tagaura.errors import InvalidError, TagauraError
from tagaura.http_client import HttpClient
from tagaura.http_responses import HttpResponse
from tagaura.music_servers.sessions import build_interactive_settings

from .credentials import decrypt_secret, get_service_url

_BATCH_SIZE = 100
#: A `playing_now` that has been queued for longer is no longer true, and is dropped.
_MAX_PLAYING_NOW_AGE_SECONDS = 60


class _TokenValidation(Struct):
    valid: bool
    user_name: str = ""


def fetch_user_name(settings: Settings, token: str) -> str:
    """Return the ListenBrainz user whom `token` belongs to, or raise `InvalidError`."""
    with _open_client(settings, token) as client:
        url = f"{get_service_url(settings, FORWARDING_SERVICE)}/validate-token"
        validation = client.fetch_json(url, _TokenValidation)
    if not validation.valid:
        raise InvalidError("ListenBrainz does not know this token.", field="secret")
    return validation.user_name


def forward_due_listens(settings: Settings, catalogue: Catalogue, now: float) -> None:
    """Send one batch for each listener who is due at `now`. A failed batch stays queued."""
    for connection in repository.list_due_forwarding(catalogue.db, now):
        client = None
        try:
            with _open_client(settings, decrypt_secret(settings, connection)) as client:
                error = _forward_batch(catalogue, client, connection)
        except TagauraError as failure:
            with catalogue.write_transaction() as db:
                repository.record_failure(db, connection, str(failure), _get_delay(client))
        else:
            with catalogue.write_transaction() as db:
                repository.record_success(db, connection, time.time() + _get_delay(client), error)


def _forward_batch(
    catalogue: Catalogue, client: HttpClient, connection: StoredConnection
) -> str | None:
    """Send the oldest listens, or else the `playing_now`. Return why any was rejected."""
    for is_playing_now in (False, True):
        if listens := repository.list_queued_listens(
            catalogue.db, connection.listener, _BATCH_SIZE, is_playing_now=is_playing_now
        ):
            return _send_listens(catalogue, client, connection.url, listens, is_playing_now)
    return None


def _send_listens(
    catalogue: Catalogue,
    client: HttpClient,
    base_url: str,
    listens: Sequence[QueuedListen],
    is_playing_now: bool,
) -> str | None:
    """Send and dequeue `listens`. A rejected batch is bisected, to drop only the invalid ones."""
    listen_type = "playing_now" if is_playing_now else "import" if listens[1:] else "single"
    payload, error = [Raw(row.listen) for row in listens], None
    if not is_playing_now or time.time() - listens[0].received < _MAX_PLAYING_NOW_AGE_SECONDS:
        error = client.fetch(
            f"{base_url}/submit-listens",
            _parse_rejection,
            data=json.encode({"listen_type": listen_type, "payload": payload}),
            headers={"Content-Type": "application/json"},
        )
    if error and (middle := len(listens) // 2):
        halves = (listens[:middle], listens[middle:])
        errors = [_send_listens(catalogue, client, base_url, half, False) for half in halves]
        return errors[0] or errors[1]
    with catalogue.write_transaction() as db:
        repository.delete_queued_listens(db, listens)
    return error


def _parse_rejection(response: HttpResponse) -> str | None:
    """Return None for ListenBrainz's acknowledgement, and its reason for a 400. Raise otherwise."""
    if response.status == 400:
        return f"ListenBrainz rejected a listen: {response.decode_json(str, 'error')[:200]}"
    response.parse_json(str, "status")
    return None


def _open_client(settings: Settings, token: str) -> HttpClient:
    return HttpClient(
        "ListenBrainz",
        build_interactive_settings(settings),
        requests_per_second=settings.listenbrainz_rate,
        headers={"Authorization": f"Token {token}"},
        credential_setting="the ListenBrainz token",
        secrets=[token],
    )


def _get_delay(client: HttpClient | None) -> float:
    """Return the seconds for which the rate limit or ListenBrainz's headers forbid a request."""
    return max(client.next_request_time - time.monotonic(), 0) if client else 0
