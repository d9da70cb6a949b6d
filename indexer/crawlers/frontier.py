"""The crawl frontier: a deterministic priority queue of artists. It performs no I/O."""

from __future__ import annotations

import heapq
from collections import deque
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from tagaura.domain.artist_names import MBID_PATTERN, ArtistRef, is_placeholder, normalise_text

from .musicbrainz_json import PLACEHOLDER_MBIDS

#: The maximum ratio of a neighbour's priority to its parent entry's.
MAX_PRIORITY_RATIO = 1 / 2


@dataclass(frozen=True, order=True)
class FrontierEntry:
    """An artist to crawl. `hint_tags` help to disambiguate the artist from homonyms."""

    priority: float
    ref: ArtistRef
    remaining_depth: int
    hint_tags: Mapping[str, float] = field(default_factory=dict, compare=False)

    @property
    def mbid(self) -> str:
        return next(
            (text.lower() for text in reversed(self.ref) if MBID_PATTERN.fullmatch(text)), ""
        )

    def build_neighbour_entries(
        self,
        similar: Iterable[Iterable[ArtistRef]],
        related: Iterable[ArtistRef],
        hint_tags: Mapping[str, float],
    ) -> list[FrontierEntry]:
        """Return entries one level deeper, with this priority divided by 2, 3, ... down each list.

        The priorities of `related` acts are halved again.
        """
        weighted_lists = [*((1.0, refs) for refs in similar), (0.5, related)]
        return [
            FrontierEntry(self.priority * weight / rank, ref, self.remaining_depth - 1, hint_tags)
            for weight, refs in weighted_lists
            for rank, ref in enumerate(refs, 2)
        ]


class Frontier:
    """Yields up to `limit` entries by descending priority, with half of `limit` reserved for seeds.

    An entry is withheld while a running task could still enqueue one of higher priority. The
    selection therefore does not depend on response order, and a resumed crawl selects the same
    artists.
    """

    def __init__(self, seeds: Iterable[FrontierEntry], limit: int) -> None:
        sorted_seeds = sorted(seeds, key=lambda entry: -entry.priority)
        reserved_count = (limit + 1) // 2
        self._reserved_seeds = deque(sorted_seeds[:reserved_count])
        self._heap: list[tuple[float, FrontierEntry]] = []
        self._seen_keys: set[str] = set()
        self._running: set[FrontierEntry] = set()
        self._limit, self.dequeued_count = limit, 0
        self._enqueue_entries(sorted_seeds[reserved_count:])

    @property
    def is_full(self) -> bool:
        return self.dequeued_count >= self._limit

    def estimate_total(self) -> int:
        """Return the number of entries that would be dequeued if no more were added."""
        return min(self._limit, self.dequeued_count + len(self._reserved_seeds) + len(self._heap))

    def dequeue_entries(self, max_count: int) -> list[FrontierEntry]:
        """Return up to `max_count` unseen entries that no running task's neighbour can outrank."""
        entries: list[FrontierEntry] = []
        threshold = MAX_PRIORITY_RATIO * max(
            (other.priority for other in self._running if other.remaining_depth), default=0
        )
        while len(entries) < max_count and not self.is_full:
            if self._reserved_seeds:
                entry = self._reserved_seeds.popleft()
            elif self._heap and (not threshold or self._heap[0][1].priority > threshold):
                entry = heapq.heappop(self._heap)[1]
            else:
                break
            if self._mark_seen(entry):
                entries.append(entry)
                self.dequeued_count += 1
                threshold = max(
                    threshold, MAX_PRIORITY_RATIO * entry.priority if entry.remaining_depth else 0
                )
        self._running.update(entries)
        return entries

    def complete_entry(
        self, entry: FrontierEntry, name: str, mbid: str, neighbours: Iterable[FrontierEntry]
    ) -> None:
        """Mark `entry` as done and enqueue `neighbours`. `name` and `mbid` are "" if unresolved."""
        self._running.remove(entry)
        self._seen_keys.update([name, mbid])
        if not self.is_full:
            self._enqueue_entries(neighbours)

    def _enqueue_entries(self, entries: Iterable[FrontierEntry]) -> None:
        for entry in entries:
            if _get_deduplication_key(entry) not in self._seen_keys:
                heapq.heappush(self._heap, (-entry.priority, entry))

    def _mark_seen(self, entry: FrontierEntry) -> bool:
        """Record `entry` as seen, and return whether it is new and not a placeholder."""
        name = normalise_text(entry.ref.name)
        if not name or is_placeholder(name) or entry.mbid in PLACEHOLDER_MBIDS:
            return False
        is_new = _get_deduplication_key(entry) not in self._seen_keys
        self._seen_keys.update([_get_deduplication_key(entry), name])
        return is_new


def _get_deduplication_key(entry: FrontierEntry) -> str:
    return entry.mbid or normalise_text(entry.ref.name)
