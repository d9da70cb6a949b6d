"""MusicBrainz's JSON dump of artists: `artist.tar.xz`, or the `mbdump/artist` inside it."""

from __future__ import annotations

from tagaura.errors import InvalidError
from tagaura.parsing.text_stream import OVERLONG_LINE_MARKER, InputRow, TextStream

from ...crawlers.musicbrainz_json import parse_artist, to_artist_record
from ..entries import Entries, RejectedRow, SkippedRow
from ..json_stream import get_first_object_keys, iter_json_items
from ..repository import mark_homonyms
from ..user_columns import reject_user_columns

NAME = "the MusicBrainz artist dump"

#: A line holds every relation of its artist, so it can be very long. A line over this limit is
#: rejected by itself, and the rest of the dump is imported.
MAX_DUMP_LINE_LENGTH = 1 << 27

_PLACEHOLDER = SkippedRow("placeholders such as Various Artists")


def read_entries(stream: TextStream) -> Entries | None:
    """Return artist records if the stream has the dump's member name or its keys."""
    keys = get_first_object_keys(stream)
    if stream.name.endswith("mbdump/artist") or ("sort-name" in keys and "label-code" not in keys):
        return mark_homonyms(_iter_entries(stream, keys))
    return None


def _iter_entries(stream: TextStream, keys: set[str]) -> Entries:
    """Yield an entry per dumped artist, unless one of the first artist's `keys` is a user."""
    reject_user_columns(keys, NAME)
    for line_number, item in iter_json_items(stream, limit=MAX_DUMP_LINE_LENGTH, skip_long=True):
        try:
            if item == OVERLONG_LINE_MARKER:
                raise InvalidError(f"The line is longer than {MAX_DUMP_LINE_LENGTH:,} characters")
            record = to_artist_record(parse_artist(item))
        except InvalidError as error:
            yield InputRow(stream.name, line_number, str(item)[:1000]), RejectedRow(str(error))
        else:
            yield InputRow(stream.name, line_number), record or _PLACEHOLDER
