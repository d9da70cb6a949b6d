"""Incremental maintenance of the Whoosh indexes, one for each field.

`state.json` lists the committed segments. It is replaced atomically after they are written, so a
killed reindex leaves only unreferenced files, which the next one deletes.
"""

from __future__ import annotations

import secrets
import shutil
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import msgspec
import numpy as np
import xxhash

from tagaura.catalogue.artists import read_stored_artists
from tagaura.catalogue.change_tracking import read_changed_keys, read_clock
from tagaura.catalogue.shared_listeners import read_shared_listens
from tagaura.catalogue.text_fields import list_text_fields
from tagaura.core.arrays import Array
from tagaura.core.data_directory import write_atomically
from tagaura.core.parallel import map_in_threads
from tagaura.domain.tag_rules import TagRules
from tagaura.index.analyzers import load_stop_words
from tagaura.index.protocol import INDEX_FORMAT

from ..analysis import bio_tags, fields
from ..analysis.link_terms import load_noise_patterns
from ..sparse.field_matrix import FieldMatrix
from . import segment_tasks
from .process_pool import SegmentProcessPool, SegmentTask
from .segment_set import SegmentSet
from .segment_tasks import BIO_TAGS, JOIN_FIELDS, LISTENERS, RECORDS
from .whoosh_writer import commit_segments, get_segment_arrays_path

#: The maximum number of documents in a segment, which bounds a worker's memory.
MAX_SEGMENT_DOCUMENTS = 40_000
WHOOSH_FIELDS = tuple(
    field for field in (*fields.FIELD_ANALYSERS, BIO_TAGS, LISTENERS) if field not in JOIN_FIELDS
)


class FieldIndexState(msgspec.Struct):
    """The contents of `state.json`."""

    config_fingerprint: str = msgspec.field(name="recipe")
    version: int = -1  # the catalogue version that is indexed
    # Segment names, oldest first, for BIO_TAGS, LISTENERS and RECORDS. The fields in
    # `record_fields` have the segment names of RECORDS.
    segments: dict[str, list[str]] = msgspec.field(name="shards", default_factory=dict)
    phrases: bio_tags.TagPhrases = {}  # the vocabulary that BIO_TAGS was analysed with
    text_fields: list[str] = []  # a change of these forces a full reindex

    @property
    def record_fields(self) -> list[str]:
        """The fields that are analysed from one artist's record alone."""
        return [*fields.FIELD_ANALYSERS, *self.text_fields]


class FieldIndexes:
    """The Whoosh indexes and record files under the directory `root`."""

    def __init__(self, root: Path, db: sqlite3.Connection, rules: TagRules, *, full: bool) -> None:
        """Open the indexes, and empty them if `full` or if the configuration has changed.

        `db` must stay in one read transaction for the life of this object.
        """
        self.root, self._db, self.rules = root, db, rules
        self.version, identity = read_clock(db)
        text_fields = list_text_fields(db)
        fingerprint = _compute_config_fingerprint(identity, rules, text_fields)
        state = None if full else read_state(root)
        if state is None or state.config_fingerprint != fingerprint or state.version > self.version:
            (root / "state.json").unlink(missing_ok=True)
            shutil.rmtree(root, ignore_errors=True)
            state = FieldIndexState(fingerprint, text_fields=text_fields)
        root.mkdir(parents=True, exist_ok=True)
        self.state = state
        #: The number of artists that `update` analysed.
        self.analysed_count = 0
        self._sets_by_segment_names: dict[tuple[str, ...], SegmentSet] = {}

    def open_segments(self, field: str) -> SegmentSet:
        """Open the segments of a field, or the record files if `field` is `RECORDS`."""
        paths = get_array_file_paths(self.root, self.state, field)
        if (names := tuple(paths)) in self._sets_by_segment_names:
            return self._sets_by_segment_names[names].open_other_field(paths)
        segments = self._sets_by_segment_names[names] = SegmentSet(paths)
        return segments

    def get_artist_keys(self) -> Array:
        """Return the ascending keys of the artists that are not deleted: the generation's rows."""
        records = self.open_segments(RECORDS)
        record_sizes = [
            np.diff(array_file[f"{RECORDS}.offsets"]) for array_file in records.array_files
        ]
        keys: Array = records.keys[
            np.concatenate([np.empty(0), *record_sizes])[records.live_positions] > 0
        ]
        return keys

    def update(self, pool: SegmentProcessPool) -> dict[str, FieldMatrix]:
        """Index the changed artists and listeners, and commit.

        Return the raw term counts, with shape (artists, terms), of every field but `listeners`.
        """
        changed_keys = read_changed_keys(self._db, "artist", self.state.version)
        changed_listeners = read_changed_keys(self._db, "listener", self.state.version)
        self.analysed_count = len(changed_keys)
        pool.run_tasks(
            "Analysing artists",
            *self._plan_segments(RECORDS, changed_keys, pool, self._make_artists_task),
        )
        pool.run_tasks(
            "Analysing listeners",
            *self._plan_segments(LISTENERS, changed_listeners, pool, self._make_listeners_task),
        )
        keys = self.get_artist_keys()
        matrices = map_in_threads(
            lambda field: self.open_segments(field).read_term_counts(keys), self.state.record_fields
        )
        counts = dict(zip(self.state.record_fields, matrices, strict=True))

        phrases = bio_tags.build_tag_phrases([counts["tags"], counts["genres"]], self.rules)
        if len(changed_keys) < len(keys) or self.state.segments.get(BIO_TAGS):
            affected_rows = bio_tags.find_affected_rows(self.state.phrases, phrases, counts["bio"])
            changed_keys |= set(keys[affected_rows].tolist())
        self.state.phrases = phrases
        pool.run_tasks(
            "Finding tags in biographies",
            *self._plan_segments(BIO_TAGS, changed_keys, pool, self._make_bio_tags_task),
        )
        counts[BIO_TAGS] = self.open_segments(BIO_TAGS).read_term_counts(keys)
        self._commit()
        self._sets_by_segment_names.clear()  # unmap the files
        return counts

    def _plan_segments(
        self,
        field: str,
        changed_keys: set[int],
        pool: SegmentProcessPool,
        make_task: Callable[[str, Sequence[int]], SegmentTask],
    ) -> tuple[int, Iterator[tuple[SegmentTask, int]]]:
        """Add new segments to `state` for `changed_keys` and the documents of merged segments.

        Return the document count, and a lazy iterator of (task, its document count).
        """
        merged_names, merged_keys = self.open_segments(field).select_segments_to_merge()
        keys = sorted(changed_keys | merged_keys)
        task_count = pool.choose_task_count(len(keys), MAX_SEGMENT_DOCUMENTS)
        # Assign keys round-robin, because documents with adjacent keys tend to have similar sizes.
        keys_by_segment = {
            secrets.token_hex(8): keys[offset::task_count] for offset in range(task_count)
        }
        retained_names = [
            name for name in self.state.segments.get(field, []) if name not in merged_names
        ]
        self.state.segments[field] = [*retained_names, *keys_by_segment]
        return len(keys), (
            (make_task(name, segment_keys), len(segment_keys))
            for name, segment_keys in keys_by_segment.items()
        )

    def _make_artists_task(self, name: str, keys: Sequence[int]) -> SegmentTask:
        stored = read_stored_artists(self._db, keys)
        arguments = (self.root, name, keys, stored, self.rules.lists, self.state.text_fields)
        return segment_tasks.index_artists, arguments

    def _make_listeners_task(self, name: str, keys: Sequence[int]) -> SegmentTask:
        return segment_tasks.index_listeners, (
            self.root,
            name,
            keys,
            read_shared_listens(self._db, keys),
        )

    def _make_bio_tags_task(self, name: str, keys: Sequence[int]) -> SegmentTask:
        """Return a task that reads the artists from their record files, not the catalogue."""
        records = self.open_segments(RECORDS)
        indices = records.locate_documents(np.array(keys)).tolist()
        locations = [
            (records.names[segment_index], document_number)
            for segment_index, document_number in indices
        ]
        arguments = (self.root, name, keys, locations, self.state.phrases, self.rules.lists)
        return segment_tasks.index_bio_tags, arguments

    def _commit(self) -> None:
        """Write `state.json`, then each index's table of contents, and delete unused files."""
        self.state.version = self.version
        write_atomically(self.root / "state.json", msgspec.json.encode(self.state))
        live_masks = {
            owner: self.open_segments(owner).get_live_masks() for owner in self.state.segments
        }
        for field in (*WHOOSH_FIELDS, *self.state.text_fields):
            commit_segments(self.root / field, live_masks.get(field, live_masks[RECORDS]))
        for path in (self.root / RECORDS).glob("*"):
            if path.name.partition(".")[0] not in live_masks[RECORDS]:
                path.unlink()


def _compute_config_fingerprint(
    catalogue_identity: str, rules: TagRules, text_fields: Sequence[str]
) -> str:
    """Hash every input of analysis other than the documents. A change forces a full reindex."""
    inputs = (
        INDEX_FORMAT,
        fields.ANALYSIS_VERSION,
        catalogue_identity,
        rules.lists,
        text_fields,
        sorted(load_stop_words()),
        {relation: regex.pattern for relation, regex in load_noise_patterns().items()},
    )
    return xxhash.xxh3_64_hexdigest(msgspec.json.encode(inputs))


def read_state(root: Path) -> FieldIndexState | None:
    """Return the contents of `state.json`, or None if it is missing or invalid."""
    try:
        return msgspec.json.decode((root / "state.json").read_bytes(), type=FieldIndexState)
    except (FileNotFoundError, msgspec.DecodeError):
        return None


def get_array_file_paths(root: Path, state: FieldIndexState, field: str) -> dict[str, Path]:
    """Return the array file of each segment of `field` (or `RECORDS`) by name, oldest first."""
    names = state.segments.get(RECORDS if field in state.record_fields else field, [])
    if field == RECORDS:
        return {name: segment_tasks.get_record_file_path(root, name) for name in names}
    if field in JOIN_FIELDS:
        return {name: segment_tasks.get_join_file_path(root, name, field) for name in names}
    return {name: get_segment_arrays_path(root / field, name) for name in names}
