"""How long after `POST /api/v1/artists` a server's results show the write.

python -m benchmarks.write_latency wikipedia-artists.jsonl.gz [--quick]

The baselines are `tagaura reindex` run by hand after the same write, and a full reindex.
"""

import argparse
import gzip
import json
import random
import statistics
import tempfile
import time
from itertools import count, islice
from pathlib import Path

import requests

from harness.factories import AUTH_HEADERS, run_server, run_tagaura, store_artists


def time_command(data_directory, *arguments):
    started = time.perf_counter()
    process = run_tagaura(data_directory, *arguments)
    if process.returncode:
        raise SystemExit(process.stderr)
    return time.perf_counter() - started


def generate_new_artists(records):
    """New artists without end, each with a real one's biography and links."""
    rng = random.Random(0)
    for number in count():
        yield rng.choice(records) | {"id": f"new:{number}", "name": f"Newcomer {number}"}


def measure_write_visibility(url, artists):
    """Seconds until the write is acknowledged, and until its last artist has similar ones."""
    with requests.Session() as http:
        started = time.perf_counter()
        http.post(f"{url}/api/v1/artists", json=artists, headers=AUTH_HEADERS).raise_for_status()
        acknowledged = time.perf_counter() - started
        query = {"artist": artists[-1]["id"]}
        while not http.get(f"{url}/api/v1/similar", params=query).ok:
            if time.perf_counter() - started > 600:
                raise SystemExit("The write never showed.")
            time.sleep(0.05)
        return acknowledged, time.perf_counter() - started


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("artists", type=Path)
    parser.add_argument("--quick", action="store_true")
    options = parser.parse_args()
    with gzip.open(options.artists) as file:
        records = [json.loads(line) for line in islice(file, 500 if options.quick else None)]
    new_artists, rounds = generate_new_artists(records), 2 if options.quick else 10

    with tempfile.TemporaryDirectory() as data_directory:
        store_artists(data_directory, records)
        full = time_command(data_directory, "reindex", "--full")
        store_artists(data_directory, islice(new_artists, 100))
        by_hand = time_command(data_directory, "reindex")
        print(f"{len(records):,} artists. Full reindex {full:.1f} s; by hand {by_hand:.1f} s.")
        print("artists  acknowledged ms  visible s  slowest s  of by hand  of full")
        with run_server(data_directory) as url:
            measure_write_visibility(url, [next(new_artists)])  # the runner loads the indexer
            for size in (1, 100):
                times = [
                    measure_write_visibility(url, [*islice(new_artists, size)])
                    for _ in range(rounds)
                ]
                acknowledged, visible = map(statistics.median, zip(*times, strict=True))
                print(
                    f"{size:>7}{1000 * acknowledged:>17.0f}{visible:>11.2f}"
                    f"{max(seconds for _, seconds in times):>11.2f}"
                    f"{visible / by_hand:>12.2f}{visible / full:>9.3f}",
                    flush=True,
                )


if __name__ == "__main__":
    main()
