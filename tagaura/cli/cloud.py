"""`tagaura cloud ...`: saved steering clouds."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from tagaura.cli.options import add_location_options, json_option, pass_client
from tagaura.cli.output import print_json, print_stdout, print_table
from tagaura.cli.queries import print_ranking
from tagaura.cli.query_options import ranking_options, steering_options
from tagaura.schemas.weighted_options import to_request_options

if TYPE_CHECKING:
    from tagaura.client import Tagaura

owner_option = click.option("--listener", metavar="NAME", help="The owner; without one, shared.")


@click.group()
@add_location_options
def cloud() -> None:
    """Save steering clouds, and run them again."""


@cloud.command()
@click.argument("name")
@steering_options
@ranking_options
@pass_client
def save(tagaura: Tagaura, name: str, listener: str | None, as_json: bool, **options: Any) -> None:
    """Save the options of `tagaura steer` under NAME."""
    response = tagaura.clouds.save(name, to_request_options(options), listener)
    print_json(response) if as_json else print_stdout(f"Saved {response.name}.")


@cloud.command()
@click.argument("name")
@ranking_options
@pass_client
def run(tagaura: Tagaura, name: str, as_json: bool, **options: Any) -> None:
    """Run a saved cloud. An option replaces the saved one."""
    response = tagaura.clouds.run(name, **to_request_options(options))
    print_json(response) if as_json else print_ranking(response, options)


@cloud.command("list")
@owner_option
@json_option
@pass_client
def list_clouds(tagaura: Tagaura, listener: str | None, as_json: bool) -> None:
    """List the saved clouds."""
    import json

    response = tagaura.clouds.all(listener)
    rows = [
        (saved_cloud.name, json.dumps(saved_cloud.query, ensure_ascii=False))
        for saved_cloud in response.clouds
    ]
    print_json(response) if as_json else print_table(("Cloud", "Query"), rows)


@cloud.command()
@click.argument("name")
@owner_option
@json_option
@pass_client
def delete(tagaura: Tagaura, name: str, listener: str | None, as_json: bool) -> None:
    """Delete a saved cloud."""
    response = tagaura.clouds.delete(name, listener)
    print_json(response) if as_json else print_stdout(f"Deleted {name}.")
