"""The queries and commands on stored listeners."""

from __future__ import annotations

import shutil
from collections.abc import Callable, Iterable, Sequence
from datetime import date
from typing import Unpack

from tagaura.catalogue import listener_repository as repository
from tagaura.catalogue import sharing
from tagaura.catalogue.cloud_repository import list_clouds
from tagaura.catalogue.connection_repository import describe_connections
from tagaura.catalogue.database import Catalogue
from tagaura.catalogue.discovery_repository import list_entries
from tagaura.catalogue.follow_repository import get_unresolved_names, resolve_follows
from tagaura.catalogue.listener_repository import require_listener
from tagaura.catalogue.play_counts import has_several_sources
from tagaura.catalogue.playlist_repository import list_playlists
from tagaura.catalogue.tombstones import add_listener_tombstone
from tagaura.core.settings import Settings
from tagaura.core.subprocesses import run_command
from tagaura.hybrid.profile import ListenerHistory
from tagaura.hybrid.recommend import MAX_UNMATCHED_NAMES
from tagaura.jobs.queue import enqueue_job
from tagaura.jobs.repository import delete_listener_jobs
from tagaura.jobs.requests import ReindexJob
from tagaura.parsing.rejected_rows import get_rejected_rows_directory
from tagaura.schemas import histories, keywords
from tagaura.schemas import listeners as schemas
from tagaura.schemas.requests import parse_request

from .clustering import compute_profile_cloud, recommend_by_cluster
from .events import record_events, resolve_mentions, update_blocklist
from .follows import update_follows
from .name_review import choose_name, describe_choices, review_history
from .neighbours import find_similar_listeners
from .played_artists import list_played_artists, list_single_plays
from .profile_loader import SnapshotProvider


class ListenerApi:
    """`tagaura.open(...).listeners`. Keyword arguments are the HTTP options."""

    def __init__(
        self,
        settings: Settings,
        get_catalogue: Callable[[], Catalogue],
        get_snapshot: SnapshotProvider,
    ) -> None:
        self._settings = settings
        self._get_catalogue, self._get_snapshot = get_catalogue, get_snapshot

    def all(self, **options: Unpack[keywords.ListenerListKeywords]) -> schemas.ListenerList:
        """List the stored listeners by name, or those whose name contains `q`."""
        request = parse_request(schemas.ListenerListRequest, options)
        with self._get_catalogue().read_transaction() as db:
            page = repository.list_listeners(db, request)
            for index, entry in enumerate(page.listeners):
                stored = require_listener(db, entry.name)
                if has_several_sources(db, stored.key):  # only the index can resolve aliases
                    counts = _count_artists_and_plays(self._get_snapshot()[1].get_history(stored))
                    page.listeners[index] = schemas.ListenerCount(entry.name, *counts, entry.shared)
            return page

    def add(
        self, listener: str, **options: Unpack[keywords.AddListenerKeywords]
    ) -> schemas.Listener:
        """Add a private listener if the name is new, and change their friends and followers."""
        request = parse_request(schemas.AddListenerRequest, {"listener": listener, **options})
        update_follows(self._get_catalogue(), request, is_operator=True)
        return self.show(request.listener)

    def show(self, listener: str) -> schemas.Listener:
        """Return a listener's totals, sharing state, friends, feedback and saved clouds."""
        snapshot, loader = self._get_snapshot()
        with self._get_catalogue().read_transaction() as db:
            key, name, *_ = stored = require_listener(db, listener)
            history = loader.get_history(stored)
            feedback = repository.get_feedback(db, key, "like", "dislike", "block")
            mentions = {
                kind: resolve_mentions(
                    snapshot, [row.artist for row in feedback if row.kind == kind]
                )
                for kind in ("like", "dislike", "block")
            }
            pending_friends = _get_names(repository.get_friends(db, key, has_consent=False))
            pending_friends += get_unresolved_names(db, key, "friend")
            followers = sharing.get_allowed_followers(db, key)
            artist_count, play_count = _count_artists_and_plays(history)
            return schemas.Listener(
                name=name,
                artists=artist_count,
                plays=play_count,
                shared=bool(stored.sharing),
                unmatched=history.unmatched[:MAX_UNMATCHED_NAMES],
                unmatched_total=len(history.unmatched),
                friends=sorted([*_get_names(repository.get_friends(db, key)), *pending_friends]),
                pending_friends=sorted(pending_friends),
                allowed_followers=sorted([*followers, *get_unresolved_names(db, key, "follower")]),
                likes=mentions["like"],
                dislikes=mentions["dislike"],
                blocked_artists=mentions["block"],
                blocked_tags=repository.get_blocked_tags(db, key),
                clouds=[cloud.name for cloud in list_clouds(db, key, name)],
            )

    def record(
        self, listener: str, events: Sequence[keywords.EventDict], *, create: bool = True
    ) -> schemas.Listener:
        """Record plays, likes and dislikes, each as `{"artist": name, "kind": "like"}`."""
        request = parse_request(
            schemas.EventsRequest, {"listener": listener, "events": events, "create": create}
        )
        record_events(self._get_catalogue(), self._get_snapshot()[0], request)
        return self.show(request.listener)

    def block(
        self, listener: str, **options: Unpack[keywords.BlocklistKeywords]
    ) -> schemas.Listener:
        """Add `artists` and `tags` to the blocklist, or with `remove` take them off it."""
        request = parse_request(schemas.BlocklistRequest, {"listener": listener, **options})
        update_blocklist(self._get_catalogue(), self._get_snapshot()[0], request)
        return self.show(request.listener)

    def names(
        self, listener: str, **options: Unpack[keywords.PageKeywords]
    ) -> histories.NameReview:
        """List the unmatched and doubtful names in a listener's history, the most played first."""
        request = parse_request(histories.NameReviewRequest, {"listener": listener, **options})
        snapshot, loader = self._get_snapshot()
        with self._get_catalogue().read_transaction() as db:
            history = loader.resolve_history(db, require_listener(db, request.listener).key)
            page = slice(request.offset, request.offset + request.limit)
            return review_history(snapshot, history, page)

    def choose_name(
        self, listener: str, name: str, **options: Unpack[keywords.NameChoiceKeywords]
    ) -> histories.NameReview:
        """Say which `artist` a name in the history means, or `ignore` it, or `undo` either."""
        values = {"listener": listener, "name": name, **options}
        request = parse_request(histories.NameChoiceRequest, values)
        choose_name(self._get_catalogue(), self._get_snapshot()[0], request)
        return self.names(request.listener)

    def export(self, listener: str) -> schemas.ListenerExport:
        """Return everything that is stored of a listener."""
        snapshot, loader = self._get_snapshot()
        with self._get_catalogue().read_transaction() as db:
            key = require_listener(db, listener).key
            history = loader.resolve_history(db, key)
            ranks = repository.get_expert_ranks(db, key)
            listens = [
                schemas.Listen(artist.id, artist.name, artist.mbid, artist.plays)
                for artist in list_played_artists(snapshot.index, history)
            ]
            expert_ranks = [
                schemas.ExpertRank(artist.id, artist.name, artist.mbid, rank)
                for artist, rank in zip(
                    resolve_mentions(snapshot, [*ranks]), ranks.values(), strict=True
                )
            ]
            return schemas.ListenerExport(
                self.show(listener),
                listens,
                *list_single_plays(db, key, history),
                describe_choices(snapshot, history.choices),
                repository.get_taggings(db, key),
                expert_ranks,
                list_clouds(db, key, listener),
                [
                    schemas.PastDiscovery(row.week, row.entry.name, row.entry.mbid, row.is_known)
                    for row in list_entries(db, key, date.min)
                ],
                [playlist.record for playlist in list_playlists(db, key)],
                describe_connections(db, key),
            )

    def share(
        self, listener: str, *, undo: bool = False, reindex: bool = True
    ) -> schemas.ListenerSharing:
        """Let a listener shape everyone's results, or with `undo` make them private again.

        It takes effect with a reindex, which runs now or, with `reindex` false, is queued.
        """
        request = parse_request(schemas.ShareRequest, {"listener": listener, "undo": undo})
        state = sharing.Sharing.PRIVATE if request.undo else sharing.Sharing.EXPLICIT
        with self._get_catalogue().write_transaction() as db:
            stored = require_listener(db, request.listener)
            sharing.set_sharing(db, {stored.key: state})
            resolve_follows(db)
            if not reindex:
                enqueue_job(db, ReindexJob(), "automatic")
        if reindex:
            run_command(self._settings, "reindex")
        return schemas.ListenerSharing(stored.name, bool(state))

    def delete(self, listener: str, *, reindex: bool = True) -> schemas.Deleted:
        """Delete a listener's data. An import that is still writing for them will fail.

        A reindex removes a shared listener from the index; with `reindex` false it is only queued.
        """
        with self._get_catalogue().write_transaction() as db:
            key, name, *_ = require_listener(db, listener)
            delete_listener_jobs(db, name)
            resolve_follows(db)  # so that no row keeps the name
            repository.delete_listener_rows(db, key)
            add_listener_tombstone(db, name)
            if not reindex:  # in this transaction, so that a crash cannot lose the job
                enqueue_job(db, ReindexJob(), "automatic")
            # Before the commit, since a rerun after a kill would not find the listener.
            rejected_rows = get_rejected_rows_directory(self._settings.data_directory, name)
            shutil.rmtree(rejected_rows, ignore_errors=True)
        self._get_catalogue().truncate_journal()
        if reindex:
            run_command(self._settings, "reindex")
        return schemas.Deleted(name)

    def cloud(
        self, listener: str, **options: Unpack[keywords.TasteCloudKeywords]
    ) -> schemas.TasteCloud:
        """Return the tags of a listener's artists, or with `aura="applied"` their own tags."""
        request = parse_request(schemas.TasteCloudRequest, {"listener": listener, **options})
        snapshot, loader = self._get_snapshot()
        stored = require_listener(self._get_catalogue().db, request.listener)
        if request.aura == "applied":
            applied_tags = loader.get_applied_tags(snapshot, stored.key)[: request.limit]
            tags = [schemas.TagWeight(tag.tag, tag.weight) for tag in applied_tags]
        else:
            tags = compute_profile_cloud(snapshot, loader.get_history(stored), request.limit)
        return schemas.TasteCloud(stored.name, tags)

    def similar(
        self, listener: str, **options: Unpack[keywords.NeighboursKeywords]
    ) -> schemas.Neighbours:
        """Return the most similar of the shared listeners and the listener's consenting friends."""
        request = parse_request(schemas.NeighboursRequest, {"listener": listener, **options})
        snapshot, loader = self._get_snapshot()
        with self._get_catalogue().read_transaction() as db:
            return find_similar_listeners(db, snapshot, loader, request)

    def clusters(
        self, listener: str, **options: Unpack[keywords.ClustersKeywords]
    ) -> schemas.Clusters:
        """Split a listener's profile into labelled clusters, and recommend artists for each."""
        request = parse_request(schemas.ClustersRequest, {"listener": listener, **options})
        snapshot, loader = self._get_snapshot()
        return recommend_by_cluster(snapshot, loader, self._settings, request)


def _count_artists_and_plays(history: ListenerHistory) -> tuple[int, float]:
    """Return the totals of `history`, including its unmatched names."""
    play_count = sum(history.plays.values()) + history.unmatched_plays
    return len(history.plays) + len(history.unmatched), play_count


def _get_names(listeners: Iterable[repository.StoredListener]) -> list[str]:
    return [listener.name for listener in listeners]
