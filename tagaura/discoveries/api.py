"""Reading a listener's weekly list, giving feedback on it, and its feed's secret."""

from __future__ import annotations

import secrets
import sqlite3
from datetime import date, timedelta

import numpy as np
from msgspec.structs import asdict

from tagaura.accounts.tokens import hash_secret
from tagaura.catalogue import discovery_repository as repository
from tagaura.catalogue.listener_repository import get_feedback, require_listener
from tagaura.client_protocol import LocalClient
from tagaura.domain.artist_names import ArtistRef
from tagaura.domain.external_links import build_external_links
from tagaura.engine.seeds import resolve_artist
from tagaura.errors import NotFoundError, UnauthorizedError
from tagaura.index.artist_lookup import match_artists
from tagaura.listeners.events import record_events, require_stable_ref
from tagaura.schemas import discoveries as schemas
from tagaura.schemas.listeners import EventsRequest
from tagaura.schemas.requests import parse_request

from .atom import format_feed
from .selection import select_entries

FEED_WEEK_COUNT = 4
_EMPTY_LIST_NOTE = (
    "There is no list yet: it needs plays or likes of catalogue artists, and similar artists "
    "that have been neither played nor shown."
)


def get_current_week() -> date:
    """Return the Monday of the current week in the local time zone."""
    today = date.today()
    return today - timedelta(today.weekday())


class DiscoveryApi:
    """`tagaura.open(...).discoveries`. Arguments are the HTTP options."""

    def __init__(self, client: LocalClient) -> None:
        self._client = client

    def show(self, listener: str) -> schemas.Discoveries:
        """Return this week's list. The week's first call that finds any artist stores it."""
        week, db = get_current_week(), self._client.catalogue.db
        self._ensure_list(listener, week)
        key, name, *_ = require_listener(db, listener)
        results = [result for other, result in self._read_results(key, week) if other == week]
        notes = [] if results else [_EMPTY_LIST_NOTE]
        return schemas.Discoveries(name, week, results, notes)

    def set_feedback(self, listener: str, artist: str, feedback: str | None) -> schemas.Discoveries:
        """Set the feedback on an artist of any week's list: "like", "known", "dislike" or None."""
        values = {"listener": listener, "artist": artist, "feedback": feedback}
        request = parse_request(schemas.DiscoveryFeedbackRequest, values)
        catalogue, snapshot = self._client.catalogue, self._client.get_listener_snapshot()[0]
        row, seed = resolve_artist(snapshot, request.artist)
        event = {
            "artist": seed.id,
            "kind": feedback if feedback in ("like", "dislike") else "neutral",
        }
        with catalogue.write_transaction() as db:
            key = require_listener(db, request.listener).key
            past_artists = repository.list_past_artists(db, key)
            pairs = zip(
                past_artists,
                match_artists(snapshot.index, [entry.ref for entry in past_artists]),
                strict=True,
            )
            if not (ref_keys := [entry.ref_key for entry, other_row in pairs if other_row == row]):
                raise NotFoundError(
                    f"{seed.name!r} is in none of the weekly lists.", field="artist"
                )
            repository.set_known(db, key, ref_keys, request.feedback == "known")
            events = parse_request(EventsRequest, {"listener": listener, "events": [event]})
            record_events(catalogue, snapshot, events)
        return self.show(listener)

    def show_feed(self, listener: str) -> schemas.DiscoveryFeed:
        """Return whether the listener has a feed URL that works."""
        db = self._client.catalogue.db
        key, name, *_ = require_listener(db, listener)
        return schemas.DiscoveryFeed(name, repository.has_feed(db, key))

    def create_feed(self, listener: str, root_url: str) -> schemas.DiscoveryFeed:
        """Return a new private feed URL under `root_url`, which revokes any other."""
        secret = secrets.token_urlsafe(24)
        name = self._set_feed_digest(listener, hash_secret(secret))
        return schemas.DiscoveryFeed(name, True, f"{root_url.rstrip('/')}/feed?link={secret}")

    def revoke_feed(self, listener: str) -> schemas.DiscoveryFeed:
        return schemas.DiscoveryFeed(self._set_feed_digest(listener, None), False)

    def render_feed(self, secret: str, root_url: str) -> bytes:
        """Return the Atom document of the latest weeks of the listener whose feed has `secret`."""
        db, digest, week = self._client.catalogue.db, hash_secret(secret), get_current_week()
        if not (listener := repository.find_feed_owner(db, digest)):
            raise UnauthorizedError("This feed is unknown, or has been revoked.")
        self._ensure_list(listener, week)
        since = week - timedelta(weeks=FEED_WEEK_COUNT - 1)
        results = self._read_results(require_listener(db, listener).key, since)
        return format_feed(digest, root_url, week, results)

    def _set_feed_digest(self, listener: str, digest: str | None) -> str:
        with self._client.catalogue.write_transaction() as db:
            key, name, *_ = require_listener(db, listener)
            repository.set_feed_digest(db, key, digest)
        return name

    def _ensure_list(self, listener: str, week: date) -> None:
        """Select and store the list of `week`, unless it exists or a concurrent call does."""
        catalogue = self._client.catalogue
        stored = require_listener(catalogue.db, listener)
        snapshot, loader = self._client.get_listener_snapshot()

        def is_list_due(db: sqlite3.Connection) -> bool:
            key = require_listener(db, listener).key
            return not repository.has_list(db, key, week) or (
                not snapshot.manifest.starter
                and repository.has_unanswered_starter_list(db, key, week)
            )

        if not is_list_due(catalogue.db):
            return
        past_artists = repository.list_past_artists(catalogue.db, stored.key)
        entries = select_entries(snapshot, loader, self._client.settings, stored, past_artists)
        if not entries:
            return
        refs = [require_stable_ref(snapshot, entry.id, "artist") for entry in entries]
        with catalogue.write_transaction() as db:
            if is_list_due(db):
                repository.replace_list(db, stored.key, week, zip(refs, entries, strict=True))

    def _read_results(self, listener: int, since: date) -> list[tuple[date, schemas.Discovery]]:
        """Return the (week, result) pairs from `since` on, with current ids and feedback.

        An artist that the listener has blocked since is omitted.
        """
        index = self._client.get_listener_snapshot()[0].index
        with self._client.catalogue.read_transaction() as db:
            stored = repository.list_entries(db, listener, since)
            marks = get_feedback(db, listener, "like", "dislike", "block")
        refs: list[ArtistRef] = [*(row.ref for row in stored), *(mark.artist for mark in marks)]
        rows = match_artists(index, refs)
        kinds = {(row, mark.kind) for mark, row in zip(marks, rows[len(stored) :], strict=True)}
        matched_rows = [row for row in rows[: len(stored)] if row is not None]
        summaries = index.get_artist_summaries(np.array(matched_rows, np.int64))
        summary_by_row = dict(zip(matched_rows, summaries, strict=True))
        results = []
        for (week, _, is_known, entry), row in zip(stored, rows, strict=False):
            values = asdict(entry)
            values.update(external_ids={}, feedback="known" if is_known else None)
            if row is not None:
                if (row, "block") in kinds:
                    continue
                summary = summary_by_row[row]
                values |= {"id": summary.id, "name": summary.name, "mbid": summary.mbid}
                values |= {"external_ids": summary.external_ids.copy()}
                for kind in ("like", "dislike"):
                    if (row, kind) in kinds:
                        values["feedback"] = kind
            links = build_external_links(values["name"], values["mbid"], values["external_ids"])
            results.append((week, schemas.Discovery(**values, external_links=links)))
        return results
