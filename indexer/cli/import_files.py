"""`tagaura import`."""

from __future__ import annotations

import gc
import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tagaura.cli.options import pass_settings
from tagaura.cli.output import print_json, print_stderr, print_stdout, show_progress
from tagaura.errors import InvalidError, TagauraError

from .import_report import print_import_result, print_json_report, print_name_review, print_preview
from .reindex import run_reindex

if TYPE_CHECKING:
    from tagaura.catalogue.database import Catalogue
    from tagaura.core.settings import Settings
    from tagaura.schemas.download import StageName

    from ..importers import ImportResult

_DAY = click.DateTime(["%Y-%m-%d"])

no_reindex_option = click.option("--no-reindex", is_flag=True, help="Store without indexing.")


@click.command("import")
@click.argument("files", nargs=-1, required=True, type=click.Path())
@click.option("--listener", metavar="NAME", help="Whose listening history this is.")
@click.option("--shared", is_flag=True, help="Let its listeners shape everyone's results.")
@click.option("--since", type=_DAY, help="Leave out plays before this day.")
@click.option("--until", type=_DAY, help="Leave out plays after this day.")
@click.option("--encoding", metavar="NAME", help="The text's encoding, if it is not UTF-8.")
@click.option("--date-order", type=click.Choice(["dmy", "mdy"]), help="How to read 01/02/2024.")
@click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark in tables.")
@click.option("--preview", is_flag=True, help="Show a history's artists and store nothing.")
@click.option("--limit", type=click.IntRange(0), default=5000, help="Artists in a preview (5000).")
@click.option("--json", "as_json", is_flag=True, help="Print the outcome as JSON.")
@click.option("--upload-to", type=click.Path(path_type=Path), hidden=True)
@no_reindex_option
@pass_settings
def import_files(
    settings: Settings,
    files: tuple[str, ...],
    *,
    listener: str | None,
    shared: bool,
    since: datetime | None,
    until: datetime | None,
    preview: bool,
    limit: int,
    as_json: bool,
    upload_to: Path | None,
    no_reindex: bool,
    **parse_options: str | None,
) -> None:
    """Import artists, tags or listening histories, and reindex.

    Each file's format is recognised from its content. A file may be compressed, a zip, a tar, an
    .xlsx workbook or a directory. A bad row is set aside and reported; an unreadable file imports
    nothing.
    """
    from tagaura.backends.node_role import require_catalogue

    from ..importers import DateWindow, ParseOptions
    from ..importers.preview import preview_history

    # Rows form no reference cycles, and the default threshold spends a fifth of an import on them.
    gc.set_threshold(100_000)
    window = DateWindow(since.date() if since else None, until.date() if until else None)
    options = {"window": window, "parse_options": ParseOptions(**parse_options)}
    if upload_to:
        _import_upload(settings, files, upload_to, listener=listener, **options)
    elif preview:
        for file in files:
            with _print_error_as_json(is_enabled=as_json):
                result = preview_history(settings, file, limit=limit, **options)
            print_json(result) if as_json else print_preview(result)
    else:
        require_catalogue(settings)
        import_and_reindex(
            settings, files, as_json, no_reindex, listener=listener, shared=shared, **options
        )


def import_and_reindex(
    settings: Settings, files: Sequence[str], as_json: bool, no_reindex: bool, **options: Any
) -> None:
    """Import each file, reindex and report. Failures are raised after the other files are done."""
    from tagaura.catalogue.database import Catalogue

    from .. import importers
    from ..backup.population_notes import MISSING_NOTE, is_population_missing
    from ..backup.restore import FORMAT_NAME
    from ..importers import history_report

    catalogue = Catalogue(settings.data_directory)
    initial_version = catalogue.get_version()
    results: list[ImportResult] = []
    failures: list[str] = []
    tally, review, reindex_output = history_report.HistoryTally(), None, io.StringIO()
    stage_by_file: dict[str, StageName] = {}
    if options.get("listener") is None:
        from ..dumps.local_files import find_dump_files

        stage_by_file = find_dump_files(settings, files)
    for file in (file for file in files if file not in stage_by_file):
        try:
            with show_progress() as report:
                results += importers.import_files(
                    catalogue, [file], report=report, tally=tally, **options
                )
        except TagauraError as error:
            failures.append(str(error))
    dump_summaries = _import_dump_files(settings, stage_by_file, failures) if stage_by_file else {}
    is_restore = any(FORMAT_NAME in result.formats for result in results)
    has_artists = any({"artists", "tag counts"} & result.stored.keys() for result in results)
    joined_count = _join_artists(catalogue) if has_artists and not is_restore else 0
    # The files are reported after the reindex, since duplicates under an alias need the index.
    try:
        if (results or dump_summaries) and not no_reindex:
            settings = _reload_settings(settings)  # a restored export can include some
            with redirect_stdout(reindex_output):
                run_reindex(settings)
        if tally.plays and (
            not no_reindex or history_report.has_current_index(settings, catalogue)
        ):
            review = history_report.review_with_index(settings, tally, results)
        elif tally.plays:
            review = history_report.review_without_index(catalogue, tally)
    finally:
        for result in () if as_json else results:
            print_import_result(result, options.get("listener"))
        for file, summary in () if as_json else dump_summaries.items():
            print_stdout(f"Read {file} as the {stage_by_file[file]} dump: {summary}.")
        if joined_count and not as_json:
            print_stdout(f"Joined {joined_count:,} artists without an MBID to MusicBrainz's.")
    if reindex_output.tell():
        (print_stderr if as_json else print_stdout)(reindex_output.getvalue().rstrip())
    elif (dump_summaries or catalogue.get_version() > initial_version) and not as_json:
        print_stdout("Run `tagaura reindex` to serve it.")
    if is_restore and is_population_missing(catalogue):
        (print_stderr if as_json else print_stdout)(MISSING_NOTE)
    if as_json and (results or dump_summaries):
        print_json_report(results, review, dump_summaries)
    elif review:
        print_name_review(review, next(filter(None, (result.listener for result in results)), None))
    if failures:
        raise InvalidError(" ".join(dict.fromkeys(failures)))


def _reload_settings(settings: Settings) -> Settings:
    is_default_path = settings.config_path == settings.data_directory.settings_path
    config_path = None if is_default_path else settings.config_path
    return settings.load(settings.data_directory.root, config_path)


def _join_artists(catalogue: Catalogue) -> int:
    from ..crawlers.artist_join import join_to_downloaded_artists

    return join_to_downloaded_artists(catalogue)


def _import_dump_files(
    settings: Settings, stage_by_file: dict[str, StageName], failures: list[str]
) -> dict[str, str]:
    """Return the summary of each imported dump file, and append each error to `failures`."""
    from ..dumps.local_files import import_dump_file
    from ..importers.archives import translate_read_errors
    from ..importers.file_reader import annotate_errors_with_path

    summaries = {}
    for file, stage in stage_by_file.items():
        try:
            with (
                show_progress() as report,
                annotate_errors_with_path(path := Path(file)),
                translate_read_errors(),
            ):
                summaries[file] = import_dump_file(settings, path, stage, report)
        except TagauraError as error:
            failures.append(str(error))
    return summaries


def _import_upload(settings: Settings, files: Sequence[str], root: Path, **options: Any) -> None:
    """Import one listener's `files` into the catalogue under `root`, for the service.

    The results are printed as JSON, and so is the error of the first file that fails.
    """
    from tagaura.catalogue.database import Catalogue
    from tagaura.core.data_directory import DataDirectory

    from .. import importers

    with _print_error_as_json(is_enabled=True):
        results = importers.import_files(
            Catalogue(DataDirectory(root)),
            files,
            is_own_history=True,
            artist_directory=settings.data_directory,
            **options,
        )
    print_json(results)


@contextmanager
def _print_error_as_json(*, is_enabled: bool) -> Iterator[None]:
    try:
        yield
    except TagauraError as error:
        if is_enabled:
            print_json(error.problem())
        raise
