"""Offline evaluation of each recommendation source and strategy on held-out listens."""

from __future__ import annotations

import tempfile
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Literal

import numpy as np
from msgspec.structs import asdict
from scipy import sparse

from tagaura.backends.embedded import EmbeddedBackend
from tagaura.catalogue import listener_repository
from tagaura.catalogue.database import Catalogue
from tagaura.client import Tagaura
from tagaura.core.arrays import Array
from tagaura.core.progress import Report, ignore_progress
from tagaura.core.settings import Settings
from tagaura.errors import InvalidError
from tagaura.hybrid.als import train_als
from tagaura.hybrid.profile import ListenerHistory, apply_profile_edits
from tagaura.hybrid.recommend import build_score_multiplier, get_active_sources, get_excluded_rows
from tagaura.hybrid.source_runner import run_sources
from tagaura.hybrid.sources import PAPER_SOURCES
from tagaura.hybrid.sources.protocol import RecommendationInput
from tagaura.hybrid.strategies import STRATEGIES, rank_weighted
from tagaura.schemas.recommendations import RecommendRequest
from tagaura.scoring.sparse_ops import select_top_k_indices
from tagaura.scoring.types import Filter

from .holdout import HOLDOUT_DIVISOR, HoldoutRows, build_holdout_copy, choose_holdout_rows
from .metrics import Estimate, RankingQuality, estimate_mean, measure_rankings

#: The length of the lists in the TasteWeights user study.
LIST_LENGTH = 15
#: Breese's R-score: a held-out artist's rating, the neutral rating d, and the half-life α.
HIT_RATING, NEUTRAL_RATING, HALF_LIFE = 5, 2, 1.5

HoldoutPart = Literal["test", "validation"]
MethodRankings = Iterator[tuple[tuple[str, str], Array]]  # ((method, group), ranked rows)


class ListenerQuality(RankingQuality, frozen=True):
    """Ranking metrics and the R-score of one method."""

    r_score: Estimate


def compute_r_score(ranking: Sequence[int], relevant: Collection[int]) -> float:
    """Return TasteWeights' equation 3: `Σ max(rating - d, 0) / 2^((rank - 1) / (α - 1))`."""
    indices = [index for index, row in enumerate(ranking[:LIST_LENGTH]) if row in relevant]
    return sum((HIT_RATING - NEUTRAL_RATING) / 2 ** (index / (HALF_LIFE - 1)) for index in indices)


def evaluate_listeners(
    settings: Settings,
    *,
    splits: int = 3,
    part: HoldoutPart = "test",
    max_listeners: int = 2_000,
    report: Report = ignore_progress,
) -> list[ListenerQuality]:
    """Average each method's metrics over `splits` random splits, of up to `max_listeners` each.

    Every split indexes a temporary copy of the catalogue.
    """
    index, split_results = EmbeddedBackend(settings).get_current_index(), []
    for split in range(splits):
        report("Holding out listens", split, splits)
        with (
            closing(Catalogue(settings.data_directory)) as catalogue,
            catalogue.read_transaction() as db,
        ):
            if index.manifest.starter or not (holdout := choose_holdout_rows(db, index, split)):
                detail = (
                    f"This needs a catalogue with listeners of {HOLDOUT_DIVISOR} artists or more."
                )
                raise InvalidError(f"{detail} Try `tagaura download hetrec`.")
            if catalogue.get_artists_version() > index.manifest.version:
                raise InvalidError("Artists have changed since the last reindex; run one first.")
        with tempfile.TemporaryDirectory(prefix="tagaura-") as root:
            client = Tagaura(build_holdout_copy(settings, index, holdout, Path(root)))
            keys = np.random.default_rng(split).permutation(list(holdout))[:max_listeners]
            sample = {key: holdout[key] for key in sorted(keys.tolist())}
            with closing(client.catalogue):
                split_results.append(measure_split(client, sample, part, report))
    report("Holding out listens", splits, splits)
    return [_aggregate_splits(rows) for rows in zip(*split_results, strict=True)]


def measure_split(
    client: Tagaura, holdout: dict[int, HoldoutRows], part: HoldoutPart, report: Report
) -> list[ListenerQuality]:
    """Measure every method on the `part` of `holdout`, using the client of the held-out copy.

    All methods exclude the listener's training artists, and for "test" the validation artists too.
    """
    snapshot, loader = client.get_listener_snapshot()
    listeners = listener_repository.get_all_listeners(client.catalogue.db)
    histories = {listener.key: loader.get_history(listener) for listener in listeners}
    baselines = _train_baselines(histories, snapshot.manifest.artists)
    rankings: dict[tuple[str, str], list[list[int]]] = defaultdict(list)
    for done_count, (key, parts) in enumerate(holdout.items(), 1):
        seen_rows = np.concatenate(
            [histories[key].rows, parts.validation[: None if part == "test" else 0]]
        )
        for method, rows in (
            *baselines(key, seen_rows),
            *_rank_with_each_method(client, key, histories[key], seen_rows),
        ):
            rankings[method].append(rows.tolist())
        report("Recommending", done_count, len(holdout))
    relevant = [set(getattr(parts, part).tolist()) for parts in holdout.values()]
    return [
        ListenerQuality(
            **asdict(
                measure_rankings(
                    method,
                    method_rankings,
                    relevant,
                    artist_count=snapshot.manifest.artists,
                    group=group,
                )
            ),
            r_score=estimate_mean(list(map(compute_r_score, method_rankings, relevant))),
        )
        for (method, group), method_rankings in rankings.items()
    ]


def _rank_with_each_method(
    client: Tagaura, key: int, history: ListenerHistory, seen_rows: Array
) -> MethodRankings:
    """Yield one listener's ranking by each source and each strategy, under both models."""
    (snapshot, loader), settings = client.get_listener_snapshot(), client.settings
    for model in ("default", "paper"):
        request = RecommendRequest(model=model)
        edited = apply_profile_edits(snapshot, request, history)
        inputs = RecommendationInput(snapshot, request, edited.profile, loader, key, True)
        excluded_rows = get_excluded_rows(inputs, edited.seen_rows)
        results = run_sources(inputs, excluded_rows, settings, [])
        allowed = Filter(exclude=get_excluded_rows(inputs, seen_rows))
        for result in results:
            if not inputs.is_paper_model or result.source in PAPER_SOURCES:
                rows = (
                    rank_weighted([result.weighted_scores], allowed, LIST_LENGTH).rows
                    if result.weighted_scores
                    else np.empty(0)
                )
                yield (result.source, model), rows
        active_sources = get_active_sources(results)
        multiplier = build_score_multiplier(inputs, active_sources, excluded_rows)
        active_scores = [
            multiplier.apply_to_source(result.weighted_scores)
            for result in active_sources
            if result.weighted_scores
        ]
        for name, strategy in STRATEGIES.items():
            yield (
                (name, model),
                strategy(active_scores, allowed, LIST_LENGTH).rows
                if active_scores
                else np.empty(0),
            )


def _train_baselines(
    histories: dict[int, ListenerHistory], artist_count: int
) -> Callable[[int, Array], MethodRankings]:
    """Return a function of (listener key, seen rows) that yields the two baseline rankings.

    They are listener count, and implicit's ALS on `2 ln(1 + plays)` with parameters tuned on
    HetRec.
    """
    listener_indices = {key: index for index, key in enumerate(histories)}
    entries = [
        (listener_indices[key], *entry)
        for key, history in histories.items()
        for entry in history.plays.items()
    ]
    listeners, rows, plays = map(np.array, zip(*entries, strict=True))
    matrix = sparse.csr_array(
        (2 * np.log1p(plays), (listeners, rows)), (len(listener_indices), artist_count)
    )
    listener_counts = np.bincount(rows, minlength=artist_count).astype(np.float64)
    listener_factors, artist_factors = train_als(
        matrix, factors=64, regularisation=60, iterations=15
    )

    def rank_artists(key: int, seen_rows: Array) -> MethodRankings:
        for name, scores in (
            ("popularity", listener_counts.copy()),
            ("implicit ALS", artist_factors @ listener_factors[listener_indices[key]]),
        ):
            scores[seen_rows] = -np.inf
            yield (name, "baseline"), select_top_k_indices(scores, LIST_LENGTH)

    return rank_artists


def _aggregate_splits(splits: Sequence[ListenerQuality]) -> ListenerQuality:
    """Average each value and interval bound. Splits share listeners, so intervals do not narrow."""
    fields = asdict(splits[0])
    for name, first in fields.items():
        if isinstance(first, Estimate):
            columns = zip(*(asdict(getattr(split, name)).values() for split in splits), strict=True)
            means = [None if None in column else float(np.mean(column)) for column in columns]
            fields[name] = Estimate(*means)  # type: ignore[arg-type]
    return ListenerQuality(**fields)
