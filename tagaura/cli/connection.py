"""`tagaura connection`: a listener's accounts on a music server and on ListenBrainz."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

import click

from tagaura.cli.options import add_location_options, json_option, pass_client
from tagaura.cli.output import format_time, print_json, print_table

if TYPE_CHECKING:
    from tagaura.client import Tagaura
    from tagaura.schemas.connections import Connections

_listener_argument = click.argument("listener")
_service_argument = click.argument(
    "service", type=click.Choice(["subsonic", "jellyfin", "listenbrainz"])
)


@click.group()
@add_location_options
def connection() -> None:
    """Read a listener's play counts and stars, or forward their scrobbles to ListenBrainz."""


@connection.command("list")
@_listener_argument
@json_option
@pass_client
def list_connections(tagaura: Tagaura, listener: str, as_json: bool) -> None:
    """List a listener's connections."""
    _print_connections(tagaura.connections.list_connections(listener), as_json)


@connection.command("add")
@_listener_argument
@_service_argument
@click.option("--user", help="Their user name. Without it, the account in the settings is theirs.")
@json_option
@pass_client
def add_connection(
    tagaura: Tagaura, listener: str, service: str, user: str | None, as_json: bool
) -> None:
    """Connect an account. Its password or token is prompted for, or read from stdin."""
    secret = ""
    if user or service == "listenbrainz":
        secret = _read_secret("Token" if service == "listenbrainz" else "Password")
    tagaura.connections.add(listener, service, user=user, secret=secret)
    _print_connections(tagaura.connections.sync(listener, service), as_json)


@connection.command("sync")
@_listener_argument
@_service_argument
@json_option
@pass_client
def sync_connection(tagaura: Tagaura, listener: str, service: str, as_json: bool) -> None:
    """Read the play counts and stars now, or let the server retry forwarding now."""
    _print_connections(tagaura.connections.sync(listener, service), as_json)


@connection.command("remove")
@_listener_argument
@_service_argument
@json_option
@pass_client
def remove_connection(tagaura: Tagaura, listener: str, service: str, as_json: bool) -> None:
    """Delete a connection and its credentials."""
    _print_connections(tagaura.connections.remove(listener, service), as_json)


def _read_secret(prompt: str) -> str:
    if sys.stdin.isatty():
        return str(click.prompt(prompt, hide_input=True, err=True, default="", show_default=False))
    return sys.stdin.readline().rstrip("\r\n")


def _print_connections(response: Connections, as_json: bool) -> None:
    if as_json:
        return print_json(response)
    rows = [
        (
            row.service,
            row.user or "(settings)",
            format_time(row.last_success),
            row.queued,
            row.error,
        )
        for row in response.connections
    ]
    return print_table(("Service", "User", "Last success", "Queued", "Error"), rows)
