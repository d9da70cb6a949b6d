"""`tagaura check`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from tagaura.cli.options import json_option, pass_settings
from tagaura.cli.output import print_json, print_stdout, print_table, show_progress

if TYPE_CHECKING:
    from tagaura.core.settings import Settings


@click.command()
@click.option("--services", is_flag=True, help="Send one request to each service instead.")
@json_option
@pass_settings
def check(settings: Settings, services: bool, as_json: bool) -> None:
    """Look for damage in the catalogue and the indexes, and fail if there is any."""
    (_check_services if services else _check_files)(settings, as_json)


def _check_services(settings: Settings, as_json: bool) -> None:
    from ..service_check import check_services

    with show_progress() as report:
        result = check_services(settings, report)
    if as_json:
        print_json(result)
    else:
        rows = [
            (entry.service, entry.host, "works" if entry.ok else f"{entry.problem}. {entry.advice}")
            for entry in result.services
        ]
        print_table(["Service", "Host", "Result"], rows)
        for note in result.notes:
            print_stdout(note)
    if failed_names := [entry.service for entry in result.services if not entry.ok]:
        raise click.ClickException(f"These services failed: {', '.join(failed_names)}.")


def _check_files(settings: Settings, as_json: bool) -> None:
    from tagaura.backends.node_role import require_catalogue

    from ..backup.check import check_data_directory

    require_catalogue(settings)
    if not settings.data_directory.root.is_dir():
        raise click.ClickException(f"There is no data directory at {settings.data_directory.root}.")
    with show_progress() as report:
        result = check_data_directory(settings.data_directory, report)
    if as_json:
        print_json(result)
    else:
        for line in (*result.problems[1:], *result.notes):
            print_stdout(line)
    if result.problems:
        raise click.ClickException(result.problems[0])
    if not as_json:
        print_stdout("No damage found.")
