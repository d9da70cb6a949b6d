"""The embedded `Index`: a generation's arrays, mapped into memory."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path

import msgspec
import numpy as np

from tagaura.core.arrays import Array, find_sorted
from tagaura.core.caching import BatchCache
from tagaura.domain.artist import Artist
from tagaura.errors import DamagedError
from tagaura.index.array_file import ArrayFile, read_array_file
from tagaura.index.manifest import MANIFEST_FILE_NAME, read_manifest
from tagaura.index.protocol import Card, Manifest
from tagaura.index.records import decode_artist, decode_summary
from tagaura.index.vocabulary import ByteStringArray, hash_key, hash_keys, split_term
from tagaura.scoring import kernel
from tagaura.scoring.fields import TOPICS
from tagaura.scoring.pruning import UpperBounds
from tagaura.scoring.sparse_ops import select_rows, select_top_k_positive, sum_vectors_dense
from tagaura.scoring.top_k_search import Postings
from tagaura.scoring.types import ArtistAttribute, Filter, Query, SparseVectors

ARRAYS_FILE_NAME = "arrays.pack"
#: The capacity of a generation's cache of decoded artist summaries.
_MAX_CACHED_SUMMARIES = 50_000
#: Up to this many keys, a binary search in Python costs less than the overhead of numpy's calls.
_MAX_BISECTED_KEYS = 12


class Generation:
    """An `Index` over named arrays, which also include those of the listener model.

    `records` gives the MessagePack artist records of each record file, by file number.
    """

    def __init__(
        self,
        manifest: Manifest,
        arrays: Mapping[str, Array],
        records: Sequence[ByteStringArray] | Callable[[int], ByteStringArray],
    ) -> None:
        self.manifest, self.arrays = manifest, arrays
        bounds = UpperBounds(*(arrays[f"bounds.{part}"] for part in UpperBounds._fields))
        self.postings = Postings(
            SparseVectors.from_arrays(arrays, "forward"),
            SparseVectors.from_arrays(arrays, "inverted"),
            arrays["traits"],
            int(bounds.stops.max(initial=0)),
            bounds,
        )
        self._get_records = records if callable(records) else records.__getitem__
        self._summary_cache = BatchCache[int, Card](_MAX_CACHED_SUMMARIES)
        self._texts = ByteStringArray.from_arrays(arrays, "texts")
        self._hashes = arrays["hashes"].data

    @classmethod
    def open(cls, path: Path, *, verify: bool = False) -> Generation:
        """Open the generation in the directory `path`, or raise `DamagedError`.

        Every file is opened now, so the result stays usable after the directory is deleted.
        `verify` also compares every checksum.
        """
        manifest = read_manifest(path)
        record_files = [ArrayFile(f"{path}/{name}") for name in manifest.record_packs]
        for record_file in record_files if verify else ():
            record_file.map_arrays(verify=True)
        records = cache(
            lambda number: ByteStringArray.from_arrays(record_files[number].map_arrays(), "records")
        )
        arrays = read_array_file(path / ARRAYS_FILE_NAME, verify=verify)
        if arrays[MANIFEST_FILE_NAME].tobytes() != msgspec.json.encode(manifest):
            raise DamagedError(
                path / MANIFEST_FILE_NAME, f"it differs from the copy in {ARRAYS_FILE_NAME}"
            )
        return cls(manifest, arrays, records)

    def search_top_k(self, query: Query, row_filter: Filter, k: int) -> tuple[Array, Array]:
        return kernel.search_top_k(self.postings, query, row_filter, min(k, self.manifest.artists))

    def search_top_k_batch(
        self,
        seed_rows: Array,
        field_weights: Array,
        decay_rates: Mapping[ArtistAttribute, float] | None,
        row_filter: Filter,
        k: int,
    ) -> tuple[Array, Array]:
        return kernel.search_top_k_batch(
            self.postings, seed_rows, field_weights, decay_rates, row_filter, k
        )

    def select_top_k(self, rows: Array, scores: Array, row_filter: Filter, k: int) -> Array:
        keep_mask = self.compute_keep_mask(row_filter)
        return select_top_k_positive(scores * keep_mask.take(rows), k)

    def compute_keep_mask(self, row_filter: Filter) -> Array:
        return kernel.compute_keep_mask(self.postings, row_filter)

    def count_rows(self, row_filter: Filter) -> int:
        return int(np.count_nonzero(self.compute_keep_mask(row_filter)))

    def compute_all_scores(self, query: Query) -> Array:
        if query.prior or query.distance_decay or query.factors:
            return kernel.compute_all_scores(self.postings, query, Filter())
        postings = select_rows(self.postings.inverted, query.terms)
        return sum_vectors_dense(postings, query.weights, self.manifest.artists)

    def get_arrays(self, prefix: str) -> Mapping[str, Array]:
        names = (name for name in self.arrays if name.startswith(prefix))
        return {name.removeprefix(prefix): self.arrays[name] for name in names}

    def compute_rank(self, query: Query, row_filter: Filter, row: int) -> int | None:
        scores = kernel.compute_all_scores(self.postings, query, row_filter)
        better_count = np.count_nonzero(scores[:row] >= scores[row])
        better_count += np.count_nonzero(scores[row:] > scores[row])
        return int(better_count) + 1 if scores[row] > 0 else None

    def find_similar_topics(self, term: int, k: int) -> tuple[Array, Array]:
        # A tag is a unit vector over artists, so its cosines with all tags are the weighted sum of
        # its artists' tag vectors.
        start, stop = self.manifest.fields[TOPICS]
        rows, weights = self.postings.inverted.get_vector(term)
        tags = select_rows(SparseVectors.from_arrays(self.arrays, TOPICS), rows)
        cosines = sum_vectors_dense(tags, weights.astype(np.float64), stop - start)
        cosines[term - start] = 0
        nearest = select_top_k_positive(cosines, k)
        return nearest + start, cosines[nearest]

    def get_vectors(self, rows: Array) -> SparseVectors:
        return select_rows(self.postings.forward, rows)

    def get_attributes(self, rows: Array) -> Array:
        return self.postings.attributes.take(rows, axis=1)

    def get_artist_summaries(self, rows: Array) -> list[Card]:
        return self._summary_cache.get_many(rows.tolist(), self._read_summaries)

    def get_artists(self, rows: Array) -> list[Artist]:
        return list(map(decode_artist, self._iter_record_bytes(rows)))

    def find_terms(self, field: str, keys: Sequence[str]) -> Array:
        start, stop = self.manifest.fields.get(field, (0, 0))
        if len(keys) <= _MAX_BISECTED_KEYS:
            hashes, terms = self._hashes, []
            for key_hash in map(hash_key, keys):
                term = bisect_left(hashes, key_hash, start, stop)
                terms.append(term if term < stop and hashes[term] == key_hash else -1)
            return np.array(terms, np.int32)
        indices = find_sorted(self.arrays["hashes"][start:stop], hash_keys(keys))
        indices[indices >= 0] += start
        return indices.astype(np.int32)

    def get_postings(self, terms: Array) -> list[Array]:
        starts, stops, rows, _ = self.postings.inverted
        return [rows[starts[term] : stops[term]] for term in terms.tolist()]

    def get_document_frequencies(self, terms: Array) -> Array:
        counts: Array = self.postings.inverted.stops[terms] - self.postings.inverted.starts[terms]
        return counts

    def get_term_texts(self, terms: Array) -> list[tuple[str, str]]:
        return [split_term(str(self._texts[term], "utf-8")) for term in terms.tolist()]

    def get_concept_hashes(self, terms: Array) -> Array:
        return self.arrays["concepts"].take(terms)

    def _read_summaries(self, rows: Array | list[int]) -> list[Card]:
        return list(map(decode_summary, self._iter_record_bytes(rows)))

    def _iter_record_bytes(self, rows: Array | list[int]) -> Iterator[memoryview]:
        """Yield the MessagePack record of each artist in `rows`."""
        file_numbers, positions = self.arrays["record_places"].take(rows, axis=0).T.tolist()
        return map(ByteStringArray.__getitem__, map(self._get_records, file_numbers), positions)
