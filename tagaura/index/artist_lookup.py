"""Resolution of ids, MBIDs and names to the rows of a generation's artists."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from tagaura.core.arrays import Array
from tagaura.domain.artist_names import ArtistRef, normalise_text
from tagaura.index.protocol import Card, Index
from tagaura.scoring.fields import NAMES
from tagaura.scoring.types import ArtistAttribute

#: The sort keys of homonyms. FAME also estimates a missing count.
_POPULARITY_ATTRIBUTES = [ArtistAttribute.FAME, ArtistAttribute.LISTENERS, ArtistAttribute.EVIDENCE]


def match_artists(index: Index, refs: Sequence[ArtistRef]) -> list[int | None]:
    """Return the row of the best candidate for each reference, or None if it has no candidate."""
    return [rows[0] if rows else None for rows in find_candidate_rows(index, refs)]


def find_candidate_rows(index: Index, refs: Sequence[ArtistRef]) -> list[list[int]]:
    """Return, for each reference, the rows that its first matching lookup key finds.

    The exact spelling comes first, then the best-known artist. If a reference has an MBID, its
    name matches only artists without one. Each round looks up one more key of every unresolved
    reference, in one batch.
    """
    candidates: list[list[int]] = [[] for _ in refs]
    homonym_cache: dict[int, list[tuple[int, Card]]] = {}  # many references may share one term
    pending = list(enumerate(map(ArtistRef.iter_lookup_keys, refs)))
    while pending:
        keys = [next(later_keys, "") for _, later_keys in pending]
        terms = index.find_terms(NAMES, keys).tolist()
        found_terms = [term for term in terms if term >= 0]
        postings = iter(index.get_postings(np.array(found_terms, np.int32)) if found_terms else ())
        lookups, pending = zip(pending, keys, terms, strict=True), []
        for (position, later_keys), key, term in lookups:
            ref, rows = refs[position], next(postings).tolist() if term >= 0 else []
            requires_no_mbid = ref.mbid and key.startswith(("name:", "alias:"))
            if len(rows) > 1 or (rows and requires_no_mbid):
                if term not in homonym_cache:
                    homonym_cache[term] = _sort_by_popularity(index, np.array(rows))
                name = normalise_text(ref.name)
                homonyms = sorted(homonym_cache[term], key=lambda pair: pair[1].name != name)
                rows = [row for row, artist in homonyms if not (requires_no_mbid and artist.mbid)]
            if rows:
                candidates[position] = rows
            elif key:
                pending.append((position, later_keys))
    return candidates


def _sort_by_popularity(index: Index, rows: Array) -> list[tuple[int, Card]]:
    """Return each of `rows` with its summary, the best-known artist first."""
    attributes = index.get_attributes(rows).take(_POPULARITY_ATTRIBUTES, axis=0)
    ranked = rows[np.lexsort(-np.fmax(attributes[::-1], 0))]  # NaN counts as 0
    return list(zip(ranked.tolist(), index.get_artist_summaries(ranked), strict=True))
