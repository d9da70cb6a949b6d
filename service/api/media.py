"""Artists' photos, and adding artists to Lidarr."""

from __future__ import annotations

from tagaura.client import Tagaura
from tagaura.schemas import media as schemas

from ..access import Access, get_caller
from ..outbound_limit import limit_outbound_requests
from ..routing import RouteTable

routes = RouteTable()


@routes.get("/api/v1/artist/photo")
def get_photo(tagaura: Tagaura, request: schemas.SingleArtistRequest) -> schemas.ArtistPhoto:
    """An artist's photo and its credit. Only a signed-in caller gets a music server's photos."""
    return tagaura.photos.get(request.artist, include_library=get_caller().is_signed_in)


@routes.get("/api/v1/lidarr/artists", access=Access.SIGNED_IN)
def get_statuses(tagaura: Tagaura, request: schemas.LidarrStatusRequest) -> schemas.LidarrStatuses:
    """Whether each artist is owned or monitored, as of the last library refresh."""
    return tagaura.lidarr.get_statuses(request.artist, _get_caller_name())


@routes.post("/api/v1/lidarr/artists", access=Access.SIGNED_IN)
def post_artist(tagaura: Tagaura, request: schemas.SingleArtistRequest) -> schemas.LidarrStatus:
    """Add an artist to Lidarr. The operator and the listeners in `lidarr_listeners` may."""
    with limit_outbound_requests():
        return tagaura.lidarr.add(request.artist, _get_caller_name())


@routes.get("/api/v1/lidarr/options", access=Access.OPERATOR)
def get_options(tagaura: Tagaura) -> schemas.LidarrOptions:
    """Lidarr's root directories and profiles."""
    with limit_outbound_requests():
        return tagaura.lidarr.fetch_options()


def _get_caller_name() -> str | None:
    caller = get_caller()
    return None if caller.is_operator else caller.listener or ""
