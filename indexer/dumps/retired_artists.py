"""Following MusicBrainz's merges and removals, of which its JSON dump has no record.

An MBID is *retired* when a complete dump no longer has it. A merge in MusicBrainz moves the
artist's URLs, relations and tags to the surviving artist, and usually adds its name as an alias.
Those values identify the successor.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection

from tagaura.catalogue.artists import (
    delete_artist_rows,
    get_canonical_key,
    merge_artists,
    read_artists,
    read_stored_artists,
)
from tagaura.catalogue.database import Catalogue
from tagaura.catalogue.source_merge import StoredArtist, merge_sources
from tagaura.domain.artist import Artist
from tagaura.domain.artist_names import ArtistRef, make_external_lookup_key, make_name_key
from tagaura.domain.external_ids import select_resolvable_ids

from ..crawlers import wikidata
from ..crawlers.artist_join import has_given_id
from ..crawlers.musicbrainz_json import SOURCE
from ..crawlers.repository import find_artists_by_lookup_key, find_homonyms, find_keys_by_alias
from . import albums, repository, wikipedia

#: A dump that lacks more of the stored artists than both of these is taken to be incomplete.
MAX_RETIRED_SHARE, MAX_RETIRED_COUNT = 0.05, 10

_DOWNLOADED_SOURCES = (SOURCE, albums.SOURCE, wikidata.SOURCE, wikipedia.SOURCE)


def retire_missing_artists(
    catalogue: Catalogue, dump_mbids: Collection[str], listened_mbids: Collection[str]
) -> str:
    """Merge or remove the downloaded artists that are not in `dump_mbids`.

    An artist without a successor stays if it is in `listened_mbids`, or if the catalogue has
    anything of it that did not come from the download. Return a suffix for the stage's summary.
    """
    key_by_mbid = repository.read_downloaded_artist_keys(catalogue.db, SOURCE)
    keys = [key for mbid, key in key_by_mbid.items() if mbid not in dump_mbids]
    if len(keys) > max(MAX_RETIRED_SHARE * len(key_by_mbid), MAX_RETIRED_COUNT):
        return f"; {len(keys):,} stored artists are not in the dump, which is too many to remove"
    if not keys:
        return ""
    retired = {key: _read_musicbrainz_values(catalogue, key) for key in keys}
    keys_by_alias = find_keys_by_alias(catalogue, SOURCE, [a.name for a in retired.values()])
    outcomes: Counter[str] = Counter()
    for key, artist in retired.items():
        with catalogue.write_transaction():
            alias_keys = sorted(keys_by_alias[make_name_key(artist.name)])
            candidates = [
                other
                for other in _find_candidates(catalogue, artist, alias_keys)
                if any(mbid in dump_mbids for mbid in (other.mbid, *other.other_mbids))
            ]
            if successor := _select_successor(artist, candidates):
                _merge_with_successor(catalogue, key, successor)
                ref = ArtistRef(artist.name, str(artist.mbid))
                repository.retire_mbid(catalogue.db, key, ref, _DOWNLOADED_SOURCES)
                outcomes["merged into another"] += 1
            elif artist.mbid in listened_mbids or _has_user_data(catalogue, key):
                outcomes["kept"] += 1
            else:
                delete_artist_rows(catalogue.db, key)
                outcomes["removed"] += 1
    counts = ", ".join(f"{count:,} {outcome}" for outcome, count in sorted(outcomes.items()))
    return f"; {len(keys):,} no longer in MusicBrainz ({counts})"


def _read_musicbrainz_values(catalogue: Catalogue, key: int) -> Artist:
    """Return what MusicBrainz last said of the row `key`, which may be a merged duplicate."""
    stored = _read_merge_group(catalogue, key)
    patches = [row for row in stored.source_patches if row[:2] == (key, SOURCE)]
    return merge_sources(StoredArtist(key, stored.local_ids, patches, [], []))


def _read_merge_group(catalogue: Catalogue, key: int) -> StoredArtist:
    (stored,) = read_stored_artists(catalogue.db, [get_canonical_key(catalogue.db, key)])
    return stored


def _find_candidates(catalogue: Catalogue, artist: Artist, alias_keys: list[int]) -> list[Artist]:
    """Return the artists that have the name of `artist` as a name or alias, or one of its ids."""
    candidates = [*find_homonyms(catalogue, artist.name), *read_artists(catalogue, alias_keys)]
    for external_id in select_resolvable_ids(artist.external_ids):
        candidates += find_artists_by_lookup_key(catalogue, make_external_lookup_key(external_id))
    return list({candidate.key: candidate for candidate in candidates}.values())


def _select_successor(artist: Artist, candidates: list[Artist]) -> Artist | None:
    """Return the only candidate with the strongest evidence of a merge, or None."""

    def score_evidence(other: Artist) -> tuple[bool, bool, bool]:
        has_name = make_name_key(artist.name) in map(make_name_key, (other.name, *other.aliases))
        has_same_url = not artist.external_ids.items().isdisjoint(other.external_ids.items())
        has_all_values = (
            bool(artist.tags or artist.links)
            and artist.tags.keys() <= other.tags.keys()
            and set(artist.links) <= set(other.links)
        )
        return has_same_url, has_name and has_same_url, has_name and has_all_values

    scores = list(map(score_evidence, candidates))
    best_score = max(scores, default=(False, False, False))
    is_clear = any(best_score) and scores.count(best_score) == 1
    return candidates[scores.index(best_score)] if is_clear else None


def _merge_with_successor(catalogue: Catalogue, key: int, successor: Artist) -> None:
    """Merge two artists. The one with a given id, or else with user data, stays canonical."""
    artist = merge_sources(_read_merge_group(catalogue, key))
    if artist.key != successor.key:
        canonical, duplicate = sorted(
            (successor, artist),
            key=lambda entry: (not has_given_id(entry), not _has_user_data(catalogue, entry.key)),
        )
        merge_artists(catalogue, canonical.id, duplicate.id)


def _has_user_data(catalogue: Catalogue, key: int) -> bool:
    """Return whether the operator has merged, edited, imported or crawled the artist `key`.

    Private listeners' data is not consulted, since it must not change a public response.
    """
    stored = _read_merge_group(catalogue, key)
    return bool(
        len(stored.local_ids) > 1
        or stored.blocked_tags
        or any(source not in _DOWNLOADED_SOURCES for _, source, _ in stored.source_patches)
    )
