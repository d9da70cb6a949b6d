"""The request and response types of phrase parsing."""

from __future__ import annotations

from typing import Any, Literal

from msgspec import Struct

from tagaura.schemas.requests import Phrase, RequestModel


class PhraseRequest(RequestModel):
    phrase: Phrase


class PhraseClause(Struct, frozen=True):
    """One understood part of a phrase.

    `text` is the operand as it was typed, and `operator` is null for a name that stands alone.
    `value` is an artist's id, a tag, a country code, or a filter as `option=value`.
    """

    text: str
    operator: str | None
    kind: Literal["artist", "tag", "country", "filter"]
    value: str
    description: str


class PhraseSuggestion(Struct, frozen=True):
    """A replacement for an unknown text, and the whole phrase with that replacement."""

    text: str
    phrase: str


class UnknownPhraseText(Struct, frozen=True):
    """A part of a phrase that was not understood, and so sets no option."""

    text: str
    detail: str
    suggestions: list[PhraseSuggestion]


class Interpretation(Struct, frozen=True):
    """How a phrase was understood. `query` is the `steer` body that its `clauses` stand for."""

    phrase: str
    summary: str
    clauses: list[PhraseClause]
    unknown: list[UnknownPhraseText]
    query: dict[str, Any]
