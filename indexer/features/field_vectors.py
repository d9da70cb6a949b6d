"""The weighted vectors (auras) of every scoring field, computed from the corpus's term counts."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import sparse

from tagaura.core.arrays import Array
from tagaura.core.parallel import map_in_threads, run_concurrently
from tagaura.domain.text_fields import DEFAULT_TEXT_FIELD_WEIGHT
from tagaura.index.vocabulary import hash_keys
from tagaura.scoring.fields import (
    CLOUD,
    FIELDS,
    INFERRED,
    PAPER,
    RELATED,
    get_default_field_weights,
)
from tagaura.scoring.types import ArtistAttribute

from ..analysis.link_terms import compute_link_concepts
from ..analysis.name_keys import NameKeyType
from ..sparse.field_matrix import (
    CsrMatrix,
    FieldMatrix,
    build_in_blocks,
    count_column_entries,
    filter_columns,
    slice_rows,
)
from ..sparse.top_k import select_row_top_k
from ..sparse.weighting import compute_tf_idf, normalise_rows, normalise_rows_by_median
from .co_listening import build_listener_field, find_co_listening_neighbours, merge_listener_fields
from .corpus import Corpus
from .fact_tags import apply_stated_tags, find_fact_tags
from .fame import compute_fame_factors, find_mere_members
from .inferred_tags import build_cloud_field, infer_tags
from .mentions import build_mention_graph, build_mentions_field
from .near_duplicates import compute_duplicate_factors
from .priors import (
    compute_evidence,
    compute_priors,
    estimate_eras,
)
from .related_artists import find_related_artists
from .text_fields import hash_stop_words
from .ties import build_ties_field
from .unobserved_artists import estimate_missing_scores, find_tag_neighbours


class WeightingScheme(NamedTuple):
    """The parameters of `_weight_field`. `shrinkage` is relative to the median row norm."""

    shrinkage: float
    max_terms: int
    tf_power: float = 1
    idf_power: float = 1
    min_document_frequency: int = 2  # a term of a single artist matches no other


WEIGHTING_SCHEMES = {
    "tags": WeightingScheme(0.8, 100, tf_power=1.35, min_document_frequency=1),
    "genres": WeightingScheme(0.7, 30, min_document_frequency=1),
    "bio_tags": WeightingScheme(0.3, 25, idf_power=1.35),
    "bio": WeightingScheme(0, 40),
    "links": WeightingScheme(0.4, 60),
    "taggers": WeightingScheme(1.0, 300),
}
TEXT_FIELD_SCHEME = WeightingScheme(0.3, 100)

#: A bio tag is treated as an ordinary word if its document frequency in biographies exceeds this
#: multiple of that in `tags` and `genres`.
MAX_BIO_TO_TAG_RATIO = 25


@dataclass(frozen=True)
class FieldVectors:
    """The weighted fields, and the per-artist attributes that are derived from them."""

    fields: dict[str, FieldMatrix]  # the scoring fields, CLOUD, `articles` and RELATED
    attributes: dict[ArtistAttribute, Array]  # PRIOR, ERA and EVIDENCE
    base_priors: Array  # the priors without the factor for fame


def build_field_vectors(corpus: Corpus) -> FieldVectors:
    """Weight the fields that come from counts, then derive the others from them.

    The order is: tf-idf fields and `listeners`; the mention graph and near-duplicates; `mentions`
    and the co-listening graph; `inferred` and `ties`; the priors and clouds. Independent steps run
    concurrently.
    """
    counts, field_weights = corpus.counts, get_default_field_weights()
    tags, sources = counts["tags"], {**counts, "tags": apply_stated_tags(counts)}
    fact_hashes = find_fact_tags(sources["tags"], counts)
    excluded_hashes = {
        "bio": counts["bio_tags"].terms.hashes,
        "bio_tags": np.concatenate([_find_ambiguous_bio_tags(corpus), fact_hashes]),
    }
    builders: dict[str, Callable[[], FieldMatrix]] = {
        name: partial(
            _weight_field, sources[name], WEIGHTING_SCHEMES[name], excluded_hashes.get(name)
        )
        for name in WEIGHTING_SCHEMES
    }
    for name in corpus.text_fields:
        field_weights[name] = DEFAULT_TEXT_FIELD_WEIGHT
        builders[name] = partial(_weight_field, counts[name], TEXT_FIELD_SCHEME, hash_stop_words())
    builders[PAPER] = lambda: FieldMatrix(normalise_rows(compute_tf_idf(tags.matrix)), tags.terms)
    builders["listeners"] = partial(build_listener_field, counts["listeners"], counts["taggers"])
    fields = dict(
        zip(builders, map_in_threads(lambda build: build(), builders.values()), strict=True)
    )

    shared_listeners = fields["listeners"]
    if corpus.population:
        fields["listeners"] = merge_listener_fields(
            [shared_listeners, corpus.population.vectors],
            [np.diff(shared_listeners.matrix.indptr), corpus.population.listener_counts],
        )

    term_counts = {name: np.diff(counts[name].matrix.indptr) for name in WEIGHTING_SCHEMES}
    popularity_order = np.lexsort(
        (-sum(term_counts.values()), -corpus.attributes[ArtistAttribute.FAME])
    )
    explicit_auras = _concatenate_fields(fields, "tags", "genres", "bio_tags", "links", "listeners")
    is_documented = term_counts["bio"] + term_counts["links"] + term_counts["genres"] > 0
    mention_graph, related = run_concurrently(
        partial(build_mention_graph, corpus, popularity_order, explicit_auras),
        partial(find_related_artists, corpus, popularity_order, explicit_auras),
    )
    duplicate_factors, tag_neighbours = run_concurrently(
        partial(compute_duplicate_factors, corpus, popularity_order, is_documented, explicit_auras),
        partial(find_tag_neighbours, corpus, fields),
    )
    del explicit_auras

    fields["mentions"], co_listening_graph = run_concurrently(
        partial(build_mentions_field, mention_graph, corpus.name_keys),
        partial(find_co_listening_neighbours, shared_listeners.matrix, corpus.cache_directory),
    )
    co_listening_graph += tag_neighbours
    if corpus.population:
        co_listening_graph += corpus.population.neighbours
    fame = corpus.attributes[ArtistAttribute.FAME]
    graphs = mention_graph.neighbours, co_listening_graph
    fields[INFERRED], missing_scores = run_concurrently(
        partial(infer_tags, fields, *graphs, counts["ruled_out"], fact_hashes),
        partial(estimate_missing_scores, fields, field_weights, tag_neighbours, fame),
    )
    fields["ties"] = build_ties_field(mention_graph, missing_scores / field_weights["ties"])
    mention_counts = count_column_entries(mention_graph.mention_counts + mention_graph.links)
    del co_listening_graph, mention_graph, graphs

    def build_concepts_and_cloud() -> tuple[Array, FieldMatrix]:
        link_concepts = compute_link_concepts(fields["links"].terms, fields[INFERRED].terms)
        return link_concepts, build_cloud_field(counts, fields)

    concepts_and_cloud, priors = run_concurrently(
        build_concepts_and_cloud, partial(compute_priors, fields, field_weights, corpus)
    )
    concepts, cloud = concepts_and_cloud
    fields["links"] = replace(fields["links"], concepts=concepts)
    for name in filter(lambda name: FIELDS[name].has_listener_terms, FIELDS):
        concepts = hash_keys([f"{name}:"]).repeat(len(fields[name].terms))
        fields[name] = replace(fields[name], concepts=concepts)
    priors = priors * duplicate_factors * ~find_mere_members(corpus, related.is_member)
    fame_factors = compute_fame_factors(corpus, mention_counts)
    attributes = {
        ArtistAttribute.PRIOR: priors * fame_factors,
        ArtistAttribute.ERA: estimate_eras(corpus),
        ArtistAttribute.EVIDENCE: compute_evidence(fields, field_weights),
    }
    output_fields = {name: fields[name] for name in (*FIELDS, *corpus.text_fields)}
    output_fields[CLOUD] = cloud
    articles = counts["articles"]
    output_fields["articles"] = FieldMatrix(
        filter_columns(articles.matrix, articles.document_frequencies > 1), articles.terms
    )
    output_fields[RELATED] = related.field
    return FieldVectors(output_fields, attributes, priors)


def _find_ambiguous_bio_tags(corpus: Corpus) -> Array:
    """Return the hashes of bio tags that are common words or names of popular artists."""
    bio_tags, genres = corpus.counts["bio_tags"], corpus.counts["genres"]
    tag_frequencies = np.zeros(len(bio_tags.terms))
    for field in (corpus.counts["tags"], genres):
        tag_frequencies += np.append(field.document_frequencies, 0)[
            field.terms.find(bio_tags.terms.hashes)
        ]
    popular_names = corpus.name_keys.hashes[
        NameKeyType.FOLDED, corpus.attributes[ArtistAttribute.BAND] == 0
    ]
    common_words = bio_tags.terms.hashes[
        bio_tags.document_frequencies > MAX_BIO_TO_TAG_RATIO * tag_frequencies
    ]
    return np.concatenate([common_words, np.setdiff1d(popular_names, genres.terms.hashes)])


def _weight_field(
    counts: FieldMatrix, scheme: WeightingScheme, excluded_hashes: Array | None
) -> FieldMatrix:
    """Drop rare and excluded terms, apply tf-idf, keep each row's top terms, and normalise rows."""
    keep_mask = counts.document_frequencies >= scheme.min_document_frequency
    if excluded_hashes is not None:
        keep_mask &= ~np.isin(counts.terms.hashes, excluded_hashes)
    matrix = filter_columns(counts.matrix, keep_mask)
    matrix = compute_tf_idf(matrix, tf_power=scheme.tf_power, idf_power=scheme.idf_power)
    matrix = normalise_rows_by_median(select_row_top_k(matrix, scheme.max_terms), scheme.shrinkage)
    return FieldMatrix(matrix, counts.terms).drop_unused_terms()


def _concatenate_fields(fields: dict[str, FieldMatrix], *names: str) -> CsrMatrix:
    """Return the fields `names` stacked horizontally, with unit-norm rows."""

    def build_block(rows: slice) -> CsrMatrix:
        parts = [slice_rows(fields[name].matrix, rows) for name in names]
        return normalise_rows(sparse.hstack(parts, format="csr"))

    return build_in_blocks(build_block, fields[names[0]].matrix.shape[0])
