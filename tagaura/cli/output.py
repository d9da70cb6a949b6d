"""Terminal output: JSON and tables on stdout, notes and progress on stderr."""

from __future__ import annotations

import re
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

import click

from tagaura.core.progress import Report

_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def replace_control_characters(text: object) -> str:
    """Return `str(text)` with U+FFFD for control characters, to block escape sequences."""
    return _CONTROL_CHARACTER.sub("\ufffd", str(text))


def format_time(timestamp: float | None) -> str:
    """Format a Unix time in the local time zone, to the minute. None gives ""."""
    return time.strftime("%F %R", time.localtime(timestamp)) if timestamp else ""


def format_date(timestamp: float | None) -> str:
    """Format a Unix time as a date in the local time zone. None gives "never"."""
    return time.strftime("%F", time.localtime(timestamp)) if timestamp else "never"


def print_stdout(text: str) -> None:
    click.echo(replace_control_characters(text))


def print_stderr(text: str) -> None:
    click.echo(replace_control_characters(text), err=True)


def print_json(response: object) -> None:
    import msgspec

    click.echo(msgspec.json.encode(response))


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print aligned columns without markup. Lines wrap only when stdout is a terminal."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=None, pad_edge=False)
    for header in headers:
        table.add_column(Text(replace_control_characters(header)), overflow="fold")
    for row in rows:
        table.add_row(
            *(Text("" if cell is None else replace_control_characters(cell)) for cell in row)
        )
    console = Console(width=None if sys.stdout.isatty() else 10_000)
    with console.capture() as captured:
        console.print(table)
    click.echo("\n".join(line.rstrip() for line in captured.get().splitlines()))


@contextmanager
def show_progress() -> Iterator[Report]:
    """Yield a callback that draws one progress bar per stage, if stderr is a terminal."""
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress, TaskID

    task_by_stage: dict[str, TaskID] = {}
    with Progress(
        console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()
    ) as bars:

        def report(stage: str, done: float, total: float | None) -> None:
            if stage not in task_by_stage:
                task_by_stage[stage] = bars.add_task(
                    escape(replace_control_characters(stage)), total=total
                )
            bars.update(task_by_stage[stage], completed=done, total=total)

        yield report
