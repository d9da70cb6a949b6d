"""Recommendations, stored listeners and saved clouds."""

from __future__ import annotations

from tagaura.client import Tagaura
from tagaura.jobs.requests import ReindexJob
from tagaura.jobs.submission import submit_job
from tagaura.listeners.follows import update_follows
from tagaura.schemas import listeners
from tagaura.schemas.recommendations import Recommendations, RecommendRequest
from tagaura.schemas.responses import Ranking

from ..access import Access, get_caller
from ..routing import RouteTable

routes = RouteTable()


@routes.post("/api/v1/recommend")
def post_recommend(tagaura: Tagaura, request: RecommendRequest) -> Recommendations:
    """Recommend for a listener or a list of artists: the profile, the context and the results."""
    return tagaura.recommend_artists(request, include_listener_names=get_caller().is_signed_in)


@routes.get("/api/v1/listeners", access=Access.OPERATOR)
def get_listeners(
    tagaura: Tagaura, request: listeners.ListenerListRequest
) -> listeners.ListenerList:
    """List the stored listeners by name."""
    return tagaura.listeners.all(**dict(request))


@routes.post("/api/v1/listeners", access=Access.LISTENER)
def post_listeners(tagaura: Tagaura, request: listeners.AddListenerRequest) -> listeners.Listener:
    """Add a private listener, or change whom they follow and who may follow them."""
    update_follows(tagaura.catalogue, request, is_operator=get_caller().is_operator)
    return tagaura.listeners.show(request.listener)


@routes.get("/api/v1/listener", access=Access.LISTENER)
def get_listener(tagaura: Tagaura, request: listeners.ListenerRequest) -> listeners.Listener:
    """A listener's friends, likes, dislikes, blocklist and saved clouds."""
    return tagaura.listeners.show(request.listener)


@routes.delete("/api/v1/listener", access=Access.LISTENER)
def delete_listener(tagaura: Tagaura, request: listeners.ListenerRequest) -> listeners.Deleted:
    """Delete a listener, and queue the reindex that clears them out of the index."""
    deleted = tagaura.listeners.delete(request.listener, reindex=False)
    job = submit_job(tagaura.settings, ReindexJob(), origin="automatic")
    return listeners.Deleted(deleted.listener, job.id)


@routes.post("/api/v1/listener/share", access=Access.OPERATOR)
def post_share(tagaura: Tagaura, request: listeners.ShareRequest) -> listeners.ListenerSharing:
    """Let a listener shape everyone's results, or make them private again, and queue a reindex."""
    result = tagaura.listeners.share(request.listener, undo=request.undo, reindex=False)
    job = submit_job(tagaura.settings, ReindexJob(), origin="automatic")
    return listeners.ListenerSharing(result.listener, result.shared, job.id)


@routes.get("/api/v1/listener/export", access=Access.LISTENER)
def get_export(tagaura: Tagaura, request: listeners.ListenerRequest) -> listeners.ListenerExport:
    """Everything that is stored of a listener."""
    return tagaura.listeners.export(request.listener)


@routes.post("/api/v1/listener/events", access=Access.LISTENER)
def post_events(tagaura: Tagaura, request: listeners.EventsRequest) -> listeners.Listener:
    """Record plays, likes and dislikes. They count in the listener's profile at once."""
    return tagaura.listeners.record(**dict(request))


@routes.post("/api/v1/listener/blocklist", access=Access.LISTENER)
def post_blocklist(tagaura: Tagaura, request: listeners.BlocklistRequest) -> listeners.Listener:
    """Block or unblock artists and tags, in every query that names the listener."""
    return tagaura.listeners.block(**dict(request))


@routes.get("/api/v1/listener/cloud", access=Access.LISTENER)
def get_taste_cloud(tagaura: Tagaura, request: listeners.TasteCloudRequest) -> listeners.TasteCloud:
    """A listener's taste as a cloud of tags."""
    return tagaura.listeners.cloud(**dict(request))


@routes.get("/api/v1/listener/similar", access=Access.LISTENER)
def get_neighbours(tagaura: Tagaura, request: listeners.NeighboursRequest) -> listeners.Neighbours:
    """The listeners most like one, by plays or by applied tags."""
    return tagaura.listeners.similar(**dict(request))


@routes.get("/api/v1/listener/clusters", access=Access.LISTENER)
def get_clusters(tagaura: Tagaura, request: listeners.ClustersRequest) -> listeners.Clusters:
    """A listener's taste in labelled clusters, with recommendations for each."""
    return tagaura.listeners.clusters(**dict(request))


@routes.get("/api/v1/clouds", access=Access.LISTENER)
def get_clouds(tagaura: Tagaura, request: listeners.CloudListRequest) -> listeners.SavedClouds:
    """A listener's saved clouds, or the shared ones."""
    return tagaura.clouds.all(request.listener)


@routes.post("/api/v1/clouds", access=Access.LISTENER)
def post_clouds(tagaura: Tagaura, request: listeners.SaveCloudRequest) -> listeners.SavedCloud:
    """Save a steering cloud under a name."""
    return tagaura.clouds.save(**dict(request))


@routes.get("/api/v1/cloud", access=Access.LISTENER)
def get_cloud(tagaura: Tagaura, request: listeners.RunCloudRequest) -> Ranking:
    """Run a saved cloud again."""
    return tagaura.clouds.run(**dict(request))


@routes.delete("/api/v1/cloud", access=Access.LISTENER)
def delete_cloud(tagaura: Tagaura, request: listeners.CloudRequest) -> listeners.SavedClouds:
    """Delete a saved cloud, and list those that are left."""
    return tagaura.clouds.delete(**dict(request))
