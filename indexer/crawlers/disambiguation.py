"""Disambiguating homonymous artists by their tags. An uncertain match is rejected."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from itertools import compress

from msgspec import Struct

from tagaura.domain.artist_names import make_name_key, normalise_text, split_words

TagWeights = Mapping[str, float]

#: The minimum tag agreement of a matching homonym. It must also reach half of the best one's.
MIN_AGREEMENT = 0.15
#: Without other evidence, the top candidate wins with this many times the runner-up's tag votes
#: (counted as at least 1).
MIN_VOTE_RATIO = 10
TOP_TAG_COUNT = 10


class HomonymCandidate(Struct, frozen=True, omit_defaults=True):
    """A MusicBrainz artist whose name or alias equals the name searched for."""

    mbid: str
    name: str
    disambiguation: str = ""
    tags: dict[str, float] = {}


def select_top_tags(tags: TagWeights, count: int = TOP_TAG_COUNT) -> dict[str, float]:
    """Return the `count` tags of highest weight, breaking ties by name."""
    return dict(sorted(tags.items(), key=lambda item: (-item[1], item[0]))[:count])


def compute_tag_agreement(tags: TagWeights, phrases: Iterable[str]) -> float:
    """Return the fraction (0 to 1) of the top tags' weight whose tags occur in `phrases`."""
    word_lists = [split_words(phrase) for phrase in phrases]
    joined_phrases, text = set(map("".join, word_lists)), " | ".join(map(" ".join, word_lists))
    top_tags = select_top_tags(tags)
    matched_weight = sum(
        weight
        for tag, weight in top_tags.items()
        if "".join(split_words(tag)) in joined_phrases
        or f" {' '.join(split_words(tag))} " in f" {text} "
    )
    return matched_weight / sum(top_tags.values()) if matched_weight else 0


def has_conflicting_tags(first: TagWeights, second: TagWeights) -> bool:
    """Return whether both have at least three tags, and they have no word in common."""
    if min(len(first), len(second)) < 3:
        return False
    first_words, second_words = (
        {word for tag in tags for word in (*split_words(tag), make_name_key(tag))}
        for tags in (first, second)
    )
    return first_words.isdisjoint(second_words)


def filter_by_tag_agreement(
    candidates: list[HomonymCandidate], evidence_tags: TagWeights
) -> list[HomonymCandidate]:
    """Return the candidates that fit `evidence_tags`, or all if there are no tags or no rivals."""
    if len(candidates) <= 1 or not evidence_tags:
        return candidates
    scores = [
        compute_tag_agreement(evidence_tags, [*candidate.tags, candidate.disambiguation])
        for candidate in candidates
    ]
    min_score = max(MIN_AGREEMENT, max(scores) / 2)
    return list(compress(candidates, (score >= min_score for score in scores)))


def select_candidate(
    name: str, candidates: list[HomonymCandidate], evidence_tags: TagWeights
) -> HomonymCandidate | None:
    """Return the one candidate that `evidence_tags`, vote counts and spelling identify, or None."""
    candidates = filter_by_tag_agreement(candidates, evidence_tags)
    if len(candidates) <= 1:
        return next(iter(candidates), None)
    ranked = sorted(candidates, key=_count_votes, reverse=True)
    dominant = (
        [ranked[0]]
        if _count_votes(ranked[0]) >= MIN_VOTE_RATIO * max(_count_votes(ranked[1]), 1)
        else []
    )
    # An all-lowercase name was probably typed casually, so its spelling is not evidence.
    exact_matches = [
        candidate
        for candidate in candidates
        if candidate.name == normalise_text(name) and not name.islower()
    ]
    if dominant and (not exact_matches or dominant[0] in exact_matches):
        return dominant[0]
    return exact_matches[0] if len(exact_matches) == 1 and not dominant else None


def _count_votes(candidate: HomonymCandidate) -> float:
    return sum(candidate.tags.values())
