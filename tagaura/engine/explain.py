"""Explained results: each score decomposed into labelled contributions."""

from __future__ import annotations

from itertools import accumulate, compress, pairwise, repeat
from typing import Literal

from tagaura.core.arrays import Array
from tagaura.schemas.limits import check_reason_count
from tagaura.schemas.responses import Reason, Result
from tagaura.scoring.contributions import split_scores
from tagaura.scoring.fields import INFERRED
from tagaura.scoring.types import ArtistAttribute, Query

from .explanation_text import TermDescription, describe_terms, format_sentences
from .snapshot import IndexSnapshot, get_band_name
from .steering_text import Phrasing, format_conjunctions

#: A result's sentence uses at most this many reasons, independently of `reasons`.
_MAX_SENTENCE_REASONS = 4


def explain_results(
    snapshot: IndexSnapshot,
    query: Query,
    rows: Array,
    reasons: int | Literal["all"],
    phrasing: Phrasing,
    scores: Array | None = None,
) -> list[Result]:
    """Score `rows` for `query` and list up to `reasons` contributions for each.

    If `scores` are given, each result's parts are scaled to sum to its score there. A tag is an
    inferred reason only if no other field has it on both sides.
    """
    index = snapshot.index
    attributes, vectors = index.get_attributes(rows), index.get_vectors(rows)
    is_pairwise = phrasing.is_pairwise
    reason_count = len(query.terms) if reasons == "all" else reasons
    breakdown = split_scores(
        query,
        index.get_concept_hashes(query.terms),
        snapshot.scoring_field_stops,
        vectors,
        attributes,
        max(reason_count, _MAX_SENTENCE_REASONS),
        last_resort=snapshot.field_names.index(INFERRED),
    )
    if scores is not None and (scores != breakdown.scores).any():
        breakdown.scale_results(scores / breakdown.scores)
        breakdown.scores[:] = scores
    check_reason_count(len(breakdown.terms))
    descriptions, contributions = (
        describe_terms(snapshot, breakdown.terms),
        breakdown.contributions.tolist(),
    )
    all_reasons = [
        Reason(
            description.field,
            description.shared if is_pairwise else description.single,
            contribution,
            description.tag,
            description.inferred,
        )
        for description, contribution in zip(descriptions, contributions, strict=True)
    ]
    offsets = breakdown.offsets.tolist()
    sentences = (
        format_conjunctions(phrasing, vectors, all_reasons, offsets)
        if phrasing.requested_tags
        else _build_result_sentences(descriptions, contributions, offsets, is_pairwise)
    )
    spans, rests = list(map(slice, offsets, offsets[1:])), breakdown.rests.tolist()
    if reason_count < _MAX_SENTENCE_REASONS:  # the surplus was only for the sentences
        rests = [
            rest + sum(contributions[span][reason_count:])
            for rest, span in zip(rests, spans, strict=True)
        ]
        spans = [slice(span.start, min(span.stop, span.start + reason_count)) for span in spans]
    field_scores = breakdown.by_field.tolist()
    return [
        Result(
            summary.id,
            summary.name,
            summary.mbid,
            score,
            band,
            all_reasons[span],
            rest,
            text,
            fields,
            evidence,
            *summary.copy_application_data(),
        )
        for summary, score, band, span, rest, text, fields, evidence in zip(
            index.get_artist_summaries(rows),
            breakdown.scores.tolist(),
            map(get_band_name, attributes[ArtistAttribute.BAND].tolist()),
            spans,
            rests,
            sentences,
            map(
                dict,
                map(
                    compress,
                    map(zip, repeat(snapshot.field_display_names), field_scores),
                    field_scores,
                ),
            ),
            attributes[ArtistAttribute.EVIDENCE].tolist(),
            strict=True,
        )
    ]


def _build_result_sentences(
    descriptions: list[TermDescription],
    contributions: list[float],
    offsets: list[int],
    is_pairwise: bool,
) -> list[str]:
    """Return each result's sentence, built from its leading positive contributions.

    The reasons of result i are `offsets[i]:offsets[i + 1]`.
    """
    if contributions and min(contributions) <= 0:
        is_positive = [contribution > 0 for contribution in contributions]
        positive_counts = [0, *accumulate(is_positive)]
        descriptions, offsets = (
            list(compress(descriptions, is_positive)),
            [positive_counts[offset] for offset in offsets],
        )
    groups = [
        slice(
            start, stop if stop - start < _MAX_SENTENCE_REASONS else start + _MAX_SENTENCE_REASONS
        )
        for start, stop in pairwise(offsets)
    ]
    return format_sentences(descriptions, groups, is_pairwise=is_pairwise)
