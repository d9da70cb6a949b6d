"""The response records of queries, which are also the HTTP bodies."""

from __future__ import annotations

from typing import Any

from msgspec import Struct

from tagaura.domain.artist import Link
from tagaura.domain.attribution import Attribution
from tagaura.domain.external_links import ExternalLink
from tagaura.schemas.phrases import Interpretation
from tagaura.schemas.tabular import TabularResponse


class Named(Struct, frozen=True, gc=False):
    """An artist, with what tells namesakes apart."""

    id: str
    name: str
    mbid: str | None
    disambiguation: str | None
    popularity: str | None
    tags: list[str]
    external_ids: dict[str, str]
    metadata: dict[str, Any]


class Seed(Struct, frozen=True, gc=False):
    """Whom a name resolved to, and who else has that name."""

    id: str
    name: str
    mbid: str | None
    disambiguation: str | None
    weight: float
    namesakes: list[Named]
    external_ids: dict[str, str]
    metadata: dict[str, Any]


class Reason(Struct, frozen=True, gc=False):
    """One concept's exact share of a score. `tag` is the tag that steers it, if there is one."""

    field: str
    term: str
    contribution: float
    tag: str | None = None
    inferred: bool = False


class Result(Struct, frozen=True, gc=False):
    """The reasons plus `rest` equal `score`, and so do `fields`. `evidence` runs from 0 to 1."""

    id: str
    name: str
    mbid: str | None
    score: float
    popularity: str | None
    reasons: list[Reason]
    rest: float
    sentence: str
    fields: dict[str, float]
    evidence: float
    external_ids: dict[str, str]
    metadata: dict[str, Any]


class Emptied(Struct, frozen=True):
    """The option that left no results, with its value."""

    option: str
    value: str
    detail: str


class Ranking(TabularResponse, frozen=True, gc=False):
    seeds: list[Seed]
    results: list[Result]
    emptied_by: Emptied | None
    notes: list[str]
    understood: Interpretation | None = None  # of the request's `phrase`


class CloudTerm(Struct, frozen=True, gc=False):
    field: str
    term: str
    weight: float
    inferred: bool = False


class Comparison(Struct, frozen=True):
    """`overlap` plus `rest` equals `score`. `only_a` is what a has more of, by how much."""

    seeds: list[Seed]
    b: Seed
    score: float
    overlap: list[Reason]
    rest: float
    sentence: str
    only_a: list[CloudTerm]
    only_b: list[CloudTerm]
    notes: list[str]


class WhyNot(Struct, frozen=True):
    """`rank` is null when the artist scores 0 or less, or the options in `removed_by` hide it."""

    seeds: list[Seed]
    result: Result
    rank: int | None
    removed_by: list[str]
    detail: str
    lacks: list[CloudTerm]  # the requested tags, then the seeds', that its cloud does not have


class Found(Named, frozen=True):
    """`matched` is the name, alias or stretch of biography that was found.

    `approximate` means that the name differs from the query by more than one slip.
    """

    score: float
    matched: str
    approximate: bool = False


class SearchResults(TabularResponse, frozen=True):
    results: list[Found]


class ArtistList(TabularResponse, frozen=True):
    """`total` counts the artists that pass the filters, on all pages."""

    results: list[Named]
    total: int
    notes: list[str]


class CloudTag(Struct, frozen=True):
    tag: str
    weight: float
    votes: float
    inferred: bool


class ArtistPage(Struct, frozen=True):
    """An artist. `aura` is its cloud: the tags that `must` and `never` go by."""

    id: str
    name: str
    mbid: str | None
    disambiguation: str | None
    aliases: list[str]
    namesakes: list[Named]
    popularity: str | None
    percentile: float | None
    listeners: int | None
    begin: int | None
    begin_estimated: bool  # whether no source states `begin`
    end: int | None
    evidence: float
    aura: list[CloudTag]
    bio: str | None
    wikipedia: str | None
    links: list[Link]
    external_links: list[ExternalLink]
    attribution: list[Attribution]
    notes: list[str]
    country: str | None
    type: str | None
    gender: str | None
    image: str | None
    first_release: int | None
    texts: dict[str, str]
    text_clouds: dict[str, list[CloudTerm]]
    external_ids: dict[str, str]
    metadata: dict[str, Any]


class TagCount(Struct, frozen=True):
    tag: str
    artists: int


class TagList(TabularResponse, frozen=True):
    total: int
    results: list[TagCount]


class CountryCount(Struct, frozen=True):
    country: str
    artists: int


class CountryList(Struct, frozen=True):
    results: list[CountryCount]


class SimilarTag(Struct, frozen=True):
    tag: str
    score: float


class TagPage(Struct, frozen=True):
    tag: str
    artists: int
    top_artists: list[Named]
    similar: list[SimilarTag]


class Problem(Struct, frozen=True):
    """An RFC 9457 problem document."""

    type: str
    title: str
    status: int
    detail: str
    field: str = ""
    value: str = ""
    suggestions: list[str] = []
