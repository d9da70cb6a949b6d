"""The time of every route over HTTP, for a household with a private listener and a library.

    python -m benchmarks.endpoints [--rounds 7] [CATALOGUE ...]

A catalogue is `starter`, `open`, a name that `benchmarks.catalogues` builds, or a path. This prints
every request. docs/speed.md has the most used and the slowest.
"""

import argparse
from statistics import median
from typing import NamedTuple

from filelock import FileLock

from benchmarks.household import CATALOGUE_NAMES, open_household
from benchmarks.listener_requests import LISTENER_ROUND, send_account_requests
from benchmarks.query_requests import BASELINE_LABEL, QUERY_ROUND, send_page_requests
from benchmarks.request_recorder import RequestRecorder
from benchmarks.timing import format_markdown_table
from harness.factories import run_server
from tagaura.jobs.repository import get_kind_lock_name

#: No interactive request should take longer than this many `similar` requests.
MAX_RATIO = 30
#: Accounts take seconds in each round, for password hashes and the importer's process.
ACCOUNT_ROUND_COUNT = 2
RATIO_COLUMN, FIRST_COLUMN, EXEMPTION_COLUMN = "In `similar`s", "First", "Waits for"
SLOWEST_INTERACTIVE_COUNT = 8
MOST_USED_LABELS = [
    BASELINE_LABEL,
    "`GET similar`, `where`",
    "`POST steer`",
    "`POST steer`, a phrase",
    "`POST why-not`",
    "`GET artist`",
    "`GET search`, type-ahead",
    "`GET tag`",
    "`POST recommend`, 50 artists",
    "`POST recommend`, a listener",
    "`POST recommend`, a listener, after a scrobble",
    "`POST listener/events`, a like",
    "`POST /1/submit-listens`",
    "`GET listener/discoveries`, the week's first",
    "`GET listener/discoveries`",
]


class Timing(NamedTuple):
    """One request's milliseconds: a new worker's first, and the median of the others."""

    first: float
    median: float
    ratio: float
    exemption: str


def summarise_times(recorder):
    """Return a `Timing` for each label that `recorder` has sent."""
    medians = {label: median(times[1:] or times) for label, times in recorder.milliseconds.items()}
    return {
        label: Timing(
            times[0],
            medians[label],
            medians[label] / medians[BASELINE_LABEL],
            recorder.exemptions.get(label, ""),
        )
        for label, times in recorder.milliseconds.items()
    }


def measure_catalogue(name, round_count):
    """Time a new worker. Fail if the OpenAPI document has a route that no round requests."""
    with (
        open_household(name) as household,
        # Some requests queue a reindex, which would compete with the others.
        FileLock(
            household.client.settings.data_directory.get_lock_path(get_kind_lock_name("reindex"))
        ),
        run_server(household.directory) as url,
    ):
        recorder = RequestRecorder(url)
        for _ in range(1 + round_count):
            for send_requests in (*QUERY_ROUND, send_page_requests, *LISTENER_ROUND):
                send_requests(recorder.send, household)
        for _ in range(ACCOUNT_ROUND_COUNT):
            send_account_requests(recorder.send, household)
        if all(artist.mbid for artist in household.seeds):  # some routes need an MBID
            assert not (missing := recorder.find_unrequested_routes()), f"Add {missing} to a round."
        return summarise_times(recorder)


def measure_all_endpoints(names, round_count):
    """Return a row for each request. Its ratio and first time are the worst of any catalogue."""
    timings_by_label = {}
    for name in names:
        for label, timing in measure_catalogue(name, round_count).items():
            timings_by_label.setdefault(label, {})[name] = timing
    return [
        {
            "Request": label,
            **{name: timings[name].median if name in timings else None for name in names},
            RATIO_COLUMN: max(timing.ratio for timing in timings.values()),
            FIRST_COLUMN: max(timing.first for timing in timings.values()),
            EXEMPTION_COLUMN: max(timing.exemption for timing in timings.values()),
        }
        for label, timings in timings_by_label.items()
    ]


def measure_endpoints(names, round_count):
    """Return the rows to publish: the most used, the slowest, and any that is over `MAX_RATIO`."""
    rows = {row["Request"]: row for row in measure_all_endpoints(names, round_count)}
    most_used = [rows.pop(label) for label in MOST_USED_LABELS]
    others = sorted(rows.values(), key=lambda row: -row[RATIO_COLUMN])
    interactive = [row for row in others if not row[EXEMPTION_COLUMN]]
    slow_count = sum(row[RATIO_COLUMN] > MAX_RATIO for row in interactive)
    slowest_by_exemption = {}
    for row in others:
        slowest_by_exemption.setdefault(row[EXEMPTION_COLUMN], row)
    del slowest_by_exemption[""]
    slowest = interactive[: max(slow_count, SLOWEST_INTERACTIVE_COUNT)]
    return [*most_used, *slowest, *slowest_by_exemption.values()]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("catalogues", nargs="*", default=CATALOGUE_NAMES)
    parser.add_argument("--rounds", type=int, default=7, help="samples after the first")
    options = parser.parse_args()
    print(format_markdown_table(measure_all_endpoints(options.catalogues, options.rounds)))


if __name__ == "__main__":
    main()
