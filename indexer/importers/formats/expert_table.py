"""Expert rankings, `expert,artist,rank`. Rank 1 is the foremost expert on an artist."""

from __future__ import annotations

from tagaura.errors import InvalidError
from tagaura.parsing import values
from tagaura.parsing.table_detection import find_table_by_header
from tagaura.parsing.text_stream import TextStream

from ..entries import Entries, ExpertRankEntry, convert_rows

NAME = "an expert table"


def read_entries(stream: TextStream) -> Entries | None:
    """Return expert ranks if a header names `expert`, `artist` and `rank`."""
    table = find_table_by_header(stream, "expert", "artist", "rank", optional=["mbid"])
    if not table:
        return None
    decimal = table.infer_decimal_mark("rank")

    def convert(row: dict[str, str]) -> ExpertRankEntry:
        artist = values.parse_artist_ref(row["artist"], row.get("mbid"))
        if not (
            rank := values.parse_number(row["rank"], "rank", decimal=decimal, require_integer=True)
        ):
            raise InvalidError("Ranks start at 1")
        return ExpertRankEntry(values.parse_text(row["expert"], "expert"), artist, int(rank))

    return convert_rows(table.iter_rows(), convert)
