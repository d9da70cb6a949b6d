"""A listener's accounts on a music server and on ListenBrainz."""

from __future__ import annotations

from tagaura.client import Tagaura
from tagaura.errors import ForbiddenError
from tagaura.schemas import connections as schemas
from tagaura.schemas.listeners import ListenerRequest

from ..access import Access, get_caller
from ..outbound_limit import limit_outbound_requests
from ..routing import RouteTable

routes = RouteTable()


@routes.get("/api/v1/listener/connections", access=Access.LISTENER)
def get_connections(tagaura: Tagaura, request: ListenerRequest) -> schemas.Connections:
    """A listener's connected accounts and their status, without their credentials."""
    return tagaura.connections.list_connections(request.listener)


@routes.post("/api/v1/listener/connections", access=Access.LISTENER)
def post_connection(tagaura: Tagaura, request: schemas.NewConnectionRequest) -> schemas.Connections:
    """Connect a music server account, or start forwarding scrobbles to ListenBrainz."""
    if request.service != "listenbrainz" and not request.user and not get_caller().is_operator:
        raise ForbiddenError("Only the operator may omit `user`.", field="user")
    with limit_outbound_requests():
        return tagaura.connections.add(**dict(request))


@routes.post("/api/v1/listener/connections/sync", access=Access.LISTENER, status=202)
def post_sync(tagaura: Tagaura, request: schemas.ConnectionRequest) -> schemas.Connections:
    """Start reading play counts and stars, or retry forwarding, in the background."""
    return tagaura.connections.sync(request.listener, request.service, wait=False)


@routes.delete("/api/v1/listener/connections", access=Access.LISTENER)
def delete_connection(tagaura: Tagaura, request: schemas.ConnectionRequest) -> schemas.Connections:
    """Delete a connection and its credentials, and list those that are left."""
    return tagaura.connections.remove(request.listener, request.service)
