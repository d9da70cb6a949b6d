"""SIGKILL at seeded random points of every writer. KILL_COUNT sets the minimum number of kills."""

import math
import os
import random
import shutil
import signal
from contextlib import closing

import pytest

from tagaura.catalogue.database import Catalogue
from tagaura.jobs.repository import ORPHANED_JOB_ERROR, list_jobs
from tests.faults.fault_injection import run_successfully
from tests.faults.scenarios import SCENARIOS

KILLS_PER_SHARE = int(os.environ.get("KILL_COUNT", 1)) / sum(
    scenario.kill_share for scenario in SCENARIOS.values()
)
KILL_COUNTS = {
    name: scenario.kill_share * math.ceil(KILLS_PER_SHARE) for name, scenario in SCENARIOS.items()
}


@pytest.mark.parametrize(
    ("name", "point"),
    [(name, point) for name, count in KILL_COUNTS.items() for point in range(count)],
)
def test_writer_when_killed_loses_nothing_and_rerun_completes(get_reference, name, point):
    reference, rng = get_reference(name), random.Random(f"{name} {point}")
    fraction = (point + rng.random()) / KILL_COUNTS[name]  # one point in each interval of the run
    step, delay = 1 + int(fraction * reference.steps), rng.choice([0, rng.uniform(0, 0.003)])
    while True:
        outcome = reference.run_with_fault(settings := reference.reset(), kill_at=(step, delay))
        if outcome.steps is None:
            break
        # The writer finished first, since this run was shorter or the delay too long.
        assert outcome.code in (0, -signal.SIGKILL), outcome.stderr
        step, delay = min(step, outcome.steps), 0

    assert outcome.code == -signal.SIGKILL
    reference.assert_recovers(settings)


@pytest.mark.parametrize(
    ("name", "step_pattern"),
    [
        ("saved settings", r"os\.rename.*saved-settings"),
        ("restore", r"os\.rename.*settings"),
        ("listener deletion", "set-aside"),
        ("download musicbrainz", "dump_batches"),
    ],
)
def test_writer_when_killed_before_a_side_effect_completes_it(get_reference, name, step_pattern):
    reference = get_reference(name)
    settings, kill_at = reference.reset(), (step_pattern, 0)
    assert reference.run_with_fault(settings, kill_at=kill_at).steps is None
    reference.assert_recovers(settings)


def test_job_when_killed_is_listed_as_failed(get_reference):
    reference = get_reference("reindex")
    reference.run_with_fault(settings := reference.reset(), kill_at=(reference.steps // 2, 0))
    with closing(Catalogue(settings.data_directory)) as catalogue:
        (job,) = list_jobs(catalogue)
    assert (job.kind, job.state, job.error) == ("reindex", "failed", ORPHANED_JOB_ERROR)


def test_reindex_with_orphaned_generation_removes_it(get_reference):
    reference = get_reference("reindex")
    run_successfully(settings := reference.reset(), "reindex")
    shutil.copytree(
        settings.data_directory.get_live_generation_path(),
        settings.data_directory.generations_directory / "previous",
    )
    reference.assert_recovers(settings)
