"""A bulk writer of Whoosh segments. All use of Whoosh's private interfaces is in this module.

Whoosh's stock writer sorts and encodes one posting at a time. This one inverts the documents with
scipy, computes the term statistics and the hash table with numpy, and inlines each posting list in
its term's entry. The result is in the format of the W3 codec of the pinned Whoosh version, and
stock Whoosh reads it (see docs/whoosh.md).
"""

from __future__ import annotations

import pickle
import shutil
import struct
from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from itertools import pairwise
from pathlib import Path
from typing import Any
from zlib import crc32

import numpy as np
import xxhash
from whoosh import columns, fields, formats
from whoosh.codec.whoosh3 import W3Codec, W3Segment
from whoosh.filedb.filestore import FileStorage
from whoosh.filedb.filetables import HashWriter
from whoosh.index import TOC, clean_files

from tagaura.core.arrays import Array, compute_offsets
from tagaura.index.array_file import write_array_file

from .segment_arrays import build_segment_arrays, invert_documents

INDEX_NAME = "MAIN"
KEY_FIELD = "key"

#: A record of the terms file is this header (key length, value length), the key and the value.
_RECORD_HEADER = struct.Struct("!ii")
#: A key is the field number and the term's UTF-8 text. Each index has one field of terms.
_FIELD_PREFIX = b"\0\0"
#: A value is this struct (`W3TermInfo`) and a pickle of (document numbers, weights, values).
_TERM_INFO = np.dtype(
    [
        ("is_inlined", "u1"),
        ("total_weight", ">f4"),
        ("document_frequency", ">u4"),
        ("length_range", "u1", 2),
        ("max_weight", ">f4"),
        ("min_document", ">u4"),
        ("max_document", ">u4"),
    ]
)
_HASH_SLOT = np.dtype([("hash", ">u4"), ("position", ">i8")])
_HASH_TABLE_COUNT, _CRC32_HASH_TYPE, _HASH_LOAD_FACTOR = 256, 1, 0.8
#: From this length, a posting list's document numbers are smaller as an `array` than as a tuple.
_MIN_ARRAY_POSTINGS = 80
#: Later protocols add a frame header to every pickle, and earlier ones have no `bytes`.
_PICKLE_PROTOCOL = 3


def build_schema(field: str) -> Any:
    """Return a schema with `field`, whose posting weights are term counts, and the key column."""
    terms = fields.ID()
    terms.format = formats.Existence()
    return fields.Schema(**{field: terms, KEY_FIELD: fields.COLUMN(columns.NumericColumn("I"))})


def get_segment_arrays_path(directory: Path, name: str) -> Path:
    """Return the path of the array file that caches the postings of segment `name`."""
    return directory / "readout" / f"{name}.pack"


def write_segment(
    directory: Path, name: str, keys: Sequence[int], documents: Iterable[Mapping[str, float]]
) -> None:
    """Write segment `name` of the index in `directory`, then read it back into an array file.

    The field is named after `directory`. `documents` has the term counts of each of `keys`.
    Whoosh does not see the segment until `commit_segments` lists it.
    """
    texts, postings = invert_documents(documents)
    arrays_path = get_segment_arrays_path(directory, name)
    arrays_path.parent.mkdir(parents=True, exist_ok=True)
    codec, storage = W3Codec(), FileStorage(str(directory))
    segment = W3Segment(codec, INDEX_NAME, len(keys), name)

    key_column = build_schema(directory.name)[KEY_FIELD].column_type
    document_writer = codec.per_document_writer(storage, segment)
    for number, key in enumerate(keys):
        document_writer.start_doc(number)
        document_writer.add_column_value(KEY_FIELD, key_column, key)
        document_writer.finish_doc()
    document_writer.close()

    term_keys = (_FIELD_PREFIX + text.encode("utf-8", "replace") for text in texts)
    records = zip(term_keys, _encode_term_entries(postings), strict=True)
    _BulkTermWriter(segment.create_file(storage, codec.TERMS_EXT), directory.name, records).close()
    segment.create_file(storage, codec.POSTS_EXT).close()  # empty: all postings are inlined

    with closing(codec.terms_reader(storage, segment)) as reader:
        arrays = build_segment_arrays(keys, *_read_postings(reader._tindex, len(keys)))
    write_array_file(arrays_path, [("files", compute_file_checksums(directory, name)), *arrays])


def compute_file_checksums(directory: Path, name: str) -> Array:
    """Return the xxh3 hash of each Whoosh file of segment `name`; Whoosh stores no checksums."""
    paths = sorted(directory.glob(f"{INDEX_NAME}_{name}.*"))
    return np.array([xxhash.xxh3_64_intdigest(path.read_bytes()) for path in paths], np.uint64)


def commit_segments(directory: Path, live_masks: Mapping[str, Array]) -> None:
    """Write a table of contents with the segments in `live_masks`, and delete all others.

    Documents that are false in their segment's mask are marked as deleted.
    """
    directory.mkdir(parents=True, exist_ok=True)
    storage = FileStorage(str(directory))
    segments = [
        W3Segment(W3Codec(), INDEX_NAME, len(mask), name, set(np.flatnonzero(~mask).tolist()))
        for name, mask in live_masks.items()
    ]
    generation = TOC._latest_generation(storage, INDEX_NAME) + 1
    TOC(build_schema(directory.name), segments, generation).write(storage, INDEX_NAME)
    clean_files(storage, INDEX_NAME, generation, segments)
    shutil.rmtree(directory / f"{INDEX_NAME}.tmp", ignore_errors=True)
    for path in (directory / "readout").glob("*"):
        if path.stem not in live_masks:
            path.unlink()


class _BulkTermWriter(HashWriter):  # type: ignore[misc]
    """Writes the file format of Whoosh's `OrderedHashWriter` from sorted (key, value) records."""

    def __init__(self, file: Any, field: str, records: Iterable[tuple[bytes, bytes]]) -> None:
        super().__init__(file, hashtype=_CRC32_HASH_TYPE)
        data_start, write, hashes, sizes = file.tell(), file.file.write, array("I"), array("q")
        for key, value in records:
            hashes.append(crc32(key))
            sizes.append(write(_RECORD_HEADER.pack(len(key), len(value)) + key + value))
        self._hashes = np.asarray(hashes)
        self._positions = data_start + compute_offsets(np.asarray(sizes))[:-1]
        index_type = "I" if self._positions.max(initial=0) < 2**32 else "q"
        self.extras |= {"fieldmap": {field: 0}, "indextype": index_type, "indexlen": len(hashes)}

    def _write_hashes(self) -> None:
        """Write 256 linear-probing hash tables that are filled to `_HASH_LOAD_FACTOR`.

        A hash's low byte selects the table, and its other bits the first slot. Each iteration
        tries the next slot of every record that is not yet inserted.
        """
        tables = self._hashes % _HASH_TABLE_COUNT
        record_counts = np.bincount(tables, minlength=_HASH_TABLE_COUNT)
        sizes = np.ceil(record_counts / _HASH_LOAD_FACTOR).astype(np.int64)
        starts = compute_offsets(sizes)
        slots, pending, probe = np.zeros(starts[-1], _HASH_SLOT), np.arange(len(tables)), 0
        while len(pending):
            table, positions = tables[pending], self._positions[pending]
            hashes = self._hashes[pending]
            targets = starts[table] + (hashes // _HASH_TABLE_COUNT + probe) % sizes[table]
            is_free = slots["position"][targets] == 0
            slots["position"][targets[is_free]] = positions[is_free]
            is_inserted = slots["position"][targets] == positions
            slots["hash"][targets[is_inserted]] = hashes[is_inserted]
            pending, probe = pending[~is_inserted], probe + 1
        table_positions = self.dbfile.tell() + starts[:-1] * _HASH_SLOT.itemsize
        self.directory = list(zip(table_positions.tolist(), sizes.tolist(), strict=True))
        self.dbfile.write(slots.tobytes())

    def _write_extras(self) -> None:
        """Append the records' file positions in key order, which range queries bisect."""
        super()._write_extras()
        self.dbfile.write(self._positions.astype(">" + self.extras["indextype"]).tobytes())


def _encode_term_entries(postings: Any) -> Iterator[bytes]:
    """Yield the record value for each column of the CSC matrix `postings`.

    Whoosh only indexes the pickled sequences, so each has the most compact type that holds it. It
    reads empty weights as ones.
    """
    starts, stops = postings.indptr[:-1], postings.indptr[1:]
    info = np.zeros(len(starts), _TERM_INFO)
    info["is_inlined"], info["document_frequency"] = 1, stops - starts
    info["total_weight"] = np.add.reduceat(postings.data, starts, dtype=np.float64)
    info["max_weight"] = np.maximum.reduceat(postings.data, starts)
    info["min_document"] = postings.indices[starts]
    info["max_document"] = postings.indices[stops - 1]
    headers = info.view(f"V{_TERM_INFO.itemsize}").tolist()
    is_byte = (postings.data % 1 == 0) & (postings.data >= 0) & (postings.data < 256)
    are_bytes = np.logical_and.reduceat(is_byte, starts).tolist()
    are_ones = np.logical_and.reduceat(postings.data == 1, starts).tolist()
    type_code = _choose_number_type(postings.shape[0])
    numbers = array(type_code, postings.indices.astype(type_code).tobytes())
    byte_weights = np.where(is_byte, postings.data, 0).astype(np.uint8).tobytes()
    float_weights = postings.data.data  # a memoryview slices faster
    for header, (start, stop), has_ones, has_bytes in zip(
        headers, pairwise(postings.indptr.tolist()), are_ones, are_bytes, strict=True
    ):
        term_numbers: Sequence[int] = numbers[start:stop]
        if stop - start < _MIN_ARRAY_POSTINGS:
            term_numbers = tuple(term_numbers)
        weights: Sequence[float] = ()
        if not has_ones:
            weights = byte_weights[start:stop] if has_bytes else tuple(float_weights[start:stop])
        yield header + pickle.dumps((term_numbers, weights, ()), _PICKLE_PROTOCOL)


def _choose_number_type(document_count: int) -> str:
    """Return the code, for both numpy and `array`, of the narrowest type of document numbers."""
    return np.min_scalar_type(document_count).char


def _read_postings(table: Any, document_count: int) -> tuple[list[str], Array, Array, Array]:
    """Scan a terms file, given as Whoosh's `OrderedHashReader`.

    Return the term texts, their document frequencies, and the concatenated document numbers and
    weights of their postings.
    """
    texts, frequencies, weights = [], array("q"), array("f")
    numbers = array(_choose_number_type(document_count))
    data = table.dbfile.get(table.startofdata, table.endofdata - table.startofdata)
    stop = 0
    while stop < len(data):
        key_length, value_length = _RECORD_HEADER.unpack_from(data, stop)
        key_start = stop + _RECORD_HEADER.size
        value_start, stop = key_start + key_length, key_start + key_length + value_length
        term_numbers, term_weights, _ = pickle.loads(data[value_start + _TERM_INFO.itemsize : stop])
        texts.append(data[key_start + len(_FIELD_PREFIX) : value_start].decode())
        frequencies.append(len(term_numbers))
        numbers.extend(term_numbers)
        weights.extend(term_weights or array("f", [1]) * len(term_numbers))
    return texts, np.asarray(frequencies), np.asarray(numbers), np.asarray(weights)
