"""The kernel and `similar` beside scipy and Whoosh: the top 15 for random seeds, on one thread."""

import numpy as np
from scipy import sparse
from whoosh import index as whoosh_index
from whoosh import query as whoosh_query
from whoosh import scoring as whoosh_scoring

from benchmarks import catalogues
from benchmarks.timing import measure_percentiles
from tagaura.engine.ranking import plan_query
from tagaura.index.vocabulary import format_term
from tagaura.schemas.requests import SimilarRequest, SteerRequest
from tagaura.scoring.fields import PAPER
from tagaura.scoring.types import ArtistAttribute

K = 15
WHOOSH_SEEDS = 5
WARM_UP_SEED_COUNT = 2_000


def sample_artist_ids(snapshot, count, seed):
    rows = np.random.default_rng(seed).permutation(snapshot.manifest.artists)[:count]
    return [summary.id for summary in snapshot.index.get_artist_summaries(rows)]


def plan_queries(snapshot, count, seed=1, **options):
    """Queries and filters of random seeds, leaving out seeds that have no terms."""
    plans = (
        plan_query(snapshot, SteerRequest(artists=[item], **options))
        for item in sample_artist_ids(snapshot, count, seed)
    )
    return [(item.query, item.build_filter()) for item in plans if len(item.query.terms)]


def build_scipy_baseline(generation):
    """The same vectors as a float32 CSC matrix in memory: the bare product, and the whole job."""
    _, _, rows, weights = generation.postings.inverted
    offsets = generation.arrays["inverted.offsets"]
    width, attributes = generation.postings.forward_term_count, generation.postings.attributes
    parts = (weights[: offsets[width]], rows[: offsets[width]], offsets[: width + 1].astype("i4"))
    matrix = sparse.csc_array(parts, shape=(attributes.shape[1], width), copy=True)

    def multiply(case):
        return matrix[:, case[0].terms] @ case[0].weights.astype(np.float32)

    def select_top_k(case):
        (query, artist_filter), scores = case, multiply(case)
        if query.prior:
            scores *= attributes[ArtistAttribute.PRIOR]
        if query.distance_decay:
            gaps = (
                np.fmax(abs(attributes[t] - v), 0) * -rate for t, v, rate in query.distance_decay
            )
            scores *= np.exp(sum(gaps))
        scores[artist_filter.exclude] = 0
        best = np.argpartition(-scores, K)[:K]
        return np.sort(scores[best])[::-1]

    return multiply, select_top_k


def time_whoosh_query(tagaura, cases):
    """Whoosh's own query: the seed's tags, as a boosted `Or`."""
    snapshot = tagaura.get_snapshot()
    whoosh_directory_index = whoosh_index.open_dir(
        str(tagaura.settings.data_directory.whoosh_directory / "tags")
    )
    with whoosh_directory_index.searcher(weighting=whoosh_scoring.Frequency()) as searcher:

        def search(case):
            terms, weights = snapshot.slice_field(PAPER, case[0].terms, case[0].weights)
            clauses = zip(snapshot.index.get_term_texts(terms), weights.tolist(), strict=True)
            term_queries = [
                whoosh_query.Term("tags", format_term(*text), boost=w) for text, w in clauses
            ]
            return list(searcher.search(whoosh_query.Or(term_queries), limit=K))

        return measure_percentiles({"whoosh": search}, cases[:WHOOSH_SEEDS])["whoosh"][0]


def compare_with_peers(name, seeds):
    """Yield, for each model, the kernel's latency beside scipy's and Whoosh's."""
    catalogues.warm_page_cache(name)
    tagaura = catalogues.open_catalogue(name)
    snapshot = tagaura.get_snapshot()
    product, scipy_top = build_scipy_baseline(snapshot.index)
    for model in ("paper", "default"):
        cases = plan_queries(snapshot, seeds, model=model)
        for case in plan_queries(snapshot, seeds, seed=2, model=model):  # also maps the pages in
            kernel_scores = snapshot.index.search_top_k(*case, K)[1]
            np.testing.assert_allclose(
                kernel_scores, scipy_top(case)[: len(kernel_scores)], rtol=1e-4
            )
        calls = {
            "ours": lambda case: snapshot.index.search_top_k(*case, K),
            "top": scipy_top,
            "product": product,
        }
        ms = measure_percentiles(calls, cases)
        row = {
            "Catalogue": catalogues.format_title(name),
            "Model": model,
            "Tagaura, ms": ms["ours"][0],
            "scipy, ms": ms["top"][0],
            "Times faster": ms["top"][0] / ms["ours"][0],
            "At p99": ms["top"][1] / ms["ours"][1],
            "Beside the bare product": ms["product"][0] / ms["ours"][0],
        }
        if model == "paper" and snapshot.manifest.artists < 50_000:
            row["Whoosh, ms"] = time_whoosh_query(tagaura, cases)
        yield row


def measure_similar_calls(name, seed_count):
    """Yield the latency of the public `similar` call beside scipy's product and partition.

    The client is new, and gets each seed once, by name. Other seeds warm it up first, so that
    most pages of the generation are mapped. scipy gets its query vectors ready-made.
    """
    catalogues.warm_page_cache(name)
    snapshot = catalogues.open_catalogue(name).get_snapshot()
    multiply, _ = build_scipy_baseline(snapshot.index)
    rows = np.random.default_rng(5).permutation(snapshot.manifest.artists)
    summaries = snapshot.index.get_artist_summaries(rows[: WARM_UP_SEED_COUNT + seed_count])
    names = list(dict.fromkeys(summary.name for summary in summaries))
    client, cases = catalogues.open_catalogue(name), []
    for seed in names[WARM_UP_SEED_COUNT:]:
        plan = plan_query(snapshot, SimilarRequest(artist=seed))
        cases += [(plan.query, seed)] if len(plan.query.terms) else []
    for seed in names[:WARM_UP_SEED_COUNT]:
        client.similar(seed)
    calls = {
        "similar": lambda case: client.similar(case[1]),
        "scipy": lambda case: np.argpartition(-multiply(case), K)[:K],
    }
    ms = measure_percentiles(calls, cases)
    yield {
        "Catalogue": catalogues.format_title(name),
        "`similar`, ms": ms["similar"][0],
        "p99, ms": ms["similar"][1],
        "scipy, ms": ms["scipy"][0],
        "Times faster": ms["scipy"][0] / ms["similar"][0],
    }


def measure_filter_overhead(name, seeds):
    """The kernel's median under each filter or steer, over its median without."""
    tagaura = catalogues.open_catalogue(name)
    snapshot = tagaura.get_snapshot()
    tags = [tag_summary.tag for tag_summary in tagaura.tags(limit=1000).results]
    variants = {
        "none": {},
        "`popular`": {"popularity": "popular"},
        "`rarities`": {"popularity": "rarities"},
        "years": {"began_after": 2000, "active_before": 2005},
        "`must`, common": {"must": tags[:1]},
        "`must`, rare": {"must": tags[-1:]},
        "`never`": {"never": tags[:2]},
        "`within` 1,000": {"within": sample_artist_ids(snapshot, 1_000, seed=3)},
        "more and less": {"tags": [{"tag": tags[20]}, {"tag": tags[5], "weight": -1}]},
    }
    cases = {label: plan_queries(snapshot, seeds, **options) for label, options in variants.items()}
    calls = {
        label: lambda index, variant_cases=variant_cases: snapshot.index.search_top_k(
            *variant_cases[index], K
        )
        for label, variant_cases in cases.items()
    }
    indices = range(min(map(len, cases.values())))
    measure_percentiles(calls, indices)  # otherwise the first variant would map the pages for all
    ms = measure_percentiles(calls, indices)
    ratios = {label: ms[label][0] / ms["none"][0] for label in variants if label != "none"}
    yield {"Catalogue": catalogues.format_title(name), **ratios}
