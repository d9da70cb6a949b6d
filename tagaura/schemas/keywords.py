"""The keyword arguments of the Python interface, as types for editors and type checkers.

Each class mirrors the fields of a request model, which validates the values and documents them. A
test fails if an option is added to one and not to the other.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from datetime import date, datetime
from typing import Literal, NotRequired, TypedDict

from tagaura.core.settings.scoring import SourceName
from tagaura.schemas.recommendations import AuraKind, Strategy
from tagaura.schemas.requests import Band


class WeightedArtistDict(TypedDict):
    artist: str
    weight: NotRequired[float]


class WeightedTagDict(TypedDict):
    tag: str
    weight: NotRequired[float]


class ContextEditDict(TypedDict):
    source: SourceName
    item: str
    weight: float


class EventDict(TypedDict):
    artist: str
    kind: NotRequired[Literal["play", "like", "dislike", "neutral"]]
    count: NotRequired[int]
    at: NotRequired[datetime | str | None]


SeedArtists = Sequence[str | WeightedArtistDict]
SeedTags = Sequence[str | WeightedTagDict]


class LimitKeywords(TypedDict, total=False):
    limit: int


class PageKeywords(LimitKeywords, total=False):
    offset: int


class ScoringKeywords(TypedDict, total=False):
    model: Literal["default", "paper"]
    fields: str | Mapping[str, float] | None
    max_terms: int | None
    reasons: int | Literal["all"]


class SeedKeywords(TypedDict, total=False):
    artists: SeedArtists
    tags: SeedTags


class BandPageKeywords(PageKeywords, total=False):
    popularity: Band | None


class ArtistListKeywords(BandPageKeywords, total=False):
    where: str | None


class FilterKeywords(ScoringKeywords, ArtistListKeywords, total=False):
    """The options of every ranking, except `listener`, which some methods take by position."""

    percentile_min: float | None
    percentile_max: float | None
    active_after: int | None
    active_before: int | None
    began_after: int | None
    country: Sequence[str]
    must: Sequence[str]
    never: Sequence[str]
    exclude: Sequence[str]
    within: Sequence[str] | None
    include_related: bool | None
    has_mbid: bool
    library: Literal["owned", "unowned"] | None
    diversity: float


class RankingKeywords(FilterKeywords, total=False):
    listener: str | None


class PhraseKeywords(RankingKeywords, total=False):
    phrase: str | None


class WhyNotKeywords(PhraseKeywords, SeedKeywords, total=False):
    pass


class CompareKeywords(ScoringKeywords, SeedKeywords, total=False):
    pass


class SavedCloudKeywords(FilterKeywords, SeedKeywords, total=False):
    phrase: str | None


class RecommendKeywords(FilterKeywords, SeedKeywords, total=False):
    strategy: Strategy
    sources: Mapping[str, float]
    context: Sequence[ContextEditDict]
    aura: AuraKind
    adventure: float
    include_known: bool
    since: date | str | None
    until: date | str | None
    half_life_days: float
    skip_unknown: bool
    profile_limit: int | None
    context_limit: int


class SavedPlaylistKeywords(TypedDict, total=False):
    listener: str | None
    server: Literal["subsonic", "jellyfin"] | None


class PlaylistKeywords(RecommendKeywords, SavedPlaylistKeywords, total=False):
    ranking: Literal["steer", "recommend"] | None
    tracks: int
    include_history: bool
    refresh_hours: float | None


class SearchKeywords(LimitKeywords, total=False):
    field: Literal["name", "bio"]


class ArtistKeywords(TypedDict, total=False):
    cloud: Literal["distinctive", "frequent"]


class ListenerListKeywords(PageKeywords, total=False):
    q: str


class AddListenerKeywords(TypedDict, total=False):
    friends: Sequence[str]
    unfollow: Sequence[str]
    allow: Sequence[str]
    disallow: Sequence[str]


class BlocklistKeywords(TypedDict, total=False):
    artists: Sequence[str]
    tags: Sequence[str]
    remove: bool


class NameChoiceKeywords(TypedDict, total=False):
    mbid: str | None
    artist: str | None
    ignore: bool
    undo: bool


class TasteCloudKeywords(LimitKeywords, total=False):
    aura: AuraKind


class NeighboursKeywords(LimitKeywords, total=False):
    by: Literal["plays", "tags"]


class ClustersKeywords(LimitKeywords, total=False):
    clusters: int | None
