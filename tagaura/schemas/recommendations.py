"""The request and response of `recommend`: the profile, context and result layers."""

from __future__ import annotations

from datetime import date
from typing import Annotated, Any, Literal

from msgspec import Struct
from pydantic import Field

from tagaura.core.settings.scoring import SourceName
from tagaura.schemas.histories import DEFAULT_HALF_LIFE_DAYS
from tagaura.schemas.requests import (
    MAX_SEEDS,
    MAX_WEIGHT,
    Name,
    PrivateName,
    RankingOptions,
    RequestModel,
    Steering,
    Weight,
)
from tagaura.schemas.responses import Emptied, Seed
from tagaura.schemas.tabular import TabularResponse

Strategy = Literal["weighted", "mixed", "cross-source"]
Opinion = Literal["like", "dislike"]
SourceWeight = Annotated[float, Field(ge=0, le=MAX_WEIGHT, allow_inf_nan=False)]
ItemLimit = Annotated[int, Field(ge=0, le=MAX_SEEDS)]
AuraKind = Annotated[
    Literal["profile", "applied"],
    Field(description="The aura of the profile's artists, or the tags that the listener applied."),
]


class ContextEdit(RequestModel):
    source: SourceName
    item: Name = Field(description="A context item's `id`.")
    weight: Weight = Field(description="Replaces the item's computed weight; 0 removes the item.")


class RecommendRequest(RankingOptions, Steering):
    """Give `listener`, `artists` or both. With both, `artists` edit the stored profile."""

    model: Literal["default", "paper"] = Field(
        "default", description="`paper` follows the TasteWeights equations."
    )
    listener: PrivateName = Field(
        None, description="A stored listener, whose history is the profile. Needs the token."
    )
    strategy: Strategy = Field("weighted", description="How the sources are combined.")
    sources: dict[SourceName, SourceWeight] = Field(
        default_factory=dict,
        description="Source weights. 0 turns one off; one that is not named keeps its default.",
    )
    context: Annotated[list[ContextEdit], Field(max_length=MAX_SEEDS, fail_fast=True)] = Field(
        default_factory=list, description="Context items to reweight or remove."
    )
    aura: AuraKind = "profile"
    adventure: Annotated[float, Field(ge=0, le=1)] = Field(
        0,
        description="From 0, familiar, to 1, adventurous: how far to favour little-known artists.",
    )
    include_known: bool = Field(False, description="Also rank artists that the listener knows.")
    since: date | None = Field(None, description="Count only plays from this day on (UTC).")
    until: date | None = Field(None, description="Count only plays up to this day, inclusive.")
    half_life_days: Annotated[float, Field(ge=0, le=100_000, allow_inf_nan=False)] = Field(
        DEFAULT_HALF_LIFE_DAYS,
        description="The age at which a stored play counts half. With 0, all plays count the same.",
    )
    skip_unknown: bool = Field(
        False, description="List unknown `artists` under `unmatched`, in place of an error."
    )
    profile_limit: ItemLimit | None = Field(
        None, description="List only this many profile artists."
    )
    context_limit: ItemLimit = Field(15, description="How many of each source's items to list.")


class ProfileItem(Struct, frozen=True, gc=False):
    """An artist of the first layer. `default_weight` is its weight before the request's edits."""

    id: str
    name: str
    mbid: str | None
    weight: float
    default_weight: float
    plays: float | None
    opinion: Opinion | None
    external_ids: dict[str, str]


class ContextItem(Struct, frozen=True, gc=False):
    """A link, friend, expert, term or artist that a source recommends through.

    `edges` maps the ids of the profile artists that it owes most to their parts of
    `default_weight`, which is its weight before the request's edits.
    """

    id: str
    label: str
    weight: float
    default_weight: float
    edges: dict[str, float]


class SourceContext(Struct, frozen=True, gc=False):
    """A source's part of the second layer. Without data it is not `available`, and `note` says why.

    Of its `total` items the heaviest are listed, with any that is edited or that a reason names.
    """

    source: str
    weight: float
    default_weight: float
    available: bool
    note: str | None
    total: int
    items: list[ContextItem]


class ContextReason(Struct, frozen=True, gc=False):
    """An edge from a context item to a result: `field` is the source, and `item` the item's id."""

    field: str
    term: str
    contribution: float
    item: str


class Recommendation(Struct, frozen=True, gc=False):
    """The reasons plus `rest` equal `score`, and so do `sources`."""

    id: str
    name: str
    mbid: str | None
    score: float
    popularity: str | None
    reasons: list[ContextReason]
    rest: float
    sentence: str
    sources: dict[str, float]
    external_ids: dict[str, str]
    metadata: dict[str, Any]


class Recommendations(TabularResponse, frozen=True, gc=False):
    """The three layers. `seeds` shows whom the request's `artists` resolved to.

    Of `profile_total` artists the heaviest are listed, with any that is edited or on an edge.
    `unmatched` lists the most played of the `unmatched_total` names that are not in the catalogue.
    """

    seeds: list[Seed]
    profile: list[ProfileItem]
    profile_total: int
    unmatched: list[str]
    unmatched_total: int
    context: list[SourceContext]
    results: list[Recommendation]
    strategy: str
    model: str
    emptied_by: Emptied | None
    notes: list[str]
