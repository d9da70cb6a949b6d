"""Joining MusicBrainz's artists to stored artists that have no MBID."""

import uuid

import pytest
from scipy import sparse

import tagaura
from harness.factories import store_artists
from tagaura.catalogue.artists import iter_artists
from tagaura.indexer.crawlers.artist_join import join_musicbrainz_artists
from tagaura.indexer.population import write_population

GRUNGE, FOLK = {"grunge": 9, "noise": 4, "loud": 3}, {"folk": 9, "harp": 4, "gentle": 3}
MBIDS = [str(uuid.UUID(int=number + 1)) for number in range(2)]


def join_artists(data_directory, stored, candidates, listener_counts=None):
    """Return the MBID of each id after the join. `candidates` get `MBIDS` in order."""
    store_artists(
        data_directory,
        [
            {"name": f"Act {index}", "mbid": mbid, "source": "musicbrainz"}
            for index, mbid in enumerate(MBIDS[: len(candidates)])
        ],
    )
    updates = zip(MBIDS, candidates, strict=False)
    store_artists(
        data_directory,
        [
            *(
                {"mbid": mbid, "name": "Tide", "source": "musicbrainz"} | keys
                for mbid, keys in updates
            ),
            *({"id": f"old:{index}", "name": "Tide"} | keys for index, keys in enumerate(stored)),
        ],
    )
    catalogue = tagaura.open(data_directory).catalogue
    if listener_counts:
        plays = [[int(row < count) for count in listener_counts] for row in range(50)]
        write_population(catalogue.data_directory, MBIDS, sparse.csr_array(plays))
    joined_count = join_musicbrainz_artists(catalogue)
    assert join_musicbrainz_artists(catalogue) == 0
    artists = list(iter_artists(catalogue))
    assert len(artists) == len(stored) + len(candidates) - joined_count
    return [artist.mbid for artist in artists if artist.id.startswith("old:")]


@pytest.mark.parametrize(
    ("stored", "candidates", "expected_index"),
    [
        ({}, [{"name": "The Tidé"}], 0),
        ({"tags": FOLK}, [{"tags": GRUNGE}, {"tags": FOLK}], 1),
        ({"tags": FOLK}, [{"tags": GRUNGE}], None),
        ({"tags": FOLK}, [{"tags": FOLK}, {"tags": FOLK}], None),
        ({"tags": FOLK}, [{"tags": {"folk": 2}}, {"tags": FOLK}], 1),
        ({"tags": FOLK}, [{"tags": {"techno": 60} | FOLK}, {"tags": FOLK}], 1),
        ({}, [{"tags": GRUNGE}, {"tags": FOLK}], None),
        ({"tags": FOLK}, [{"name": "Ebb", "aliases": ["Tide"], "tags": FOLK}], 0),
        ({}, [{"name": "Ebb", "aliases": ["Tide"], "tags": FOLK}], None),
        (
            {"wikipedia": "Tide (band)"},
            [{"wikipedia": "Tide (DJ)"}, {"wikipedia": "Tide (band)"}],
            1,
        ),
        ({"tags": FOLK, "source": "hetrec"}, [{"tags": FOLK, "begin": 2019}], None),
    ],
)
def test_join_homonyms_needs_evidence_for_one(tmp_path, stored, candidates, expected_index):
    expected = None if expected_index is None else MBIDS[expected_index]
    assert join_artists(tmp_path, [stored], candidates) == [expected]


def test_join_equal_tags_prefers_much_larger_audience(tmp_path):
    candidates = [{"tags": FOLK}, {"tags": FOLK}]
    assert join_artists(tmp_path, [{"tags": FOLK}], candidates, [6, 40]) == [MBIDS[1]]


def test_join_two_spellings_links_only_the_better_known(tmp_path):
    stored = [{"name": "tide", "tags": {"folk": 1}}, {"tags": FOLK}]
    assert join_artists(tmp_path, stored, [{"tags": FOLK}]) == [None, MBIDS[0]]
