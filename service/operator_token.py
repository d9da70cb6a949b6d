"""The operator's token. The supervisor needs it, and imports neither Flask nor the engine."""

from __future__ import annotations

import secrets

from filelock import FileLock

from tagaura.core.data_directory import write_atomically
from tagaura.core.settings import Settings


def load_operator_token(settings: Settings) -> str:
    """Return the `token` setting, or else the data directory's token file, created on first use."""
    if token := settings.token:
        return token
    path = settings.data_directory.root / "token"
    with FileLock(settings.data_directory.get_lock_path("token")):
        if not path.exists() or not path.read_text().strip():
            write_atomically(path, secrets.token_urlsafe(32).encode())
    return path.read_text().strip()
