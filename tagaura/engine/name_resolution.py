"""Resolution of typed artist names, which also accepts a well-known person's surname."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from tagaura.core.arrays import Array
from tagaura.domain import artist_names
from tagaura.domain.artist import Artist
from tagaura.index import analyzers
from tagaura.index.artist_lookup import find_candidate_rows
from tagaura.scoring.fields import NAMES
from tagaura.scoring.types import ArtistAttribute, Filter, Query

from .snapshot import IndexSnapshot

#: A surname costs a search, so a longer list is resolved by lookup keys alone.
MAX_TYPED_NAMES = 50
#: A surname denotes one person who has this many times the audience of its next bearer.
_MIN_SURNAME_FAME_GAP = math.log(4)
#: A match on a folded name yields to an artist who has this many times its audience.
_MIN_OVERRIDE_FAME_GAP = math.log(10)
_SURNAME_CANDIDATE_COUNT = 20
_MAX_PERSON_NAME_WORDS = 4


def find_typed_candidates(snapshot: IndexSnapshot, texts: Sequence[str]) -> list[list[int]]:
    """Return the candidate rows of each id, MBID, name or surname in `texts`, the best first."""
    candidates = find_candidate_rows(snapshot.index, list(map(artist_names.ArtistRef, texts)))
    if len(texts) > MAX_TYPED_NAMES:
        return candidates
    return [
        _rerank_candidates(snapshot, artist_names.normalise_text(text), rows)
        for text, rows in zip(texts, candidates, strict=True)
    ]


def get_fame(snapshot: IndexSnapshot, rows: Sequence[int] | Array) -> Array:
    """Return the logarithm of each artist's audience size, or 0 where it is unknown."""
    attributes = snapshot.index.get_attributes(np.asarray(rows, np.int64))
    return np.asarray(np.fmax(attributes[ArtistAttribute.FAME], 0))


def is_well_known(snapshot: IndexSnapshot, row: int) -> bool:
    return bool(get_fame(snapshot, [row])[0] >= snapshot.min_well_known_fame)


def find_rows_with_word(snapshot: IndexSnapshot, word: str, count: int) -> list[int]:
    """Return the `count` best-known artists whose names have all inner n-grams of `word`."""
    ngrams = [ngram for ngram in analyzers.generate_name_ngrams(word) if ngram[0] in "<="]
    terms = np.sort(snapshot.index.find_terms(NAMES, ngrams))
    if not len(terms) or terms[0] < 0:
        return []
    query = Query(terms, np.ones(len(terms)))
    return list(snapshot.index.search_top_k(query, Filter(must=terms), count)[0].tolist())


def _rerank_candidates(snapshot: IndexSnapshot, text: str, rows: list[int]) -> list[int]:
    """Put first the far better-known artist that `text` more probably denotes, if there is one.

    Lower-case text is no evidence of a spelling. A surname overrides a name that matches only
    after folding, as `The Beethoven` does, or any name if it is also the person's alias.
    """
    if len(rows) > 1 and text.islower():
        fame = get_fame(snapshot, rows)
        if fame.max() - fame[0] >= _MIN_OVERRIDE_FAME_GAP:
            rows = list(dict.fromkeys([rows[fame.argmax()], *rows]))
    if not text.isalpha():
        return rows
    if rows:
        (summary,) = snapshot.index.get_artist_summaries(np.array(rows[:1]))
        alias_keys = [artist_names.make_alias_lookup_key(text)]
        if summary.id == text or (
            summary.name.casefold() == text.casefold()
            and snapshot.index.find_terms(NAMES, alias_keys)[0] < 0
        ):
            return rows
    bearer_row = _find_surname_bearer(snapshot, text)
    if bearer_row is None or not rows:
        return rows if bearer_row is None else [bearer_row]
    bearer_fame, match_fame = get_fame(snapshot, [bearer_row, rows[0]])
    (bearer,) = snapshot.index.get_artist_summaries(np.array([bearer_row]))
    is_override = bearer_fame - match_fame >= _MIN_OVERRIDE_FAME_GAP and (
        summary.name.casefold() != text.casefold()
        or text.casefold() in map(str.casefold, bearer.aliases)
    )
    return list(dict.fromkeys([bearer_row, *rows])) if is_override else rows


def _find_surname_bearer(snapshot: IndexSnapshot, surname: str) -> int | None:
    """Return the row of the one well-known person whose name ends in `surname`, or None."""
    key = artist_names.make_name_key(surname)
    if len(key) < 3 or key in snapshot.tag_rules.prose_keys or key in analyzers.load_stop_words():
        return None
    if (tag := snapshot.tags.find_tag(surname)) and snapshot.tags.is_common(tag):
        return None
    rows = find_rows_with_word(snapshot, surname, _SURNAME_CANDIDATE_COUNT)
    summaries = snapshot.index.get_artist_summaries(np.array(rows, np.int64))
    rows = [
        row
        for row, summary in zip(rows, summaries, strict=True)
        if artist_names.split_words(summary.name)[1:][-1:] == [key]
    ]
    if not rows:
        return None
    fame = get_fame(snapshot, rows)
    best_row, sorted_fame = rows[fame.argmax()], np.sort(fame)
    if len(rows) > 1 and sorted_fame[-1] - sorted_fame[-2] < _MIN_SURNAME_FAME_GAP:
        return None
    (artist,) = snapshot.index.get_artists(np.array([best_row]))
    return best_row if is_well_known(snapshot, best_row) and _is_probable_person(artist) else None


def _is_probable_person(artist: Artist) -> bool:
    """Go by `artist.type`, or without one by the form of the name and the lack of members."""
    if artist.type:
        return artist.type.lower() == "person"
    words = artist_names.split_words(artist.name)
    return (
        len(words) <= _MAX_PERSON_NAME_WORDS
        and not {"the", "and", "of"}.intersection(words)
        and all(link.relation != "member" for link in artist.links)
    )
