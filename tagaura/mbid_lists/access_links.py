"""Private links: capability URLs whose secret grants read access to one list."""

from __future__ import annotations

import secrets

from msgspec import Struct

from tagaura.accounts.tokens import hash_secret
from tagaura.catalogue.database import Catalogue
from tagaura.client import Tagaura
from tagaura.errors import NotFoundError, UnauthorizedError
from tagaura.schemas.requests import parse_request

from . import repository
from .ranking import ListQuery, rank_mbids
from .repository import ListLink


class NewListLink(ListLink, frozen=True):
    """`url` holds the secret, which cannot be shown again."""

    url: str


class ListLinks(Struct, frozen=True):
    links: list[ListLink]


def create_link(tagaura: Tagaura, query: ListQuery, root_url: str) -> NewListLink:
    """Run `query` once to validate it, and store it. `root_url` ends in a slash."""
    rank_mbids(tagaura, query)
    secret = secrets.token_urlsafe(24)
    query_json = query.model_dump_json(exclude_unset=True, exclude_none=True, exclude={"listener"})
    digest = hash_secret(secret)
    link = repository.insert_link(tagaura.catalogue, digest, query.listener, query_json)
    return NewListLink(link.id, link.created, link.query, f"{root_url}lidarr?link={secret}")


def list_links(catalogue: Catalogue) -> ListLinks:
    return ListLinks(repository.read_links(catalogue))


def revoke_link(catalogue: Catalogue, link_id: int | str) -> ListLinks:
    """Delete a link, and return the remaining ones."""
    if not repository.delete_link(catalogue, link_id):
        raise NotFoundError("There is no link with that number.", suggestions=[])
    return list_links(catalogue)


def get_link_query(catalogue: Catalogue, secret: str) -> ListQuery:
    """Return the query that `secret` grants access to, or raise `UnauthorizedError`."""
    if not (links := repository.read_links(catalogue, hash_secret(secret))):
        raise UnauthorizedError("This link is unknown, or has been revoked.")
    return parse_request(ListQuery, links[0].query)
