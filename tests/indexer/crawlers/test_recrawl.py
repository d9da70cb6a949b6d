"""Crawls of artists that are or were in the catalogue: fill, refresh and deletions."""

import tagaura
from harness.fakes.data import FakeArtist, generate_fake_artists
from harness.fakes.services import LASTFM_KEY
from tagaura.catalogue.artists import delete_artist
from tagaura.catalogue.batch import open_batch
from tagaura.catalogue.play_counts import find_listener
from tagaura.catalogue.sharing import Sharing
from tagaura.domain.artist_names import ArtistRef
from tagaura.mbid_lists.repository import record_unknown_mbids


def test_fill_existing_artists_get_mbids_and_biographies(harness, fake_data, services):
    artists = generate_fake_artists(16)
    fake_data.add(*artists)
    harness.store_artists(
        *({"id": f"hetrec:{n}", "name": a.name, "tags": a.tags} for n, a in enumerate(artists)),
        {"id": "hetrec:99", "name": "Nobody Knows Us"},
    )

    summary = harness.crawl(fill=True, depth=1)

    assert (summary.complete, summary.created, summary.unmatched) == (True, 0, 1)
    for number, fake_artist in enumerate(artists):
        artist = harness.get_artist(f"hetrec:{number}")
        assert (artist.mbid, artist.bio) == (fake_artist.mbid, fake_artist.bio)
    assert (
        len(
            [
                request
                for request in services.get_requests("musicbrainz")
                if request.path == "/artist"
            ]
        )
        == 3
    )
    assert harness.crawl(fill=True).artists == 0


def test_fill_with_limit_takes_most_popular_first(harness, fake_data):
    fake_data.add(*generate_fake_artists(4))
    harness.store_artists(
        *({"id": f"a:{n}", "name": artist.name} for n, artist in enumerate(fake_data.artists))
    )
    harness.store_artists({"id": "a:3", "listeners": 50})
    with open_batch(harness.catalogue) as batch:
        batch.put_listens("me", ArtistRef("a:2"), 1, source="file")
        batch.share_listener("me", Sharing.PUBLISHED)
    harness.crawl(fill=True, limit=2)
    assert [bool(artist.mbid) for artist in harness.list_artists()] == [False, False, True, True]
    harness.crawl(fill=True, limit=2)
    assert all(artist.mbid for artist in harness.list_artists())


def test_refresh_fetches_only_stale_artists(harness, fake_data):
    artist = fake_data.add(FakeArtist("Changing", {"folk": 2}, title="Changing"))
    harness.store_artists({"name": "Never Crawled"})
    harness.crawl(artist.mbid)
    artist.tags = {"drone": 5}
    assert harness.crawl(refresh=True).artists == 0

    harness.catalogue.db.execute("UPDATE crawl_steps SET at = at - 31 * 86400")
    assert harness.crawl(refresh=True).artists == 1
    assert (harness.get_artist("Changing").tags, harness.get_artist("Changing").bio) == (
        artist.tags,
        artist.bio,
    )


def test_refresh_new_lastfm_key_recrawls_artists(harness, fake_data):
    fake_data.add(FakeArtist("Later", lastfm_tags={"rock": 100, "surf": 50}))
    harness.crawl("Later")
    harness.overrides = {"lastfm_key": LASTFM_KEY}
    assert harness.crawl(refresh=True).requests["MusicBrainz"] == 0
    assert "surf" in harness.get_artist("Later").tags


def test_crawl_deleted_artist_is_fetched_again_in_full(harness, fake_data):
    artist = fake_data.add(FakeArtist("Back Again", title="Back Again"))
    harness.crawl(artist.mbid)
    delete_artist(harness.catalogue, artist.mbid)
    harness.crawl(artist.mbid)
    assert harness.get_artist(artist.mbid).bio == artist.bio


def test_crawl_skips_deleted_artist_unless_it_is_named(harness, fake_data):
    artists = generate_fake_artists(3)
    fake_data.add(*artists)
    fake_data.play_counts["ann"] = [(artist, 5) for artist in artists]
    harness.crawl(chart=True)
    delete_artist(harness.catalogue, artists[1].mbid)
    harness.expire_checkpoints()
    for request in ({"chart": True}, {"users": ["listenbrainz:ann"], "depth": 1}):
        summary = harness.crawl(**request)
        assert (summary.complete, summary.created) == (True, 0)
    assert record_unknown_mbids(harness.catalogue, [artists[1].mbid], 10) == []
    assert harness.crawl(artists[1].name).created == 1


def test_crawl_skips_deleted_listener_unless_they_are_named(harness, fake_data):
    artist = fake_data.add(FakeArtist("Known"))
    fake_data.play_counts |= {"ann": [(artist, 5)], "zebedee": [(artist, 9)]}
    fake_data.following["ann"] = ["zebedee"]
    listeners = tagaura.open(harness.data_directory).listeners

    def crawl_user(name):
        harness.expire_checkpoints()
        harness.catalogue.db.execute("DELETE FROM crawled_listeners")
        harness.crawl(artist.mbid, users=[f"listenbrainz:{name}"], depth=1)
        return find_listener(harness.catalogue.db, "listenbrainz:zebedee")

    assert crawl_user("ann")
    listeners.delete("listenbrainz:zebedee", reindex=False)
    assert not crawl_user("ann")
    assert crawl_user("zebedee")
