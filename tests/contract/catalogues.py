"""The contract suite's catalogues, and the reference computation of `model=paper`."""

import math
import random

import numpy as np

BANDS = ("popular", "mainstream", "hipster", "rarities")
TAGS = [f"style{letter}" for letter in "abcdefghijklmnopqr"]
WORDS = ["fjord", "harbour", "piano", "violin", "desert", "prairie", "cathedral", "samba"]


def make_mbid(number):
    return f"00000000-0000-4000-8000-{number:012}"


def generate_records(seed, size):
    """Heavy-tailed artists with many ties, and with parts missing."""
    rng = random.Random(seed)
    records = []
    for number in range(size):
        tags = rng.choices(
            TAGS, [1 / (1 + index) for index in range(len(TAGS))], k=rng.randint(0, 7)
        )
        record = {
            "id": f"r:{number}",
            "name": f"Number {number}",
            "tags": {tag: rng.choice([1, 1, 2, 7, 90]) for tag in tags},
        }
        if rng.random() < 0.85:
            record["listeners"] = int(rng.paretovariate(0.8))
        if rng.random() < 0.7:
            record["begin"] = rng.randint(1950, 2020)
            if rng.random() < 0.5:
                record["end"] = record["begin"] + rng.randint(0, 20)
        if rng.random() < 0.5:
            record["bio"] = " ".join(rng.choices(WORDS, k=6))
            record["links"] = [{"relation": "origin", "target": rng.choice(WORDS).title()}]
        if rng.random() < 0.5:
            record["mbid"] = make_mbid(number)
        records.append(record)
    return records


def compute_paper_vectors(records):
    """Unit rows of (1 + ln f) · ln(D / df), with a column for each of TAGS."""
    rows = np.zeros((len(records), len(TAGS)))
    for column, tag in enumerate(TAGS):
        tagged_rows = [row for row, record in enumerate(records) if tag in record["tags"]]
        for row in tagged_rows:
            votes = records[row]["tags"][tag]
            rows[row, column] = (1 + math.log(votes)) * math.log(len(records) / len(tagged_rows))
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-30)


AWKWARD_NAMES = [
    *["Florence + the Machine", "+44", "+/-", "!!!", "AC/DC", "Simon & Garfunkel", "C++", "C"],
    *["Crosby, Stills, Nash & Young", "The Notorious B.I.G.", "The The", "Björk", "Røza", "M"],
    *["Sigur Rós", "Destiny’s Child", "Eagle‐Eye Cherry", "Can", "Us", "You Am I", "*NSYNC"],
    *["Therapy?", "NOT", "NA", "null", "True", "311", "10,000 Maniacs", "Ke$ha", "Motörhead"],
    *["浜崎あゆみ", "Кино", "Guns N' Roses", "<b>Bold</b>", "Radiohead", "Radio Birdman", "Muse"],
]


def _make_record(name, tags, **rest):
    return {"id": f"n:{name}", "name": name, "tags": tags, **rest}


NAMED_RECORDS = [
    *(_make_record(name, {"rock": 3, "r&b": 1}, listeners=5) for name in AWKWARD_NAMES),
    _make_record(
        "MEG", {"j-pop": 5}, mbid=make_mbid(1), disambiguation="Japanese singer", listeners=9
    ),
    _make_record(
        "Meg", {"j-pop": 1}, mbid=make_mbid(2), disambiguation="Italian singer", listeners=4
    ),
    _make_record(
        "Prince",
        {"funk": 9},
        aliases=["The Artist"],
        mbid=make_mbid(3),
        former_mbids=[make_mbid(4)],
    ),
    _make_record("Brand New", {"seen live": 90, "Brand New": 50, "favourites": 40, "emo": 9}),
    _make_record("Thursday", {"seen live": 90, "Emo": 4}),
    _make_record("Spelt One", {"hip-hop": 2, "Hip Hop": 3, "canada": 4}),
    _make_record("Spelt Two", {"hiphop": 5, "Canadian": 4}),
    _make_record("Stray", {"funk": 100, "emo": 1}),
    _make_record(
        "Portishead", {"trip hop": 9}, bio="A trio who shaped the Bristol sound of the day."
    ),
    _make_record(
        "Onslaught", {"thrash metal": 9}, bio="Bristol thrash. Their sound is Bristol loud."
    ),
    {"id": "n:silent", "name": "Nothing Known"},
]
