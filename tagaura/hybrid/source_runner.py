"""Running the sources: their weights, the request's context edits, and normalised scores."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from tagaura.core.arrays import Array
from tagaura.core.settings.scoring import HybridSettings
from tagaura.errors import format_truncated_list

from .profile import make_empty_rows
from .response_builder import (
    SourceResult,
)
from .scores import ArtistScores, DenseScores, LazyScores
from .sources import PAPER_SOURCES, SOURCES
from .sources.protocol import ContextItems, NoDataError, RecommendationInput
from .strategies import WeightedScores

#: By default, `cross-source` counts a source whose score for an artist exceeds this fraction of its
#: maximum score.
AGREEMENT_THRESHOLD_RATIO = 0.25


def run_sources(
    inputs: RecommendationInput, excluded_rows: Array, settings: HybridSettings, notes: list[str]
) -> list[SourceResult]:
    """Build every source's context and scores. A source without data gets only a note.

    Default weights are normalised so that the largest among the sources with data is 1.
    """
    overrides: dict[str, float] = dict(inputs.request.sources.items())
    configured: dict[str, float] = dict(settings.source_weights.items())
    results = []
    for name, source in SOURCES.items():
        default = (
            float(name in PAPER_SOURCES) if inputs.is_paper_model else configured.get(name, 0.0)
        )
        try:
            context = source(inputs)
            results.append(
                SourceResult(
                    name,
                    default * (1 if inputs.is_paper_model else context.confidence),
                    context=context,
                )
            )
        except NoDataError as error:
            results.append(SourceResult(name, default, note=str(error)))
    max_weight = (
        max((result.default_weight for result in results if result.context), default=0) or 1
    )
    for index, result in enumerate(results):
        default = min(result.default_weight / max_weight, 1.0)
        result = replace(
            result, default_weight=default, weight=float(overrides.get(result.source, default))
        )
        results[index] = (
            _apply_context_edits(inputs, result, result.context, excluded_rows, notes)
            if result.context
            else result
        )
    return results


def _apply_context_edits(
    inputs: RecommendationInput,
    result: SourceResult,
    context: ContextItems,
    excluded_rows: Array,
    notes: list[str],
) -> SourceResult:
    """Apply `request.context` to one source's item weights, and normalise the source's scores.

    The best artist outside `excluded_rows` scores 1. That scale is computed before edits and
    filters, so an edit scales only that item's contributions. `model=paper` does not normalise.
    """
    unit = 1.0 if inputs.is_paper_model else float(np.abs(context.weights).max()) or 1.0
    weights, edited_indices = context.weights, []
    if edits := [edit for edit in inputs.request.context if edit.source == result.source]:
        weights = weights.copy()
        index_by_id = {item: index for index, item in enumerate(context.ids)}
        for edit in edits:
            if edit.item in index_by_id:
                weights[index_by_id[edit.item]] = edit.weight * unit
                edited_indices.append(index_by_id[edit.item])
        if unknown_items := [repr(edit.item) for edit in edits if edit.item not in index_by_id]:
            notes.append(f"`{result.source}` has no item {format_truncated_list(unknown_items)}.")
    weighted_scores = unedited = None
    if result.weight:
        scores = context.scorer.score_artists(weights)
        if inputs.is_paper_model:
            weighted_scores = WeightedScores(scores, result.weight, 0)
        else:
            unedited_scores = (
                _compute_unedited_scores(context, weights, scores) if edited_indices else scores
            )
            # If only excluded artists score above 0, their maximum sets the scale.
            max_score = (
                unedited_scores.get_max_score(excluded_rows)
                or unedited_scores.get_max_score(make_empty_rows())
                or scores.get_max_score(make_empty_rows())
                or unit
            )
            weighted_scores = WeightedScores(
                scores, result.weight / max_score, AGREEMENT_THRESHOLD_RATIO * max_score
            )
            unedited = weighted_scores._replace(scores=unedited_scores)
            if isinstance(unedited_scores, LazyScores):
                unedited = unedited._replace(max_score=max_score)
                if not (edited_indices or inputs.request.include_known):
                    weighted_scores = unedited
    return replace(
        result,
        item_weights=weights,
        weight_unit=unit,
        edited_indices=edited_indices,
        weighted_scores=weighted_scores,
        unedited_scores=unedited,
    )


def _compute_unedited_scores(
    context: ContextItems, weights: Array, scores: ArtistScores
) -> ArtistScores:
    """Return the scores before the edits. They are linear, so only edited items need scoring."""
    if isinstance(scores, DenseScores):
        correction = context.scorer.score_artists(context.weights - weights)
        if isinstance(correction, DenseScores):
            return DenseScores(scores.index, scores.values + correction.values)
    return context.scorer.score_artists(context.weights)
