"""Running `tagaura` commands as subprocesses, which is how the library invokes the indexer."""

from __future__ import annotations

import os
import subprocess
import sys
import threading
import time

from tagaura.core.progress import has_terminal
from tagaura.core.settings import Settings
from tagaura.errors import UnavailableError


def build_command_line(settings: Settings, *arguments: str) -> tuple[list[str], dict[str, str]]:
    """Return the argv and the environment that run `tagaura ARGUMENTS` with `settings`."""
    # -P keeps the working directory off the import path.
    command = [sys.executable, "-P", "-m", "tagaura.cli", *arguments]
    return command, {**os.environ, **settings.to_environment()}


def run_command(settings: Settings, *arguments: str, show_progress: bool = False) -> bytes:
    """Run `tagaura ARGUMENTS` and return its stdout.

    A non-zero exit status raises `UnavailableError` with the last line of stderr. With
    `show_progress`, a terminal receives stderr instead, and with it the command's progress bars.
    """
    command, environment = build_command_line(settings, *arguments)
    stderr = None if show_progress and has_terminal() else subprocess.PIPE
    result = subprocess.run(
        command, env=environment, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=stderr
    )
    if result.returncode:
        default_cause = "it was killed" if result.returncode < 0 else "the terminal has the cause"
        lines = (result.stderr or b"").decode(errors="replace").strip().splitlines()
        cause = lines[-1].removeprefix("tagaura: ") if lines else default_cause
        raise UnavailableError(f"`tagaura {arguments[0]}` failed: {cause}")
    return result.stdout


def exit_when_orphaned(parent_pid: int) -> None:
    """Start a thread that ends this process, without clean-up, once `parent_pid` has exited."""

    def poll_parent() -> None:
        while os.getppid() == parent_pid:
            time.sleep(0.2)
        os._exit(0)

    threading.Thread(target=poll_parent, daemon=True).start()
