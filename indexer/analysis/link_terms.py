"""Link analysis: normalise equivalent Wikipedia links to one term, and drop noise.

A term's key is `kind:subject`. The kinds are `from`, `label`, `member`, `associated`, `category`,
and any other relation that a record gives.
"""

from __future__ import annotations

import re
import tomllib
from collections.abc import Callable, Iterator
from functools import cache, lru_cache

from tagaura.core.arrays import Array
from tagaura.core.data_directory import PACKAGED_CONFIG
from tagaura.domain import artist_names
from tagaura.domain.artist import Link
from tagaura.domain.tag_rules import TagRules
from tagaura.index.vocabulary import Vocabulary, format_term, hash_keys

#: Entries per cache. Most links are shared by many artists.
_LINK_CACHE_SIZE = 1 << 17

_NAMESPACE = re.compile(r"^[^\s:]+:(?=\S)")
_ORIGIN_CATEGORY = re.compile(
    r"(?P<who>.+?) from (?:the )?(?P<place>.+)|Music (?:in|of) (?P<scene>.+)"
)
_GENERIC_SUBJECT = re.compile(r"(?i)people|musicians|singers|songwriters|musical \w+")
_NEEDS_ARTICLE = re.compile(
    r"^(?:United |Netherlands$|Philippines$|Soviet Union$)|Republic$| Area$"
)
_LABEL_CATEGORY = re.compile(r"(.+ (?:Records|Recordings|Entertainment|Music Group)) artists")
_PERFORMER_SUFFIX = re.compile(
    r"(?: musical| music)? (?:groups|musicians|artists|singers|bands|duos)\b.*"
)


def strip_disambiguation(target: str) -> str:
    """Return an article title without its parenthesis: `Tricky` for `Tricky (musician)`."""
    return artist_names.normalise_text(target.partition(" (")[0])


@lru_cache(maxsize=_LINK_CACHE_SIZE)
def is_noise(link: Link) -> bool:
    """Return whether the link's target is empty or matches a pattern in `links.toml`."""
    pattern = load_noise_patterns().get(artist_names.make_name_key(link.relation))
    title = _NAMESPACE.sub("", artist_names.normalise_text(link.target))
    return not title or bool(pattern and pattern.search(title))


def get_link_terms(link: Link, rules: TagRules) -> tuple[str, ...]:
    """Return the cached term texts for a link whose relation is not `genre`."""
    return _make_cached_analyser(rules)(link)


# One entry, so that a long-lived process releases the `TagRules` of earlier segments.
@lru_cache(maxsize=1)
def _make_cached_analyser(rules: TagRules) -> Callable[[Link], tuple[str, ...]]:
    return lru_cache(_LINK_CACHE_SIZE)(lambda link: _build_link_terms(link, rules))


def _build_link_terms(link: Link, rules: TagRules) -> tuple[str, ...]:
    """Return the term texts for `link`: none for noise, and up to two for a category."""
    kind, target = (
        artist_names.make_name_key(link.relation),
        artist_names.normalise_text(link.target),
    )
    if is_noise(link):
        return ()
    if kind == "category":
        return tuple(_iter_category_terms(_NAMESPACE.sub("", target), rules))
    if kind == "origin":
        return (_make_origin_term(target, rules),)
    if kind in ("alias", "memberof", "collaborator"):
        kind = "associated"
    return (_make_term(kind, strip_disambiguation(target) or target),)


@lru_cache(maxsize=_LINK_CACHE_SIZE)
def make_article_term(link: Link) -> str | None:
    """Return the term text for the link's target alone, or None if the link is noise."""
    title = artist_names.normalise_text(link.target.replace("_", " "))
    return (
        format_term(artist_names.make_name_key(title), title)
        if title and not is_noise(link)
        else None
    )


def compute_link_concepts(links: Vocabulary, tags: Vocabulary) -> Array:
    """Return a concept hash for each term of `links`; terms with one concept form one reason.

    A category takes the longest suffix that is a tag key, so "English trip hop groups" joins the
    tag trip hop. All members share one concept. Any other link takes its subject.
    """
    tag_keys = {key for key, _ in tags.get_keys_and_labels()}
    concepts = []
    for key, label in links.get_keys_and_labels():
        kind, _, subject = key.partition(":")
        if kind == "category":
            words = artist_names.split_words(_PERFORMER_SUFFIX.sub("", label))
            suffixes = ("".join(words[start:]) for start in range(len(words)))
            subject = next(filter(tag_keys.__contains__, suffixes), subject)
        concepts.append("member:" if kind == "member" else subject)
    return hash_keys(concepts)


def _iter_category_terms(title: str, rules: TagRules) -> Iterator[str]:
    """Yield the label or origin that a category implies, and the category if it says more."""
    if label_match := _LABEL_CATEGORY.fullmatch(title):
        yield _make_term("label", label_match[1])
        return
    if origin_match := _ORIGIN_CATEGORY.fullmatch(title):
        yield _make_origin_term(origin_match["place"] or origin_match["scene"], rules)
        if not origin_match["who"] or _GENERIC_SUBJECT.fullmatch(origin_match["who"]):
            return
    yield _make_term("category", title)


def _make_origin_term(location: str, rules: TagRules) -> str:
    """Return the `from:` term text for the part of `location` before its first comma."""
    town = strip_disambiguation(location.partition(",")[0]) or location
    return format_term(
        f"from:{rules.make_key(town)}", f"the {town}" if _NEEDS_ARTICLE.search(town) else town
    )


def _make_term(kind: str, label: str) -> str:
    return format_term(f"{kind}:{artist_names.make_name_key(label)}", label)


@cache
def load_noise_patterns() -> dict[str, re.Pattern[str]]:
    """Return one case-insensitive regular expression for each relation in `links.toml`."""
    patterns_by_relation = tomllib.loads((PACKAGED_CONFIG / "links.toml").read_text("utf-8"))
    return {
        relation: re.compile("|".join(patterns), re.IGNORECASE)
        for relation, patterns in patterns_by_relation.items()
    }
