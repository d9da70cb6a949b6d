"""A steered result's sentence: how it is like the seeds, and whether it has the requested tags."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from tagaura.schemas.responses import Reason
from tagaura.scoring.fields import STATED_TAG_WEIGHT
from tagaura.scoring.sparse_ops import extract_columns
from tagaura.scoring.types import SparseVectors

from .explanation_text import join_with_and
from .steering_factors import SteeringTag

#: A CLOUD weight below this is that of an inferred or a stated tag, and not a vote count.
_MIN_VOTE_WEIGHT = 0.01
_MAX_NAMED_SEEDS, _MAX_SHARED_REASONS = 3, 3


class Phrasing(NamedTuple):
    """How results are described. With `requested_tags`, a sentence has both halves of the query."""

    is_pairwise: bool = False  # the query is one artist, so reasons are phrased as shared
    liked_names: Sequence[str] = ()
    requested_tags: Sequence[SteeringTag] = ()


PAIRWISE = Phrasing(is_pairwise=True)


def find_tag_matches(tag: SteeringTag, vectors: SparseVectors) -> list[str | None]:
    """Return the label by which each artist's cloud has `tag` or a narrower tag, or None.

    Of several, the most voted is chosen. An inferred one is prefixed with "probably".
    """
    weights = extract_columns(vectors, tag.profile.cloud_terms)
    is_stated = weights == STATED_TAG_WEIGHT
    weights[is_stated] = 1
    best_columns, labels = weights.argmax(axis=1), tag.profile.labels
    return [
        None
        if not weight
        else f"probably {labels[column]}"
        if weight < _MIN_VOTE_WEIGHT
        else labels[column]
        for column, weight in zip(best_columns.tolist(), weights.max(axis=1).tolist(), strict=True)
    ]


def format_tag_clauses(tags: Sequence[SteeringTag], vectors: SparseVectors) -> list[str]:
    """Return a clause for each artist, such as `tagged folk metal but not jazz`."""
    clauses, cache = [], dict[tuple[str | None, ...], str]()
    for matches in zip(*(find_tag_matches(tag, vectors) for tag in tags), strict=True):
        if matches not in cache:
            present = list(dict.fromkeys(filter(None, matches)))
            missing = " or ".join(
                tag.tag.label for tag, match in zip(tags, matches, strict=True) if not match
            )
            cache[matches] = (
                f"tagged {join_with_and(present)}{f' but not {missing}' if missing else ''}"
                if present
                else f"not tagged {missing}"
            )
        clauses.append(cache[matches])
    return clauses


def format_as_sentence(clause: str) -> str:
    """Return `clause` with a capital letter and a full stop."""
    return f"{clause[0].upper()}{clause[1:]}."


def format_conjunctions(
    phrasing: Phrasing, vectors: SparseVectors, reasons: list[Reason], offsets: list[int]
) -> list[str]:
    """Return sentences such as `Like Slayer (thrash metal; death metal), and tagged german.`

    The reasons of result i are `offsets[i]:offsets[i + 1]`.
    """
    names, labels = phrasing.liked_names, {tag.tag.label for tag in phrasing.requested_tags}
    seeds = join_with_and(list(names)) if len(names) <= _MAX_NAMED_SEEDS else "your artists"
    sentences = []
    clauses = format_tag_clauses(phrasing.requested_tags, vectors)
    for clause, (start, stop) in zip(clauses, pairwise(offsets), strict=True):
        shared = [
            f"probably {reason.term}" if reason.inferred else reason.term
            for reason in reasons[start : min(stop, start + _MAX_SHARED_REASONS + 1)]
            if reason.contribution > 0 and reason.tag not in labels
        ][:_MAX_SHARED_REASONS]
        conjunction = "but" if clause.startswith("not ") else "and"
        sentences.append(
            f"Like {seeds} ({'; '.join(shared)}), {conjunction} {clause}."
            if shared
            else format_as_sentence(clause)
        )
    return sentences
