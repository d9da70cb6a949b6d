"""Evaluation of a `where` expression as a `Filter`, through the index protocol.

Terms, negated terms and ranges that are joined by AND become conditions of the filter itself. Any
other subexpression is evaluated as a boolean mask over all rows. A back end receives only numbers.
"""

from __future__ import annotations

import math
import operator
import re
from collections.abc import Iterator
from functools import reduce

import numpy as np

from tagaura.core.arrays import Array
from tagaura.errors import NotFoundError
from tagaura.index.analyzers import CJK_RUN, MAX_WORD_LENGTH
from tagaura.index.text_fields import WORDS_PREFIX, split_word_keys
from tagaura.scoring.fields import COUNTRY, TEXT, TYPE
from tagaura.scoring.types import STILL_ACTIVE, ArtistAttribute, Filter

from .snapshot import IndexSnapshot
from .where_parser import And, Expression, Not, Or, Range, Term, build_where_error, parse_where

YEAR_FIELDS = ("begin", "end", "active")
BUILT_IN_FIELDS = ("tags", "bio", COUNTRY, TYPE, *YEAR_FIELDS)
_MATCH_NOTHING = Filter(must=np.array([-1], np.int32))
#: Suggestions need a fuzzy search, so only this many unknown tags get a note.
_MAX_UNKNOWN_TAG_NOTES = 3


def build_where_filter(
    snapshot: IndexSnapshot, text: str, tag_field: str, notes: list[str]
) -> Filter:
    """Return the filter of the query `text`, and append any warnings to `notes`.

    `tag_field` is the index field that decides whether an artist has a tag.
    """
    fields = [*BUILT_IN_FIELDS, *snapshot.text_fields]
    evaluator = _WhereEvaluator(snapshot, tag_field)
    row_filter, mask = evaluator.evaluate_conjunction(parse_where(text, fields))
    for tag in list(evaluator.unknown_tags)[:_MAX_UNKNOWN_TAG_NOTES]:
        try:
            snapshot.tags.require_tag(tag, "where")
        except NotFoundError as error:
            notes.append(str(error))
    notes += [f"No artist in the catalogue has a `{field}`." for field in evaluator.empty_fields]
    if mask is None:
        return row_filter
    if 2 * np.count_nonzero(mask) > len(mask):  # the shorter list of rows is cheaper
        return row_filter & Filter(exclude=np.flatnonzero(~mask).astype(np.int32))
    return row_filter & Filter(within=np.flatnonzero(mask).astype(np.int32))


class _WhereEvaluator:
    def __init__(self, snapshot: IndexSnapshot, tag_field: str) -> None:
        self._snapshot, self._index, self._tag_field = snapshot, snapshot.index, tag_field
        self.unknown_tags: dict[str, None] = {}
        self.empty_fields: dict[str, None] = {}

    def evaluate_conjunction(self, expression: Expression) -> tuple[Filter, Array | None]:
        """Return a filter and an optional mask, whose intersection is `expression`."""
        filters, masks = [Filter()], []
        for conjunct in _iter_conjuncts(expression):
            match conjunct:
                case Term():
                    filters.append(self._build_term_filter(conjunct))
                case Range():
                    filters.append(_build_year_filter(conjunct))
                case Not(Term() as term):
                    term_filter = self._build_term_filter(term)
                    if len(term_filter.must) == 1:
                        filters.append(Filter(never=term_filter.must))
                    else:
                        masks.append(~self._index.compute_keep_mask(term_filter))
                case Not(operand):
                    masks.append(~self._compute_mask(operand))
                case Or(operands):
                    masks.append(reduce(operator.or_, map(self._compute_mask, operands)))
        return reduce(operator.and_, filters), reduce(operator.and_, masks) if masks else None

    def _compute_mask(self, expression: Expression) -> Array:
        """Return a boolean array of shape (artists,) that is True where `expression` holds."""
        row_filter, mask = self.evaluate_conjunction(expression)
        filter_mask = self._index.compute_keep_mask(row_filter)
        return filter_mask if mask is None else filter_mask & mask

    def _build_term_filter(self, term: Term) -> Filter:
        field, text = term.field, term.text.strip()
        if field in YEAR_FIELDS:
            return _build_year_filter(Range(field, text, text, False, False, term.position))
        if field == "tags":
            if not (tag := self._snapshot.tags.find_tag(text)):
                self.unknown_tags[text] = None
                return _MATCH_NOTHING
            return Filter(must=self._index.find_terms(self._tag_field, [tag.key]))
        if field == COUNTRY and not re.fullmatch("[A-Za-z]{2}", text):
            raise build_where_error("`country` takes a two-letter code, such as JP", term.position)
        if field in (COUNTRY, TYPE):
            if not self._snapshot.manifest.coverage[field]:
                self.empty_fields[field] = None
            key = text.upper() if field == COUNTRY else text.lower()
            return Filter(must=self._index.find_terms(field, [key]))
        return Filter(must=self._find_word_terms(term))

    def _find_word_terms(self, term: Term) -> Array:
        """Return the term id, or -1, of each word of `term` in the biographies or a text field."""
        keys = [key for key, _ in split_word_keys(term.text) if key]
        if not keys or max(map(len, keys)) > MAX_WORD_LENGTH:
            cause = f"`{term.field}` takes words of 1 to {MAX_WORD_LENGTH} letters or digits"
            raise build_where_error(cause, term.position)
        if term.is_phrase and len(keys) > 1 and not CJK_RUN.fullmatch(term.text):
            raise build_where_error(
                f"`{term.field}` stores no word order, so it cannot match a phrase; "
                f"{term.field}:({' AND '.join(keys)}) requires every word",
                term.position,
            )
        terms = self._index.find_terms(WORDS_PREFIX + term.field, keys)
        if term.field == "bio":  # each word is in at most one of the two fields
            terms = np.maximum(terms, self._index.find_terms(TEXT, keys))
        return terms


def _iter_conjuncts(expression: Expression) -> Iterator[Expression]:
    """Yield the expressions, none of them an `And`, whose conjunction is `expression`."""
    match expression:
        case And(operands):
            for operand in operands:
                yield from _iter_conjuncts(operand)
        case Not(Or(operands)):
            yield from _iter_conjuncts(And(list(map(Not, operands))))
        case _:
            yield expression


def _build_year_filter(years: Range) -> Filter:
    """Return the filter of a range of years. For `active`, the career must overlap the range."""
    if years.field not in YEAR_FIELDS:
        cause = f"only {', '.join(YEAR_FIELDS)} take a range, and this is in `{years.field}`"
        raise build_where_error(cause, years.position)
    for endpoint in (years.start, years.end):
        if endpoint is not None and not re.fullmatch("-?[0-9]{1,4}", endpoint):
            raise build_where_error(f"{endpoint!r} is not a year", years.position)
    low = -math.inf if years.start is None else int(years.start) + years.excludes_start
    high = math.inf if years.end is None else int(years.end) - years.excludes_end
    if years.field == "end":
        high = min(high, STILL_ACTIVE - 1)
    if low > high:
        return _MATCH_NOTHING
    begin, end = ArtistAttribute.BEGIN, ArtistAttribute.END
    if years.field == "active":
        return Filter(ranges={begin: (-math.inf, high), end: (low, math.inf)})
    return Filter(ranges={begin if years.field == "begin" else end: (low, high)})
