"""Similar-artist quality on the real catalogue, with fields removed, and on the modern catalogue.

python -m benchmarks.quality DATA [--index DIRECTORY] [--modern-index DIRECTORY] [--quick]

DATA holds HetRec's archive, hetrec-wikipedia.jsonl.gz, the two musicbrainz-* files and the
similar-*.tsv judgements.
"""

import argparse
import tempfile
import warnings
import zipfile
from collections import defaultdict
from pathlib import Path

import msgspec
import numpy as np
from implicit.nearest_neighbours import BM25Recommender
from scipy import sparse
from threadpoolctl import threadpool_limits

import tagaura
from tagaura.cli.output import print_table
from tagaura.core.settings import Settings
from tagaura.core.subprocesses import run_command
from tagaura.domain.artist_names import ArtistRef, make_name_key
from tagaura.evaluation import report, similar
from tagaura.evaluation.judgements import read_judgements
from tagaura.hybrid.als import train_als
from tagaura.index.artist_lookup import match_artists

ARCHIVE, WIKIPEDIA = "hetrec2011-lastfm-2k.zip", "hetrec-wikipedia.jsonl.gz"
MODERN_FILES = ("musicbrainz-artists.jsonl.gz", "musicbrainz-album-tags.tsv.gz")
#: A seed of the modern catalogue needs this many judged artists that the catalogue has.
MIN_JUDGED_ARTISTS = 5


def select_top_ten_tags(artist):
    """The ten most voted tags, on Last.fm's scale of 100 for the first."""
    top = sorted(artist.tags.items(), key=lambda pair: -pair[1])[:10]
    return {"tags": {tag: max(round(100 * votes / top[0][1]), 1) for tag, votes in top}}


#: What each reduced catalogue keeps of an artist, beside its id and name.
REDUCED = {
    "tags only": lambda artist: {"tags": artist.tags},
    "ten tags an artist": select_top_ten_tags,
    "text and links only": lambda artist: {"bio": artist.bio, "links": artist.links},
}


def import_catalogue(data_directory, *files):
    run_command(Settings.load(data_directory), "import", *map(str, files))
    return tagaura.open(data_directory).get_snapshot()


def open_real_catalogue(data, index_directory, temporary_directory):
    """Open `index_directory`, or without one index the real catalogue in `temporary_directory`."""
    if index_directory:
        return tagaura.open(index_directory).get_snapshot()
    return import_catalogue(temporary_directory / "real", data / ARCHIVE, data / WIKIPEDIA)


def get_judgement_paths(data):
    return [data / f"similar-{name}.tsv" for name in ("lastfm", "allmusic")]


def import_reduced_catalogue(snapshot, data_directory, select_fields):
    artists = snapshot.index.get_artists(np.arange(snapshot.manifest.artists))
    records = [
        {"id": artist.id, "name": artist.name, **select_fields(artist)} for artist in artists
    ]
    file = data_directory.with_suffix(".jsonl")
    file.write_bytes(msgspec.json.Encoder().encode_lines(records))
    return import_catalogue(data_directory, file)


def read_plays(snapshot, archive):
    """Return HetRec's play counts, with shape (listeners, rows of `snapshot`)."""
    with zipfile.ZipFile(archive) as zip_file, zip_file.open("user_artists.dat") as file:
        listeners, artists, plays = np.loadtxt(file, int, skiprows=1).T
    rows = match_artists(snapshot.index, [ArtistRef(f"hetrec:{number}") for number in artists])
    shape = (listeners.max() + 1, snapshot.manifest.artists)
    return sparse.csr_matrix((plays, (listeners, rows)), shape, float)


def rank_with_implicit(snapshot, archive, seeds):
    """implicit's neighbours from HetRec's listens, on `ln(1 + plays)`."""
    matrix = read_plays(snapshot, archive).log1p()
    bm25 = BM25Recommender(K=11, num_threads=1)
    # implicit warns of a conversion that its own weighting makes necessary.
    with threadpool_limits(1, "blas"), warnings.catch_warnings(action="ignore"):
        bm25.fit(matrix, show_progress=False)
    _, factors = train_als(2 * matrix, factors=64, regularisation=60, iterations=15)
    factors /= np.linalg.norm(factors, axis=1, keepdims=True) + 1e-12
    finders = {
        "implicit BM25": lambda seed: bm25.similar_items(seed, N=11)[0],
        "implicit ALS": lambda seed: np.argsort(-(factors @ factors[seed]))[:11],
    }
    return {
        name: {seed: [row for row in find(seed).tolist() if row != seed] for seed in seeds}
        for name, find in finders.items()
    }


def print_quality(title, snapshot, files, *, step, archive=None):
    """Both models, the best single field, and with `archive` the peers."""
    rows = []
    for file in files:
        judged = dict(list(read_judgements(snapshot.index, file).similar.items())[::step])
        models = {"default": similar.DEFAULT_SCORING, "paper": similar.PAPER_SCORING}
        models |= similar.build_single_field_scorings(snapshot)
        rankings = {
            name: similar.rank_similar_artists(snapshot, judged, scoring)
            for name, scoring in models.items()
        }
        rankings |= rank_with_implicit(snapshot, archive, judged) if archive else {}
        method_rows = [
            similar.measure_judged_seeds(snapshot, n, rankings[n], judged, group=file.stem)
            for n in rankings
        ]
        fields = [row for row in method_rows if row.method.startswith("only ")]
        rows += [row for row in method_rows if row not in fields]
        rows.append(max(fields, key=lambda row: row.ndcg.value))
    print(f"\n{title}")
    print_table(*report.build_quality_table(rows))


def read_modern_judgements(modern, real, path):
    """Return the judged rows of `modern` by seed. HetRec's ids are joined by unique folded name."""
    if path.stem == "similar-listenbrainz":
        return read_judgements(modern.index, path).similar
    modern_artists, real_artists = (
        snapshot.index.get_artist_summaries(np.arange(snapshot.manifest.artists))
        for snapshot in (modern, real)
    )
    rows_by_name = defaultdict(list)
    for row, artist in enumerate(modern_artists):
        rows_by_name[make_name_key(artist.name)].append(row)
    homonyms = [rows_by_name[make_name_key(artist.name)] for artist in real_artists]
    judged = defaultdict(set)
    for seed, relevant in read_judgements(real.index, path).similar.items():
        if len(homonyms[seed]) == 1:
            rows = {homonyms[row][0] for row in relevant if len(homonyms[row]) == 1}
            judged[homonyms[seed][0]] |= rows - {*homonyms[seed]}
    return {seed: rows for seed, rows in judged.items() if len(rows) >= MIN_JUDGED_ARTISTS}


def print_modern_quality(client, real, files):
    """Measure `similar` itself. The constants were chosen on the seeds in even rows."""
    modern, rows = client.get_snapshot(), []
    for file in files:
        judged = read_modern_judgements(modern, real, file)
        seeds = modern.index.get_artist_summaries(np.array(list(judged)))
        rankings = {}
        for row, seed in zip(judged, seeds, strict=True):
            results = client.similar(seed.id, limit=10, reasons=0).results
            rankings[row] = match_artists(modern.index, [ArtistRef(item.id) for item in results])
        held_out = {seed: relevant for seed, relevant in judged.items() if seed % 2}
        rows += [
            similar.measure_judged_seeds(modern, name, rankings, subset, group=file.stem)
            for name, subset in (("all seeds", judged), ("held-out seeds", held_out))
        ]
    print("\nThe modern catalogue")
    print_table(*report.build_quality_table(rows))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument(
        "--index", type=Path, help="a data directory with the real catalogue indexed"
    )
    parser.add_argument("--modern-index", type=Path, help="the same for the modern catalogue")
    parser.add_argument("--quick", action="store_true", help="every tenth seed; nothing removed")
    options = parser.parse_args()
    files = get_judgement_paths(options.data)
    archive = options.data / ARCHIVE
    with tempfile.TemporaryDirectory() as name:
        temporary_directory = Path(name)
        snapshot = open_real_catalogue(options.data, options.index, temporary_directory)
        print_quality(
            "The real catalogue", snapshot, files, step=10 if options.quick else 1, archive=archive
        )
        if options.modern_index or not options.quick:
            modern_directory = options.modern_index or temporary_directory / "modern"
            if not options.modern_index:
                import_catalogue(modern_directory, *(options.data / name for name in MODERN_FILES))
            modern_files = [*files, options.data / "similar-listenbrainz.tsv"]
            print_modern_quality(tagaura.open(modern_directory), snapshot, modern_files)
        if not options.quick:
            print_quality(
                "HetRec alone",
                import_catalogue(temporary_directory / "hetrec", archive),
                files,
                step=1,
            )
            for number, (title, select_fields) in enumerate(REDUCED.items()):
                print_quality(
                    title.capitalize(),
                    import_reduced_catalogue(
                        snapshot, temporary_directory / str(number), select_fields
                    ),
                    files,
                    step=1,
                )


if __name__ == "__main__":
    main()
