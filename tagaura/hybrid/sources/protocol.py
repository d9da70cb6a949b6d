"""The source interface: a function from a profile to weighted context items that score artists."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from tagaura.core.arrays import Array
from tagaura.engine.banned_tags import TagBan
from tagaura.engine.snapshot import IndexSnapshot
from tagaura.engine.steering_factors import SteeringTag
from tagaura.hybrid.contributions import (
    Contributions,
)
from tagaura.hybrid.listener_model import ListenerModel
from tagaura.hybrid.profile import ArtistProfile
from tagaura.hybrid.scores import ArtistScores
from tagaura.schemas.recommendations import RecommendRequest
from tagaura.schemas.requests import WeightedTag
from tagaura.scoring.types import SparseVectors


class NoDataError(Exception):
    """A source has no data for this request. The message becomes its `note` in the response."""


class ListenerRepository(Protocol):
    """The stored listener data that sources read. `listener` is a catalogue key."""

    @property
    def listener_model(self) -> ListenerModel | None: ...

    def get_names(self, listeners: Sequence[int]) -> dict[int, str]:
        """Return the names by key, omitting deleted listeners."""

    def get_friends(self, listener: int) -> tuple[list[str], SparseVectors]:
        """Return the friends' names, and a vector of positive artist weights for each."""

    def get_applied_tags(self, snapshot: IndexSnapshot, listener: int) -> list[WeightedTag]:
        """Return the tags that the listener applied, by descending weight."""


@dataclass(frozen=True, slots=True)
class RecommendationInput:
    """The inputs of one request, which every source receives."""

    snapshot: IndexSnapshot
    request: RecommendRequest
    profile: ArtistProfile
    listeners: ListenerRepository
    listener_key: int | None
    include_listener_names: bool
    #: These two are resolved from the request and its constraints, before the sources run.
    ban: TagBan | None = None
    steering_tags: Sequence[SteeringTag] = ()

    @property
    def is_paper_model(self) -> bool:
        return self.request.model == "paper"

    def require_listener_model(self) -> ListenerModel:
        """Return the listener model, or raise `NoDataError` on a back end that stores none."""
        if self.listeners.listener_model is None:
            raise NoDataError("Only the catalogue node has listening data.")
        return self.listeners.listener_model


class ItemScorer(Protocol):
    """Maps the weights of a source's context items to artist scores."""

    def score_artists(self, weights: Array) -> ArtistScores:
        """Return all artists' scores, given one weight for each item."""

    def compute_contributions(self, weights: Array, rows: Array) -> Contributions:
        """Return the scores of `rows`, decomposed by item."""


@dataclass(frozen=True, slots=True)
class ContextItems:
    """A source's items for one profile. `ids`, `labels` and `weights` are parallel."""

    ids: list[str]
    labels: list[str]
    weights: Array
    scorer: ItemScorer
    #: Returns each profile artist's contribution to each item's weight.
    compute_edges: Callable[[], Contributions]
    #: Multiplies the source's configured weight; it reflects how much data the source has.
    confidence: float = 1.0


RecommendationSource = Callable[[RecommendationInput], ContextItems]
