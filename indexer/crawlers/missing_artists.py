"""The artists of a history or a library that the live index lacks."""

from __future__ import annotations

from collections import defaultdict

from tagaura.catalogue.database import Catalogue
from tagaura.client import Tagaura
from tagaura.core.settings import Settings
from tagaura.domain.artist_names import ArtistRef
from tagaura.listeners.play_totals import ResolvedHistory
from tagaura.music_library.owned_artists import match_library_refs


class MissingArtistFinder:
    """Matches names as recommendations do, so a listener's own name choices apply."""

    def __init__(self, settings: Settings) -> None:
        self._snapshot, self._loader = Tagaura(settings).get_listener_snapshot()

    def filter_library_refs(self, refs: list[ArtistRef]) -> list[ArtistRef]:
        row_lists = match_library_refs(self._snapshot.index, refs)
        return [ref for ref, rows in zip(refs, row_lists, strict=True) if not rows]

    def read_play_counts(self, catalogue: Catalogue, listener_key: int) -> dict[ArtistRef, float]:
        """Return the listener's play count of each unmatched artist."""
        with catalogue.read_transaction() as db:
            history = ResolvedHistory(db, listener_key, self._loader.lookup)
            totals = history.sum_plays(half_life_days=0)
        play_counts: dict[ArtistRef, float] = defaultdict(float)
        for credit in totals.unmatched:
            play_counts[ArtistRef(credit.name, credit.mbid)] += totals.plays[credit]
        return play_counts
