"""Strict look-up of the names that services and file tags give. Typed names use `artist_lookup`.

The index's name keys ignore spaces and a leading "The", so they only supply the candidates here.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from tagaura.core.caching import BatchCache
from tagaura.domain import artist_names
from tagaura.domain.credits import Credit, has_same_words, split_joint_credit
from tagaura.domain.external_ids import ExternalId, parse_external_reference
from tagaura.index.protocol import Card, Index
from tagaura.scoring.fields import NAMES
from tagaura.scoring.types import ArtistAttribute

#: Multipliers of a candidate's prior, for the name exactly as spelt and for a match by alias.
EXACT_SPELLING_FACTOR, ALIAS_FACTOR = 30.0, 0.1
_MAX_CACHED_NAMES, _MAX_CACHED_CREDITS = 50_000, 20_000
_MAX_CANDIDATES = 100


class Candidate(NamedTuple):
    row: int
    summary: Card
    prior: float  # relative to the name's other candidates; from popularity and spelling
    tag_votes: float  # what stands in for popularity in `prior`, or 0 if listener counts do


class NameCandidates(NamedTuple):
    matches: tuple[Candidate, ...]  # the artists with the name's words, by descending prior
    near_matches: tuple[Candidate, ...]  # those that differ in spacing, "The" or script


class CreditLookup:
    """Finds the artists of one generation for credits, and caches what it found for each one."""

    def __init__(self, index: Index) -> None:
        self.index = index
        self._name_cache = BatchCache[str, NameCandidates](_MAX_CACHED_NAMES)
        self._id_cache = BatchCache[Credit, int | None](_MAX_CACHED_CREDITS)
        self._part_cache = BatchCache[Credit, list[Credit]](_MAX_CACHED_CREDITS)

    def find_by_id(self, credits: Sequence[Credit]) -> dict[Credit, int]:
        """Return the row of each credit whose MBID, Spotify id or id-like name an artist has."""
        rows = self._id_cache.get_many(credits, self._read_id_rows)
        return {credit: row for credit, row in zip(credits, rows, strict=True) if row is not None}

    def find_by_name(self, names: Sequence[str]) -> list[NameCandidates]:
        return self._name_cache.get_many(names, self._read_candidates)

    def split_credit(self, name: str) -> list[str]:
        """Return the names of the main artists in the credit `name`; see `split_joint_credit`."""
        return split_joint_credit(name, lambda part: bool(self.find_by_name([part])[0].matches))

    def match_credits(self, credits: Sequence[Credit]) -> list[list[int]]:
        """Return the rows of each credit's artists. Among namesakes, the highest prior wins."""
        id_rows = self.find_by_id(credits)
        self.find_by_name([credit.name for credit in credits if credit not in id_rows])
        return [
            [id_rows[credit]] if credit in id_rows else self.match_name(credit)
            for credit in credits
        ]

    def match_name(self, credit: Credit) -> list[int]:
        """Return the rows of the artists that `credit` names. Its ids must be unknown."""
        candidates = map(self.find_compatible, self.split_into_credits(credit))
        return [matches[0].row for matches in candidates if matches]

    def split_into_credits(self, credit: Credit) -> list[Credit]:
        """Return one credit for each main artist. Its ids are kept only if there is one artist."""
        return self._part_cache.get_many([credit], lambda _: [self._split_uncached(credit)])[0]

    def find_compatible(self, credit: Credit) -> list[Candidate]:
        """Return the artists with the credit's words that have no id in conflict with its own.

        The credit's ids must be unknown to the index.
        """
        return [
            match
            for match in self.find_by_name([credit.name])[0].matches
            if not (credit.mbid and match.summary.mbid)
            and not (credit.spotify_id and "spotify" in match.summary.external_ids)
        ]

    def _split_uncached(self, credit: Credit) -> list[Credit]:
        names = self.split_credit(credit.name)
        return [credit._replace(name=names[0])] if len(names) == 1 else list(map(Credit, names))

    def _read_id_rows(self, credits: list[Credit]) -> Iterable[int | None]:
        keys = [(credit, key) for credit in credits for key in iter_id_keys(credit)]
        rows: dict[Credit, int] = {}
        for (credit, _), id_rows in zip(
            keys, self._find_rows([key for _, key in keys]), strict=True
        ):
            if id_rows:
                rows.setdefault(credit, id_rows[0])
        return map(rows.get, credits)

    def _find_rows(self, keys: list[str]) -> list[list[int]]:
        terms = self.index.find_terms(NAMES, keys) if keys else np.empty(0, np.int32)
        postings = iter(self.index.get_postings(terms[terms >= 0]))
        return [next(postings).tolist() if term >= 0 else [] for term in terms.tolist()]

    def _read_candidates(self, names: list[str]) -> Iterable[NameCandidates]:
        """Yield the candidates of each name, reading all their summaries in one batch."""
        keys = list(map(make_name_keys, names))
        name_keys, alias_keys = [key for key, _ in keys], [key for _, key in keys]
        rows_by_name = [
            list(dict.fromkeys(name_rows + alias_rows))[:_MAX_CANDIDATES]
            for name_rows, alias_rows in zip(
                self._find_rows(name_keys), self._find_rows(alias_keys), strict=True
            )
        ]
        rows = list(set(chain.from_iterable(rows_by_name)))
        summaries = dict(
            zip(rows, self.index.get_artist_summaries(np.array(rows, np.int64)), strict=True)
        )
        for name, name_rows in zip(names, rows_by_name, strict=True):
            matches, near_matches = [], []
            for row, (popularity, votes) in zip(
                name_rows, self._get_popularity(name_rows), strict=True
            ):
                if factor := _score_spelling(name, summaries[row]):
                    matches.append(Candidate(row, summaries[row], factor * popularity, votes))
                else:
                    near_matches.append(Candidate(row, summaries[row], popularity, votes))
            yield NameCandidates(_sort_by_prior(matches), _sort_by_prior(near_matches))

    def _get_popularity(self, rows: list[int]) -> list[tuple[float, float]]:
        """Return each artist's popularity, and the tag votes that it is the root of, if any.

        The popularity is the listener count, unless none of the artists has one.
        """
        if len(rows) < 2:
            return [(1.0, 0.0)] * len(rows)
        counts = self.index.get_attributes(np.array(rows))[ArtistAttribute.LISTENERS]
        if np.isnan(counts).all():
            votes = [sum(artist.tags.values()) for artist in self.index.get_artists(np.array(rows))]
            return [(math.sqrt(1 + count), count) for count in votes]
        return [(1 + count, 0.0) for count in np.nan_to_num(counts).tolist()]


def make_name_keys(name: str) -> tuple[str, str]:
    """Return the lookup keys of `name` as an artist's name and as an alias."""
    name_key = artist_names.make_name_lookup_key(name)
    return name_key, name_key.replace("name:", "alias:", 1)


def iter_id_keys(credit: Credit) -> Iterable[str]:
    """Yield the lookup keys of the credit's identifiers, the most specific first."""
    if credit.mbid:
        yield artist_names.make_mbid_lookup_key(credit.mbid)
    if credit.spotify_id:
        yield artist_names.make_external_lookup_key(ExternalId("spotify", credit.spotify_id))
        yield artist_names.make_id_lookup_key(f"spotify:artist:{credit.spotify_id}")
    yield artist_names.make_id_lookup_key(credit.name)
    if artist_names.MBID_PATTERN.fullmatch(credit.name):
        yield artist_names.make_mbid_lookup_key(credit.name)
    elif external_id := parse_external_reference(credit.name):
        yield artist_names.make_external_lookup_key(external_id)


def _score_spelling(name: str, artist: Card) -> float:
    """Return the multiplier of the artist's prior for `name`, or 0 if the words differ."""
    if name == artist.name:
        return EXACT_SPELLING_FACTOR
    if has_same_words(name, artist.name):
        return 1.0
    if name in artist.aliases:
        return ALIAS_FACTOR * EXACT_SPELLING_FACTOR
    return ALIAS_FACTOR * any(has_same_words(name, alias) for alias in artist.aliases)


def _sort_by_prior(candidates: list[Candidate]) -> tuple[Candidate, ...]:
    return tuple(sorted(candidates, key=lambda candidate: (-candidate.prior, candidate.row)))
