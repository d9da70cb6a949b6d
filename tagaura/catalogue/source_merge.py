"""Merging the sources' patches into one artist. It does not access the database."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from tagaura.catalogue.patch_encoding import ArtistPatch, decode_patch
from tagaura.domain.artist import OPERATOR_SOURCE, TAGGERS_SOURCE, Artist, Link

#: For a single-valued field the earliest source here wins. Unlisted sources follow, by name.
SOURCE_PRECEDENCE = (
    OPERATOR_SOURCE,
    "musicbrainz",
    "wikipedia",
    "wikidata",
    "listenbrainz",
    "lastfm",
)
#: A source with fewer tag votes than this for an artist is scaled up only in proportion.
FULL_CONFIDENCE_VOTE_COUNT = 20


class StoredArtist(NamedTuple):
    """An artist's catalogue rows, including those of the artists merged into it."""

    key: int
    local_ids: list[str]
    source_patches: list[tuple[int, str, str | bytes]]  # artist, source, WHOLE_PATCH; by batch
    taggings: list[tuple[int, str]]
    blocked_tags: list[str]


def merge_sources(stored: StoredArtist) -> Artist:
    """Combine the patches by source precedence. The canonical artist's outrank its duplicates'."""
    patches: dict[tuple[int, str], ArtistPatch] = {}
    for member, source, whole_patch in stored.source_patches:
        patches.setdefault((member, source), {}).update(decode_patch(whole_patch))
    values: dict[str, list[Any]] = {}
    sources: dict[str, list[str]] = {}
    listeners: dict[str, int] = {}
    tags: dict[str, Counter[str]] = {}
    for source, patch in _sort_by_precedence(patches, stored.key):
        supplied_keys = sources.setdefault(source, [])
        for key, value in patch.items():
            if value or value == 0:
                values.setdefault(key, []).append(value)
                if key not in supplied_keys:
                    supplied_keys.append(key)
        if patch.get("listeners") is not None:
            listeners[source] = max(listeners.get(source, 0), patch["listeners"])
        if patch.get("tags"):
            tags.setdefault(source, Counter()).update(patch["tags"])
    if stored.taggings:
        tags[TAGGERS_SOURCE] = Counter(tag for _, tag in stored.taggings)
        sources[TAGGERS_SOURCE] = ["tags"]

    def get_first(key: str) -> Any:
        return values[key][0] if key in values else None

    def concatenate(key: str) -> list[Any]:
        return [item for items in values.get(key, ()) for item in items]

    def merge_by_key(key: str) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        for mapping in reversed(values.get(key, ())):
            merged |= mapping
        return merged

    canonical_ids = [
        patch["id"] for (key, _), patch in patches.items() if key == stored.key and patch.get("id")
    ]
    ids = _deduplicate(
        [*(canonical_ids or stored.local_ids[:1]), *values.get("id", ()), *stored.local_ids]
    )
    spellings = _deduplicate([*values.get("name", ids[:1]), *concatenate("aliases")])
    former_mbids = concatenate("former_mbids")
    mbids = sorted(values.get("mbid", ()), key=former_mbids.__contains__)  # current MBIDs first
    mbid = mbids[0] if mbids else None
    return Artist(
        key=stored.key,
        id=ids[0],
        name=spellings[0],
        mbid=mbid,
        other_ids=[other for other in ids[1:] if other],
        other_mbids=[other for other in _deduplicate([*mbids, *former_mbids]) if other != mbid],
        aliases=spellings[1:],
        disambiguation=get_first("disambiguation"),
        listeners=listeners,
        begin=get_first("begin"),
        end=get_first("end"),
        tags=merge_tags(list(tags.values())),
        blocked_tags=stored.blocked_tags,
        taggers=dict(Counter(listener for listener, _ in stored.taggings)),
        wikipedia=get_first("wikipedia"),
        bio=get_first("bio"),
        links=_deduplicate(Link(link["relation"], link["target"]) for link in concatenate("links")),
        sources=sources,
        country=get_first("country"),
        type=get_first("type"),
        gender=get_first("gender"),
        external_ids=merge_by_key("external_ids"),
        image=get_first("image"),
        first_release=get_first("first_release"),
        texts=merge_by_key("texts"),
        metadata=get_first("metadata") or {},
    )


def merge_tags(sources: list[Mapping[str, float]]) -> dict[str, float]:
    """Sum the sources' tag counts, after scaling each source's top count to the largest one.

    One service counts votes and another gives its top tag 100, so raw sums would let one dominate.
    A tag that several sources agree on gains weight. A single source keeps its counts.
    """
    sources = [counts for counts in sources if any(counts.values())]
    max_count = max((max(counts.values()) for counts in sources), default=0)
    merged: dict[str, float] = {}
    for counts in sources:
        confidence = min(1.0, sum(counts.values()) / FULL_CONFIDENCE_VOTE_COUNT)
        scale = max(1.0, confidence * max_count / max(counts.values()))
        for tag, count in counts.items():
            merged[tag] = merged.get(tag, 0) + count * scale
    return merged


def _sort_by_precedence(
    patches: Mapping[tuple[int, str], ArtistPatch], canonical_key: int
) -> list[tuple[str, ArtistPatch]]:
    """Return the source and patch of each (artist key, source), the canonical artist's first."""
    order = sorted(
        (key != canonical_key, _get_source_rank(source), source, key) for key, source in patches
    )
    return [(source, patches[key, source]) for _, _, source, key in order]


def _get_source_rank(source: str) -> int:
    return (
        SOURCE_PRECEDENCE.index(source) if source in SOURCE_PRECEDENCE else len(SOURCE_PRECEDENCE)
    )


def _deduplicate(items: Iterable[Any]) -> list[Any]:
    return list(dict.fromkeys(items))
