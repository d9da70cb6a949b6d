"""Measure speed beside the peers. A full run rewrites the tables and plots in docs/speed.md.

    REAL_DATA=DIRECTORY python -m benchmarks [--quick] [SECTION ...]

Catalogues are built once, under `BENCH_DATA` (build/bench); delete one to time its build again.
"""

import argparse
import re
from itertools import chain
from pathlib import Path

from benchmarks import (
    batches,
    catalogues,
    commands,
    endpoints,
    household,
    kernel,
    load_test,
    neighbours,
    reindex,
    request_rate,
)
from benchmarks.plots import PLOTS
from benchmarks.timing import format_markdown_table

DOCS = Path(__file__).parent.parent / "docs"


def build_sections(quick):
    """Return, for each table of docs/speed.md, a function that measures its rows."""
    catalogue_names = ["real"] if quick else ["real", "modern", "grown-200000"]
    seed_count = 200 if quick else 500
    household_names = ["starter"] if quick else household.CATALOGUE_NAMES
    user_levels = [(count, 30) for count in range(8_000, 60_000, 2_000)]

    def run_on_catalogues(measure, names, *arguments):
        return lambda: chain.from_iterable(measure(name, *arguments) for name in names)

    return {
        "kernel": run_on_catalogues(kernel.compare_with_peers, catalogue_names, seed_count),
        **({} if quick else {"million": lambda: kernel.compare_with_peers("grown-1000000", 500)}),
        "similar": run_on_catalogues(kernel.measure_similar_calls, catalogue_names, 2 * seed_count),
        "filters": run_on_catalogues(
            kernel.measure_filter_overhead, catalogue_names[::2], seed_count // 2
        ),
        "neighbours": run_on_catalogues(neighbours.measure_all_neighbours, ["real"]),
        "rate": run_on_catalogues(request_rate.measure_request_rate, ["real"], 2 if quick else 5),
        "users": lambda: load_test.run_load_test("real", [(14_000, 20)] if quick else user_levels),
        "endpoints": lambda: endpoints.measure_endpoints(household_names, 3 if quick else 7),
        "batches": lambda: batches.measure_batches(catalogues.build_data_directory("real")),
        "commands": lambda: commands.measure_commands(household_names[::2]),
        "building": run_on_catalogues(reindex.measure_reindex, catalogue_names),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="small catalogues; only print")
    parser.add_argument("only", nargs="*", metavar="SECTION", help=", ".join(build_sections(True)))
    options = parser.parse_args()
    sections, page = build_sections(options.quick), DOCS / "speed.md"
    for name in options.only or sections:
        rows = list(sections[name]())
        table = format_markdown_table(rows)
        print(f"\n{name}\n{table}", flush=True)
        if not options.quick:
            table_pattern = re.compile(f"(<!-- {name} -->\n).*?(<!-- end -->)", re.DOTALL)
            page.write_text(table_pattern.sub(rf"\1{table}\n\2", page.read_text()))
            if name in PLOTS:
                PLOTS[name](rows).savefig(DOCS / "images" / f"{name}.png", dpi=100)


if __name__ == "__main__":
    main()
