"""The supervised runner's memory: what it imports, and its exit when idle."""

import subprocess
import sys

RUNNER_SCRIPT = """
import os, sys
from tagaura.core.settings import Settings
from tagaura.indexer.jobs import handlers, runner
from tagaura.jobs.requests import ReindexJob
from tagaura.catalogue.database import Catalogue
from tagaura.jobs.queue import enqueue_job
import tagaura.service.server.supervisor

print(sorted({"numpy", "numba", "flask", "requests"} & set(sys.modules)))
retained = []

def retain_memory(*arguments):
    retained.append(b"x" * 2 * runner._MAX_IDLE_GROWTH_BYTES)
    return handlers.JobOutcome(None, "done", None)

handlers.JOB_HANDLERS["reindex"], runner._IDLE_TIMEOUT_SECONDS = retain_memory, 0.05
settings = Settings.load(sys.argv[1])
with Catalogue(settings.data_directory).write_transaction() as db:
    enqueue_job(db, ReindexJob(), "api", 0.3)
runner.run_supervised(settings, os.getppid(), 0)
print(len(retained))
"""


def test_supervised_runner_starts_small_and_exits_after_a_job_has_grown_it(tmp_path):
    command = [sys.executable, "-c", RUNNER_SCRIPT, tmp_path]
    assert subprocess.check_output(command, text=True, timeout=120) == "[]\n1\n"
