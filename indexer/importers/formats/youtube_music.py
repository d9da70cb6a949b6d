"""`watch-history.json` of Google Takeout, in which YouTube Music's plays are mixed with videos."""

from __future__ import annotations

import re
from typing import Any

from tagaura.parsing import values
from tagaura.parsing.text_stream import TextStream

from ..entries import Entries, Entry, PlayEntry, SkippedRow, convert_rows
from ..json_stream import get_nested, has_keys, iter_json_rows, select_keys

NAME = "a YouTube Music history"
SOURCE = "youtube"

#: Takeout puts a verb in the account's language around each title.
_ACTIVITY_VERB = re.compile(
    r"^(?:Watched|Has visto|Vous avez regardé|Hai guardato|Assistiu a|Obejrzano:)\s"
    r"|\s(?:angesehen|bekeken|を視聴しました)$"
)
#: The channel of releases whose artist has no channel.
_NO_ARTIST_CHANNEL = re.compile(r"(Release|Various Artists) - \w+|Music Library Uploads")


def read_entries(stream: TextStream) -> Entries | None:
    """Return plays if the sample is Takeout's activity JSON, with a video's URL."""
    if not (has_keys(stream, "header", "titleUrl", "time") and "/watch?v" in stream.sample):
        return None
    rows = iter_json_rows(stream, _extract_fields)
    return convert_rows(rows, lambda row: _parse_play(row, stream.options.date_order))


def _extract_fields(activity: Any) -> dict[str, Any]:
    """Return the title, channel and time of a play in YouTube Music, and nothing of a video."""
    fields = select_keys(activity, "header", "title", "time", "subtitles", "details")
    if str(fields.get("header")).lower().split() != ["youtube", "music"] or fields.get("details"):
        return {}  # `details` marks an advertisement
    subtitles = fields.get("subtitles")
    channel = subtitles[0] if isinstance(subtitles, list) and subtitles else subtitles
    return select_keys(fields, "title", "time") | {"channel": get_nested(channel, "name")}


def _parse_play(row: dict[str, Any], date_order: str | None) -> Entry:
    if not row:
        return SkippedRow("videos and advertisements")
    if not row["channel"] or _NO_ARTIST_CHANNEL.fullmatch(str(row["channel"])):
        return SkippedRow("removed tracks and other rows without an artist")
    return PlayEntry(
        (values.parse_credit(row["channel"]),),
        values.parse_timestamp(row.get("time"), order=date_order),
        _ACTIVITY_VERB.sub("", str(row.get("title") or ""), count=1),
        SOURCE,
    )
