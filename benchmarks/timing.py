"""Timing calls side by side, and writing figures as tables."""

import time

import numpy as np


def measure_percentiles(calls, cases, rounds=5):
    """Return each call's median and 99th percentile in ms. Calls are interleaved in `rounds`."""
    times = {name: [] for name in calls}
    for call in calls.values():
        call(cases[0])
    for round_index in range(rounds):
        for name, call in calls.items():
            for case in cases[round_index::rounds]:
                started = time.perf_counter()
                call(case)
                times[name].append(time.perf_counter() - started)
    return {name: np.percentile(durations, [50, 99]) * 1e3 for name, durations in times.items()}


def time_call(call):
    started = time.perf_counter()
    call()
    return time.perf_counter() - started


def format_cell(value):
    if isinstance(value, str) or value is None:
        return value or ""
    return f"{value:,.0f}" if value >= 100 or value == int(value) else f"{value:.3g}"


def format_markdown_table(rows):
    """A table of dicts, whose keys are the columns."""
    columns = list({column: None for row in rows for column in row})
    lines = [columns, ["---"] * len(columns)]
    lines += [[format_cell(row.get(column)) for column in columns] for row in rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
