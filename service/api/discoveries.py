"""A listener's weekly list, and its private Atom feed."""

from __future__ import annotations

from typing import Annotated

import flask
from pydantic import Field

from tagaura.client import Tagaura
from tagaura.schemas import discoveries as schemas
from tagaura.schemas.listeners import ListenerRequest
from tagaura.schemas.requests import FieldAccess, Name, RequestModel

from ..access import Access
from ..openapi import describe_responses
from ..routing import RouteTable

routes = RouteTable()

_ATOM_MEDIA_TYPE = "application/atom+xml"


class FeedRequest(RequestModel):
    link: Annotated[Name, FieldAccess.SECRET] = Field(description="The feed's secret.")


@routes.get("/api/v1/listener/discoveries", access=Access.LISTENER)
def get_discoveries(tagaura: Tagaura, request: ListenerRequest) -> schemas.Discoveries:
    """This week's new artists for a listener. The list stays the same until Monday."""
    return tagaura.discoveries.show(request.listener)


@routes.post("/api/v1/listener/discoveries/feedback", access=Access.LISTENER)
def post_feedback(
    tagaura: Tagaura, request: schemas.DiscoveryFeedbackRequest
) -> schemas.Discoveries:
    """Set or take back the feedback on a listed artist. It shapes the next lists."""
    return tagaura.discoveries.set_feedback(**dict(request))


@routes.get("/api/v1/listener/feed", access=Access.LISTENER)
def get_feed_status(tagaura: Tagaura, request: ListenerRequest) -> schemas.DiscoveryFeed:
    """Whether a listener's Atom feed has a URL that works."""
    return tagaura.discoveries.show_feed(request.listener)


@routes.post("/api/v1/listener/feed", access=Access.LISTENER, status=201)
def post_feed(tagaura: Tagaura, request: ListenerRequest) -> schemas.DiscoveryFeed:
    """Create the private URL of a listener's Atom feed, which revokes the previous one."""
    return tagaura.discoveries.create_feed(request.listener, flask.request.root_url)


@routes.delete("/api/v1/listener/feed", access=Access.LISTENER)
def delete_feed(tagaura: Tagaura, request: ListenerRequest) -> schemas.DiscoveryFeed:
    """Revoke the URL of a listener's Atom feed."""
    return tagaura.discoveries.revoke_feed(request.listener)


@routes.get(
    "/feed", access=Access.OPEN, openapi=describe_responses({_ATOM_MEDIA_TYPE: {"type": "string"}})
)
def get_feed(tagaura: Tagaura, request: FeedRequest) -> flask.Response:
    """The last four weekly lists, as an Atom feed."""
    document = tagaura.discoveries.render_feed(request.link, flask.request.root_url)
    return flask.Response(
        document, mimetype=_ATOM_MEDIA_TYPE, headers={"Referrer-Policy": "no-referrer"}
    )
