"""`tagaura similar --all`: every artist's nearest neighbours, as JSON Lines."""

from __future__ import annotations

import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from tagaura.cli.output import show_progress
from tagaura.client import Tagaura
from tagaura.core.data_directory import open_atomic_writer
from tagaura.engine.neighbours import iter_all_neighbours
from tagaura.schemas.requests import RankingOptions, parse_request


class _NeighbourResult(msgspec.Struct, gc=False):
    id: str
    name: str
    score: float


def write_neighbours(tagaura: Tagaura, output: str, request_options: dict[str, Any]) -> None:
    """Write one line per artist to the file `output` (atomically), or to stdout if it is `-`."""
    options, snapshot = parse_request(RankingOptions, request_options), tagaura.get_snapshot()
    summaries = snapshot.index.get_artist_summaries(np.arange(snapshot.manifest.artists))
    writer = nullcontext(sys.stdout.buffer) if output == "-" else open_atomic_writer(Path(output))
    with writer as file, show_progress() as report:
        for batch in iter_all_neighbours(
            snapshot, options, tagaura.build_catalogue_constraints(snapshot, options)
        ):
            lines = [
                {
                    "id": summaries[seed].id,
                    "name": summaries[seed].name,
                    "results": [
                        _NeighbourResult(summaries[row].id, summaries[row].name, score)
                        for row, score in zip(rows, scores, strict=True)
                        if score
                    ],
                }
                for seed, rows, scores in zip(*(array.tolist() for array in batch), strict=True)
            ]
            file.write(msgspec.json.Encoder().encode_lines(lines))
            report("Finding neighbours", int(batch.seeds[-1]), len(summaries))
