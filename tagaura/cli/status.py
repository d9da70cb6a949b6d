"""`tagaura status`."""

from __future__ import annotations

import shlex
from typing import TYPE_CHECKING

import click

from tagaura.cli.options import json_option, open_catalogue, pass_settings
from tagaura.cli.output import print_json, print_stdout, print_table

if TYPE_CHECKING:
    from tagaura.core.settings import Settings

_MAX_PRINTED_DUPLICATES = 20


@click.command()
@json_option
@pass_settings
def status(settings: Settings, as_json: bool) -> None:
    """Show what the catalogue and the index hold, and likely duplicates."""
    from tagaura.catalogue.statistics import MAX_DUPLICATE_GROUPS
    from tagaura.index.manifest import find_serving_generation, read_manifest
    from tagaura.status import build_status

    catalogue = open_catalogue(settings)
    path = find_serving_generation(settings.data_directory)
    response = build_status(catalogue, read_manifest(path) if path else None)
    if as_json:
        return print_json(response)
    rows = [
        ("Artists", f"{response.artists:,}"),
        ("Listeners", f"{response.listeners:,}"),
        ("Sources", _format_counts(response.sources)),
    ]
    if index := response.index:
        rows.append(("Serving", f"{index.artists:,} artists and {index.tags:,} tags"))
        rows.append(("Fields", _format_counts(index.fields)))
        rows.append(("Generation", index.generation))
    print_table(("Data directory", response.folder), rows)
    if count := len(response.duplicates):
        suffix = " or more" if count == MAX_DUPLICATE_GROUPS else ""
        print_stdout(f"\nLikely duplicates: {count}{suffix}. To join them:")
    for group in response.duplicates[:_MAX_PRINTED_DUPLICATES]:
        command = shlex.join(["tagaura", "merge", *(artist.id for artist in group)])
        print_stdout(f"  {command}  # {' / '.join(artist.name for artist in group)}")
    if count > _MAX_PRINTED_DUPLICATES:
        print_stdout("  `--json` lists more.")
    for text in response.notes:
        print_stdout(f"\n{text}")
    return None


def _format_counts(counts: dict[str, int]) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in counts.items() if count) or "none"
