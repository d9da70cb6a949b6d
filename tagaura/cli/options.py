"""Options that every command shares."""

from __future__ import annotations

import functools
import gc
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from tagaura.catalogue.database import Catalogue
    from tagaura.core.settings import Settings

Command = Callable[..., Any]

#: Allocations between garbage collections. Importing numba creates many long-lived objects, which
#: the default threshold would scan repeatedly.
_GC_GENERATION_0_THRESHOLD = 1_000_000

json_option = click.option("--json", "as_json", is_flag=True, help="Print the HTTP body as JSON.")


def add_location_options(command: Command) -> Command:
    """Add `--data` and `--config`, which are valid before or after the command's name."""

    def store_in_context(ctx: click.Context, option: click.Parameter, value: str | None) -> None:
        if value is not None:
            ctx.meta[f"tagaura.{option.name}"] = value

    for name, path_type, help_text in (
        ("--config", click.Path(dir_okay=False), "A TOML file of settings."),
        ("--data", click.Path(file_okay=False), "The data directory."),
    ):
        command = click.option(
            name, type=path_type, help=help_text, expose_value=False, callback=store_in_context
        )(command)
    return command


def pass_settings(command: Command) -> Command:
    """Add the location options, and pass the loaded `Settings` as the first argument."""

    @functools.wraps(command)
    def run(*args: Any, **options: Any) -> Any:
        from tagaura.core.settings import Settings

        meta = click.get_current_context().meta
        settings = Settings.load(meta.get("tagaura.data"), meta.get("tagaura.config"))
        return command(settings, *args, **options)

    return add_location_options(run)


def pass_client(command: Command) -> Command:
    """Add the location options, and pass an open `Tagaura` client as the first argument."""

    @functools.wraps(command)
    def run(settings: Any, *args: Any, **options: Any) -> Any:
        previous_thresholds = gc.get_threshold()
        gc.set_threshold(_GC_GENERATION_0_THRESHOLD)
        try:
            from tagaura.client import Tagaura

            return command(Tagaura(settings), *args, **options)
        finally:
            gc.set_threshold(*previous_thresholds)

    return pass_settings(run)


def resolve_root_url(settings: Settings, url: str | None) -> str:
    """Return the option value `url`, or else the configured address, with a trailing slash."""
    return f"{url.rstrip('/')}/" if url else settings.build_root_url(settings.host)


def open_catalogue(settings: Settings) -> Catalogue:
    """Return the catalogue, or raise `MisdirectedError` if another Solr node has it."""
    from tagaura.backends.node_role import require_catalogue
    from tagaura.catalogue.database import Catalogue

    require_catalogue(settings)
    return Catalogue(settings.data_directory)
