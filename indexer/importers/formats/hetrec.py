"""The HetRec 2011 Last.fm data set, as a zip or a directory: the only multi-file format."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from pathlib import PurePosixPath

from tagaura.domain.artist import ArtistRecord
from tagaura.domain.credits import Credit
from tagaura.errors import InvalidError
from tagaura.parsing import values
from tagaura.parsing.delimited import iter_unquoted_rows
from tagaura.parsing.text_stream import InputRow

from ..archives import InputContainer
from ..entries import (
    Entries,
    Entry,
    FriendEntry,
    PlayCountEntry,
    SkippedRow,
    TaggingEntry,
    convert_rows,
)

NAME = "HetRec"
SOURCE = "hetrec"

#: For each member, its leading columns (in lower case) and their field names in this module.
_COLUMNS_BY_FILE = {
    "artists.dat": {"id": "artist", "name": "name"},
    "tags.dat": {"tagid": "tag", "tagvalue": "name"},
    "user_artists.dat": {"userid": "listener", "artistid": "artist", "weight": "plays"},
    "user_taggedartists.dat": {"userid": "listener", "artistid": "artist", "tagid": "tag"},
    "user_friends.dat": {"userid": "listener", "friendid": "friend"},
}
#: As published. The other members are UTF-8.
_ENCODINGS = {"tags.dat": "latin-1"}
_UNKNOWN_ARTIST_TAGGING = SkippedRow("tags on artists that the data set does not list")


def read_entries(container: InputContainer) -> Entries | None:
    """Return entries if `container` has two or more HetRec files. All five are then required."""
    members = {PurePosixPath(member).name: member for member in container.members}
    missing = [file for file in _COLUMNS_BY_FILE if file not in members]
    if len(missing) >= len(_COLUMNS_BY_FILE) - 1:
        return None
    if missing:
        raise InvalidError(f"The HetRec data set lacks {', '.join(missing)}")
    return _iter_entries(container, members)


def _iter_entries(container: InputContainer, members: dict[str, str]) -> Entries:
    """Yield each member's entries, artists and tags first. `members` maps file names to paths."""
    artist_ids: set[str] = set()
    tag_by_id: dict[str, str] = {}

    def parse_artist(row: dict[str, str]) -> Entry:
        name = values.parse_text(row["name"], "artist")
        artist_ids.add(artist_id := _parse_id(row["artist"]))
        return ArtistRecord(id=artist_id, name=name, source=SOURCE)

    def register_tag(row: dict[str, str]) -> list[Entry]:
        tag_by_id[row["tag"]] = values.parse_text(row["name"], "tag")
        return []

    def parse_play_count(row: dict[str, str]) -> Entry:
        plays = values.parse_number(row["plays"], "play count", require_integer=True)
        return PlayCountEntry(
            Credit(_parse_id(row["artist"])), plays, SOURCE, _parse_id(row["listener"])
        )

    def parse_tagging(row: dict[str, str]) -> Entry:
        if row["tag"] not in tag_by_id:
            raise InvalidError(f"tags.dat has no tag {row['tag'][:40]!r}")
        if (artist_id := _parse_id(row["artist"])) not in artist_ids:
            return _UNKNOWN_ARTIST_TAGGING
        return TaggingEntry(_parse_id(row["listener"]), artist_id, tag_by_id[row["tag"]])

    def parse_friend(row: dict[str, str]) -> Entry:
        return FriendEntry(_parse_id(row["listener"]), _parse_id(row["friend"]))

    for file, convert in zip(
        _COLUMNS_BY_FILE,
        (parse_artist, register_tag, parse_play_count, parse_tagging, parse_friend),
        strict=True,
    ):
        yield from convert_rows(_iter_member_rows(container, members[file], file), convert)


def _iter_member_rows(container: InputContainer, member: str, file: str) -> Iterator[InputRow]:
    """Yield the rows of the HetRec file called `file`, after validating its header."""
    with container.open_member(member, _ENCODINGS.get(file)) as stream:
        header, columns = "".join(stream.sample_lines[:1]).lower().split(), _COLUMNS_BY_FILE[file]
        if header[: len(columns)] != list(columns):
            raise InvalidError(f"{file} does not start with the columns {', '.join(columns)}")
        names = [columns.get(column, column) for column in header]
        yield from iter_unquoted_rows(stream, "\t", *names, start=1)


@lru_cache(1 << 15)
def _parse_id(number: str) -> str:
    """Return the id `hetrec:<number>` of an artist or a listener."""
    return f"{SOURCE}:{int(values.parse_number(number, 'id', require_integer=True))}"
