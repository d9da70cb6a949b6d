"""Artist search: by name (prefixes, aliases and typos), and full-text over biographies."""

from __future__ import annotations

import re
from functools import lru_cache
from itertools import product, repeat, starmap
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from msgspec.structs import astuple
from rapidfuzz.distance import OSA

from tagaura.core.arrays import Array
from tagaura.domain import artist_names
from tagaura.index import analyzers
from tagaura.index.vocabulary import split_term
from tagaura.schemas.requests import SearchRequest
from tagaura.schemas.responses import Found, SearchResults
from tagaura.scoring.fields import NAMES, TEXT
from tagaura.scoring.types import ArtistAttribute, Filter, Query

from .clouds import build_artist_listings
from .name_resolution import find_rows_with_word, find_typed_candidates, get_fame
from .snapshot import IndexSnapshot

#: How many candidates beyond `limit` are retrieved for re-scoring.
_EXTRA_CANDIDATE_COUNT = 30
_STAR_CANDIDATE_COUNT = 12
#: The sorted letters of a short name stand in for the n-grams that a transposition changes.
_ANAGRAM_WEIGHT = 4.0
#: The minimum normalised edit similarity at which a name counts as a misspelling.
_MIN_NAME_SIMILARITY = 0.65
_SNIPPET_MARGIN = 80
#: Prefix and edit-distance matching read only this many characters of the query.
_MAX_FUZZY_LENGTH = 100

#: The match qualities of a short exact name, a prefix, a whole word, a word's prefix and one edit.
_SHORT_EXACT, _PREFIX, _WORD, _WORD_PREFIX, _ONE_EDIT = 1.1, 1.0, 0.99, 0.95, 0.88
#: A quality is multiplied by this power of the audience size, relative to the largest among the
#: candidates. One edit then outranks a prefix if its artist has about 20 times the audience.
_FAME_EXPONENT = 0.05


class SearchHit(Struct, frozen=True, gc=False):
    score: float
    row: int
    matched: str  # the name, alias or snippet
    is_approximate: bool = False


class _NameForm(NamedTuple):
    key: str
    words: list[str]
    joined: str  # unlike `key`, it includes "The", in which a typo may be


def search_artists(snapshot: IndexSnapshot, request: SearchRequest) -> SearchResults:
    """Search the field `request.field` for `request.q`."""
    search = search_names if request.field == "name" else _search_biographies
    hits = search(snapshot, request.q, request.limit)
    artists = build_artist_listings(snapshot, [hit.row for hit in hits])
    return SearchResults(
        [
            Found(*astuple(artist), hit.score, hit.matched, hit.is_approximate)  # type: ignore[call-arg]
            for artist, hit in zip(artists, hits, strict=True)
        ]
    )


def search_names(snapshot: IndexSnapshot, text: str, limit: int) -> list[SearchHit]:
    """Return the best `limit` hits: what `text` resolves to, then others by match and fame."""
    exact_rows = find_typed_candidates(snapshot, [text])[0][:limit]
    rows = list(dict.fromkeys([*exact_rows, *_find_name_candidates(snapshot, text, limit)]))
    fame = get_fame(snapshot, rows)
    fame_factors = np.exp(_FAME_EXPONENT * (fame - fame.max(initial=0))).tolist()
    query_forms = _analyse_name(text[:_MAX_FUZZY_LENGTH])
    summaries, hits = snapshot.index.get_artist_summaries(np.array(rows, np.int64)), []
    for index, (row, summary) in enumerate(zip(rows, summaries, strict=True)):
        quality, matched = _match_name(query_forms, summary.name), summary.name
        for alias in summary.aliases:
            alias_quality = _match_name(query_forms, alias) - 0.02 * (alias != summary.name)
            quality, matched = max((quality, matched), (alias_quality, alias))
        if index >= len(exact_rows):
            is_approximate = quality < _ONE_EDIT - 0.03
            hit = SearchHit(quality * fame_factors[index], row, matched, is_approximate)
        elif len(query_forms[0].key) > 3 or summary.name == text:
            hit = SearchHit(2 - index / 1e4, row, matched)
        else:  # a short query such as "rad" is more likely a prefix than an obscure exact name
            hit = SearchHit(_SHORT_EXACT * fame_factors[index], row, matched)
        if hit.score > 0:
            hits.append(hit)
    return sorted(hits, key=lambda hit: (-hit.score, hit.row))[:limit]


def _find_name_candidates(snapshot: IndexSnapshot, text: str, limit: int) -> list[int]:
    """Return the rows that share the most n-grams with `text`, with repeats.

    Rarities with the same prefix can fill that list, so the well-known artists, and those whose
    names contain `text` as a later word, are retrieved separately.
    """
    ngrams = sorted(analyzers.generate_name_ngrams(text))
    terms = snapshot.index.find_terms(NAMES, ngrams)
    weights = np.array([_ANAGRAM_WEIGHT if ngram[0] == "~" else 1.0 for ngram in ngrams])
    order = terms.argsort()[np.count_nonzero(terms < 0) :]
    query, count = Query(terms[order], weights[order]), limit + _EXTRA_CANDIDATE_COUNT
    rows: list[int] = snapshot.index.search_top_k(query, Filter(), count)[0].tolist()
    if len(rows) < count:
        return rows
    if (min_fame := snapshot.min_well_known_fame) > 0:
        well_known = Filter(ranges={ArtistAttribute.FAME: (min_fame, np.inf)})
        rows += snapshot.index.search_top_k(query, well_known, _STAR_CANDIDATE_COUNT)[0].tolist()
    return rows + find_rows_with_word(snapshot, text, _STAR_CANDIDATE_COUNT)


@lru_cache(1 << 14)
def _analyse_name(name: str) -> list[_NameForm]:
    """Return the normalised form of each variant of `name`."""
    forms = []
    for variant in analyzers.get_name_variants(name):
        key, words = artist_names.make_name_key(variant), artist_names.split_words(variant)
        joined = "".join(words)
        forms.append(_NameForm(key, words, key if joined == key else joined))
    return forms


def _match_name(query_forms: list[_NameForm], name: str) -> float:
    """Return the best score of any form of `name` against any of `query_forms`."""
    return max(starmap(_score_name_match, product(query_forms, _analyse_name(name))))


def _score_name_match(query: _NameForm, name: _NameForm) -> float:
    """Score a name against the query: about 1 for a prefix, less for a typo, and 0 for no match."""
    (query_key, query_words, query_joined), (name_key, name_words, name_joined) = query, name
    if name_key.startswith(query_key) or name_joined.startswith(query_joined):
        return _PREFIX + 0.02 * len(query_key) / max(len(name_key), 1)
    spaced_name = " " + " ".join(name_words)
    for word in query_words:
        if " " + word not in spaced_name:
            break
    else:
        return _WORD if set(query_words) <= set(name_words) else _WORD_PREFIX
    best_similarity = OSA.normalized_similarity(query_key, name_key)
    if len(query_key) > 3:
        if 1 in (OSA.distance(query_key, name_key), OSA.distance(query_joined, name_joined)):
            return _ONE_EDIT
        parts = name_key[: len(query_key)], *name_words
        part_similarity = max(map(OSA.normalized_similarity, repeat(query_key), parts))
        best_similarity = max(best_similarity, part_similarity - 0.1)
    if len(query_key) > 2 and query_key in name_key:
        best_similarity = max(best_similarity, 0.75)
    return best_similarity - 0.1 if best_similarity >= _MIN_NAME_SIMILARITY else 0.0


def _search_biographies(snapshot: IndexSnapshot, text: str, limit: int) -> list[SearchHit]:
    """Return the biographies that contain every word, by BM25. Exact phrase matches come first."""
    normalised_text = artist_names.normalise_text(text)
    words = analyzers.tokenize_prose(normalised_text)
    word_terms = filter(None, map(analyzers.analyze_word_uncached, words))
    keys = sorted({split_term(term)[0] for term in word_terms})
    terms = _find_indexed_terms(snapshot, TEXT, keys)
    if not keys or len(terms) < len(keys):
        return []
    idf = np.log1p(
        snapshot.manifest.coverage[TEXT] / snapshot.index.get_document_frequencies(terms)
    )
    rows, scores = snapshot.index.search_top_k(
        Query(terms, idf), Filter(must=terms), limit + _EXTRA_CANDIDATE_COUNT
    )
    # The words are split again, since the bigrams of a CJK run overlap.
    phrase = re.compile(r"\W+".join(re.findall(r"[^\W_]+", normalised_text.lower())))
    rarest = snapshot.index.get_term_texts(terms[[idf.argmax()]])[0][1]
    hits = []
    for row, score, artist in zip(
        rows.tolist(), scores, snapshot.index.get_artists(rows), strict=True
    ):
        bio = artist.bio or ""
        lowercase_bio = bio.lower()
        phrase_match = phrase.search(lowercase_bio)
        offset = phrase_match.start() if phrase_match else max(lowercase_bio.find(rarest), 0)
        total_score = float(score + scores[0] * bool(phrase_match))
        hits.append(SearchHit(total_score, row, _extract_snippet(bio, offset)))
    return sorted(hits, key=lambda hit: (-hit.score, hit.row))[:limit]


def _extract_snippet(text: str, offset: int) -> str:
    """Return the whole words around `offset` in `text`, with an ellipsis at each cut."""
    start, stop = max(offset - _SNIPPET_MARGIN, 0), offset + 2 * _SNIPPET_MARGIN
    words = text[start:stop].split()
    before, after = start > 0, stop < len(text)
    if not analyzers.CJK_RUN.match(text, offset):  # such text may have no space to cut at
        words = words[before : len(words) - after]
    return "…" * before + " ".join(words) + "…" * after


def _find_indexed_terms(snapshot: IndexSnapshot, field: str, keys: list[str]) -> Array:
    """Return the ascending term ids of the `keys` that exist in `field`."""
    terms = snapshot.index.find_terms(field, keys)
    return np.sort(terms[terms >= 0])
