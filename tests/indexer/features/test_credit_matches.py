import random

import numpy as np

from harness.factories import build_catalogue
from tagaura.catalogue.artists import delete_artist
from tagaura.catalogue.batch import open_batch
from tagaura.domain.artist_names import ArtistRef
from tagaura.indexer.features import co_listening, credit_matches
from tagaura.indexer.pipeline.reindex import reindex

NAMES = ["Ann", "ANN", "Bo", "The Bo", "Cy", "Ann & Bo", "Bo; Cy", "Cy feat. Ann", "x:3"]
MBIDS = [f"{number:08}-0000-0000-0000-000000000000" for number in range(2)]


def store_listener(client, listener, refs):
    with open_batch(client.catalogue) as batch:
        for plays, ref in enumerate(refs, 1):
            batch.put_listens(listener, ref, plays, source="table")
        batch.share_listener(listener)


def copy_arrays(client):
    arrays = client.get_snapshot().index.arrays
    skipped_names = ("manifest.json", "record_places")  # these describe the segments
    return {name: np.array(arrays[name]) for name in arrays if name not in skipped_names}


def test_reindex_with_cached_matches_after_each_edit_equals_full(tmp_path, monkeypatch):
    monkeypatch.setattr(co_listening, "MIN_CACHED_PAIR_COUNT", 0)
    rng, refs = (
        random.Random(0),
        [ArtistRef(name, mbid) for name in NAMES for mbid in ["", *MBIDS]],
    )
    client = build_catalogue(tmp_path, [{"id": "first", "name": "First", "tags": {"folk": 1}}])
    store_listener(client, "everything", refs)
    for step in range(4):
        for number in rng.sample(range(5), 2):
            record = {
                "id": f"x:{number}",
                "name": rng.choice(NAMES[:6]),
                "aliases": rng.sample(NAMES[:5], rng.randrange(2)),
                "listeners": rng.choice([None, 1, 50]),
                "tags": {"folk": rng.randint(1, 9)},
            }
            build_catalogue(tmp_path, [record | ({"mbid": MBIDS[0]} if number == 0 else {})])
        if step % 2:
            delete_artist(client.catalogue, record["id"])
        store_listener(client, f"listener {step}", [*rng.sample(refs, 4), ArtistRef(f"N{step}")])
        reindex(client.settings)
        incremental = copy_arrays(client)
        reindex(client.settings, full=True)
        for name, array in copy_arrays(client).items():
            np.testing.assert_array_equal(incremental[name], array, err_msg=f"{step}: {name}")


def test_reindex_after_new_artist_matches_only_credits_with_its_name(tmp_path, monkeypatch):
    client = build_catalogue(tmp_path, [{"name": "Ann", "tags": {"folk": 1}}])
    store_listener(client, "one", map(ArtistRef, ["Ann", "Bo", "Cy", "Ann & Bo"]))
    reindex(client.settings)
    parse_term, matched_terms = credit_matches.parse_played_artist_term, []
    monkeypatch.setattr(
        credit_matches,
        "parse_played_artist_term",
        lambda term: matched_terms.append(term) or parse_term(term),
    )
    assert build_catalogue(tmp_path, [{"name": "Bo"}]).artist("Bo").listeners == 1
    assert sorted(matched_terms) == ["|Ann & Bo", "|Bo"]
