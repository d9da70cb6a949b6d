"""Crawls in which the fake services replay stored responses of the real services."""

import json

import pytest

from harness.fakes.data import FakeArtist
from harness.fakes.services import LASTFM_KEY, FakeResponse
from tagaura.domain.artist import Link
from tagaura.errors import InvalidError
from tagaura.http_responses import HttpResponse
from tagaura.indexer.crawlers import lastfm, listenbrainz, musicbrainz, wikidata, wikipedia
from tagaura.indexer.crawlers.musicbrainz_json import parse_artist, to_artist_record


@pytest.fixture
def load_response(shared_data):
    return lambda name: json.loads((shared_data / "replies" / f"{name}.json").read_bytes())


@pytest.fixture
def replay(services, load_response, harness):
    """Return a function that serves a stored response to requests that contain `text`."""

    def add(service, text, response, status=200):
        fake_response = FakeResponse(
            load_response(response) if isinstance(response, str) else response, status
        )
        services.hooks.append(
            lambda request: (
                fake_response
                if request.service == service and text in request.path + repr(request.query)
                else None
            )
        )
        if service == "lastfm":
            harness.overrides["lastfm_key"] = LASTFM_KEY

    return add


@pytest.mark.parametrize(
    ("pattern", "body_type", "key"),
    [
        ("musicbrainz/search.*", musicbrainz._SearchResponse, ""),
        ("wikidata/entitydata.[!s]*", dict[str, wikidata._EntityWithClaims], "entities"),
        ("wikidata/entitydata.[!s]*", dict[str, wikidata._EntityWithLabels], "entities"),
        ("wikidata/wbgetentities.*", dict[str, wikidata._EntityWithLabels], "entities"),
        ("wikipedia/api-v2/parse.*", wikipedia._ParseActionResult, "parse"),
        ("listenbrainz/metadata.*", list[listenbrainz._ArtistMetadata], ""),
        ("lastfm/json*/artist.getInfo.json", lastfm._LastfmArtist, "artist"),
        ("lastfm/json*/tag.getTopArtists.*", lastfm._LastfmList, "topartists"),
        ("lastfm/json*/user.getFriends.page*", lastfm._LastfmList, "friends"),
        ("lastfm/json*/*error*", lastfm._LastfmErrorBody, ""),
    ],
)
def test_parse_json_stored_responses_match_their_types(shared_data, pattern, body_type, key):
    paths = list((shared_data / "replies").glob(pattern))
    assert paths
    for path in paths:
        assert HttpResponse(200, {}, path.read_bytes()).parse_json(body_type, key), path.name


def test_musicbrainz_stored_lookups_are_all_crawled(harness, replay, load_response, shared_data):
    files = (shared_data / "replies/musicbrainz").glob("artist.*.json")
    responses = [
        load_response(f"musicbrainz/{file.stem}") for file in files if "null" not in file.name
    ]
    for response in responses:
        replay("musicbrainz", response["id"], response)

    assert harness.crawl(*(response["id"] for response in responses)).complete

    assert set(harness.list_artist_names()) == {response["name"] for response in responses}
    astley = harness.get_artist("Rick Astley")
    assert (astley.tags["pop"], astley.begin) == (4, None)  # not twice for the genre; no birth year
    assert "Joni Mitchell" not in {
        link.target for link in harness.get_artist("Leonard Cohen").links
    }
    with pytest.raises(InvalidError):
        to_artist_record(parse_artist(load_response("musicbrainz/artist.null")))


def test_musicbrainz_stored_search_matches_by_name_not_score(harness, replay):
    replay("musicbrainz", "query", "musicbrainz/search.artist.with-tags")
    replay("musicbrainz", "65314b12", "musicbrainz/artist.artist-rels.person")
    assert harness.crawl("leonard cohen", "Leonard Cohn Trio").unmatched == 1
    assert harness.list_artist_names() == ["Leonard Cohen"]


def test_musicbrainz_stored_wikidata_link_resolves_to_article(
    harness, fake_data, replay, load_response
):
    lookup = load_response("musicbrainz/artist.url-rels.skid-row")
    entities = load_response("wikidata/entitydata.skid-row.sitelinks-only")
    entities["entities"]["Q461269"]["claims"] = {}  # a placeholder string in the stored reply
    fake_artist = fake_data.add(
        FakeArtist("Skid Row", title=load_response("wikipedia/rest/summary.skid-row")["title"])
    )
    replay("musicbrainz", lookup["id"], lookup)
    replay("wikidata", "Q461269", entities)
    harness.crawl(lookup["id"])
    assert (harness.get_artist("Skid Row").wikipedia, harness.get_artist("Skid Row").bio) == (
        "Skid Row (American band)",
        fake_artist.bio,
    )


@pytest.mark.parametrize(
    ("response", "item", "title"),
    [
        ("entitydata.the-beatles", "Q1299", "The Beatles"),
        ("wbgetentities.novalue-snak", "Q483718", None),
        ("wbgetentities.missing", "Q10908976", None),
    ],
)
def test_wikidata_stored_items_give_article_title(
    harness, fake_data, replay, response, item, title
):
    fake_artist = fake_data.add(
        FakeArtist("Act", title="The Beatles", mbid="b10bbbfc-cf9e-42e0-be17-e2c3e1d2600d")
    )
    fake_artist.item_id = item
    replay("wikidata", item, f"wikidata/{response}")
    assert harness.crawl(fake_artist.mbid).complete
    assert harness.get_artist("Act").wikipedia == title


def test_wikipedia_stored_error_fails_and_stored_article_parses(
    harness, fake_data, services, replay, load_response
):
    fake_artist = fake_data.add(FakeArtist("ONE OK ROCK", title="ONE OK ROCK"))
    replay("wikipedia", "parse", "wikipedia/api-v2/error.errorformat-plaintext")
    assert not harness.crawl(fake_artist.mbid).complete
    services.hooks.clear()

    replay("wikipedia", "'parse'", "wikipedia/api-v2/parse.band-one-ok-rock.jawiki")
    assert harness.crawl(fake_artist.mbid).complete
    assert harness.get_artist(fake_artist.mbid).bio.startswith("ONE OK ROCK（")


@pytest.mark.parametrize("response", ["disambiguation", "redirect", "extract-links-pageprops"])
def test_wikipedia_stored_title_queries_give_no_wrong_article(
    harness, fake_data, replay, load_response, response
):
    body = load_response(f"wikipedia/api-v2/query.{response}")
    fake_artist = fake_data.add(FakeArtist(body["query"]["pages"][0]["title"]))
    replay("wikipedia", "pageprops", body)
    assert harness.crawl(fake_artist.mbid).complete
    assert harness.get_artist(fake_artist.mbid).bio is None


@pytest.mark.parametrize(
    ("name", "tags", "top_tag"),
    [
        ("Audioslave", "json/artist.getTopTags.audioslave", "rock"),
        ("Cristobal Tapia de Veer", "json-2015/artist.getTopTags.several", "electronic"),
        ("Cristobal Tapia de Veer", "json-2015/artist.getTopTags.single-as-object", "electronic"),
        ("Jamie Ryan", "json-2015/artist.getTopTags.empty-no-tag-key", None),
        ("Anyone", "json/artist.getTopTags.error-6-http-200", None),
        ("Not Audioslave", "json/artist.getTopTags.audioslave", None),
    ],
)
def test_lastfm_stored_tags_give_top_tag(harness, fake_data, replay, name, tags, top_tag):
    fake_data.add(FakeArtist(name, {}, lastfm_tags={}))
    replay("lastfm", "getTopTags", f"lastfm/{tags}")
    assert harness.crawl(name).complete
    stored_tags = harness.get_artist(name).tags
    assert stored_tags[top_tag] == 100 if top_tag else not stored_tags


@pytest.mark.parametrize(
    "response",
    ["u2", "the-weeknd", "non-ascii-name", "empty-bio", "unknown-placeholder", "error-6"],
)
def test_lastfm_stored_artist_info_gives_listener_count(
    harness, fake_data, replay, load_response, response
):
    page = load_response(f"lastfm/json/artist.getInfo.{response}").get("artist")
    is_real = response not in ("unknown-placeholder", "error-6")
    fake_artist = fake_data.add(
        FakeArtist(page["name"], mbid=page.get("mbid")) if is_real else FakeArtist("Act")
    )
    replay("lastfm", "getInfo", f"lastfm/json/artist.getInfo.{response}")
    assert harness.crawl(fake_artist.mbid).complete
    expected = int(page["stats"]["listeners"]) if is_real else None
    assert harness.get_artist(fake_artist.mbid).listeners.get("lastfm") == expected


@pytest.mark.parametrize(
    ("response", "key", "request_options"),
    [
        ("chart.getTopArtists.page1", "artists", {"chart": True}),
        ("tag.getTopArtists.disco", "topartists", {"tags": ["disco"]}),
        ("tag.getTopArtists.unknown-tag-empty", "topartists", {"tags": ["none"]}),
    ],
)
def test_lastfm_list_with_repeated_page_ends(
    harness, fake_data, replay, load_response, response, key, request_options
):
    names = [row["name"] for row in load_response(f"lastfm/json/{response}")[key]["artist"]]
    fake_data.artists += map(FakeArtist, names)
    replay("lastfm", "getTopArtists", f"lastfm/json/{response}")
    assert harness.crawl(**request_options).complete
    assert harness.list_artist_names() == sorted(names)


@pytest.mark.parametrize(
    ("response", "count"),
    [
        ("json/user.getTopArtists.page1", 3),
        ("json-2015/user.getTopArtists.two", 2),
        ("json-2015/user.getTopArtists.single-as-object", 1),
        ("json-2015/user.getTopArtists.empty-no-attr", 0),
        ("json-2015/user.getTopArtists.error-6", 0),
    ],
)
def test_lastfm_stored_user_gives_play_counts(harness, replay, load_response, response, count):
    user = (
        load_response(f"lastfm/{response}")
        .get("topartists", {})
        .get("@attr", {})
        .get("user", "anyone")
    )
    replay("lastfm", "user.getTopArtists", f"lastfm/{response}")
    replay("lastfm", "getFriends", "lastfm/json/user.getFriends.error-6-no-friends", 400)
    assert harness.crawl(users=[f"lastfm:{user}"], depth=1).complete
    assert harness.catalogue.db.execute("SELECT count(*) FROM listens").fetchone() == (count,)


def test_lastfm_response_for_other_user_is_not_stored(harness, replay):
    replay("lastfm", "user.getTopArtists", "lastfm/json/user.getTopArtists.page1")
    assert "another user" in harness.crawl(users=["lastfm:someone-else"]).problems[0]
    assert harness.catalogue.db.execute("SELECT count(*) FROM listens").fetchone() == (0,)


def test_listenbrainz_stored_user_gives_play_counts_and_friends(harness, replay):
    replay("listenbrainz", "/user/listener07/artists", "listenbrainz/stats.user.artists")
    replay("listenbrainz", "/following", "listenbrainz/user.following")
    replay("listenbrainz", "/stats/user/", "listenbrainz/error-404", 404)
    assert harness.crawl(users=["listenbrainz:listener07"], depth=1).complete
    assert harness.get_play_counts("listenbrainz:listener07")["Arjan Dhillon"] == 188 + 127
    assert harness.catalogue.db.execute("SELECT count(*) FROM friends").fetchone() == (4,)


def test_listenbrainz_stored_artist_gives_tags_and_listeners(
    harness, fake_data, services, replay, load_response
):
    (metadata,) = load_response("listenbrainz/metadata.artist.inc-tag")
    popularity = load_response("listenbrainz/popularity.artist")
    popularity[0]["artist_mbid"] = metadata["mbid"]
    services.fail_always("musicbrainz", "503")
    replay("listenbrainz", "/metadata/", "listenbrainz/metadata.artist.inc-tag")
    replay("listenbrainz", "/popularity/", popularity)
    replay("listenbrainz", "/listeners", "listenbrainz/stats.artist.listeners")
    harness.crawl(metadata["mbid"])
    artist = harness.get_artist("Portishead")
    assert (artist.tags["trip hop"], artist.listeners) == (13, {"listenbrainz": 10})
    assert harness.get_play_counts("listenbrainz:listener30") == {"Portishead": 2469}


def test_labs_stored_similar_artists_are_crawled(harness, fake_data, replay, load_response):
    similar = load_response("listenbrainz/labs.similar-artists")
    fake_data.add(
        FakeArtist("Seed"), *(FakeArtist(row["name"], mbid=row["artist_mbid"]) for row in similar)
    )
    replay("labs", "similar", similar)
    harness.crawl("Seed", depth=1)
    assert harness.list_artist_names() == ["Michael Jackson", "Seed", "a-ha"]


def test_dbpedia_stored_values_become_links(harness, fake_data, replay, load_response):
    rows = load_response("dbpedia/select.members-of-the-prodigy")["results"]["bindings"]
    subject = {"value": "http://dbpedia.org/resource/The_Prodigy"}
    predicate = {"value": "http://dbpedia.org/ontology/bandMember"}
    bindings = [{"s": subject, "p": predicate, "o": row["uri"]} for row in rows]
    fake_data.add(FakeArtist("The Prodigy", title="The Prodigy"))
    replay("dbpedia", "SELECT", {"results": {"bindings": bindings}})
    harness.overrides = {"crawl_services": ["dbpedia"]}
    harness.crawl("The Prodigy")
    assert Link("member", "Maxim (musician)") in harness.get_artist("The Prodigy").links
