"""The population's part in an index, on listeners with planted tastes."""

import uuid

import numpy as np
import pytest
from scipy import sparse

from harness.factories import build_catalogue
from tagaura.core.settings import Settings
from tagaura.index.vocabulary import Vocabulary
from tagaura.indexer.features import co_listening, collaborative
from tagaura.indexer.features.population_model import summarise_audiences
from tagaura.indexer.population import write_population
from tagaura.indexer.sparse.field_matrix import FieldMatrix, to_sorted_csr
from tests.indexer.pipeline.test_reindex import copy_scoring_arrays, store_play_counts

SCENE_COUNT, SCENE_SIZE, LISTENER_COUNT = 4, 40, 600
MBIDS = [str(uuid.UUID(int=number + 1)) for number in range(SCENE_COUNT * SCENE_SIZE)]
#: The last artist is in the population but not in the catalogue.
RECORDS = [
    {"id": f"a:{number}", "name": f"Act {number}", "mbid": mbid, "tags": {"pop": 1}}
    for number, mbid in enumerate(MBIDS[:-1])
]


def store_population(data_directory, seed=0):
    """Artist n is in scene `n % SCENE_COUNT`, and has fewer listeners as n grows."""
    rng, numbers = np.random.default_rng(seed), np.arange(len(MBIDS))
    is_in_scene = numbers % SCENE_COUNT == np.arange(LISTENER_COUNT)[:, None] % SCENE_COUNT
    probabilities = np.where(is_in_scene, 0.9, 0.03) / (1 + numbers // SCENE_COUNT) ** 0.6
    plays = rng.integers(1, 50, probabilities.shape) * (
        rng.random(probabilities.shape) < probabilities
    )
    write_population(Settings.load(data_directory).data_directory, MBIDS, sparse.csr_array(plays))
    return np.count_nonzero(plays, axis=0)


def get_scenes(response):
    return {int(result.id[2:]) % SCENE_COUNT for result in response.results}


@pytest.fixture(scope="module")
def population_client(tmp_path_factory):
    store_population(data_directory := tmp_path_factory.mktemp("population"))
    return build_catalogue(data_directory, RECORDS)


@pytest.mark.parametrize("number", [0, 1, 150, 155])
def test_rankings_for_stars_and_small_artists_stay_in_scene(population_client, number):
    similar = population_client.similar(f"a:{number}", limit=10)
    assert get_scenes(similar) == {number % SCENE_COUNT}
    assert "shared listeners" in [reason.term for reason in similar.results[0].reasons]
    recommended = population_client.recommend(artists=[f"a:{number}"], limit=5)
    assert get_scenes(recommended) == {number % SCENE_COUNT}


def test_recommend_artist_outside_the_model_uses_nearest_modelled_artist(tmp_path, monkeypatch):
    monkeypatch.setattr(collaborative, "MAX_MODEL_ARTISTS", 40)
    store_population(tmp_path)
    response = build_catalogue(tmp_path, RECORDS).recommend(artists=["a:155"], limit=5)
    assert get_scenes(response) == {155 % SCENE_COUNT}


def test_reindex_follows_added_replaced_and_deleted_population(tmp_path):
    assert build_catalogue(tmp_path, RECORDS).artist("a:7").listeners is None
    for seed in (1, 2):
        counts = store_population(tmp_path, seed)
        client = build_catalogue(tmp_path)
        assert [client.artist(f"a:{number}").listeners for number in range(9)] == [*counts[:9]]
    client.settings.data_directory.population_path.unlink()
    assert build_catalogue(tmp_path).artist("a:7").listeners is None


def test_reindex_with_population_and_shared_listeners_incremental_equals_full(tmp_path):
    store_population(tmp_path)
    build_catalogue(tmp_path, RECORDS[:100])
    old_record = {"id": "old", "name": "No MBID", "tags": {"pop": 1}}
    store_play_counts(
        tmp_path, [(f"l{number}", artist, 5) for number in range(20) for artist in ("old", "a:2")]
    )
    client = build_catalogue(tmp_path, [*RECORDS[100:], old_record])
    assert client.similar("old").results[0].id == "a:2"
    assert get_scenes(client.similar("a:2", exclude=["old"], limit=10)) == {2}
    incremental = copy_scoring_arrays(client)
    for name, array in copy_scoring_arrays(build_catalogue(tmp_path, full=True)).items():
        np.testing.assert_array_equal(incremental[name], array, err_msg=name)


def test_build_listener_field_with_binding_cap_keeps_overlap_of_stars(monkeypatch):
    monkeypatch.setattr(co_listening, "MAX_LISTENERS_PER_ARTIST", 50)
    terms, _ = Vocabulary.from_texts([str(key) for key in range(2_000)])
    plays = np.random.default_rng(0).integers(1, 500, (2, len(terms))).astype(np.float32)
    vectors = co_listening.build_listener_field(
        FieldMatrix(sparse.csr_array(plays), terms),
        FieldMatrix(sparse.csr_array(plays.shape, dtype=np.float32), terms),
    ).matrix.toarray()
    assert np.count_nonzero(vectors, axis=1).tolist() == [50, 50]
    assert vectors[0] @ vectors[1] > 0.8


def test_summarise_audiences_small_artists_of_large_scene_have_similar_vectors():
    """Each scene has far more well-known artists than a neighbour vector can list."""
    rng, numbers = np.random.default_rng(0), np.arange(1_000)
    is_small, is_in_scene = numbers >= 900, numbers % 2 == np.arange(1_000)[:, None] % 2
    is_played = is_in_scene & (rng.random(is_in_scene.shape) < np.where(is_small, 0.014, 0.3))
    plays = to_sorted_csr(sparse.csr_array(is_played.astype(np.float32)))
    vectors = summarise_audiences(plays, is_played.sum(axis=0))[1].toarray()
    assert np.linalg.norm(vectors, axis=1).max() <= 1
    products = vectors[is_small] @ vectors[is_small].T
    # Without scene vectors the mean is 0.03.
    assert products[0::2, 0::2][np.triu_indices(50, 1)].mean() > 0.1
    assert not products[0::2, 1::2].any()
