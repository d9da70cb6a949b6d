"""`tagaura playlist` and `tagaura playlists`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tagaura.cli.options import add_location_options, json_option, pass_client
from tagaura.cli.output import format_time, print_json, print_stderr, print_stdout, print_table
from tagaura.cli.query_options import ranking_options, steering_options
from tagaura.schemas.weighted_options import to_request_options

if TYPE_CHECKING:
    from tagaura.client import Tagaura
    from tagaura.schemas.playlists import Playlist

_listener_option = click.option("--listener", metavar="NAME", help="The playlist's owner.")
_server_option = click.option("--server", help="`subsonic` or `jellyfin`, if both are configured.")


@click.command()
@click.argument("name")
@click.option("--m3u", type=click.Path(dir_okay=False, path_type=Path), help="Write this file.")
@click.option("--tracks", type=int, help="The maximum number of tracks (50).")
@click.option("--refresh-hours", type=float, help="Rebuild it at this interval.")
@click.option("--ranking", help="`steer` or `recommend`.")
@_server_option
@steering_options
@ranking_options
@pass_client
def playlist(tagaura: Tagaura, name: str, m3u: Path | None, as_json: bool, **options: Any) -> None:
    """Save a ranking as the playlist NAME on your music server, or write it as an M3U file."""
    if m3u:
        response = tagaura.playlists.export(name, **to_request_options(options))
        m3u.write_text(response.m3u, encoding="utf-8")
        _print_playlist(response, as_json, f"to {m3u}")
    else:
        _print_playlist(tagaura.playlists.save(name, **to_request_options(options)), as_json)


@click.group()
@add_location_options
def playlists() -> None:
    """List, refresh and delete the playlists that Tagaura created."""


@playlists.command("list")
@_listener_option
@json_option
@pass_client
def list_playlists(tagaura: Tagaura, listener: str | None, as_json: bool) -> None:
    """List a listener's playlists, or the operator's."""
    response = tagaura.playlists.list_playlists(listener)
    if as_json:
        return print_json(response)
    rows = [
        (
            entry.name,
            entry.server,
            entry.track_count,
            format_time(entry.saved),
            format_time(entry.next_run),
            entry.error,
        )
        for entry in response.playlists
    ]
    return print_table(("Playlist", "Server", "Tracks", "Saved", "Next refresh", "Error"), rows)


@playlists.command("refresh")
@click.argument("name")
@_listener_option
@_server_option
@json_option
@pass_client
def refresh_playlist(tagaura: Tagaura, name: str, as_json: bool, **options: Any) -> None:
    """Rebuild a playlist now."""
    _print_playlist(tagaura.playlists.refresh(name, **options), as_json)


@playlists.command("delete")
@click.argument("name")
@click.option("--keep", is_flag=True, help="Leave it on the music server, unmanaged.")
@_listener_option
@_server_option
@pass_client
def delete_playlist(tagaura: Tagaura, name: str, **options: Any) -> None:
    """Delete a playlist, also from the music server."""
    tagaura.playlists.delete(name, **options)
    print_stdout(f"{'Stopped managing' if options['keep'] else 'Deleted'} {name!r}.")


def _print_playlist(response: Playlist, as_json: bool, destination: str | None = None) -> None:
    if as_json:
        return print_json(response)
    rows = [
        (position, track.artist, track.title, track.album)
        for position, track in enumerate(response.tracks, 1)
    ]
    print_table(("#", "Artist", "Track", "Album"), rows)
    destination = destination or f"on the {response.server.title()} server"
    return print_stderr(f"Saved {response.name!r} {destination}.")
