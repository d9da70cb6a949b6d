import random

from hypothesis import given
from hypothesis import strategies as st

from tagaura.domain.artist_names import ArtistRef
from tagaura.indexer.crawlers.disambiguation import HomonymCandidate, select_candidate
from tagaura.indexer.crawlers.frontier import Frontier, FrontierEntry

NAMES = st.sampled_from("abcdefghijklmnop")


def simulate_crawl(graph, seeds, limit, rng):
    """Return the names that a crawl of `graph` selects when its tasks finish in random order."""
    frontier = Frontier(
        [FrontierEntry(1 / n, ArtistRef(name), 3) for n, name in enumerate(seeds, 1)], limit
    )
    running, visited = [], []
    while running := running + frontier.dequeue_entries(rng.randint(1, 4)):
        entry = running.pop(rng.randrange(len(running)))
        similar = map(ArtistRef, graph.get(entry.ref.name, ()) if entry.remaining_depth else ())
        frontier.complete_entry(
            entry, entry.ref.name, "", entry.build_neighbour_entries([similar], [], {})
        )
        visited.append(entry.ref.name)
    return sorted(visited)


@given(
    st.dictionaries(NAMES, st.lists(NAMES, max_size=6), min_size=8),
    st.lists(NAMES, min_size=1, max_size=6, unique=True),
    st.integers(1, 12),
)
def test_frontier_any_completion_order_selects_same_artists(graph, seeds, limit):
    first, *others = (simulate_crawl(graph, seeds, limit, random.Random(seed)) for seed in range(6))
    assert all(other == first for other in others)
    assert len(set(first)) == len(first) <= limit
    assert set(seeds[: (limit + 1) // 2]) <= set(first)


TAGS = st.dictionaries(st.sampled_from(["pop", "dub", "jazz", "ska"]), st.integers(1, 40))


@given(st.lists(st.tuples(st.sampled_from(["Cam", "CAM"]), TAGS), max_size=4), TAGS)
def test_select_candidate_reversed_hits_give_same_result(artists, evidence):
    candidates = [
        HomonymCandidate(str(n), name, "", tags) for n, (name, tags) in enumerate(artists)
    ]
    assert select_candidate("Cam", candidates, evidence) == select_candidate(
        "Cam", candidates[::-1], evidence
    )
