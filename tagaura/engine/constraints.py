"""A request's filters as named constraints, so that a response can name the one that empties it."""

from __future__ import annotations

import math
import operator
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from tagaura.core.arrays import Array
from tagaura.domain.artist_names import (
    MBID_PATTERN,
    ArtistRef,
    make_id_lookup_key,
    make_mbid_lookup_key,
)
from tagaura.errors import InvalidError, TooLargeError, format_truncated_list
from tagaura.index.artist_lookup import match_artists
from tagaura.schemas.limits import MAX_FILTER_NAMES
from tagaura.schemas.requests import RankingOptions
from tagaura.schemas.responses import Emptied
from tagaura.scoring.fields import CLOUD, NAMES, PAPER
from tagaura.scoring.types import BANDS, ArtistAttribute, Filter

from .country_filter import build_country_filter
from .snapshot import IndexSnapshot

_NO_FILTER = Filter()
#: The fields in which a term describes an artist by a tag, on its page or in a reason.
_DESCRIBING_FIELDS = (CLOUD, "genres", "bio_tags")
#: How many constraints are tried, one at a time, as the one to drop from an empty ranking.
_MAX_RELAXATION_ATTEMPTS = 20
#: For each range option: the attribute, and whether the value is a lower bound.
_RANGE_OPTIONS = {
    "percentile_min": (ArtistAttribute.PERCENTILE, True),
    "percentile_max": (ArtistAttribute.PERCENTILE, False),
    "active_after": (ArtistAttribute.END, True),
    "active_before": (ArtistAttribute.BEGIN, False),
    "began_after": (ArtistAttribute.BEGIN, True),
}


class Constraint(NamedTuple):
    """A filter, with the request option and value that it came from."""

    option: str
    value: str
    row_filter: Filter
    banned_keys: tuple[str, ...] = ()  # the tags that it bans, which then add nothing to a score

    def __str__(self) -> str:
        return f"{self.option}={self.value}"


def build_constraints(
    snapshot: IndexSnapshot, options: RankingOptions, notes: list[str]
) -> list[Constraint]:
    """Return the constraints that `options` specify, and append any warnings to `notes`.

    The caller adds those of `listener` and `library`, which need the catalogue.
    """
    constraints = list(_iter_attribute_constraints(snapshot, options))
    field = PAPER if options.model == "paper" else CLOUD
    option_by_key: dict[str, str] = {}
    for option in ("must", "never"):
        for text in getattr(options, option):
            tag = snapshot.tags.require_tag(text, option)
            if option_by_key.setdefault(tag.key, option) != option:
                raise InvalidError(f"{tag.label!r} is in both `must` and `never`.", field=option)
            constraints.append(
                Constraint(
                    option, tag.label, Filter(must=snapshot.index.find_terms(field, [tag.key]))
                )
                if option == "must"
                else build_ban_constraint(snapshot, option, tag.label, [tag.key], options)
            )
    if options.where and options.where.strip():
        from .where_filter import build_where_filter  # importing Whoosh would slow every start

        where_filter = build_where_filter(snapshot, options.where, field, notes)
        constraints.append(Constraint("where", options.where, where_filter))
    _check_filter_name_count(snapshot, [*options.exclude, *(options.within or ())])
    if options.exclude:
        rows = _resolve_filter_rows(snapshot, options.exclude, "exclude", notes)
        constraints.append(Constraint("exclude", f"{len(rows)} artists", Filter(exclude=rows)))
    if options.within is not None:
        rows = _resolve_filter_rows(snapshot, options.within, "within", notes)
        constraints.append(Constraint("within", f"{len(rows)} artists", Filter(within=rows)))
    return constraints


def build_ban_constraint(
    snapshot: IndexSnapshot, option: str, value: str, keys: Sequence[str], options: RankingOptions
) -> Constraint:
    """Return the constraint that removes every artist described by one of the tag `keys`."""
    fields = (PAPER,) if options.model == "paper" else _DESCRIBING_FIELDS
    terms = np.concatenate([snapshot.index.find_terms(field, keys) for field in fields])
    return Constraint(option, value, Filter(never=terms[terms >= 0]), tuple(keys))


def combine_constraints(constraints: Sequence[Constraint]) -> Filter:
    """Return the conjunction of the constraints' filters."""
    return (
        reduce(operator.and_, (constraint.row_filter for constraint in constraints))
        if constraints
        else _NO_FILTER
    )


def find_blocking_constraint(
    constraints: Sequence[Constraint], has_results: Callable[[Filter], bool]
) -> Emptied | None:
    """Return the constraint to relax in an empty ranking, or None if it is empty without filters.

    A constraint whose removal alone restores results is preferred.
    """
    if not constraints or not has_results(_NO_FILTER):
        return None
    # Results only shrink as constraints are added, so bisection finds the first empty prefix.
    prefixes = list(
        accumulate((constraint.row_filter for constraint in constraints[:-1]), operator.and_)
    )
    last = bisect_left(prefixes, True, key=lambda prefix: not has_results(prefix))
    for index in range(last, max(last - _MAX_RELAXATION_ATTEMPTS, -1), -1):
        if has_results(combine_constraints([*constraints[:index], *constraints[index + 1 :]])):
            detail = f"No artist passes {constraints[index]}; without it there are results."
            return Emptied(constraints[index].option, constraints[index].value, detail)
    detail = f"No artist passes {constraints[last]}, and other filters are in the way too."
    return Emptied(constraints[last].option, constraints[last].value, detail)


def _iter_attribute_constraints(
    snapshot: IndexSnapshot, options: RankingOptions
) -> Iterator[Constraint]:
    """Yield the constraints on popularity, years, country and `has_mbid`."""
    if options.popularity:
        band = BANDS.index(options.popularity)
        yield _build_range_constraint(
            snapshot, "popularity", options.popularity, ArtistAttribute.BAND, band, band
        )
    for option, (attribute, is_lower_bound) in _RANGE_OPTIONS.items():
        if (value := getattr(options, option)) is not None:
            low, high = (value, math.inf) if is_lower_bound else (-math.inf, value)
            yield _build_range_constraint(snapshot, option, f"{value:g}", attribute, low, high)
    if options.country:
        row_filter = build_country_filter(snapshot, options.country)
        yield Constraint("country", ",".join(options.country), row_filter)
    if options.has_mbid:
        yield Constraint("has_mbid", "true", Filter(ranges={ArtistAttribute.HAS_MBID: (1, 1)}))


def _build_range_constraint(
    snapshot: IndexSnapshot,
    option: str,
    value: str,
    attribute: ArtistAttribute,
    low: float,
    high: float,
) -> Constraint:
    """Return the constraint `low <= attribute <= high`. It is an error if no artist has a value."""
    if not snapshot.manifest.coverage[f"trait.{attribute.name.lower()}"]:
        missing = (
            "years active"
            if attribute in (ArtistAttribute.BEGIN, ArtistAttribute.END)
            else "popularity data"
        )
        detail = f"`{option}` cannot be used: the catalogue has no {missing}."
        raise InvalidError(detail, field=option)
    return Constraint(option, value, Filter(ranges={attribute: (low, high)}))


def _check_filter_name_count(snapshot: IndexSnapshot, texts: list[str]) -> None:
    """Raise `TooLargeError` if over `MAX_FILTER_NAMES` of `texts` are not known ids or MBIDs."""
    if len(texts) <= MAX_FILTER_NAMES:
        return
    keys = [
        make_mbid_lookup_key(text) if MBID_PATTERN.fullmatch(text) else make_id_lookup_key(text)
        for text in texts
    ]
    if np.count_nonzero(snapshot.index.find_terms(NAMES, keys) < 0) > MAX_FILTER_NAMES:
        raise TooLargeError(
            f"`exclude` and `within` together may give {MAX_FILTER_NAMES:,} artists by name. "
            "Give any others by an id or MBID that the catalogue has.",
            field="exclude",
        )


def _resolve_filter_rows(
    snapshot: IndexSnapshot, texts: list[str], option: str, notes: list[str]
) -> Array:
    """Return the rows of the artists in `texts`.

    Such a list often comes from a music library, so an unknown name adds a note and is no error.
    """
    index, rows = snapshot.index, np.full(len(texts), -1, np.int32)
    # A long list has mostly ids, which are resolved in bulk.
    terms = index.find_terms(NAMES, list(map(make_id_lookup_key, texts)))
    (id_indices,) = (terms >= 0).nonzero()
    postings = index.get_postings(terms[id_indices])
    rows[id_indices] = [id_rows[0] if len(id_rows) == 1 else -1 for id_rows in postings]
    (others,) = (rows < 0).nonzero()
    matches = match_artists(index, [ArtistRef(texts[position]) for position in others.tolist()])
    rows[others] = [-1 if row is None else row for row in matches]
    if unknown := [texts[position] for position in np.flatnonzero(rows < 0).tolist()]:
        examples = format_truncated_list([repr(text) for text in unknown])
        notes.append(f"`{option}` names {len(unknown)} not in the catalogue: {examples}.")
    return rows[rows >= 0]
