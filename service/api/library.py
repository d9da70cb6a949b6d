"""The status of the user's music library. A job of the kind `library` refreshes it."""

from __future__ import annotations

from tagaura.client import Tagaura
from tagaura.music_library.owned_artists import LibraryStatus, get_library_status

from ..access import Access
from ..routing import RouteTable

routes = RouteTable()


@routes.get("/api/v1/library", access=Access.OPERATOR)
def get_library(tagaura: Tagaura) -> LibraryStatus:
    """The music libraries that were read, and their artists that the index lacks."""
    return get_library_status(tagaura.catalogue, tagaura.get_snapshot())
