"""Opening a session with the configured Subsonic or Jellyfin server."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import contextmanager

from tagaura.core.settings import Settings
from tagaura.errors import InvalidError
from tagaura.http_client import HttpClient

from .jellyfin import JellyfinServer, build_auth_headers
from .protocol import MusicServer, ServerAccount
from .subsonic import SubsonicServer
from .subsonic_api import SubsonicApi

#: An interactive session may last this many times `interactive_timeout`.
_TIMEOUTS_PER_SESSION = 6


def list_track_servers(settings: Settings) -> list[str]:
    """Return the names of the configured servers that hold tracks, in order of preference."""
    return [name for name in ("subsonic", "jellyfin") if getattr(settings, f"{name}_url")]


def require_track_server(settings: Settings, name: str) -> None:
    if name not in list_track_servers(settings):
        raise InvalidError(f"{name.title()} is not configured: set {name}_url.", field="server")


def build_interactive_settings(settings: Settings) -> Settings:
    """Return `settings` with a short timeout and no retries, which could repeat a write."""
    timeout = settings.interactive_timeout
    return settings.with_values(http_retries=0, http_timeout=timeout, http_max_wait=timeout)


@contextmanager
def open_music_server(
    settings: Settings, name: str, account: ServerAccount | None = None, *, interactive: bool = True
) -> Iterator[MusicServer]:
    """Yield a session as `account`, or with the credentials in `settings` if it is None."""
    require_track_server(settings, name)
    time_limit, headers = math.inf, dict[str, str]()
    if interactive:
        settings = build_interactive_settings(settings)
        time_limit = _TIMEOUTS_PER_SESSION * settings.interactive_timeout
    credential_setting = "subsonic_user and subsonic_password, or subsonic_key"
    if name == "jellyfin":
        if not (token := account.secret if account else settings.jellyfin_key):
            raise InvalidError("Jellyfin: set jellyfin_key to an API key from its dashboard")
        headers, credential_setting = build_auth_headers(token), "jellyfin_key"
    with HttpClient(
        name.title(),
        settings,
        headers=headers,
        credential_setting="the listener's connected account" if account else credential_setting,
        time_limit=time_limit,
    ) as client:
        if name == "jellyfin":
            yield JellyfinServer(client, settings, account)
        else:
            yield SubsonicServer(SubsonicApi(client, settings, account))
