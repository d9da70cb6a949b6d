"""Formatting of evaluation results as text tables and bar charts."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from tagaura.errors import InvalidError
from tagaura.evaluation.metrics import CUTOFF, Estimate, RankingQuality
from tagaura.evaluation.steering import SteeringQuality
from tagaura.evaluation.survey import SurveyScores

#: (headers, rows of cells), as `print_table` takes them.
TextTable = tuple[list[str], list[list[str]]]

PLOT_FORMATS = (".svg", ".png", ".pdf")

_METRIC_TITLES = {
    "ndcg": "NDCG",
    "precision": "Precision",
    "recall": "Recall",
    "coverage": "Coverage",
}


def format_estimate(estimate: Estimate, *, digits: int = 3) -> str:
    """Return `0.512 ± 0.013`, or the value alone if it has no interval."""
    value = f"{estimate.value:.{digits}f}"
    if estimate.high is None:
        return value
    return f"{value} ± {estimate.high - estimate.value:.{digits}f}"


def build_quality_table(rows: Sequence[RankingQuality], *, k: int = CUTOFF) -> TextTable:
    """Return one table row for each method and group, with its metrics at `k`."""
    metric_titles = _get_metric_titles(rows, k)
    cells = [
        [
            row.method,
            row.group,
            str(row.queries),
            *(format_estimate(getattr(row, name)) for name in metric_titles),
        ]
        for row in rows
    ]
    return ["Method", "Group", "Queries", *metric_titles.values()], cells


def _get_metric_titles(rows: Sequence[RankingQuality], k: int) -> dict[str, str]:
    """Return the column title of each metric that all `rows` have, by attribute name."""
    titles = {name: f"{title}@{k}" for name, title in _METRIC_TITLES.items()}
    return titles | ({"r_score": "R-score"} if all(hasattr(row, "r_score") for row in rows) else {})


def build_steering_table(rows: Sequence[SteeringQuality], *, k: int = CUTOFF) -> TextTable:
    """Return one table row for each steering move."""
    cells = [
        [row.move, str(row.targets), f"{row.median_rank:g}", format_estimate(row.in_top)]
        for row in rows
    ]
    return ["Steering", "Targets", "Median rank", f"In the top {k}"], cells


def build_survey_table(rows: Sequence[SurveyScores]) -> TextTable:
    """Return one table row for each surveyed system."""
    cells = []
    for row in rows:
        scores = row.average_rating, row.relative_precision, row.novelty
        cells.append(
            [
                row.system,
                str(row.ratings),
                *(format_estimate(estimate, digits=2) for estimate in scores),
            ]
        )
    return ["System", "Ratings", "Average rating", "Relative precision", "Novelty"], cells


def check_plot_path(path: Path) -> None:
    """Raise `InvalidError` if `path` has an unsupported suffix or its directory does not exist."""
    if path.suffix.lower() not in PLOT_FORMATS:
        raise InvalidError(f"A plot's name must end in {', '.join(PLOT_FORMATS)}: {path}")
    if not path.parent.is_dir():
        raise InvalidError(f"Cannot write the plot: there is no directory {path.parent}")


def plot_quality(rows: Sequence[RankingQuality], path: Path, *, k: int = CUTOFF) -> None:
    """Save a bar chart with one panel per metric, one colour per method, and error bars."""
    from matplotlib.figure import Figure

    check_plot_path(path)
    methods = list(dict.fromkeys(row.method for row in rows))
    colours = [f"C{methods.index(row.method) % 10}" for row in rows]
    figure = Figure(figsize=(13, 1.2 + 0.28 * len(rows)), layout="constrained")
    metric_titles = _get_metric_titles(rows, k)
    panels = figure.subplots(1, len(metric_titles), sharey=True)
    for panel, (name, title) in zip(panels, metric_titles.items(), strict=True):
        estimates: list[Estimate] = [getattr(row, name) for row in rows]
        margins = [
            0 if estimate.high is None else estimate.high - estimate.value for estimate in estimates
        ]
        panel.barh(
            range(len(rows)),
            [estimate.value for estimate in estimates],
            xerr=margins,
            color=colours,
        )
        panel.set_title(title)
        panel.set_xlim(left=0)
        panel.spines[["top", "right"]].set_visible(False)
    labels = [row.method if row.group == "all" else f"{row.method}: {row.group}" for row in rows]
    panels[0].set_yticks(range(len(rows)), labels, parse_math=False)
    panels[0].invert_yaxis()
    figure.savefig(path)
