"""The entries that format modules produce from input rows."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from msgspec import Struct, structs

from tagaura.catalogue.play_matching import DAY_SECONDS
from tagaura.catalogue.play_rows import PlayRecord, hash_track
from tagaura.domain.artist import ArtistRecord
from tagaura.domain.artist_names import ArtistRef
from tagaura.domain.credits import Credit, make_word_key
from tagaura.errors import InvalidError
from tagaura.parsing.text_stream import InputRow, TextStream
from tagaura.parsing.values import AmbiguousValueError


class HomonymRecord(Struct, frozen=True):
    """An artist whose name is not unique in the file, so it must not be matched by name."""

    record: ArtistRecord


class TagCountEntry(Struct, frozen=True):
    """The number of votes for `tag` on `artist`."""

    artist: ArtistRef
    tag: str
    count: float
    source: str


class PlayEntry(PlayRecord, frozen=True, gc=False):
    """One play. A `listener` of None stands for the one named by `--listener`."""

    listener: str | None = None
    needs_known_artist: bool = False  # it is skipped unless the catalogue has its artist


class PlayCountEntry(Struct, frozen=True, gc=False):
    """Undated plays, which add up within one import. `listener` is as in `PlayEntry`."""

    artist: Credit
    plays: float
    source: str
    listener: str | None = None


class PlayCountBlock(Struct, frozen=True):
    """The `PlayCountEntry` values of many rows, as parallel lists. None of the rows is skipped."""

    artists: list[Credit]
    plays: list[int]
    source: str
    listeners: list[str] | None


class TaggingEntry(Struct, frozen=True):
    """One listener's application of `tag` to an artist."""

    listener: str
    artist_id: str
    tag: str


class FriendEntry(Struct, frozen=True):
    """A directed edge: `listener` follows `friend`."""

    listener: str
    friend: str


class ExpertRankEntry(Struct, frozen=True):
    """The 1-based rank of `expert` among the experts on `artist`."""

    expert: str
    artist: ArtistRef
    rank: int


class ExportEntry(Struct, frozen=True):
    """A whole catalogue export, whose `stream` has not been read yet."""

    stream: TextStream


class SkippedRow(Struct, frozen=True):
    """A valid row that is deliberately not imported. `kind` is a plural: "private plays"."""

    kind: str


class RejectedRow(Struct, frozen=True):
    """An invalid row, which is reported and saved under `set-aside/`."""

    error_message: str


StorableEntry = (
    ArtistRecord
    | HomonymRecord
    | TagCountEntry
    | PlayEntry
    | PlayCountEntry
    | PlayCountBlock
    | TaggingEntry
    | FriendEntry
    | ExpertRankEntry
    | ExportEntry
)
Entry = StorableEntry | SkippedRow | RejectedRow
Entries = Iterator[tuple[InputRow, Entry]]


def convert_rows(
    rows: Iterable[InputRow], convert: Callable[[Any], Entry | list[Entry]]
) -> Entries:
    """Yield each row with each entry from `convert(row.fields)`.

    An `InvalidError` from `convert` gives a `RejectedRow`.
    """
    for row in rows:
        try:
            converted = RejectedRow(row.error_message) if row.error_message else convert(row.fields)
        except InvalidError as error:
            converted = RejectedRow(str(error))
        except AmbiguousValueError as error:
            raise AmbiguousValueError(f"Line {row.line}: {error}") from None
        if isinstance(converted, list):
            for entry in converted:
                yield row, entry
        else:
            yield row, converted


def number_repeated_plays(entries: Entries) -> Entries:
    """Set the `repeat_number` of distinct plays of one track that have one timestamp.

    Records are distinct plays if their durations differ, or if the timestamp is a whole minute or
    day and both plays fit into it. Other equal records are left to be found as duplicates.
    """
    first: PlayEntry | None = None  # of the plays at the current timestamp
    durations_by_track: dict[int, list[int]] = {}
    day_counts: dict[int, int] = {}  # the rows of a table that is dated by the day may be unsorted
    for row, entry in entries:
        if isinstance(entry, PlayEntry):
            number = 1
            if entry.timestamp % DAY_SECONDS == 0 and not entry.duration:
                key = _hash_play(entry)
                number = day_counts[key] = day_counts.get(key, 0) + 1
            elif first is None or entry.timestamp != first.timestamp:
                first, durations_by_track = entry, {}
            else:
                durations_by_track = durations_by_track or {_hash_play(first): [first.duration]}
                durations = durations_by_track.setdefault(_hash_play(entry), [])
                fits_in_minute = entry.timestamp % 60 == 0 and entry.duration < 60
                if fits_in_minute or entry.duration not in durations:
                    durations.append(entry.duration)
                    number = len(durations)
                else:
                    number = durations.index(entry.duration) + 1
            if number > 1:
                entry = structs.replace(entry, repeat_number=number)
        yield row, entry


def _hash_play(entry: PlayEntry) -> int:
    """Return a hash of the play's listener, time, artist and title that ignores their spelling."""
    artist, track = make_word_key(entry.artists[0].name), hash_track(entry.track, 1)
    return hash((entry.listener, entry.timestamp, artist, track))
