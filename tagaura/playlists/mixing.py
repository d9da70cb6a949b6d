"""Selection and ordering of a playlist's tracks."""

from __future__ import annotations

import random
from collections.abc import Iterable, Sequence
from itertools import zip_longest

from tagaura.domain.artist_names import fold_case_and_accents
from tagaura.music_servers.protocol import ServerTrack


def sort_by_preference(tracks: Iterable[ServerTrack], rng: random.Random) -> list[ServerTrack]:
    """Return one track for each title: the starred ones, then the played ones, then the others.

    Each group is a random permutation weighted by `1 + play_count`, so that a refresh varies.
    """
    ordered = sorted(
        sorted(set(tracks)),
        key=lambda track: (
            not track.is_starred,
            not track.play_count,
            rng.expovariate(1 + track.play_count),
        ),
    )
    track_by_title: dict[str, ServerTrack] = {}
    for track in ordered:
        track_by_title.setdefault(fold_case_and_accents(track.title) or track.id, track)
    return list(track_by_title.values())


def interleave_tracks(
    tracks_by_artist: Sequence[Sequence[ServerTrack]], limit: int
) -> list[tuple[int, ServerTrack]]:
    """Take one track from each artist in turn; return up to `limit` (artist index, track) pairs.

    No track repeats. No artist plays twice in a row, unless no other artist has any track.
    """
    allows_repeats = sum(map(bool, tracks_by_artist)) == 1
    selected: dict[str, tuple[int, ServerTrack]] = {}
    previous_index = None
    for tracks in zip_longest(*tracks_by_artist):
        for index, track in enumerate(tracks):
            if track and track.id not in selected and (allows_repeats or index != previous_index):
                selected[track.id], previous_index = (index, track), index
    return list(selected.values())[:limit]
