import ssl
from xml.etree import ElementTree

import pylast
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tagaura
from harness.fakes.data import make_mbid
from tests.service.live_server import run_live_server

SPECIAL_CHARACTER_NAME = '<Björk> & "Co"'


@pytest.fixture(scope="module")
def network(small_directory, tls_settings):
    ssl_context = ssl.create_default_context(cafile=tls_settings["tls_certificate"])
    with (
        run_live_server(small_directory, **tls_settings) as server,
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setattr(pylast, "SSL_CONTEXT", ssl_context)
        network = pylast.LastFMNetwork(api_key="any")
        network.ws_server = (f"127.0.0.1:{server.port}", "/2.0/")
        yield network


def call_method(http_client, method, **values):
    return http_client.get("/2.0/", query_string={"method": method, "format": "json", **values})


def test_pylast_gets_similar_artists(network, small_directory):
    similar = network.get_artist("band 1").get_similar(limit=8)
    results = tagaura.open(small_directory).similar("Band 1", limit=8).results
    assert [entry.item.name for entry in similar] == [result.name for result in results]
    expected = [result.score / results[0].score for result in results]
    assert [entry.match for entry in similar] == pytest.approx(expected, rel=1e-5)
    special_matches = network.get_artist("Florence + the Machine").get_similar()
    assert {entry.item.name for entry in special_matches} == {"AC/DC", SPECIAL_CHARACTER_NAME}


def test_pylast_gets_tags_and_info(network):
    artist = network.get_artist_by_mbid(make_mbid("Band 10"))
    tags = [(entry.item.name, int(entry.weight)) for entry in artist.get_top_tags()]
    assert tags == [("shoegaze", 100), ("dream pop", 30)]
    assert (artist.name, artist.get_listener_count()) == ("Band 10", 990)
    assert artist.get_mbid() == make_mbid("Band 10")
    assert network.get_artist("Band 0").get_mbid() is None
    assert network.get_artist("AC/DC").get_bio_summary() == "Bell\ufffd and \ufffd."
    assert network.get_artist(SPECIAL_CHARACTER_NAME).get_bio_content() is None


def test_pylast_searches_and_lists_a_tag(network):
    search = network.search_for_artist("Band 1")
    first, second = search.get_next_page(), search.get_next_page()
    assert (first[0].name, first[0].listener_count) == ("Band 1", 999)
    assert (
        len({entry.name for entry in first + second}) == int(search.get_total_result_count()) == 60
    )
    top = network.get_tag("Bebop").get_top_artists(limit=2)
    assert [entry.item.name for entry in top] == ["Band 59", "Band 58"]


def test_pylast_parses_error_codes(network):
    with pytest.raises(pylast.WSError) as unknown:
        network.get_artist("Nobody at all").get_similar()
    with pytest.raises(pylast.WSError) as unsupported:
        network.get_artist("Band 1").get_top_albums()
    assert (unknown.value.status, unsupported.value.status) == ("6", "3")


def test_json_responses_have_lastfm_structure(http_client):
    similar = call_method(
        http_client, "ARTIST.GETSIMILAR", artist="band 1", limit=1, mbid="", api_key="k"
    ).json
    assert similar["similarartists"]["@attr"] == {"artist": "Band 1"}
    assert [entry["match"] for entry in similar["similarartists"]["artist"]] == ["1"]
    page = call_method(http_client, "tag.getTopArtists", tag="bebop", limit=8, page=3).json[
        "topartists"
    ]
    assert [entry["@attr"]["rank"] for entry in page["artist"]] == ["17", "18", "19", "20"]
    assert (page["@attr"]["totalPages"], page["@attr"]["total"]) == ("3", "20")
    tags = call_method(http_client, "tag.getSimilar", tag="bebop").json["similartags"]["tag"]
    assert [entry["name"] for entry in tags] == ["jazz"]
    assert (
        call_method(http_client, "tag.getTopArtists", tag="none such").json["topartists"]["artist"]
        == []
    )
    assert (
        call_method(http_client, "artist.search", artist="zzzz").json["results"]["artistmatches"][
            "artist"
        ]
        == []
    )


@given(st.text(min_size=1))
def test_xml_response_for_any_text_is_well_formed(http_client, text):
    for method in ("artist.search", "tag.getTopArtists", "artist.getInfo"):
        response = http_client.post("/2.0/", data={"method": method, "artist": text, "tag": text})
        assert ElementTree.fromstring(response.data).tag == "lfm"


def test_artist_info_biography_is_html_escaped(http_client):
    bio = call_method(http_client, "artist.getInfo", artist="Florence + the Machine").json[
        "artist"
    ]["bio"]
    assert bio["summary"] == "They play &lt;b&gt;loud&lt;/b&gt; &amp; well."
    assert bio["content"].endswith("From London.")


def test_unknown_mbid_matches_by_name_only_an_artist_without_mbid(http_client):
    unknown = make_mbid("nobody")
    assert (
        call_method(http_client, "artist.getInfo", artist="Band 0", mbid=unknown).json["artist"][
            "mbid"
        ]
        == ""
    )
    assert (
        call_method(http_client, "artist.getInfo", artist="Band 1", mbid=unknown).json["error"] == 6
    )


@pytest.mark.parametrize(
    ("values", "status", "code"),
    [
        ({}, 400, 3),
        ({"method": "artist.getInfo"}, 400, 6),
        ({"method": "artist.getInfo", "artist": "Nobody"}, 200, 6),
        ({"method": "artist.getSimilar", "artist": "Band 1", "limit": "1001"}, 400, 6),
        ({"method": "tag.getSimilar", "tag": "dub", "format": "yaml"}, 400, 5),
    ],
)
def test_invalid_form_post_returns_lastfm_error_code(http_client, values, status, code):
    response = http_client.post("/2.0/", data=values)
    root = ElementTree.fromstring(response.data)
    assert (response.status_code, root.get("status")) == (status, "failed")
    assert (root[0].get("code"), bool(root[0].text)) == (str(code), True)
    if code != 5:
        assert http_client.post("/2.0/?format=json", data=values).json["error"] == code
