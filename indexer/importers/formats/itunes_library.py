"""The XML library of iTunes and of Apple's Music app: a property list with a count per track."""

from __future__ import annotations

import re
from collections.abc import Iterator

from tagaura.errors import InvalidError
from tagaura.parsing import values
from tagaura.parsing.text_stream import InputRow, TextStream

from ..entries import Entries, Entry, PlayCountEntry, SkippedRow, convert_rows

NAME = "an iTunes library"
SOURCE = "itunes"

_NON_MUSIC_KEYS = ("Podcast", "Movie", "TV Show", "Audiobook", "iTunesU")
_READ_KEYS = {"Artist", "Album Artist", "Play Count", "Kind", *_NON_MUSIC_KEYS}
_NON_MUSIC_KIND = re.compile(r"audio ?book|audible", re.IGNORECASE)


def read_entries(stream: TextStream) -> Entries | None:
    """Return play counts if the sample is a property list with the key `Tracks`."""
    if "<plist" not in stream.sample[:2000] or not re.search(r">\s*Tracks\s*<", stream.sample):
        return None
    return convert_rows(_iter_track_rows(stream), _parse_play_count)


def _iter_track_rows(stream: TextStream) -> Iterator[InputRow]:
    """Yield each track's values, and free its elements. `plistlib` would load the whole file."""
    from lxml import etree

    elements = etree.iterparse(
        stream.bytes, tag="dict", encoding=stream.options.encoding, resolve_entities=False
    )
    try:
        for _, element in elements:
            parent, children = element.getparent(), element.findall("*")
            # A playlist's tracks are in an array, and have only an id.
            if [ancestor.tag for ancestor in element.iterancestors()][:2] == ["dict", "dict"]:
                fields = {
                    name: value.tag if value.tag in ("true", "false") else value.text or ""
                    for key, value in zip(children[::2], children[1::2], strict=False)
                    if (name := " ".join((key.text or "").split())) in _READ_KEYS
                }
                yield InputRow(stream.name, element.sourceline, fields)
            element.clear()
            while parent is not None and element.getprevious() is not None:
                del parent[0]
    except etree.XMLSyntaxError as error:
        raise InvalidError(
            f"The XML is truncated or invalid at line {error.lineno}. If it is not UTF-8, give "
            "--encoding"
        ) from None


def _parse_play_count(track: dict[str, str]) -> Entry:
    if "true" in map(track.get, _NON_MUSIC_KEYS) or _NON_MUSIC_KIND.search(track.get("Kind", "")):
        return SkippedRow("podcasts, audiobooks and films")
    plays = values.parse_number(
        track.get("Play Count", "").strip() or 0, "play count", require_integer=True
    )
    if not plays:
        return SkippedRow("tracks that were never played")
    if not (artist := track.get("Artist") or track.get("Album Artist")):
        return SkippedRow("tracks without an artist")
    return PlayCountEntry(values.parse_credit(artist), plays, SOURCE)
