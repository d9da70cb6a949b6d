"""A reindex: update the Whoosh indexes, compile them, and publish the generation."""

from __future__ import annotations

import math
import time
from contextlib import closing, suppress
from dataclasses import dataclass

from filelock import FileLock, Timeout

from tagaura.backends.node_role import require_catalogue
from tagaura.catalogue.database import Catalogue
from tagaura.core.data_directory import DataDirectory
from tagaura.core.progress import Report, ignore_progress
from tagaura.core.settings import Settings
from tagaura.domain.tag_rules import TagRules
from tagaura.errors import DamagedError
from tagaura.index.generation import Generation
from tagaura.index.manifest import STARTER_NOTICE
from tagaura.index.protocol import Manifest
from tagaura.scoring.jit import set_interpreter_budget

from ..population import Population, read_population
from ..segments.field_indexes import FieldIndexes
from ..segments.process_pool import SegmentProcessPool
from ..segments.segment_tasks import RECORDS
from ..solr.publish import publish_to_solr
from ..starter import load_starter
from .compile import compile_generation, is_compiled_with
from .publish import delete_old_generations, publish_generation, unpublish_generation

#: A catalogue has aura data if any artist has a term in one of these fields or a text field.
_AURA_FIELDS = ("tags", "genres", "bio", "links")


@dataclass(frozen=True)
class ReindexResult:
    """The outcome of `reindex`. `replaced_starter` is true for a catalogue's first generation."""

    manifest: Manifest  # of the live generation
    analysed_count: int
    seconds: float
    replaced_starter: bool

    def format_summary(self) -> str:
        """Return the message that the command line and the job log show."""
        if self.manifest.starter:
            return f"Your catalogue has no tags, biographies or links yet. {STARTER_NOTICE}"
        text = (
            f"Indexed {self.manifest.artists:,} artists ({self.analysed_count:,} analysed) "
            f"in {self.seconds:.1f} s."
        )
        if self.replaced_starter:
            text += " Your own catalogue now serves in place of the starter catalogue."
        return text


def reindex(
    settings: Settings, *, full: bool = False, report: Report | None = None
) -> ReindexResult:
    """Index the changes, or everything if `full`; both give identical scores.

    A file lock serialises reindexes. An exception from `report` cancels this one. While the user's
    catalogue has no aura data, the starter catalogue is indexed instead.
    """
    require_catalogue(settings)
    start_time, data_directory = time.monotonic(), settings.data_directory
    report = report or ignore_progress
    lock = FileLock(data_directory.get_lock_path("reindex"))
    while not lock.is_locked:
        try:
            lock.acquire(timeout=0.5)
        except Timeout:
            report("Waiting for another reindex", 0, None)
    try:
        had_generation = data_directory.get_live_generation_path() is not None
        manifest, analysed_count = _build_generation(settings, data_directory, full, report)
        if manifest is None:
            load_starter(data_directory.starter)
            manifest, _ = _build_generation(settings, data_directory.starter, full, report)
            unpublish_generation(data_directory)
        assert manifest is not None
        publish_to_solr(settings, report)
        replaced_starter = not had_generation and not manifest.starter
        return ReindexResult(
            manifest, analysed_count, time.monotonic() - start_time, replaced_starter
        )
    finally:
        lock.release()


def _build_generation(
    settings: Settings, data_directory: DataDirectory, full: bool, report: Report
) -> tuple[Manifest | None, int]:
    """Bring the generation of `data_directory` up to date.

    Return its manifest, or None if there is no aura data, and the number of artists analysed. After
    a `DamagedError` it retries once with `full`.
    """
    catalogue, rules = Catalogue(data_directory), TagRules.load(settings.data_directory)
    starter = data_directory != settings.data_directory
    try:
        # Interpreting the build of the starter is faster than compiling it.
        set_interpreter_budget(math.inf if starter or not catalogue.get_artists_version() else 0)
        with catalogue.read_transaction() as db:
            indexes = FieldIndexes(data_directory.whoosh_directory, db, rules, full=full)
            population = read_population(data_directory)
            previous = _open_live_generation(data_directory) if indexes.state.segments else None
            if previous and _is_up_to_date(previous, indexes, population):
                # the previous reindex may have been killed before this step
                delete_old_generations(data_directory)
                return previous.manifest, 0
            with closing(SegmentProcessPool(settings.index_workers, report)) as pool:
                counts = indexes.update(pool)
            aura_fields = (*_AURA_FIELDS, *indexes.state.text_fields)
            if not any(counts[field].matrix.nnz for field in aura_fields):
                return None, indexes.analysed_count
            report("Compiling", 0, 2)
            manifest, arrays = compile_generation(
                indexes, counts, db, population, previous, starter=starter
            )
        report("Compiling", 1, 2)
        publish_generation(data_directory, manifest, arrays)
        return manifest, indexes.analysed_count
    except DamagedError:
        if full:
            raise
    finally:
        catalogue.close()
    return _build_generation(settings, data_directory, True, report)


def _open_live_generation(data_directory: DataDirectory) -> Generation | None:
    """Return the live generation, or None if there is none or it cannot be opened."""
    if path := data_directory.get_live_generation_path():
        with suppress(DamagedError):
            return Generation.open(path)
    return None


def _is_up_to_date(
    generation: Generation, indexes: FieldIndexes, population: Population | None
) -> bool:
    """Return whether `generation` was compiled from the current catalogue and `population`."""
    record_files = [f"{name}.pack" for name in indexes.state.segments[RECORDS]]
    return (
        generation.manifest.version == indexes.state.version == indexes.version
        and generation.manifest.record_packs == record_files
        and is_compiled_with(generation, population)
    )
