"""Loading stored listeners as profiles over one generation's artists, on each request."""

from __future__ import annotations

import math
import sqlite3
import threading
import weakref
from collections import Counter
from collections.abc import Callable, Sequence
from datetime import UTC, date, datetime, time
from functools import lru_cache, partial

import numpy as np
from cachetools import LRUCache

from tagaura.catalogue import listener_repository as repository
from tagaura.catalogue.database import Catalogue
from tagaura.catalogue.discovery_repository import list_known_artists
from tagaura.catalogue.listener_repository import StoredListener
from tagaura.core.arrays import Array, find_sorted
from tagaura.domain.artist_names import ArtistRef, is_placeholder
from tagaura.engine.constraints import Constraint, build_ban_constraint
from tagaura.engine.snapshot import IndexSnapshot
from tagaura.errors import InvalidError
from tagaura.hybrid.listener_model import ListenerModel
from tagaura.hybrid.profile import ListenerHistory
from tagaura.index.artist_lookup import match_artists
from tagaura.index.credit_lookup import CreditLookup
from tagaura.index.protocol import Index
from tagaura.schemas.histories import DEFAULT_HALF_LIFE_DAYS
from tagaura.schemas.recommendations import Opinion
from tagaura.schemas.requests import RankingOptions, WeightedTag
from tagaura.scoring.sparse_ops import concatenate_vectors, select_rows
from tagaura.scoring.types import Filter, SparseVectors

from .play_totals import HistoryCheckpoint, ResolvedHistory

OPINION_WEIGHTS: dict[Opinion, float] = {"like": 1.0, "dislike": -0.5}
MAX_APPLIED_TAGS = 100
_LISTENER_CACHE_SIZE = 256
#: The approximate memory of all cached checkpoints, and of one of their plays and names.
_MAX_CHECKPOINT_BYTES, _PLAY_BYTES, _NAME_BYTES = 40 << 20, 12, 700


class ProfileLoader:
    """The `ListenerRepository` of one generation. Its caches are keyed by listener revision."""

    def __init__(self, index: Index, get_catalogue: Callable[[], Catalogue]) -> None:
        self._index, self._get_catalogue = index, get_catalogue
        self.lookup = CreditLookup(index)
        self.listener_model = ListenerModel.from_index(index)
        # A weak proxy avoids a reference cycle, so a replaced generation is unmapped at once.
        proxy, cache = weakref.proxy(self), lru_cache(_LISTENER_CACHE_SIZE)
        self._get_history = cache(partial(ProfileLoader._load_history, proxy))
        self._get_blocklist = cache(partial(ProfileLoader._load_blocklist, proxy))
        self._checkpoints = LRUCache[int, HistoryCheckpoint](_MAX_CHECKPOINT_BYTES, _estimate_bytes)
        self._checkpoint_lock = threading.Lock()

    def get_history(
        self,
        listener: StoredListener,
        since: date | None = None,
        until: date | None = None,
        half_life_days: float = DEFAULT_HALF_LIFE_DAYS,
    ) -> ListenerHistory:
        """Return a listener's profile. `since` and `until` limit its weights, not `seen_rows`."""
        return self._get_history(listener, since, until, half_life_days)

    def resolve_history(self, db: sqlite3.Connection, listener: int) -> ResolvedHistory:
        """Return the listener key's history, recomputing only what changed since the last call."""
        with self._checkpoint_lock:
            checkpoint = self._checkpoints.get(listener)
        history = ResolvedHistory(db, listener, self.lookup, checkpoint)
        checkpoint = history.build_checkpoint()
        if _estimate_bytes(checkpoint) <= _MAX_CHECKPOINT_BYTES:
            with self._checkpoint_lock:
                self._checkpoints[listener] = checkpoint
        return history

    def require_listener(self, name: str) -> StoredListener:
        return repository.require_listener(self._get_catalogue().db, name)

    def get_names(self, listeners: Sequence[int]) -> dict[int, str]:
        """Return the names by key of those `listeners` that still exist and are still shared."""
        return repository.get_shared_listener_names(self._get_catalogue().db, listeners)

    def get_friends(self, listener: int) -> tuple[list[str], SparseVectors]:
        """Return the names and profile vectors of the consenting friends that have a profile."""
        friends = repository.get_friends(self._get_catalogue().db, listener)
        pairs = zip(friends, self.get_profile_vectors(friends), strict=True)
        vectors = {friend.name: vector for friend, vector in pairs if len(vector[0])}
        return list(vectors), concatenate_vectors(list(vectors.values()))

    def get_profile_vectors(self, listeners: Sequence[StoredListener]) -> list[tuple[Array, Array]]:
        """Return each listener's liked artists as (rows, weights of unit length).

        A shared listener's vector comes from the listener model unless it is stale. Every other
        vector is computed from the catalogue.
        """
        model, vectors = self.listener_model, []
        model_keys = model.keys if model else np.empty(0, np.int64)
        keys = np.array([listener.key for listener in listeners], np.int64)
        for listener, index in zip(listeners, find_sorted(model_keys, keys).tolist(), strict=True):
            if (
                model
                and index >= 0
                and listener.sharing
                and listener.version <= self._index.manifest.version
            ):
                rows, weights = select_rows(model.profiles, np.array([index])).get_vector(0)
                if len(rows):
                    vectors.append((rows, weights))
                    continue
            history = self.get_history(listener)
            is_liked = history.weights > 0
            norm = np.linalg.norm(history.weights[is_liked]) or 1
            vectors.append((history.rows[is_liked], history.weights[is_liked] / norm))
        return vectors

    def get_applied_tags(self, snapshot: IndexSnapshot, listener: int) -> list[WeightedTag]:
        """Return the listener's own tags by `(1 + ln f) · ln(1 + D / df)`, scaled to 1."""
        raw_counts = repository.count_applied_tags(self._get_catalogue().db, listener)
        counts = Counter[tuple[str, int]]()
        for tag, count in snapshot.tag_rules.build_aura(raw_counts, name="").items():
            if indexed_tag := snapshot.tags.find_tag(tag.key):
                counts[indexed_tag.label, indexed_tag.term] += round(count)
        terms = np.array([term for _, term in counts], np.int64)
        frequencies = snapshot.index.get_document_frequencies(terms).tolist()
        weights = {
            label: (1 + math.log(count)) * math.log1p(snapshot.manifest.artists / max(frequency, 1))
            for ((label, _), count), frequency in zip(counts.items(), frequencies, strict=True)
        }
        labels = sorted(weights, key=lambda label: (-weights[label], label))[:MAX_APPLIED_TAGS]
        return [WeightedTag(tag=tag, weight=weights[tag] / weights[labels[0]]) for tag in labels]

    def build_blocklist_constraints(
        self, snapshot: IndexSnapshot, options: RankingOptions
    ) -> list[Constraint]:
        """Return the constraints for the blocklist of `options.listener`, if one is named."""
        if not options.listener:
            return []
        rows, tags = self._get_blocklist(self.require_listener(options.listener))
        constraints = (
            [Constraint("blocklist", "artists", Filter(exclude=rows))] if len(rows) else []
        )
        if tags:
            keys = list(map(snapshot.tag_rules.make_key, tags))
            constraints.append(build_ban_constraint(snapshot, "blocklist", "tags", keys, options))
        return constraints

    def _load_history(
        self,
        listener: StoredListener,
        since: date | None,
        until: date | None,
        half_life_days: float,
    ) -> ListenerHistory:
        window = None
        with self._get_catalogue().read_transaction() as db:
            feedback = repository.get_feedback(db, listener.key, "like", "dislike")
            tagged = {ArtistRef(row.artist) for row in repository.get_taggings(db, listener.key)}
            known_artists = list_known_artists(db, listener.key)
            if since or until:
                if not repository.has_dated_plays(db, listener.key):
                    detail = f"A time window needs dated plays, and {listener.name} has none."
                    raise InvalidError(detail, field="since" if since else "until")
                window = (
                    max(int(datetime.combine(since or date.min, time.min, UTC).timestamp()), 1),
                    int(datetime.combine(until or date.max, time.max, UTC).timestamp()),
                )
            history = self.resolve_history(db, listener.key)
            totals = history.sum_plays(half_life_days, window)
        refs = [*{*tagged, *known_artists, *(entry.artist for entry in feedback)}]
        pairs = zip(refs, match_artists(self._index, refs), strict=True)
        rows = {ref: row for ref, row in pairs if row is not None and not is_placeholder(ref.name)}
        plays = {key: count for key, count in totals.plays.items() if isinstance(key, int)}
        weights = totals.compute_weights()
        opinions: dict[int, Opinion] = {
            rows[entry.artist]: "like" if entry.kind == "like" else "dislike"
            for entry in feedback
            if entry.artist in rows
        }
        for row, opinion in opinions.items():
            if opinion == "dislike" or row in plays or not (since or until):
                weights[row] = OPINION_WEIGHTS[opinion]
        return ListenerHistory(
            np.array(sorted(weights), np.int64),
            np.array([weights[row] for row in sorted(weights)], np.float64),
            plays,
            opinions,
            np.array(sorted({*rows.values(), *history.resolution.get_known_rows()}), np.int64),
            [credit.name for credit in totals.unmatched],
            sum(totals.plays[credit] for credit in totals.unmatched),
        )

    def _load_blocklist(self, listener: StoredListener) -> tuple[Array, list[str]]:
        """Return the rows of the listener's blocked artists, and their blocked tags."""
        with self._get_catalogue().read_transaction() as db:
            refs = [entry.artist for entry in repository.get_feedback(db, listener.key, "block")]
            tags = repository.get_blocked_tags(db, listener.key)
        rows = [row for row in match_artists(self._index, refs) if row is not None]
        return np.array(rows, np.int64), tags


def _estimate_bytes(checkpoint: HistoryCheckpoint) -> int:
    name_count = 1 + len(checkpoint.credit_plays)
    return _PLAY_BYTES * len(checkpoint.plays.times) + _NAME_BYTES * name_count


#: Returns the snapshot of the live generation that has the listener model, and its loader.
SnapshotProvider = Callable[[], tuple[IndexSnapshot, ProfileLoader]]
