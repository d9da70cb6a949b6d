import pytest
from pytest import approx
from scipy import sparse

import tagaura
from harness.fakes.data import make_mbid
from tagaura.catalogue import listener_repository
from tagaura.errors import InvalidError
from tagaura.evaluation.holdout import build_holdout_copy, choose_holdout_rows
from tagaura.evaluation.listeners import compute_r_score, evaluate_listeners, measure_split
from tagaura.indexer.population import read_listener_counts, write_population
from tagaura.scoring.types import ArtistAttribute
from tests.hybrid.fixtures import build_genre_catalogue


def test_r_score_each_lower_rank_is_worth_a_quarter():
    assert compute_r_score([7, 1, 8], {7, 8}) == 3 + 3 / 16
    assert compute_r_score([1, 2], {7}) == 0


def test_holdout_copy_lacks_held_out_listens_and_recall_matches_recommend(tmp_path):
    full_client = build_genre_catalogue(tmp_path / "whole")
    index = full_client.get_snapshot().index
    holdout = choose_holdout_rows(full_client.catalogue.db, index, seed=0)
    holdout_client = tagaura.open(
        build_holdout_copy(
            full_client.settings, index, holdout, tmp_path / "held"
        ).data_directory.root
    )

    def count_listens(client):
        return client.get_snapshot().index.arrays["traits"][ArtistAttribute.LISTENERS].sum()

    assert count_listens(full_client) - count_listens(holdout_client) == 2 * len(holdout)
    hit_count = 0
    for key, name in listener_repository.get_shared_listener_names(
        full_client.catalogue.db, list(holdout)
    ).items():
        (test,), (validation,) = (
            index.get_artist_summaries(holdout[key].test),
            index.get_artist_summaries(holdout[key].validation),
        )
        export = holdout_client.listeners.export(name)
        remaining_ids = {entry.id for entry in export.listens} | {
            entry.artist for entry in export.taggings
        }
        assert not remaining_ids & {test.id, validation.id}
        results = holdout_client.recommend(name, exclude=[validation.id], limit=10).results
        hit_count += test.id in [result.id for result in results]
    rows = {
        (row.method, row.group): row
        for row in measure_split(holdout_client, holdout, "test", lambda *_: None)
    }
    assert rows["weighted", "default"].recall.value == approx(hit_count / len(holdout))
    assert rows["weighted", "default"].ndcg.value > rows["popularity", "baseline"].ndcg.value


def test_holdout_copy_has_the_population(tmp_path):
    client = build_genre_catalogue(tmp_path / "whole")
    source = client.settings.data_directory
    write_population(source, [make_mbid("Slowdive")], sparse.csr_array([[3.0]]))
    index = client.get_snapshot().index
    holdout = choose_holdout_rows(client.catalogue.db, index, seed=0)
    copy = build_holdout_copy(client.settings, index, holdout, tmp_path / "held")
    assert read_listener_counts(copy.data_directory) == read_listener_counts(source) != {}


def test_evaluate_listeners_without_listeners_suggests_download(starter_client):
    with pytest.raises(InvalidError, match="download hetrec"):
        evaluate_listeners(starter_client.settings)


def test_evaluate_listeners_on_hetrec_default_beats_als(real_data_client):
    rows = evaluate_listeners(
        real_data_client.settings, splits=1, part="validation", max_listeners=600
    )
    ndcg = {(row.method, row.group): row.ndcg.value for row in rows}
    assert ndcg["weighted", "default"] > max(1.05 * ndcg["implicit ALS", "baseline"], 0.19)
