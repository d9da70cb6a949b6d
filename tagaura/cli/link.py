"""`tagaura link`: secret URLs that give read-only access to a list."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any

import click

from tagaura.cli.options import add_location_options, json_option, pass_client, resolve_root_url
from tagaura.cli.output import format_date, print_json, print_stderr, print_stdout, print_table
from tagaura.cli.query_options import ranking_options, steering_options
from tagaura.schemas.weighted_options import to_request_options

if TYPE_CHECKING:
    from tagaura.client import Tagaura


@click.group()
@add_location_options
def link() -> None:
    """Make and revoke private, read-only list links for Lidarr."""


@link.command()
@click.option("--cloud", metavar="NAME", help="A saved cloud to steer by.")
@click.option("--server", metavar="URL", help="Tagaura's address, as Lidarr reaches it.")
@steering_options
@ranking_options
@pass_client
def add(tagaura: Tagaura, server: str | None, as_json: bool, **options: Any) -> None:
    """Make a link to a listener's recommendations, a saved cloud or a steered list."""
    from tagaura.mbid_lists.access_links import create_link
    from tagaura.mbid_lists.ranking import ListQuery
    from tagaura.schemas.requests import parse_request

    options["artist"] = options.pop("like")
    query = parse_request(ListQuery, to_request_options(options))
    new_link = create_link(tagaura, query, resolve_root_url(tagaura.settings, server))
    if as_json:
        print_json(new_link)
    else:
        print_stdout(new_link.url)
        print_stderr(f"This is link {new_link.id}. Its address cannot be shown again.")


@link.command("list")
@json_option
@pass_client
def list_(tagaura: Tagaura, as_json: bool) -> None:
    """The links, without their secrets."""
    from tagaura.mbid_lists.access_links import list_links

    response = list_links(tagaura.catalogue)
    if as_json:
        return print_json(response)
    rows = [
        (
            list_link.id,
            format_date(list_link.created),
            json.dumps(list_link.query, ensure_ascii=False),
        )
        for list_link in response.links
    ]
    return print_table(("Link", "Made", "Query"), rows)


@link.command()
@click.argument("number", type=int)
@pass_client
def revoke(tagaura: Tagaura, number: int) -> None:
    """End a link at once."""
    from tagaura.mbid_lists.access_links import revoke_link

    revoke_link(tagaura.catalogue, number)
    print_stdout(f"Revoked link {number}.")
