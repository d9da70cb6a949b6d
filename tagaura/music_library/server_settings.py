"""The supported music servers, and which of them are configured."""

from __future__ import annotations

from tagaura.core.settings import Settings

SERVER_NAMES = ("subsonic", "jellyfin", "lidarr")


def get_configured_servers(settings: Settings) -> list[str]:
    """Return the names of the servers whose `<name>_url` setting is not empty."""
    return [name for name in SERVER_NAMES if getattr(settings, f"{name}_url")]
