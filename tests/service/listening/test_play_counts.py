"""Play counts and stars from the stand-ins for Navidrome and Jellyfin."""

import pytest

from harness.factories import AUTH_HEADERS
from harness.fakes.music_collection import PASSWORDS, CollectionTrack, make_item_id
from tagaura.catalogue.play_counts import find_listener
from tagaura.catalogue.sharing import Sharing, set_sharing
from tagaura.errors import UnavailableError
from tagaura.indexer.backup.export import export_lines

from .conftest import get_play_counts
from .test_scrobbles import TIME, make_listen, submit_listens

PATH = "/api/v1/listener/connections"


@pytest.fixture
def site(open_site, music_server):
    site = open_site(music_server)
    site.client.connections.add("ann", music_server.name, user="ann", secret=PASSWORDS["ann"])
    site.synchronise = lambda: site.client.connections.sync("ann", music_server.name)
    return site


def get_liked_names(client):
    return sorted(artist.name for artist in client.listeners.show("ann").likes)


def test_play_that_is_scrobbled_and_counted_counts_once(site, collection):
    plays = collection.plays["ann"]
    plays.update({CollectionTrack("Band 1", title).id: 3 for title in ("Song 1", "Song 2")})
    collection.plays["admin"][CollectionTrack("Band 50", "Song 1").id] = 99
    site.synchronise()
    assert get_play_counts(site.client) == {"Band 1": 6}
    plays[CollectionTrack("Band 1", "Song 1").id] += 1
    submit_listens(site, make_listen("Band 1", "Song 1", TIME))
    site.synchronise()
    assert get_play_counts(site.client) == {"Band 1": 7}


def test_star_becomes_a_like_without_overriding_feedback(site, collection):
    events = [{"artist": "Band 4", "kind": "dislike"}, {"artist": "Band 5", "kind": "like"}]
    site.client.listeners.record("ann", events)
    collection.mbid_by_artist["Band9"] = None  # not the words of "Band 9"
    collection.stars["ann"] = {
        *(make_item_id(f"Band {n}") for n in (1, 2, 4, 5)),
        make_item_id("Band9"),
    }
    site.synchronise()
    assert get_liked_names(site.client) == ["Band 1", "Band 2", "Band 5"]
    site.client.listeners.record("ann", [{"artist": "Band 1", "kind": "neutral"}])
    collection.stars["ann"] -= {make_item_id("Band 2"), make_item_id("Band 5")}
    site.synchronise()
    assert get_liked_names(site.client) == ["Band 5"]


@pytest.mark.parametrize("fault", [401, 503, "empty"])
def test_failed_reading_keeps_the_counts(site, collection, music_server, fault):
    collection.plays["ann"][CollectionTrack("Band 1", "Song 1").id] = 5
    site.synchronise()
    if fault == "empty":
        collection.mbid_by_artist.clear()
    else:
        music_server.fault = fault
    with pytest.raises(UnavailableError, match=music_server.name.title()) as failure:
        site.synchronise()
    assert site.client.connections.list_connections("ann").connections[0].error == str(
        failure.value
    )
    assert get_play_counts(site.client) == {"Band 1": 5}


def test_listener_must_prove_the_account_is_theirs(open_site, music_server):
    site, body = open_site(music_server), {"listener": "ann", "service": music_server.name}
    assert site.http.post(PATH, json=body, headers=site.headers).status_code == 403
    guess = body | {"user": "admin", "secret": "a wrong guess"}
    response = site.http.post(PATH, json=guess, headers=site.headers)
    assert (response.status_code, "user name" in response.json["detail"]) == (400, True)
    assert site.client.connections.list_connections("ann").connections == []
    assert site.http.post(PATH, json=body, headers=AUTH_HEADERS).json["connections"]
    assert site.http.delete(PATH, query_string=body, headers=site.headers).json["connections"] == []


def test_export_omits_the_password_in_the_server_url(open_site, navidrome):
    url = navidrome.url.replace("://", "://proxy:url-secret@")
    client = open_site(navidrome, subsonic_url=url).client
    client.connections.add("ann", "subsonic", user="ann", secret=PASSWORDS["ann"])
    assert client.connections.sync("ann", "subsonic").connections[0].last_success
    assert b"url-secret" not in b"".join(export_lines(client.catalogue))


def test_starred_artist_makes_a_published_listener_private(open_site, navidrome, collection):
    client = open_site(navidrome).client
    with client.catalogue.write_transaction() as db:
        set_sharing(db, {find_listener(db, "ann"): Sharing.PUBLISHED})
    client.connections.add("ann", "subsonic")
    assert client.listeners.show("ann").shared
    collection.stars["admin"].add(make_item_id("Band 1"))
    client.connections.sync("ann", "subsonic")
    assert not client.listeners.show("ann").shared
