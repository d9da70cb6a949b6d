from math import log2

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tagaura.errors import InvalidError
from tagaura.evaluation import report
from tagaura.evaluation.metrics import Estimate, estimate_mean, measure_rankings

ROW_LISTS = st.lists(st.integers(0, 29), unique=True, max_size=15)


def test_measure_rankings_two_queries_matches_manual_calculation():
    result = measure_rankings("m", [[7, 1, 8, 2], [1]], [{1, 2, 3}, {9}], artist_count=20)
    first_ndcg = (1 / log2(3) + 1 / log2(5)) / (1 + 1 / log2(3) + 1 / log2(4))
    assert result.ndcg.value == pytest.approx(first_ndcg / 2)
    assert result.precision.value == pytest.approx(0.1)
    assert result.recall.value == pytest.approx(1 / 3)
    assert result.coverage.value == pytest.approx(4 / 20)


def test_estimate_mean_small_sample_uses_t_interval():
    result = estimate_mean([1, 2, 3, 4, 5])
    assert (result.low, result.high) == pytest.approx((1.0368, 4.9632), abs=1e-4)
    assert estimate_mean([3]) == Estimate(3)


@given(st.lists(st.tuples(ROW_LISTS, ROW_LISTS.filter(bool)), min_size=1, max_size=6))
def test_measure_rankings_any_ranking_is_bounded_and_perfect_scores_one(queries):
    rankings, expected = zip(*queries, strict=True)
    result = measure_rankings("m", rankings, expected, artist_count=30)
    for estimate in (result.ndcg, result.precision, result.recall, result.coverage):
        assert 0 <= estimate.value <= 1 + 1e-12
    assert measure_rankings("m", expected, expected, artist_count=30).ndcg.value == pytest.approx(1)


def test_report_table_and_plot_contain_each_row(tmp_path):
    rows = [
        measure_rankings("cost $1 or $2", [[1], [2]], [{1}, {3}], artist_count=4, group="popular")
    ]
    headers, cells = report.build_quality_table(rows)
    assert dict(zip(headers, cells[0], strict=True))["NDCG@10"] == "0.500 ± 6.353"
    report.plot_quality(rows, tmp_path / "quality.svg")
    assert "cost $1 or $2: popular" in (tmp_path / "quality.svg").read_text()
    with pytest.raises(InvalidError, match="must end in"):
        report.plot_quality(rows, tmp_path / "quality.txt")
