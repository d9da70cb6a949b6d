"""What the features that `Tagaura` exposes as attributes need from it."""

from __future__ import annotations

from typing import Protocol

from tagaura.catalogue.database import Catalogue
from tagaura.core.settings import Settings
from tagaura.engine.snapshot import IndexSnapshot
from tagaura.listeners.profile_loader import ProfileLoader
from tagaura.schemas.recommendations import Recommendations, RecommendRequest
from tagaura.schemas.requests import SteerRequest
from tagaura.schemas.responses import Ranking


class LocalClient(Protocol):
    """The part of `tagaura.client.Tagaura` that packages below it use."""

    @property
    def settings(self) -> Settings: ...

    @property
    def catalogue(self) -> Catalogue: ...

    def get_snapshot(self) -> IndexSnapshot: ...

    def get_listener_snapshot(self) -> tuple[IndexSnapshot, ProfileLoader]: ...

    def rank_artists(self, request: SteerRequest) -> Ranking: ...

    def recommend_artists(
        self, request: RecommendRequest, *, include_history: bool = True
    ) -> Recommendations: ...
