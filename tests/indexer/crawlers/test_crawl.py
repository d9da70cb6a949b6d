"""End-to-end crawls: seeds, depth, limits and users."""

import pytest

import tagaura
from harness.fakes.data import FakeArtist, generate_fake_artists
from harness.fakes.services import LASTFM_KEY, SERVICES
from tagaura.catalogue.batch import open_batch
from tagaura.domain.artist import Link
from tagaura.domain.artist_names import ArtistRef
from tagaura.domain.attribution import build_attributions
from tagaura.errors import ConflictError, InvalidError, NotFoundError
from tagaura.music_library.repository import store_library

EVERY_SERVICE = {
    "lastfm_key": LASTFM_KEY,
    "crawl_services": ["wikidata", "wikipedia", "dbpedia", "listenbrainz", "lastfm"],
}


def test_crawl_one_name_stores_data_from_every_service(harness, fake_data, services):
    singer = fake_data.add(FakeArtist("Ada Vale"))
    fake_artist = FakeArtist(
        "Slow Harbour",
        {"shoegaze": 6, "dream pop": 2},
        title="Slow Harbour (band)",
        aliases=["Harbour"],
        members=[singer],
        lastfm_tags={"shoegaze": 100, "ambient": 40},
    )
    fake_data.add(fake_artist)
    fake_data.play_counts["fan"] = [(fake_artist, 70)]
    harness.overrides = EVERY_SERVICE

    summary = harness.crawl("slow harbour")

    assert (summary.complete, summary.artists, summary.created) == (True, 1, 1)
    assert sum(summary.requests.values()) == len(services.requests)
    artist = harness.get_artist(fake_artist.mbid)
    assert (artist.name, artist.aliases, artist.begin) == ("Slow Harbour", ["Harbour"], 1989)
    assert (artist.wikipedia, artist.bio) == ("Slow Harbour (band)", fake_artist.bio)
    assert artist.listeners == {"listenbrainz": 100, "lastfm": 100_000}
    assert sorted(artist.tags, key=artist.tags.get) == ["dream pop", "ambient", "shoegaze"]
    assert set(artist.links) == {
        Link("member", "Ada Vale"),
        Link("origin", "Leeds"),
        Link("genre", "Shoegaze"),
        Link("genre", "Dream pop"),
        Link("genre", "Slowcore"),  # labelled only under `mul`; the unlabelled Q2 is left out
        Link("label", "Slow Records"),
        Link("label", "Old Label"),
        Link("category", "English rock groups"),
        Link("category", "Quartets"),
    }
    assert harness.get_play_counts("listenbrainz:fan") == {"Slow Harbour": 70}
    assert {credit.source for credit in build_attributions(artist)} == set(SERVICES) - {"labs"}


def test_crawl_tags_repeated_by_listenbrainz_count_once(harness, fake_data):
    artists = generate_fake_artists(30)
    fake_data.add(*artists)
    harness.crawl(*(artist.mbid for artist in artists))
    assert all(harness.get_artist(artist.mbid).tags == artist.tags for artist in artists)


def test_crawl_depth_follows_members_associated_acts_and_similar_artists(harness, fake_data):
    far = FakeArtist("Far")
    near = [
        FakeArtist("Member"),
        FakeArtist("Spinoff"),
        FakeArtist("Alike", similar=[far]),
        FakeArtist("Scrobbled"),
    ]
    seed = FakeArtist("Seed", title="Seed", lastfm_tags={"rock": 100})
    seed.members, seed.spinoffs, seed.similar, seed.lastfm_similar = ([artist] for artist in near)
    fake_data.add(seed, far, *near)
    harness.overrides = {"lastfm_key": LASTFM_KEY}

    harness.crawl("Seed", depth=1)
    assert harness.list_artist_names() == ["Alike", "Member", "Scrobbled", "Seed", "Spinoff"]
    # The services' lists find artists; they are not stored as evidence of similarity.
    assert not {"Alike", "Scrobbled"} & {link.target for link in harness.get_artist("Seed").links}

    assert harness.crawl("Seed", depth=2).created == 1
    assert "Far" in harness.list_artist_names()


def test_crawl_same_limit_adds_nothing_and_larger_limit_continues(harness, fake_data, services):
    fake_data.add(*generate_fake_artists(60))
    assert harness.crawl("Band 0000", depth=5, limit=20).artists == 20
    request_count = len(services.requests)

    second_summary = harness.crawl("Band 0000", depth=5, limit=20)
    assert (second_summary.artists, second_summary.created) == (20, 0)
    # Similar artists are not requested once the limit is reached, and that moment depends on
    # timing.
    assert {request.service for request in services.requests[request_count:]} <= {"labs"}
    labs_queries = [str(request.query) for request in services.get_requests("labs")]
    assert len(set(labs_queries)) == len(labs_queries)

    assert harness.crawl("Band 0000", depth=5, limit=30).created == 10
    assert len({request.path for request in services.get_requests("musicbrainz")}) == len(
        services.get_requests("musicbrainz")
    )


@pytest.mark.parametrize("key", ["", LASTFM_KEY])
def test_crawl_tag_and_chart_work_with_and_without_lastfm_key(harness, fake_data, services, key):
    artists = generate_fake_artists(24)
    fake_data.add(*artists)
    fake_data.lastfm_page_size = 4
    harness.overrides = {"lastfm_key": key}

    harness.crawl(chart=True, limit=6)
    assert harness.list_artist_names() == [artist.name for artist in artists[:6]]

    harness.crawl(tags=["dub"])
    expected_names = {artist.name for artist in artists if "dub" in artist.tags} | {
        artist.name for artist in artists[:6]
    }
    assert set(harness.list_artist_names()) == expected_names
    assert all(artist.mbid for artist in harness.list_artists())
    assert bool(services.get_requests("lastfm")) == bool(key)


@pytest.mark.parametrize("service", ["listenbrainz", "lastfm"])
def test_crawl_user_stores_user_and_friends_as_listeners(harness, fake_data, services, service):
    artists = generate_fake_artists(8)
    fake_data.add(*artists)
    fake_data.lastfm_page_size = 2
    fake_data.play_counts = {
        "jo b./x": [(artist, 9) for artist in artists[:5]],
        "pal": [(artists[7], 3)],
        "shy": [],
    }
    fake_data.following["jo b./x"], fake_data.private_users = ["pal", "shy"], {"shy"}
    harness.overrides = {"lastfm_key": LASTFM_KEY}

    assert harness.crawl(users=[f"{service}:jo b./x"], depth=1).complete

    assert harness.get_play_counts(f"{service}:jo b./x") == {
        artist.name: 9 for artist in artists[:5]
    }
    assert harness.get_play_counts(f"{service}:pal") == {"Band 0007": 3}
    assert harness.catalogue.db.execute("SELECT count(*) FROM friends").fetchone() == (2,)
    assert not any(text in harness.read_stored_bytes() for text in (b"Real Name", b"Narnia"))
    assert "user.getTopTags" not in {
        request.query["method"] for request in services.get_requests("lastfm")
    }
    assert harness.crawl(users=[f"{service}:jo b./x"], depth=1).requests_per_artist == 0


def test_delete_listener_crawled_user_leaves_no_stored_data(harness, fake_data):
    fake_data.play_counts["zebedee"] = [
        (fake_data.add(FakeArtist("Known")), 9),
        (FakeArtist("My Own Demo Tape"), 4),
    ]
    harness.crawl(users=["listenbrainz:zebedee"], depth=1)
    tagaura.open(harness.data_directory).listeners.delete("listenbrainz:zebedee", reindex=False)
    assert not any(text in harness.read_stored_bytes() for text in (b"zebedee", b"Demo Tape"))
    assert not harness.catalogue.db.execute("SELECT * FROM crawled_listeners").fetchall()


def test_crawl_listener_looks_up_most_played_first(harness, fake_data, services):
    artists = generate_fake_artists(40)
    fake_data.add(*artists)
    with open_batch(harness.catalogue) as batch:
        for plays, artist in enumerate(artists[:20], 1):
            batch.put_listens("me", ArtistRef(artist.name, artist.mbid), plays, source="file")

    harness.crawl(listeners=["me"], limit=5)

    looked_up = [
        request.path.rpartition("/")[2] for request in services.get_requests("musicbrainz")
    ]
    assert looked_up == [artist.mbid for artist in artists[19:14:-1]]


def test_crawl_history_longer_than_limit_includes_neighbours(harness, fake_data):
    neighbours = [fake_data.add(FakeArtist(name)) for name in ("Discovery", "Other Discovery")]
    favourite = fake_data.add(FakeArtist("Favourite", similar=neighbours))
    fake_data.play_counts["me"] = [
        (favourite, 500),
        *((fake_data.add(artist), 2) for artist in generate_fake_artists(10)),
    ]
    harness.crawl(users=["listenbrainz:me"], depth=1, limit=6)
    assert {"Favourite", "Discovery"} < set(harness.list_artist_names())


def test_crawl_library_stores_mbids_and_neighbours(harness, fake_data):
    unowned, untagged = FakeArtist("Unowned"), FakeArtist("Untagged")
    tagged = fake_data.add(FakeArtist("Tagged", similar=[unowned]), untagged, unowned)
    refs = [ArtistRef("Tagged", tagged.mbid), ArtistRef("Untagged")]
    store_library(harness.catalogue, "subsonic", refs)
    harness.crawl(library=True, depth=1)
    assert {artist.mbid for artist in harness.list_artists()} == {
        artist.mbid for artist in fake_data.artists
    }


def test_crawl_hundred_artists_batches_requests(harness, fake_data):
    fake_data.add(*generate_fake_artists(100))
    summary = harness.crawl(chart=True, limit=100)
    assert summary.artists == 100
    assert summary.requests["MusicBrainz"] == 100
    assert summary.requests_per_artist < 3.6  # a lookup, an article and top listeners, plus batches


def test_crawl_in_progress_publishes_partial_index(indexing_harness, fake_data, services):
    harness, artists, progress_snapshots = indexing_harness, generate_fake_artists(12), []
    fake_data.add(*artists)
    harness.overrides = {"crawl_reindex_seconds": 0}
    services.hooks.append(
        lambda request: None if not request.path.endswith(artists[-1].mbid) else wait_for_index()
    )

    def wait_for_index():
        services.release_event.wait(100)

    def report(stage, done, total):
        if not progress_snapshots and harness.catalogue.data_directory.get_live_generation_path():
            progress_snapshots.append((done, total))
            services.release_event.set()

    harness.overrides["http_timeout"] = 100
    assert harness.crawl(*(artist.mbid for artist in artists), report=report).complete
    assert progress_snapshots[0][0] < progress_snapshots[0][1] == 12
    results = tagaura.open(harness.data_directory).similar("Band 0000").results
    assert results and all(result.mbid for result in results)


def test_crawl_cancelled_keeps_finished_artists(harness, fake_data):
    fake_data.add(*generate_fake_artists(80))
    done = [0]
    summary = harness.crawl(
        chart=True, report=lambda _, n, total: done.append(n), is_cancelled=lambda: done[-1] > 0
    )
    assert not summary.complete
    assert 0 < summary.artists < 80
    assert harness.crawl(chart=True).artists == 80


@pytest.mark.parametrize(
    ("overrides", "request_options", "error", "message_pattern"),
    [
        ({"contact": " "}, {"chart": True}, InvalidError, "TAGAURA_CONTACT"),
        ({}, {}, InvalidError, "needs an artist"),
        ({}, {"chart": True, "limit": 0}, InvalidError, "limit"),
        ({}, {"tags": [" "]}, InvalidError, "tags"),
        ({}, {"users": ["someone"]}, InvalidError, "listenbrainz:NAME"),
        ({}, {"users": ["lastfm:someone"]}, InvalidError, "lastfm_key"),
        ({}, {"library": True}, InvalidError, "library refresh"),
        ({}, {"listeners": ["nobody"]}, NotFoundError, "nobody"),
        ({"crawl_services": ["spotify"]}, {"chart": True}, InvalidError, "crawl_services"),
        ({"labs_url": "nowhere"}, {"chart": True}, InvalidError, "labs_url"),
        ({"listenbrainz_token": "a\nb"}, {"chart": True}, InvalidError, "token"),
    ],
)
def test_crawl_invalid_request_or_settings_sends_nothing(
    harness, services, overrides, request_options, error, message_pattern
):
    harness.overrides = overrides
    with pytest.raises(error, match=message_pattern):
        harness.crawl(**request_options)
    assert not services.requests


def test_crawl_concurrent_second_crawl_raises_conflict(harness, fake_data):
    fake_data.add(FakeArtist("Alone"))
    refusals = []

    def report(*_):
        with pytest.raises(ConflictError) as refusal:
            harness.crawl("Alone")
        refusals.append(refusal)

    assert harness.crawl("Alone", report=report).complete
    assert refusals
