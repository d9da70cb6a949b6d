"""Stage 1: the population, from the first member of ListenBrainz's statistics dump."""

from __future__ import annotations

from array import array
from collections import defaultdict
from itertools import count
from typing import Annotated

import msgspec
import numpy as np
from msgspec import Meta, Struct
from scipy import sparse

from tagaura.domain.artist import MAX_COUNT
from tagaura.domain.artist_names import MBID_PATTERN

from ..crawlers.musicbrainz_json import PLACEHOLDER_MBIDS
from ..population import write_population
from .context import StageContext
from .member_reader import MemberReader, RejectedDumpError


class _ArtistStatistic(Struct, gc=False):
    listen_count: Annotated[int, Meta(ge=0, le=MAX_COUNT)]
    artist_mbid: str | None = None  # null if ListenBrainz did not match the name


class _ListenerStatistics(Struct, gc=False):
    data: list[_ArtistStatistic]


def import_population(context: StageContext, member: MemberReader, mbids: set[str]) -> str:
    """Replace the population with the member's play counts by MBID, and return a summary.

    Neither user ids nor unmatched names are stored. `mbids` is unused: every artist is kept.
    """
    column_by_mbid: dict[str, int] = defaultdict(count().__next__)
    offsets, columns, plays = array("i", [0]), array("i"), array("f")
    for listener in member.decode_lines(msgspec.json.Decoder(_ListenerStatistics).decode):
        entries = [entry for entry in listener.data if entry.artist_mbid and entry.listen_count]
        if entries:
            columns.fromlist([column_by_mbid[entry.artist_mbid or ""] for entry in entries])
            plays.fromlist([entry.listen_count for entry in entries])
            offsets.append(len(columns))
    valid_mbids = [mbid for mbid in column_by_mbid if _is_artist_mbid(mbid)]
    if not valid_mbids:
        raise RejectedDumpError("no listener has an artist with an MBID")
    context.report_progress("Storing the population", 0, None)
    matrix = sparse.csr_array(
        (np.asarray(plays), np.asarray(columns), np.asarray(offsets)),
        (len(offsets) - 1, len(column_by_mbid)),
    )[:, [column_by_mbid[mbid] for mbid in valid_mbids]]
    del plays, columns
    write_population(context.settings.data_directory, valid_mbids, matrix)
    return f"{matrix.shape[0]:,} listeners of {len(valid_mbids):,} artists"


def _is_artist_mbid(text: str) -> bool:
    """Return whether `text` is a lower-case MBID other than a placeholder's."""
    is_mbid = MBID_PATTERN.fullmatch(text) and text == text.lower()
    return bool(is_mbid) and text not in PLACEHOLDER_MBIDS
