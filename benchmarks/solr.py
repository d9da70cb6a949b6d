"""Both back ends over HTTP: publishing time, bytes, and every request that needs only the index.

    python -m benchmarks.solr CATALOGUE [--rounds 15] [--shards 4] [--replicas 1] [--heap 2g]

The catalogue is named as in `benchmarks.endpoints`. This starts a local two-node cluster with the
script `SOLR_BIN`, unless `TAGAURA_SOLR_URLS` names one. Both back ends get the same requests from
one client, each with new seeds.
"""

import argparse
import os
import secrets
import tempfile
import time
from contextlib import ExitStack
from operator import eq
from statistics import mean

from benchmarks.endpoints import RATIO_COLUMN, summarise_times
from benchmarks.household import open_household
from benchmarks.query_requests import BASELINE_LABEL, QUERY_ROUND
from benchmarks.request_recorder import RequestRecorder
from benchmarks.timing import format_markdown_table
from harness.factories import run_server
from tagaura.backends.solr.connection import SolrConnection
from tagaura.core.settings import Settings
from tagaura.index.generation import Generation
from tagaura.index.manifest import find_serving_generation
from tagaura.indexer.solr.cluster import SolrAdminClient
from tagaura.indexer.solr.local_cluster import LocalCluster, find_solr
from tagaura.indexer.solr.publish import upload_generation

#: With fewer artists, the fixed cost of a request says little about a large deployment.
MIN_ARTISTS_FOR_SIZING = 500_000


def send_rounds(household, urls, round_count):
    """Send every query to each of `urls` in turn, and return a recorder for each."""
    recorders = [RequestRecorder(url) for url in urls]

    def send_to_all(*arguments, **keywords):
        for recorder in recorders:
            recorder.send(*arguments, **keywords)

    for _ in range(round_count):
        for send_requests in QUERY_ROUND:
            send_requests(send_to_all, household)
    return recorders


def compare_latencies(household, urls, round_count):
    """Return a row for each request, after a warm-up in which Java compiles the common paths."""
    send_rounds(household, urls, round_count // 3)
    embedded, solr = send_rounds(household, urls, round_count)
    embedded_timings = summarise_times(embedded)
    return [
        {
            "Request": label,
            "Embedded, ms": embedded_timings[label].median,
            "Solr, ms": timing.median,
            RATIO_COLUMN: timing.ratio,
            "Share identical": mean(map(eq, embedded.bodies[label], solr.bodies[label])),
        }
        for label, timing in summarise_times(solr).items()
    ]


def measure_collection_bytes(settings, collection):
    """The size of all its replicas."""
    nodes = [settings.with_values(solr_urls=url) for url in settings.solr_urls]
    return sum(
        core["index"]["sizeInBytes"]
        for node in nodes
        for core in SolrConnection(node).post_form("admin/cores", {})["status"].values()
        if core["cloud"]["collection"] == collection
    )


def compare_backends(options, exit_stack):
    household = exit_stack.enter_context(open_household(options.catalogue))
    settings = Settings.load(household.directory)
    path = find_serving_generation(settings.data_directory)
    generation = Generation.open(path)
    urls, artists = settings.solr_urls, generation.manifest.artists
    os.environ.pop("TAGAURA_SOLR_URLS", None)  # the embedded server must not inherit it
    if not urls:
        script = find_solr(os.environ.get("SOLR_BIN"))
        local = LocalCluster.start(settings, script, heap=options.heap)
        exit_stack.callback(local.stop)
        urls = local.urls
    solr_settings = {"solr_urls": urls, "solr_alias": f"benchmark-{secrets.token_hex(3)}"}
    shape = {"solr_shards": options.shards, "solr_replicas": options.replicas}
    settings = settings.with_values(**solr_settings, **shape)
    cluster = SolrAdminClient(SolrConnection(settings))

    started = time.perf_counter()
    collection = upload_generation(cluster, generation, "benchmark", lambda *progress: None)
    seconds = time.perf_counter() - started
    exit_stack.callback(cluster.delete_collection, collection)
    unalias = {"action": "DELETEALIAS", "name": cluster.alias}
    exit_stack.callback(cluster.connection.post_form, "admin/collections", unalias)
    on_disk = sum(file.stat().st_size for file in path.iterdir())
    one_copy = measure_collection_bytes(settings, collection) / options.replicas
    postings = len(generation.postings.inverted.indices)
    print(
        f"**{artists:,} artists** of {postings / artists:.0f} terms each, on {len(urls)} nodes "
        f"with {options.shards} shards and {options.replicas} of each.\n"
        f"Publishing takes {seconds:.0f} s. "
        f"An artist takes {on_disk / artists:,.0f} bytes embedded, and {one_copy / artists:,.0f} "
        "on Solr.",
        flush=True,
    )

    empty = exit_stack.enter_context(tempfile.TemporaryDirectory())
    servers = [
        exit_stack.enter_context(run_server(household.directory)),
        exit_stack.enter_context(run_server(empty, **solr_settings, solr_timeout=120)),
    ]
    rows = compare_latencies(household, servers, options.rounds)
    print(f"\n{format_markdown_table(rows)}")
    if artists >= MIN_ARTISTS_FOR_SIZING:
        milliseconds = next(row["Solr, ms"] for row in rows if row["Request"] == BASELINE_LABEL)
        print_sizing(artists, one_copy, seconds / options.replicas, milliseconds / 1e3)


def print_sizing(artists, size, publishing, query):
    """Scale up in proportion, as if every core of this machine had been busy throughout."""
    scale, cores = 100_000_000 / artists, os.cpu_count()
    print(f"\n| For 100 million items, from {artists:,} | Estimate |\n|---|--:|")
    for label, figure in {
        "One copy of the index": f"{size * scale / 1e9:,.0f} GB",
        "Disk for two replicas of two collections": f"{4 * size * scale / 1e9:,.0f} GB",
        "One `similar` request": f"{query * cores * scale:,.0f} core-seconds",
        "Publishing one replica": f"{publishing * cores * scale / 3600:,.0f} core-hours",
    }.items():
        print(f"| {label} | {figure} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("catalogue")
    parser.add_argument("--rounds", type=int, default=15, help="samples of each request")
    parser.add_argument("--shards", type=int, default=4)
    parser.add_argument("--replicas", type=int, default=1)
    parser.add_argument("--heap", default="2g", help="for each local node")
    with ExitStack() as exit_stack:
        compare_backends(parser.parse_args(), exit_stack)


if __name__ == "__main__":
    main()
