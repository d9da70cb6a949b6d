"""Tagaura: a music-artist recommender in which the explanation is the score."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, overload

if TYPE_CHECKING:
    from tagaura.client import Tagaura
    from tagaura.remote.client import RemoteTagaura

__version__ = "0.2.0"


@overload
def open(folder: os.PathLike[str] | None = None, *, token: str | None = None) -> Tagaura: ...
@overload
def open(
    folder: str, *, token: str | None = None, timeout: float = 60
) -> Tagaura | RemoteTagaura: ...
def open(
    folder: str | os.PathLike[str] | None = None, *, token: str | None = None, timeout: float = 60
) -> Tagaura | RemoteTagaura:
    """Open the data directory `folder`, by default the command line's, or the server at a URL.

    `token` and `timeout`, the seconds to wait for each response, apply only to a server.
    """
    if isinstance(folder, str) and folder.lower().startswith(("http://", "https://")):
        from tagaura.remote.client import RemoteTagaura

        return RemoteTagaura(folder, token, timeout)
    from tagaura.client import Tagaura
    from tagaura.core.settings import Settings

    return Tagaura(Settings.load(folder))
