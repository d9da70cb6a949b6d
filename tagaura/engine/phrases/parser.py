"""Interpretation of a whole phrase, and its expansion into a steering request."""

from __future__ import annotations

from typing import Any, TypeVar

import numpy as np

from tagaura.domain.artist_names import normalise_text
from tagaura.errors import InvalidError, NotFoundError, format_suggestions
from tagaura.schemas.phrases import (
    Interpretation,
    PhraseClause,
    PhraseSuggestion,
    UnknownPhraseText,
)
from tagaura.schemas.requests import SteerRequest, parse_request

from ..search import search_names
from ..snapshot import IndexSnapshot
from . import keywords
from .clauses import parse_segment
from .keywords import Operator
from .segmentation import PhraseSegment, split_phrase

SteerRequestT = TypeVar("SteerRequestT", bound=SteerRequest)

#: Suggestions cost two searches, so only this many unknown texts get them.
_MAX_TEXTS_WITH_SUGGESTIONS = 3
_SUGGESTIONS_PER_KIND = 3


def parse_phrase(snapshot: IndexSnapshot, phrase: str) -> Interpretation:
    """Return the clauses of `phrase`, its unknown texts, and the `steer` body of the clauses."""
    phrase = normalise_text(phrase)
    clauses: list[PhraseClause] = []
    unknown: list[UnknownPhraseText] = []
    query: dict[str, Any] = {}
    operator, follows_filter = None, False
    for segment in split_phrase(snapshot, phrase):
        if segment.operator:
            operator = segment.operator
        elif keywords.CONTRASTS.intersection(segment.connectives) or (
            follows_filter and not segment.is_alternative
        ):
            operator = Operator("but")
        meaning = parse_segment(snapshot, segment, operator)
        follows_filter = bool(meaning and meaning.clause.kind == "filter")
        if meaning is None:
            has_suggestions = len(unknown) < _MAX_TEXTS_WITH_SUGGESTIONS
            texts = _suggest_texts(snapshot, segment, operator) if has_suggestions else []
            unknown.append(_build_unknown_text(phrase, segment, operator, texts))
        elif segment.is_alternative and "must" in meaning.options:
            detail = f"`or` cannot join required tags; write `more {segment.operand.text}`."
            unknown.append(UnknownPhraseText("or", detail, []))
        elif conflict := _find_conflict(query, meaning.options):
            detail = f"{segment.operand.text!r} sets `{conflict}` a second time."
            unknown.append(UnknownPhraseText(segment.operand.text, detail, []))
        else:
            clauses.append(meaning.clause)
            _merge_options(query, meaning.options)
    if not clauses and not unknown:
        unknown.append(UnknownPhraseText(phrase, "The phrase names no artist, tag or filter.", []))
    summary = ", ".join(clause.description for clause in clauses)
    return Interpretation(phrase, summary, clauses, unknown, query)


def expand_phrase(
    snapshot: IndexSnapshot, request: SteerRequestT
) -> tuple[SteerRequestT, Interpretation | None]:
    """Return `request` with its `phrase` replaced by options, and the phrase's interpretation.

    Lists are joined. A text that is not understood raises `NotFoundError`, and an option that the
    phrase and the request set differently raises `InvalidError`.
    """
    if request.phrase is None:
        return request, None
    interpretation = parse_phrase(snapshot, request.phrase)
    if interpretation.unknown:
        first = interpretation.unknown[0]
        suggestions = [suggestion.text for suggestion in first.suggestions]
        detail = " ".join(
            [first.detail + format_suggestions(suggestions)]
            + [unknown_text.detail for unknown_text in interpretation.unknown[1:]]
        )
        raise NotFoundError(detail, field="phrase", value=first.text, suggestions=suggestions)
    options = request.model_dump(exclude_defaults=True, exclude={"phrase"})
    if conflict := _find_conflict(options, interpretation.query):
        raise InvalidError(f"`phrase` gives `{conflict}` another value.", field=conflict)
    _merge_options(options, interpretation.query)
    return parse_request(type(request), options), interpretation


def _find_conflict(query: dict[str, Any], options: dict[str, Any]) -> str | None:
    """Return the name of a single-valued option that `query` and `options` set differently."""
    return next(
        (
            name
            for name, value in options.items()
            if not isinstance(value, list) and name != "where" and query.get(name, value) != value
        ),
        None,
    )


def _merge_options(query: dict[str, Any], options: dict[str, Any]) -> None:
    """Set `options` in `query`. A list grows by the items that it lacks, and `where` by AND."""
    for name, value in options.items():
        if isinstance(value, list):
            items = query.get(name) or []
            value = [*items, *(item for item in value if item not in items)]
        elif name == "where" and query.get(name):
            value = f"({query[name]}) AND {value}"
        query[name] = value


def _build_unknown_text(
    phrase: str, segment: PhraseSegment, operator: Operator | None, replacements: list[str]
) -> UnknownPhraseText:
    text, span = segment.operand.text, segment.span
    if segment.words in keywords.OPERATORS:
        detail = f"{text!r} must be followed by an artist or a tag."
    elif segment.operator and segment.operator.name in ("from", "not from"):
        detail = f"{text!r} is not a country or a tag in this catalogue."
    elif operator and operator.name == "must":
        detail = f"`must` takes a tag, and {text!r} is not one in this catalogue."
    elif segment.operand.tag and segment.words not in keywords.COMPARATIVES:
        detail = f"{text!r} is only part of an artist's name; for the tag, write `more {text}`."
    elif segment.operand.artist:
        detail = f"{text!r} is not a tag or a filter in this catalogue."
    else:
        detail = f"{text!r} is not an artist, a tag or a filter in this catalogue."
    suggestions = [
        PhraseSuggestion(replacement, phrase[: span.start] + replacement + phrase[span.stop :])
        for replacement in replacements
    ]
    return UnknownPhraseText(text, detail, suggestions)


def _suggest_texts(
    snapshot: IndexSnapshot, segment: PhraseSegment, operator: Operator | None
) -> list[str]:
    """Return replacements for an unknown operand. Tags come first, except in place of a seed."""
    if segment.words in keywords.OPERATORS:
        return []
    text = keywords.COMPARATIVES.get(segment.words, segment.operand.text)
    completions = snapshot.tags.complete_tag(text, slice(_SUGGESTIONS_PER_KIND)).results
    tags = [*keywords.complete_filter(segment.words), *(tag.tag for tag in completions)]
    if len(words := text.split()) > 1 and all(map(snapshot.tags.find_tag, words)):
        tags.insert(0, " and ".join(words))
    name = operator.name if operator else "like"
    if name in ("must", "from", "not from") or segment.words in keywords.COMPARATIVES:
        return tags
    hits = search_names(snapshot, text, _SUGGESTIONS_PER_KIND)
    summaries = snapshot.index.get_artist_summaries(np.array([hit.row for hit in hits], np.int64))
    artists = [summary.name for summary in summaries]
    if segment.operand.tag:
        return artists
    is_name_likelier = (
        name == "like"
        or segment.operand.artist
        or (hits and not hits[0].is_approximate and text[0].isupper())
    )
    return list(dict.fromkeys(artists + tags if is_name_likelier else tags + artists))
