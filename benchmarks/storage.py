"""The size of the real catalogue's data directory, and the time to reindex one new artist.

    REAL_DATA=DIRECTORY python -m benchmarks.storage [--baseline EXECUTABLE] [size | reindex]

With `--baseline`, the `tagaura` executable of another version is measured in the same run. The data
directories for `reindex` take minutes to build, so they are kept under `BENCH_DATA`.
"""

import argparse
import json
import os
import secrets
import statistics
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import requests

from benchmarks import catalogues
from benchmarks.shared_listeners import write_listeners
from benchmarks.startup import start_server, wait_for_response
from benchmarks.timing import format_markdown_table, time_call
from harness.factories import AUTH_HEADERS, TOKEN, wait_until

LISTENER_COUNT = 10_000
#: Enough reindexes for the small segments to be merged once.
STEADY_STATE_REINDEX_COUNT = 10


def build_environment(data_directory):
    return os.environ | {"TAGAURA_DATA": str(data_directory), "TAGAURA_TOKEN": TOKEN}


def run_command(executable, data_directory, *arguments):
    environment = build_environment(data_directory)
    subprocess.run([executable, *arguments], env=environment, check=True, capture_output=True)


def make_new_artist():
    """Return a record with common tags, a biography, and a name, tag and link that are new."""
    word = secrets.token_hex(4)
    return {
        "name": f"Newcomer {word}",
        "tags": {"indie rock": 4, "shoegaze": 2, word: 1},
        "bio": "An indie rock band from Leeds, often compared to Slowdive.",
        "links": [{"relation": "member", "target": f"Singer {word}"}],
    }


def time_reindex_command(executable, data_directory):
    """Import one new artist, and return the seconds that `tagaura reindex` then takes."""
    with TemporaryDirectory() as directory:
        (path := Path(directory, "artist.jsonl")).write_text(json.dumps(make_new_artist()) + "\n")
        run_command(executable, data_directory, "import", "--no-reindex", path)
    return time_call(lambda: run_command(executable, data_directory, "reindex"))


def time_reindex_job(url):
    """Post one new artist, and return the seconds for which its reindex job runs."""
    response = requests.post(
        f"{url}/api/v1/artists", json=[make_new_artist()], headers=AUTH_HEADERS
    )
    job_url = f"{url}/api/v1/jobs/{response.json()['job']}"

    def get_finished_job():
        time.sleep(0.2)
        job = requests.get(job_url, headers=AUTH_HEADERS).json()
        return job["finished"] and job

    job = wait_until(get_finished_job)
    if job["state"] != "done":
        raise SystemExit(job["error"])
    return job["finished"] - job["started"]


def measure_reindex(executable, name, round_count):
    """Return the median times in the modern catalogue with `LISTENER_COUNT` shared listeners."""
    data_directory = catalogues.ROOT / f"modern-listeners-{name}"
    if not (data_directory / "generations" / "CURRENT").exists():
        files = catalogues.get_source_files("modern")
        with TemporaryDirectory() as directory:
            write_listeners(files[0], path := Path(directory, "listeners.tsv"), LISTENER_COUNT)
            run_command(executable, data_directory, "import", "--no-reindex", *files, path)
        run_command(executable, data_directory, "reindex")
    command_times = [time_reindex_command(executable, data_directory) for _ in range(round_count)]
    with start_server(executable, build_environment(data_directory)) as (_, url):
        wait_for_response(f"{url}/readyz")
        _, *job_times = [time_reindex_job(url) for _ in range(round_count + 1)]
    return {
        "`tagaura reindex`, s": statistics.median(command_times),
        "A job runner's later reindexes, s": statistics.median(job_times),
    }


def sum_file_sizes(directory):
    """Return the MiB of the files under `directory`. Hard links to one file count once."""
    statuses = (path.stat() for path in directory.rglob("*") if path.is_file())
    return sum({status.st_ino: status.st_size for status in statuses}.values()) / 2**20


def measure_size(executable):
    """Return the sizes of the real catalogue's data directory, and the time to build it."""
    with TemporaryDirectory() as directory:
        root, files = Path(directory), catalogues.get_source_files("real")
        seconds = time_call(lambda: run_command(executable, root, "import", *files))
        first_size = sum_file_sizes(root)
        for _ in range(STEADY_STATE_REINDEX_COUNT):
            time_reindex_command(executable, root)
        return {
            "Import and first reindex, s": seconds,
            "Size, MiB": first_size,
            f"After {STEADY_STATE_REINDEX_COUNT} more reindexes, MiB": sum_file_sizes(root),
        }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="?", choices=["size", "reindex"])
    parser.add_argument("--baseline", metavar="EXECUTABLE", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    options, rows = parser.parse_args(), []
    executables = {
        "current": Path(sys.executable).with_name("tagaura"),
        "baseline": options.baseline,
    }
    for name, executable in executables.items():
        if executable:
            rows.append({"Version": name})
            if options.only != "reindex":
                rows[-1] |= measure_size(executable)
            if options.only != "size":
                rows[-1] |= measure_reindex(executable, name, options.rounds)
    print(format_markdown_table(rows))


if __name__ == "__main__":
    main()
