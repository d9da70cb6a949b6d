"""Extraction of candidate artist names from a biography, without access to the catalogue."""

from __future__ import annotations

import re
from collections import Counter
from functools import lru_cache

from tagaura.domain import artist_names

_CAPITAL = "A-ZÀ-ÖØ-ÞĀ-žΑ-ΩА-Я"
_MONTH = "January|February|March|April|May|June|July|August|September|October|November|December"
_DATE = re.compile(rf" (?:\d\d? (?:{_MONTH})|(?:{_MONTH})(?= \d)(?: \d\d?)?|(?:19|20)\d\ds?)\b")
_WORD = rf"(?:(?:[A-Z]\.)+|(?:Dr|Mr|St|Jr)\.|[{_CAPITAL}0-9][\w'’!$/-]*)"
_CONNECTORS = r"(?: (?:of|the|and|&|\+|in|a|to|for|on|at|de|von|van|with|from|n'|by|as|is)){1,2} "
# Group 1 is the preceding context: an opening quote, a sentence boundary or a space. Group 2 is the
# run of capitalised words. The lookahead is only an optimisation.
_CAPITALISED_RUN = re.compile(
    rf'(["“\n (]|[.!?] )(?=[{_CAPITAL}0-9t])'
    rf"((?:the )?{_WORD}(?:(?: |{_CONNECTORS}){_WORD}){{0,15}})"
)
_CONNECTOR_SPLIT = re.compile(f"({_CONNECTORS})")
_POSSESSIVE = re.compile(r"(?:['’]s|(?<=s)['’])(?: |$)")
_NORMALISED_ASCII = re.compile(r"[a-z0-9]{2,}(?: [a-z0-9]{2,})*")
_MAX_WORDS = 6


def make_phrase_key(name: str) -> str:
    """Return the key of `name` in the `phrases` field.

    Spaces and a leading "the" are kept, so that Florida differs from Flo Rida, and Music from The
    Music.
    """
    lower = name.lower()
    return lower if _NORMALISED_ASCII.fullmatch(lower) else " ".join(artist_names.split_words(name))


def count_name_phrases(bio: str) -> Counter[str]:
    """Count the phrases of `bio` that could be an artist's name, by phrase key.

    A phrase is a run of capitalised words, or a part of one between connectors such as "and".
    Quoted phrases (titles), dates and single sentence-initial words are skipped.
    """
    keys: list[str] = []
    for context, run in _CAPITALISED_RUN.findall(_DATE.sub(",", "\n" + bio)):
        if context not in '"“':
            keys += _extract_phrase_keys(run, context not in " (")
    return Counter(keys)


@lru_cache(maxsize=1 << 19)
def _extract_phrase_keys(run: str, opens_sentence: bool) -> tuple[str, ...]:
    """Return the distinct keys of each connector-delimited span of `run`, with and without `'s`."""
    pieces = _CONNECTOR_SPLIT.split(run)
    phrases = []
    for first in range(0, len(pieces), 2):
        article = "the " if first and pieces[first - 1].endswith(" the ") else ""
        for last in range(first, len(pieces), 2):
            text = article + "".join(pieces[first : last + 1])
            if text.count(" ") >= _MAX_WORDS:
                break
            has_apostrophe = "'" in text or "’" in text
            for phrase in (
                (text, _POSSESSIVE.split(text, maxsplit=1)[0]) if has_apostrophe else (text,)
            ):
                if " " in phrase or first or not opens_sentence:
                    phrases.append(phrase)
    # Numbers and single letters rarely refer to artists such as "311" and "M".
    keys = map(make_phrase_key, phrases)
    return tuple({key: None for key in keys if len(key) > 1 and not key.isdigit()})
