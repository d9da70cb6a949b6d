"""The requests and responses about stored listeners and saved clouds."""

from __future__ import annotations

from datetime import date, datetime
from typing import Annotated, Any, Literal

from msgspec import Struct
from pydantic import Field

from tagaura.domain.artist import MAX_NAME_LENGTH
from tagaura.schemas.connections import Connection
from tagaura.schemas.histories import NameChoice
from tagaura.schemas.playlists import SavedPlaylist
from tagaura.schemas.recommendations import AuraKind, Recommendation
from tagaura.schemas.requests import (
    MAX_SEEDS,
    MAX_TAGS,
    ArtistName,
    Artists,
    Limit,
    Name,
    Offset,
    RequestModel,
    SteerRequest,
    Tags,
)

MAX_CLUSTERS = 12


class ListenerListRequest(RequestModel):
    q: Annotated[str, Field(max_length=MAX_NAME_LENGTH)] = Field("", description="Part of a name.")
    limit: Limit = 50
    offset: Offset = 0


class ListenerRequest(RequestModel):
    listener: Name = Field(description="The listener's name.")


class AddListenerRequest(ListenerRequest):
    """Adds the listener if they are new."""

    friends: Annotated[list[Name], Field(max_length=MAX_TAGS)] = Field(
        default_factory=list, description="Stored listeners to follow."
    )
    unfollow: Annotated[list[Name], Field(max_length=MAX_TAGS)] = Field(
        default_factory=list, description="Stored listeners to stop following."
    )
    allow: Annotated[list[Name], Field(max_length=MAX_TAGS)] = Field(
        default_factory=list, description="Stored listeners who may follow this one while private."
    )
    disallow: Annotated[list[Name], Field(max_length=MAX_TAGS)] = Field(
        default_factory=list, description="Stored listeners who lose that consent."
    )


class ShareRequest(ListenerRequest):
    undo: bool = Field(False, description="Make the listener private again.")


class Event(RequestModel):
    artist: ArtistName
    kind: Literal["play", "like", "dislike", "neutral"] = Field(
        "play", description="`neutral` takes back a like or a dislike."
    )
    count: Annotated[int, Field(ge=1, le=10**9)] = Field(1, description="How many plays.")
    at: datetime | None = Field(None, description="When it was played (UTC); by default, now.")


class EventsRequest(ListenerRequest):
    events: Annotated[list[Event], Field(min_length=1, max_length=MAX_SEEDS)]
    create: bool = Field(True, description="Add the listener if the name is new.")


class BlocklistRequest(ListenerRequest):
    artists: Artists = Field(default_factory=list, description="Artists never to be shown.")
    tags: Tags = Field(default_factory=list, description="Tags that no result may have.")
    remove: bool = Field(False, description="Take these off the blocklist.")


class TasteCloudRequest(ListenerRequest):
    aura: AuraKind = "profile"
    limit: Limit = 30


class NeighboursRequest(ListenerRequest):
    by: Literal["plays", "tags"] = Field("plays", description="Compare plays, or applied tags.")
    limit: Limit = 15


class ClustersRequest(ListenerRequest):
    clusters: Annotated[int, Field(ge=1, le=MAX_CLUSTERS)] | None = Field(
        None, description="How many clusters; by default, as many as stand apart."
    )
    limit: Annotated[int, Field(ge=1, le=100)] = Field(5, description="Results for each cluster.")


class CloudListRequest(RequestModel):
    listener: Name | None = Field(None, description="The owner; without one, a shared cloud.")


class CloudRequest(CloudListRequest):
    name: Name = Field(description="The saved cloud's name.")


class SaveCloudRequest(CloudRequest):
    query: SteerRequest


class RunCloudRequest(CloudRequest):
    limit: Limit | None = None
    offset: Offset | None = None


class ListenerCount(Struct, frozen=True):
    """`artists` counts the names played, whether or not the catalogue has them."""

    name: str
    artists: int
    plays: float
    shared: bool


class ListenerList(Struct, frozen=True):
    total: int
    listeners: list[ListenerCount]


class _ExternalIdsMixin(Struct, frozen=True, kw_only=True):
    """A keyword-only field, so that a subclass may add required ones."""

    external_ids: dict[str, str] = {}


class Mention(_ExternalIdsMixin, frozen=True):
    """An artist that a listener named. `id` is null until the catalogue has it."""

    id: str | None
    name: str
    mbid: str | None


class Listener(ListenerCount, frozen=True):
    """`unmatched` lists the most played of the `unmatched_total` names that the catalogue lacks.

    `pending_friends` are the private `friends` who have not allowed this listener to follow them.
    """

    unmatched: list[str]
    unmatched_total: int
    friends: list[str]
    pending_friends: list[str]
    allowed_followers: list[str]
    likes: list[Mention]
    dislikes: list[Mention]
    blocked_artists: list[Mention]
    blocked_tags: list[str]
    clouds: list[str]


class SavedCloud(Struct, frozen=True):
    """`query` is a body for `steer`."""

    name: str
    listener: str | None
    query: dict[str, Any]


class SavedClouds(Struct, frozen=True):
    clouds: list[SavedCloud]


class Listen(Mention, frozen=True):
    plays: float


class Play(Struct, frozen=True, gc=False):
    """`at` is in seconds since 1970, or 0 for a play without a date."""

    artist: str
    mbid: str | None
    at: int
    count: int
    source: str


class Tagging(Struct, frozen=True):
    artist: str
    tag: str


class ExpertRank(Mention, frozen=True):
    rank: int


class PastDiscovery(Struct, frozen=True):
    """An entry of the weekly list that began on `week`. `known` is "know it already"."""

    week: date
    name: str
    mbid: str | None
    known: bool


class ListenerExport(Struct, frozen=True):
    """Everything that is stored of a listener.

    `listens` has one total for each artist. `duplicate_plays` are other records of `plays`.
    """

    listener: Listener
    listens: list[Listen]
    plays: list[Play]
    duplicate_plays: list[Play]
    name_choices: list[NameChoice]
    taggings: list[Tagging]
    expert_ranks: list[ExpertRank]
    clouds: list[SavedCloud]
    discoveries: list[PastDiscovery]
    playlists: list[SavedPlaylist]
    connections: list[Connection]


class Deleted(Struct, frozen=True):
    """`job` is the reindex that clears the listener out of the index, if one is still to run."""

    listener: str
    job: int | None = None


class ListenerSharing(Struct, frozen=True):
    """`job` is the reindex that applies the change to the index, if one is still to run."""

    listener: str
    shared: bool
    job: int | None = None


class TagWeight(Struct, frozen=True):
    tag: str
    weight: float


class TasteCloud(Struct, frozen=True):
    """The largest weight is 1. `tags` can be passed to `steer` as it is."""

    listener: str
    tags: list[TagWeight]


class Shared(Struct, frozen=True):
    term: str
    contribution: float


class Neighbour(Struct, frozen=True):
    """`score` is a cosine, and equals the `shared` artists or tags plus `rest`."""

    name: str
    score: float
    friend: bool
    shared: list[Shared]
    rest: float


class Neighbours(Struct, frozen=True):
    listener: str
    results: list[Neighbour]


class Cluster(Struct, frozen=True):
    """One cluster of a profile. `share` is its fraction of the clustered artists' weight."""

    label: str
    tags: list[str]
    share: float
    size: int
    artists: list[Mention]
    results: list[Recommendation]


class Clusters(Struct, frozen=True):
    listener: str
    clusters: list[Cluster]
