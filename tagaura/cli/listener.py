"""`tagaura listener ...`: stored listeners."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from tagaura.cli.accounts import list_tokens, print_invitation, print_token, revoke_token
from tagaura.cli.listener_names import choose_name, list_names
from tagaura.cli.options import add_location_options, json_option, pass_client
from tagaura.cli.output import print_json, print_stderr, print_stdout, print_table
from tagaura.cli.query_options import limit_option, page_options
from tagaura.schemas.weighted_options import to_request_options

if TYPE_CHECKING:
    from tagaura.client import Tagaura
    from tagaura.schemas.listeners import Listener, ListenerCount

name_argument = click.argument("name")


@click.group()
@add_location_options
def listener() -> None:
    """Add, show, share, export and delete listeners."""


@listener.command("list")
@click.argument("q", required=False, metavar="[TEXT]")
@page_options
@json_option
@pass_client
def list_listeners(tagaura: Tagaura, as_json: bool, **options: Any) -> None:
    """List the listeners, or those with TEXT in their name."""
    response = tagaura.listeners.all(**to_request_options(options))
    if as_json:
        return print_json(response)
    rows = [
        (entry.name, f"{entry.artists:,}", f"{entry.plays:,.0f}", _format_sharing(entry))
        for entry in response.listeners
    ]
    print_table(("Listener", "Artists", "Plays", "Sharing"), rows)
    return print_stderr(f"{len(rows):,} of {response.total:,} listeners.")


@listener.command()
@name_argument
@click.option("--friend", "friends", multiple=True, metavar="NAME", help="A listener to follow.")
@click.option("--unfollow", multiple=True, metavar="NAME", help="One to stop following.")
@click.option("--allow", multiple=True, metavar="NAME", help="One who may follow this listener.")
@click.option("--disallow", multiple=True, metavar="NAME", help="One who no longer may.")
@json_option
@pass_client
def add(tagaura: Tagaura, name: str, as_json: bool, **options: Any) -> None:
    """Add a private listener, or change whom they follow and who may follow them."""
    _print_listener(tagaura.listeners.add(name, **to_request_options(options)), as_json)


@listener.command()
@name_argument
@json_option
@pass_client
def show(tagaura: Tagaura, name: str, as_json: bool) -> None:
    """Show a listener's friends, likes, dislikes, blocklist and saved clouds."""
    _print_listener(tagaura.listeners.show(name), as_json)


@listener.command()
@name_argument
@pass_client
def export(tagaura: Tagaura, name: str) -> None:
    """Print everything that is stored of a listener, as JSON."""
    print_json(tagaura.listeners.export(name))


@listener.command()
@name_argument
@json_option
@pass_client
def delete(tagaura: Tagaura, name: str, as_json: bool) -> None:
    """Delete a listener, and rebuild the index without them. It cannot be undone."""
    response = tagaura.listeners.delete(name)
    print_json(response) if as_json else print_stdout(f"Deleted {response.listener}.")


@listener.command()
@name_argument
@click.option("--undo", is_flag=True, help="Make the listener private again.")
@json_option
@pass_client
def share(tagaura: Tagaura, name: str, undo: bool, as_json: bool) -> None:
    """Let a listener shape everyone's results, and reindex.

    Anyone who can query the server may then infer which artists the listener plays.
    """
    response = tagaura.listeners.share(name, undo=undo)
    message = f"{response.listener} is {'shared' if response.shared else 'private'}."
    print_json(response) if as_json else print_stdout(message)


listener.add_command(list_names)
listener.add_command(choose_name)
listener.add_command(print_token)
listener.add_command(list_tokens)
listener.add_command(revoke_token)
listener.add_command(print_invitation)


def _add_event_command(kind: str, help_text: str) -> None:
    """Register the subcommand that records events of `kind`."""

    @click.command(kind, help=help_text)
    @name_argument
    @click.argument("artists", nargs=-1, required=True)
    @json_option
    @pass_client
    def record(
        tagaura: Tagaura, name: str, artists: list[str], as_json: bool, **options: Any
    ) -> None:
        events: list[Any] = [
            {"artist": artist, "kind": kind, **to_request_options(options)} for artist in artists
        ]
        _print_listener(tagaura.listeners.record(name, events), as_json)

    if kind == "play":
        click.option("--count", type=int, help="How many plays of each.")(record)
        click.option("--at", metavar="TIME", help="When, as in 2025-06-01T20:00 (UTC).")(record)
    listener.add_command(record)


_add_event_command("play", "Record plays of ARTISTS.")
_add_event_command("like", "Count ARTISTS among the listener's favourites.")
_add_event_command("dislike", "Ask for less like ARTISTS, and never for them.")
_add_event_command("neutral", "Take back likes and dislikes of ARTISTS.")


@listener.command()
@name_argument
@click.argument("artists", nargs=-1)
@click.option("--tag", "tags", multiple=True, help="A tag that no result may have.")
@click.option("--remove", is_flag=True, help="Take these off the blocklist.")
@json_option
@pass_client
def block(tagaura: Tagaura, name: str, as_json: bool, **options: Any) -> None:
    """Keep ARTISTS and tags out of every query for the listener."""
    _print_listener(tagaura.listeners.block(name, **to_request_options(options)), as_json)


@listener.command()
@name_argument
@click.option("--aura", help="`profile`, or `applied` for the listener's own tags.")
@limit_option
@json_option
@pass_client
def cloud(tagaura: Tagaura, name: str, as_json: bool, **options: Any) -> None:
    """Show a listener's taste as tags."""
    response = tagaura.listeners.cloud(name, **to_request_options(options))
    rows = [(entry.tag, f"{entry.weight:.2f}") for entry in response.tags]
    print_json(response) if as_json else print_table(("Tag", "Weight"), rows)


@listener.command()
@name_argument
@click.option("--by", help="`plays`, or `tags` for the tags that they applied.")
@limit_option
@json_option
@pass_client
def similar(tagaura: Tagaura, name: str, as_json: bool, **options: Any) -> None:
    """List the listeners most like one."""
    response = tagaura.listeners.similar(name, **to_request_options(options))
    rows = [
        (
            entry.name,
            f"{entry.score:.3f}",
            "yes" * entry.friend,
            ", ".join(part.term for part in entry.shared),
        )
        for entry in response.results
    ]
    print_json(response) if as_json else print_table(
        ("Listener", "Score", "Friend", "Shared"), rows
    )


@listener.command()
@name_argument
@click.option("--clusters", type=int, help="How many clusters.")
@limit_option
@json_option
@pass_client
def clusters(tagaura: Tagaura, name: str, as_json: bool, **options: Any) -> None:
    """Split a listener's taste into clusters, and recommend for each."""
    response = tagaura.listeners.clusters(name, **to_request_options(options))
    if as_json:
        return print_json(response)
    for entry in response.clusters:
        print_stdout(f"{entry.label} ({entry.share:.0%}, {entry.size} artists)")
        print_stdout(f"  Such as: {', '.join(artist.name for artist in entry.artists[:6])}")
        print_stdout(f"  Try: {', '.join(result.name for result in entry.results)}")
    return None if response.clusters else print_stderr("None of the listener's artists has tags.")


def _format_count(count: float, noun: str) -> str:
    return f"{count:,.0f} {noun}{'' if round(count) == 1 else 's'}"


def _format_sharing(listener: ListenerCount) -> str:
    return "shared" if listener.shared else "private"


def _print_listener(response: Listener, as_json: bool) -> None:
    """Print a listener's totals and non-empty lists, or the JSON body."""
    if as_json:
        return print_json(response)
    print_stdout(
        f"{response.name}: {_format_count(response.plays, 'play')} of "
        f"{_format_count(response.artists, 'artist')} "
        f"({_format_sharing(response)})"
    )
    for title, names in (
        ("Friends", response.friends),
        (
            "Friends yet to consent (`tagaura listener add FRIEND --allow NAME`)",
            response.pending_friends,
        ),
        ("Allowed followers", response.allowed_followers),
        ("Likes", [entry.name for entry in response.likes]),
        ("Dislikes", [entry.name for entry in response.dislikes]),
        ("Blocked artists", [entry.name for entry in response.blocked_artists]),
        ("Blocked tags", response.blocked_tags),
        ("Saved clouds", response.clouds),
        ("Not in the catalogue yet", response.unmatched),
    ):
        if names:
            print_stdout(f"{title}: {', '.join(names)}")
    return None
