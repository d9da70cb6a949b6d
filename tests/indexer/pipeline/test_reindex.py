import random
from contextlib import closing

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tagaura
from harness.factories import build_catalogue, store_artists
from tagaura.catalogue.artists import block_tag, delete_artist, merge_artists
from tagaura.catalogue.batch import open_batch
from tagaura.catalogue.database import Catalogue
from tagaura.core import parallel
from tagaura.core.settings import Settings
from tagaura.domain.artist_names import ArtistRef
from tagaura.errors import NotFoundError
from tagaura.indexer.pipeline.reindex import reindex
from tests.contract.catalogues import BANDS, TAGS, WORDS, generate_records

TWO_ARTISTS = [
    {"id": "a", "name": "Ann", "tags": {"folk": 2}},
    {"id": "b", "name": "Bo", "bio": "Piano."},
]


def store_play_counts(data_directory, rows):
    with (
        closing(Catalogue(Settings.load(data_directory).data_directory)) as catalogue,
        open_batch(catalogue) as batch,
    ):
        for listener, artist, plays in rows:
            batch.put_listens(listener, ArtistRef(artist), plays, source="table")
            batch.share_listener(listener)


def copy_scoring_arrays(client):
    arrays = client.get_snapshot().index.arrays
    names = [
        name for name in arrays if name.startswith(("forward", "inverted", "hash", "trait", "text"))
    ]
    return {name: np.array(arrays[name]) for name in names}


@settings(max_examples=4)
@given(st.integers(0, 1000))
def test_reindex_incremental_after_random_edits_equals_full(tmp_path_factory, seed):
    data_directory, rng = tmp_path_factory.mktemp("data"), random.Random(seed)
    client = build_catalogue(data_directory, generate_records(seed, 40))
    live_ids = [f"r:{number}" for number in range(40)]
    for step in range(11):
        artist_id, other_id = rng.sample(live_ids, 2)
        # Add and remove tags and artist names that also occur in biographies.
        changed = {"tags": {rng.choice(WORDS): 3, rng.choice(TAGS): 1}}
        new = {"id": f"new:{step}", "name": rng.choice(WORDS).title() + " Trio"}
        bio = f"With {rng.choice(WORDS).title()} Trio, {rng.choice(TAGS)} and {rng.choice(WORDS)}."
        store_artists(
            data_directory, [{"id": artist_id, **changed}, {**new, **changed, "bio": bio}]
        )
        store_play_counts(
            data_directory,
            [(f"l{rng.randrange(5)}", rng.choice(live_ids), step + 1) for _ in range(6)],
        )
        if step % 3 == 0:
            delete_artist(client.catalogue, other_id)
            live_ids.remove(other_id)
        elif step % 3 == 1:
            merge_artists(client.catalogue, artist_id, other_id)
            live_ids.remove(other_id)
        assert reindex(client.settings).analysed_count <= 4
    incremental = copy_scoring_arrays(client)
    reindex(client.settings, full=True)
    for name, array in copy_scoring_arrays(client).items():
        np.testing.assert_array_equal(incremental[name], array, err_msg=name)


def test_tag_label_after_edits_is_most_frequent_live_spelling(tmp_path):
    def store_and_get_label(spelling, numbers):
        records = [
            {"id": f"{number}", "name": f"Band {number}", "tags": {spelling: 1}}
            for number in numbers
        ]
        return build_catalogue(tmp_path, records).tag("glitch folk").tag

    assert store_and_get_label("glitch-folk", range(5)) == "glitch-folk"
    assert store_and_get_label("glitch folk", range(5, 9)) == "glitch-folk"
    assert (
        store_and_get_label("glitch folk", range(9, 11)) == "glitch folk"
    )  # 6 to 5, over two reindexes
    assert (
        store_and_get_label("glitch-folk", [5]) == "glitch-folk"
    )  # the superseded copy is not counted


def test_reindex_other_block_size_gives_identical_arrays(tmp_path, monkeypatch):
    store_play_counts(
        tmp_path,
        [
            (f"l{listener}", f"r:{listener * number % 40}", number)
            for listener in range(9)
            for number in range(1, 9)
        ],
    )
    client = build_catalogue(tmp_path, generate_records(3, 40))
    expected = copy_scoring_arrays(client)
    monkeypatch.setattr(parallel, "BLOCK_ROWS", 7)
    reindex(client.settings, full=True)
    for name, array in copy_scoring_arrays(client).items():
        np.testing.assert_array_equal(expected[name], array, err_msg=name)


def test_reindex_after_case_only_rename_moves_plays_to_exact_name(tmp_path):
    store_play_counts(tmp_path, [(listener, "ANN", 1) for listener in "xyz"])
    client = build_catalogue(tmp_path, [*TWO_ARTISTS, {"id": "c", "name": "ann"}])
    assert (client.artist("a").listeners, client.artist("c").listeners) == (3, None)
    client = build_catalogue(tmp_path, [{"id": "c", "name": "ANN"}])
    assert (client.artist("a").listeners, client.artist("c").listeners) == (None, 3)


def test_reindex_without_changes_keeps_generation(tmp_path):
    client = build_catalogue(tmp_path, TWO_ARTISTS)
    name = client.get_snapshot().manifest.name
    assert build_catalogue(tmp_path, TWO_ARTISTS).get_snapshot().manifest.name == name


def test_reindex_with_open_client_serves_new_generation_and_deletes_old(tmp_path):
    client = build_catalogue(tmp_path, TWO_ARTISTS)
    old_snapshot = client.get_snapshot()
    build_catalogue(tmp_path, [{"id": "b", "tags": {"folk": 1}}])
    assert client.similar("Ann", model="paper").results[0].name == "Bo"
    assert len(list((tmp_path / "generations").glob("*/"))) == 1
    assert old_snapshot.index.get_artists(np.array([1]))[0].tags == {}


def test_reindex_without_aura_data_serves_only_starter(tmp_path):
    store_artists(tmp_path, [{"name": "Only A Name"}])
    client = tagaura.open(tmp_path)
    response = client.similar("Radiohead")
    assert len(response.results) == 15
    assert "model-labelled" in response.notes[0]
    assert "tagaura download open" in response.notes[0]
    with pytest.raises(NotFoundError):
        client.artist("Only A Name")

    store_artists(tmp_path, TWO_ARTISTS)
    assert "in place of the starter" in reindex(client.settings).format_summary()
    assert client.artist("Only A Name").notes == []
    with pytest.raises(NotFoundError):
        client.artist("Radiohead")


def test_reindex_blocked_tag_is_removed_from_that_artist_only(tmp_path):
    fields = {"tags": {"Black-Metal": 9, "pop": 9}, "bio": "Not black metal."}
    client = build_catalogue(
        tmp_path, [{"name": "Singer", **fields}, {"name": "Other", **fields}, *TWO_ARTISTS]
    )
    block_tag(client.catalogue, "Singer", "black metal")
    reindex(client.settings)
    assert [tag.tag for tag in client.artist("Singer").aura] == ["pop"]
    assert [result.name for result in client.steer(tags=["black metal"]).results] == ["Other"]


def test_reindex_with_data_directory_tag_rules_applies_them(tmp_path):
    build_catalogue(tmp_path, [*TWO_ARTISTS, {"name": "Cy", "tags": {"folky": 1}}])
    (tmp_path / "tags.toml").write_text('[aliases]\nfolk = ["folky"]\n')
    assert build_catalogue(tmp_path).compare("Ann", "Cy", model="paper").score == pytest.approx(1)


def test_reindex_damaged_segment_array_file_is_rebuilt(tmp_path):
    build_catalogue(tmp_path, TWO_ARTISTS)
    next((tmp_path / "whoosh" / "tags" / "readout").iterdir()).write_bytes(b"rubbish")
    assert build_catalogue(tmp_path, [{"name": "Cy", "tags": {"folk": 1}}]).tag("folk").artists >= 2


def test_reindex_plays_of_later_added_artist_count_as_listeners(tmp_path):
    store_play_counts(tmp_path, [("x", "ann", 5), ("y", "Ann", 1), ("z", "a", 1), ("z", "Late", 9)])
    client = build_catalogue(tmp_path, TWO_ARTISTS)
    assert (client.artist("Ann").listeners, client.artist("Bo").popularity) == (3, None)
    assert build_catalogue(tmp_path, [{"name": "Late"}]).artist("Late").listeners == 1


def test_similar_on_real_catalogue_fills_every_popularity_band(real_data_client):
    assert real_data_client.get_snapshot().manifest.artists == 17_632
    for band in BANDS:
        results = real_data_client.similar("Jimi Hendrix", popularity=band).results
        assert [result.popularity for result in results] == [band] * 15
