"""The cases of the steering evaluation: a seed, a tag that it lacks, and the relevant artists."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tagaura.engine.snapshot import IndexSnapshot

from .judgements import Judgements

MIN_SEED_VOTES = 20
#: An artist has a tag if it is among this many of its most voted.
TOP_TAG_COUNT = 5
#: A tag is common if it is among this many that the most judged artists have.
COMMON_TAG_COUNT = 60
MIN_RELEVANT_COUNT, MAX_RELEVANT_COUNT = 5, 40


class SteeringCase(NamedTuple):
    seed: int
    tag: str
    relevant_rows: set[int]


def iter_steering_cases(snapshot: IndexSnapshot, judgements: Judgements) -> Iterator[SteeringCase]:
    """Yield at most one case for each seed, in a fixed pseudo-random order.

    An artist is relevant if it is within two steps of the seed in the undirected graph of
    `judgements`, and has the tag. Votes come from the artists' records, so no change to the model
    changes the cases.
    """
    neighbours = defaultdict[int, set[int]](set)
    for seed, similar_rows in judgements.similar.items():
        neighbours[seed] |= similar_rows
        for row in similar_rows:
            neighbours[row].add(seed)
    rows, votes = sorted(neighbours), dict[int, dict[str, float]]()
    for row, artist in zip(rows, snapshot.index.get_artists(np.array(rows)), strict=True):
        aura = snapshot.tag_rules.build_aura(artist.tags, name=artist.name)
        ranked = sorted(aura.items(), key=lambda item: (-item[1], item[0].key))
        votes[row] = {tag.key: count for tag, count in ranked}
    top_tags = {row: list(counts)[:TOP_TAG_COUNT] for row, counts in votes.items()}
    frequencies = Counter(tag for tags in top_tags.values() for tag in tags)
    common_tags = sorted(tag for tag, _ in frequencies.most_common(COMMON_TAG_COUNT))
    rng = np.random.default_rng(0)
    for seed in rng.permutation(list(judgements.similar)).tolist():
        if sum(votes[seed].values()) < MIN_SEED_VOTES:
            continue
        rows_by_tag = defaultdict[str, set[int]](set)
        for row in neighbours[seed].union(*(neighbours[row] for row in neighbours[seed])):
            for tag in top_tags[row]:
                rows_by_tag[tag].add(row)
        tags = [
            tag
            for tag in common_tags
            if tag not in votes[seed]
            and MIN_RELEVANT_COUNT <= len(rows_by_tag[tag]) <= MAX_RELEVANT_COUNT
        ]
        if tags:
            tag = tags[rng.integers(len(tags))]
            yield SteeringCase(seed, tag, rows_by_tag[tag])
