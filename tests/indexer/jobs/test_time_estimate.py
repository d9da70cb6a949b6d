from tagaura.indexer.jobs.time_estimate import TimeEstimator
from tagaura.jobs.records import Progress


def test_estimate_follows_the_recent_rate_and_restarts_with_each_stage():
    estimator = TimeEstimator()
    assert estimator.add_estimate(Progress("Reading", 0, 1000), 0).seconds_left is None
    for second in range(1, 101):  # 500 units at once, as after a resume, then 2 a second
        progress = estimator.add_estimate(Progress("Reading", 500 + 2 * second, 1000), second)
    assert progress.seconds_left == 150
    assert estimator.add_estimate(Progress("Storing", 800, 1000), 101).seconds_left is None
    assert estimator.add_estimate(Progress("Storing", 900, None), 102).seconds_left is None
