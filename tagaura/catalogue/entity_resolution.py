"""Entity resolution: matching an artist record to a stored artist.

Rows of pending batches are included, so that two concurrent writers of the same new artist
create a single one.
"""

from __future__ import annotations

import hashlib
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass, field

import msgspec

from tagaura.catalogue.patch_encoding import ArtistPatch
from tagaura.catalogue.text_fields import make_text_field_lookup_key
from tagaura.domain.artist_names import (
    make_external_lookup_key,
    make_id_lookup_key,
    make_mbid_lookup_key,
    make_name_lookup_key,
)
from tagaura.domain.external_ids import (
    MUSICBRAINZ,
    ExternalId,
    parse_external_reference,
    select_resolvable_ids,
)
from tagaura.errors import InvalidError

#: The prefix of the id that is generated for an artist to which no source gives one.
LOCAL_ID_PREFIX = "local:"


@dataclass
class _CandidateArtist:
    key: int
    canonical_key: int
    local_id: str
    patches_by_source: dict[str, ArtistPatch] = field(default_factory=dict)

    def get_values(self, key: str) -> set[str]:
        return {patch[key] for patch in self.patches_by_source.values() if patch.get(key)}

    def get_mbids(self) -> set[str]:
        former = (patch.get("former_mbids") or () for patch in self.patches_by_source.values())
        return self.get_values("mbid").union(*former)

    def has_external_id(self, external_id: ExternalId) -> bool:
        service, identifier = external_id
        if service == MUSICBRAINZ:
            return identifier.lower() in self.get_mbids()
        id_maps = (patch.get("external_ids") or {} for patch in self.patches_by_source.values())
        return any(id_map.get(service) == identifier for id_map in id_maps)


def resolve_patch_target(
    db: sqlite3.Connection, patch: ArtistPatch, *, by_name: bool
) -> tuple[int | None, bool]:
    """Return the key of the artist that `patch` updates, or None, and whether only the name
    matched.

    It tries the id, then the MBIDs, then with `by_name` the name. A local id only addresses its
    artist, and so does a URI or URL in a patch without a name, so they are removed from `patch`.
    """
    artist_id, mbid, name = patch.get("id"), patch.get("mbid"), patch.get("name")
    if artist_id and (key := find_artist_key(db, artist_id)):
        if (artist_id,) in db.execute("SELECT local_id FROM artists WHERE artist = ?", [key]):
            del patch["id"]
        return key, False
    if artist_id and not name and (external_id := parse_external_reference(artist_id)):
        candidates = _find_candidates(db, make_external_lookup_key(external_id))
        if matches := [other for other in candidates if other.has_external_id(external_id)]:
            del patch["id"]
            return _require_single_candidate(matches, f"have the id {artist_id}"), False
    for candidate_mbid in filter(None, [mbid, *(patch.get("former_mbids") or ())]):
        # Two different ids are two artists, even with one MBID.
        matches = [
            candidate
            for candidate in _find_candidates(db, make_mbid_lookup_key(candidate_mbid))
            if candidate_mbid in candidate.get_mbids()
            and not (artist_id and candidate.get_values("id"))
        ]
        if matches:
            return _require_single_candidate(matches, f"have the MBID {candidate_mbid}"), False
    if artist_id or not name or not by_name:
        return None, False
    lookup_key = make_name_lookup_key(name)
    homonyms = [
        c
        for c in _find_candidates(db, lookup_key)
        if lookup_key in map(make_name_lookup_key, c.get_values("name"))
    ]
    matches = [c for c in homonyms if name in c.get_values("name")] or homonyms
    matches = [c for c in matches if not (mbid and c.get_mbids())]
    return (
        (_require_single_candidate(matches, f"are called {name!r}"), True)
        if matches
        else (None, False)
    )


def find_artist_key(db: sqlite3.Connection, artist_id: str) -> int | None:
    """Return the key of the artist that has `artist_id`, which may be a merged duplicate."""
    row = db.execute("SELECT artist FROM handles WHERE handle = ?", [make_id_lookup_key(artist_id)])
    return next((int(key) for (key,) in row), None)


def has_any_lookup_key(db: sqlite3.Connection, lookup_keys: Sequence[str]) -> bool:
    """Return whether an artist may have one of `lookup_keys`. It is faster than reading one."""
    query = f"SELECT 1 FROM handles WHERE handle IN ({','.join('?' * len(lookup_keys))})"
    return db.execute(query, lookup_keys).fetchone() is not None


def create_artist(db: sqlite3.Connection, patch: ArtistPatch) -> int:
    """Insert an artist and return its key. Without an id, it gets a hash of its name and MBID."""
    if not patch.get("name"):
        identifier = patch.get("id") or patch.get("mbid")
        cause = f"no artist has the id {identifier!r}, and a new one" if identifier else "an artist"
        raise InvalidError(f"The name is missing: {cause} needs a name", field="name")
    local_id = ""
    seed = f"{patch['name']}\n{patch.get('mbid') or ''}"
    while "id" not in patch and (not local_id or find_artist_key(db, local_id)):
        local_id = (
            LOCAL_ID_PREFIX + hashlib.blake2b((seed + local_id).encode(), digest_size=6).hexdigest()
        )
    key = db.execute("INSERT INTO artists (local_id) VALUES (?)", [local_id]).lastrowid or 0
    if local_id:
        db.execute("INSERT INTO handles VALUES (?, ?)", [make_id_lookup_key(local_id), key])
    return key


def add_lookup_keys(db: sqlite3.Connection, key: int, patch: ArtistPatch) -> None:
    """Make the ids, MBIDs, name and text fields in `patch` resolve to the artist `key`."""
    mbids = [patch.get("mbid"), *(patch.get("former_mbids") or ())]
    lookup_keys = [make_mbid_lookup_key(mbid) for mbid in mbids if mbid]
    if patch.get("id"):
        lookup_keys.append(make_id_lookup_key(patch["id"]))
    if patch.get("name"):
        lookup_keys.append(make_name_lookup_key(patch["name"]))
    external_ids = select_resolvable_ids(patch.get("external_ids") or {})
    lookup_keys += map(make_external_lookup_key, external_ids)
    lookup_keys += map(make_text_field_lookup_key, patch.get("texts") or ())
    db.executemany(
        "INSERT OR IGNORE INTO handles VALUES (?, ?)",
        [(lookup_key, key) for lookup_key in lookup_keys],
    )


def _find_candidates(db: sqlite3.Connection, lookup_key: str) -> list[_CandidateArtist]:
    """Return the artists under `lookup_key`, each with its current values by source."""
    candidates: dict[int, _CandidateArtist] = {}
    for key, canonical_key, local_id, source, patch in db.execute(
        "SELECT artist, coalesce(merged_into, artist), local_id, source, patch FROM handles "
        "JOIN artists USING (artist) JOIN claims USING (artist) WHERE handle = ? ORDER BY batch",
        [lookup_key],
    ):
        candidate = candidates.setdefault(key, _CandidateArtist(key, canonical_key, local_id))
        candidate.patches_by_source.setdefault(source, {}).update(msgspec.json.decode(patch))
    return list(candidates.values())


def _require_single_candidate(candidates: list[_CandidateArtist], description: str) -> int:
    """Return the lowest key of `candidates`, or raise `InvalidError` if they are distinct."""
    if len({candidate.canonical_key for candidate in candidates}) > 1:
        ids = ", ".join(min(c.get_values("id"), default=c.local_id) for c in candidates[:5])
        raise InvalidError(f"Several artists {description} ({ids}); give the id", field="id")
    return min(candidate.key for candidate in candidates)
