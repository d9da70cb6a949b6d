"""Similar artists and look-ups for many artists in one request."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from tagaura.errors import InvalidError
from tagaura.schemas.batches import LookupRequest, LookupResults, SimilarBatch, SimilarBatchRequest
from tagaura.schemas.limits import check_reason_count
from tagaura.schemas.requests import WeightedArtist, parse_request
from tagaura.schemas.responses import Problem, Ranking

from .clouds import build_artist_listings
from .constraints import Constraint, build_constraints
from .name_resolution import find_typed_candidates
from .query_builder import get_field_weights
from .ranking import build_ranking, plan_resolved_query, search_ranking
from .seeds import ResolvedSeeds, build_unknown_artist_error, resolve_seeds
from .snapshot import IndexSnapshot


def rank_artist_batch(
    snapshot: IndexSnapshot,
    request: SimilarBatchRequest,
    extra_constraints: Sequence[Constraint] = (),
) -> SimilarBatch:
    """Run `similar` for each artist. A bad entry fails alone, and a bad option fails the batch."""
    get_field_weights(snapshot, request)
    notes = list(snapshot.notes)
    constraints = [*build_constraints(snapshot, request, notes), *extra_constraints]
    entries = list(_resolve_entries(snapshot, request.artists))
    # Running each stage for all seeds keeps its code in the CPU caches, which saves about 15%.
    plans = [
        plan_resolved_query(snapshot, seeds, (), request, constraints, notes.copy())
        for seeds in entries
        if isinstance(seeds, ResolvedSeeds)
    ]
    matches = [search_ranking(snapshot, plan, request.offset + request.limit) for plan in plans]
    rankings, reason_count = deque[Ranking](), 0
    for plan, (rows, scores) in zip(plans, matches, strict=True):
        rankings.append(build_ranking(snapshot, plan, rows, scores))
        reason_count += sum([len(result.reasons) for result in rankings[-1].results])
        check_reason_count(reason_count)
    return SimilarBatch(
        [entry if isinstance(entry, Problem) else rankings.popleft() for entry in entries]
    )


def look_up_artists(snapshot: IndexSnapshot, request: LookupRequest) -> LookupResults:
    """Return the artist that each entry names, or None."""
    entries = list(map(_parse_entry, request.artists))
    names = list({entry.artist for entry in entries if isinstance(entry, WeightedArtist)})
    matches = zip(names, find_typed_candidates(snapshot, names), strict=True)
    row_by_name = {name: rows[0] for name, rows in matches if rows}
    listings = build_artist_listings(snapshot, [*row_by_name.values()])
    listing_by_name = dict(zip(row_by_name, listings, strict=True))
    return LookupResults(
        [
            listing_by_name.get(entry.artist) if isinstance(entry, WeightedArtist) else None
            for entry in entries
        ]
    )


def _resolve_entries(
    snapshot: IndexSnapshot, values: Sequence[Any]
) -> Iterator[ResolvedSeeds | Problem]:
    """Yield each value as a single seed, or the problem of a `similar` request for it."""
    entries = list(map(_parse_entry, values))
    valid_entries = [entry for entry in entries if isinstance(entry, WeightedArtist)]
    seeds = resolve_seeds(snapshot, valid_entries, skip_unknown=True)
    unmatched, index = set(seeds.unmatched), 0
    for entry in entries:
        if isinstance(entry, InvalidError):
            yield msgspec.convert(entry.problem(), Problem)
        elif entry.artist in unmatched:
            error = build_unknown_artist_error(snapshot, entry.artist, "artist")
            yield msgspec.convert(error.problem(), Problem)
        else:
            span = slice(index, index := index + 1)
            yield ResolvedSeeds(seeds.rows[span], seeds.weights[span], seeds.records[span], [])


def _parse_entry(value: Any) -> WeightedArtist | InvalidError:
    try:
        return parse_request(WeightedArtist, {"artist": value})
    except InvalidError as error:
        return error
