import pytest

from tagaura.catalogue.artists import (
    find_likely_duplicates,
    iter_artists,
    merge_artists,
    require_artist,
)
from tagaura.catalogue.batch import open_batch
from tagaura.catalogue.database import Catalogue
from tagaura.catalogue.source_merge import merge_tags
from tagaura.core.data_directory import DataDirectory
from tagaura.domain.artist import to_record
from tagaura.errors import ConflictError
from tests.contract.catalogues import make_mbid


@pytest.fixture
def catalogue(tmp_path):
    return Catalogue(DataDirectory(tmp_path))


def put_artists(catalogue, *records):
    """Store `records`, and return the error messages of the rejected ones."""
    rejected = []
    with open_batch(catalogue, on_reject=lambda _, error: rejected.append(str(error))) as batch:
        for record in records:
            batch.put_artist(to_record(record))
    return rejected


def list_artist_names(catalogue):
    return [artist.name for artist in iter_artists(catalogue)]


def test_patch_replaces_present_keys_clears_nulls_and_keeps_others(catalogue):
    put_artists(
        catalogue, {"id": "a", "name": "A", "tags": {"x": 1}, "bio": "Old.", "listeners": 4}
    )
    put_artists(catalogue, {"id": "a", "tags": {"y": 2}, "bio": None})
    artist = require_artist(catalogue, "a")
    assert (artist.name, artist.tags, artist.bio) == ("A", {"y": 2}, None)
    assert artist.listeners == {"records": 4}


def test_repeated_records_change_nothing(catalogue):
    records = [{"name": "!!!"}, {"name": "+/-", "mbid": make_mbid(1)}, {"id": "c", "name": "C"}]
    put_artists(catalogue, *records)
    version = catalogue.get_version()
    put_artists(catalogue, *records)
    assert (list_artist_names(catalogue), catalogue.get_version()) == (["!!!", "+/-", "C"], version)


@pytest.mark.parametrize(
    "pair",
    [
        ({"id": "a"}, {"id": "b"}),
        ({"mbid": make_mbid(1)}, {"mbid": make_mbid(2)}),
        ({"id": "a", "mbid": make_mbid(1)}, {"id": "b", "mbid": make_mbid(1)}),
    ],
)
def test_different_ids_or_mbids_are_two_artists(catalogue, pair):
    put_artists(catalogue, *({"name": "Meg", **entry} for entry in pair))
    assert list_artist_names(catalogue) == ["Meg", "Meg"]
    with pytest.raises(ConflictError):
        require_artist(catalogue, "Meg")


def test_record_without_id_matches_exact_then_folded_name(catalogue):
    put_artists(
        catalogue,
        {"id": "1", "name": "MEG"},
        {"id": "2", "name": "Meg"},
        {"id": "3", "name": "Björk"},
    )
    rejected = put_artists(
        catalogue, *({"name": name, "bio": name} for name in ("Meg", "bjork", "meg"))
    )
    actual = [(artist.name, artist.bio) for artist in iter_artists(catalogue)]
    assert actual == [("MEG", None), ("Meg", "Meg"), ("Björk", "bjork")]
    assert rejected == ["Several artists are called 'meg' (1, 2); give the id"]


def test_names_in_other_scripts_do_not_collide(catalogue):
    put_artists(catalogue, {"name": "张"}, {"name": "章"}, {"name": "Zhang"})
    assert len(list_artist_names(catalogue)) == 3


def test_explicit_id_replaces_local_id_which_still_resolves(catalogue):
    put_artists(catalogue, {"name": "A", "mbid": make_mbid(1)})
    local = require_artist(catalogue, "A").id
    put_artists(catalogue, {"id": "mine", "mbid": make_mbid(1)})
    assert require_artist(catalogue, local).id == "mine"


def test_new_artist_without_name_is_rejected(catalogue):
    assert "needs a name" in put_artists(catalogue, {"id": "a", "tags": {"x": 1}})[0]
    assert list_artist_names(catalogue) == []


def test_merge_reported_duplicates_keeps_all_data(catalogue):
    records = [
        {"id": "a", "name": "Arcade Fire", "tags": {"indie": 3}},
        {"id": "b", "name": "The Arcade Fire", "tags": {"indie": 1}, "bio": "Text."},
        {"name": "MEG", "mbid": make_mbid(1)},
        {"name": "Meg", "mbid": make_mbid(2)},
    ]
    put_artists(catalogue, *records)
    assert [[entry.id for entry in group] for group in find_likely_duplicates(catalogue)] == [
        ["a", "b"]
    ]
    merge_artists(catalogue, "a", "b")
    put_artists(catalogue, *records)
    merged = require_artist(catalogue, "b")
    assert (merged.id, merged.tags, merged.bio) == ("a", {"indie": 4}, "Text.")
    assert list(find_likely_duplicates(catalogue)) == []


def test_merge_tags_shared_tag_gains_weight():
    merged = merge_tags([{"pop": 100, "black metal": 100}, {"pop": 12, "dance": 9}])
    assert merged == pytest.approx({"pop": 200, "black metal": 100, "dance": 75})
