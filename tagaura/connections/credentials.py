"""Listeners' encrypted credentials, each of which is valid for one service URL."""

from __future__ import annotations

import sqlite3

from tagaura.catalogue.connection_repository import StoredConnection, find_connection
from tagaura.core.encryption import KEY_FILE_NAME, decrypt_text, encrypt_text
from tagaura.core.settings import Settings
from tagaura.core.settings.saved import remove_user_info
from tagaura.errors import InvalidError
from tagaura.music_servers.protocol import ServerAccount


def get_service_url(settings: Settings, service: str) -> str:
    """Return the URL without its user info, since it is stored in the catalogue and exported."""
    return remove_user_info(getattr(settings, f"{service}_url")).rstrip("/")


def encrypt_secret(settings: Settings, secret: str) -> str:
    return encrypt_text(settings.data_directory, secret)


def decrypt_secret(settings: Settings, connection: StoredConnection) -> str:
    """Return the connection's secret, unless the service's URL has changed since it was given."""
    if connection.url != get_service_url(settings, connection.service):
        cause = f"{connection.service}_url has changed since this account was connected"
    elif (secret := decrypt_text(settings.data_directory, connection.secret)) is not None:
        return secret
    else:
        cause = f"The credentials were encrypted with another {KEY_FILE_NAME}"
    raise InvalidError(f"{cause}; connect the account again.")


def load_server_account(
    settings: Settings, db: sqlite3.Connection, listener: int, service: str
) -> ServerAccount | None:
    """Return the listener's own account, or None if the account in the settings applies."""
    connection = find_connection(db, listener, service)
    if connection is None or not connection.secret:
        return None
    return ServerAccount(connection.user, decrypt_secret(settings, connection))
