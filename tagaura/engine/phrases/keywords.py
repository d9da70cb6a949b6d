"""The fixed words of the phrase language: connectives, operators, filters and comparatives."""

from __future__ import annotations

import re
from typing import Literal, NamedTuple

#: `but` is the operator of an operand that follows "but" with no operator of its own.
OperatorName = Literal["like", "more", "less", "must", "never", "from", "not from", "but"]


class Operator(NamedTuple):
    name: OperatorName
    strength: float = 1.0  # the magnitude of the operand's weight

    @property
    def is_negative(self) -> bool:
        return self.name in ("less", "never", "not from")


class FilterOption(NamedTuple):
    """A request option with its value."""

    option: str
    value: str | int


#: These end the scope of the previous operator. The other connectives continue it.
CONTRASTS = frozenset({"but", "yet", "with"})
ALTERNATIVES = frozenset({"or", "nor"})
CONNECTIVES = CONTRASTS | ALTERNATIVES | {",", ";", "and", "&", "+", "also"}

_SPELLINGS_BY_OPERATOR: dict[OperatorName, list[str]] = {
    "like": [
        f"{subject} {comparison}".strip()
        for subject in ("", "something", "someone", "artists", "bands", "music", "sounds")
        for comparison in ("like", "similar to")
    ],
    "more": ["more", "more like", "something"],
    "less": ["less", "less like", "lesser", "fewer", "unlike"]
    + [f"not {word}" for word in ("like", "too", "so", "as", "very")],
    "must": ["must", "must be", "must have", "only"],
    "never": ["never", "not", "no", "nothing", "without", "except", "excluding"],
    "from": ["from", "only from", "must be from"],
    "not from": ["not from", "never from"],
}
_STRENGTH_BY_ADVERB = {
    "much": 2,
    "far": 2,
    "a lot": 2,
    "a bit": 0.5,
    "a little": 0.5,
    "slightly": 0.5,
}

OPERATORS = {
    spelling: Operator(name)
    for name, spellings in _SPELLINGS_BY_OPERATOR.items()
    for spelling in spellings
}
OPERATORS |= {
    f"{adverb} {spelling}": Operator(OPERATORS[spelling].name, strength)
    for adverb, strength in _STRENGTH_BY_ADVERB.items()
    for spelling in ("more", "more like", "less", "less like")
}
#: The most words that an operator or a filter has.
MAX_KEYWORD_WORDS = 4

_POPULAR, _HIPSTER = FilterOption("popularity", "popular"), FilterOption("popularity", "hipster")
#: For each filter word, its option, and its option after a negative operator.
_FILTERS = {
    word: options
    for words, options in {
        ("recent", "newer", "modern"): (
            FilterOption("began_after", 2000),
            FilterOption("active_before", 1999),
        ),
        ("older", "earlier", "vintage"): (
            FilterOption("active_before", 1980),
            FilterOption("began_after", 1981),
        ),
        ("obscure",): (_HIPSTER, _POPULAR),
        ("famous", "popular", "known", "better known", "well known"): (_POPULAR, _HIPSTER),
        ("mainstream",): (FilterOption("popularity", "mainstream"), _HIPSTER),
        ("rare", "rarities"): (FilterOption("popularity", "rarities"), _POPULAR),
    }.items()
    for word in words
}
_YEAR_FILTER = re.compile(r"(since|after|before|by) ([12][0-9]{3})")
#: For each preposition: the option, its opposite, and the offset of the inclusive year.
_YEAR_OPTIONS = {
    "since": ("began_after", "active_before", 0),
    "after": ("began_after", "active_before", 1),
    "before": ("active_before", "began_after", -1),
    "by": ("active_before", "began_after", 0),
}

#: The tag that each comparative asks for more of. No other word is reduced to a stem.
COMPARATIVES = {
    "bluesier": "blues",
    "calmer": "calm",
    "catchier": "catchy",
    "darker": "dark",
    "dreamier": "dreamy",
    "faster": "fast",
    "folkier": "folk",
    "funkier": "funk",
    "happier": "happy",
    "harder": "hard",
    "heavier": "heavy",
    "jazzier": "jazz",
    "louder": "loud",
    "mellower": "mellow",
    "noisier": "noise",
    "poppier": "pop",
    "punkier": "punk",
    "quieter": "quiet",
    "rockier": "rock",
    "sadder": "sad",
    "slower": "slow",
    "softer": "soft",
    "weirder": "weird",
}


def find_filter(words: str, *, is_negated: bool = False) -> FilterOption | None:
    """Return the option that the lower-case `words` name, such as "recent" or "since 1990"."""
    if match := _YEAR_FILTER.fullmatch(words):
        option, opposite, offset = _YEAR_OPTIONS[match[1]]
        year = int(match[2]) + offset
        if is_negated:
            return FilterOption(opposite, year + (1 if opposite == "began_after" else -1))
        return FilterOption(option, year)
    return _FILTERS[words][is_negated] if words in _FILTERS else None


def is_keyword(words: str) -> bool:
    return words in CONNECTIVES or words in OPERATORS or find_filter(words) is not None


def complete_filter(prefix: str) -> list[str]:
    """Return the filter words that start with the lower-case `prefix`."""
    return [word for word in _FILTERS if word.startswith(prefix)]
