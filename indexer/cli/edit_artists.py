"""Manual catalogue edits: `tagaura merge` and `tagaura block-tag`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from tagaura.cli.options import open_catalogue, pass_settings
from tagaura.cli.output import print_stdout

from .import_files import no_reindex_option
from .reindex import run_reindex

if TYPE_CHECKING:
    from tagaura.core.settings import Settings


@click.command()
@click.argument("keep")
@click.argument("duplicates", nargs=-1, required=True)
@no_reindex_option
@pass_settings
def merge(settings: Settings, keep: str, duplicates: tuple[str, ...], no_reindex: bool) -> None:
    """Join DUPLICATES to the artist KEEP. Their ids and names go on working."""
    from tagaura.catalogue.artists import merge_artists

    artist = merge_artists(open_catalogue(settings), keep, *duplicates)
    print_stdout(f"Merged {', '.join(duplicates)} into {artist.name} ({artist.id}).")
    if not no_reindex:
        run_reindex(settings)


@click.command("block-tag")
@click.argument("artist")
@click.argument("tag")
@click.option("--undo", is_flag=True, help="Let the tag in again.")
@no_reindex_option
@pass_settings
def block_tag(settings: Settings, artist: str, tag: str, undo: bool, no_reindex: bool) -> None:
    """Keep TAG out of one ARTIST's aura, whichever source brings it."""
    from tagaura.catalogue.artists import block_tag

    updated = block_tag(open_catalogue(settings), artist, tag, blocked=not undo)
    print_stdout(f"{'Unblocked' if undo else 'Blocked'} {tag!r} for {updated.name} ({updated.id}).")
    if not no_reindex:
        run_reindex(settings)
