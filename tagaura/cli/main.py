"""The `tagaura` executable: lazy command loading, and the mapping of errors to exit codes."""

from __future__ import annotations

import os
import sqlite3
import sys
from functools import cached_property
from importlib.metadata import entry_points
from pkgutil import resolve_name

import click

from tagaura import __version__
from tagaura.cli.options import add_location_options
from tagaura.errors import TagauraError

COMMANDS = {
    "similar": "tagaura.cli.queries:similar",
    "steer": "tagaura.cli.queries:steer",
    "compare": "tagaura.cli.queries:compare",
    "why-not": "tagaura.cli.queries:why_not",
    "search": "tagaura.cli.lookups:search",
    "artist": "tagaura.cli.lookups:artist",
    "artists": "tagaura.cli.lookups:list_artists",
    "tag": "tagaura.cli.lookups:tag",
    "tags": "tagaura.cli.lookups:tags",
    "status": "tagaura.cli.status:status",
    "recommend": "tagaura.cli.recommend:recommend",
    "listener": "tagaura.cli.listener:listener",
    "cloud": "tagaura.cli.cloud:cloud",
    "discoveries": "tagaura.cli.discoveries:discoveries",
    "playlist": "tagaura.cli.playlist:playlist",
    "playlists": "tagaura.cli.playlist:playlists",
    "connection": "tagaura.cli.connection:connection",
    "lidarr": "tagaura.cli.lidarr:lidarr",
    "link": "tagaura.cli.link:link",
    "evaluate": "tagaura.cli.evaluate:evaluate",
    "fit": "tagaura.cli.evaluate:fit",
}


class LazyGroup(click.Group):
    """A group that imports a command's module only when that command is requested."""

    @cached_property
    def targets(self) -> dict[str, str]:
        """The `module:function` path of each command, including those from entry points."""
        targets = dict(COMMANDS)
        for entry in entry_points(group="tagaura.commands"):
            targets |= entry.load()
        return targets

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(self.targets)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        target = COMMANDS.get(cmd_name) or self.targets.get(cmd_name)
        if target is None:
            return None
        command: click.Command = resolve_name(target)
        return command


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__)
@add_location_options
def cli() -> None:
    """Find music artists like the ones you love, and see exactly why."""


def main() -> None:
    """Run the command line and exit. An expected error prints one line and no traceback."""
    try:
        code = cli.main(prog_name="tagaura", standalone_mode=False)
        sys.stdout.flush()
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        code = 2
    except click.ClickException as error:
        code = _report_failure(error.format_message(), error.exit_code)
    except click.Abort:
        code = _report_failure("Interrupted.", 130)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        code = 1
    except (TagauraError, OSError, sqlite3.DatabaseError) as error:
        code = _report_failure(str(error), 1)
    sys.exit(code if isinstance(code, int) else 0)


def _report_failure(message: str, code: int) -> int:
    """Print `message` as one line on stderr, and return the exit `code`."""
    click.echo(f"tagaura: {' '.join(message.split())}", err=True)
    return code
