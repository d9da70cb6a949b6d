"""Whether artists that have only tags and a listener count compete fairly with the others.

    python -m benchmarks.new_artists DATA [--index DIRECTORY]

A random part of the real catalogue is made *new*: those artists lose their listens, taggers,
biographies and links, and are renamed so that no biography mentions them. They are as relevant as
before, so their share of the top ten should be what it is in the whole catalogue.
"""

import argparse
import gzip
import json
import tempfile
import zipfile
from pathlib import Path

import msgspec
import numpy as np

from benchmarks.quality import (
    ARCHIVE,
    WIKIPEDIA,
    get_judgement_paths,
    import_catalogue,
    open_real_catalogue,
)
from benchmarks.timing import format_markdown_table
from harness.dump_data import make_name
from tagaura.domain.artist_names import ArtistRef
from tagaura.evaluation import similar
from tagaura.evaluation.judgements import read_judgements
from tagaura.index.artist_lookup import match_artists
from tagaura.scoring.types import ArtistAttribute

NEW_SHARE = 0.15
#: The column of the artist's number in each file of HetRec's that has one.
ARTIST_COLUMNS = {"artists.dat": 0, "user_artists.dat": 1, "user_taggedartists.dat": 1}


def write_archive_without(archive, output_path, artist_ids):
    """Copy HetRec's `archive` without the lines about `artist_ids`."""
    numbers = {artist_id.removeprefix("hetrec:").encode() for artist_id in artist_ids}
    with zipfile.ZipFile(archive) as source, zipfile.ZipFile(output_path, "w") as output:
        for name in source.namelist():
            lines = source.read(name).splitlines(keepends=True)
            if (column := ARTIST_COLUMNS.get(name)) is not None:
                lines = [line for line in lines if line.split(b"\t")[column] not in numbers]
            output.writestr(name, b"".join(lines))


def import_mixed_catalogue(real, is_new, data, data_directory):
    """Index the catalogue `real` with the rows of the mask `is_new` made new."""
    rows = np.arange(real.manifest.artists)
    counts = real.index.get_attributes(rows)[ArtistAttribute.LISTENERS].tolist()
    artists = real.index.get_artists(rows)
    new_ids = {artists[row].id for row in np.flatnonzero(is_new)}
    with gzip.open(data / WIKIPEDIA) as file:
        articles = {record["id"]: record for record in map(json.loads, file)}
    records = []
    for row, artist in enumerate(artists):
        record = {"id": artist.id, "name": artist.name, "listeners": int(counts[row])}
        if is_new[row]:
            records.append(record | {"name": make_name(row), "tags": artist.tags})
        else:
            records.append(articles.get(artist.id, {}) | record)
    archive_path, records_path = map(data_directory.with_suffix, (".zip", ".jsonl"))
    write_archive_without(data / ARCHIVE, archive_path, new_ids)
    records_path.write_bytes(msgspec.json.Encoder().encode_lines(records))
    return import_catalogue(data_directory, archive_path, records_path)


def measure_mixing(real, snapshot, is_new, judgement_paths):
    """Yield a table row for the old seeds and one for the new. Rows are those of `real`."""
    summaries = real.index.get_artist_summaries(np.arange(real.manifest.artists))
    rows = np.array(match_artists(snapshot.index, [ArtistRef(item.id) for item in summaries]))
    real_rows = rows.argsort()
    judgements = {path.stem: read_judgements(real.index, path).similar for path in judgement_paths}
    seeds = sorted(set().union(*judgements.values()))
    rankings = similar.rank_similar_artists(snapshot, rows[seeds].tolist())
    rankings = {seed: real_rows[rankings[rows[seed]]].tolist() for seed in seeds}
    for group, is_in_group in (("old", ~is_new), ("new", is_new)):
        results = [row for seed in seeds if is_in_group[seed] for row in rankings[seed]]
        table_row, new_pair_hits = {"Seeds": group, "New in top ten": is_new[results].mean()}, []
        for name, relevant_by_seed in judgements.items():
            judged = {seed: rows for seed, rows in relevant_by_seed.items() if is_in_group[seed]}
            table_row[name] = similar.measure_judged_seeds(real, "", rankings, judged).ndcg.value
            new_pair_hits += [
                row in rankings[seed] for seed in judged for row in judged[seed] if is_new[row]
            ]
        yield table_row | {"Recall of new": np.mean(new_pair_hits)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--index", type=Path, help="a data directory with the real catalogue")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        real = open_real_catalogue(options.data, options.index, Path(name))
        is_new = np.random.default_rng(1).random(real.manifest.artists) < NEW_SHARE
        mixed = import_mixed_catalogue(real, is_new, options.data, Path(name) / "mixed")
        table_rows = [
            {"Catalogue": title} | row
            for title, snapshot in (("whole", real), ("mixed", mixed))
            for row in measure_mixing(real, snapshot, is_new, get_judgement_paths(options.data))
        ]
    print(format_markdown_table(table_rows))


if __name__ == "__main__":
    main()
