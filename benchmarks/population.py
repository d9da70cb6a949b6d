"""How well the index stands in for a population, measured on HetRec with the limits scaled down.

python -m benchmarks.population DATA [--index DIRECTORY] [--quick]
"""

import argparse
import tempfile
import uuid
from pathlib import Path

import numpy as np
from scipy import sparse

from benchmarks.quality import (
    ARCHIVE,
    get_judgement_paths,
    import_reduced_catalogue,
    open_real_catalogue,
    read_plays,
)
from benchmarks.timing import format_markdown_table
from tagaura.core.data_directory import DataDirectory
from tagaura.evaluation import similar
from tagaura.evaluation.judgements import read_judgements
from tagaura.evaluation.metrics import CUTOFF, measure_rankings
from tagaura.hybrid.als import train_als
from tagaura.indexer.features.co_listening import SHRINKAGE_LISTENER_COUNT, weight_plays
from tagaura.indexer.features.population_model import summarise_audiences
from tagaura.indexer.population import write_population
from tagaura.indexer.sparse.field_matrix import (
    count_column_entries,
    filter_entries,
    mask_shared_entries,
    to_sorted_csr,
)
from tagaura.indexer.sparse.top_k import select_row_top_k
from tagaura.indexer.sparse.weighting import normalise_rows

#: On HetRec, a cap of this many listeners binds about as hard as 1,000 does on ListenBrainz.
LISTENER_CAP, MIN_STAR_LISTENERS = 5, 50
SMALL_AUDIENCE = range(5, 11)
FACTOR_COUNT, REGULARISATION, CONFIDENCE = 64, 30.0, 10.0


def find_nearest_artists(vectors, seeds):
    """Return the set of each seed's `CUTOFF` highest positive products with other rows."""
    scores = (vectors[seeds] @ vectors.T).toarray()
    scores[np.arange(len(seeds)), seeds] = 0
    top_rows = (-scores).argsort(kind="stable")[:, :CUTOFF]
    return [set(rows[row[rows] > 0]) for row, rows in zip(scores, top_rows, strict=True)]


def measure_preserved_neighbours(plays):
    """Yield the share of the stars' nearest artists that each representation preserves."""
    counts, audiences = count_column_entries(plays), to_sorted_csr(weight_plays(plays).T.tocsr())
    stars = np.flatnonzero(counts >= MIN_STAR_LISTENERS)
    expected = find_nearest_artists(normalise_rows(audiences), stars)
    is_sampled = mask_shared_entries(audiences, select_row_top_k(audiences.sign(), LISTENER_CAP))
    shrinkage = SHRINKAGE_LISTENER_COUNT**0.5
    top_weights = select_row_top_k(audiences, LISTENER_CAP)
    sampled = filter_entries(audiences, is_sampled)
    representations = {
        "the heaviest listeners": normalise_rows(top_weights, shrinkage=shrinkage),
        "a sample that all artists share": normalise_rows(sampled, shrinkage=shrinkage),
        "neighbour vectors": summarise_audiences(plays, counts)[1],
    }
    for name, vectors in representations.items():
        hit_count = sum(
            map(len, map(set.intersection, expected, find_nearest_artists(vectors, stars)))
        )
        yield {
            "Terms": name,
            "Stars": len(stars),
            "Nearest artists preserved": hit_count / (CUTOFF * len(stars)),
        }


def measure_training_samples(plays):
    """Yield ALS's NDCG on held-out listeners, after training on a sample of the others' pairs."""
    rng = np.random.default_rng(0)
    plays = plays[:, np.flatnonzero(count_column_entries(plays) > 1)]
    plays = plays[rng.permutation(np.flatnonzero(np.diff(plays.indptr) >= 20))]
    held_out, others = plays[: plays.shape[0] // 5], plays[plays.shape[0] // 5 :]
    fifth, half_length = others.shape[0] // 5, round(others.nnz / others.shape[0] / 2)
    profiles = [rng.permutation(row) for row in np.split(held_out.indices, held_out.indptr[1:-1])]
    splits = [np.split(profile, [len(profile) // 5]) for profile in profiles]
    for name, sample in {
        "all listeners": others,
        "a fifth of them": others[:fifth],
        "the top half of the lists of two fifths": select_row_top_k(
            others[: 2 * fifth], half_length
        ),
    }.items():
        regularisation = REGULARISATION * (sample.nnz / others.nnz) ** 0.5
        _, factors = train_als(
            sparse.csr_matrix(CONFIDENCE * sample.sign()),
            factors=FACTOR_COUNT,
            regularisation=regularisation,
            iterations=15,
        )
        gram = factors.T @ factors + regularisation * np.eye(FACTOR_COUNT)
        rankings = []
        for _, visible in splits:
            rows = factors[visible]
            solution = np.linalg.solve(gram + (CONFIDENCE - 1) * rows.T @ rows, rows.sum(axis=0))
            scores = factors @ solution
            scores[visible] = -np.inf
            rankings.append((-scores).argsort()[:CUTOFF].tolist())
        hidden = [set(columns.tolist()) for columns, _ in splits]
        quality = measure_rankings(name, rankings, hidden, artist_count=plays.shape[1])
        yield {"Trained on": name, "Pairs": sample.nnz, "NDCG@10": quality.ndcg.value}


def import_population_catalogue(real, plays, data_directory):
    """Index the catalogue `real` with `plays` as a population, under generated MBIDs."""
    mbids = [str(uuid.UUID(int=row + 1)) for row in range(real.manifest.artists)]
    write_population(DataDirectory(data_directory), mbids, plays)
    unused_mbids = iter(mbids)
    return import_reduced_catalogue(
        real,
        data_directory,
        lambda artist: (
            {"mbid": next(unused_mbids)}
            | {key: getattr(artist, key) for key in ("tags", "bio", "links")}
        ),
    )


def measure_judged_quality(snapshot, listener_counts, judgement_paths):
    """Yield the NDCG of `similar` for all seeds, and for those with a `SMALL_AUDIENCE`."""
    for path in judgement_paths:
        judged = read_judgements(snapshot.index, path).similar
        rankings = similar.rank_similar_artists(snapshot, judged)
        small = {seed: judged[seed] for seed in judged if listener_counts[seed] in SMALL_AUDIENCE}
        for group, subset in (("all", judged), ("5 to 10 listeners", small)):
            ndcg = similar.measure_judged_seeds(snapshot, "", rankings, subset).ndcg.value
            yield {"Judge": path.stem, "Seeds": group, "Count": len(subset), "NDCG@10": ndcg}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--index", type=Path, help="a data directory with the real catalogue")
    parser.add_argument("--quick", action="store_true", help="index no further catalogue")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        real = open_real_catalogue(options.data, options.index, Path(name))
        plays = read_plays(real, options.data / ARCHIVE)
        plays = to_sorted_csr(sparse.csr_array(plays, dtype=np.float32))
        tables = [measure_preserved_neighbours(plays), measure_training_samples(plays)]
        if not options.quick:
            snapshot = import_population_catalogue(real, plays, Path(name) / "population")
            paths = get_judgement_paths(options.data)
            tables.append(measure_judged_quality(snapshot, count_column_entries(plays), paths))
        for rows in tables:
            print(f"\n{format_markdown_table(list(rows))}", flush=True)


if __name__ == "__main__":
    main()
