"""Named steering clouds, which belong to a listener or to the whole instance."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from typing import Any, Unpack

from tagaura.catalogue import cloud_repository
from tagaura.catalogue.database import Catalogue
from tagaura.catalogue.listener_repository import require_listener
from tagaura.domain.artist_names import normalise_text
from tagaura.engine.phrases.parser import expand_phrase
from tagaura.engine.snapshot import IndexSnapshot
from tagaura.errors import (
    ConflictError,
    InvalidError,
    NotFoundError,
    TooLargeError,
    format_suggestions,
)
from tagaura.schemas import keywords
from tagaura.schemas.listeners import CloudRequest, SaveCloudRequest, SavedCloud, SavedClouds
from tagaura.schemas.requests import SteerRequest, parse_request
from tagaura.schemas.responses import Ranking

from .events import get_stable_names

#: These limits apply to a listener's clouds, and not to the operator's.
MAX_CLOUDS = 200
MAX_CLOUD_BYTES = 100_000


class SavedCloudApi:
    """`tagaura.open(...).clouds`. A cloud without a `listener` is available to everyone."""

    def __init__(
        self,
        get_catalogue: Callable[[], Catalogue],
        get_snapshot: Callable[[], IndexSnapshot],
        rank_artists: Callable[[SteerRequest], Ranking],
    ) -> None:
        self._get_catalogue, self._get_snapshot = get_catalogue, get_snapshot
        self._rank_artists = rank_artists

    def all(self, listener: str | None = None) -> SavedClouds:
        """List the clouds of `listener`, or those without an owner."""
        db = self._get_catalogue().db
        return SavedClouds(cloud_repository.list_clouds(db, self._get_owner(listener), listener))

    def save(
        self, name: str, query: Mapping[str, Any] | SteerRequest, listener: str | None = None
    ) -> SavedCloud:
        """Store a `steer` body under `name`, replacing any other. A query that fails is refused."""
        values = {"name": name, "query": query, "listener": listener}
        request = parse_request(SaveCloudRequest, values)
        if not (name := normalise_text(request.name)):
            raise InvalidError("A cloud needs a name.", field="name")
        snapshot, listener = self._get_snapshot(), request.listener
        steer_request, _ = expand_phrase(snapshot, request.query)
        self._rank_artists(steer_request.model_copy(update={"listener": listener}))
        body = steer_request.model_dump(mode="json", exclude_defaults=True, exclude={"listener"})
        replace_starter_ids(snapshot, body)
        if listener and len(json.dumps(body)) > MAX_CLOUD_BYTES:
            raise TooLargeError(f"`query` exceeds {MAX_CLOUD_BYTES:,} bytes.", field="query")
        with self._get_catalogue().write_transaction() as db:
            owner = self._get_owner(listener)
            if listener and cloud_repository.count_other_clouds(db, owner, name) >= MAX_CLOUDS:
                raise ConflictError(f"The limit of {MAX_CLOUDS} clouds is reached; delete one.")
            cloud_repository.put_cloud(db, owner, name, body)
        return SavedCloud(name, listener, body)

    def run(
        self, name: str, listener: str | None = None, **options: Unpack[keywords.SavedCloudKeywords]
    ) -> Ranking:
        """Steer by the listener's cloud called `name`, or else by the one without an owner.

        Any `steer` option in `options` overrides the saved value.
        """
        request = parse_request(CloudRequest, {"name": name, "listener": listener})
        db, owner = self._get_catalogue().db, self._get_owner(request.listener)
        query = cloud_repository.find_cloud_query(db, owner, normalise_text(request.name))
        if query is None:
            raise self._build_not_found_error(request)
        query |= {key: value for key, value in options.items() if value is not None}
        return self._rank_artists(parse_request(SteerRequest, query | {"listener": listener}))

    def delete(self, name: str, listener: str | None = None) -> SavedClouds:
        """Delete a cloud, and list the remaining ones."""
        request = parse_request(CloudRequest, {"name": name, "listener": listener})
        with self._get_catalogue().write_transaction() as db:
            owner = self._get_owner(request.listener)
            if not cloud_repository.delete_cloud(db, owner, normalise_text(request.name)):
                raise self._build_not_found_error(request)
        return self.all(listener)

    def _get_owner(self, listener: str | None) -> int:
        db = self._get_catalogue().db
        return require_listener(db, listener).key if listener else cloud_repository.NO_OWNER

    def _build_not_found_error(self, request: CloudRequest) -> NotFoundError:
        names = [cloud.name for cloud in self.all(request.listener).clouds][:10]
        detail = f"There is no saved cloud called {request.name!r}.{format_suggestions(names)}"
        return NotFoundError(detail, field="name", suggestions=names)


def replace_starter_ids(snapshot: IndexSnapshot, body: dict[str, Any]) -> None:
    """Prepare a ranking's request `body` for storage, by applying `get_stable_names` in place."""
    seeds = body.get("artists", [])
    stable_names = get_stable_names(snapshot, [seed["artist"] for seed in seeds])
    for seed, stable_name in zip(seeds, stable_names, strict=True):
        seed["artist"] = stable_name
    for option in filter(body.get, ("exclude", "within")):
        body[option] = get_stable_names(snapshot, body[option])
