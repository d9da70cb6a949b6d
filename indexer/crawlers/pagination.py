"""The page type shared by the services' charts and tag lists."""

from __future__ import annotations

from msgspec import Struct

from tagaura.domain.artist_names import ArtistRef


class ArtistListPage(Struct, frozen=True, omit_defaults=True):
    """One page of a ranked artist list. `warning` says why a list ends before its last artist."""

    refs: list[ArtistRef]
    is_last: bool
    warning: str = ""
