"""External ids, metadata and text fields, from records to responses."""

import pytest

from harness.factories import build_catalogue
from tagaura.errors import InvalidError, NotFoundError
from tests.contract.catalogues import make_mbid

SPOTIFY_ID = "4Z8W4fKeB5YxbusRsdQVPb"
METADATA = {"sku": 2**63, "price": 9.5, "shelf": {"rows": [1, None, "é"]}, "sold": False}
RECORDS = [
    {
        "id": "a",
        "name": "Alpha",
        "mbid": make_mbid(1),
        "tags": {"folk": 3},
        "external_ids": {
            "spotify": f"https://open.spotify.com/artist/{SPOTIFY_ID}?si=x",
            "wikidata": "Q44190",
        },
        "texts": {"reviews": "The glacial drones and the hushed voices."},
    },
    {"id": "a", "source": "other", "external_ids": {"discogs": "3840", "wikidata": "Q1"}},
    {
        "id": "b",
        "name": "Beta",
        "tags": {"metal": 3},
        "metadata": METADATA,
        "external_ids": {"homepage": "https://beta.example"},
        "texts": {"reviews": "Glacial drones, at crushing volume.", "liner_notes": "Tape hiss."},
    },
    {"id": "c", "name": "Gamma", "tags": {"folk": 1}, "texts": {"reviews": "The banjo and I."}},
    {"id": "spotify:artist:0abc", "name": "Delta", "tags": {"jazz": 1}},
]


@pytest.fixture(scope="module")
def client(open_on_backend, tmp_path_factory):
    return open_on_backend(build_catalogue(tmp_path_factory.mktemp("application"), RECORDS))


@pytest.mark.parametrize(
    "reference",
    [
        f"spotify:artist:{SPOTIFY_ID}",
        f"https://open.spotify.com/intl-de/artist/{SPOTIFY_ID}?si=1f2",
        f" open.spotify.com/artist/{SPOTIFY_ID} ",
        f"https://musicbrainz.org/artist/{make_mbid(1)}/releases",
        "https://www.wikidata.org/wiki/Q44190",
        "http://www.wikidata.org/entity/Q44190",
        "https://www.discogs.com/de/artist/3840-Alpha",
    ],
)
def test_external_reference_names_artist_as_seed_and_filter(client, reference):
    assert client.similar(reference).seeds[0].id == "a"
    assert [result.id for result in client.similar("c", within=[reference]).results] == ["a"]


def test_spotify_url_finds_record_whose_id_is_the_uri(client):
    assert client.artist("https://open.spotify.com/artist/0abc").name == "Delta"


def test_spotify_id_is_case_sensitive(client):
    with pytest.raises(NotFoundError):
        client.artist(f"spotify:artist:{SPOTIFY_ID.lower()}")


def test_external_ids_merge_by_source_precedence(client):
    expected = {"spotify": SPOTIFY_ID, "wikidata": "Q44190", "discogs": "3840"}
    assert client.artist("a").external_ids == expected


def test_every_response_returns_metadata_unchanged(client):
    client.similar("a", within=["b"]).results[0].metadata["shelf"]["rows"].clear()
    artists = [
        client.artist("b"),
        client.similar("b").seeds[0],
        client.similar("a", within=["b"]).results[0],
        client.recommend(artists=["a"], within=["b"]).results[0],
        client.search("Beta").results[0],
        client.tag("metal").top_artists[0],
    ]
    assert [artist.metadata for artist in artists] == [METADATA] * 6
    assert [artist.external_ids for artist in artists] == [RECORDS[2]["external_ids"]] * 6


def test_text_field_scores_by_default_with_reasons_that_sum(client):
    (result,) = client.similar("a", within=["b"], reasons="all").results
    reasons = {(reason.field, reason.term) for reason in result.reasons}
    assert reasons == {("reviews", "glacial"), ("reviews", "drones")}
    assert result.fields == pytest.approx({"reviews": result.score})
    assert result.sentence.endswith("” in reviews.")


def test_text_field_scales_with_its_weight_and_ignores_stop_words(client):
    (single,), (double,) = (client.similar("a", fields={"reviews": w}).results for w in (1, 2))
    assert (single.id, double.score) == ("b", pytest.approx(2 * single.score))


def test_text_field_has_artist_and_overlap_clouds(client):
    assert [word.term for word in client.artist("a").text_clouds["reviews"]] == [
        "drones",
        "glacial",
    ]
    overlap = client.compare("a", "b", fields="reviews").overlap
    assert {reason.term for reason in overlap} == {"drones", "glacial"}


def test_unknown_field_error_suggests_text_field(client):
    with pytest.raises(InvalidError, match="Did you mean 'reviews'"):
        client.similar("a", fields="review")
