"""The requests and responses about a listener's weekly list."""

from __future__ import annotations

from datetime import date
from typing import Literal

from msgspec import Struct
from pydantic import Field

from tagaura.domain.external_links import ExternalLink
from tagaura.schemas.listeners import ListenerRequest
from tagaura.schemas.recommendations import ContextReason
from tagaura.schemas.requests import ArtistName

DiscoveryFeedback = Literal["like", "known", "dislike"]


class DiscoveryFeedbackRequest(ListenerRequest):
    artist: ArtistName
    feedback: DiscoveryFeedback | None = Field(
        description='`known` is "know it already" and `dislike` "not for me"; null takes it back.'
    )


class DiscoveryEntry(Struct, frozen=True):
    """What is stored of a result. The reasons plus `rest` equal `score`.

    `taste` labels the cluster of the profile that it was recommended for, and is empty if
    there is only one. Scores are comparable only within one cluster.
    """

    id: str
    name: str
    mbid: str | None
    score: float
    popularity: str | None
    reasons: list[ContextReason]
    rest: float
    sentence: str
    taste: str


class Discovery(DiscoveryEntry, frozen=True):
    external_ids: dict[str, str]
    external_links: list[ExternalLink]
    feedback: DiscoveryFeedback | None


class Discoveries(Struct, frozen=True):
    """`week` is the date of the week's Monday."""

    listener: str
    week: date
    results: list[Discovery]
    notes: list[str]


class DiscoveryFeed(Struct, frozen=True):
    """`active` is whether a feed URL works. `url` holds the secret, so it is given only once."""

    listener: str
    active: bool
    url: str | None = None
