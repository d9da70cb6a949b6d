"""Small catalogues with listeners."""

import random
from contextlib import closing

from harness.factories import build_catalogue, store_artists
from tagaura.catalogue.batch import open_batch
from tagaura.catalogue.database import Catalogue
from tagaura.core.settings import Settings
from tagaura.domain.artist_names import ArtistRef

TAGS_BY_GENRE = {
    "Metal": ["doom metal", "sludge metal", "stoner rock", "drone"],
    "Jazz": ["bebop", "hard bop", "cool jazz", "swing"],
    "Dance": ["techno", "house", "acid", "trance"],
}
ARTISTS_PER_GENRE = 20
SOURCES = ("links", "friends", "experts", "aura", "listeners")


def build_with_listeners(
    data_directory, records, *, plays=None, friends=(), ranks=(), taggings=(), shared=True
):
    """`plays` maps each listener to their plays by artist."""
    store_artists(data_directory, records)
    with (
        closing(Catalogue(Settings.load(data_directory).data_directory)) as catalogue,
        open_batch(catalogue) as batch,
    ):
        for listener, played in (plays or {}).items():
            for artist, count in played.items():
                batch.put_listens(listener, ArtistRef(artist), count, source="test")
        for pair in friends:
            batch.add_friend(*pair)
        for expert, artist, rank in ranks:
            batch.put_expert_rank(expert, ArtistRef(artist), rank)
        for tagging in taggings:
            batch.add_tagging(*tagging)
        if shared:
            for listener in [*(plays or ()), *(row[0] for row in (*friends, *ranks, *taggings))]:
                batch.share_listener(listener)
    return build_catalogue(data_directory)


def build_genre_catalogue(data_directory):
    """Three genres of 20 artists, each with 15 fans who play 10 of them.

    Fan 0 follows fans 1 to 3, and the first four tag what they play. `both` plays two genres.
    """
    rng, records, plays, friends, taggings = random.Random(0), [], {}, [], []
    for genre, tags in TAGS_BY_GENRE.items():
        for n in range(ARTISTS_PER_GENRE):
            links = [("category", f"{genre} circle {rng.randrange(6)}") for _ in range(3)]
            links.append(("label", f"Label {rng.randrange(5)}"))
            records.append(
                {
                    "id": f"{genre}:{n}",
                    "name": f"{genre} {n}",
                    "begin": 1960 + 2 * n,
                    "tags": {tag: rng.randint(5, 30) for tag in rng.sample(tags, 3)},
                    "links": [{"relation": kind, "target": target} for kind, target in links],
                }
            )
        for fan in range(15):
            name, artist_numbers = (
                f"{genre.lower()}-fan-{fan}",
                rng.sample(range(ARTISTS_PER_GENRE), 10),
            )
            plays[name] = {f"{genre} {n}": rng.randint(1, 500) for n in artist_numbers}
            if fan < 4:
                taggings += [(name, f"{genre}:{n}", rng.choice(tags)) for n in artist_numbers]
            if fan in (1, 2, 3):
                friends.append((f"{genre.lower()}-fan-0", name))
    plays["both"] = {f"{genre} {n}": 10 + n for genre in ("Metal", "Jazz") for n in range(6)}
    return build_with_listeners(
        data_directory, records, plays=plays, friends=friends, taggings=taggings
    )


def select_sources(*names, weight=1):
    return dict.fromkeys(SOURCES, 0) | dict.fromkeys(names, weight)


def get_scores(response):
    return {result.name: result.score for result in response.results}


def get_source_context(response, source):
    return next(entry for entry in response.context if entry.source == source)


def get_item_weights(response, source):
    return {item.label: item.weight for item in get_source_context(response, source).items}
