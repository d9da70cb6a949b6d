"""`tagaura listener names` and `tagaura listener name`: the names in a listener's history."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import click

from tagaura.cli.options import json_option, pass_client
from tagaura.cli.output import print_json, print_stdout, print_table
from tagaura.cli.query_options import page_options
from tagaura.schemas.weighted_options import to_request_options

if TYPE_CHECKING:
    from tagaura.client import Tagaura
    from tagaura.schemas.histories import NameChoice, NameReview
    from tagaura.schemas.responses import Named

_MAX_PRINTED_SUGGESTIONS = 2


@click.command("names")
@click.argument("listener")
@page_options
@json_option
@pass_client
def list_names(tagaura: Tagaura, listener: str, as_json: bool, **options: Any) -> None:
    """List the unmatched and doubtful names in a history, the most played first."""
    review = tagaura.listeners.names(listener, **to_request_options(options))
    if as_json:
        return print_json(review)
    print_stdout(format_matched_share(review))
    rows = [
        (
            f"{entry.plays:,.0f}",
            entry.name + (f" [{entry.mbid}]" if entry.mbid else ""),
            _format_artists(entry.artists) or "nobody",
            _format_artists(entry.suggestions[:_MAX_PRINTED_SUGGESTIONS]),
        )
        for entry in sorted([*review.unmatched, *review.doubtful], key=lambda entry: -entry.plays)
    ]
    if rows:
        print_table(("Plays", "Name", "Counts for", "May mean"), rows)
        print_stdout(
            "To decide, run `tagaura listener name LISTENER NAME` with --means or --ignore."
        )
    for choice in review.choices:
        print_stdout(_format_choice(choice))
    return None


@click.command("name")
@click.argument("listener")
@click.argument("name")
@click.option("--means", "artist", metavar="ARTIST", help="The artist's id, MBID or name.")
@click.option("--ignore", is_flag=True, help="Count the name for no artist.")
@click.option("--undo", is_flag=True, help="Take back the choice for the name.")
@click.option("--mbid", help="Only the plays that the history gives this MBID.")
@json_option
@pass_client
def choose_name(tagaura: Tagaura, listener: str, name: str, as_json: bool, **options: Any) -> None:
    """Say which artist NAME means in a listener's history, for all past and future plays."""
    review = tagaura.listeners.choose_name(listener, name, **to_request_options(options))
    if as_json:
        return print_json(review)
    for choice in review.choices:
        print_stdout(_format_choice(choice))
    return print_stdout(format_matched_share(review))


def format_matched_share(review: NameReview) -> str:
    """Return a sentence on the matched plays. The share is rounded down, so 100% means all."""
    share = math.floor(1000 * review.matched_plays / review.plays) / 10 if review.plays else 0
    return f"Matched {review.matched_plays:,.0f} of {review.plays:,.0f} plays ({share:g}%)."


def _format_choice(choice: NameChoice) -> str:
    if choice.ignored:
        return f"{choice.name} is ignored."
    artist = _format_artists([choice.artist]) if choice.artist else "an artist that is gone"
    return f"{choice.name} means {artist}."


def _format_artists(artists: list[Named]) -> str:
    return "; ".join(map(_format_artist, artists))


def _format_artist(artist: Named) -> str:
    description = artist.disambiguation or ", ".join(artist.tags[:2])
    return f"{artist.name}{f' ({description})' if description else ''} [{artist.id}]"
