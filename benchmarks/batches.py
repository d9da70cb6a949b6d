"""One batch of 100 artists beside 100 `similar` requests, over one keep-alive connection.

python -m benchmarks.batches [DATA_DIRECTORY]
"""

import http.client
import json
import sys
from urllib.parse import urlencode, urlsplit

import psutil

import tagaura
from benchmarks import catalogues
from benchmarks.kernel import sample_artist_ids
from benchmarks.timing import format_markdown_table, measure_percentiles
from harness.factories import run_server

BATCH_SIZE, BATCH_COUNT = 100, 20
OPTIONS = {"default": {}, "`where`": {"where": "(rock OR pop) AND NOT bio:disbanded"}}


def measure_cpu_seconds(call, cases):
    """Return the CPU time that this process and the server spend on all `cases`."""
    processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
    start = sum(sum(process.cpu_times()[:2]) for process in processes)
    for case in cases:
        call(case)
    return sum(sum(process.cpu_times()[:2]) for process in processes) - start


def measure_batches(directory):
    """Yield the median time of each method. No response is parsed, so the client costs little."""
    ids = sample_artist_ids(
        tagaura.open(directory).get_snapshot(), BATCH_SIZE * BATCH_COUNT, seed=6
    )
    cases = [ids[start : start + BATCH_SIZE] for start in range(0, len(ids), BATCH_SIZE)]
    with run_server(directory) as url:
        connection = http.client.HTTPConnection(urlsplit(url).netloc)

        def send_request(path, body=None):
            connection.request("POST" if body else "GET", f"/api/v1/{path}", body)
            response = connection.getresponse()
            text = response.read()
            assert response.status == 200, text

        for label, options in OPTIONS.items():

            def send_singly(artists, options=options):
                for artist in artists:
                    send_request(f"similar?{urlencode({'artist': artist} | options)}")

            def send_batch(artists, options=options):
                send_request("similar/batch", json.dumps({"artists": artists} | options).encode())

            for case in cases:  # fills the server's caches for both methods alike
                send_batch(case)
            calls = {"singly": send_singly, "batch": send_batch}
            times = measure_percentiles(calls, cases, rounds=len(cases))
            cpu_seconds = {name: measure_cpu_seconds(call, cases) for name, call in calls.items()}
            yield {
                "Options": label,
                "100 requests, ms": times["singly"][0],
                "One batch, ms": times["batch"][0],
                "Ratio": times["singly"][0] / times["batch"][0],
                "Ratio of CPU time": cpu_seconds["singly"] / cpu_seconds["batch"],
            }
        connection.close()


if __name__ == "__main__":
    directory = sys.argv[1] if sys.argv[1:] else catalogues.build_data_directory("real")
    print(format_markdown_table(list(measure_batches(directory))))
