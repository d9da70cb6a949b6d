"""`download open` on a generated mirror: time, memory, disk, latency and the planted clusters.

    REAL_DATA=DIRECTORY python -m benchmarks.open_catalogue [--scale 1] [--reuse]

The mirror is generated once for each scale under `BENCH_DATA`, and is served on loopback. Its
artists are padded from `musicbrainz-artists.jsonl.gz` in `REAL_DATA`, or else all invented.
"""

import argparse
import http.client
import json
import os
import shutil
import threading
import time
from contextlib import closing, suppress
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np

import tagaura
from benchmarks.catalogues import ROOT, time_command
from benchmarks.timing import format_markdown_table, measure_percentiles
from harness.dump_data import MirrorSize, read_base_artists
from harness.dump_mirror import generate_mirror
from harness.factories import run_server
from harness.mirror_server import MirrorServer, run_in_thread
from tagaura.catalogue.database import Catalogue
from tagaura.core.data_directory import DataDirectory
from tagaura.indexer.population import read_population
from tagaura.jobs.repository import list_jobs

SEED_COUNT, PROFILE_LENGTH = 200, 50
#: The ranges of listener counts from which seeds are drawn. Stars are the most listened artists.
LISTENER_RANGES = {"50 to 200 listeners": (50, 200), "5 to 10 listeners": (5, 10)}


def build_mirror(scale):
    """Return the mirror's directory and each artist's cluster, generating them on first use."""
    root = ROOT / f"mirror-{scale:g}"
    if not (clusters_path := root / "clusters.json").exists():
        start_time, size, base_artists = time.perf_counter(), MirrorSize().scale_by(scale), []
        if real_data := os.environ.get("REAL_DATA"):
            path = Path(real_data) / "musicbrainz-artists.jsonl.gz"
            base_artists = read_base_artists(path, size.listened_artist_count // 4)
        artists = generate_mirror(root, size, base_artists)
        clusters_path.write_text(json.dumps({artist.mbid: artist.cluster for artist in artists}))
        print(f"Generated {root} in {time.perf_counter() - start_time:.0f} s.", flush=True)
    return root, json.loads(clusters_path.read_text())


def measure_disk_bytes(directory):
    """Return the size of the files under `directory`, counting hard links once."""
    sizes = {}
    for path in directory.rglob("*"):
        with suppress(FileNotFoundError):
            status = path.stat()
            sizes[status.st_ino] = status.st_size
    return sum(sizes.values())


def measure_download(mirror_root, directory):
    """Run stages 1 to 3 and the reindex in an empty directory. Print when each step starts."""
    shutil.rmtree(directory, ignore_errors=True)
    is_finished, disk_samples, start_time = threading.Event(), [0], time.perf_counter()

    def sample_job():
        last_step = None
        with closing(Catalogue(DataDirectory(directory))) as catalogue:
            while not is_finished.wait(1):
                disk_samples.append(measure_disk_bytes(directory))
                for job in list_jobs(catalogue, state="running"):
                    if job.progress and job.progress.stage != last_step:
                        last_step = job.progress.stage
                        print(f"{time.perf_counter() - start_time:5.0f} s  {last_step}", flush=True)

    with run_in_thread(MirrorServer(mirror_root)) as server:
        server.write_settings(directory)
        threading.Thread(target=sample_job, daemon=True).start()
        stages = [f"--only={name}" for name in ("listenbrainz", "musicbrainz", "albums")]
        seconds, peak_mebibytes = time_command(directory, "download", "open", *stages)
        is_finished.set()
    population = read_population(DataDirectory(directory))
    return {
        "Listeners": population.plays.shape[0],
        "Pairs": population.plays.nnz,
        "Artists with 5 listeners": int((population.listener_counts >= 5).sum()),
        "Artists indexed": tagaura.open(directory).get_snapshot().manifest.artists,
        "Downloaded, MB": server.sent_byte_count / 1e6,
        "Seconds": seconds,
        "Peak memory, MB": peak_mebibytes * 2**20 / 1e6,
        "Peak disk, MB": max(disk_samples) / 1e6,
        "Final disk, MB": measure_disk_bytes(directory) / 1e6,
    }


def select_seed_groups(population, rng):
    """Return MBIDs for the stars and for each of `LISTENER_RANGES`."""
    mbids, counts = np.array(population.get_mbids()), population.listener_counts
    groups = {"Stars": mbids[np.argsort(-counts)[:SEED_COUNT]].tolist()}
    for name, (low, high) in LISTENER_RANGES.items():
        candidates = mbids[(counts >= low) & (counts <= high)]
        groups[name] = rng.permutation(candidates)[:SEED_COUNT].tolist()
    return groups


def measure_recovery(directory, seed_groups, cluster_by_mbid):
    """Yield the share of the top ten that is in the seed's cluster. Tags alone are the control."""
    client = tagaura.open(directory)

    def compute_precision(seeds, **options):
        hit_count = sum(
            cluster_by_mbid.get(result.mbid) == cluster_by_mbid[seed]
            for seed in seeds
            for result in client.similar(seed, limit=10, **options).results
        )
        return hit_count / (10 * len(seeds)) if seeds else None

    for name, seeds in seed_groups.items():
        tagged_seeds = [seed for seed in seeds if client.similar(seed, model="paper").results]
        yield {
            "Seeds": name,
            "Top ten in the seed's cluster": compute_precision(seeds),
            "With tags alone": compute_precision(tagged_seeds, model="paper"),
        }


def measure_latency(directory, population, seed_groups, rng):
    """Yield the latency over one HTTP connection, for each seed group and for real top lists."""
    mbids, plays = np.array(population.get_mbids()), population.plays
    is_indexed = population.listener_counts >= 5
    profiles = []
    for row in rng.integers(plays.shape[0], size=SEED_COUNT):
        entries = slice(*plays.indptr[row : row + 2])
        columns = plays.indices[entries][np.argsort(-plays.data[entries])]
        top_mbids = mbids[columns[is_indexed[columns]][:PROFILE_LENGTH]].tolist()
        profiles.append(json.dumps({"artists": [{"artist": mbid} for mbid in top_mbids]}))
    with run_server(directory) as url:
        connection = http.client.HTTPConnection(urlsplit(url).netloc)

        def send_request(method, path, body=None):
            connection.request(method, path, body, {"Content-Type": "application/json"})
            response = connection.getresponse()
            content = response.read()
            assert response.status == 200, content

        def request_similar(mbid):
            send_request("GET", f"/api/v1/similar?artist={mbid}")

        def request_recommendations(body):
            send_request("POST", "/api/v1/recommend", body.encode())

        runs = {
            f"`similar`: {name}": (request_similar, seeds) for name, seeds in seed_groups.items()
        }
        runs[f"`recommend`: {PROFILE_LENGTH} artists"] = (request_recommendations, profiles)
        for name, (call, cases) in runs.items():
            median, slowest = measure_percentiles({name: call}, cases)[name]
            yield {"Request": name, "Median, ms": median, "99th percentile, ms": slowest}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="1 is the real dumps' size")
    parser.add_argument("--reuse", action="store_true", help="query the last run's catalogue")
    parser.add_argument("--generate", action="store_true", help="only generate the mirror")
    options = parser.parse_args()
    mirror_root, cluster_by_mbid = build_mirror(options.scale)
    if options.generate:
        return
    directory, rng = ROOT / f"open-{options.scale:g}", np.random.default_rng(0)
    if not options.reuse:
        print(format_markdown_table([measure_download(mirror_root, directory)]), flush=True)
    population = read_population(DataDirectory(directory))
    seed_groups = select_seed_groups(population, rng)
    for rows in (
        measure_recovery(directory, seed_groups, cluster_by_mbid),
        measure_latency(directory, population, seed_groups, rng),
    ):
        print(f"\n{format_markdown_table(list(rows))}", flush=True)


if __name__ == "__main__":
    main()
