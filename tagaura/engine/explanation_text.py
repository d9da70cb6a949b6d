"""Display text for terms, and the sentence that summarises a result's reasons."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import lru_cache
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from tagaura.core.arrays import Array
from tagaura.scoring.fields import ESTIMATED_TIE, INFERRED, TIES, TOPICS

from .snapshot import IndexSnapshot


class PhraseTemplate(NamedTuple):
    """Format strings for one kind of term. `{}` is replaced by the term's label."""

    single: str  # describes one artist
    shared: str  # describes two artists
    clause: str  # follows "They" in a sentence


_LINK_TEMPLATE = PhraseTemplate("linked to {}", "both linked to {}", "are both linked to {}")
#: Keyed by field name, by the relation that prefixes a link's key, or by a tie's label.
_PHRASE_TEMPLATES = {
    "tags": PhraseTemplate("{}", "{}", "are both described as {}"),
    INFERRED: PhraseTemplate("{}", "{}", "probably share {}"),
    "bio": PhraseTemplate("{}", "{}", "both have {} in their biographies"),
    "from": PhraseTemplate("from {}", "both from {}", "are both from {}"),
    "label": PhraseTemplate("on {}", "both on {}", "have both been on {}"),
    "influence": PhraseTemplate(
        "influenced by {}", "both influenced by {}", "were both influenced by {}"
    ),
    "member": PhraseTemplate(
        "with {} as a member", "members in common ({})", "have members in common ({})"
    ),
    "category": PhraseTemplate("{}", "{}", "are both listed under {}"),
    "listeners": PhraseTemplate("shared listeners", "shared listeners", "have listeners in common"),
    "taggers": PhraseTemplate("shared taggers", "shared taggers", "were tagged by the same people"),
    TIES[0]: PhraseTemplate("{}", "{}", "are named in each other's biographies"),
    TIES[1]: PhraseTemplate("{}", "{}", "are associated acts"),
    TIES[2]: PhraseTemplate("{}", "{}", "appear together in a biography"),
    ESTIMATED_TIE: PhraseTemplate("{}", "{}", "probably belong to the same scene"),
}
_QUOTED_KINDS = ("bio", "category")
_get_clause, _get_subject = attrgetter("clause"), attrgetter("subject")


class TermDescription(Struct, frozen=True, gc=False):
    """A term's display texts. `subject` is the label as it is inserted into `clause`."""

    field: str  # the field's display name
    single: str
    tag: str | None  # the steering tag for this term, if there is one
    shared: str
    inferred: bool
    clause: str  # from its `PhraseTemplate`
    subject: str


def describe_terms(snapshot: IndexSnapshot, terms: Array) -> list[TermDescription]:
    """Return each term's description, cached per snapshot. None contains a listener's key."""
    return snapshot.description_cache.get_many(
        terms.tolist(), lambda missing: _build_descriptions(snapshot, np.array(missing))
    )


def format_sentences(
    reasons: Sequence[TermDescription], groups: Iterable[slice], *, is_pairwise: bool
) -> list[str]:
    """Return a sentence per slice of `reasons`. Only `is_pairwise` phrases them as shared."""
    if is_pairwise:
        clauses, subjects = tuple(map(_get_clause, reasons)), tuple(map(_get_subject, reasons))
        return [
            _build_sentence_template(clauses[group]).format(*subjects[group]) for group in groups
        ]
    phrases = [
        f"probably {reason.single}" if reason.inferred else reason.single for reason in reasons
    ]
    return [
        format_reasons(group_phrases) if (group_phrases := phrases[group]) else ""
        for group in groups
    ]


@lru_cache(10_000)
def _build_sentence_template(clauses: tuple[str, ...]) -> str:
    """Return the format string that joins `clauses`, in which `{i}` is the subject of clause i."""
    placeholders: dict[str, list[str]] = {}
    for index, clause in enumerate(clauses):
        placeholders.setdefault(clause, []).append(f"{{{index}}}")
    phrases = [clause.format(join_with_and(subjects)) for clause, subjects in placeholders.items()]
    return (
        f"They {join_with_and(phrases, ', and ' if len(clauses) > 2 else ' and ')}."
        if phrases
        else ""
    )


def format_reasons(reasons: Iterable[str]) -> str:
    """Join `reasons` into a sentence, with semicolons because a reason may contain commas."""
    return f"In its favour: {'; '.join(reasons)}."


def join_with_and(items: list[str], last_separator: str = " and ") -> str:
    """Join `items` as `a, b and c`."""
    return items[0] if len(items) == 1 else ", ".join(items[:-1]) + last_separator + items[-1]


def _build_descriptions(snapshot: IndexSnapshot, terms: Array) -> list[TermDescription]:
    """Build each term's description from its field, key and label."""
    index, descriptions = snapshot.index, []
    names = list(map(snapshot.field_names.__getitem__, snapshot.get_field_indices(terms).tolist()))
    fields, texts = (
        list(map(snapshot.scoring_fields.__getitem__, names)),
        index.get_term_texts(terms),
    )
    tag_keys = [text[0] for field, text in zip(fields, texts, strict=True) if field.has_tag_terms]
    topic_terms = iter(index.find_terms(TOPICS, tag_keys).tolist() if tag_keys else ())
    for name, field, (key, label) in zip(names, fields, texts, strict=True):
        kind = key.partition(":")[0] if name == "links" else label if name == "ties" else name
        single, shared, clause = _PHRASE_TEMPLATES.get(
            kind, _PHRASE_TEMPLATES["tags"] if field.has_tag_terms else _LINK_TEMPLATE
        )
        is_text_field = name in snapshot.text_fields
        if is_text_field:
            single, shared, clause = "{}", "{}", f"both have {{}} in {name.replace('_', ' ')}"
        descriptions.append(
            TermDescription(
                field=field.display_name,
                single=single.format(label),
                tag=label if field.has_tag_terms and next(topic_terms) >= 0 else None,
                shared=shared.format(label),
                inferred=name == INFERRED,
                clause=clause,
                subject=f"“{label}”" if is_text_field or kind in _QUOTED_KINDS else label,
            )
        )
    return descriptions
