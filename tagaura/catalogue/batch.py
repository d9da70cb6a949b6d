"""Batches: writes of any size that become visible atomically.

Rows are written in short transactions under the batch's number, so other writers never wait
long. They stay invisible while the number is in `pending`; deleting that one row commits them.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import lru_cache, partial
from itertools import repeat
from typing import Any

from tagaura.catalogue import play_counts
from tagaura.catalogue.artist_writer import ArtistWriter
from tagaura.catalogue.batch_recovery import (
    allocate_batch_number,
    discard_orphaned_batches,
    open_pending_batch,
)
from tagaura.catalogue.database import IS_COMMITTED, Catalogue, mark_changed
from tagaura.catalogue.history_writer import HistoryWriter
from tagaura.catalogue.listener_writer import ListenerWriter
from tagaura.catalogue.play_counts import HISTORY_SOURCE
from tagaura.catalogue.play_reader import PlayScope, sum_plays_by_ref
from tagaura.catalogue.play_rows import PlayRecord
from tagaura.catalogue.sharing import Sharing, apply_batch_sharing, read_sharing
from tagaura.domain.artist import ArtistRecord
from tagaura.domain.artist_names import ArtistRef
from tagaura.domain.credits import Credit
from tagaura.errors import InvalidError, TagauraError

#: Called with a rejected row's `location` and its error.
RejectCallback = Callable[[Any, InvalidError], None]

_ROWS_PER_TRANSACTION = 2_000
#: Plays and play counts are written in bulk, which takes less time for each row.
_BULK_ROWS_PER_TRANSACTION = 6_000


@contextmanager
def open_batch(catalogue: Catalogue, *, on_reject: RejectCallback | None = None) -> Iterator[Batch]:
    """Yield a batch that commits on exit, or is discarded after an exception.

    An invalid row is passed to `on_reject`. Without that callback, it fails the batch.
    """
    discard_orphaned_batches(catalogue)
    with ExitStack() as exit_stack:
        batch = Batch(catalogue, exit_stack, on_reject)
        yield batch
        batch.commit()
    with suppress(TagauraError):  # readers do not depend on compaction
        batch.compact_rows()


class Batch:
    """Queues rows and writes them in order. A rejected row's `location` goes to `on_reject`."""

    def __init__(
        self, catalogue: Catalogue, exit_stack: ExitStack, on_reject: RejectCallback | None
    ) -> None:
        self._catalogue, self._db = catalogue, catalogue.db
        self._exit_stack, self._on_reject = exit_stack, on_reject
        self._batch_number = 0  # until rows are first written
        self._queue: list[tuple[Callable[..., None], tuple[Any, ...], Any]] = []
        self._artist_writer = ArtistWriter(self._db)
        self._ensure_ref = lru_cache(1 << 16)(partial(play_counts.ensure_ref, self._db))
        self._data_version = 0
        self._requested_sharing: dict[str, Sharing] = {}
        self._listeners = ListenerWriter(self._db, self._ensure_ref)
        self._history = HistoryWriter(self._db, self._listeners.ensure_listener, self._ensure_ref)
        self._bulk_row_count = 0
        self._listeners_with_new_plays = self._history.listeners_with_new_plays
        self._listeners_with_new_totals = self._listeners.keys_with_new_totals
        self._new_play_counts: dict[int, int] = {}  # by listener key
        #: The key of every listener that the batch names.
        self.listener_keys = self._listeners.keys_by_name
        #: The keys of the artists and listeners that the batch changed.
        self.changed_artists = self._artist_writer.changed_keys
        self.changed_listeners = self._listeners.changed_keys
        #: If set, it is called with the artist key of each artist record, in order.
        self.on_artist: Callable[[int], None] | None = None

    @property
    def created_artist_count(self) -> int:
        return self._artist_writer.created_count

    @property
    def number(self) -> int:
        """The value of the `batch` column in this batch's rows; 0 until some are written."""
        return self._batch_number

    @property
    def new_play_counts(self) -> Mapping[int, int]:
        """After the commit, the distinct plays that each listener key gained, judged by name."""
        return self._new_play_counts

    @property
    def unchanged_total_count(self) -> int:
        """After the commit, how many of the totals from `add_listens` were already stored."""
        return self._history.unchanged_total_count

    def put_artist(
        self, record: ArtistRecord, *, location: Any = None, by_name: bool = True
    ) -> None:
        """Add or update an artist. With `by_name` false, only an id or MBID can match."""
        self._enqueue(self._write_artist, (record, by_name), location)

    def put_listens(self, listener: str, artist: ArtistRef, plays: float, *, source: str) -> None:
        """Set a listener's play total for an artist, replacing the previous one from `source`."""
        self._enqueue(self._listeners.write_listens, (listener, artist, plays, source))

    def add_listens(self, listener: str, artist: Credit, plays: float, source: str) -> None:
        """Add to a play total. The batch's sum replaces the previous total from `source`."""
        self._history.play_counts.append((listener, artist, source, plays))
        self._count_bulk_rows(1)

    def add_many_listens(
        self, listeners: list[str], artists: list[Credit], plays: list[int], source: str
    ) -> None:
        """Do `add_listens` for each position of the parallel lists."""
        self._history.play_counts += zip(listeners, artists, repeat(source), plays)
        self._count_bulk_rows(len(plays))

    def add_play(self, listener: str, play: PlayRecord) -> None:
        """Add one play. Adding it again changes nothing."""
        self._history.plays[listener].append(play)
        self._count_bulk_rows(1)

    def add_tagging(self, listener: str, artist_id: str, tag: str, *, location: Any = None) -> None:
        """Record that `listener` applied `tag`. It counts for the artist while they are shared."""
        self._enqueue(self._listeners.write_tagging, (listener, artist_id, tag), location)

    def add_friend(self, listener: str, friend: str, *, location: Any = None) -> None:
        """Record that `listener` follows `friend`. This gives no consent on the friend's part."""
        self._enqueue(self._listeners.write_friend, (listener, friend), location)

    def put_expert_rank(
        self, expert: str, artist: ArtistRef, rank: int, *, location: Any = None
    ) -> None:
        """Set the rank, from 1, of the listener `expert` among the experts on `artist`."""
        self._enqueue(self._listeners.write_expert_rank, (expert, artist, rank), location)

    def share_listener(self, listener: str, sharing: Sharing = Sharing.EXPLICIT) -> None:
        """On commit, share a listener that the batch writes rows for; see `apply_batch_sharing`."""
        self._requested_sharing[listener] = sharing

    def flush(self) -> None:
        """Write the queued rows without committing them."""
        if self._queue or self._bulk_row_count:
            self._batch_number = self._batch_number or self._exit_stack.enter_context(
                open_pending_batch(self._catalogue)
            )
            self._write_queued()

    def commit(self) -> None:
        """Make every row visible. A batch that has not flushed takes a single transaction."""
        if self._bulk_row_count:
            self.flush()
        if not (self._batch_number or self._queue):
            return
        summed_revisions: set[tuple[int, int]] = set()
        if self._batch_number:
            for listener in list(self._history.listeners_with_new_totals):
                self._enqueue(self._history.reconcile_totals, (listener, self._batch_number))
            self.flush()
            self._listeners_with_new_totals |= self._history.listeners_with_new_totals
            self.changed_listeners |= self._listeners_with_new_plays
            self.changed_listeners |= self._listeners_with_new_totals
            summed_revisions = self._read_revisions()
            self._write_history_totals(self._listeners_with_new_plays)
        with self._catalogue.write_transaction() as db:
            self._batch_number = self._batch_number or allocate_batch_number(db)
            self._write_queued()
            self._listeners.check_listeners_exist()
            # Plays that another writer has committed meanwhile belong in the totals too.
            self._write_history_totals(key for key, _ in self._read_revisions() - summed_revisions)
            db.executemany(
                f"DELETE FROM listens WHERE listener = ? AND source = ? AND {IS_COMMITTED}",
                ((listener, HISTORY_SOURCE) for listener in self._listeners_with_new_plays),
            )
            db.execute("DELETE FROM pending WHERE batch = ?", [self._batch_number])
            self._apply_sharing()
            mark_changed(db, artists=self.changed_artists, listeners=self.changed_listeners)

    def compact_rows(self) -> None:
        """Delete the rows that the committed batch replaced."""
        for patched_source in self._artist_writer.patched_sources:
            self._enqueue(self._artist_writer.merge_patches, patched_source)
        for listener in self.changed_listeners:
            self._enqueue(self._listeners.delete_replaced_rows, (listener,))
        self.flush()

    def _enqueue(
        self, write: Callable[..., None], arguments: tuple[Any, ...], location: Any = None
    ) -> None:
        self._queue.append((write, arguments, location))
        if len(self._queue) >= _ROWS_PER_TRANSACTION:
            self.flush()

    def _count_bulk_rows(self, count: int) -> None:
        self._bulk_row_count += count
        if self._bulk_row_count >= _BULK_ROWS_PER_TRANSACTION:
            self.flush()

    def _write_queued(self) -> None:
        queue, self._queue = self._queue, []
        with self._catalogue.write_transaction() as db:
            (data_version,) = db.execute("PRAGMA data_version").fetchone()
            if data_version != self._data_version:  # another writer may have deleted unused refs
                self._data_version = data_version
                self._ensure_ref.cache_clear()
            self._bulk_row_count, self._listeners.batch_number = 0, self._batch_number
            self._history.write_buffered_rows(self._batch_number)
            for write, arguments, location in queue:
                try:
                    write(*arguments)
                except InvalidError as error:
                    if self._on_reject is None:
                        raise
                    self._on_reject(location, error)

    def _apply_sharing(self) -> None:
        """Update the sharing states, and mark the artists that shared listeners tagged."""
        keys, requests = self.listener_keys, self._requested_sharing.items()
        self.changed_listeners.update(
            apply_batch_sharing(
                self._db,
                {keys[name]: sharing for name, sharing in requests if name in keys},
                self._listeners_with_new_plays | self._listeners_with_new_totals,
            )
        )
        tagged_artists = self._listeners.tagged_artists
        for listener, sharing in read_sharing(self._db, tagged_artists).items():
            self.changed_artists.update(tagged_artists[listener] if sharing else ())

    def _read_revisions(self) -> set[tuple[int, int]]:
        """Return (key, revision) for each listener with new single plays."""
        query = "SELECT listener, revision FROM json_each(?) JOIN listeners ON listener = value"
        return set(self._db.execute(query, [json.dumps([*self._listeners_with_new_plays])]))

    def _write_history_totals(self, listeners: Iterable[int]) -> None:
        """Sum each listener's single plays into `listens`, replacing this batch's earlier sums."""
        for listener in listeners:
            key = (listener, HISTORY_SOURCE, self._batch_number)
            delete = "DELETE FROM listens WHERE (listener, source, batch) = (?, ?, ?)"
            self._enqueue(self._execute, (delete, key))
            insert = "INSERT INTO listens (listener, source, batch, ref, plays) VALUES (?,?,?,?,?)"
            with self._catalogue.read_transaction() as db:
                scope = PlayScope(listener, pending_batch=self._batch_number)
                totals, play_count = sum_plays_by_ref(db, scope)
                previous_count = sum_plays_by_ref(db, PlayScope(listener))[1]
            self._new_play_counts[listener] = play_count - previous_count
            for total in totals.items():
                self._enqueue(self._execute, (insert, (*key, *total)))
        self.flush()

    def _execute(self, statement: str, parameters: tuple[Any, ...]) -> None:
        self._db.execute(statement, parameters)

    def _write_artist(self, record: ArtistRecord, by_name: bool) -> None:
        key = self._artist_writer.write_record(record, self._batch_number, by_name=by_name)
        if self.on_artist:
            self.on_artist(key)
