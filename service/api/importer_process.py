"""Importing an uploaded history in a subprocess, under limits on its time and memory."""

from __future__ import annotations

import subprocess
import time
from contextlib import suppress
from pathlib import Path

import msgspec
import psutil
from msgspec import Struct

from tagaura.core.settings import Settings
from tagaura.core.subprocesses import build_command_line
from tagaura.errors import InvalidError, TooLargeError, UnavailableError
from tagaura.schemas.histories import RowCounts

from ..access import get_caller

IMPORT_TIMEOUT_SECONDS = 60
#: The importer's budget for a request without a token. A compressed file's size says little
#: about its cost, so the process is measured while it runs.
MAX_ANONYMOUS_CPU_SECONDS = 2.6
MAX_ANONYMOUS_MEGABYTES = 200
#: The importer's memory limit for a listener or the operator.
MAX_SIGNED_IN_MEGABYTES = 1_000
_POLL_SECONDS = 0.02


class UnreadRow(Struct, frozen=True):
    line: int | None
    cause: str


class ImportedFile(Struct, frozen=True):
    """The members of the importer's result that the service reads."""

    formats: list[str]
    columns: dict[str, str]
    rows: RowCounts
    batch: int
    skipped: dict[str, int]
    problems: list[UnreadRow]


class _ImporterProblem(Struct):
    status: int
    detail: str


def run_importer(settings: Settings, files: list[Path], options: list[str]) -> list[ImportedFile]:
    """Run `tagaura import` on `files`, which share a directory, and re-raise its error."""
    names = [file.name for file in files]
    command, environment = build_command_line(settings, "import", *options, "--", *names)
    with subprocess.Popen(
        command,
        cwd=files[0].parent,
        # Temporary files of a killed process are then deleted with the upload.
        env=environment | {"TMPDIR": str(files[0].parent)},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    ) as process:
        try:
            output = _wait_for_output(process)
        finally:
            process.kill()
    if not process.returncode:
        return msgspec.json.decode(output, type=list[ImportedFile])
    if not output:
        raise UnavailableError("The importer stopped before it had read the file.")
    problem = msgspec.json.decode(output, type=_ImporterProblem)
    detail = problem.detail.removeprefix(f"{names[0]}: ") if len(names) == 1 else problem.detail
    if problem.status == UnavailableError.status:
        raise UnavailableError(detail)
    error = TooLargeError if problem.status == TooLargeError.status else InvalidError
    raise error(detail, field="body")


def _wait_for_output(process: subprocess.Popen[bytes]) -> bytes:
    """Return the process's stdout, or raise `TooLargeError` as soon as it exceeds a limit."""
    deadline = time.monotonic() + IMPORT_TIMEOUT_SECONDS
    is_anonymous = not get_caller().is_signed_in
    usage = psutil.Process(process.pid)
    while time.monotonic() < deadline:
        with suppress(subprocess.TimeoutExpired):
            return process.communicate(timeout=_POLL_SECONDS)[0]
        with suppress(psutil.NoSuchProcess):
            cpu_seconds, megabytes = sum(usage.cpu_times()[:2]), usage.memory_info().rss >> 20
            if is_anonymous and (
                cpu_seconds > MAX_ANONYMOUS_CPU_SECONDS or megabytes > MAX_ANONYMOUS_MEGABYTES
            ):
                raise TooLargeError(
                    "Sign in to read a history this large. Without the token, the limit is "
                    f"{MAX_ANONYMOUS_CPU_SECONDS} seconds of CPU time and "
                    f"{MAX_ANONYMOUS_MEGABYTES} MB of memory."
                )
            if megabytes > MAX_SIGNED_IN_MEGABYTES:
                raise TooLargeError(
                    f"Reading this file takes over {MAX_SIGNED_IN_MEGABYTES:,} MB of memory; "
                    "use `tagaura import`."
                )
    raise TooLargeError(
        f"Reading this file takes over {IMPORT_TIMEOUT_SECONDS} seconds; use `tagaura import`."
    )
