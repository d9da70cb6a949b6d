"""`tagaura library`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from tagaura.cli.options import add_location_options, json_option, pass_client, pass_settings
from tagaura.cli.output import format_time, print_json, print_stdout, print_table

if TYPE_CHECKING:
    from tagaura.client import Tagaura
    from tagaura.core.settings import Settings

_SERVER_CHOICE = click.Choice(["subsonic", "jellyfin", "lidarr"])


@click.group(invoke_without_command=True)
@json_option
@add_location_options
@click.pass_context
def library(context: click.Context, as_json: bool) -> None:
    """Read the music that you own from a Subsonic server, Jellyfin or Lidarr."""
    if context.invoked_subcommand is None:
        context.invoke(status, as_json=as_json)


@library.command()
@click.option("--unmatched", is_flag=True, help="List the artists that the index lacks.")
@json_option
@pass_client
def status(tagaura: Tagaura, unmatched: bool, as_json: bool) -> None:
    """What was read, and how much of it the index knows."""
    from tagaura.music_library.owned_artists import NO_LIBRARY_MESSAGE, get_library_status

    library_status = get_library_status(tagaura.catalogue, tagaura.get_snapshot())
    if as_json:
        print_json(library_status)
    elif not library_status.libraries:
        print_stdout(NO_LIBRARY_MESSAGE)
    elif unmatched:
        for name in library_status.unmatched:
            print_stdout(name)
    else:
        rows = [
            (
                entry.name,
                f"{entry.artists:,}",
                format_time(entry.refreshed),
            )
            for entry in library_status.libraries
        ]
        print_table(("Library", "Artists", "Read"), rows)
        print_stdout(f"\nThe index has {library_status.owned:,} of your artists.")
        if library_status.unmatched:
            print_stdout(
                f"It lacks {len(library_status.unmatched):,}; `tagaura crawl --library` finds them."
            )


@library.command()
@click.argument("server", type=_SERVER_CHOICE, required=False)
@json_option
@pass_settings
def refresh(settings: Settings, server: str | None, as_json: bool) -> None:
    """Read every library in the settings, or one."""
    from tagaura.music_library.refresh import refresh_libraries

    result = refresh_libraries(settings, server)
    if as_json:
        print_json(result)
    elif result.artists:
        print_stdout(result.format_summary())
    if result.problems:
        raise click.ClickException(" ".join(result.problems))


@library.command()
@click.argument("server", type=_SERVER_CHOICE)
@pass_client
def forget(tagaura: Tagaura, server: str) -> None:
    """Drop what was read from a server."""
    from tagaura.music_library.repository import delete_library

    delete_library(tagaura.catalogue, server)
    print_stdout(f"Forgot the {server} library.")
