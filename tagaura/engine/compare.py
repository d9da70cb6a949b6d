"""Comparison of two artists or clouds: their overlap, and both difference clouds."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from tagaura.core.arrays import Array, concatenate_ranges
from tagaura.domain.countries import is_fact_tag
from tagaura.errors import InvalidError
from tagaura.index.vocabulary import hash_keys
from tagaura.schemas.requests import CompareRequest, RankingOptions, WeightedTag
from tagaura.schemas.responses import CloudTerm, Comparison
from tagaura.scoring.fields import CLOUD, INFERRED
from tagaura.scoring.types import Query

from .explanation_text import describe_terms
from .query_builder import build_query
from .ranking import explain_artist, plan_resolved_query
from .seeds import resolve_artist, resolve_seeds
from .snapshot import IndexSnapshot


def compare_artists(snapshot: IndexSnapshot, request: CompareRequest) -> Comparison:
    """Score `request.b` as a result for `request.a`, or for a steering cloud."""
    artists, tags = request.get_seeds()
    if not artists and not tags:
        raise InvalidError("Give `a`, or a steering cloud, to compare with.", field="a")
    seeds = resolve_seeds(snapshot, artists, "a")
    row, b = resolve_artist(snapshot, request.b, "b")
    options = RankingOptions(
        model=request.model, fields=request.fields, max_terms=request.max_terms
    )
    plan = plan_resolved_query(snapshot, seeds, tags, options, [], [])
    result, _ = explain_artist(snapshot, plan, row, request.reasons)
    uncapped_request = request.model_copy(update={"max_terms": None})
    shown_tags = None
    if request.model != "paper":
        shown_tags = _collect_shown_tags(snapshot, seeds.rows[seeds.weights > 0], tags, row)
    only_a, only_b = _build_difference_clouds(
        snapshot,
        build_query(snapshot, seeds.rows, seeds.weights, tags, uncapped_request),
        build_query(snapshot, np.array([row]), np.ones(1), [], uncapped_request),
        shown_tags=shown_tags,
        prefer_tags=not request.fields,
        max_terms=None if request.reasons == "all" else request.reasons,
    )
    return Comparison(
        seeds.records,
        b,
        result.score,
        result.reasons,
        result.rest,
        result.sentence,
        only_a,
        only_b,
        snapshot.notes,
    )


def _collect_shown_tags(
    snapshot: IndexSnapshot, seed_rows: Array, tags: Sequence[WeightedTag], row: int
) -> tuple[Array, Array]:
    """Return the concept hashes of the tags that the seeds' and the artist's differences may list.

    They are the tags of each side's own cloud, and the steering `tags`. A fact that holds for both
    sides, such as a nationality, is no difference.
    """
    index = snapshot.index
    a_terms, b_terms = (_get_cloud_terms(snapshot, rows) for rows in (seed_rows, np.array([row])))
    shared = np.intersect1d(a_terms, b_terms)
    facts = shared[
        np.array([is_fact_tag(label) for _, label in index.get_term_texts(shared)], bool)
    ]
    a_hashes, b_hashes = (
        index.get_concept_hashes(np.setdiff1d(terms, facts)) for terms in (a_terms, b_terms)
    )
    steering_hashes = hash_keys(snapshot.tag_rules.make_key(tag.tag) for tag in tags)
    return np.concatenate([a_hashes, steering_hashes]), b_hashes


def _get_cloud_terms(snapshot: IndexSnapshot, rows: Array) -> Array:
    """Return the distinct CLOUD terms of the artists in `rows`."""
    vectors, (start, stop) = snapshot.index.get_vectors(rows), snapshot.manifest.fields[CLOUD]
    terms = vectors.indices[concatenate_ranges(vectors.starts, vectors.stops)]
    return np.unique(terms[(terms >= start) & (terms < stop)])


def _build_difference_clouds(
    snapshot: IndexSnapshot,
    a: Query,
    b: Query,
    *,
    shown_tags: tuple[Array, Array] | None,
    prefer_tags: bool,
    max_terms: int | None,
) -> tuple[list[CloudTerm], list[CloudTerm]]:
    """Return the concepts that weigh more in `a` than in `b`, and the reverse.

    The complete vectors are subtracted before each cloud is cut to `max_terms`. With `prefer_tags`,
    only tag fields are compared, unless neither query has a tag. `shown_tags` has the concept
    hashes of the only tags that each cloud may list.
    """
    terms, values = np.concatenate([a.terms, b.terms]), np.concatenate([a.weights, -b.weights])
    field_names = [
        snapshot.field_names[index] for index in snapshot.get_field_indices(terms).tolist()
    ]
    keep_mask = is_tag = np.array(
        [snapshot.scoring_fields[name].has_tag_terms for name in field_names], bool
    )
    if not (prefer_tags and keep_mask.any()):
        keep_mask = np.array(
            [
                not snapshot.scoring_fields[name].has_listener_terms and name != "ties"
                for name in field_names
            ],
            bool,
        )
    is_inferred = np.array([name == INFERRED for name in field_names], bool)[keep_mask]
    terms, values, is_tag = terms[keep_mask], values[keep_mask], is_tag[keep_mask]
    concepts, groups = np.unique(snapshot.index.get_concept_hashes(terms), return_inverse=True)

    def build_cloud(values: Array, side: int) -> list[CloudTerm]:
        # A concept is labelled by its term of highest weight, explicit before inferred.
        order = np.lexsort((-values, is_inferred, values <= 0))
        representatives = order[np.unique(groups[order], return_index=True)[1]]
        differences = np.bincount(groups, values, len(representatives))
        if shown_tags:
            differences[is_tag[representatives] & ~np.isin(concepts, shown_tags[side])] = 0
        top_groups = (-differences).argsort(kind="stable")[: np.count_nonzero(differences > 1e-9)][
            :max_terms
        ]
        descriptions = describe_terms(snapshot, terms[representatives[top_groups]])
        return [
            CloudTerm(description.field, description.single, difference, description.inferred)
            for description, difference in zip(
                descriptions, differences[top_groups].tolist(), strict=True
            )
        ]

    return build_cloud(values, 0), build_cloud(-values, 1)
