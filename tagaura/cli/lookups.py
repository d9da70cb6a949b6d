"""`tagaura search`, `artist`, `artists`, `tag` and `tags`."""

from __future__ import annotations

import textwrap
from typing import TYPE_CHECKING, Any

import click

from tagaura.cli.options import json_option, pass_client
from tagaura.cli.output import print_json, print_stderr, print_stdout, print_table
from tagaura.cli.query_options import limit_option, page_options, popularity_option, where_option
from tagaura.schemas.weighted_options import to_request_options

if TYPE_CHECKING:
    from tagaura.client import Tagaura
    from tagaura.schemas.responses import Named

_COLUMNS = ("Artist", "Id", "Popularity", "About")


@click.command()
@click.argument("text", nargs=-1, required=True)
@click.option("--bio", "field", flag_value="bio", help="Search the biographies, not the names.")
@limit_option
@json_option
@pass_client
def search(tagaura: Tagaura, text: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Find artists by name, however it is spelt, or by words in their biographies."""
    response = tagaura.search(" ".join(text), **to_request_options(options))
    if as_json:
        return print_json(response)
    if response.results:
        rows = [
            (*_build_artist_row(result), result.matched if result.matched != result.name else "")
            for result in response.results
        ]
        print_table((*_COLUMNS, "Matched"), rows)
    else:
        print_stderr("No artist matches.")
    return _print_index_notes(tagaura)


@click.command()
@click.argument("name", metavar="ARTIST")
@click.option("--frequent", "cloud", flag_value="frequent", help="Order the tags by votes.")
@json_option
@pass_client
def artist(tagaura: Tagaura, name: str, as_json: bool, **options: Any) -> None:
    """Show an artist and its aura."""
    page = tagaura.artist(name, **to_request_options(options))
    if as_json:
        return print_json(page)
    years = f"{'c. ' * page.begin_estimated}{page.begin}–{page.end or ''}" if page.begin else None
    print_stdout(
        " · ".join(filter(None, (page.name, page.id, page.disambiguation, page.popularity, years)))
    )
    if page.bio:
        print_stdout(textwrap.fill(textwrap.shorten(page.bio, 500, placeholder=" …"), 100))
    rows = [
        (
            aura_tag.tag,
            f"{aura_tag.weight:.3g}",
            "inferred" if aura_tag.inferred else f"{aura_tag.votes:g}",
        )
        for aura_tag in page.aura
    ]
    print_stdout("")
    print_table(("Tag", "Weight", "Votes"), rows)
    for link in page.external_links:
        if link.direct:
            print_stdout(f"{link.site}: {link.url}")
    for credit in page.attribution:
        print_stdout("From " + ", ".join(filter(None, (credit.name, credit.licence, credit.url))))
    for homonym in page.namesakes:
        print_stderr(f"Also of that name: {homonym.name} ({homonym.id}).")
    return _print_index_notes(tagaura)


@click.command("artists")
@where_option
@popularity_option
@page_options
@json_option
@pass_client
def list_artists(tagaura: Tagaura, as_json: bool, **options: Any) -> None:
    """List the artists that pass a filter, the most listened first."""
    response = tagaura.artists(**to_request_options(options))
    if as_json:
        return print_json(response)
    if response.results:
        print_table(_COLUMNS, map(_build_artist_row, response.results))
    for text in (f"Listed {len(response.results):,} of {response.total:,}.", *response.notes):
        print_stderr(text)
    return None


@click.command()
@click.argument("name", metavar="TAG")
@popularity_option
@page_options
@json_option
@pass_client
def tag(tagaura: Tagaura, name: str, as_json: bool, **options: Any) -> None:
    """Show a tag's top artists and similar tags."""
    page = tagaura.tag(name, **to_request_options(options))
    if as_json:
        return print_json(page)
    print_stdout(f"{page.tag}: {page.artists:,} artists\n")
    print_table(_COLUMNS, map(_build_artist_row, page.top_artists))
    print_stdout(f"\nSimilar tags: {', '.join(result.tag for result in page.similar) or 'none'}")
    return _print_index_notes(tagaura)


@click.command()
@click.argument("text", default="")
@page_options
@json_option
@pass_client
def tags(tagaura: Tagaura, text: str, as_json: bool, **options: Any) -> None:
    """List the most used tags, or those that complete TEXT."""
    response = tagaura.tags(text, **to_request_options(options))
    if as_json:
        return print_json(response)
    print_table(("Tag", "Artists"), [(result.tag, result.artists) for result in response.results])
    return _print_index_notes(tagaura)


def _build_artist_row(summary: Named) -> tuple[object, ...]:
    """Return an artist's cells for `_COLUMNS`."""
    return (
        summary.name,
        summary.id,
        summary.popularity,
        summary.disambiguation or ", ".join(summary.tags),
    )


def _print_index_notes(tagaura: Tagaura) -> None:
    """Print the index's notes, such as that it is the starter catalogue, on stderr."""
    for text in tagaura.get_snapshot().notes:
        print_stderr(text)
