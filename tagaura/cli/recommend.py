"""`tagaura recommend`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from tagaura.cli.options import pass_client
from tagaura.cli.output import print_json, print_stderr, print_stdout, print_table
from tagaura.cli.queries import print_ranking
from tagaura.cli.query_options import ranking_options, steering_options
from tagaura.errors import format_truncated_list
from tagaura.schemas.weighted_options import to_request_options

if TYPE_CHECKING:
    from tagaura.client import Tagaura
    from tagaura.schemas.recommendations import Recommendations


@click.command()
@click.argument("more_liked", nargs=-1, metavar="")
@steering_options
@click.option("--strategy", help="weighted, mixed or cross-source.")
@click.option("--source", multiple=True, metavar="NAME=W", help="A source's weight; 0 is off.")
@click.option("--only", multiple=True, metavar="NAME", help="Turn the other sources off.")
@click.option("--item", multiple=True, metavar="SOURCE:ID=W", help="A context item's weight.")
@click.option("--aura", help="`profile`, or `applied` for the listener's own tags.")
@click.option("--adventure", type=float, help="From 0, familiar, to 1, adventurous.")
@click.option("--include-known", is_flag=True, help="Also rank artists that the listener knows.")
@click.option("--since", metavar="DATE", help="Count only plays from this day on.")
@click.option("--until", metavar="DATE", help="Count only plays up to this day.")
@click.option("--half-life-days", type=float, help="The age at which a play counts half; 0 is off.")
@click.option("--show-context", is_flag=True, help="Also print each source's items.")
@ranking_options
@pass_client
def recommend(tagaura: Tagaura, as_json: bool, show_context: bool, **options: Any) -> None:
    """Recommend artists for --listener NAME, or for --like ARTIST..., from five sources."""
    from tagaura.hybrid.sources import SOURCES

    options["like"] += options.pop("more_liked")
    only = options.pop("only")
    sources: dict[str, Any] = dict.fromkeys(SOURCES if only else (), 0) | dict.fromkeys(only, 1)
    sources |= dict(_split_weight(text, "--source") for text in options.pop("source"))
    edits: list[Any] = []
    for text in options.pop("item"):
        item, weight = _split_weight(text, "--item")
        source, _, item = item.partition(":")
        edits.append({"source": source, "item": item, "weight": weight})
    response = tagaura.recommend(**to_request_options(options), sources=sources, context=edits)
    if as_json:
        return print_json(response)
    if show_context:
        _print_context(response)
    print_ranking(response, options)
    if response.unmatched:
        print_stderr(f"Not in the catalogue yet: {format_truncated_list(response.unmatched)}.")
    for context in () if response.results else response.context:
        if context.note:
            print_stderr(f"{context.source}: {context.note}")
    return None


def _split_weight(text: str, option: str) -> tuple[str, str]:
    """Split `NAME=WEIGHT` at the last `=`. `option` names the flag in the error message."""
    name, separator, weight = text.rpartition("=")
    if not separator:
        raise click.BadParameter(f"give {text!r} a weight, as in {text}=0.5", param_hint=option)
    return name, weight


def _print_context(response: Recommendations) -> None:
    """Print each source's weight and its weighted context items."""
    rows = []
    for context in response.context:
        items = [
            f"{item.label}{'' if item.id == item.label else f' [{item.id}]'} {item.weight:.2f}"
            for item in context.items
        ]
        rows.append((context.source, f"{context.weight:.2f}", context.note or ", ".join(items)))
    print_table(("Source", "Weight", "Context"), rows)
    print_stdout("")
