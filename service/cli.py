"""`tagaura serve`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from tagaura.cli.options import pass_settings
from tagaura.cli.output import print_stderr, print_stdout

if TYPE_CHECKING:
    from tagaura.core.settings import Settings


@click.command()
@click.option("--host", help="The address to listen on; loopback by default.")
@click.option("--port", type=int, help="The port to listen on.")
@click.option("--workers", type=int, help="How many processes serve; one a core by default.")
@click.option("--compile-for", "worker_pid", type=int, hidden=True)  # for a worker's warm-up
@pass_settings
def serve(settings: Settings, worker_pid: int | None, **overrides: str | int | None) -> None:
    """Serve the web app and the API."""
    if worker_pid:
        from .server.warm_up import fill_compilation_cache

        return fill_compilation_cache(settings, worker_pid)
    from .server.supervisor import run_server

    settings = settings.with_values(**overrides)
    return run_server(settings, print_output=print_stdout, print_notice=print_stderr)
