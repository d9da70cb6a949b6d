"""Reporting a history's unmatched and doubtful names, and storing what the listener decides."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from tagaura.catalogue.database import Catalogue, mark_changed
from tagaura.catalogue.listener_repository import require_listener
from tagaura.catalogue.name_choices import StoredChoice, delete_name_choice, put_name_choice
from tagaura.domain.artist_names import normalise_text
from tagaura.domain.credits import Credit
from tagaura.engine.clouds import build_artist_listings
from tagaura.engine.search import search_names
from tagaura.engine.snapshot import IndexSnapshot
from tagaura.errors import InvalidError, NotFoundError
from tagaura.index.artist_lookup import match_artists
from tagaura.schemas.histories import (
    NameChoice,
    NameChoiceRequest,
    NameReview,
    ReviewedName,
)

from .events import require_stable_ref
from .identity import ArtistKey, Resolution
from .play_totals import ResolvedHistory

MAX_SUGGESTIONS = 5
#: A search costs about a `similar` request, so only this many names of a page get one.
MAX_SEARCHED_NAMES = 20


class _PendingName(NamedTuple):
    """A `ReviewedName` whose artists are still rows."""

    credit: Credit
    play_count: float
    rows: list[int]
    suggested_rows: list[int]


def review_history(
    snapshot: IndexSnapshot, history: ResolvedHistory, page: slice = slice(None)
) -> NameReview:
    """Review all the names in a stored history. `page` selects from each list."""
    plays = history.sum_plays(half_life_days=0).plays
    return review_names(
        snapshot,
        history.resolution,
        history.credit_plays,
        plays,
        page=page,
        choices=history.choices,
    )


def review_names(
    snapshot: IndexSnapshot,
    resolution: Resolution,
    credit_plays: Mapping[Credit, float],
    artist_plays: Mapping[ArtistKey, float] | None = None,
    *,
    page: slice = slice(None),
    choices: Sequence[StoredChoice] = (),
) -> NameReview:
    """Review the credits in `credit_plays`, which `resolution` must cover.

    `artist_plays` are the counts without duplicates; by default, the sums of `credit_plays`.
    """
    sums: dict[ArtistKey, float] = defaultdict(float)
    for credit, count in credit_plays.items():
        for artist in resolution.artists.get(credit, ()):
            sums[artist] += count
    plays = sums if artist_plays is None else artist_plays
    unmatched = _sort_by_plays(
        {
            key: n
            for key, n in plays.items()
            if isinstance(key, Credit) and key not in resolution.doubts
        }
    )
    doubtful = _sort_by_plays(
        {
            credit: count
            for credit, (rows, _) in resolution.doubts.items()
            # A doubtful part of a joint credit has no count of its own.
            if (count := credit_plays.get(credit) or sums.get(rows[0] if rows else credit, 0))
        }
    )

    def find_suggestions(position: int, credit: Credit) -> list[int]:
        if (rows := resolution.suggestions.get(credit, [])) or position >= MAX_SEARCHED_NAMES:
            return rows
        return [hit.row for hit in search_names(snapshot, credit.name, MAX_SUGGESTIONS)]

    unmatched_page = [
        _PendingName(credit, count, [], find_suggestions(position, credit))
        for position, (credit, count) in enumerate(unmatched[page])
    ]
    doubtful_page = [
        _PendingName(credit, count, *resolution.doubts[credit]) for credit, count in doubtful[page]
    ]
    return NameReview(
        plays=sum(plays.values()),
        matched_plays=sum(count for key, count in plays.items() if isinstance(key, int)),
        unmatched_total=len(unmatched),
        unmatched=_describe_names(snapshot, unmatched_page),
        doubtful_total=len(doubtful),
        doubtful=_describe_names(snapshot, doubtful_page),
        choices=describe_choices(snapshot, choices),
    )


def describe_choices(snapshot: IndexSnapshot, choices: Sequence[StoredChoice]) -> list[NameChoice]:
    """Return `choices` with the artists that they resolve to in `snapshot`."""
    rows = iter(
        match_artists(snapshot.index, [choice.artist for choice in choices if choice.artist])
    )
    return [
        NameChoice(
            choice.name,
            choice.mbid or None,
            choice.artist is None,
            build_artist_listings(snapshot, [row])[0]
            if choice.artist and (row := next(rows)) is not None
            else None,
        )
        for choice in choices
    ]


def choose_name(catalogue: Catalogue, snapshot: IndexSnapshot, request: NameChoiceRequest) -> None:
    """Store or take back the listener's choice for `request.name`."""
    if bool(request.artist) + request.ignore + request.undo != 1:
        raise InvalidError("Give exactly one of `artist`, `ignore` and `undo`.", field="artist")
    name, mbid = normalise_text(request.name), request.mbid or ""
    artist = require_stable_ref(snapshot, request.artist, "artist") if request.artist else None
    with catalogue.write_transaction() as db:
        listener = require_listener(db, request.listener).key
        if not request.undo:
            put_name_choice(db, listener, StoredChoice(name, mbid, artist))
        elif not delete_name_choice(db, listener, name, mbid):
            raise NotFoundError(f"No choice is stored for {name!r}.", field="name", suggestions=[])
        mark_changed(db, listeners=[listener])


def _describe_names(snapshot: IndexSnapshot, names: list[_PendingName]) -> list[ReviewedName]:
    """Read the artists of all `names` from the index in one call."""
    rows = [*{row for name in names for row in name.rows + name.suggested_rows[:MAX_SUGGESTIONS]}]
    artists = dict(zip(rows, build_artist_listings(snapshot, rows), strict=True))
    return [
        ReviewedName(
            name.credit.name,
            name.credit.mbid or None,
            name.play_count,
            [artists[row] for row in name.rows],
            [artists[row] for row in name.suggested_rows[:MAX_SUGGESTIONS]],
        )
        for name in names
    ]


def _sort_by_plays(plays: Mapping[Credit, float]) -> list[tuple[Credit, float]]:
    return sorted(plays.items(), key=lambda item: (-item[1], item[0]))
