"""Generated listeners of real artists, written in the format of the Last.fm 360K data set.

Every version of Tagaura imports that format as shared listeners.
"""

import gzip
from collections import defaultdict

import msgspec
import numpy as np

MIN_PROFILE_SIZE, MAX_PROFILE_SIZE = 50, 300
#: A listener's artists come from this many tags, which one popular artist has.
FAVOURITE_TAG_COUNT = 3


def write_listeners(artists_path, output_path, listener_count):
    """Write the play counts of `listener_count` listeners of the artists in a JSON Lines file.

    An artist's popularity is 1 / rank by tag votes (Zipf's law). A listener draws artists in
    proportion to popularity, a quarter from all of them and the rest from their favourite tags.
    Profile sizes are log-uniform, and play counts are log-normal.
    """
    with gzip.open(artists_path) as file:
        artists = [artist for artist in map(msgspec.json.decode, file) if artist.get("tags")]
    artists.sort(key=lambda artist: -sum(artist["tags"].values()))
    ranks_by_tag = defaultdict(list, {None: range(len(artists))})
    for rank, artist in enumerate(artists):
        for tag in artist["tags"]:
            ranks_by_tag[tag].append(rank)
    distributions = {
        tag: (np.array(ranks), np.cumsum(1 / (np.array(ranks) + 10)))
        for tag, ranks in ranks_by_tag.items()
    }
    rng = np.random.default_rng(0)

    def sample_ranks(tag, count):
        ranks, cumulative = distributions[tag]
        return ranks[cumulative.searchsorted(rng.random(count) * cumulative[-1])]

    with output_path.open("w", encoding="utf-8") as file:
        for listener in range(listener_count):
            size = int(MIN_PROFILE_SIZE * (MAX_PROFILE_SIZE / MIN_PROFILE_SIZE) ** rng.random())
            tags = [None, *artists[sample_ranks(None, 1)[0]]["tags"]][: FAVOURITE_TAG_COUNT + 1]
            draws = np.column_stack([sample_ranks(tag, 2 * size) for tag in tags])
            ranks = list(dict.fromkeys(draws.ravel().tolist()))[:size]
            file.writelines(
                f"{listener:040x}\t{artists[rank]['mbid']}\t{artists[rank]['name']}\t{plays:.0f}\n"
                for rank, plays in zip(ranks, 1 + rng.lognormal(3, 1.3, len(ranks)), strict=True)
            )
