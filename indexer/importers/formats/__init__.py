"""Format detection. Each file format is one module, listed in `FORMATS`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Protocol

from tagaura.errors import InvalidError
from tagaura.parsing.text_stream import DECODING_ERROR_MESSAGE, TextStream

from ..archives import InputContainer
from ..entries import Entries
from . import (
    apple_music,
    artist_records,
    artist_tags_2007,
    expert_table,
    exportify,
    friend_table,
    hetrec,
    itunes_library,
    lastfm_360k,
    lastfm_csv,
    lastfm_json,
    lastfm_to_csv,
    lastfmstats,
    listenbrainz,
    listening_table,
    maloja,
    musicbrainz_dump,
    name_list,
    play_table,
    rockbox,
    spotify,
    spotify_library,
    tag_table,
    tagaura_export,
    youtube_music,
)


class FileFormat(Protocol):
    """A format module. `NAME` completes the sentence "Read FILE as ..."."""

    NAME: str

    def read_entries(self, stream: TextStream) -> Entries | None:
        """Return a lazy iterator of entries, or None if the stream's sample is another format."""


#: Tried in order, from the most specific to the most permissive.
FORMATS: tuple[FileFormat, ...] = (
    tagaura_export,
    spotify,
    listenbrainz,
    lastfm_json,
    maloja,
    lastfmstats,
    spotify_library,
    youtube_music,
    itunes_library,
    rockbox,
    musicbrainz_dump,
    artist_records,
    artist_tags_2007,
    lastfm_360k,
    exportify,
    apple_music,
    lastfm_csv,
    expert_table,
    friend_table,
    tag_table,
    listening_table,
    play_table,
    lastfm_to_csv,
    name_list,
)
#: Formats that are stored as public data. One listener's import never reads them.
PUBLIC_FORMATS = (
    tagaura_export,
    musicbrainz_dump,
    artist_records,
    artist_tags_2007,
    lastfm_360k,
    tag_table,
)

#: Data sets that are published with a few undecodable rows. Any other such file is refused.
DAMAGED_DATA_SETS = (artist_tags_2007.NAME, lastfm_360k.NAME)
#: Formats that are recognised by common column names alone.
_GENERIC_FORMATS = (tag_table, listening_table, play_table, lastfm_to_csv)
#: Members of Apple's and Google's exports. Their tables of albums or searches are not plays.
_SERVICE_EXPORT_MEMBER = re.compile(r"/Apple[ _](Music|Media)[ _]|/Takeout/")

_SAVE_AS_CSV = "It is a spreadsheet in another format than .xlsx. Save it as .xlsx or CSV"


def read_container(
    container: InputContainer, *, histories_only: bool
) -> Iterator[tuple[str, str | None, Entries, dict[str, str]]]:
    """Yield `(stream name, format name, entries, used columns)` for each stream in `container`.

    A member in no known format has None as its format name. With `histories_only`, so does a
    member in a public format, and a container that is itself in one raises `InvalidError`.
    """
    if (entries := hetrec.read_entries(container)) is not None:
        if histories_only:
            raise _build_public_format_error(hetrec.NAME)
        yield hetrec.NAME, hetrec.NAME, entries, {}
        return
    if "content.xml" in container.members:
        raise InvalidError(_SAVE_AS_CSV)
    has_known_format = False
    for stream in container.iter_streams():
        file_format, entries = _detect_format(stream)
        if file_format and not (histories_only and file_format in PUBLIC_FORMATS):
            has_known_format = True
            yield stream.name, file_format.NAME, entries, stream.used_columns
        elif stream.is_member:
            yield stream.name, None, iter(()), {}
        elif file_format:
            raise _build_public_format_error(file_format.NAME)
        else:
            raise InvalidError(_explain_unknown_format(stream))
    if not has_known_format:
        expected = "listening history" if histories_only else "file"
        raise InvalidError(f"It holds no {expected} in a known format")


def _detect_format(stream: TextStream) -> tuple[FileFormat | None, Entries]:
    """Return the first of `FORMATS` that accepts the stream's sample, and its entries."""
    is_service_export = stream.is_member and _SERVICE_EXPORT_MEMBER.search(stream.name)
    for file_format in FORMATS:
        if is_service_export and file_format in _GENERIC_FORMATS:
            continue
        if (entries := file_format.read_entries(stream)) is not None:
            return file_format, entries
    return None, iter(())


def _build_public_format_error(format_name: str) -> InvalidError:
    """Return the error for a public format that was given as one listener's history."""
    message = (
        f"It is not a listening history but {format_name}. To add it to the catalogue, where it "
        "is public, run `tagaura import` without --listener"
    )
    if format_name == tag_table.NAME:
        message += ". If it is a history, remove its tag or genre column"
    return InvalidError(message)


def _explain_unknown_format(stream: TextStream) -> str:
    """Return the error message for a stream that no format accepts."""
    if stream.sample_bytes.startswith(b"\xd0\xcf\x11\xe0"):  # OLE2, as in .xls
        return _SAVE_AS_CSV
    if "mdl-typography" in stream.sample and "<html" in stream.sample[:1000]:
        return "It is a Google Takeout page. Export the history again, with JSON as its format"
    if re.fullmatch(r"\s*(\[\s*\])?\s*", stream.sample[:1000]):
        return "It is empty"
    if "\0" in stream.sample:
        return f"It is not a zip or tar archive. {DECODING_ERROR_MESSAGE}"
    return (
        f"The format is not recognised from its start, {stream.sample.strip()[:60]!r}. A table "
        "needs the columns artist,tag,count or listener,artist,plays or artist,date or "
        "listener,friend or expert,artist,rank, and an artist record needs a name"
    )
