"""The validation and indexing of external ids, metadata and text fields."""

import pytest
from whoosh import index as whoosh_index

from harness.factories import build_catalogue, store_artists
from tagaura.client import Tagaura
from tagaura.domain.text_fields import MAX_TEXT_FIELDS, RESERVED_FIELD_NAMES
from tagaura.errors import InvalidError
from tagaura.index.text_fields import WORDS_PREFIX
from tagaura.indexer.backup.check import check_data_directory


def make_reviewed_records(*reviews):
    return [
        {"id": f"r:{number}", "name": f"Number {number}", "texts": {"reviews": review}}
        for number, review in enumerate(reviews)
    ]


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("country", "Japan"),
        ("external_ids", {"spotify": "https://open.spotify.com/album/1x"}),
        ("external_ids", {"wikidata": "spotify:artist:1x"}),
        ("external_ids", {"Spotify": "1x"}),
        ("metadata", {"text": "é" * 1_100}),
        ("metadata", {"number": 2**64}),
        ("metadata", {"number": float("nan")}),
        ("metadata", {"lists": [[[[[[[[]]]]]]]]}),
        ("texts", {"tags": "Text."}),
        ("texts", {"../reviews": "Text."}),
    ],
)
def test_invalid_value_is_refused_by_field(tmp_path, field, value):
    with pytest.raises(InvalidError) as raised:
        store_artists(tmp_path, [{"name": "Low", field: value}])
    assert raised.value.members["field"] == field


def test_text_field_limit_spans_batches_until_a_field_is_cleared(tmp_path):
    records = [
        {"name": f"Number {number}", "texts": {f"text{number}": "Words."}}
        for number in range(MAX_TEXT_FIELDS + 1)
    ]
    store_artists(tmp_path, records[:-1])
    with pytest.raises(InvalidError, match=f"may have {MAX_TEXT_FIELDS} text fields"):
        store_artists(tmp_path, records[-1:])
    store_artists(tmp_path, [records[0] | {"texts": None}])
    store_artists(tmp_path, records[-1:])


def test_every_built_in_field_name_is_reserved(starter_client):
    directory = starter_client.settings.data_directory.starter.whoosh_directory
    names = {*starter_client.get_snapshot().field_names, *(p.name for p in directory.glob("*/"))}
    assert {name for name in names if not name.startswith(WORDS_PREFIX)} <= RESERVED_FIELD_NAMES


def test_text_only_catalogue_indexes_incrementally_into_whoosh(tmp_path):
    records = make_reviewed_records("fjord piano", "fjord samba", "piano desert", "samba desert")
    build_catalogue(tmp_path, records[:3])
    client = build_catalogue(tmp_path, records[3:])
    incremental, directory = client.similar("r:0"), client.settings.data_directory
    assert {result.id for result in incremental.results} == {"r:1", "r:2"}
    with whoosh_index.open_dir(str(directory.whoosh_directory / "reviews")).reader() as reader:
        assert len(list(reader.postings("reviews", "samba").all_ids())) == 2
    assert check_data_directory(directory, lambda *progress: None).ok
    assert build_catalogue(tmp_path, full=True).similar("r:0") == incremental
    muted = Tagaura(client.settings.with_values(field_weights={"tags": 1, "reviews": 0}))
    assert muted.similar("r:0").results == []


def test_spotify_uri_addresses_artist_in_record_without_name(tmp_path):
    store_artists(tmp_path, [{"id": "a", "name": "Low", "external_ids": {"spotify": "1x"}}])
    client = build_catalogue(tmp_path, [{"id": "spotify:artist:1x", "tags": {"slowcore": 3}}])
    assert [artist.id for artist in client.tag("slowcore").top_artists] == ["a"]
