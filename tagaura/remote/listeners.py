"""The stored listeners and saved clouds of a remote server.

The methods have the signatures of those in `tagaura.listeners`, which a test checks.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, Unpack

from msgspec.structs import replace

from tagaura.domain.artist_names import normalise_text
from tagaura.errors import UnauthorizedError
from tagaura.schemas import histories, keywords
from tagaura.schemas import listeners as schemas
from tagaura.schemas.requests import SteerRequest, parse_request
from tagaura.schemas.responses import Ranking

from .connection import ServerConnection


class RemoteListenerApi:
    """`tagaura.open(url).listeners`. Keyword arguments are the HTTP options."""

    def __init__(self, connection: ServerConnection) -> None:
        self._send, self._wait_for_job = connection.send_request, connection.wait_for_job

    def all(self, **options: Unpack[keywords.ListenerListKeywords]) -> schemas.ListenerList:
        """List the stored listeners by name, or those whose name contains `q`."""
        request = parse_request(schemas.ListenerListRequest, options)
        return self._send("GET", "listeners", request, schemas.ListenerList)

    def add(
        self, listener: str, **options: Unpack[keywords.AddListenerKeywords]
    ) -> schemas.Listener:
        """Add a private listener if the name is new, and change their friends and followers."""
        request = parse_request(schemas.AddListenerRequest, {"listener": listener, **options})
        return self._send("POST", "listeners", request, schemas.Listener)

    def show(self, listener: str) -> schemas.Listener:
        """Return a listener's totals, sharing state, friends, feedback and saved clouds."""
        return self._send("GET", "listener", {"listener": listener}, schemas.Listener)

    def record(
        self, listener: str, events: Sequence[keywords.EventDict], *, create: bool = True
    ) -> schemas.Listener:
        """Record plays, likes and dislikes, each as `{"artist": name, "kind": "like"}`."""
        values = {"listener": listener, "events": events, "create": create}
        request = parse_request(schemas.EventsRequest, values)
        return self._send("POST", "listener/events", request, schemas.Listener)

    def block(
        self, listener: str, **options: Unpack[keywords.BlocklistKeywords]
    ) -> schemas.Listener:
        """Add `artists` and `tags` to the blocklist, or with `remove` take them off it."""
        request = parse_request(schemas.BlocklistRequest, {"listener": listener, **options})
        return self._send("POST", "listener/blocklist", request, schemas.Listener)

    def names(
        self, listener: str, **options: Unpack[keywords.PageKeywords]
    ) -> histories.NameReview:
        """List the unmatched and doubtful names in a listener's history, the most played first."""
        request = parse_request(histories.NameReviewRequest, {"listener": listener, **options})
        return self._send("GET", "listener/names", request, histories.NameReview)

    def choose_name(
        self, listener: str, name: str, **options: Unpack[keywords.NameChoiceKeywords]
    ) -> histories.NameReview:
        """Say which `artist` a name in the history means, or `ignore` it, or `undo` either."""
        values = {"listener": listener, "name": name, **options}
        request = parse_request(histories.NameChoiceRequest, values)
        return self._send("POST", "listener/names", request, histories.NameReview)

    def export(self, listener: str) -> schemas.ListenerExport:
        """Return everything that is stored of a listener."""
        return self._send("GET", "listener/export", {"listener": listener}, schemas.ListenerExport)

    def share(
        self, listener: str, *, undo: bool = False, reindex: bool = True
    ) -> schemas.ListenerSharing:
        """Share a listener, or with `undo` make them private. `reindex` waits for the reindex."""
        request = {"listener": listener, "undo": undo}
        result = self._send("POST", "listener/share", request, schemas.ListenerSharing)
        return replace(result, job=self._finish_job(result.job, reindex))

    def delete(self, listener: str, *, reindex: bool = True) -> schemas.Deleted:
        """Delete every trace of a listener. For the operator, `reindex` waits for the reindex."""
        result = self._send("DELETE", "listener", {"listener": listener}, schemas.Deleted)
        with suppress(UnauthorizedError):  # a listener's own token was deleted with them
            return replace(result, job=self._finish_job(result.job, reindex))
        return result

    def cloud(
        self, listener: str, **options: Unpack[keywords.TasteCloudKeywords]
    ) -> schemas.TasteCloud:
        """Return the tags of a listener's artists, or with `aura="applied"` their own tags."""
        request = parse_request(schemas.TasteCloudRequest, {"listener": listener, **options})
        return self._send("GET", "listener/cloud", request, schemas.TasteCloud)

    def similar(
        self, listener: str, **options: Unpack[keywords.NeighboursKeywords]
    ) -> schemas.Neighbours:
        """Return the most similar of the shared listeners and the listener's consenting friends."""
        request = parse_request(schemas.NeighboursRequest, {"listener": listener, **options})
        return self._send("GET", "listener/similar", request, schemas.Neighbours)

    def clusters(
        self, listener: str, **options: Unpack[keywords.ClustersKeywords]
    ) -> schemas.Clusters:
        """Split a listener's profile into labelled clusters, and recommend artists for each."""
        request = parse_request(schemas.ClustersRequest, {"listener": listener, **options})
        return self._send("GET", "listener/clusters", request, schemas.Clusters)

    def _finish_job(self, job_id: int | None, should_wait: bool) -> int | None:
        """Wait for the job if `should_wait`; return its id if it may still have to run."""
        if job_id is None or not should_wait:
            return job_id
        self._wait_for_job(job_id)
        return None


class RemoteSavedCloudApi:
    """`tagaura.open(url).clouds`. A cloud without a `listener` is available to everyone."""

    def __init__(self, connection: ServerConnection) -> None:
        self._send = connection.send_request

    def all(self, listener: str | None = None) -> schemas.SavedClouds:
        """List the clouds of `listener`, or those without an owner."""
        return self._send("GET", "clouds", {"listener": listener}, schemas.SavedClouds)

    def save(
        self, name: str, query: Mapping[str, Any] | SteerRequest, listener: str | None = None
    ) -> schemas.SavedCloud:
        """Store a `steer` body under `name`, replacing any other. A query that fails is refused."""
        values = {"name": name, "query": query, "listener": listener}
        request = parse_request(schemas.SaveCloudRequest, values)
        return self._send("POST", "clouds", request, schemas.SavedCloud)

    def run(
        self, name: str, listener: str | None = None, **options: Unpack[keywords.SavedCloudKeywords]
    ) -> Ranking:
        """Steer by the listener's cloud called `name`, or else by the one without an owner.

        Any `steer` option in `options` overrides the saved value.
        """
        overrides = {key: value for key, value in options.items() if value is not None}
        # The route overrides only the page, so other options need the saved query.
        for owner in (listener, None) if overrides.keys() - {"limit", "offset"} else ():
            for cloud in self.all(owner).clouds:
                if cloud.name == normalise_text(name):
                    values = cloud.query | overrides | {"listener": listener}
                    return self._send("POST", "steer", parse_request(SteerRequest, values), Ranking)
        page = {key: overrides.get(key) for key in ("limit", "offset")}
        return self._send("GET", "cloud", {"name": name, "listener": listener} | page, Ranking)

    def delete(self, name: str, listener: str | None = None) -> schemas.SavedClouds:
        """Delete a cloud, and list the remaining ones."""
        request = {"name": name, "listener": listener}
        return self._send("DELETE", "cloud", request, schemas.SavedClouds)
