"""The subcommands of `tagaura listener` that manage a listener's credentials."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from tagaura.cli.options import json_option, open_catalogue, pass_settings, resolve_root_url
from tagaura.cli.output import format_date, print_json, print_stdout, print_table

if TYPE_CHECKING:
    from tagaura.core.settings import Settings


@click.command("token")
@click.argument("name")
@click.option("--label", default="", help="What to call the device in lists.")
@pass_settings
def print_token(settings: Settings, name: str, label: str) -> None:
    """Print a new token that reaches this listener's data alone."""
    from tagaura.accounts.tokens import create_token

    print_stdout(create_token(open_catalogue(settings), name, label).token)


@click.command("tokens")
@click.argument("name")
@json_option
@pass_settings
def list_tokens(settings: Settings, name: str, as_json: bool) -> None:
    """List a listener's devices, sessions and open invitation."""
    from tagaura.accounts import tokens

    token_infos = tokens.list_tokens(open_catalogue(settings), name)
    if as_json:
        return print_json({"tokens": token_infos})
    rows = [
        (
            str(info.id),
            info.kind,
            info.label,
            format_date(info.created),
            format_date(info.last_used),
        )
        for info in token_infos
    ]
    return print_table(("Id", "Kind", "Label", "Created", "Last used"), rows)


@click.command("revoke")
@click.argument("name")
@click.argument("token_id", type=int, metavar="ID")
@pass_settings
def revoke_token(settings: Settings, name: str, token_id: int) -> None:
    """Revoke the token with this ID in `tagaura listener tokens NAME`."""
    from tagaura.accounts import tokens

    tokens.revoke_token(open_catalogue(settings), name, token_id)
    print_stdout(f"Revoked token {token_id}.")


@click.command("invite")
@click.argument("name")
@click.option("--url", help="The server's address as the listener reaches it.")
@pass_settings
def print_invitation(settings: Settings, name: str, url: str | None) -> None:
    """Print a one-time link with which a listener chooses a password. A new name is added."""
    from tagaura.accounts.passwords import build_invitation_url, create_invitation

    invitation = create_invitation(open_catalogue(settings), name)
    print_stdout(build_invitation_url(resolve_root_url(settings, url), invitation.token))
