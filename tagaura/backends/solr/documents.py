"""The documents of a published collection, and reading them by id.

An artist's document has its row as its id, and is the only kind that is searched. The Solr field
`f3` holds its terms in the generation's field number 3, with `ceil(weight · scale)` as each term's
frequency, and `t2` holds its attribute number 2. Everything else is MessagePack, in three stored
fields called *parts*.
"""

from __future__ import annotations

import threading
from base64 import b64decode
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, TypeVar

import msgspec
import numpy as np
from cachetools import LRUCache
from msgspec import Struct

from tagaura.core.arrays import Array, compute_offsets
from tagaura.errors import UnavailableError
from tagaura.index.protocol import INDEX_FORMAT, Card, Manifest
from tagaura.scoring.types import ArtistAttribute, SparseVectors

from .connection import NoCollectionError, SolrConnection

Part = TypeVar("Part")

MAIN, SEARCHED, RECORD = "main", "searched", "record"
METADATA = RECORD  # the part of the PUBLICATION document that holds CollectionMetadata

PUBLICATION, DIRECTORY = "publication", "directory"
#: The number of consecutive term ids in one `TermBlock` document.
TERM_BLOCK_SIZE = 64

NEAREST_REPLICAS = {"shards.preference": "replica.location:local"}

_MAX_IDS_PER_REQUEST = 1_000
#: The approximate memory of a cached part beyond its encoded size.
_CACHE_ENTRY_OVERHEAD_BYTES = 600


def format_block_id(block: int) -> str:
    return f"b{block}"


def format_neighbours_id(term: int) -> str:
    return f"n{term}"


class CollectionMetadata(Struct, frozen=True):
    """Who published a collection, and when. The format is the same in every version of Tagaura."""

    collection: str
    generation: str
    published: float
    publisher: str  # the random id of the publishing data directory
    catalogue_node: str


class Publication(Struct, frozen=True):
    """The generation's manifest, and the constants that queries on its collection need."""

    manifest: Manifest
    scales: list[float]  # for each field, the factor from weights to term frequencies
    lengths: list[float]  # for each field, the largest L2 norm of an artist's vector


class StoredVector(Struct, frozen=True, array_like=True, gc=False):
    """A sparse vector. As an artist's SEARCHED part, it holds the INVERTED_ONLY fields."""

    terms: bytes  # int32
    weights: bytes  # float32


class SolrArtistDocument(StoredVector, frozen=True):
    """An artist's MAIN part: its forward vector, its attributes and its summary."""

    attributes: bytes  # float32
    summary: Card


class StoredTagNeighbours(Struct, frozen=True, array_like=True, gc=False):
    """A tag's nearest tags, in descending order of cosine."""

    terms: bytes  # int32
    cosines: bytes  # float64


class TermBlock(Struct, frozen=True, array_like=True, gc=False):
    """The data of TERM_BLOCK_SIZE terms. The DIRECTORY document lists each block's first hash."""

    hashes: bytes  # uint64
    concepts: bytes  # uint64
    frequencies: bytes  # int32
    texts: bytes
    text_offsets: bytes  # int32
    postings: bytes  # int32; only the posting lists that are read in bulk
    posting_offsets: bytes  # int32


def read_collection_metadata(
    connection: SolrConnection, collection: str
) -> CollectionMetadata | None:
    """Return the metadata of a collection or an alias, or None if `collection` does not exist."""
    try:
        data = _fetch_parts(connection, collection, [PUBLICATION], METADATA)[PUBLICATION]
    except NoCollectionError:
        return None
    return msgspec.msgpack.decode(data, type=CollectionMetadata)


def read_publication(connection: SolrConnection, metadata: CollectionMetadata) -> Publication:
    """Return a collection's `Publication`; raise `UnavailableError` if its format differs."""
    data = _fetch_parts(connection, metadata.collection, [PUBLICATION], MAIN)[PUBLICATION]
    with suppress(msgspec.DecodeError):
        publication = msgspec.msgpack.decode(data, type=Publication)
        if publication.manifest.format == INDEX_FORMAT:
            return publication
    raise UnavailableError(
        f"Another version of Tagaura published {metadata.collection!r} to Solr; run the same "
        "version on every node, and `tagaura reindex` on the catalogue node."
    )


class DocumentStore:
    """Reads one collection's stored parts, which are immutable, through an LRU cache."""

    def __init__(self, connection: SolrConnection, collection: str) -> None:
        self._connection, self._collection = connection, collection
        self._lock = threading.Lock()
        self._cache: LRUCache[tuple[str, str], tuple[Any, int]] = LRUCache(
            connection.settings.solr_cache_mb << 20, getsizeof=lambda entry: entry[1]
        )

    def read(self, ids: Sequence[str], part_type: type[Part], part: str = MAIN) -> list[Part]:
        """Return the `part` of each document in `ids`, decoded as `part_type`."""
        with self._lock:
            parts = {
                document_id: entry[0]
                for document_id in ids
                if (entry := self._cache.get((part, document_id)))
            }
        missing = [document_id for document_id in dict.fromkeys(ids) if document_id not in parts]
        for start in range(0, len(missing), _MAX_IDS_PER_REQUEST):
            batch_ids = missing[start : start + _MAX_IDS_PER_REQUEST]
            for document_id, data in _fetch_parts(
                self._connection, self._collection, batch_ids, part
            ).items():
                value = parts[document_id] = msgspec.msgpack.decode(data, type=part_type)
                if (size := len(data) + _CACHE_ENTRY_OVERHEAD_BYTES) <= self._cache.maxsize:
                    with self._lock:
                        self._cache[part, document_id] = (value, size)
        return [parts[document_id] for document_id in ids]


def _fetch_parts(
    connection: SolrConnection, collection: str, ids: list[str], part: str
) -> dict[str, bytes]:
    """Fetch the encoded `part` by id, with real-time get, which contacts only the owning shards."""
    parameters = {"ids": ",".join(ids), "fl": f"id,{part}", **NEAREST_REPLICAS}
    documents = connection.post_form(f"{collection}/get", parameters)["response"]["docs"]
    if len(documents) != len(ids):
        raise UnavailableError(f"Solr's collection {collection!r} is missing documents.")
    return {document["id"]: b64decode(document[part]) for document in documents}


def format_document_ids(rows: Array) -> list[str]:
    return list(map(str, rows.tolist()))


def decode_attributes(stored_artists: list[SolrArtistDocument]) -> Array:
    """Return the artists' attributes as float32 of shape (attributes, artists)."""
    values = np.frombuffer(
        b"".join(stored_artist.attributes for stored_artist in stored_artists), np.float32
    )
    return values.reshape(-1, len(ArtistAttribute)).T.copy()


def concatenate_parts(parts: Sequence[Sequence[StoredVector]]) -> SparseVectors:
    """Return each artist's vector, concatenated from its piece in each of `parts`."""
    pieces = [piece for artist_pieces in zip(*parts, strict=True) for piece in artist_pieces]
    offsets = compute_offsets(np.array([len(piece.terms) // 4 for piece in pieces], np.int64))
    return SparseVectors.from_csr(
        offsets[:: len(parts)].copy(),
        np.frombuffer(b"".join(piece.terms for piece in pieces), np.int32),
        np.frombuffer(b"".join(piece.weights for piece in pieces), np.float32),
    )
