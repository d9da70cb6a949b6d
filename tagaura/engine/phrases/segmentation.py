"""Segmentation of a phrase into clauses, by dynamic programming over its keywords.

Names contain keywords too ("Everything but the Girl", "drum and bass"), so every span between two
keywords is looked up, and the segmentation of least cost is chosen.
"""

from __future__ import annotations

import re
from itertools import pairwise
from typing import NamedTuple

from tagaura.domain.countries import find_country_code
from tagaura.errors import TooLargeError

from ..name_resolution import MAX_TYPED_NAMES
from ..snapshot import IndexSnapshot
from . import keywords
from .operands import Operand, find_operands

MAX_PHRASE_TOKENS = MAX_TYPED_NAMES
_MAX_COMPOUND_TOKENS = 12
#: A quoted name is one token, and so never a keyword.
_TOKEN = re.compile(r'"[^"]+"|“[^”]+”|[,;]|[^\s,;]+')
#: Two well-known operands cost less than one obscure one, so that "A and B" is two stars and not
#: their joint credit. An operator's cost breaks ties in favour of names such as "No Doubt".
_OPERATOR_COST, _WELL_KNOWN_COST, _OBSCURE_COST, _UNKNOWN_COST = 0.1, 1.0, 2.5, 20.0


class PhraseSegment(NamedTuple):
    """An operand, with the connectives and the operator that precede it."""

    connectives: list[str]
    operator: keywords.Operator | None
    operand: Operand
    words: str  # the operand as it is compared with keywords
    span: slice  # the operand's characters in the phrase

    @property
    def is_alternative(self) -> bool:
        return not keywords.ALTERNATIVES.isdisjoint(self.connectives)


def split_phrase(snapshot: IndexSnapshot, phrase: str) -> list[PhraseSegment]:
    """Return the segments of `phrase`. Connectives after the last operand are ignored."""
    tokens = list(_TOKEN.finditer(phrase))
    if len(tokens) > MAX_PHRASE_TOKENS:
        detail = f"A phrase may have {MAX_PHRASE_TOKENS} words and commas; this has {len(tokens)}."
        raise TooLargeError(detail, field="phrase")
    words = [token[0].lower().rstrip(".!?") for token in tokens]
    boundaries = _find_boundaries(words)
    simple_ranges = set(pairwise(boundaries))
    spans = {
        (start, stop): slice(tokens[start].start(), tokens[stop - 1].end())
        for start in boundaries
        for stop in boundaries
        if (start, stop) in simple_ranges or 0 < stop - start <= _MAX_COMPOUND_TOKENS
    }
    name_ranges = [(start, stop) for start, stop in spans if _is_possible_name(words[start:stop])]
    operands = find_operands(
        snapshot,
        [phrase[spans[key]] for key in name_ranges if key in simple_ranges],
        [phrase[spans[key]] for key in name_ranges if key not in simple_ranges],
    )

    # The cheapest segments of the tokens from each boundary on, with their total cost.
    best: dict[int, tuple[float, list[PhraseSegment]]] = {len(words): (0, [])}
    for start in reversed(boundaries[:-1]):
        choices = []
        for stop in (stop for stop in boundaries if (start, stop) in spans):
            cost, segments = best[stop]
            key, span = " ".join(words[start:stop]), spans[start, stop]
            if key in keywords.CONNECTIVES:
                choices.append((cost, _add_connective(key, segments)))
                continue
            if key in keywords.OPERATORS and segments and _can_take_operator(segments[0]):
                first = segments[0]._replace(operator=keywords.OPERATORS[key])
                choices.append((cost + _OPERATOR_COST, [first, *segments[1:]]))
            operand = operands.get(phrase[span], Operand(phrase[span]))
            operand_cost = _compute_cost(operand, key, is_whole_phrase=stop - start == len(words))
            if operand_cost < _UNKNOWN_COST or (start, stop) in simple_ranges:
                segment = PhraseSegment([], None, operand, key, span)
                choices.append((cost + operand_cost, [segment, *segments]))
        best[start] = min(choices, key=lambda choice: choice[0])
    return best[0][1]


def _find_boundaries(words: list[str]) -> list[int]:
    """Return the ascending token indices at which the phrase or a keyword starts or ends."""
    boundaries = {0, len(words)}
    for start in range(len(words)):
        for stop in range(start + 1, min(start + keywords.MAX_KEYWORD_WORDS, len(words)) + 1):
            if keywords.is_keyword(" ".join(words[start:stop])):
                boundaries |= {start, stop}
    return sorted(boundaries)


def _is_possible_name(words: list[str]) -> bool:
    """Return False for connectives and operators alone, which some artist is always named."""
    return not {",", ";"} & {words[0], words[-1]} and not all(
        word in keywords.CONNECTIVES or word in keywords.OPERATORS for word in words
    )


def _can_take_operator(segment: PhraseSegment) -> bool:
    return not segment.connectives and segment.operator is None


def _add_connective(word: str, segments: list[PhraseSegment]) -> list[PhraseSegment]:
    if not segments:
        return []
    return [segments[0]._replace(connectives=[word, *segments[0].connectives]), *segments[1:]]


def _compute_cost(operand: Operand, words: str, *, is_whole_phrase: bool) -> float:
    if (
        operand.is_artist_well_known
        or operand.is_tag_common
        or (is_whole_phrase and operand.has_exact_name)
        or words in keywords.COMPARATIVES
        or keywords.find_filter(words)
        or (len(words) > 2 and find_country_code(operand.text))
    ):
        return _WELL_KNOWN_COST
    return _OBSCURE_COST if operand.artist or operand.tag else _UNKNOWN_COST
