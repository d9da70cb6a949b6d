"""A resolved history as lists for people to read: its artists, and its single plays."""

from __future__ import annotations

import sqlite3

import numpy as np

from tagaura.catalogue.listener_repository import read_recorded_plays
from tagaura.catalogue.play_counts import RECORDED_SOURCE
from tagaura.catalogue.play_reader import PlayScope
from tagaura.domain.credits import Credit
from tagaura.index.protocol import Index
from tagaura.schemas.histories import DEFAULT_HALF_LIFE_DAYS, PlayedArtist
from tagaura.schemas.listeners import Play

from .play_totals import ResolvedHistory


def list_played_artists(index: Index, history: ResolvedHistory) -> list[PlayedArtist]:
    """Return one entry for each artist in `history`, the most played first."""
    totals = history.sum_plays(DEFAULT_HALF_LIFE_DAYS)
    weights = totals.compute_weights()
    rows = [key for key in totals.plays if isinstance(key, int)]
    artists = [
        PlayedArtist(card.id, card.name, card.mbid, totals.plays[row], weights.get(row, 0))
        for row, card in zip(
            rows, index.get_artist_summaries(np.array(rows, np.int64)), strict=True
        )
    ]
    artists += [
        PlayedArtist(None, credit.name, credit.mbid or None, totals.plays[credit])
        for credit in totals.unmatched
    ]
    return sorted(artists, key=lambda artist: (-artist.plays, artist.name))


def list_single_plays(
    db: sqlite3.Connection, listener: int, history: ResolvedHistory
) -> tuple[list[Play], list[Play]]:
    """Return the listener's plays as their sources named them, and the duplicate records."""

    def build_play(credit: Credit, timestamp: int, count: int, source: str) -> Play:
        return Play(credit.name, credit.mbid or None, timestamp, count, source)

    plays = [
        build_play(*row, RECORDED_SOURCE)
        for row in read_recorded_plays(db, PlayScope(listener, -(2**40)))
    ]
    duplicates: list[Play] = []
    for records, duplicate_mask, sources, _ in history.iter_all_chunks(PlayScope(listener)):
        columns = (records.refs, records.times, records.sources, duplicate_mask)
        for ref, timestamp, source, is_duplicate in zip(
            *(c.tolist() for c in columns), strict=True
        ):
            play = build_play(history.credits_by_ref[ref], timestamp, 1, sources[source])
            (duplicates if is_duplicate else plays).append(play)
    return sorted(plays, key=lambda play: (play.at, play.artist)), duplicates
