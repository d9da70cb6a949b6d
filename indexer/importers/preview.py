"""Summarising one listener's history without keeping it: an import into a temporary catalogue."""

from __future__ import annotations

import os
import tempfile
from contextlib import closing
from pathlib import Path
from typing import Any

from msgspec import Struct

from tagaura.catalogue.database import Catalogue
from tagaura.catalogue.play_counts import find_listener, read_listens
from tagaura.core.data_directory import DataDirectory
from tagaura.core.settings import Settings
from tagaura.index.manifest import find_serving_generation
from tagaura.parsing.text_stream import replace_surrogates
from tagaura.schemas.histories import PlayedArtist, RowCounts

from .catalogue_writer import import_files
from .file_reader import RowProblem

_LISTENER = "preview"


class ImportPreview(Struct, frozen=True):
    """The result of `tagaura import --preview`. `artists` is the top of `artists_total`."""

    file: str
    formats: list[str]
    columns: dict[str, str]
    plays: float
    artists_total: int
    artists: list[PlayedArtist]
    rows: RowCounts
    skipped: dict[str, int]
    set_aside: int
    problems: list[RowProblem]


def preview_history(
    settings: Settings, path: str | os.PathLike[str], *, limit: int | None = None, **options: Any
) -> ImportPreview:
    """Return a history's `limit` most played artists. `options` are those of `import_files`.

    Names are resolved in the serving index. Without one, they are only grouped by their words.
    """
    with (
        tempfile.TemporaryDirectory(prefix="tagaura-") as directory,
        closing(Catalogue(DataDirectory(Path(directory)))) as catalogue,
    ):
        (result,) = import_files(
            catalogue,
            [path],
            listener=_LISTENER,
            is_own_history=True,
            artist_directory=settings.data_directory,
            **options,
        )
        artists, rows = _read_artists(settings, catalogue, result.batch, result.rows)
    return ImportPreview(
        file=replace_surrogates(Path(path).name),
        formats=result.formats,
        columns=result.columns,
        plays=sum(artist.plays for artist in artists),
        artists_total=len(artists),
        artists=artists[:limit],
        rows=rows,
        skipped=result.skipped,
        set_aside=result.set_aside,
        problems=result.problems,
    )


def _read_artists(
    settings: Settings, catalogue: Catalogue, batch: int, rows: RowCounts
) -> tuple[list[PlayedArtist], RowCounts]:
    """Return the previewed listener's artists, the most played first, and the corrected `rows`."""
    if (key := find_listener(catalogue.db, _LISTENER)) is None:
        return [], rows
    if find_serving_generation(settings.data_directory):
        from tagaura.client import Tagaura
        from tagaura.listeners.play_totals import ResolvedHistory
        from tagaura.listeners.played_artists import list_played_artists

        lookup = Tagaura(settings).get_listener_snapshot()[1].lookup
        history = ResolvedHistory(catalogue.db, key, lookup)
        rows = rows.add_duplicates(history.count_hidden_duplicates(batch, batch))
        return list_played_artists(lookup.index, history), rows
    listens = read_listens(catalogue.db, [key]).get(key, {})
    artists = [PlayedArtist(None, ref.name, ref.mbid or None, listens[ref]) for ref in listens]
    return sorted(artists, key=lambda artist: (-artist.plays, artist.name)), rows
