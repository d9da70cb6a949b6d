"""Lidarr's Custom List, and the private links for lists that would need the token."""

from __future__ import annotations

from typing import Annotated

import flask
from msgspec import Struct
from pydantic import Field

from tagaura.client import Tagaura
from tagaura.errors import InvalidError, NotFoundError
from tagaura.mbid_lists import access_links
from tagaura.mbid_lists.ranking import ListQuery, rank_mbids
from tagaura.schemas.requests import FieldAccess, Name

from ..access import Access
from ..routing import RouteTable

routes = RouteTable()


class LidarrRequest(ListQuery):
    link: Annotated[Name | None, FieldAccess.SECRET] = Field(
        None, description="A private link's secret, with no other option."
    )


class LidarrArtist(Struct, rename="pascal"):
    """Lidarr reads only the id."""

    music_brainz_id: str
    artist_name: str


@routes.get("/lidarr", cacheable=True)
def get_lidarr(tagaura: Tagaura, request: LidarrRequest) -> list[LidarrArtist]:
    """A ranking as a Lidarr Custom List. 503 while no artist has an MBID."""
    if not request.link:
        return _build_lidarr_list(tagaura, request)
    if request.model_fields_set != {"link"}:
        raise InvalidError("A link takes no other option.", field="link")
    query = access_links.get_link_query(tagaura.catalogue, request.link)
    try:
        return _build_lidarr_list(tagaura, query)
    except (InvalidError, NotFoundError):
        # The original message would disclose listener or cloud names to the link's holder.
        raise NotFoundError(
            "Something that this link's list needs is gone; `tagaura link list` shows its query."
        ) from None


@routes.post("/api/v1/links", access=Access.OPERATOR, status=201)
def post_link(tagaura: Tagaura, request: ListQuery) -> access_links.NewListLink:
    """Make a read-only link to one list, for a program that cannot send the token."""
    return access_links.create_link(tagaura, request, flask.request.root_url)


@routes.get("/api/v1/links", access=Access.OPERATOR)
def get_links(tagaura: Tagaura) -> access_links.ListLinks:
    """The links, without their secrets."""
    return access_links.list_links(tagaura.catalogue)


@routes.delete("/api/v1/links/<int:link>", access=Access.OPERATOR)
def delete_link(tagaura: Tagaura, link: int) -> access_links.ListLinks:
    """Revoke a link, and list those that are left."""
    return access_links.revoke_link(tagaura.catalogue, link)


def _build_lidarr_list(tagaura: Tagaura, query: ListQuery) -> list[LidarrArtist]:
    return [LidarrArtist(result.mbid, result.name) for result in rank_mbids(tagaura, query)]
