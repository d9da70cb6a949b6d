"""Recording what a listener played, liked, disliked and blocked."""

from __future__ import annotations

import sqlite3
import time
from collections.abc import Collection, Sequence
from datetime import UTC
from typing import NamedTuple

import numpy as np

from tagaura.catalogue import listener_repository as repository
from tagaura.catalogue.database import Catalogue, mark_changed
from tagaura.catalogue.play_counts import ensure_listener
from tagaura.catalogue.sharing import apply_batch_sharing
from tagaura.domain.artist_names import ArtistRef, normalise_text
from tagaura.engine.seeds import build_unknown_artist_error
from tagaura.engine.snapshot import IndexSnapshot
from tagaura.errors import InvalidError
from tagaura.index.artist_lookup import match_artists
from tagaura.schemas.listeners import BlocklistRequest, Event, EventsRequest, Mention
from tagaura.schemas.requests import MAX_TAGS


class _ResolvedRef(NamedTuple):
    ref: ArtistRef  # the form to store
    row: int | None  # None for an artist that the index lacks


def record_events(catalogue: Catalogue, snapshot: IndexSnapshot, request: EventsRequest) -> None:
    """Store the events atomically. An unknown artist can be played, but not liked or disliked."""
    artists = _resolve_refs(snapshot, [event.artist for event in request.events])
    opinions: dict[_ResolvedRef, str] = {}
    for event, artist in zip(request.events, artists, strict=True):
        if event.kind in ("like", "dislike") and artist.row is None:
            raise build_unknown_artist_error(snapshot, event.artist, "events")
        if event.kind != "play":
            opinions[artist] = event.kind
    with catalogue.write_transaction() as db:
        if not request.create:
            repository.require_listener(db, request.listener)
        listener = ensure_listener(db, request.listener)
        _remove_feedback(db, snapshot, listener, ("like", "dislike"), opinions)
        for artist, opinion in opinions.items():
            if opinion != "neutral":
                repository.add_feedback(db, listener, artist.ref, opinion)
        for event, artist in zip(request.events, artists, strict=True):
            if event.kind == "play":
                repository.record_play(db, listener, artist.ref, _get_timestamp(event), event.count)
        if request.events:  # as in an import, a published data set's listener becomes private
            apply_batch_sharing(db, {}, history_owners=[listener])
        mark_changed(db, listeners=[listener])


def update_blocklist(
    catalogue: Catalogue, snapshot: IndexSnapshot, request: BlocklistRequest
) -> None:
    """Add the request's artists and tags to the listener's blocklist, or remove them from it."""
    artists, added_tags = _resolve_refs(snapshot, request.artists), []
    if not request.remove:
        for text, artist in zip(request.artists, artists, strict=True):
            if artist.row is None:
                raise build_unknown_artist_error(snapshot, text, "artists")
        added_tags = [snapshot.tags.require_tag(text, "tags").label for text in request.tags]
    make_key = snapshot.tag_rules.make_key
    with catalogue.write_transaction() as db:
        listener = repository.require_listener(db, request.listener).key
        _remove_feedback(db, snapshot, listener, ("block",), artists)
        for artist in () if request.remove else artists:
            repository.add_feedback(db, listener, artist.ref, "block")
        changed_keys = set(map(make_key, request.tags))
        stored_tags = repository.get_blocked_tags(db, listener)
        tags = {tag for tag in stored_tags if make_key(tag) not in changed_keys}.union(added_tags)
        if len(tags) > MAX_TAGS:
            raise InvalidError(f"A blocklist holds at most {MAX_TAGS:,} tags.", field="tags")
        repository.set_blocked_tags(db, listener, tags)
        mark_changed(db, listeners=[listener])


def resolve_mentions(snapshot: IndexSnapshot, refs: Sequence[ArtistRef]) -> list[Mention]:
    """Return each reference's artist in the index, or the reference itself with a null id."""
    return [mention for mention, _ in _match_mentions(snapshot, refs)]


def require_stable_ref(snapshot: IndexSnapshot, text: str, field: str) -> ArtistRef:
    """Return the stored form of the artist that `text` names, or raise an error for `field`."""
    (artist,) = _resolve_refs(snapshot, [text])
    if artist.row is None:
        raise build_unknown_artist_error(snapshot, text, field)
    return artist.ref


def get_stable_names(snapshot: IndexSnapshot, texts: Sequence[str]) -> list[str]:
    """Replace the starter catalogue's ids by names, which still resolve once it is replaced."""
    if not snapshot.manifest.starter:
        return list(texts)
    return [artist.ref.name for artist in _resolve_refs(snapshot, texts)]


def _match_mentions(
    snapshot: IndexSnapshot, refs: Sequence[ArtistRef]
) -> list[tuple[Mention, int | None]]:
    """Return each reference's mention and its row in the index, which is None without a match."""
    rows = match_artists(snapshot.index, refs)
    matched_rows = [row for row in rows if row is not None]
    summaries = snapshot.index.get_artist_summaries(np.array(matched_rows, np.int64))
    mentions: dict[int | None, Mention] = {
        row: Mention(
            summary.id, summary.name, summary.mbid, external_ids=summary.external_ids.copy()
        )
        for row, summary in zip(matched_rows, summaries, strict=True)
    }
    return [
        (mentions.get(row) or Mention(None, ref.name, ref.mbid or None), row)
        for ref, row in zip(refs, rows, strict=True)
    ]


def _resolve_refs(snapshot: IndexSnapshot, texts: Sequence[str]) -> list[_ResolvedRef]:
    """Resolve artists for storage: by id, which separates homonyms, unless it is the starter's."""
    matches = _match_mentions(snapshot, [ArtistRef(normalise_text(text)) for text in texts])
    has_stable_ids = not snapshot.manifest.starter
    return [
        _ResolvedRef(
            ArtistRef((has_stable_ids and artist.id) or artist.name, artist.mbid or ""), row
        )
        for artist, row in matches
    ]


def _remove_feedback(
    db: sqlite3.Connection,
    snapshot: IndexSnapshot,
    listener: int,
    kinds: Sequence[str],
    artists: Collection[_ResolvedRef],
) -> None:
    """Delete the feedback of `kinds` on `artists`, under whichever name or id it was stored."""
    stored = repository.get_feedback(db, listener, *kinds) if artists else []
    rows = {artist.row for artist in artists} - {None}
    unmatched_names = {artist.ref.name.casefold() for artist in artists if artist.row is None}
    stored_rows = match_artists(snapshot.index, [feedback.artist for feedback in stored])
    for feedback, row in zip(stored, stored_rows, strict=True):
        if row in rows or feedback.artist.name.casefold() in unmatched_names:
            repository.remove_feedback(db, listener, feedback)


def _get_timestamp(event: Event) -> int:
    """Return the event's time in epoch seconds. A naive time is UTC, and a missing one is now."""
    if event.at is None:
        return int(time.time())
    return int(event.at.replace(tzinfo=event.at.tzinfo or UTC).timestamp())
