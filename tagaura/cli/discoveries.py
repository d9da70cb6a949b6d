"""`tagaura discoveries`: a listener's weekly list."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from tagaura.cli.options import add_location_options, json_option, pass_client, resolve_root_url
from tagaura.cli.output import print_json, print_stderr, print_stdout, print_table

if TYPE_CHECKING:
    from tagaura.client import Tagaura
    from tagaura.schemas.discoveries import Discoveries


@click.group()
@add_location_options
def discoveries() -> None:
    """Show and rate a listener's new artists of this week, and manage their feed."""


@discoveries.command("show")
@click.argument("listener")
@json_option
@pass_client
def show_discoveries(tagaura: Tagaura, listener: str, as_json: bool) -> None:
    """Show this week's list."""
    _print_discoveries(tagaura.discoveries.show(listener), as_json)


@discoveries.command("rate")
@click.argument("listener")
@click.argument("artist")
@click.argument("feedback", type=click.Choice(["like", "known", "dislike", "none"]))
@json_option
@pass_client
def rate_artist(tagaura: Tagaura, listener: str, artist: str, feedback: str, as_json: bool) -> None:
    """Give feedback on a listed artist; `none` takes it back."""
    response = tagaura.discoveries.set_feedback(
        listener, artist, None if feedback == "none" else feedback
    )
    _print_discoveries(response, as_json)


@discoveries.command("feed")
@click.argument("listener")
@click.option("--server", metavar="URL", help="Tagaura's address, as the feed reader reaches it.")
@click.option("--revoke", is_flag=True, help="Revoke the feed's URL, and create no other.")
@pass_client
def manage_feed(tagaura: Tagaura, listener: str, server: str | None, revoke: bool) -> None:
    """Print a new private URL of the Atom feed, which revokes the previous one."""
    if revoke:
        tagaura.discoveries.revoke_feed(listener)
        return print_stdout("Revoked the feed.")
    feed = tagaura.discoveries.create_feed(listener, resolve_root_url(tagaura.settings, server))
    print_stdout(str(feed.url))
    return print_stderr("This address cannot be shown again.")


def _print_discoveries(response: Discoveries, as_json: bool) -> None:
    if as_json:
        return print_json(response)
    rows = [(row.name, row.taste, row.feedback, row.sentence) for row in response.results]
    if rows:
        print_table(("Artist", "Taste", "Feedback", "Why"), rows)
    return print_stderr(" ".join([f"The week of {response.week}.", *response.notes]))
