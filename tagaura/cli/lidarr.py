"""`tagaura lidarr`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from tagaura.cli.options import add_location_options, json_option, pass_client
from tagaura.cli.output import print_json, print_stdout, print_table

if TYPE_CHECKING:
    from tagaura.client import Tagaura


@click.group()
@add_location_options
def lidarr() -> None:
    """Add an artist to Lidarr, or show whether artists are monitored or owned."""


@lidarr.command("add")
@click.argument("artist")
@json_option
@pass_client
def add_artist(tagaura: Tagaura, artist: str, as_json: bool) -> None:
    """Add ARTIST with the profiles and root directory in the settings."""
    status = tagaura.lidarr.add(artist)
    print_json(status) if as_json else print_stdout(f"{status.name} is {status.state}.")


@lidarr.command("status")
@click.argument("artists", nargs=-1, required=True)
@json_option
@pass_client
def show_status(tagaura: Tagaura, artists: tuple[str, ...], as_json: bool) -> None:
    """Show each artist's state as of the last library refresh."""
    response = tagaura.lidarr.get_statuses(artists)
    rows = [(status.name, status.mbid, status.state) for status in response.results]
    print_json(response) if as_json else print_table(("Artist", "MBID", "State"), rows)
