"""Resolving all the credits of one history to artists.

The order of evidence is: ids, the listener's own choices, and names with the same words. Among
namesakes, the rest of the history decides.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from tagaura.catalogue.name_choices import StoredChoice
from tagaura.domain.artist_names import is_placeholder
from tagaura.domain.credits import (
    Credit,
    group_by_name,
    make_word_key,
    split_artist_list,
    strip_credit_extras,
)
from tagaura.index.artist_lookup import match_artists
from tagaura.index.credit_lookup import Candidate, CreditLookup

from .namesakes import NO_AFFINITIES, Affinities, compute_odds

#: A namesake is doubtful unless its odds are this many times those of all the others together.
MIN_CERTAIN_ODDS_RATIO = 200.0
#: Below this ratio, a name that artists with different MBIDs share counts for none of them.
MIN_COUNTED_ODDS_RATIO = 20.0
#: The odds multiplier of a namesake whose id the history gives for all other plays of that name.
_SAME_ID_FACTOR = 1e4

#: An artist's row in the index, or the credit that stands for an artist that the index lacks.
ArtistKey = int | Credit


@dataclass
class Resolution:
    """`artists` has every resolved credit; one that the listener ignores has no artists."""

    artists: dict[Credit, list[ArtistKey]] = field(default_factory=dict)
    #: For a doubtful credit: the rows that it counts for, and the other rows that it may mean.
    doubts: dict[Credit, tuple[list[int], list[int]]] = field(default_factory=dict)
    #: The rows of the artists that an unmatched credit may mean.
    suggestions: dict[Credit, list[int]] = field(default_factory=dict)
    #: Rows that may be a played artist under another spelling, and so are not recommended.
    variant_rows: set[int] = field(default_factory=set)
    affinities: Affinities = NO_AFFINITIES

    def get_known_rows(self) -> set[int]:
        """Return the rows that the listener plays, or may play under another spelling."""
        played = (key for keys in self.artists.values() for key in keys if isinstance(key, int))
        return self.variant_rows.union(played)


def resolve_credits(
    lookup: CreditLookup,
    plays: Mapping[Credit, float],
    choices: Sequence[StoredChoice] = (),
    affinities: Affinities = NO_AFFINITIES,
) -> Resolution:
    """Resolve the credits in `plays`, which holds the play counts of one listener.

    The `affinities` of an earlier resolution with the same `lookup` are reused if they apply.
    """
    return _Resolver(lookup, plays, choices).resolve(affinities)


class _Resolver:
    """One resolution. A *part* is a credit for a single artist, after joint credits are split."""

    def __init__(
        self, lookup: CreditLookup, plays: Mapping[Credit, float], choices: Sequence[StoredChoice]
    ) -> None:
        self._lookup, self._plays, self._result = lookup, plays, Resolution()
        self._id_rows = lookup.find_by_id(list(plays))
        self._choices: dict[tuple[str, str], list[ArtistKey]] = {}
        for name, mbid, artist in choices:
            rows = match_artists(lookup.index, [artist] if artist else [])
            if None not in rows:  # a choice lapses while the catalogue lacks its artist
                self._choices[make_word_key(name), mbid] = [row for row in rows if row is not None]

    def resolve(self, affinities: Affinities) -> Resolution:
        self._result.affinities = affinities
        self._lookup.find_by_name([c.name for c in self._plays if c not in self._id_rows])
        parts_by_credit = {credit: self._split(credit) for credit in self._plays}
        part_plays: dict[Credit, float] = defaultdict(float)
        for credit, parts in parts_by_credit.items():
            for part in parts:
                part_plays[part] += self._plays[credit]
        artists_by_part = self._resolve_parts(part_plays)
        solo_artists = {
            artist
            for parts in parts_by_credit.values()
            if len(parts) == 1
            for artist in artists_by_part[parts[0]]
        }
        for credit, parts in parts_by_credit.items():
            artists = [artist for part in parts for artist in artists_by_part[part]]
            self._result.artists[credit] = list(dict.fromkeys(artists))
            # `Iron & Wine` may be one band that the catalogue lacks.
            if (
                len(parts) > 1
                and len(split_artist_list(credit.name)) == 1
                and solo_artists.isdisjoint(artists)
            ):
                self._result.doubts[credit] = ([a for a in artists if isinstance(a, int)], [])
        return self._result

    def _split(self, credit: Credit) -> list[Credit]:
        if credit in self._id_rows or self._find_choice(credit) is not None:
            return [credit]
        return self._lookup.split_into_credits(credit)

    def _find_choice(self, credit: Credit) -> list[ArtistKey] | None:
        """Return the artists that the listener chose for `credit`, or None without a choice.

        A choice for a name alone does not override a known id, unless it is to ignore the name.
        """
        if not self._choices:
            return None
        word_key = make_word_key(credit.name)
        if credit.mbid and (word_key, credit.mbid) in self._choices:
            return self._choices[word_key, credit.mbid]
        artists = self._choices.get((word_key, ""))
        return None if artists and credit in self._id_rows else artists

    def _resolve_parts(self, plays: Mapping[Credit, float]) -> dict[Credit, list[ArtistKey]]:
        """Return the artist of each part as a list, which is empty if the part is ignored."""
        artists: dict[Credit, list[ArtistKey]] = {}
        candidates: dict[Credit, list[Candidate]] = {}
        for part in plays:
            if (chosen := self._find_choice(part)) is not None:
                artists[part] = chosen
            elif is_placeholder(part.name):
                artists[part] = []
            elif part in self._id_rows:
                artists[part] = [self._id_rows[part]]
            elif len(matches := self._lookup.find_compatible(part)) == 1:
                artists[part] = [matches[0].row]
            elif matches:
                candidates[part] = matches
        artists |= self._choose_namesakes(candidates, artists, plays)
        self._drop_conflicting_mbids(artists, plays)
        unmatched = {part: count for part, count in plays.items() if part not in artists}
        self._collect_near_matches(plays, artists)
        return artists | {part: [group] for part, group in group_by_name(unmatched).items()}

    def _choose_namesakes(
        self,
        candidates: Mapping[Credit, list[Candidate]],
        resolved: Mapping[Credit, list[ArtistKey]],
        plays: Mapping[Credit, float],
    ) -> dict[Credit, list[ArtistKey]]:
        """Return the likeliest of each part's `candidates` unless it is a guess; record doubts."""
        context: dict[int, float] = defaultdict(float)
        for part, artists in resolved.items():
            for artist in artists:
                if isinstance(artist, int):
                    context[artist] += plays[part]
        all_odds, self._result.affinities = compute_odds(
            self._lookup.index, list(candidates.values()), context, self._result.affinities
        )
        chosen: dict[Credit, list[ArtistKey]] = {}
        for (part, matches), odds in zip(candidates.items(), all_odds, strict=True):
            odds_by_row = {}
            for match, value in zip(matches, odds, strict=True):
                id_plays = context.get(match.row, 0)
                id_share = id_plays / (id_plays + plays[part]) if id_plays else 0
                odds_by_row[match.row] = value * _SAME_ID_FACTOR**id_share
            (row, best_odds), *others = sorted(odds_by_row.items(), key=lambda item: -item[1])
            other_rows, other_odds = [other for other, _ in others], sum(odds for _, odds in others)
            # Without distinct MBIDs the candidates may be duplicates, and either one will do.
            mbid_rows = {match.row for match in matches if match.summary.mbid}
            is_contested = bool(context) and mbid_rows >= {row, other_rows[0]}
            if is_contested and best_odds < MIN_COUNTED_ODDS_RATIO * other_odds:
                self._result.doubts[part] = ([], [row, *other_rows])
                continue
            chosen[part] = [row]
            if best_odds < MIN_CERTAIN_ODDS_RATIO * other_odds:
                self._result.doubts[part] = ([row], other_rows)
        return chosen

    def _drop_conflicting_mbids(
        self, artists: dict[Credit, list[ArtistKey]], plays: Mapping[Credit, float]
    ) -> None:
        """Where names with different MBIDs found one artist, keep only the most played MBID."""
        parts = [
            part
            for part in artists
            if part.mbid and part not in self._id_rows and self._find_choice(part) is None
        ]
        mbid_by_artist: dict[ArtistKey, str] = {}
        for part in sorted(parts, key=lambda part: (-plays[part], part)):
            if any(mbid_by_artist.setdefault(key, part.mbid) != part.mbid for key in artists[part]):
                del artists[part]
                self._result.doubts.pop(part, None)

    def _collect_near_matches(
        self, plays: Mapping[Credit, float], artists: Mapping[Credit, list[ArtistKey]]
    ) -> None:
        """Fill the result's `suggestions` and `variant_rows` from the parts' other candidates."""
        parts = [
            part
            for part in plays
            if self._find_choice(part) is None
            and (part not in self._id_rows or part.mbid or part.spotify_id)  # or the name is an id
        ]
        names = [strip_credit_extras(part.name) for part in parts]
        for part, candidates in zip(parts, self._lookup.find_by_name(names), strict=True):
            others = [*candidates.matches, *candidates.near_matches]
            if part not in artists:
                self._result.suggestions[part] = [other.row for other in others]
            is_uncertain = part not in artists or part in self._result.doubts
            # An artist with an MBID of its own is no duplicate of the one that was matched.
            self._result.variant_rows.update(
                other.row for other in others if is_uncertain or not other.summary.mbid
            )
