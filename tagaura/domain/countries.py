"""Countries by name and nationality, and the tags that assert facts, from `facts.toml`."""

from __future__ import annotations

import tomllib
from functools import cache

import msgspec

from tagaura.core.data_directory import PACKAGED_CONFIG
from tagaura.domain.artist_names import make_name_key, split_words

#: The maximum number of words in a phrase that `is_fact_tag` looks up.
_MAX_PHRASE_WORDS = 3


class FactLists(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The schema of `facts.toml`."""

    words: list[str]
    languages: list[str]
    subnational: list[str]
    language_countries: dict[str, list[str]]
    countries: dict[str, list[str]]
    places: dict[str, list[str]]


@cache
def load_fact_lists() -> FactLists:
    """Return the contents of the packaged `facts.toml`."""
    text = (PACKAGED_CONFIG / "facts.toml").read_text("utf-8")
    return msgspec.convert(tomllib.loads(text), FactLists)


@cache
def load_country_codes() -> dict[str, str]:
    """Return ISO 3166-1 alpha-2 codes by the name key of each country name and nationality."""
    return _invert_name_lists(load_fact_lists().countries)


@cache
def load_place_codes() -> dict[str, str]:
    """Return ISO 3166-1 alpha-2 codes by the name key of each listed region and city."""
    return _invert_name_lists(load_fact_lists().places)


def find_country_code(text: str) -> str | None:
    """Return the code for a country's name, nationality or code: JP for `Japan` or `jp`."""
    key = make_name_key(text)
    is_code = key.upper() in load_fact_lists().countries
    return load_country_codes().get(key, key.upper() if is_code else None)


def get_nationality_tag(code: str) -> str | None:
    """Return the tag for artists from the country `code`, or None if it is not listed."""
    return next(iter(load_fact_lists().countries.get(code, ())), None)


def is_fact_tag(label: str) -> bool:
    """Return whether the tag `label` names a nationality, place, language, gender or the like."""
    words, fact_keys = split_words(label), _load_fact_keys()
    return any(
        "".join(words[start : start + length]) in fact_keys
        for start in range(len(words))
        for length in range(1, _MAX_PHRASE_WORDS + 1)
    )


@cache
def _load_fact_keys() -> frozenset[str]:
    word_keys = map(make_name_key, load_fact_lists().words)
    return frozenset([*word_keys, *load_country_codes(), *load_place_codes()])


def _invert_name_lists(names_by_code: dict[str, list[str]]) -> dict[str, str]:
    return {make_name_key(name): code for code, names in names_by_code.items() for name in names}
