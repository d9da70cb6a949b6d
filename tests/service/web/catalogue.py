"""A small synthetic catalogue with listeners, homonyms, and names that contain HTML."""

import csv
import json
import random

from harness.factories import run_tagaura
from harness.fakes.data import make_mbid

MARKUP_ARTIST = '<img src=x onerror="alert(1)"> & Sons'
MARKUP_TAG = "<script>alert(2)</script>"
MARKUP_BIO = "They play <b>loud</b> pop. </p><script>alert(3)</script>"
FORMULA_ARTIST = '=SUM(1,2) "Trio"'

TAGS_BY_PREFIX = {
    "Glitter": ["pop", "dance", "catchy", "electropop"],
    "Harbour": ["indie", "pop", "lo-fi", "melancholic"],
    "Granite": ["metal", "doom metal", "heavy", "dark"],
}
NOUNS = [
    "Owls",
    "Kites",
    "Foxes",
    "Lamps",
    "Rivers",
    "Engines",
    "Sisters",
    "Maps",
    "Bells",
    "Waves",
]


def generate_artist_records():
    """Yield ten artists for each name prefix, then the edge cases."""
    rng = random.Random(0)
    for prefix, tags in TAGS_BY_PREFIX.items():
        for noun_index, noun in enumerate(NOUNS):
            yield {
                "id": f"{prefix}:{noun}".lower(),
                "name": f"{prefix} {noun}",
                "listeners": 2 ** (10 - noun_index) + len(prefix),
                "begin": 1965 + 5 * noun_index,
                "tags": {
                    tag: rng.randint(40, 100) // (1 + tag_index)
                    for tag_index, tag in enumerate(tags)
                },
                "wikipedia": f"{prefix} {noun}",
                "bio": f"A {tags[0]} group from the {prefix.lower()} coast.",
                "links": [{"relation": "label", "target": f"{prefix} Records {noun_index % 2}"}],
            }
    pop_tags = {"pop": 50, "dance": 40, "catchy": 30}
    markup_tags = {MARKUP_TAG: 50, **pop_tags}
    yield {"id": "markup", "name": MARKUP_ARTIST, "tags": markup_tags, "bio": MARKUP_BIO}
    yield {"id": "formula", "name": FORMULA_ARTIST, "tags": markup_tags}
    yield {"id": "echo:1", "name": "Echo", "disambiguation": "Leeds duo", "tags": {"indie": 9}}
    yield {
        "id": "echo:2",
        "name": "Echo",
        "disambiguation": "Oslo band",
        "mbid": make_mbid("Echo"),
        "tags": {"metal": 9},
    }
    yield {"id": "untagged", "name": "Quiet Newcomer", "bio": "A friend of Granite Owls."}
    yield {"id": "slash", "name": "AC/DC?#~2", "tags": {"metal": 5, "heavy": 4}}


def generate_play_counts():
    """Yield (listener, artist, plays) rows; each listener plays five artists of one prefix."""
    rng = random.Random(1)
    for listener_index in range(60):
        prefix = list(TAGS_BY_PREFIX)[listener_index % 3]
        for noun in rng.sample(NOUNS, 5):
            yield f"fan{listener_index}", f"{prefix} {noun}", rng.randint(5, 300)
    yield from (("fan0", "Quiet Newcomer", 1), ("fan2", "Quiet Newcomer", 50))


def build_catalogue(directory):
    """Write the input files to `directory`, import them, and return the data directory."""
    (directory / "artists.jsonl").write_text("\n".join(map(json.dumps, generate_artist_records())))
    tables = {
        "listens.csv": [("listener", "artist", "plays"), *generate_play_counts()],
        "friends.csv": [
            ("listener", "friend"),
            *((f"fan{index}", f"fan{index + 3}") for index in range(50)),
        ],
    }
    for name, rows in tables.items():
        with (directory / name).open("w", newline="") as file:
            csv.writer(file).writerows(rows)
    process = run_tagaura(
        directory / "data",
        "import",
        "--shared",
        *(directory / name for name in ["artists.jsonl", *tables]),
    )
    assert process.returncode == 0, process.stderr
    return directory / "data"
