"""Why-not: one artist's rank in a steered ranking, what it lacks, or the filters that remove it."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from tagaura.core.arrays import concatenate_ranges
from tagaura.index.analyzers import MATCH_ALL_TERM
from tagaura.schemas.requests import WhyNotRequest
from tagaura.schemas.responses import CloudTerm, Result, WhyNot
from tagaura.scoring.fields import CLOUD, NAMES
from tagaura.scoring.sparse_ops import select_top_k_positive
from tagaura.scoring.types import ArtistAttribute, Filter, Query

from .constraints import Constraint
from .explanation_text import join_with_and
from .ranking import QueryPlan, explain_artist, plan_query
from .related_cap import CAPPED_DEPTH, MAX_CAPPED_SEEDS
from .seeds import resolve_artist
from .snapshot import IndexSnapshot
from .steering_text import find_tag_matches

#: How many of the seeds' tags `lacks` lists, and how many of those `detail` names.
_MAX_MISSING_TAGS, _MAX_NAMED_TAGS = 8, 3


def explain_rank(
    snapshot: IndexSnapshot, request: WhyNotRequest, extra_constraints: Sequence[Constraint] = ()
) -> WhyNot:
    """Return the rank and score of `request.target`, or the reason why it is not in the ranking."""
    plan = plan_query(snapshot, request, extra_constraints)
    row, _ = resolve_artist(snapshot, request.target, "target")
    rows = np.array([row])
    result, rank = explain_artist(snapshot, plan, row, request.reasons)
    rank = rank or snapshot.index.compute_rank(plan.query, plan.build_filter(), row)
    # A match-all query finds the target unless a filter removes it.
    term = snapshot.index.find_terms(NAMES, [MATCH_ALL_TERM])
    probe, target_filter = Query(term, np.ones(len(term))), Filter(within=rows)
    removed_by = ["seed"] if row in plan.seeds.rows else []
    removed_by += [
        str(constraint)
        for constraint in plan.constraints
        if not len(snapshot.index.search_top_k(probe, target_filter & constraint.row_filter, 1)[0])
    ]
    lacks, shortfalls = _find_shortfalls(snapshot, plan, row)
    sentences = [_describe_rank(snapshot, plan, result, row, rank, removed_by)]
    if not removed_by and not (rank and rank <= CAPPED_DEPTH):
        sentences += shortfalls
    return WhyNot(plan.seeds.records, result, rank, removed_by, " ".join(sentences), lacks)


def _describe_rank(
    snapshot: IndexSnapshot,
    plan: QueryPlan,
    result: Result,
    row: int,
    rank: int | None,
    removed_by: list[str],
) -> str:
    """Return the sentence that gives the target's rank, or the reason why it has none."""
    if rank:
        return f"{result.name} is number {rank:,}, with a score of {result.score:.3g}."
    if removed_by[:1] == ["seed"]:
        return f"{result.name} is a seed, and seeds are never results."
    if removed_by:
        return f"{result.name} is removed by {' and '.join(removed_by)}."
    prior = snapshot.index.get_attributes(np.array([row]))[ArtistAttribute.PRIOR, 0]
    if plan.query.prior and not prior:
        return (
            f"{result.name} is a guest credit, a placeholder or known only as a member of a group, "
            "and those are never results."
        )
    if result.score < 0:
        return f"{result.name} has more of what you asked for less of than of anything else."
    return f"{result.name} has nothing in common with what you asked for."


def _find_shortfalls(
    snapshot: IndexSnapshot, plan: QueryPlan, row: int
) -> tuple[list[CloudTerm], list[str]]:
    """Return the tags that the artist `row` lacks, and sentences on what lowers its score.

    The requested tags come first, with their relative weights, and then the seeds' own.
    """
    vectors = snapshot.index.get_vectors(np.array([row]))
    missing, penalised = [], []
    for tag in plan.steering_tags:
        (match,) = find_tag_matches(tag, vectors)
        if tag.weight > 0 and not match:
            missing.append(CloudTerm("tags", tag.tag.label, tag.weight))
        elif tag.weight < 0 and match:
            penalised.append(match)
    steering_labels = {tag.tag.label for tag in plan.steering_tags}
    unshared = [
        tag for tag in _find_unshared_tags(snapshot, plan, row) if tag.term not in steering_labels
    ]
    sentences = []
    if missing:
        labels = " or ".join(tag.term for tag in missing)
        sentences.append(f"They are not tagged {labels}, which you asked for.")
    if penalised:
        sentences.append(f"They are tagged {join_with_and(penalised)}, which you want less of.")
    if unshared:
        liked_names = [seed.name for seed in plan.seeds.records if seed.weight > 0]
        seeds = liked_names[0] if len(liked_names) == 1 else "your artists"
        labels = join_with_and([tag.term for tag in unshared[:_MAX_NAMED_TAGS]])
        sentences.append(f"Compared with {seeds}, they lack {labels}.")
    if row in plan.capped_rows:
        sentences.append("A top ten has at most two of the seeds' own members and projects.")
    return missing + unshared, sentences


def _find_unshared_tags(snapshot: IndexSnapshot, plan: QueryPlan, row: int) -> list[CloudTerm]:
    """Return the tags in the liked seeds' clouds but not in that of `row`, by query weight."""
    index, (start, stop) = snapshot.index, snapshot.manifest.fields[CLOUD]
    vectors = index.get_vectors(
        plan.seeds.rows[select_top_k_positive(plan.seeds.weights, MAX_CAPPED_SEEDS)]
    )
    terms = vectors.indices[concatenate_ranges(vectors.starts, vectors.stops)]
    target_terms, _ = index.get_vectors(np.array([row])).get_vector(0)
    terms = np.setdiff1d(terms[(terms >= start) & (terms < stop)], target_terms)
    query_concepts = index.get_concept_hashes(plan.query.terms)
    weights = np.array(
        [
            plan.query.weights[query_concepts == concept].sum()
            for concept in index.get_concept_hashes(terms)
        ]
    )
    top_indices = select_top_k_positive(weights, _MAX_MISSING_TAGS)
    texts = index.get_term_texts(terms[top_indices])
    return [
        CloudTerm("tags", label, weight)
        for (_, label), weight in zip(texts, weights[top_indices].tolist(), strict=True)
    ]
