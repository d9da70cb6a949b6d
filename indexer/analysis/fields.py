"""One analyser for each Whoosh field: an artist in, term counts out.

An analyser reads no other artist, so a reindex need only analyse the artists that changed.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping
from itertools import filterfalse

from tagaura.domain.artist import Artist
from tagaura.domain.artist_names import fold_case_and_accents, make_name_key
from tagaura.domain.tag_rules import TagRules
from tagaura.index.analyzers import (
    MAX_WORD_LENGTH,
    analyze_word,
    count_word_terms,
    generate_name_terms,
    tokenize_prose,
)
from tagaura.index.text_fields import load_unscored_words, split_word_keys
from tagaura.index.vocabulary import format_term
from tagaura.scoring.fields import ANY_COUNTRY, COUNTRY, RELATED, TYPE

from .link_terms import get_link_terms, make_article_term, strip_disambiguation
from .name_phrases import count_name_phrases
from .nationality import contradicts_country, list_stated_tags
from .related_names import find_related_names

#: Increment after any change to what a segment stores for an artist, to force a full reindex.
ANALYSIS_VERSION = 12

TermCounts = Mapping[str, float]


def analyse_tags(artist: Artist, rules: TagRules) -> TermCounts:
    """Return the vote count of each cleaned tag."""
    aura = rules.build_aura(artist.tags, name=artist.name, blocked=artist.blocked_tags)
    return {format_term(*tag): count for tag, count in aura.items()}


def analyse_genres(artist: Artist, rules: TagRules) -> TermCounts:
    """Return a count of 1 for each genre link, keyed like the equivalent tag."""
    genre_counts = {
        strip_disambiguation(link.target).removesuffix(" music"): 1.0
        for link in artist.links
        if link.relation == "genre"
    }
    aura = rules.build_aura(genre_counts, name=artist.name, blocked=artist.blocked_tags)
    return {
        format_term(*tag): 1 for tag in aura if not contradicts_country(tag.key, artist.country)
    }


def analyse_stated_tags(artist: Artist, rules: TagRules) -> TermCounts:
    """Return a count of 1 for each tag that follows from a stated fact, such as the country."""
    if not (labels := list_stated_tags(artist)):
        return {}
    aura = rules.build_aura(dict.fromkeys(labels, 1), name=artist.name, blocked=artist.blocked_tags)
    return {format_term(*tag): 1 for tag in aura}


def analyse_country(artist: Artist, rules: TagRules) -> TermCounts:
    """Return the country's code and `ANY_COUNTRY`, or nothing if the country is unknown."""
    return {artist.country: 1, ANY_COUNTRY: 1} if artist.country else {}


def analyse_type(artist: Artist, rules: TagRules) -> TermCounts:
    """Return the artist's type in lower case, such as `group`."""
    return dict.fromkeys(filter(None, [make_name_key(artist.type or "")]), 1)


def analyse_related_names(artist: Artist, rules: TagRules) -> TermCounts:
    """Return the phrase keys of the artist's groups, aliases and side projects."""
    return find_related_names(artist)


def analyse_bio(artist: Artist, rules: TagRules) -> TermCounts:
    """Return the word counts of the biography."""
    return count_word_terms(artist.bio or "")


def analyse_bio_stop_words(artist: Artist, rules: TagRules) -> TermCounts:
    """Return a count of 1 for each stop word and single character, which `analyse_bio` omits."""
    words = tokenize_prose(artist.bio or "")
    # Only non-ASCII words need analysis, which is much slower than a set intersection.
    omitted_words = filterfalse(analyze_word, set(filterfalse(str.isascii, words)))
    keys = (
        load_unscored_words().intersection(words).union(map(fold_case_and_accents, omitted_words))
    )
    return {key: 1 for key in keys if 0 < len(key) <= MAX_WORD_LENGTH}


def analyse_text_field(name: str, artist: Artist, rules: TagRules) -> TermCounts:
    """Return the word counts of the text field `name`, including stop words."""
    counts = Counter(split_word_keys(artist.texts.get(name, "")))
    return {
        format_term(key, word): count
        for (key, word), count in counts.items()
        if 0 < len(key) <= MAX_WORD_LENGTH
    }


def analyse_links(artist: Artist, rules: TagRules) -> TermCounts:
    """Return a count of 1 for the terms of each link other than a genre."""
    non_genre_links = (link for link in artist.links if link.relation != "genre")
    return {term: 1 for link in non_genre_links for term in get_link_terms(link, rules)}


def analyse_articles(artist: Artist, rules: TagRules) -> TermCounts:
    """Return a count of 1 for each link target regardless of relation, as TasteWeights does."""
    return dict.fromkeys(filter(None, map(make_article_term, artist.links)), 1)


def analyse_phrases(artist: Artist, rules: TagRules) -> TermCounts:
    """Return the counts of the biography's phrases that could be artist names."""
    return count_name_phrases(artist.bio or "")


def analyse_excluded_tags(artist: Artist, rules: TagRules) -> TermCounts:
    """Return the keys of the artist's name, blocked tags and contradicted nationality tags."""
    keys = rules.get_dropped_keys(artist.name, artist.blocked_tags)
    if artist.country:
        tags = filter(None, map(rules.clean_tag, artist.tags))
        keys.update(tag.key for tag in tags if contradicts_country(tag.key, artist.country))
    return dict.fromkeys(keys, 1)


def analyse_taggers(artist: Artist, rules: TagRules) -> TermCounts:
    """Return the number of tags that each listener applied, by the listener's catalogue key."""
    return {str(listener): count for listener, count in artist.taggers.items()}


def analyse_names(artist: Artist, rules: TagRules) -> TermCounts:
    """Return the lookup keys and name n-grams that artist search matches."""
    return dict.fromkeys(generate_name_terms(artist), 1)


FIELD_ANALYSERS: dict[str, Callable[[Artist, TagRules], TermCounts]] = {
    "tags": analyse_tags,
    "genres": analyse_genres,
    "bio": analyse_bio,
    "bio_stop_words": analyse_bio_stop_words,
    "links": analyse_links,
    "articles": analyse_articles,
    "phrases": analyse_phrases,
    "ruled_out": analyse_excluded_tags,
    "taggers": analyse_taggers,
    "names": analyse_names,
    "stated_tags": analyse_stated_tags,
    COUNTRY: analyse_country,
    TYPE: analyse_type,
    RELATED: analyse_related_names,
}
