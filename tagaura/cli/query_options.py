"""Groups of click options that mirror the request options."""

from __future__ import annotations

from collections.abc import Callable

import click

from tagaura.cli.options import Command, json_option


def _compose_decorators(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    """Return one decorator that applies `options`, keeping their order in `--help`."""

    def apply(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return apply


scoring_options = _compose_decorators(
    click.option("--model", help="`default`, or `paper` for the plain cosine on tags."),
    click.option("--fields", help="The fields to score on, with weights: tags:1,bio:0.5."),
    click.option("--max-terms", type=int, help="Use only the seeds' heaviest terms."),
    click.option("--reasons", help="How many reasons to list, or `all`."),
    json_option,
)

limit_option = click.option("--limit", "-n", type=int, help="How many results to list.")
popularity_option = click.option("--popularity", help="popular, mainstream, hipster or rarities.")

page_options = _compose_decorators(
    limit_option,
    click.option("--offset", type=int, help="How many results to skip."),
)

where_option = click.option(
    "--where", metavar="QUERY", help="A filter, such as 'tags:shoegaze AND NOT country:US'."
)

ranking_options = _compose_decorators(
    page_options,
    where_option,
    click.option("--must", multiple=True, metavar="TAG", help="A tag that every result has."),
    click.option("--never", multiple=True, metavar="TAG", help="A tag that no result has."),
    click.option("--exclude", multiple=True, metavar="ARTIST", help="An artist to leave out."),
    click.option("--within", multiple=True, metavar="ARTIST", help="An artist to choose among."),
    popularity_option,
    click.option("--percentile-min", type=float, help="The least percentile of listeners."),
    click.option("--percentile-max", type=float, help="The greatest percentile of listeners."),
    click.option("--active-after", type=int, metavar="YEAR", help="Active in or after a year."),
    click.option("--active-before", type=int, metavar="YEAR", help="Active in or before a year."),
    click.option("--began-after", type=int, metavar="YEAR", help="Began in or after a year."),
    click.option(
        "--include-related",
        type=bool,
        help="`false` leaves out the seeds' members and aliases; `true` does not limit them.",
    ),
    click.option("--country", multiple=True, metavar="CODE", help="A country to be from: JP."),
    click.option("--has-mbid", is_flag=True, help="Only artists that have an MBID."),
    click.option("--library", help="`owned` or `unowned`: in your music library, or not."),
    click.option("--listener", metavar="NAME", help="A stored listener, whose blocklist applies."),
    click.option("--diversity", type=float, help="From 0 to 1: trade some score for range."),
    scoring_options,
)

steering_options = _compose_decorators(
    click.option("--like", multiple=True, metavar="ARTIST[=W]", help="An artist to be like."),
    click.option("--unlike", multiple=True, metavar="ARTIST[=W]", help="One to be less like."),
    click.option("--more", multiple=True, metavar="TAG[=W]", help="A tag to have more of."),
    click.option("--less", multiple=True, metavar="TAG[=W]", help="A tag to have less of."),
)
