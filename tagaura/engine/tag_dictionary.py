"""A generation's tag vocabulary: lookup by any spelling, completion and fuzzy suggestions."""

from __future__ import annotations

import re
from functools import cached_property, lru_cache, partial
from typing import NamedTuple

import numpy as np
from rapidfuzz import fuzz, process

from tagaura.core.arrays import Array, compute_offsets
from tagaura.domain import artist_names
from tagaura.domain.tag_rules import TagRules
from tagaura.errors import NotFoundError, format_suggestions
from tagaura.index.protocol import Index
from tagaura.schemas.responses import TagCount, TagList
from tagaura.scoring.fields import TOPICS

#: Fuzzy matching considers only this many of the most frequent tags.
_MAX_FUZZY_CANDIDATES = 20_000
#: A common tag has at least this share of all artists, and at least this many.
_COMMON_TAG_SHARE, MIN_COMMON_TAG_ARTISTS = 0.005, 10
_MAX_CACHED_SPELLINGS = 1_000
_NORMALISED_LABEL = re.compile(r"[a-z0-9]{2,}(?: [a-z0-9]{2,})*")


class IndexedTag(NamedTuple):
    key: str
    label: str
    term: int  # in TOPICS


class _CompletionIndex(NamedTuple):
    """All tags by descending frequency. Tag i is the line of `search_text` at `line_offsets[i]`."""

    labels: list[str]
    counts: Array
    terms: Array
    search_text: str
    line_offsets: Array
    frequent_keys: list[str]


class TagDictionary:
    def __init__(self, index: Index, rules: TagRules) -> None:
        self._index, self._rules = index, rules
        # A steered query looks up each of its tags several times.
        self._find_tag = lru_cache(_MAX_CACHED_SPELLINGS)(partial(_find_tag, index, rules))

    def find_tag(self, text: str) -> IndexedTag | None:
        """Return the indexed tag that `text` is a spelling of, or None."""
        return self._find_tag(text)

    def count_artists(self, tag: IndexedTag) -> int:
        return int(self._index.get_document_frequencies(np.array([tag.term]))[0])

    def is_common(self, tag: IndexedTag) -> bool:
        """Return whether `tag` has more artists than a star's name gathers as a stray tag."""
        min_count = max(MIN_COMMON_TAG_ARTISTS, _COMMON_TAG_SHARE * self._index.manifest.artists)
        return self.count_artists(tag) >= min_count

    def require_tag(self, text: str, option: str) -> IndexedTag:
        """Return the tag, or raise `NotFoundError` with suggestions and `option` as its field."""
        if tag := self.find_tag(text):
            return tag
        if self._rules.clean_tag_uncached(text) is None:
            detail = f"The tag {text!r} describes no music, so it is not indexed."
            raise NotFoundError(detail, field=option, value=text, suggestions=[])
        suggestions = [tag.tag for tag in self.complete_tag(text, slice(5)).results]
        detail = f"No artist has the tag {text!r}.{format_suggestions(suggestions)}"
        raise NotFoundError(detail, field=option, value=text, suggestions=suggestions)

    def complete_tag(self, text: str, page: slice) -> TagList:
        """Return a page of the completions of `text`, or of all tags if it has no words."""
        labels, counts, *_ = self._completion_index
        matches = (
            self._find_completions(text, words)
            if (words := artist_names.split_words(text))
            else range(len(labels))
        )
        return TagList(
            len(matches), [TagCount(labels[index], counts.item(index)) for index in matches[page]]
        )

    def _find_completions(self, text: str, words: list[str]) -> list[int]:
        """Return indices into the completion index: the exact tag, then word-prefix matches.

        If there are neither, return the nearest keys by edit similarity.
        """
        completions, offsets = self._completion_index, list[int]()
        for needle in (f" {' '.join(words)}", f"\n{''.join(words)}"):
            offset = -1
            while (offset := completions.search_text.find(needle, offset + 1)) >= 0:
                offsets.append(offset)
        lines = completions.line_offsets.searchsorted(offsets, side="right") - 1
        matches: list[int] = sorted(set(lines.tolist()))
        if tag := self.find_tag(text):
            return list(dict.fromkeys([int((completions.terms == tag.term).argmax()), *matches]))
        if matches:
            return matches
        key, keys = self._rules.make_key(text), completions.frequent_keys
        fuzzy_matches = process.extract(key, keys, scorer=fuzz.ratio, score_cutoff=65, limit=10)
        return [index for *_, index in fuzzy_matches]

    @cached_property
    def _completion_index(self) -> _CompletionIndex:
        terms = np.arange(*self._index.manifest.fields[TOPICS])
        texts, counts = (
            self._index.get_term_texts(terms),
            self._index.get_document_frequencies(terms),
        )
        labels = [label for _, label in texts]
        order = np.array(sorted(range(len(labels)), key=labels.__getitem__), np.int64)
        order = order[(-counts[order]).argsort(kind="stable")]
        texts = [texts[index] for index in order.tolist()]
        lines = [f"\n{key}\t {_normalise_label(label)}" for key, label in texts]
        return _CompletionIndex(
            [label for _, label in texts],
            counts[order],
            terms[order],
            "".join(lines),
            compute_offsets(np.fromiter(map(len, lines), np.int64, len(lines))),
            [key for key, _ in texts[:_MAX_FUZZY_CANDIDATES]],
        )


def _find_tag(index: Index, rules: TagRules, text: str) -> IndexedTag | None:
    terms = index.find_terms(TOPICS, [rules.make_key(text)])
    term = terms.item()
    return IndexedTag(*index.get_term_texts(terms)[0], term) if term >= 0 else None


def _normalise_label(label: str) -> str:
    """Return a label's normalised words, joined by spaces. The pattern is a fast path."""
    return (
        label if _NORMALISED_LABEL.fullmatch(label) else " ".join(artist_names.split_words(label))
    )
