"""`tagaura reindex`."""

from __future__ import annotations

import gc
from typing import TYPE_CHECKING

import click

from tagaura.cli.options import pass_settings
from tagaura.cli.output import print_stdout, show_progress

if TYPE_CHECKING:
    from tagaura.core.settings import Settings


@click.command()
@click.option("--full", is_flag=True, help="Rebuild everything from the catalogue.")
@pass_settings
def reindex(settings: Settings, full: bool) -> None:
    """Index what has changed, and put it live."""
    # Importing numba and scipy creates many objects, which collections would scan again and again,
    # and once more at exit.
    gc.set_threshold(100_000)
    run_reindex(settings, full=full)
    gc.freeze()


def run_reindex(settings: Settings, *, full: bool = False) -> None:
    """Run a reindex job in this process with a progress bar, and print its summary."""
    from tagaura.jobs.requests import ReindexJob

    from ..jobs.executor import run_job_inline

    with show_progress() as report:
        outcome = run_job_inline(settings, ReindexJob(full), report=report)
    print_stdout(outcome.format_summary())
