"""A server's latency with and without a memory limit that includes the page cache. Linux only.

    python -m benchmarks.memory_limit DATA_DIRECTORY CGROUP_DIRECTORY

The cgroup must exist, be writable and have its limit set, as after these commands for version 2:

    mkdir /sys/fs/cgroup/tagaura && echo 1500M > /sys/fs/cgroup/tagaura/memory.max

No other process may have the data directory open, since its cached pages would not be counted.
"""

import argparse
import http.client
import json
import os
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import numpy as np

import tagaura
from benchmarks.startup import EXECUTABLE, start_server, wait_for_response
from benchmarks.timing import format_markdown_table

#: Each round has one request of each kind. The latency is that of the last third of the rounds.
ROUND_COUNT, PROFILE_LENGTH = 600, 50


def build_requests(directory):
    """Return (kind, path, body) for each request. Half of the artists are drawn by popularity."""
    client, rng = tagaura.open(directory), np.random.default_rng(0)
    index = client.get_snapshot().index
    popular_ids = [
        artist.id
        for offset in range(0, 5_000, 100)
        for artist in client.artists(limit=100, offset=offset).results
    ]
    rows = rng.integers(index.manifest.artists, size=len(popular_ids))
    random_artists = index.get_artist_summaries(rows)
    artist_ids = [*popular_ids, *(artist.id for artist in random_artists)]
    tags = [tag.tag for tag in client.tags(limit=100).results]
    requests = []
    for artist in random_artists[:ROUND_COUNT]:
        seed, steered_seed, *profile = rng.choice(artist_ids, 2 + PROFILE_LENGTH, False).tolist()
        steering = {"artists": [steered_seed], "tags": [str(rng.choice(tags))]}
        requests += [
            ("similar", f"similar?{urlencode({'artist': seed})}", None),
            ("search", f"search?{urlencode({'q': artist.name[:8]})}", None),
            ("steer", "steer", json.dumps(steering).encode()),
            ("recommend", "recommend", json.dumps({"artists": profile}).encode()),
        ]
    return requests


def evict_from_page_cache(directory):
    os.sync()
    for path in filter(Path.is_file, directory.rglob("*")):
        with path.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def measure_server(directory, requests, cgroup):
    """Start one worker on a cold page cache, in `cgroup` if it is given, and time `requests`."""
    evict_from_page_cache(directory)
    if cgroup:  # the server inherits it
        (cgroup / "cgroup.procs").write_text(str(os.getpid()))
    milliseconds = defaultdict(list)
    variables = {"TAGAURA_DATA": str(directory), "TAGAURA_AUTO_REINDEX": "false"}
    with start_server(EXECUTABLE, os.environ | variables, worker_count=1) as (server, url):
        wait_for_response(f"{url}/readyz")
        connection = http.client.HTTPConnection(urlsplit(url).netloc)
        for kind, path, body in requests:
            start_time, headers = time.perf_counter(), {"Content-Type": "application/json"}
            connection.request("POST" if body else "GET", f"/api/v1/{path}", body, headers)
            response = connection.getresponse()
            content = response.read()
            milliseconds[kind].append((time.perf_counter() - start_time) * 1e3)
            assert response.status == 200, content
        usages = [process.memory_full_info() for process in (server, *server.children())]
    figures = {}
    for kind, durations in milliseconds.items():
        median, slowest = np.percentile(durations[-ROUND_COUNT // 3 :], [50, 99])
        figures |= {f"`{kind}`, median ms": median, f"`{kind}`, p99 ms": slowest}
    return figures | {
        "The first 100 `similar`s, median ms": np.median(milliseconds["similar"][:100]),
        "The worker's own memory, MB": max(usage.rss - usage.shared for usage in usages) / 1e6,
        "PSS of all processes, MB": sum(usage.pss for usage in usages) / 1e6,
    }


def call_in_subprocess(function, *arguments):
    """Call `function` in a new process, whose mappings and cgroup end with it."""
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(function, *arguments).result()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path, help="an indexed data directory")
    parser.add_argument("cgroup", type=Path, help="a memory cgroup's directory")
    options = parser.parse_args()
    requests = call_in_subprocess(build_requests, options.directory)
    unlimited, limited = (
        call_in_subprocess(measure_server, options.directory, requests, cgroup)
        for cgroup in (None, options.cgroup)
    )
    rows = [
        {"Measure": name, "No limit": value, "Limited": limited[name]}
        for name, value in unlimited.items()
    ]
    print(format_markdown_table(rows))


if __name__ == "__main__":
    main()
