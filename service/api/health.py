"""Health, readiness and status."""

from __future__ import annotations

from flask import Response, current_app
from msgspec import Struct

from tagaura.client import Tagaura
from tagaura.engine.lookups import list_artists
from tagaura.schemas.requests import ArtistListRequest
from tagaura.status import IndexStatus, Status, build_index_status, build_status

from ..access import Access
from ..metrics import CONTENT_TYPE
from ..openapi import describe_responses
from ..routing import RouteTable

routes = RouteTable()


class Health(Struct):
    status: str


@routes.get("/healthz", access=Access.OPEN)
def get_health(tagaura: Tagaura) -> Health:
    """The process is alive."""
    return Health("ok")


@routes.get("/readyz", access=Access.OPEN)
def get_readiness(tagaura: Tagaura) -> Health:
    """There is an index, and it answers. Otherwise 503."""
    list_artists(tagaura.get_snapshot(), ArtistListRequest(limit=1))
    return Health("ready")


@routes.get("/metrics", openapi=describe_responses({"text/plain": {"type": "string"}}))
def get_metrics(tagaura: Tagaura) -> Response:
    """Prometheus metrics, summed over the workers."""
    return Response(current_app.extensions["metrics"].render_text(), content_type=CONTENT_TYPE)


@routes.get("/api/v1/index")
def get_index(tagaura: Tagaura) -> IndexStatus:
    """The generation that serves: its size, its fields, and whether it is the starter's."""
    return build_index_status(tagaura.get_snapshot().manifest)


@routes.get("/api/v1/status", access=Access.OPERATOR)
def get_status(tagaura: Tagaura) -> Status:
    """The catalogue's statistics, its sources and likely duplicates, and the index."""
    return build_status(tagaura.catalogue, tagaura.get_snapshot().manifest)
