"""Playlists on the user's music server, and as M3U."""

from __future__ import annotations

from tagaura.client import Tagaura
from tagaura.schemas import playlists as schemas

from ..access import Access, get_caller
from ..outbound_limit import limit_outbound_requests
from ..routing import RouteTable

routes = RouteTable()


@routes.post("/api/v1/playlists", access=Access.LISTENER)
def post_playlist(tagaura: Tagaura, request: schemas.PlaylistRequest) -> schemas.Playlist:
    """Save a ranking as a playlist of owned tracks on the music server.

    Only a playlist that Tagaura created under this name for this listener is replaced. A listener
    who has not connected an account on that server is answered 403.
    """
    with limit_outbound_requests():
        return tagaura.playlists.save_playlist(request, is_operator=get_caller().is_operator)


@routes.post("/api/v1/playlists/m3u", access=Access.LISTENER)
def post_m3u(tagaura: Tagaura, request: schemas.PlaylistRequest) -> schemas.M3uPlaylist:
    """A ranking as an M3U playlist of owned tracks. Nothing is saved."""
    with limit_outbound_requests():
        return tagaura.playlists.export_playlist(request)


@routes.get("/api/v1/playlists", access=Access.LISTENER)
def get_playlists(tagaura: Tagaura, request: schemas.PlaylistListRequest) -> schemas.SavedPlaylists:
    """The playlists that Tagaura created for a listener, or for the operator."""
    return tagaura.playlists.list_playlists(request.listener)


@routes.post("/api/v1/playlists/refresh", access=Access.LISTENER)
def post_refresh(tagaura: Tagaura, request: schemas.SavedPlaylistRequest) -> schemas.Playlist:
    """Rebuild a saved playlist now."""
    with limit_outbound_requests():
        return tagaura.playlists.refresh_playlist(request, is_operator=get_caller().is_operator)


@routes.delete("/api/v1/playlists", access=Access.LISTENER)
def delete_playlist(
    tagaura: Tagaura, request: schemas.DeletePlaylistRequest
) -> schemas.SavedPlaylists:
    """Delete a playlist that Tagaura created, and list those that are left."""
    with limit_outbound_requests():
        return tagaura.playlists.delete(**dict(request))
