"""What an import says about the names in its histories, and about their duplicates."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING

from msgspec import structs

from tagaura.catalogue.artists import find_artists
from tagaura.catalogue.database import Catalogue
from tagaura.catalogue.entity_resolution import find_artist_key, has_any_lookup_key
from tagaura.core.settings import Settings
from tagaura.domain.artist_names import ArtistRef
from tagaura.domain.credits import Credit, group_by_name, has_same_words, split_joint_credit
from tagaura.index.manifest import find_serving_generation, read_manifest
from tagaura.schemas.histories import NameReview, ReviewedName

if TYPE_CHECKING:
    from .catalogue_writer import ImportResult


@dataclass
class HistoryTally:
    """The histories in one or more imported paths."""

    plays: Counter[Credit] = field(default_factory=Counter)  # duplicates included
    listeners: set[int] = field(default_factory=set)  # keys
    #: For each batch number, the keys of the listeners for whom it stored single plays.
    listeners_by_batch: dict[int, set[int]] = field(default_factory=dict)


def is_in_catalogue(catalogue: Catalogue, credit: Credit) -> bool:
    """Return whether the catalogue has an artist for `credit`. Aliases need the index."""

    @cache
    def is_known(name: str) -> bool:
        ref = ArtistRef(name, credit.mbid)
        return has_any_lookup_key(catalogue.db, list(ref.iter_lookup_keys())) and any(
            has_same_words(name, artist.name) or artist.mbid in (credit.mbid, name.lower())
            for artist in find_artists(catalogue, ref)
        )

    return bool(find_artist_key(catalogue.db, credit.name)) or any(
        map(is_known, split_joint_credit(credit.name, is_known))
    )


def has_current_index(settings: Settings, catalogue: Catalogue) -> bool:
    """Return whether the serving index has the catalogue's artists as they are now."""
    if not (path := find_serving_generation(settings.data_directory)):
        return False
    manifest = read_manifest(path)
    return catalogue.get_artists_version() <= (0 if manifest.starter else manifest.version)


def review_with_index(
    settings: Settings, tally: HistoryTally, results: list[ImportResult]
) -> NameReview:
    """Review the names in `tally`, and correct `results` for duplicates under another name.

    For a single listener, the review covers their whole history.
    """
    from tagaura.client import Tagaura
    from tagaura.listeners.identity import resolve_credits
    from tagaura.listeners.name_review import review_history, review_names
    from tagaura.listeners.play_totals import ResolvedHistory

    client = Tagaura(settings)
    snapshot, loader = client.get_listener_snapshot()
    hidden_counts: Counter[int] = Counter()  # by batch number
    with client.catalogue.read_transaction() as db:
        for key in tally.listeners:
            batches = [batch for batch, keys in tally.listeners_by_batch.items() if key in keys]
            if batches or len(tally.listeners) == 1:
                history = ResolvedHistory(db, key, loader.lookup)
                for batch in batches:
                    hidden_counts[batch] += history.count_hidden_duplicates(batch, batch)
        if len(tally.listeners) == 1:
            review = review_history(snapshot, history)
        else:
            review = review_names(
                snapshot, resolve_credits(loader.lookup, tally.plays), tally.plays
            )
    for position, result in enumerate(results):
        if count := min(hidden_counts[result.batch], result.stored.get("plays", 0)):
            stored = Counter(result.stored) - Counter(plays=count)
            rows = result.rows.add_duplicates(count)
            results[position] = structs.replace(result, stored=dict(stored), rows=rows)
    return review


def review_without_index(catalogue: Catalogue, tally: HistoryTally) -> NameReview:
    """Review the names in `tally` against the catalogue, with no aliases and no suggestions."""
    has_artists = catalogue.get_artists_version() > 0
    unknown = {
        credit: count
        for credit, count in tally.plays.items()
        if not (has_artists and is_in_catalogue(catalogue, credit))
    }
    totals: Counter[Credit] = Counter()
    for credit, group in group_by_name(unknown).items():
        totals[group] += unknown[credit]
    unmatched = [
        ReviewedName(credit.name, credit.mbid or None, totals[credit], [], [])
        for credit in sorted(totals, key=lambda credit: (-totals[credit], credit))
    ]
    plays = tally.plays.total()
    return NameReview(plays, plays - totals.total(), len(unmatched), unmatched, 0, [], [])
