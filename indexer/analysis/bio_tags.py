"""The `bio_tags` field: phrases of a biography that are also tags in the catalogue.

This is the only analysis that depends on other artists, through the tag vocabulary. When the
vocabulary changes, `find_affected_rows` finds the biographies to analyse again.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np

from tagaura.core.arrays import Array
from tagaura.domain.artist import Artist
from tagaura.domain.tag_rules import TagRules
from tagaura.index.analyzers import analyze_word, tokenize_prose
from tagaura.index.vocabulary import Vocabulary, format_term, hash_keys, split_term

from ..sparse.field_matrix import FieldMatrix

#: The minimum sum of a tag's document frequencies in `tags` and `genres`.
MIN_DOCUMENT_FREQUENCY = 2
MAX_PHRASE_WORDS = 4

#: Maps a phrase (lower-case words joined by single spaces) to the term text of its tag.
TagPhrases = dict[str, str]


def build_tag_phrases(fields: Sequence[FieldMatrix], rules: TagRules) -> TagPhrases:
    """Return the phrases for the label, key and aliases of each frequent tag in `fields`.

    A phrase must contain a word that `bio` indexes, so that `find_affected_rows` can locate it.
    """
    terms, column_maps = Vocabulary.merge([field.terms for field in fields])
    document_frequencies = np.zeros(len(terms), int)
    for field, columns in zip(fields, column_maps, strict=True):
        document_frequencies[columns] += field.document_frequencies
    labels: dict[str, str] = {}
    for field, columns in zip(fields, column_maps, strict=True):
        frequent = np.flatnonzero(document_frequencies[columns] >= MIN_DOCUMENT_FREQUENCY)
        for key, label in field.terms.take(frequent).get_keys_and_labels():
            labels.setdefault(key, label)
    phrases: TagPhrases = {}
    for key, label in labels.items():
        if key not in rules.prose_keys and not key.isdigit():
            for surface_form in (label, key, *rules.lists.aliases.get(label, ())):
                words = tokenize_prose(surface_form)
                if len(words) <= MAX_PHRASE_WORDS and any(map(analyze_word, words)):
                    phrases.setdefault(" ".join(words), format_term(key, label))
    return phrases


class TagPhraseMatcher:
    """A dictionary matcher for tag phrases of up to `MAX_PHRASE_WORDS` words."""

    def __init__(self, phrases: TagPhrases, rules: TagRules) -> None:
        self._rules = rules
        self._terms = {tuple(phrase.split(" ")): term for phrase, term in phrases.items()}
        self._single_words = {words[0] for words in self._terms if len(words) == 1}
        self._leading_bigrams = {words[:2] for words in self._terms if len(words) > 1}

    def count_tags(self, artist: Artist) -> Mapping[str, float]:
        """Count the tag phrases in `artist.bio`, except the artist's own name and blocked tags."""
        words = tokenize_prose(artist.bio or "")
        counts: Counter[str] = Counter()
        for word, count in Counter(filter(self._single_words.__contains__, words)).items():
            counts[self._terms[word,]] += count
        starts_phrase = map(self._leading_bigrams.__contains__, pairwise(words))
        for start in np.flatnonzero(np.fromiter(starts_phrase, bool)).tolist():
            for stop in range(start + 2, min(start + MAX_PHRASE_WORDS, len(words)) + 1):
                if term := self._terms.get(tuple(words[start:stop])):
                    counts[term] += 1
        dropped_keys = self._rules.get_dropped_keys(artist.name, artist.blocked_tags)
        return {
            term: count for term, count in counts.items() if split_term(term)[0] not in dropped_keys
        }


def find_affected_rows(old_phrases: TagPhrases, new_phrases: TagPhrases, bio: FieldMatrix) -> Array:
    """Return a superset of the rows whose `bio_tags` change between two phrase vocabularies.

    These are the rows of `bio` with every indexed word of an added, removed or changed phrase.
    """
    changed_phrases = {phrase for phrase, _ in old_phrases.items() ^ new_phrases.items()}
    phrase_columns = [
        bio.terms.find(
            hash_keys({split_term(term)[0] for term in map(analyze_word, phrase.split()) if term})
        )
        for phrase in changed_phrases
    ]
    phrase_columns = [columns for columns in phrase_columns if (columns >= 0).all()]
    if not phrase_columns:
        return np.empty(0, int)
    used_columns = np.unique(np.concatenate(phrase_columns))
    postings = bio.matrix[:, used_columns].tocsc()
    is_affected = np.zeros(bio.matrix.shape[0], bool)
    for columns in phrase_columns:
        rows, counts = np.unique(
            postings[:, used_columns.searchsorted(columns)].indices, return_counts=True
        )
        is_affected[rows[counts == len(columns)]] = True
    return np.flatnonzero(is_affected)
