"""The meaning of one segment of a phrase: the request options that it sets."""

from __future__ import annotations

from typing import Any, NamedTuple

from tagaura.domain import countries
from tagaura.index.protocol import Card
from tagaura.schemas.phrases import PhraseClause
from tagaura.scoring.fields import COUNTRY

from ..snapshot import IndexSnapshot
from ..tag_dictionary import IndexedTag
from . import keywords
from .keywords import FilterOption, Operator
from .operands import is_partial_name, is_tag_preferred
from .segmentation import PhraseSegment

_FILTER_DESCRIPTIONS = {
    "began_after": "started since {}",
    "active_before": "active by {}",
    "popularity": "in the {} band",
}


class ClauseOptions(NamedTuple):
    """A clause as the response shows it, and the options of `steer` that it stands for."""

    clause: PhraseClause
    options: dict[str, Any]


def parse_segment(
    snapshot: IndexSnapshot, segment: PhraseSegment, operator: Operator | None
) -> ClauseOptions | None:
    """Return the meaning of `segment`, or None if it has none under `operator`.

    `operator` is the segment's own, or else the one that it inherits from earlier segments.
    """
    operand, own_name = segment.operand, segment.operator and segment.operator.name
    name = operator.name if operator else None
    is_negated = bool(operator and operator.is_negative)
    # A filter inherits a negation only over "or": "not Muse, recent" asks for recent artists.
    has_own_operator = bool(segment.operator) or segment.is_alternative
    option = keywords.find_filter(segment.words, is_negated=is_negated and has_own_operator)
    if option and not (
        operand.artist and (own_name == "like" or (not operator and operand.has_exact_name))
    ):
        return _build_filter_clause(segment, name if has_own_operator else None, option)
    if operator and name in ("from", "not from"):
        origin = _parse_origin(snapshot, segment, operator)
        if origin or own_name:
            return origin
        operator = Operator("never" if is_negated else "but")
    if segment.words in keywords.COMPARATIVES and own_name != "like":
        tag = snapshot.tags.find_tag(keywords.COMPARATIVES[segment.words])
        is_reversed = is_negated and has_own_operator
        return tag and _build_tag_clause(segment, Operator("less" if is_reversed else "more"), tag)
    is_modifier = name not in (None, "like")
    looks_like_name = own_name == "like" or not (is_modifier or operand.text.islower())
    if operand.tag and looks_like_name and is_partial_name(snapshot, operand):
        return None
    is_named_seed = name == "like" and operand.has_exact_name
    prefers_tag = not is_named_seed and is_tag_preferred(snapshot, operand, is_modifier=is_modifier)
    # In a large catalogue, nearly every adjective is some obscure artist's name.
    is_artist_possible = name != "must" and not (is_modifier and operand.is_accidental_name)
    if operand.tag and (prefers_tag or not is_artist_possible):
        return _build_tag_clause(segment, operator, operand.tag)
    if operand.artist and is_artist_possible:
        return _build_artist_clause(segment, operator, operand.artist)
    return None


def _parse_origin(
    snapshot: IndexSnapshot, segment: PhraseSegment, operator: Operator
) -> ClauseOptions | None:
    """Return the `country` option, or a rule on a tag where that option cannot say it.

    That is so for a negation, a part of a country, a decade, and a catalogue without countries.
    """
    text = segment.operand.text
    code = countries.find_country_code(text)
    tag = segment.operand.tag or snapshot.tags.find_tag(segment.words.removeprefix("the "))
    is_subnational = tag and tag.label in countries.load_fact_lists().subnational
    if code and not is_subnational:
        if operator.name == "from" and snapshot.manifest.coverage.get(COUNTRY):
            clause = PhraseClause(text, "from", "country", code, f"from {text} ({code})")
            return ClauseOptions(clause, {"country": [code]})
        nationality = countries.get_nationality_tag(code)
        is_language = nationality in countries.load_fact_lists().language_countries
        if is_language and snapshot.manifest.coverage.get(COUNTRY):
            # Artists from other countries have the tag too, so banning it would remove them.
            where = f"NOT country:{code}"
            description = f"not from {text} ({code})"
            clause = PhraseClause(text, operator.name, "filter", f"where={where}", description)
            return ClauseOptions(clause, {"where": where})
        tag = snapshot.tags.find_tag(nationality or text)
    elif not segment.operator and not is_subnational:
        return None
    rule = Operator("never" if operator.is_negative else "must")
    return tag and _build_tag_clause(segment, rule, tag)


def _build_filter_clause(
    segment: PhraseSegment, operator_name: str | None, option: FilterOption
) -> ClauseOptions:
    description = _FILTER_DESCRIPTIONS[option.option].format(option.value)
    value = f"{option.option}={option.value}"
    clause = PhraseClause(segment.operand.text, operator_name, "filter", value, description)
    return ClauseOptions(clause, {option.option: option.value})


def _build_tag_clause(
    segment: PhraseSegment, operator: Operator | None, tag: IndexedTag
) -> ClauseOptions:
    """A tag after "but" alone is both required and weighted."""
    name = operator.name if operator else None
    options: dict[str, Any] = {}
    if name in ("must", "but", "never"):
        options["never" if name == "never" else "must"] = [tag.label]
        verb = "never" if name == "never" else "must be"
    else:
        verb = _describe_weight(operator)
    if name not in ("must", "never"):
        options["tags"] = [{"tag": tag.label, "weight": _get_weight(operator)}]
    clause = PhraseClause(segment.operand.text, name, "tag", tag.label, f"{verb} {tag.label}")
    return ClauseOptions(clause, options)


def _build_artist_clause(
    segment: PhraseSegment, operator: Operator | None, artist: Card
) -> ClauseOptions:
    name = operator.name if operator else None
    options: dict[str, Any]
    if name == "never":
        verb, options = "without", {"exclude": [artist.id]}
    else:
        verb = f"{_describe_weight(operator)} like" if name in ("more", "less") else "like"
        options = {"artists": [{"artist": artist.id, "weight": _get_weight(operator)}]}
    clause = PhraseClause(segment.operand.text, name, "artist", artist.id, f"{verb} {artist.name}")
    return ClauseOptions(clause, options)


def _get_weight(operator: Operator | None) -> float:
    return (-1 if operator.is_negative else 1) * operator.strength if operator else 1.0


def _describe_weight(operator: Operator | None) -> str:
    weight = _get_weight(operator)
    adverb = "much " if abs(weight) > 1 else "a little " if abs(weight) < 1 else ""
    return adverb + ("less" if weight < 0 else "more")
