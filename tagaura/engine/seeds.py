"""Resolution of the artists that a request names."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from tagaura.core.arrays import Array
from tagaura.domain.artist_names import ArtistRef
from tagaura.errors import NotFoundError, format_suggestions
from tagaura.index.artist_lookup import find_candidate_rows
from tagaura.schemas.requests import WeightedArtist
from tagaura.schemas.responses import Named, Seed

from .clouds import build_artist_listings
from .name_resolution import find_typed_candidates
from .search import search_names
from .snapshot import IndexSnapshot

_MAX_HOMONYMS = 20


class ResolvedSeeds(NamedTuple):
    """The row, weight and response record of each seed, in request order."""

    rows: Array
    weights: Array
    records: list[Seed]
    unmatched: list[str]  # the names that `skip_unknown` dropped


def resolve_seeds(
    snapshot: IndexSnapshot,
    artists: Sequence[WeightedArtist],
    option: str = "artist",
    *,
    skip_unknown: bool = False,
) -> ResolvedSeeds:
    """Resolve each name to its best candidate. An unknown name is an error in `option`."""
    candidates = find_typed_candidates(snapshot, [artist.artist for artist in artists])
    if unmatched := [artists[index].artist for index, rows in enumerate(candidates) if not rows]:
        if not skip_unknown:
            raise build_unknown_artist_error(snapshot, unmatched[0], option)
        artists, candidates = list(compress(artists, candidates)), list(filter(None, candidates))
    seed_rows, weights, homonym_rows = [], [], []
    for artist, rows in zip(artists, candidates, strict=True):
        seed_rows.append(rows[0])
        weights.append(float(artist.weight))
        homonym_rows.append(rows[1 : 1 + _MAX_HOMONYMS])
    distinct_rows, row_array = list(set().union(*homonym_rows)), np.array(seed_rows, np.int64)
    listings = dict(zip(distinct_rows, build_artist_listings(snapshot, distinct_rows), strict=True))
    records = [
        Seed(
            summary.id,
            summary.name,
            summary.mbid,
            summary.disambiguation,
            weight,
            list(map(listings.__getitem__, rows)),
            *summary.copy_application_data(),
        )
        for weight, rows, summary in zip(
            weights, homonym_rows, snapshot.index.get_artist_summaries(row_array), strict=True
        )
    ]
    return ResolvedSeeds(row_array, np.array(weights), records, unmatched)


def resolve_artist(snapshot: IndexSnapshot, text: str, option: str = "artist") -> tuple[int, Seed]:
    """Resolve one id, MBID or name to its row and response record."""
    seeds = resolve_seeds(snapshot, [WeightedArtist(artist=text)], option)
    return int(seeds.rows[0]), seeds.records[0]


def find_homonyms(snapshot: IndexSnapshot, row: int, name: str) -> list[Named]:
    """Return the artists other than `row` that `name` matches."""
    (rows,) = find_candidate_rows(snapshot.index, [ArtistRef(name)])
    return build_artist_listings(
        snapshot, [other for other in rows if other != row][:_MAX_HOMONYMS]
    )


def build_unknown_artist_error(snapshot: IndexSnapshot, text: str, option: str) -> NotFoundError:
    """Return the 404 error for `text`, with the nearest names as suggestions."""
    rows = np.array([hit.row for hit in search_names(snapshot, text, 5)], int)
    suggestions = list(
        dict.fromkeys(summary.name for summary in snapshot.index.get_artist_summaries(rows))
    )
    detail = " ".join(
        [f"No artist matches {text!r}.{format_suggestions(suggestions)}", *snapshot.notes]
    )
    return NotFoundError(detail, field=option, value=text, suggestions=suggestions)
