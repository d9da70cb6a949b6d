"""Which listeners are shared, and whom a private listener allows to follow them.

A private listener changes no response but their own, and those of the followers they allow.
"""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Collection, Iterable, Mapping
from enum import IntEnum

from tagaura.catalogue.database import mark_changed


class Sharing(IntEnum):
    """The values of `listeners.sharing`. Only PRIVATE is false."""

    PRIVATE = 0
    PUBLISHED = 1  # shared because a published data set created the listener
    EXPLICIT = 2  # shared by the operator


def read_sharing(db: sqlite3.Connection, listeners: Iterable[int]) -> dict[int, Sharing]:
    """Return the sharing state of each of the listener keys that exists."""
    query = "SELECT listener, sharing FROM json_each(?) CROSS JOIN listeners ON listener = value"
    return {key: Sharing(state) for key, state in db.execute(query, [json.dumps([*listeners])])}


def set_sharing(db: sqlite3.Connection, states: Mapping[int, Sharing]) -> list[int]:
    """Set the sharing state by listener key; return the keys that became shared or private."""
    previous = read_sharing(db, states)
    toggled = [key for key, state in previous.items() if bool(state) != bool(states[key])]
    db.executemany(
        "UPDATE listeners SET sharing = ? WHERE listener = ?",
        ((states[key], key) for key, state in previous.items() if state != states[key]),
    )
    if toggled:
        query = "SELECT DISTINCT artist FROM json_each(?) CROSS JOIN taggings ON listener = value"
        tagged_artists = [key for (key,) in db.execute(query, [json.dumps(toggled)])]
        mark_changed(db, artists=tagged_artists, listeners=toggled)
    if not all(states[key] for key in toggled):
        # Segments are valid for one identity, so a new one forces a full reindex. An incremental
        # reindex would leave the withdrawn data in superseded segments.
        db.execute(
            "UPDATE clock SET identity = lower(hex(randomblob(8))), "
            "version = version + 1, withdrawal_version = version + 1"
        )
    return toggled


def apply_batch_sharing(
    db: sqlite3.Connection, requested: Mapping[int, Sharing], history_owners: Collection[int]
) -> list[int]:
    """Set the sharing states that follow from a batch, and return the keys that toggled.

    A PUBLISHED request only applies to a listener without earlier data, so a data set cannot share
    a private listener of the same name. Conversely, a PUBLISHED listener in `history_owners` that
    is not in `requested` has received a private history, and becomes private.
    """
    states = {key: state for key, state in requested.items() if state > Sharing.PUBLISHED}
    for key, state, is_new in db.execute(
        "SELECT listener, sharing, NOT (version OR revision) "
        "FROM json_each(?) CROSS JOIN listeners ON listener = value",
        [json.dumps([*{*requested, *history_owners} - states.keys()])],
    ):
        if key in requested and is_new:
            states[key] = Sharing.PUBLISHED
        elif key not in requested and state == Sharing.PUBLISHED:
            states[key] = Sharing.PRIVATE
    return set_sharing(db, states)


def get_allowed_followers(db: sqlite3.Connection, listener: int) -> list[str]:
    """Return the sorted names of the listeners that `listener` consents to be followed by."""
    query = (
        "SELECT name FROM listeners WHERE listener IN "
        "(SELECT follower FROM allowed_followers WHERE listener = ?) ORDER BY name"
    )
    return [name for (name,) in db.execute(query, [listener])]


def allow_following_public_profiles(db: sqlite3.Connection, follower: str, service: str) -> None:
    """Give `follower` the consent of each friend whose only data is a profile on `service`.

    The service shows those profiles to anyone, and they were crawled for this follower.
    """
    db.execute(
        """
        INSERT OR IGNORE INTO allowed_followers SELECT friend, listener FROM friends
        WHERE listener = (SELECT listener FROM listeners WHERE name = ?1)
        AND (SELECT min(source = ?2) FROM listens WHERE listens.listener = friend)
        AND NOT EXISTS (SELECT 1 FROM marks WHERE marks.listener = friend)
        """,
        [follower, service],
    )
