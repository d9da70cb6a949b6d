"""Vocabularies stored as arrays, so that millions of terms are merged and found without a dict.

A term has a *key*, which determines what it matches, and a *label* for display. Its *text* is the
key alone if the two are equal, and otherwise both, separated by a tab.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from xxhash import xxh3_64_intdigest

from tagaura.core.arrays import (
    Array,
    compute_offsets,
    find_sorted,
    group_equal_values,
    make_read_only,
)
from tagaura.scoring.jit import compile_cached


def format_term(key: str, label: str) -> str:
    """Return the text of the term with this `key` and `label`."""
    return key if key == label else f"{key}\t{label}"


def split_term(text: str) -> tuple[str, str]:
    """Return the key and the label in a term's `text`."""
    key, _, label = text.partition("\t")
    return key, label or key


def hash_key(key: str) -> int:
    """Return the 64-bit XXH3 hash of `key`."""
    return xxh3_64_intdigest(key.encode("utf-8", "replace"))


def hash_keys(keys: Iterable[str]) -> Array:
    """Return the hash (uint64) of each key."""
    return np.fromiter(map(hash_key, keys), np.uint64)


@dataclass(frozen=True)
class ByteStringArray:
    """A packed list of byte strings: item i is `data[offsets[i]:offsets[i + 1]]`."""

    data: Array
    offsets: Array

    @classmethod
    def from_bytes(cls, items: Sequence[bytes]) -> ByteStringArray:
        lengths = np.fromiter(map(len, items), np.int64, len(items))
        return cls(np.frombuffer(b"".join(items), np.uint8), compute_offsets(lengths))

    @classmethod
    def from_texts(cls, texts: Iterable[str]) -> ByteStringArray:
        return cls.from_bytes([text.encode(errors="replace") for text in texts])

    @classmethod
    def concatenate(cls, parts: Sequence[ByteStringArray]) -> ByteStringArray:
        """Return the items of all `parts`, in order."""
        parts = [cls.from_bytes([]), *parts]
        lengths = np.concatenate([np.diff(part.offsets) for part in parts])
        return cls(np.concatenate([part.data for part in parts]), compute_offsets(lengths))

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], name: str) -> ByteStringArray:
        """Wrap the arrays that `to_arrays` stored under `name`."""
        return cls(arrays[f"{name}.data"], arrays[f"{name}.offsets"])

    def to_arrays(self, name: str) -> list[tuple[str, Array]]:
        """Return the named arrays that represent this list in an array file."""
        return [(f"{name}.data", self.data), (f"{name}.offsets", self.offsets)]

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, index: int) -> memoryview:
        data, offsets = self._views
        return data[offsets[index] : offsets[index + 1]]

    def __reduce__(self) -> tuple[type[ByteStringArray], tuple[Array, Array]]:
        return ByteStringArray, (self.data, self.offsets)  # `_views` cannot be pickled

    @cached_property
    def _views(self) -> tuple[memoryview, memoryview]:
        """The arrays as memoryviews, which index and slice several times as fast."""
        return self.data.data, self.offsets.data

    def take(self, indices: Array) -> ByteStringArray:
        """Return a copy of the items at `indices`."""
        starts, stops = self.offsets[indices], self.offsets[indices + 1]
        offsets = compute_offsets(stops - starts)
        data = np.empty(offsets[-1], np.uint8)
        _copy_ranges(make_read_only(self.data.view()), starts, offsets, data)
        return ByteStringArray(data, offsets)

    def decode_texts(self) -> list[str]:
        """Return every item decoded as UTF-8."""
        data = self.data.tobytes()
        return [data[start:stop].decode() for start, stop in pairwise(self.offsets.tolist())]


@dataclass(frozen=True)
class Vocabulary:
    """Terms in ascending order of their keys' 64-bit hashes. A term's position is its *column*."""

    hashes: Array
    texts: ByteStringArray

    @classmethod
    def from_texts(cls, texts: Sequence[str]) -> tuple[Vocabulary, Array]:
        """Return the vocabulary of the term `texts`, and each text's column in it."""
        hashes = hash_keys(text.partition("\t")[0] for text in texts)
        return cls.from_hashes(hashes, ByteStringArray.from_texts(texts), None)

    @classmethod
    def merge(
        cls, parts: Sequence[Vocabulary], votes: Array | None = None
    ) -> tuple[Vocabulary, list[Array]]:
        """Return the union of `parts`, and for each part the new columns of its terms."""
        hashes = np.concatenate([np.empty(0, np.uint64), *(part.hashes for part in parts)])
        terms, columns = cls.from_hashes(
            hashes, ByteStringArray.concatenate([part.texts for part in parts]), votes
        )
        return terms, np.split(columns, np.cumsum([len(part) for part in parts]))[:-1]

    @classmethod
    def from_hashes(
        cls, hashes: Array, texts: ByteStringArray, votes: Array | None
    ) -> tuple[Vocabulary, Array]:
        """Deduplicate `texts` by their key `hashes`; return the vocabulary and each text's column.

        Among texts with the same key, the one with the most `votes`, or else the first, is kept.
        """
        order, group_starts, columns = group_equal_values(hashes)
        representatives = order[group_starts]
        if votes is not None and len(group_starts) < len(hashes):
            ranks = order - votes[order].astype(np.int64) * len(hashes)
            representatives = np.minimum.reduceat(ranks, group_starts) % len(hashes)
        return cls(hashes[representatives], texts.take(representatives)), columns

    def __len__(self) -> int:
        return len(self.hashes)

    def take(self, columns: Array) -> Vocabulary:
        """Return the vocabulary of the terms at the ascending `columns`."""
        return Vocabulary(self.hashes[columns], self.texts.take(columns))

    def find(self, hashes: Array) -> Array:
        """Return the column of each key hash, or -1 if it is absent."""
        return find_sorted(self.hashes, hashes)

    def get_keys_and_labels(self) -> list[tuple[str, str]]:
        """Return every term's key and label, in column order."""
        return list(map(split_term, self.texts.decode_texts()))


@compile_cached
def _copy_ranges(data: Array, starts: Array, offsets: Array, output: Array) -> None:
    """Fill each `output[offsets[i]:offsets[i + 1]]` with the bytes of `data` from `starts[i]`."""
    for index in range(len(starts)):
        start, output_start = starts[index], offsets[index]
        length = offsets[index + 1] - output_start
        output[output_start : output_start + length] = data[start : start + length]
