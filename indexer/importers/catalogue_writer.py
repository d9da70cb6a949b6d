"""Writing imported entries to the catalogue, in one atomic batch per path."""

from __future__ import annotations

import os
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from functools import cache, partial
from pathlib import Path

from msgspec import Struct, structs

from tagaura.catalogue.batch import Batch, open_batch
from tagaura.catalogue.database import Catalogue
from tagaura.catalogue.sharing import read_sharing
from tagaura.core.data_directory import DataDirectory
from tagaura.core.progress import Report, ignore_progress
from tagaura.domain.credits import Credit, estimate_lookup_count
from tagaura.errors import InvalidError, TooLargeError
from tagaura.parsing import values
from tagaura.parsing.rejected_rows import get_rejected_rows_directory, save_rejected_rows
from tagaura.parsing.text_stream import InputRow, ParseOptions, replace_surrogates
from tagaura.schemas.histories import RowCounts

from .entries import (
    PlayCountBlock,
    PlayCountEntry,
    PlayEntry,
    StorableEntry,
    TagCountEntry,
)
from .entry_writer import EntryWriter
from .file_reader import DateWindow, FileReader, RowProblem, annotate_errors_with_path
from .history_report import HistoryTally, is_in_catalogue
from .repository import TagCountSpool
from .tag_counts import write_tag_counts

#: The limits with `is_own_history`. The server resolves every name, and stores the rejected rows.
MAX_OWN_HISTORY_LOOKUPS = 250_000
MAX_OWN_HISTORY_REJECTED_MEGABYTES = 16


class _SeveralListenersError(InvalidError):
    """A path that was read as one person's history names a second listener."""


class ImportResult(Struct, frozen=True):
    """The outcome of importing one path, as `tagaura import --json` prints it."""

    file: str
    formats: list[str]
    columns: dict[str, str]  # the headers that a generic table reader used, by role
    rows: RowCounts
    stored: dict[str, int]  # entries of each kind, without duplicate plays and play counts
    new_artists: int
    changed: bool  # False if the catalogue already had everything
    batch: int  # the number under which the catalogue stored it, or 0
    listener: str | None  # the `listener` argument, if any entry was assigned to it
    skipped: dict[str, int]
    ignored: list[str]  # members of an archive or directory that were not read
    set_aside: int
    problems: list[RowProblem]  # up to MAX_REPORTED_PROBLEMS
    set_aside_file: str | None
    private_listeners: int  # how many of the listeners that the file names are now private
    shared_listeners: int


def import_files(
    catalogue: Catalogue,
    paths: Iterable[str | os.PathLike[str]],
    *,
    listener: str | None = None,
    shared: bool = False,
    window: DateWindow | None = None,
    parse_options: ParseOptions | None = None,
    report: Report | None = None,
    tally: HistoryTally | None = None,
    is_own_history: bool = False,
    artist_directory: DataDirectory | None = None,
) -> list[ImportResult]:
    """Import each path in its own batch. An unreadable path raises; earlier paths stay imported.

    `listener` rules out public formats, and owns every play of a path that names one listener at
    most. If a path names several, `listener` owns only the plays that name none. With
    `is_own_history`, anything but one person's plays is an error. Listeners stay private unless
    `shared` is true or they come from a published data set. The histories are added to `tally`.
    The known artists are those of `artist_directory`, or else of `catalogue`.
    """
    listener = None if listener is None else values.parse_text(listener, "listener's name")
    artist_catalogue = Catalogue(artist_directory or catalogue.data_directory)

    @cache
    def is_known_artist(credit: Credit) -> bool:
        has_catalogue = artist_catalogue.data_directory.catalogue_path.exists()
        return has_catalogue and is_in_catalogue(artist_catalogue, credit)

    own_credits = set[Credit]()

    def import_path(path: Path, *, has_one_owner: bool) -> ImportResult:
        with (
            annotate_errors_with_path(path),
            tempfile.TemporaryFile() as rejected_rows_file,
            closing(TagCountSpool()) as tag_spool,
            closing(artist_catalogue),
        ):
            reader = FileReader(path, rejected_rows_file, is_known_artist)
            entries = reader.iter_entries(
                histories_only=listener is not None,
                window=window or DateWindow(),
                parse_options=parse_options or ParseOptions(),
                on_progress=partial(report or ignore_progress, replace_surrogates(path.name)),
            )
            if has_one_owner:
                entries = _take_own_plays(entries, reader, plays_only=is_own_history)
            writer = EntryWriter(catalogue, reader, tag_spool, listener, shared)
            with open_batch(catalogue, on_reject=writer.reject) as batch:
                writer.write_entries(batch, entries)
                if is_own_history:
                    own_credits.update(writer.played)
                    _check_own_history_size(own_credits, rejected_rows_file.tell())
                batch.flush()
                write_tag_counts(
                    tag_spool, batch, catalogue.db, partial(writer.reject_kind, TagCountEntry)
                )
                batch.flush()
                rejected_rows_path = save_rejected_rows(
                    rejected_rows_file,
                    get_rejected_rows_directory(catalogue.data_directory, listener),
                    path,
                )
        if tally and writer.played:
            tally.plays.update(writer.played)
            tally.listeners.update(batch.listener_keys.values())
            tally.listeners_by_batch[batch.number] = set(batch.new_play_counts)
        return _build_result(catalogue, path, reader, writer, batch, rejected_rows_path)

    results = []
    for path in map(Path, paths):
        try:
            results.append(import_path(path, has_one_owner=is_own_history or listener is not None))
        except _SeveralListenersError:
            if is_own_history:
                raise
            results.append(import_path(path, has_one_owner=False))
    return results


def _take_own_plays(
    entries: Iterable[tuple[InputRow, StorableEntry]], reader: FileReader, *, plays_only: bool
) -> Iterator[tuple[InputRow, StorableEntry]]:
    """Yield the plays of one person without that person's name; `plays_only` refuses the rest."""
    names: set[str] = set()
    for row, entry in entries:
        if isinstance(entry, PlayCountBlock):
            names.update(entry.listeners or ())
            entry = structs.replace(entry, listeners=None)
        elif not isinstance(entry, PlayEntry | PlayCountEntry):
            if plays_only:
                raise InvalidError(f"It is not a listening history but {reader.formats[-1]}")
        elif entry.listener:
            names.add(entry.listener)
            entry = structs.replace(entry, listener=None)
        if len(names) > 1:
            raise _SeveralListenersError("It holds the histories of several listeners")
        yield row, entry


def _check_own_history_size(credits: Iterable[Credit], rejected_byte_count: int) -> None:
    """Raise `TooLargeError` if `credits` or the rejected rows exceed the limits of one history."""
    if sum(estimate_lookup_count(credit.name) for credit in credits) > MAX_OWN_HISTORY_LOOKUPS:
        raise TooLargeError(f"It has more than {MAX_OWN_HISTORY_LOOKUPS:,} artist names")
    if rejected_byte_count > MAX_OWN_HISTORY_REJECTED_MEGABYTES << 20:
        raise TooLargeError(
            f"Its unreadable rows take more than {MAX_OWN_HISTORY_REJECTED_MEGABYTES} MB"
        )


def _build_result(
    catalogue: Catalogue,
    path: Path,
    reader: FileReader,
    writer: EntryWriter,
    batch: Batch,
    rejected_rows_path: Path,
) -> ImportResult:
    """Return the outcome of the committed `batch`, in which only new plays count as stored."""
    sharing = read_sharing(catalogue.db, batch.listener_keys.values())
    shared_count = sum(map(bool, sharing.values()))
    changed = bool(batch.changed_artists or batch.changed_listeners or writer.restored.changed)
    counts = writer.counts
    duplicates = Counter(
        {
            "plays": min(counts["plays"] - sum(batch.new_play_counts.values()), counts["plays"]),
            "play counts": batch.unchanged_total_count if changed else counts["play counts"],
        }
    )
    accepted_count = reader.read_count - reader.skipped_row_count - reader.rejected_count
    rows = RowCounts(
        reader.read_count, accepted_count, 0, reader.skipped_row_count, reader.rejected_count
    )
    return ImportResult(
        file=replace_surrogates(str(path)),
        formats=reader.formats,
        columns=reader.columns,
        rows=rows.add_duplicates((+duplicates).total()),
        stored=dict(counts - +duplicates),
        new_artists=writer.restored.artist_count
        if writer.restored.changed
        else batch.created_artist_count,
        changed=changed,
        batch=batch.number,
        listener=writer.owner,
        skipped=dict(reader.skipped),
        ignored=reader.ignored,
        set_aside=reader.rejected_count,
        problems=sorted(reader.problems, key=lambda problem: (problem.file, problem.line)),
        set_aside_file=replace_surrogates(str(rejected_rows_path))
        if reader.rejected_count
        else None,
        private_listeners=len(sharing) - shared_count,
        shared_listeners=shared_count,
    )
