"""Catalogues grown from the real one, written as the files that a user would import."""

from collections import Counter
from functools import cache

import msgspec
import numpy as np

SYLLABLES = [a + b for a in "bdfgklmnprstvz" for b in ("a", "e", "i", "o", "u", "an", "or")]


@cache
def make_word(number):
    """A distinct made-up word for each number."""
    number, letters = number + len(SYLLABLES), ""
    while number:
        number, digit = divmod(number, len(SYLLABLES))
        letters += SYLLABLES[digit]
    return letters


def make_artist_name(number):
    """Return a unique two-word name for the artist `number`."""
    first, second = divmod(number * 2_654_435_761 % 25_000_009, 5_000)
    return f"{make_word(first)}x {make_word(second)}y".title()


def grow_catalogue(size, artists, plays, seed=0):
    """A catalogue with a real one's statistics.

    Each artist takes half of its tags, links and sentences from each of two real artists who
    share a listener. Every copy of the real catalogue has its own rare tags and links, and its
    own listeners; common ones are shared, as they would be in a larger catalogue.
    """
    rng = np.random.default_rng(seed)
    row_by_id = {artist.id: row for row, artist in enumerate(artists)}
    histories = [[row_by_id[ref.name] for ref in refs] for refs in plays.values()]
    neighbours = {row: history for history in histories for row in history}
    term_counts = Counter(
        term for item in artists for term in (*item.tags, *(x.target for x in item.links))
    )
    listener_counts = Counter(row for history in histories for row in history)

    def sample_half(items):
        return [
            item
            for item, is_selected in zip(items, rng.random(len(items)) < 0.5, strict=True)
            if is_selected
        ]

    def generate_records():
        for number in range(size):
            copy, row = divmod(number, len(artists))
            parents = [artists[row], artists[rng.choice(neighbours.get(row, [row]))]]
            copy_suffix = f" {make_word(copy)}"
            tags = {
                t + copy_suffix * (term_counts[t] < 5): n
                for p in parents
                for t, n in sample_half([*p.tags.items()])
            }
            record = {"id": f"g:{number}", "name": make_artist_name(number), "tags": tags}
            record["links"] = [
                {
                    "relation": link.relation,
                    "target": link.target + copy_suffix * (term_counts[link.target] < 5),
                }
                for parent in parents
                for link in sample_half(parent.links)
            ]
            if parents[0].bio:
                sentences = [
                    s for p in parents for s in sample_half((p.bio or "")[:2000].split(". "))
                ]
                record["bio"] = ". ".join(sentences)
            yield record

    def generate_listens():
        for copy in range(size // len(artists) + 1):
            for listener, history in enumerate(histories[copy % 2 :: 2]):
                for row in history:
                    artist = row if listener_counts[row] > 50 else copy * len(artists) + row
                    if artist < size:
                        yield f"u{copy}-{listener}", f"g:{artist}", int(rng.integers(1, 500))

    return generate_records(), generate_listens()


def write_catalogue_files(output_directory, records, listens):
    """Write the two files, and return their paths."""
    output_directory.mkdir(parents=True, exist_ok=True)
    paths = output_directory / "artists.jsonl", output_directory / "listens.csv"
    with paths[0].open("wb") as file:
        file.writelines(msgspec.json.encode(record) + b"\n" for record in records)
    with paths[1].open("w") as file:
        file.write("listener,artist,plays\n")
        file.writelines(f"{listener},{artist},{count}\n" for listener, artist, count in listens)
    return paths
