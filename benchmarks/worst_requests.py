"""Measure the most expensive anonymous requests to each public route (Linux only).

    python -m benchmarks.worst_requests DATA_DIRECTORY [SUBSTRING ...]

Each request goes through the WSGI application in a forked process with cold query caches. The
table shows its CPU time and the growth of its peak resident memory, subprocesses included. The
exit status is 1 if a request exceeds the budget or fails with a 5xx status other than 503.
"""

import argparse
import mmap
import multiprocessing
import re
import resource
import sys
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.expensive_requests import (
    Inputs,
    generate_requests,
)
from tagaura.core.settings import Settings
from tagaura.service.app import create_app

MAX_CPU_SECONDS = 3
MAX_MEGABYTES = 300


def read_megabytes(field):
    """Return a memory field of /proc/self/status, such as VmRSS, in megabytes."""
    return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def get_cpu_seconds():
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def measure_request(app, path, arguments, results):
    """Send one request, and put (status, CPU seconds, extra megabytes, detail) on `results`."""
    # Mapped index pages are shared by all workers, so they are not counted as extra memory.
    for array in app.extensions["tagaura"].get_snapshot().index.get_arrays("").values():
        array.reshape(-1)[:: mmap.PAGESIZE // array.itemsize].sum()
    Path("/proc/self/clear_refs").write_text("5")  # resets VmHWM
    start_megabytes, start_seconds = read_megabytes("VmRSS"), get_cpu_seconds()
    response = app.test_client().open(path, buffered=True, **arguments)
    seconds, megabytes = (
        get_cpu_seconds() - start_seconds,
        read_megabytes("VmHWM") - start_megabytes,
    )
    detail = "" if response.status_code == 200 else response.get_data(as_text=True)
    results.put((response.status_code, seconds, megabytes, detail.partition('"detail":')[2][:90]))


def wait_for_exit(process):
    """Wait for `process`, and return the peak resident megabytes of its own subprocesses."""
    peak = 0
    while process.is_alive():
        with suppress(psutil.Error):
            for child in psutil.Process(process.pid).children():
                if "tagaura.cli" in child.cmdline():  # before its exec, it shares our memory
                    peak = max(peak, child.memory_info().rss >> 20)
        process.join(0.1)
    return peak


def warm_up(app, inputs):
    """Load the compiled functions, as a worker does once in its life."""
    for model in ("default", "paper"):
        options = {
            "artists": inputs.ids[:200],
            "model": model,
            "diversity": 1,
            "never": inputs.rare_tags[:1],
        }
        for path, extra in {
            "steer": {},
            "recommend": {},
            "why-not": {"target": inputs.ids[300]},
        }.items():
            response = app.test_client().post(f"/api/v1/{path}", json=options | extra)
            assert response.status_code == 200, response.text
    app.test_client().get("/api/v1/tag", query_string={"tag": inputs.tags[0]})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_directory")
    parser.add_argument("substrings", nargs="*", help="run only the requests that match one")
    options = parser.parse_args()
    app = create_app(Settings.load(options.data_directory))
    inputs = Inputs(app.extensions["tagaura"])
    warm_up(app, inputs)
    context, failure_count = multiprocessing.get_context("fork"), 0
    for path, label, arguments in generate_requests(inputs):
        title = f"{path} {label}"
        if options.substrings and not any(text in title for text in options.substrings):
            continue
        results = context.SimpleQueue()
        process = context.Process(target=measure_request, args=(app, path, arguments, results))
        process.start()
        subprocess_megabytes = wait_for_exit(process)
        status, seconds, megabytes, detail = (500, 0, 0, "") if process.exitcode else results.get()
        megabytes += subprocess_megabytes
        has_failed = seconds > MAX_CPU_SECONDS or megabytes > MAX_MEGABYTES or status == 500
        failure_count += has_failed
        verdict = "FAIL" if has_failed else "ok"
        print(
            f"{verdict:4} {title:58} {status} {seconds:5.2f} s {megabytes:4.0f} MB {detail}",
            flush=True,
        )
    sys.exit(failure_count > 0)


if __name__ == "__main__":
    main()
