"""`tagaura download`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from tagaura.cli.options import json_option, pass_settings
from tagaura.cli.output import print_json, print_stdout, print_table, show_progress
from tagaura.schemas.download import (
    DEFAULT_MIN_LISTENERS,
    MAX_MIN_LISTENERS,
    STAGE_NAMES,
    DownloadPlan,
    DownloadRequest,
    format_bytes,
)

from .import_files import import_and_reindex, no_reindex_option

if TYPE_CHECKING:
    from tagaura.core.settings import Settings

_OPEN_ONLY_PARAMETERS = ("stages", "min_listeners", "force", "dry_run", "as_json")


@click.command()
@click.argument("name", type=click.Choice(["open", "hetrec"]))
@click.option(
    "--only", "stages", multiple=True, type=click.Choice(STAGE_NAMES), help="Run only this stage."
)
@click.option(
    "--min-listeners",
    type=click.IntRange(1, MAX_MIN_LISTENERS),
    default=DEFAULT_MIN_LISTENERS,
    show_default=True,
    help="Keep an artist without tags if it has this many listeners.",
)
@click.option("--contact", help="Your e-mail address or URL, for Wikipedia.")
@click.option("--dry-run", is_flag=True, help="Show the sizes and licences, and stop.")
@click.option("--force", is_flag=True, help="Import data that is unchanged or has shrunk.")
@no_reindex_option
@json_option
@pass_settings
def download(
    settings: Settings,
    name: str,
    *,
    stages: tuple[Any, ...],
    contact: str | None,
    no_reindex: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Download public data, import it and reindex.

    open is today's music: about 300,000 artists from ListenBrainz, MusicBrainz, Wikidata and
    Wikipedia. It needs no account. Run it again to resume or to refresh.

    hetrec is a research data set of 2011: 17,632 artists with Last.fm's tags, listeners and
    friends, for non-commercial use.
    """
    from tagaura.backends.node_role import require_catalogue

    require_catalogue(settings)
    settings = settings.with_values(contact=contact)
    if name == "open":
        options |= {"stages": list(dict.fromkeys(stages)), "reindex": not no_reindex}
        _download_open_data(settings, options, as_json)
    else:
        _download_hetrec(settings, no_reindex)


def _download_open_data(settings: Settings, options: dict[str, Any], as_json: bool) -> None:
    """Print the plan, run the job, and print each stage's outcome."""
    from msgspec.structs import replace

    from tagaura.jobs.requests import DownloadJob

    from ..dumps.download import run_download
    from ..jobs.executor import run_job_inline

    if options["dry_run"] or not as_json:
        with show_progress() as report:
            plan_request = replace(DownloadRequest(**options), dry_run=True)
            summary = run_download(settings, plan_request, report=report)
        if not as_json:
            _print_plan(summary.plan)
    if not options["dry_run"]:
        with show_progress() as report:
            summary = run_job_inline(settings, DownloadJob(**options), report=report)
    if as_json:
        print_json(summary)
    elif summary.stages:
        for result in summary.stages:
            print_stdout(f"{result.stage}: {result.summary or 'failed'}.")
        print_stdout(summary.format_summary())
        if not options["reindex"]:
            print_stdout("Run `tagaura reindex` to serve it.")
    if error := summary.format_error():
        raise click.ClickException(error)


def _print_plan(plan: DownloadPlan) -> None:
    rows = [
        (
            entry.stage,
            entry.host,
            entry.dump,
            format_bytes(entry.bytes)
            if entry.is_due
            else ("unavailable" if entry.problem else "up to date"),
            entry.licence,
        )
        for entry in plan.stages
    ]
    print_table(["Stage", "Host", "Dump", "Download", "Licence"], rows)
    print_stdout(plan.format_summary())
    for note in plan.notes:
        print_stdout(note)


def _download_hetrec(settings: Settings, no_reindex: bool) -> None:
    from ..importers.download import HETREC_TERMS, download_hetrec

    context = click.get_current_context()
    for parameter in context.command.params:
        is_given = context.get_parameter_source(parameter.name or "") is ParameterSource.COMMANDLINE
        if is_given and parameter.name in _OPEN_ONLY_PARAMETERS:
            raise click.UsageError(f"{parameter.opts[0]} applies only to `download open`.")
    print_stdout(HETREC_TERMS)
    with show_progress() as report:
        archive = download_hetrec(settings, report)
    import_and_reindex(settings, [str(archive)], False, no_reindex)
