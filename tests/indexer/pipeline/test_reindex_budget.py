from hypothesis import given
from hypothesis import strategies as st

from tagaura.indexer.pipeline.reindex_budget import ReindexBudget


@given(st.floats(0.1, 300), st.floats(0, 1e-4))
def test_reindexes_of_a_long_job_take_at_most_a_tenth_of_it(first_duration, growth_rate):
    now, durations = 0.0, []
    budget = ReindexBudget(30, clock=lambda: now)
    while now < 15 * 3600:
        now += 10
        if budget.is_reindex_allowed():
            with budget.measure_reindex():
                durations.append(first_duration * (1 + growth_rate * now))
                now += durations[-1]
    assert len(durations) >= 3
    assert sum(durations) + durations[-1] <= now / 10
