"""The three layers of a recommendation response, and the edges between them."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import accumulate

import numpy as np

from tagaura.core.arrays import Array, compute_offsets, concatenate_ranges
from tagaura.engine.explanation_text import format_reasons, join_with_and
from tagaura.engine.snapshot import get_band_name
from tagaura.engine.steering_text import format_as_sentence, format_tag_clauses
from tagaura.schemas.limits import check_reason_count
from tagaura.schemas.recommendations import (
    ContextItem,
    ContextReason,
    ProfileItem,
    Recommendation,
    SourceContext,
)
from tagaura.scoring.sparse_ops import select_top_k_indices
from tagaura.scoring.types import ArtistAttribute

from .contributions import allocate_group_offsets, select_largest_by_group
from .profile import EditedProfile
from .sources.protocol import ContextItems, RecommendationInput
from .strategies import CombinedRanking, WeightedScores

MAX_EDGES_PER_ITEM = 5
_MAX_SENTENCE_REASONS = 4
#: For the sources whose items are artists or listeners.
_SENTENCE_PREFIXES = {
    "listeners": "Played by fans of",
    "friends": "Played by",
    "experts": "Played by",
}
#: Replaces the term of the single item that stands for all the experts when they are not named.
_UNNAMED_EXPERTS_PHRASE = "the listeners who know your artists best"


@dataclass(frozen=True, slots=True)
class SourceResult:
    """One source's output. `weighted_scores` is set if it has data and a non-zero weight."""

    source: str
    default_weight: float
    weight: float = 0.0
    note: str | None = None
    context: ContextItems | None = None
    item_weights: Array = field(default_factory=lambda: np.empty(0))  # after edits
    weight_unit: float = 1.0  # the item weight that the response displays as 1
    edited_indices: Sequence[int] = ()
    weighted_scores: WeightedScores | None = None
    unedited_scores: WeightedScores | None = None  # before `request.context`; default model only


def build_result_layer(
    inputs: RecommendationInput, active_sources: Sequence[SourceResult], ranking: CombinedRanking
) -> tuple[list[Recommendation], dict[str, set[int]]]:
    """Return the explained results, and by source the item indices that their reasons cite."""
    cited_items: dict[str, set[int]] = {active.source: set() for active in active_sources}
    if not len(ranking.rows):
        return [], cited_items
    contexts = [active.context for active in active_sources if active.context]
    parts = [
        context.scorer.compute_contributions(active.item_weights, ranking.rows).scale_artists(
            factors
        )
        for active, context, factors in zip(active_sources, contexts, ranking.factors, strict=True)
    ]
    by_source = np.array([part.sum_by_artist(len(ranking.rows)) for part in parts]).T.tolist()
    # The items of all sources share one range of columns, in which source i begins at starts[i].
    starts = [0, *accumulate(len(context.ids) for context in contexts)]
    artists = np.concatenate([part.artists for part in parts])
    columns = np.concatenate([part.items + starts[number] for number, part in enumerate(parts)])
    values = np.concatenate([part.values for part in parts])
    limit = starts[-1] if inputs.request.reasons == "all" else inputs.request.reasons
    offsets = allocate_group_offsets(artists, values, len(ranking.rows), limit)
    check_reason_count(int(offsets[-1]))
    columns, values, rests = select_largest_by_group(artists, columns, values, offsets)
    source_indices = np.searchsorted(starts, columns, side="right") - 1
    reasons = []
    for source_index, column, value in zip(
        source_indices.tolist(), columns.tolist(), values.tolist(), strict=True
    ):
        source = active_sources[source_index].source
        context = contexts[source_index]
        item = column - starts[source_index]
        cited_items[source].add(item)
        reasons.append(ContextReason(source, context.labels[item], value, context.ids[item]))
    index, results, bounds = inputs.snapshot.index, [], offsets.tolist()
    bands = index.get_attributes(ranking.rows)[ArtistAttribute.BAND].tolist()
    summaries_and_scores = zip(
        index.get_artist_summaries(ranking.rows),
        ranking.scores.tolist(),
        rests.tolist(),
        strict=True,
    )
    tag_sentences = [""] * len(ranking.rows)
    if requested_tags := [tag for tag in inputs.steering_tags if tag.weight > 0]:
        clauses = format_tag_clauses(requested_tags, index.get_vectors(ranking.rows))
        tag_sentences = list(map(format_as_sentence, clauses))
    for position, (summary, score, rest) in enumerate(summaries_and_scores):
        result_reasons = reasons[bounds[position] : bounds[position + 1]]
        sources = {
            active: part
            for active, part in zip(cited_items, by_source[position], strict=True)
            if part
        }
        band = get_band_name(bands[position])
        results.append(
            Recommendation(
                summary.id,
                summary.name,
                summary.mbid,
                score,
                band,
                result_reasons,
                rest,
                f"{_format_sentence(result_reasons)} {tag_sentences[position]}".strip(),
                sources,
                *summary.copy_application_data(),
            )
        )
    return results, cited_items


def build_context_layer(
    inputs: RecommendationInput,
    source_results: Sequence[SourceResult],
    cited_items: dict[str, set[int]],
) -> tuple[list[SourceContext], set[int]]:
    """Return each source's listed items, and the rows of the profile artists on their edges.

    The top `context_limit` items are listed, with every item that is edited or in `cited_items`.
    """
    layer, linked_rows = [], set[int]()
    for result in source_results:
        items: list[ContextItem] = []
        if result.context:
            cited_indices = cited_items.get(result.source, ())
            items, rows = _build_context_items(inputs, result, result.context, cited_indices)
            linked_rows.update(rows)
        layer.append(
            SourceContext(
                result.source,
                result.weight,
                result.default_weight,
                available=bool(result.context),
                note=result.note,
                total=len(result.item_weights),
                items=items,
            )
        )
    return layer, linked_rows


def _build_context_items(
    inputs: RecommendationInput,
    result: SourceResult,
    context: ContextItems,
    cited_indices: Collection[int],
) -> tuple[list[ContextItem], list[int]]:
    """Return one source's listed items by descending magnitude, and the rows on their edges."""
    magnitudes = np.abs(context.weights)
    top_indices = select_top_k_indices(magnitudes, inputs.request.context_limit).tolist()
    indices = np.array(sorted({*top_indices, *result.edited_indices, *cited_indices}), np.int64)
    indices = indices[(-magnitudes[indices]).argsort(kind="stable")]

    artists, edge_items, values = context.compute_edges()
    offsets = allocate_group_offsets(edge_items, values, len(magnitudes), MAX_EDGES_PER_ITEM)
    artists, values, _ = select_largest_by_group(edge_items, artists, values, offsets)
    starts, stops = offsets[indices], offsets[indices + 1]
    entries = concatenate_ranges(starts, stops)
    artists, values = artists[entries], values[entries] / result.weight_unit
    summaries = inputs.profile.summaries
    artist_ids = [summaries[position].id for position in artists.tolist()]
    edges = list(zip(artist_ids, values.tolist(), strict=True))

    bounds = compute_offsets(stops - starts).tolist()
    weights = (result.item_weights[indices] / result.weight_unit).tolist()
    defaults = (context.weights[indices] / result.weight_unit).tolist()
    items = [
        ContextItem(
            context.ids[item],
            context.labels[item],
            weights[position],
            defaults[position],
            dict(edges[bounds[position] : bounds[position + 1]]),
        )
        for position, item in enumerate(indices.tolist())
    ]
    return items, inputs.profile.rows[artists].tolist()


def build_profile_layer(
    edited: EditedProfile, linked_rows: Collection[int], limit: int | None
) -> list[ProfileItem]:
    """Return the first `limit` profile artists, with any that is edited or in `linked_rows`.

    They are sorted by their weights before the edits, so that a slider keeps its position.
    """
    profile, history = edited.profile, edited.history
    weights = edited.default_weights | edited.edited_weights
    defaults = edited.edited_weights | edited.default_weights
    order = list(edited.edited_weights)
    if edited.default_weights:
        order = sorted(defaults, key=lambda row: (-abs(edited.default_weights.get(row, 2)), row))
    rows = order
    if limit is not None:
        listed_rows = {
            *order[:limit],
            *linked_rows,
            *(edited.edited_weights if edited.default_weights else ()),
        }
        rows = [row for row in order if row in listed_rows]
    summaries = dict(zip(profile.rows.tolist(), profile.summaries, strict=True))
    if removed := [row for row in rows if row not in summaries]:
        summaries.update(
            zip(removed, profile.index.get_artist_summaries(np.array(removed)), strict=True)
        )
    return [
        ProfileItem(
            summaries[row].id,
            summaries[row].name,
            summaries[row].mbid,
            weights[row],
            defaults[row],
            history.plays.get(row),
            history.opinions.get(row),
            summaries[row].external_ids.copy(),
        )
        for row in rows
    ]


def _format_sentence(reasons: list[ContextReason]) -> str:
    """Summarise reasons: `Played by fans of Tricky. In its favour: trip hop; downtempo.`"""
    groups: dict[str, dict[str, None]] = {}
    for reason in reasons[:_MAX_SENTENCE_REASONS]:
        if reason.contribution > 0:
            is_unnamed = reason.field == reason.item == "experts"
            term = _UNNAMED_EXPERTS_PHRASE if is_unnamed else reason.term
            groups.setdefault(_SENTENCE_PREFIXES.get(reason.field, ""), {})[term] = None
    return " ".join(
        f"{prefix} {join_with_and(list(terms))}." if prefix else format_reasons(terms)
        for prefix, terms in groups.items()
    )
