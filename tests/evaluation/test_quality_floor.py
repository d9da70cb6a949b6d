"""Lower bounds on the default model's accuracy, slightly below the measured figures."""

import msgspec
import pytest

from harness.factories import build_catalogue
from tagaura.evaluation import similar
from tagaura.evaluation.judgements import Judgements, read_judgements
from tagaura.evaluation.steering import evaluate_conjunction
from tagaura.indexer.starter import read_starter_records


@pytest.mark.parametrize(("source", "min_ndcg"), [("lastfm", 0.51), ("allmusic", 0.255)])
def test_default_model_on_real_catalogue_exceeds_min_ndcg(
    real_data_client, shared_data, source, min_ndcg
):
    snapshot = real_data_client.get_snapshot()
    relevant_by_seed = read_judgements(
        snapshot.index, shared_data / f"similar-{source}.tsv"
    ).similar
    default, paper = (
        similar.measure_judged_seeds(
            snapshot,
            "",
            similar.rank_similar_artists(snapshot, relevant_by_seed, scoring),
            relevant_by_seed,
        )
        for scoring in (similar.DEFAULT_SCORING, similar.PAPER_SCORING)
    )
    assert default.ndcg.value >= max(min_ndcg, 2 * paper.ndcg.value)
    assert default.coverage.value >= paper.coverage.value


def test_steering_on_real_catalogue_exceeds_min_ndcg(real_data_client, shared_data):
    snapshot = real_data_client.get_snapshot()
    judgements = read_judgements(snapshot.index, shared_data / "similar-lastfm.tsv")
    qualities = {row.method: row for row in evaluate_conjunction(snapshot, judgements)}
    assert qualities["more at 1"].queries == 400
    assert qualities["more at 1"].ndcg.value >= max(0.51, qualities["must"].ndcg.value)
    assert min(qualities[f"more at {weight}"].ndcg.value for weight in (0.5, 2)) >= 0.45


def test_steering_on_starter_catalogue_beats_either_half(starter_client):
    """The judgements are `model=paper`'s five nearest artists: no third-party data."""
    snapshot = starter_client.get_snapshot()
    seeds = range(snapshot.manifest.artists)
    rankings = similar.rank_similar_artists(snapshot, seeds, similar.PAPER_SCORING, 5)
    judgements = Judgements("paper", {seed: set(rows) for seed, rows in rankings.items()})
    ndcg = {row.method: row.ndcg.value for row in evaluate_conjunction(snapshot, judgements)}
    assert ndcg["more at 1"] > max(2 * ndcg["the tag alone"], ndcg["must"])


def test_default_model_without_tags_recovers_neighbours(starter_client, tmp_path):
    """The ground truth is `model=paper` on the complete starter catalogue: no third-party data."""
    records = msgspec.to_builtins(read_starter_records())
    stripped = records[::4]
    for record in stripped:
        del record["tags"]
    stripped_client, hit_count = build_catalogue(tmp_path, records), 0
    for record in stripped:
        expected = starter_client.similar(record["id"], model="paper", limit=10).results
        actual = stripped_client.similar(record["id"], limit=10).results
        hit_count += len({result.id for result in expected} & {result.id for result in actual})
    assert hit_count / (10 * len(stripped)) >= 0.3
