"""The first answer after installing, and an idle server's memory, on the starter catalogue.

    python -m benchmarks.startup [--baseline OTHER/bin/tagaura]

Each first answer starts from an empty data directory and an empty cache of compiled code.
"""

import argparse
import os
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
import requests

from benchmarks.timing import format_markdown_table, time_call
from harness.factories import find_free_port, wait_until

EXECUTABLE = Path(sys.executable).with_name("tagaura")
PYTHON_CALL = "import tagaura; assert tagaura.open().similar('Radiohead').results"
REQUEST_PATHS = [
    "/api/v1/similar?artist=Radiohead",
    "/api/v1/search?q=miles",
    "/api/v1/artist?artist=Blur",
    "/api/v1/tag?tag=jazz",
    "/",
]
#: A server is idle once it has used under a fifth of a core for this long.
IDLE_SECONDS = 5


@contextmanager
def create_fresh_environment():
    """Yield environment variables that select an empty data directory and an empty numba cache."""
    prefixes = ("NUMBA_", "TAGAURA_")
    environment = {key: value for key, value in os.environ.items() if not key.startswith(prefixes)}
    with TemporaryDirectory() as root:
        yield environment | {"TAGAURA_DATA": f"{root}/data", "NUMBA_CACHE_DIR": f"{root}/cache"}


@contextmanager
def start_server(executable, environment, worker_count=2):
    """Yield the process and URL of a server, without waiting for it."""
    port = find_free_port()
    command = [executable, "serve", "--port", str(port), "--workers", str(worker_count)]
    process = psutil.Popen(
        command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    try:
        yield process, f"http://127.0.0.1:{port}"
    finally:
        process.terminate()
        process.wait()


def wait_for_response(url):
    def is_answered():
        with suppress(requests.ConnectionError):
            return requests.get(url).ok

    wait_until(is_answered, 600)


def sum_over_processes(server, measure):
    total = 0
    for process in (server, *server.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            total += measure(process)
    return total


def measure_idle_memory(server, url, round_count):
    """Send rounds of requests and wait until `server` is idle. Return its RSS and PSS in MB."""
    body = {"artists": [{"artist": "Muse"}, {"artist": "Miles Davis"}]}
    for _ in range(round_count):  # each connection reaches a random worker
        for path in REQUEST_PATHS:
            wait_for_response(url + path)
        for route in ("steer", "recommend"):
            requests.post(f"{url}/api/v1/{route}", json=body).raise_for_status()

    def is_idle():
        cpu_seconds = sum_over_processes(server, lambda process: sum(process.cpu_times()[:4]))
        time.sleep(IDLE_SECONDS)
        cpu_seconds -= sum_over_processes(server, lambda process: sum(process.cpu_times()[:4]))
        return abs(cpu_seconds) < IDLE_SECONDS / 5

    wait_until(is_idle, 600)
    return [
        sum_over_processes(server, lambda process: process.memory_full_info().rss) / 1e6,
        sum_over_processes(server, lambda process: process.memory_full_info().pss) / 1e6,
    ]


def measure_first_command(*command):
    with create_fresh_environment() as environment:
        return time_call(
            lambda: subprocess.run(command, env=environment, capture_output=True, check=True)
        )


def measure_installation(executable):
    """Return the figures of the installation that has the `tagaura` executable `executable`."""
    python = executable.with_name("python")
    figures = {
        "`tagaura similar`, s": measure_first_command(executable, "similar", "Radiohead"),
        "`similar()` in Python, s": measure_first_command(python, "-P", "-c", PYTHON_CALL),
    }
    with create_fresh_environment() as environment:
        for run, round_counts in (("First start", [2]), ("Later start", [2, 100])):
            start_time = time.perf_counter()
            with start_server(executable, environment) as (server, url):
                for name, path in (("the page", "/"), ("`similar`", REQUEST_PATHS[0])):
                    wait_for_response(url + path)
                    figures[f"{run}: {name}, s"] = time.perf_counter() - start_time
                for round_count in round_counts:
                    label = f"{run}: idle after {round_count * (len(REQUEST_PATHS) + 2)} requests"
                    memory = measure_idle_memory(server, url, round_count)
                    figures[f"{label}, RSS in MB"], figures[f"{label}, PSS in MB"] = memory
    return figures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--baseline", type=Path, help="another version's `tagaura` executable")
    baseline_executable = parser.parse_args().baseline
    figures = measure_installation(EXECUTABLE)
    rows = [{"Measure": name, "This version": value} for name, value in figures.items()]
    if baseline_executable:
        for row, value in zip(
            rows, measure_installation(baseline_executable).values(), strict=True
        ):
            row |= {"Baseline": value, "Ratio": value / row["This version"]}
    print(format_markdown_table(rows))


if __name__ == "__main__":
    main()
