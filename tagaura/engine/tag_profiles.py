"""How strongly an artist has a tag, counting the tags that imply it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from tagaura.core.arrays import Array
from tagaura.domain.artist_names import split_words
from tagaura.domain.countries import is_fact_tag
from tagaura.index.protocol import MAX_SIMILAR_TAGS, TAG_SHARES
from tagaura.index.vocabulary import hash_keys
from tagaura.scoring.fields import CLOUD, INFERRED, TOPICS

from .snapshot import IndexSnapshot
from .tag_dictionary import IndexedTag

#: The weight of each field in a tag's strength. A tenth of an artist's votes is a strength of 1.
STRENGTH_FIELD_WEIGHTS = {TAG_SHARES: 10.0, INFERRED: 0.5}
#: The weight of a narrower tag, whose name contains the tag's (folk metal, for folk), and of a tag
#: whose artists nearly all have the tag (bebop, for jazz). The tag itself has 1.
NARROWER_WEIGHT, IMPLYING_WEIGHT = 0.4, 0.25
MAX_NARROWER_TAGS, MAX_IMPLYING_TAGS = 16, 4
#: An implying tag has at least this cosine with the tag, and this estimate of P(tag | it).
MIN_IMPLYING_COSINE, MIN_IMPLICATION = 0.2, 0.9
_MAX_COMPLETIONS = 500
_MAX_PHRASE_WORDS = 7


class TagProfile(NamedTuple):
    """A tag and its related tags. `Σ weights · b[terms]` is the strength with which b has it."""

    terms: Array  # ascending
    weights: Array
    concepts: Array  # the concept hash of each of `terms`
    cloud_terms: Array  # the CLOUD terms of the tag, and then of its most frequent narrower tags
    labels: list[str]  # parallel to `cloud_terms`
    narrower_concepts: Array  # the concept hashes of all its narrower tags


def get_tag_profiles(snapshot: IndexSnapshot, tags: Sequence[IndexedTag]) -> list[TagProfile]:
    """Return the profile of each of `tags`, from the snapshot's cache."""
    return snapshot.tag_profile_cache.get_many(
        tags, lambda missing: [_build_tag_profile(snapshot, tag) for tag in missing]
    )


def iter_phrase_keys(label: str) -> Iterable[str]:
    """Yield the tag key of every run of up to `_MAX_PHRASE_WORDS` words in `label`."""
    words = split_words(label)
    for start in range(len(words)):
        for stop in range(start + 1, min(start + _MAX_PHRASE_WORDS, len(words)) + 1):
            yield "".join(words[start:stop])


def _build_tag_profile(snapshot: IndexSnapshot, tag: IndexedTag) -> TagProfile:
    index = snapshot.index
    narrower, implying = _find_related_tags(snapshot, tag)
    labels = {tag.key: tag.label} | dict(list(narrower.items())[:MAX_NARROWER_TAGS])
    if is_fact_tag(tag.label):  # no other tag implies a nationality or the like
        implying = []
    tag_weights = dict.fromkeys(implying, IMPLYING_WEIGHT) | dict.fromkeys(labels, NARROWER_WEIGHT)
    tag_weights[tag.key] = 1.0
    keys, key_weights = list(tag_weights), np.array(list(tag_weights.values()))
    terms = np.concatenate([index.find_terms(field, keys) for field in STRENGTH_FIELD_WEIGHTS])
    weights = np.outer(list(STRENGTH_FIELD_WEIGHTS.values()), key_weights).ravel()
    order = terms.argsort()[np.count_nonzero(terms < 0) :]
    terms, weights = terms[order], weights[order]
    return TagProfile(
        terms,
        weights,
        index.get_concept_hashes(terms),
        index.find_terms(CLOUD, list(labels)),
        list(labels.values()),
        hash_keys(narrower),
    )


def _find_related_tags(
    snapshot: IndexSnapshot, tag: IndexedTag
) -> tuple[dict[str, str], list[str]]:
    """Return the narrower tags' labels by key, the most frequent first, and the implying keys.

    A compound such as electropop is narrower than pop only if the two also share artists, which
    tells it from a coincidence of spelling.
    """
    index, narrower = snapshot.index, {}
    terms, cosines = index.find_similar_topics(tag.term, MAX_SIMILAR_TAGS)
    frequencies = index.get_document_frequencies(np.append(terms, tag.term))
    # For tags that an artist either has or lacks, this is the conditional probability.
    implications = cosines * np.sqrt(frequencies[-1] / frequencies[:-1])
    (indices,) = (implications >= MIN_IMPLICATION / 3).nonzero()
    counts, implying = {}, []
    for position, (key, label) in zip(indices, index.get_term_texts(terms[indices]), strict=True):
        if key.endswith(tag.key) or key.startswith(tag.key):
            narrower[key], counts[key] = label, frequencies.item(position)
        elif cosines[position] >= MIN_IMPLYING_COSINE and implications[position] >= MIN_IMPLICATION:
            implying.append(key)
    phrase = "".join(split_words(tag.label))
    completions = snapshot.tags.complete_tag(tag.label, slice(1, _MAX_COMPLETIONS)).results
    completions = [item for item in completions if phrase in iter_phrase_keys(item.tag)]
    keys = [snapshot.tag_rules.make_key(item.tag) for item in completions]
    for item, key, term in zip(completions, keys, index.find_terms(TOPICS, keys), strict=True):
        if key != tag.key and term >= 0:
            narrower[key], counts[key] = item.tag, item.artists
    order = sorted(narrower, key=lambda key: (-counts[key], key))
    return {key: narrower[key] for key in order}, implying[:MAX_IMPLYING_TAGS]
