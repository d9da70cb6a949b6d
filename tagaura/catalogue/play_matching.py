"""The duplicate rule: which stored records describe the same play. It does not access the database.

Two records are one play if they have the same artist and title, and the time of one falls within
the other's play. Records of different sources are paired one to one, so repeats all count.
"""

from __future__ import annotations

from itertools import combinations
from typing import Literal, NamedTuple

import numpy as np

from tagaura.core.arrays import Array

DAY_SECONDS = 86_400
#: No two records further apart than this are one play.
MAX_MATCH_SECONDS = DAY_SECONDS + 3_600
#: The allowance for clock skew, and for times truncated to the minute.
CLOCK_TOLERANCE_SECONDS = 90
#: The duration assumed for a play that may be dated by its end, if its record has none.
DEFAULT_DURATION_SECONDS = 360
#: Last.fm's rules: a track of over 30 s is scrobbled after half its length or 4 minutes, so a
#: scrobbler's records of one track cannot be closer together than that.
_MIN_SCROBBLE_SECONDS, _MAX_SCROBBLE_SECONDS = 30, 240
#: A time zone offset is accepted for a device's local clock if it pairs this many records.
_MIN_OFFSET_MATCH_COUNT = 3
_UTC_OFFSETS = range(-12 * 3_600, 14 * 3_600 + 1, 1_800)
_TIME_BITS = 34


class SourceClock(NamedTuple):
    """How a source dates its plays."""

    dated_by: Literal["start", "end", "either"] = "either"
    is_player_log: bool = False  # the player wrote each play once; a scrobble can be sent twice
    is_local_time: bool = False


#: Of two sources, the earlier in this table supplies times, and the later supplies intervals.
#: Unlisted sources come first, with the default clock.
SOURCE_CLOCKS = {
    "lastfm": SourceClock("start"),
    "lastfm-minutes": SourceClock("start"),
    "youtube": SourceClock("start"),
    "listenbrainz": SourceClock(),
    "maloja": SourceClock(),
    "apple": SourceClock("start", is_player_log=True),
    "rockbox-utc": SourceClock("start", is_player_log=True),
    "spotify": SourceClock("end", is_player_log=True),
    "spotify-minutes": SourceClock("end", is_player_log=True),
    "rockbox": SourceClock("start", is_player_log=True, is_local_time=True),
    "table": SourceClock(is_player_log=True),
}
_SOURCE_RANKS = {source: rank for rank, source in enumerate(SOURCE_CLOCKS)}


class PlayArrays(NamedTuple):
    """Parallel int64 arrays with one element for each pair of a record and an artist."""

    times: Array
    sources: Array  # indices into a list of source names
    refs: Array
    tracks: Array  # hashes of the exact title, which also number repeats at one timestamp
    titles: Array  # hashes of the title without its version note; 0 if unknown
    durations: Array
    positions: Array  # 0 for the first artist of a play
    artists: Array


def find_duplicates(plays: PlayArrays, source_names: list[str], untitled_track: int) -> Array:
    """Return a mask of the records that repeat another record's play.

    `untitled_track` is the value in `plays.tracks` of a record without a title.
    """
    clocks = [SOURCE_CLOCKS.get(name, SourceClock()) for name in source_names]
    is_duplicate = _find_repeated_records(plays, clocks, untitled_track)
    if len(clocks) == 1:
        return is_duplicate
    artists = np.unique(plays.artists, return_inverse=True)[1]
    titles = np.where(plays.titles > 0, plays.titles, plays.tracks)
    songs = np.unique(artists << 32 | titles, return_inverse=True)[1]
    order = sorted(
        range(len(clocks)),
        key=lambda index: (_SOURCE_RANKS.get(source_names[index], -1), source_names[index]),
    )
    for first, second in combinations(order, 2):
        matcher = _PairMatcher(plays, is_duplicate, first, second)
        earliest, latest = _compute_intervals(plays, clocks[second])
        if clocks[first].dated_by == "start" and clocks[second].dated_by != "either":
            # Equal starts are paired first, since one repeat ends where the next one starts.
            starts = plays.times - plays.durations * (clocks[second].dated_by == "end")
            matcher.match(songs, starts, starts)
        matcher.match(songs, earliest, latest)
        for offset in _UTC_OFFSETS if clocks[second].is_local_time else ():
            starts = plays.times - offset
            matcher.match(songs, starts, starts, min_count=_MIN_OFFSET_MATCH_COUNT)
        if (is_untitled := plays.titles == 0).any():
            matcher.match(artists, earliest, latest, time_mask=is_untitled)
            matcher.match(artists, earliest, latest, interval_mask=is_untitled)
    return is_duplicate


def _find_repeated_records(plays: PlayArrays, clocks: list[SourceClock], untitled: int) -> Array:
    """Return a mask of the records that follow too soon after an equal one of their source."""
    order = np.lexsort((plays.times, plays.tracks, plays.artists, plays.sources))
    times, durations = plays.times[order], plays.durations[order]
    is_same = np.ones(len(order) - 1, bool)
    for column in (plays.sources, plays.artists, plays.tracks):
        is_same &= np.diff(column[order]) == 0
    durations = np.maximum(durations[1:], durations[:-1])
    min_gaps = np.where(
        durations > 0, np.clip(durations // 2, 1, _MAX_SCROBBLE_SECONDS), _MIN_SCROBBLE_SECONDS
    )
    is_log = np.array([clock.is_player_log for clock in clocks])[plays.sources]
    min_gaps[(is_log | (plays.tracks == untitled))[order[1:]]] = 1
    is_duplicate = np.zeros(len(order), bool)
    is_duplicate[order[1:]] = is_same & (np.diff(times) < min_gaps)
    return is_duplicate


def _compute_intervals(plays: PlayArrays, clock: SourceClock) -> tuple[Array, Array]:
    """Return the earliest and latest time that another source could give each play."""
    times, durations = plays.times, plays.durations
    if clock.dated_by == "start":
        return times, times + durations
    spans = np.where(durations > 0, durations, DEFAULT_DURATION_SECONDS)
    if clock.dated_by == "end":
        # A pause moves the start back. Half a duration allows for it, and excludes a previous play.
        return times - spans - np.maximum(durations // 2 - CLOCK_TOLERANCE_SECONDS, 0), times
    is_dated_by_day = clock.is_player_log & (times % DAY_SECONDS == 0)
    return times - spans, times + np.where(is_dated_by_day, DAY_SECONDS, spans)


class _PairMatcher:
    """Pairs records of two sources one to one, and sets `is_duplicate` for the second source's."""

    def __init__(self, plays: PlayArrays, is_duplicate: Array, first: int, second: int) -> None:
        self._times, self._is_duplicate = plays.times, is_duplicate
        self._is_free_time = (plays.sources == first) & ~is_duplicate
        self._is_free_interval = (plays.sources == second) & ~is_duplicate

    def match(
        self,
        keys: Array,
        earliest: Array,
        latest: Array,
        *,
        time_mask: Array | bool = True,
        interval_mask: Array | bool = True,
        min_count: int = 1,
    ) -> None:
        """Give each interval the first free time with its key, if `min_count` pairs result."""
        points = np.flatnonzero(self._is_free_time & time_mask)
        intervals = np.flatnonzero(self._is_free_interval & interval_mask)
        if not (len(points) and len(intervals)):
            return
        values = (keys[points] << _TIME_BITS) + self._times[points]
        order = values.argsort(kind="stable")
        points, values = points[order], values[order]
        bases = keys[intervals] << _TIME_BITS
        starts = values.searchsorted(bases + earliest[intervals] - CLOCK_TOLERANCE_SECONDS)
        stops = values.searchsorted(bases + latest[intervals] + CLOCK_TOLERANCE_SECONDS, "right")
        candidates = np.flatnonzero(starts < stops)
        candidates = candidates[np.lexsort((stops[candidates], starts[candidates]))]
        paired_points, paired_intervals, next_point = [], [], 0
        for interval, start, stop in zip(
            *(array[candidates].tolist() for array in (intervals, starts, stops)), strict=True
        ):
            if next_point < stop:
                next_point = (start if start > next_point else next_point) + 1
                paired_points.append(next_point - 1)
                paired_intervals.append(interval)
        if len(paired_points) >= min_count:
            self._is_free_time[points[paired_points]] = False
            self._is_free_interval[paired_intervals] = False
            self._is_duplicate[paired_intervals] = True
