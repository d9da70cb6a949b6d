"""Checkpoints: the completed steps of a crawl, and their results.

A crawl is deterministic for given seeds, so a rerun skips checkpointed steps without a request.
A checkpoint is written only after the step's catalogue writes have been committed.
"""

from __future__ import annotations

import asyncio
import time
from collections.abc import Awaitable, Callable, Hashable, Iterable
from typing import Any, NamedTuple, TypeVar

import msgspec
import xxhash
from msgspec import UNSET, UnsetType
from msgspec.json import encode

from tagaura.catalogue.batch import Batch, open_batch
from tagaura.catalogue.database import Catalogue
from tagaura.domain.artist import Artist, ArtistRecord
from tagaura.http_responses import FetchError

from . import repository

Key = TypeVar("Key", bound=Hashable)
Value = TypeVar("Value")
BatchWrite = Callable[[Batch], None]

SECONDS_PER_DAY = 86_400
#: Charts, tag lists and users change quickly, so a daily crawl fetches them again.
LIST_MAX_AGE_SECONDS = SECONDS_PER_DAY / 2
#: Marks an artist whose steps all completed. Its key is the tuple of enabled services.
ARTIST_COMPLETE_STEP = "visit"
#: Holds the timestamp before which a service asked for no requests. It never goes stale.
SERVICE_DELAY_STEP = "pause"


class Checkpoint(NamedTuple):
    step: str
    key: Hashable
    value: Any
    artist_key: int = 0  # 0 if the result belongs to no single artist


class _CommitGroup(NamedTuple):
    writes: list[BatchWrite]
    checkpoints: list[Checkpoint]
    commit_task: asyncio.Task[None]


class CheckpointStore:
    """Commits a crawl's writes with their checkpoints, which expire after `stale_days`."""

    def __init__(self, catalogue: Catalogue, *, stale_days: float) -> None:
        self.catalogue, self.created_artist_count = catalogue, 0
        # Cutoffs are fixed at the start, so that nothing expires in the run that fetched it.
        self._cutoff_time = time.time() - stale_days * SECONDS_PER_DAY
        self.list_cutoff_time = max(self._cutoff_time, time.time() - LIST_MAX_AGE_SECONDS)
        self._group: _CommitGroup | None = None

    def get_checkpoint(
        self, step: str, key: Hashable, value_type: Any, *, artist_key: int = 0
    ) -> Any:
        """Return an unexpired checkpoint's value decoded as `value_type`, or else `UNSET`.

        Steps named `*.list` expire after at most `LIST_MAX_AGE_SECONDS`.
        """
        cutoff_time = self.list_cutoff_time if step.endswith(".list") else self._cutoff_time
        min_time = 0 if step == SERVICE_DELAY_STEP else cutoff_time
        value = repository.read_checkpoint(
            self.catalogue, step, artist_key, _hash_key(key), min_time
        )
        try:
            return msgspec.json.decode(value, type=value_type) if value else UNSET
        except msgspec.DecodeError:  # a value stored with another schema is fetched again
            return UNSET

    def has_checkpoint(self, step: str, key: Hashable, artist_key: int = 0) -> bool:
        """Return whether a step whose value is None has an unexpired checkpoint."""
        return self.get_checkpoint(step, key, None, artist_key=artist_key) is not UNSET

    def cache_results(
        self, step: str, fetch: Callable[[Key], Awaitable[Value]], value_type: Any
    ) -> Callable[[Key], Awaitable[Value]]:
        """Wrap `fetch` in a read-through cache that stores its results as checkpoints of `step`."""

        async def fetch_cached(key: Key) -> Value:
            value: Value | UnsetType = self.get_checkpoint(step, key, value_type)
            if value is UNSET:
                value = await fetch(key)
                await self.save(checkpoint=Checkpoint(step, key, value))
            return value

        return fetch_cached

    async def save(self, *writes: BatchWrite, checkpoint: Checkpoint | None = None) -> None:
        """Commit as a group with the other `save` calls of this event loop iteration."""
        if self._group is None:
            self._group = _CommitGroup([], [], asyncio.create_task(self._commit_group()))
        self._group.writes.extend(writes)
        self._group.checkpoints.extend([checkpoint] if checkpoint else [])
        await asyncio.shield(self._group.commit_task)

    async def _commit_group(self) -> None:
        group, self._group = self._group, None
        if group:
            self.commit(group.writes, group.checkpoints)

    def commit(self, writes: list[BatchWrite], checkpoints: Iterable[Checkpoint] = ()) -> None:
        """Apply `writes` in one catalogue batch, then store `checkpoints`."""
        if writes:
            with open_batch(self.catalogue, on_reject=lambda location, error: None) as batch:
                for write in writes:
                    write(batch)
            self.created_artist_count += batch.created_artist_count
        if rows := [
            (step, artist_key, _hash_key(key), time.time(), encode(value))
            for step, key, value, artist_key in checkpoints
        ]:
            repository.write_checkpoints(self.catalogue, rows)

    def build_artist_update(self, artist: Artist, record: ArtistRecord) -> BatchWrite:
        """Return a write that applies `record` to `artist`, unless they are deleted by then."""
        record = validate_record(record)

        def write_record(batch: Batch) -> None:
            if current := repository.reload_artist(self.catalogue, artist):
                batch.put_artist(msgspec.structs.replace(record, id=current.id))

        return write_record

    def delete_stale_checkpoints(self) -> None:
        exempt_steps = (ARTIST_COMPLETE_STEP, SERVICE_DELAY_STEP)
        repository.delete_checkpoints_before(self.catalogue, self._cutoff_time, exempt_steps)


def validate_record(record: ArtistRecord) -> ArtistRecord:
    """Return `record`, or raise `FetchError` if it violates the constraints of `ArtistRecord`."""
    try:
        return msgspec.json.decode(encode(record), type=ArtistRecord)
    except msgspec.ValidationError as error:
        raise FetchError(f"{record.source}: a response cannot be stored: {error}") from None


def _hash_key(key: Hashable) -> bytes:
    """Hash a checkpoint key, so that names from a listener's history are not stored with it."""
    return xxhash.xxh3_128_digest(encode(key))
