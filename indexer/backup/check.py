"""Checking a data directory: the catalogue, the serving generation and the Whoosh indexes."""

from __future__ import annotations

import sqlite3
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np
from filelock import FileLock
from msgspec import Struct
from whoosh import index as whoosh_index

from tagaura.catalogue.database import Catalogue, NewerCatalogueError
from tagaura.core.data_directory import DataDirectory
from tagaura.core.progress import Report
from tagaura.errors import DamagedError, UnavailableError
from tagaura.index.array_file import read_array_file
from tagaura.index.generation import Generation
from tagaura.index.manifest import find_serving_generation
from tagaura.index.protocol import Manifest
from tagaura.jobs.repository import list_jobs

from ..population import DamagedPopulationError, read_population
from ..segments.compressed_arrays import CompressedArrayFile
from ..segments.field_indexes import WHOOSH_FIELDS, get_array_file_paths, read_state
from ..segments.segment_tasks import JOIN_FIELDS, RECORDS
from ..segments.whoosh_writer import INDEX_NAME, KEY_FIELD, compute_file_checksums
from .population_notes import MISSING_NOTE, is_population_missing
from .repository import find_corruption

_RESTORE_ADVICE = "restore an export into an empty data directory"
_OTHER_FORMAT_NOTE = (
    "Another version of Tagaura built the index, so it is not served; run `tagaura reindex`."
)
_UNFINISHED_WITHDRAWAL_NOTE = (
    "A shared listener was deleted or made private, but the reindex that removes them from the "
    "index has not finished; `tagaura reindex` completes it."
)


class CheckReport(Struct, frozen=True):
    """Each problem is damage, with its remedy. A note describes a state that is not damage."""

    ok: bool
    problems: list[str]
    notes: list[str]


def check_data_directory(data_directory: DataDirectory, report: Report) -> CheckReport:
    """Verify the catalogue, the serving generation and the Whoosh indexes."""
    problems: list[str] = []
    notes: list[str] = []
    report("Waiting for a reindex", 0, None)
    with (
        FileLock(data_directory.get_lock_path("reindex")),
        closing(Catalogue(data_directory)) as catalogue,
        ThreadPoolExecutor(1) as executor,
    ):
        has_catalogue = data_directory.catalogue_path.exists()
        damage_future = (
            executor.submit(_find_catalogue_damage, catalogue) if has_catalogue else None
        )
        has_own_index = data_directory.get_live_generation_path() is not None
        serving = data_directory if has_own_index else data_directory.starter
        manifest, whoosh_damage = None, []
        if path := find_serving_generation(data_directory):
            try:
                manifest = Generation.open(path, verify=True).manifest
            except DamagedError as error:
                problems.append(str(error))
            whoosh_damage = list(_find_whoosh_damage(serving.whoosh_directory, manifest, report))

        try:
            read_population(data_directory)
        except DamagedPopulationError as error:
            problems.append(str(error))

        report("Checking the catalogue", 0, None)
        indexed_version = manifest.version if manifest and has_own_index else 0
        is_interrupted = False
        if not damage_future:
            problems += [f"The catalogue is missing; {_RESTORE_ADVICE}."] if has_own_index else []
        elif damage := damage_future.result() or (
            catalogue.get_version() < indexed_version and "it is older than its index"
        ):
            problems.append(f"The catalogue is damaged ({damage}); {_RESTORE_ADVICE}.")
        else:
            jobs = [job for job in list_jobs(catalogue) if job.kind != "library" and job.started]
            is_interrupted = bool(jobs) and jobs[0].state != "done"
            if is_population_missing(catalogue):
                notes.append(MISSING_NOTE)
            if has_own_index and catalogue.get_withdrawal_version() > indexed_version:
                notes.append(_UNFINISHED_WITHDRAWAL_NOTE)
            elif has_own_index and catalogue.get_artists_version() > indexed_version and path:
                notes.append("The index is behind the catalogue; `tagaura reindex` updates it.")

        has_generations = any(data_directory.generations_directory.glob("*/"))
        if has_generations and not (has_own_index or is_interrupted):
            problems.append(str(DamagedError(data_directory.current_pointer_path, "it is missing")))
        elif not serving.get_live_generation_path():
            notes.append("Nothing is indexed yet; `tagaura reindex` does that.")
        elif not path:
            notes.append(_OTHER_FORMAT_NOTE)
        elif read_state(serving.whoosh_directory) is None and is_interrupted:
            notes.append("The last reindex did not finish; `tagaura reindex` completes it.")
        else:
            problems += whoosh_damage
    return CheckReport(not problems, list(dict.fromkeys(problems)), notes)


def _find_catalogue_damage(catalogue: Catalogue) -> str | None:
    """Describe why the catalogue cannot be opened or is corrupt, or return None if it is intact."""
    try:
        with closing(catalogue), catalogue.read_transaction() as db:
            catalogue.get_version()
            return find_corruption(db)
    except NewerCatalogueError:
        raise
    except (UnavailableError, sqlite3.DatabaseError) as error:
        return str(error.__cause__ or error)


def _find_whoosh_damage(root: Path, manifest: Manifest | None, report: Report) -> Iterator[str]:
    """Yield a message for each segment or array file under `root` that fails verification."""
    if (state := read_state(root)) is None:
        yield str(DamagedError(root / "state.json", "it is missing or unreadable"))
        return
    record_paths = get_array_file_paths(root, state, RECORDS)
    # After a killed reindex, Whoosh's segment lists can lag behind `state.json`, so they are only
    # verified if the manifest and the state agree.
    is_consistent = manifest is not None and (manifest.version, manifest.record_packs) == (
        state.version,
        [path.name for path in record_paths.values()],
    )
    checks: list[tuple[Path, Callable[[], object]]] = [
        (path, partial(read_array_file, path, verify=True))
        for field in (RECORDS, *JOIN_FIELDS)
        for path in get_array_file_paths(root, state, field).values()
    ]
    for field in (*WHOOSH_FIELDS, *state.text_fields):
        array_paths = get_array_file_paths(root, state, field)
        for name, array_path in array_paths.items():
            checks.append(
                (root / field / name, partial(_verify_segment_files, root / field, array_path))
            )
        if is_consistent:
            checks.append((root / field, partial(_verify_segment_list, root / field, array_paths)))
    for done_count, (path, check) in enumerate(checks):
        report("Checking the indexes", done_count, len(checks))
        try:
            check()
        except DamagedError as error:
            yield str(error)
        except Exception as error:  # Whoosh can raise anything at all on damaged bytes
            yield str(DamagedError(path, f"{type(error).__name__} on reading it"))


def _verify_segment_files(index_directory: Path, array_path: Path) -> None:
    """Compare a segment's files with the checksums stored in the array file derived from them."""
    arrays = read_array_file(array_path, verify=True)
    if not np.array_equal(
        arrays["files"], compute_file_checksums(index_directory, array_path.stem)
    ):
        raise DamagedError(index_directory / array_path.stem, "its files have changed")


def _verify_segment_list(index_directory: Path, array_paths: dict[str, Path]) -> None:
    """Open the index with Whoosh's reader, and compare its segments with those in `array_paths`."""
    with whoosh_index.open_dir(str(index_directory), INDEX_NAME).reader() as reader:
        leaves = [leaf for leaf, _ in reader.leaf_readers()] if array_paths else []
        segments = [
            (leaf.segment().segid, leaf.doc_count_all(), leaf.column_reader(KEY_FIELD)[0])
            for leaf in leaves
        ]
    keys = {name: CompressedArrayFile(path)["keys"] for name, path in array_paths.items()}
    if segments != [
        (name, len(segment_keys), segment_keys[0]) for name, segment_keys in keys.items()
    ]:
        raise DamagedError(index_directory, "its documents have changed")
