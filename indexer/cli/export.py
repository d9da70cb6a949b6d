"""`tagaura export`."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

import click

from tagaura.cli.options import pass_settings
from tagaura.cli.output import print_stderr, print_stdout

if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from pathlib import Path

    from tagaura.core.settings import Settings

_FILE = click.Path(dir_okay=False, allow_dash=True)
_COMPRESSION_THREAD_COUNT = 4


@click.command()
@click.argument("file", required=False, type=_FILE)
@click.option("-o", "--output", type=_FILE, help="The same as FILE.")
@pass_settings
def export(settings: Settings, file: str | None, output: str | None) -> None:
    """Write everything that you stored to FILE, or else to standard output.

    A name that ends in .gz is compressed. `tagaura import` restores it into an empty data
    directory.
    """
    from contextlib import closing
    from pathlib import Path

    from tagaura.backends.node_role import require_catalogue
    from tagaura.catalogue.database import Catalogue

    from ..backup.export import export_lines
    from ..backup.population_notes import NOT_EXPORTED_NOTE

    require_catalogue(settings)
    # Without this check, an empty export could overwrite a valid one.
    if not settings.data_directory.catalogue_path.exists():
        raise click.ClickException(f"There is no catalogue in {settings.data_directory.root}.")
    target = output or file or "-"
    with closing(export_lines(Catalogue(settings.data_directory))) as lines:
        if target == "-":
            sys.stdout.buffer.writelines(lines)
        elif Path(target).resolve() == settings.data_directory.catalogue_path.resolve():
            raise click.ClickException("That is the catalogue itself; name another file.")
        else:
            _write_export_file(Path(target), lines)
            print_stdout(f"Exported to {target}. It holds listening histories, so keep it private.")
    if settings.data_directory.population_path.exists():
        (print_stderr if target == "-" else print_stdout)(NOT_EXPORTED_NOTE)


def _write_export_file(path: Path, lines: Iterable[bytes]) -> None:
    """Write `lines` to `path` atomically and owner-readable only. A pipe is written directly."""
    from tagaura.core.data_directory import open_atomic_writer

    is_stream = path.exists() and not path.is_file()
    with path.open("wb") if is_stream else open_atomic_writer(path.resolve()) as file:
        file.writelines(_compress_chunks(lines) if path.suffix == ".gz" else lines)


def _compress_chunks(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Compress each chunk as a separate gzip member, in parallel and in order."""
    import gzip

    from tagaura.core.parallel import map_bounded

    return map_bounded(
        lambda chunk: gzip.compress(chunk, 1, mtime=0), chunks, _COMPRESSION_THREAD_COUNT
    )
