"""What the catalogue and the live generation hold, and what needs the operator's attention."""

from __future__ import annotations

from msgspec import Struct

from tagaura.catalogue.database import Catalogue
from tagaura.catalogue.statistics import (
    compute_artist_statistics,
    count_artists_changed_since,
    count_listeners,
)
from tagaura.index.manifest import STARTER_NOTICE
from tagaura.index.protocol import Card, Manifest, summarise_artist
from tagaura.index.text_fields import WORDS_PREFIX
from tagaura.scoring.fields import CLOUD, NAMES, PAPER, TEXT, TOPICS
from tagaura.scoring.types import BANDS


class IndexStatus(Struct, frozen=True):
    """`fields` counts the artists that have each field."""

    generation: str
    created: float
    starter: bool
    artists: int
    tags: int
    fields: dict[str, int]
    with_popularity: int
    with_years: int
    with_mbid: int
    bands: tuple[str, ...]
    notes: list[str]


class Status(Struct, frozen=True):
    """`sources` counts the artists that each source describes."""

    folder: str
    artists: int
    listeners: int
    sources: dict[str, int]
    unindexed_changes: int
    duplicates: list[list[Card]]
    index: IndexStatus | None
    notes: list[str]


def build_index_status(manifest: Manifest) -> IndexStatus:
    first_tag, last_tag = manifest.fields[TOPICS]
    internal_fields = (PAPER, CLOUD, TOPICS, NAMES, TEXT)
    return IndexStatus(
        generation=manifest.name,
        created=manifest.created,
        starter=manifest.starter,
        artists=manifest.artists,
        tags=last_tag - first_tag,
        fields={
            name: manifest.coverage[name]
            for name in manifest.fields
            if name not in internal_fields and not name.startswith(WORDS_PREFIX)
        },
        with_popularity=manifest.coverage["trait.band"],
        with_years=manifest.coverage["trait.begin"],
        with_mbid=manifest.coverage["trait.has_mbid"],
        bands=BANDS,
        notes=[STARTER_NOTICE] if manifest.starter else [],
    )


def build_status(catalogue: Catalogue, manifest: Manifest | None) -> Status:
    """Summarise `catalogue` and the live generation, whose `manifest` is None if there is none."""
    index = build_index_status(manifest) if manifest else None
    indexed_version = manifest.version if manifest and not manifest.starter else 0
    with catalogue.read_transaction():
        statistics = compute_artist_statistics(catalogue, catalogue.get_artists_version())
        listener_count = count_listeners(catalogue)
        unindexed_count = count_artists_changed_since(catalogue, indexed_version)
    notes = list(index.notes) if index else []
    if unindexed_count or not index:
        notes.append("The index is behind the catalogue; `tagaura reindex` brings it up to date.")
    if index and not index.starter and (missing_mbid_count := index.artists - index.with_mbid):
        notes.append(
            f"{missing_mbid_count:,} artists have no MBID, which Jellyfin and Lidarr need; "
            "`tagaura download open` or `tagaura crawl --fill` finds them."
        )
    return Status(
        folder=str(catalogue.data_directory.root),
        artists=statistics.artist_count,
        listeners=listener_count,
        sources=statistics.artist_counts_by_source,
        unindexed_changes=unindexed_count,
        duplicates=[
            [summarise_artist(artist) for artist in group] for group in statistics.duplicate_groups
        ],
        index=index,
        notes=notes,
    )
