"""An artist's country and the tags that stated facts imply, from that artist's record alone.

Of a biography only the definition counts, as in "X is a Canadian singer".
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache, lru_cache

from tagaura.domain import countries
from tagaura.domain.artist import Artist
from tagaura.domain.artist_names import make_name_key
from tagaura.domain.tag_rules import TagRules

from .link_terms import strip_disambiguation

#: The weight of each kind of evidence for a country. Each is divided among the countries it names.
ORIGIN_WEIGHT, DEFINITION_WEIGHT, CATEGORY_WEIGHT, PLACE_WEIGHT, TAG_WEIGHT = 3, 2.5, 1.5, 1.2, 1
#: The minimum total weight of an artist's country: two thirds of the votes, if tags are all it has.
MIN_COUNTRY_WEIGHT = 2 / 3
#: A nationality tag is evidence only with two votes, and this fraction of the maximum vote count.
MIN_VOTE_RATIO = 0.1
FEMALE_VOCALIST_TAG = "female vocalists"

#: The definition is looked for in this many leading characters of a biography.
_DEFINITION_LENGTH = 400
_DEFINITION = re.compile(r"\b(?:is|are|was|were) (?:an?|the) +([^.;]{1,100})")
_SINGER = re.compile(r"\b(?:singer|vocalist|rapper)\b")
_FEMALE_SINGER_CATEGORY = re.compile(
    r"(?i)\b(?:female|women) (?:[\w&-]+ ){0,2}(?:singer|rapper)|female-fronted"
)
_PERFORMER_CATEGORY = re.compile(
    r"(?:groups|bands|duos|trios|singers|musicians|rappers|composers|songwriters|DJs|ists)$"
)


def resolve_country(artist: Artist, rules: TagRules) -> str | None:
    """Return `artist.country`, or else the code that the record's other statements agree on.

    Those are its origins, its definition, its categories and its nationality tags. The result is
    None if the best country ties with another or has less than `MIN_COUNTRY_WEIGHT`.
    """
    if artist.country:
        return artist.country
    country_codes, place_codes = countries.load_country_codes(), countries.load_place_codes()
    origins = [_make_origin_key(link.target) for link in artist.links if link.relation == "origin"]
    categories = (link.target for link in artist.links if link.relation == "category")
    evidence = (
        (ORIGIN_WEIGHT, _count_codes(origins, country_codes)),
        (DEFINITION_WEIGHT, _count_codes(_find_defined_nationalities(artist), country_codes)),
        (CATEGORY_WEIGHT, _count_codes(map(_find_category_nationality, categories), country_codes)),
        (PLACE_WEIGHT, _count_codes(origins, place_codes)),
        (TAG_WEIGHT, _sum_nationality_votes(artist, rules)),
    )
    weights: defaultdict[str, float] = defaultdict(float)
    for weight, counts in evidence:
        for code, count in counts.items():
            weights[code] += weight * count / sum(counts.values())
    best, runner_up, *_ = [*sorted(weights.values(), reverse=True), 0, 0]
    is_clear = best >= MIN_COUNTRY_WEIGHT and best > runner_up
    return max(weights, key=weights.__getitem__) if is_clear else None


def list_stated_tags(artist: Artist) -> list[str]:
    """Return the tags that follow from `artist.country`, and from being a female singer."""
    tags = []
    if artist.country and (nationality := countries.get_nationality_tag(artist.country)):
        names, defined_keys = countries.load_fact_lists(), _find_defined_nationalities(artist)
        tags.append(nationality)
        tags += [
            name
            for name in names.subnational
            if make_name_key(name) in defined_keys and name in names.countries[artist.country]
        ]
    is_female = (artist.gender or "").lower() == "female"
    if (is_female and _SINGER.search(_find_definition(artist))) or any(
        link.relation == "category" and _FEMALE_SINGER_CATEGORY.search(link.target)
        for link in artist.links
    ):
        tags.append(FEMALE_VOCALIST_TAG)
    return tags


def contradicts_country(tag_key: str, country: str | None) -> bool:
    """Return whether `tag_key` is another country's nationality, and no language of `country`."""
    return (
        bool(country)
        and countries.load_country_codes().get(tag_key, country) != country
        and country not in countries.load_fact_lists().language_countries.get(tag_key, ())
    )


def _count_codes(keys: Iterable[str], codes: Mapping[str, str]) -> dict[str, float]:
    """Return how many of the name `keys` map to each code in `codes`."""
    counts: dict[str, float] = {}
    for key in keys:
        if code := codes.get(key):
            counts[code] = counts.get(code, 0) + 1
    return counts


def _sum_nationality_votes(artist: Artist, rules: TagRules) -> dict[str, float]:
    """Return the votes for each country code, without stray votes and language tags."""
    codes, languages = countries.load_country_codes(), countries.load_fact_lists().languages
    min_votes = max(MIN_VOTE_RATIO * max(artist.tags.values(), default=0), 2)
    votes: dict[str, float] = {}
    for text, count in artist.tags.items():
        tag = rules.clean_tag(text)
        if tag and tag.key in codes and tag.key not in languages and count >= min_votes:
            dropped_keys = rules.get_dropped_keys(artist.name, artist.blocked_tags)
            if tag.key not in dropped_keys:
                votes[codes[tag.key]] = votes.get(codes[tag.key], 0) + count
    return votes


def _find_definition(artist: Artist) -> str:
    """Return the text after the biography's first "is a", or "" if it has none near its start."""
    match = _DEFINITION.search(artist.bio or "", 0, _DEFINITION_LENGTH)
    return match[1] if match else ""


def _find_defined_nationalities(artist: Artist) -> list[str]:
    """Return the name keys of the nationalities that open the definition: none, one or two."""
    match = _compile_nationality_pattern().match(_find_definition(artist)) if artist.bio else None
    return [make_name_key(name) for name in match.groups() if name] if match else []


@lru_cache(1 << 16)
def _find_category_nationality(category: str) -> str:
    """Return the name key of the nationality in a category such as `Welsh rock groups`, or ""."""
    match = _PERFORMER_CATEGORY.search(category) and _compile_nationality_pattern().match(category)
    return make_name_key(match[1]) if match else ""


@lru_cache(1 << 16)
def _make_origin_key(origin: str) -> str:
    """Return the name key of the part of `origin` after its last comma."""
    return make_name_key(strip_disambiguation(origin).rpartition(",")[2])


@cache
def _compile_nationality_pattern() -> re.Pattern[str]:
    """Return a pattern for up to two adjectives, then one nationality or a hyphenated pair.

    It rejects "of Irish descent", "Latin American" and "Spanish-language".
    """
    names = [name for names in countries.load_fact_lists().countries.values() for name in names]
    name = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    adjective = r"(?!(?:of|from|in|by|for|the|on|to|latin|south|central|west|new) )[^ ,]+ "
    return re.compile(
        rf"(?:{adjective}){{0,2}}?(?:african-)?({name})(?:[-–/]({name}))?(?![\w'’-])", re.IGNORECASE
    )
