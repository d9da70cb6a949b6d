"""Precision and recall of matching a history's names, on a catalogue with MBIDs.

    python -m benchmarks.name_matching DATA_DIRECTORY SIMILAR_TSV [--seed N] [--histories N]

SIMILAR_TSV has pairs of MBIDs. A *popular* history joins the lists of three of its seeds. A
*long-tail* history has 20 random artists, each with its two most similar ones. Every name is
rewritten in one way, and resolved without its MBID.
"""

import argparse
import csv
import random
import re
import string
from collections import Counter, defaultdict

import numpy as np
from anyascii import anyascii

import tagaura
from tagaura.domain.artist_names import fold_case_and_accents
from tagaura.domain.credits import Credit
from tagaura.listeners.identity import resolve_credits


def get_letter_groups(name):
    """Return the runs of letters and digits in `name`, without case, accents and apostrophes."""
    return tuple(re.findall(r"[^\W_]+", fold_case_and_accents(name).replace("'", ""))) or name


def respell_name(name, rng):
    """Change the case, or drop the accents and typographic marks of a name in Latin script."""
    plain = anyascii(name) if fold_case_and_accents(name).isascii() else name
    return rng.choice([name.upper(), name.lower(), plain, plain.title(), name.replace("'", "’")])


def misspell_name(name, rng):
    """Drop, replace, insert or transpose one letter."""
    index, letter = rng.randrange(len(name)), rng.choice(string.ascii_lowercase)
    prefix, suffix = name[:index], name[index:]
    return prefix + rng.choice(
        [suffix[1:], letter + suffix[1:], letter + suffix, suffix[1::-1] + suffix[2:]]
    )


def make_near_namesake(name, rng):
    """Return the name of an imagined other artist, which differs in spacing or in "The"."""
    if name.startswith("The "):
        return name[4:]
    index = rng.randrange(1, len(name)) if len(name) > 1 else 1
    split = f"{name[:index]}{rng.choice(' -')}{name[index:]}"
    return rng.choice([f"The {name}", name.replace(" ", "", 1) if " " in name else split])


#: How each kind of name is written, and its share of a history.
KINDS = {
    "as in the catalogue": (lambda name, rng: name, 4),
    "respelt": (respell_name, 4),
    "misspelt": (misspell_name, 1),
    "near-namesake": (make_near_namesake, 1),
}


def generate_histories(client, similar_path, history_count, rng):
    """Yield each history's group and the rows of its artists."""
    snapshot, loader = client.get_listener_snapshot()
    lists = defaultdict(list)
    with open(similar_path, encoding="utf-8") as file:  # noqa: PTH123
        for seed, similar in list(csv.reader(file, delimiter="\t"))[1:]:
            lists[seed].append(Credit(similar))
    for _ in range(history_count):
        credits = [credit for seed in rng.sample(sorted(lists), 3) for credit in lists[seed]]
        yield "popular", set(loader.lookup.find_by_id(credits).values())
        rows = rng.sample(range(snapshot.manifest.artists), 20)
        credits = [
            Credit(result.id)
            for artist in snapshot.index.get_artist_summaries(np.array(rows))
            for result in client.similar(artist.id, limit=2, reasons=0).results
        ]
        yield "long-tail", {*rows, *loader.lookup.find_by_id(credits).values()}


def count_outcomes(client, histories, rng):
    """Return the counts of outcomes by history group and kind of name."""
    snapshot, loader = client.get_listener_snapshot()
    all_rows = np.arange(snapshot.manifest.artists)
    names = [artist.name for artist in snapshot.index.get_artist_summaries(all_rows)]
    spelling_counts = Counter(map(get_letter_groups, names))
    outcomes = defaultdict(Counter)
    for group, rows in histories:
        cases = {}
        for row in sorted(rows):
            (kind,) = rng.choices(list(KINDS), [share for _, share in KINDS.values()])
            name = " ".join(KINDS[kind][0](names[row], rng).split())
            is_altered = kind in ("misspelt", "near-namesake")
            # An altered name that has the words of an artist's name is simply that artist's name.
            if name and not (is_altered and spelling_counts[get_letter_groups(name)]):
                cases[Credit(name)] = kind, row
        resolution = resolve_credits(
            loader.lookup, {credit: rng.randint(1, 50) for credit in cases}
        )
        for credit, (kind, row) in cases.items():
            matched = [key for key in resolution.artists[credit] if isinstance(key, int)]
            # A near-namesake is another artist, so any match is wrong.
            is_right = matched == [row] and kind != "near-namesake"
            outcome = "right" if is_right else "wrong" if matched else "unmatched"
            has_namesakes = spelling_counts[get_letter_groups(names[row])] > 1
            is_plain = kind in ("as in the catalogue", "respelt")
            for label in (kind, "all", *["shared by namesakes"] * (has_namesakes and is_plain)):
                counts = outcomes[group, label]
                counts.update(["names", outcome])
                counts["unflagged wrong"] += outcome == "wrong" and credit not in resolution.doubts
                counts["doubtful"] += credit in resolution.doubts
    return outcomes


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_directory")
    parser.add_argument("similar_path")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--histories", type=int, default=150, help="of each group")
    options = parser.parse_args()
    client, rng = tagaura.open(options.data_directory), random.Random(options.seed)
    histories = list(generate_histories(client, options.similar_path, options.histories, rng))
    columns = ["names", "right", "wrong", "unflagged wrong", "doubtful", "unmatched"]
    print("| History | Name | " + " | ".join(columns) + " |")
    for (group, label), counts in sorted(count_outcomes(client, histories, rng).items()):
        print(f"| {group} | {label} | " + " | ".join(f"{counts[key]:,}" for key in columns) + " |")


if __name__ == "__main__":
    main()
