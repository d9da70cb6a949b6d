"""Compilation of the fields' raw term counts into the manifest and arrays of a generation."""

from __future__ import annotations

import secrets
import sqlite3
import time
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np

from tagaura.core.arrays import Array, compute_offsets
from tagaura.core.parallel import run_concurrently
from tagaura.index.generation import Generation
from tagaura.index.protocol import INDEX_FORMAT, TAG_SHARES, Manifest
from tagaura.index.vocabulary import ByteStringArray
from tagaura.scoring.fields import CLOUD, COUNTRY, NAMES, RELATED, TEXT, TOPICS, TYPE
from tagaura.scoring.types import ArtistAttribute

from ..analysis.name_keys import NameKeys
from ..features.corpus import Corpus
from ..features.fame import compute_prominence
from ..features.field_vectors import FieldVectors, build_field_vectors
from ..features.listener_model import build_excluded_row_arrays, build_listener_model_arrays
from ..features.play_counts import build_play_counts
from ..features.population_model import join_population
from ..features.search_fields import build_topics_field, weight_names_by_fame
from ..features.tag_shares import build_tag_share_field
from ..features.text_fields import build_word_fields
from ..population import Population
from ..segments.field_indexes import FieldIndexes
from ..segments.segment_set import SegmentSet
from ..segments.segment_tasks import LISTENER_COUNT_PREFIX, LISTENERS, RECORDS
from ..sparse.field_matrix import FieldMatrix, get_storage_arrays, label_csr_arrays
from ..sparse.weighting import compute_bm25
from .popularity_attributes import add_shared_listener_counts, set_popularity_attributes
from .postings_writer import ArrayStream, iter_index_arrays

#: The columns of the array `facts` in a record file.
_RECORD_ATTRIBUTES = (
    ArtistAttribute.BEGIN,
    ArtistAttribute.END,
    ArtistAttribute.ERA,
    ArtistAttribute.HAS_MBID,
)
#: The generation's array that identifies the population that it was compiled with.
_POPULATION_ARRAY = "population"


def is_compiled_with(generation: Generation, population: Population | None) -> bool:
    """Return whether `generation` was compiled with `population`, or like it with none."""
    stored = generation.arrays.get(_POPULATION_ARRAY)
    return stored is not None and np.array_equal(stored, _encode_fingerprint(population))


def _encode_fingerprint(population: Population | None) -> Array:
    """Return the contents of `_POPULATION_ARRAY` for `population`."""
    return np.frombuffer((population.fingerprint if population else "none").encode(), np.uint8)


def compile_generation(
    indexes: FieldIndexes,
    counts: dict[str, FieldMatrix],
    db: sqlite3.Connection,
    population: Population | None,
    previous: Generation | None,
    *,
    starter: bool,
) -> tuple[Manifest, ArrayStream]:
    """Compute every weight, and return the manifest and a lazy stream of the named arrays.

    `counts` is the result of `indexes.update`, and is emptied to free its memory. `db` must be in
    the same read transaction, but the stream does not use it. `previous` is the live generation,
    whose trained model is reused if its inputs are unchanged.
    """
    records, keys = indexes.open_segments(RECORDS), indexes.get_artist_keys()
    locations = records.locate_documents(keys)
    attributes, count_sources = _read_explicit_attributes(records, locations)

    def build_manifest(fields: Mapping[str, FieldMatrix]) -> Manifest:
        offsets = compute_offsets(np.array([len(field.terms) for field in fields.values()]))
        return Manifest(
            format=INDEX_FORMAT,
            name=f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{secrets.token_hex(4)}",
            created=time.time(),
            starter=starter,
            version=indexes.version,
            artists=len(keys),
            fields=dict(zip(fields, pairwise(offsets.tolist()), strict=True)),
            coverage=_count_coverage(fields, attributes),
            record_packs=[f"{name}.pack" for name in records.names],
            tag_lists=indexes.rules.lists,
        )

    # A temporary in-memory index of the names alone resolves the artists that listeners name.
    name_fields = {NAMES: counts.pop("names")}
    name_arrays, name_keys = run_concurrently(
        lambda: dict(iter_index_arrays(dict(name_fields), attributes, locations)),
        lambda: NameKeys.read(records.array_files, records.find_positions(keys)),
    )
    record_blobs = [ByteStringArray.from_arrays(arrays, RECORDS) for arrays in records.array_files]
    name_index = Generation(build_manifest(name_fields), name_arrays, record_blobs)
    (cache_directory := indexes.root / "cache").mkdir(exist_ok=True)
    population_model = None
    if population:
        population_model = join_population(population, name_fields[NAMES], cache_directory)
        count_sources.insert(0, population_model.listener_counts)
    # Popularity decides among homonyms, so it is set both before and after the plays are resolved.
    prominence = compute_prominence(counts)
    set_popularity_attributes(attributes, count_sources, prominence, starter=starter)
    counts[LISTENERS] = build_play_counts(
        indexes.open_segments(LISTENERS), name_index, keys, db, cache_directory
    )
    count_sources = add_shared_listener_counts(count_sources, counts[LISTENERS])
    set_popularity_attributes(attributes, count_sources, prominence, starter=starter)

    text_fields = [name for name in indexes.state.text_fields if counts[name].matrix.nnz]
    has_releases = np.concatenate([arrays["has_releases"] for arrays in records.array_files])[
        records.find_positions(keys)
    ]
    corpus = Corpus(
        keys,
        counts,
        attributes,
        name_index,
        name_keys,
        cache_directory,
        has_releases,
        population_model,
        text_fields,
    )
    model_arrays, weighted = run_concurrently(
        partial(build_listener_model_arrays, corpus, db, previous),
        partial(_build_weighted_fields, corpus, name_fields.pop(NAMES)),
    )
    fields = weighted.fields
    for attribute, values in weighted.attributes.items():
        attributes[attribute] = values
    model_arrays |= build_excluded_row_arrays(weighted.base_priors)
    counts.clear()

    def iter_arrays() -> ArrayStream:
        yield _POPULATION_ARRAY, _encode_fingerprint(population)
        yield from model_arrays.items()
        yield from label_csr_arrays(TOPICS, *get_storage_arrays(fields[TOPICS].matrix))
        yield from iter_index_arrays(fields, attributes, locations)

    return build_manifest(fields), iter_arrays()


def _read_explicit_attributes(records: SegmentSet, locations: Array) -> tuple[Array, list[Array]]:
    """Read the attributes that the records contain, with shape (attributes, artists).

    Also return the listener counts of each source that has any, in float64.
    `locations` has each artist's (segment index, document number).
    """
    attributes = np.full((len(ArtistAttribute), len(locations)), np.nan, np.float32)
    by_source: dict[str, Array] = {}
    for segment_index, arrays in enumerate(records.array_files):
        rows = np.flatnonzero(locations[:, 0] == segment_index)
        documents = locations[rows, 1]
        for column, attribute in enumerate(_RECORD_ATTRIBUTES):
            attributes[attribute, rows] = arrays["facts"][documents, column]
        for name in filter(lambda name: name.startswith(LISTENER_COUNT_PREFIX), arrays):
            counts = by_source.setdefault(name, np.full(len(locations), np.nan))
            counts[rows] = arrays[name][documents]
    sources = [by_source[name] for name in sorted(by_source) if not np.isnan(by_source[name]).all()]
    return attributes, sources


def _build_weighted_fields(corpus: Corpus, names: FieldMatrix) -> FieldVectors:
    """Return every field of the generation in term id order, and the derived attributes."""
    vectors, bio = build_field_vectors(corpus), corpus.counts["bio"]
    cloud = vectors.fields[CLOUD] = vectors.fields[CLOUD].drop_unused_terms()
    vectors.fields[TAG_SHARES] = build_tag_share_field(cloud)

    def build_other_fields() -> tuple[dict[str, FieldMatrix], FieldMatrix, FieldMatrix]:
        return (
            {name: field.drop_unused_terms() for name, field in vectors.fields.items()},
            weight_names_by_fame(names, corpus.attributes[ArtistAttribute.FAME]),
            FieldMatrix(compute_bm25(bio.matrix), bio.terms),
        )

    other_fields, topics = run_concurrently(
        build_other_fields, partial(build_topics_field, cloud, corpus.counts["tags"])
    )
    fields, weighted_names, text = other_fields
    related = fields.pop(RELATED)
    fields |= {TOPICS: topics, NAMES: weighted_names, TEXT: text, RELATED: related}
    fields |= {name: corpus.counts[name] for name in (COUNTRY, TYPE)}
    return replace(vectors, fields=fields | build_word_fields(corpus.counts, corpus.text_fields))


def _count_coverage(fields: Mapping[str, FieldMatrix], attributes: Array) -> dict[str, int]:
    """Return the number of artists that have each field and each attribute."""
    masks = {name: np.diff(field.matrix.indptr) > 0 for name, field in fields.items()}
    masks |= {f"trait.{row.name.lower()}": ~np.isnan(attributes[row]) for row in ArtistAttribute}
    masks["trait.has_mbid"] = attributes[ArtistAttribute.HAS_MBID] > 0
    return {name: int(mask.sum()) for name, mask in masks.items()}
