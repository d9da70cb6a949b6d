"""Text analysis shared by indexing and search: names become n-grams, and prose becomes words."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable
from functools import cache, lru_cache
from itertools import pairwise
from typing import Any

from anyascii import anyascii

from tagaura.core.data_directory import PACKAGED_CONFIG
from tagaura.domain import artist_names
from tagaura.domain.artist import Artist
from tagaura.domain.external_ids import select_resolvable_ids
from tagaura.index.vocabulary import format_term

#: A term that every artist has in the NAMES field, whose weight grows with popularity.
MATCH_ALL_TERM = "*"

# Splitting at these is the same as finding every `[^\W_]+`, and three times as fast.
_NON_ASCII_SEPARATOR = re.compile(r"[^\x00-\x7f\w]")
#: Kana, Han and Hangul characters. Those scripts do not put spaces around every word.
CJK_RUN = re.compile(
    r"[\u3005\u3041-\u3096\u30a1-\u30fa\u30fc\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7a3"
    r"\U00020000-\U000323af]+"
)
_ASCII_SEPARATOR_TABLE = bytes(
    code if code > 127 or chr(code).isalnum() else 32 for code in range(256)
)
#: Longer words are not indexed.
MAX_WORD_LENGTH = 40
_MAX_NAME_LENGTH = 60


@cache
def load_stop_words() -> frozenset[str]:
    """Return the packaged stop words."""
    lines = (PACKAGED_CONFIG / "stop-words.txt").read_text(encoding="utf-8").splitlines()
    return frozenset(line.strip() for line in lines if not line.startswith("#"))


def tokenize_prose(text: str) -> list[str]:
    """Split `text` into lower-case alphanumeric words, keeping their accents.

    A run of Chinese, Japanese or Korean characters becomes its overlapping bigrams.
    """
    lower = text.lower()
    if not text.isascii():
        lower = CJK_RUN.sub(_split_into_bigrams, _NON_ASCII_SEPARATOR.sub(" ", lower))
    return lower.encode().translate(_ASCII_SEPARATOR_TABLE).decode().split()


def _split_into_bigrams(run: re.Match[str]) -> str:
    bigrams = [first + second for first, second in pairwise(run[0])]
    return f" {' '.join(bigrams) or run[0]} "


def analyze_word_uncached(word: str) -> str | None:
    """Return the term text of `word`, or None if it is a stop word, too short or too long."""
    key = artist_names.fold_case_and_accents(word)
    if not 1 < len(key) <= MAX_WORD_LENGTH or key in load_stop_words():
        return None
    return format_term(key, word)


#: For catalogue text. Request text is not cached, since its size would be unbounded.
analyze_word = lru_cache(1 << 19)(analyze_word_uncached)


def count_word_terms(text: str) -> dict[str, float]:
    """Return the frequency of each term in `text`."""
    counts: dict[Any, float] = dict(Counter(map(analyze_word, tokenize_prose(text))))
    counts.pop(None, None)
    return counts


def get_name_variants(name: str) -> list[str]:
    """Return `name`, and also its ASCII transliteration if it is not in Latin script."""
    return [name] if artist_names.fold_case_and_accents(name).isascii() else [name, anyascii(name)]


def generate_name_ngrams(name: str) -> set[str]:
    """Return the n-grams that match `name` by prefix or despite a misspelling.

    `^` marks a prefix of the name, `<` a prefix of a word, `=` a trigram and `~` the sorted
    letters.
    """
    ngrams = set()
    for variant in get_name_variants(name[:_MAX_NAME_LENGTH]):
        name_key = artist_names.make_name_key(variant)
        ngrams |= {f"^{name_key[:length]}" for length in (1, 2, 3)}
        ngrams |= {
            f"<{word[:length]}"
            for word in artist_names.split_words(variant)
            for length in (1, 2, 3)
        }
        ngrams |= {f"={name_key[start : start + 3]}" for start in range(len(name_key) - 2)}
        if 3 <= len(name_key) <= 7:  # in a short name, a transposition changes every trigram
            ngrams.add(f"~{''.join(sorted(name_key))}")
    return ngrams


def generate_name_terms(artist: Artist) -> Iterable[str]:
    """Yield the artist's terms in the NAMES field: its lookup keys, and its names' n-grams."""
    yield from map(artist_names.make_id_lookup_key, (artist.id, *artist.other_ids))
    yield from map(
        artist_names.make_mbid_lookup_key, filter(None, (artist.mbid, *artist.other_mbids))
    )
    external_ids = select_resolvable_ids(artist.external_ids)
    yield from map(artist_names.make_external_lookup_key, external_ids)
    yield from (MATCH_ALL_TERM, artist_names.make_name_lookup_key(artist.name))
    for name in (artist.name, *artist.aliases):
        yield from (
            artist_names.make_alias_lookup_key(variant)
            for variant in get_name_variants(name)
            if variant != artist.name
        )
        yield from generate_name_ngrams(name)
