"""How long-running operations report progress."""

import sys
from collections.abc import Callable

#: Called with the stage name, the units completed, and the total units (None if unknown).
Report = Callable[[str, float, float | None], None]


def ignore_progress(stage: str, done: float, total: float | None) -> None:
    """The `Report` of a caller that shows no progress."""


def has_terminal() -> bool:
    """Return whether stderr is a terminal."""
    return sys.stderr is not None and sys.stderr.isatty()


def print_terminal_notice(text: str) -> None:
    """Print `text` on stderr if that is a terminal, so that no log or pipe receives it."""
    if has_terminal():
        print(text, file=sys.stderr, flush=True)
