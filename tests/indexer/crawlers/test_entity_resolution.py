"""Entity resolution: homonyms, merged MBIDs, special characters and unrelated articles."""

import pytest

from harness.fakes.data import FakeArtist, make_mbid
from harness.fakes.services import LASTFM_KEY, FakeResponse
from tagaura.catalogue.artists import block_tag
from tagaura.domain.tag_rules import TagRules

COUNTRY = {"country": 3, "country pop": 1}


@pytest.fixture
def lastfm_enabled(harness):
    harness.overrides = {"lastfm_key": LASTFM_KEY}


def test_crawl_homonyms_are_stored_separately(harness, fake_data):
    artists = [
        FakeArtist("MEG", {"j-pop": 2}, "Japanese singer"),
        FakeArtist("Meg", {"trip hop": 2}, "Italian"),
    ]
    fake_data.add(*artists)
    harness.crawl("MEG", "Meg")
    stored_artists = {(a.name, a.mbid, a.disambiguation) for a in harness.list_artists()}
    assert stored_artists == {
        (fake_artist.name, fake_artist.mbid, fake_artist.disambiguation) for fake_artist in artists
    }


def test_crawl_ambiguous_neighbour_is_resolved_by_seed_tags(harness, fake_data, lastfm_enabled):
    singer = FakeArtist("Cam", {}, "American country singer")
    seed = FakeArtist("Kacey", COUNTRY, lastfm_tags={"country": 100}, lastfm_similar=[singer])
    fake_data.add(FakeArtist("Cam", {"trip hop": 40}, "French DJ"), singer, seed)
    harness.crawl("Kacey", depth=1)
    assert harness.get_artist("Cam").mbid == singer.mbid


def test_crawl_homonyms_without_evidence_leave_mbid_empty(harness, fake_data, lastfm_enabled):
    fake_data.add(
        FakeArtist("Cam", {}, "singer", lastfm_tags={"country": 100}), FakeArtist("Cam", {}, "DJ")
    )
    summary = harness.crawl("Cam")
    assert (harness.get_artist("Cam").mbid, harness.get_artist("Cam").tags) == (
        None,
        {"country": 100},
    )
    assert all(fake_artist.mbid in summary.problems[0] for fake_artist in fake_data.artists)


def test_crawl_ambiguous_name_selects_artist_with_far_more_votes(harness, fake_data):
    obscure, famous = (
        FakeArtist("Nirvana", {"pop": 2}, "60s"),
        FakeArtist("Nirvana", {"grunge": 60}, "90s"),
    )
    fake_data.add(obscure, famous)
    harness.crawl(obscure.mbid)
    harness.crawl("nirvana")
    assert {artist.mbid for artist in harness.list_artists()} == {obscure.mbid, famous.mbid}


def test_crawl_homonym_does_not_overwrite_imported_artist(harness, fake_data):
    guitarist = FakeArtist("John Williams", {"classical guitar": 4}, "guitarist")
    composer = FakeArtist("John Williams", {"soundtrack": 9}, "composer")
    fake_data.add(guitarist, composer)
    harness.store_artists({"id": "hetrec:1", "name": "John Williams", "tags": {"soundtrack": 30}})

    harness.crawl(guitarist.mbid)
    assert harness.get_artist("hetrec:1").mbid is None
    harness.crawl(composer.mbid)
    assert harness.get_artist("hetrec:1").mbid == composer.mbid
    assert len(harness.list_artists()) == 2


def test_fill_only_hit_with_conflicting_tags_is_rejected(harness, fake_data):
    fake_data.add(
        FakeArtist("Aurora", {"black metal": 3, "doom": 2, "sludge": 1}),
        FakeArtist("Aurora Borealis"),
    )
    harness.store_artists({"name": "Aurora", "tags": {"art pop": 9, "folk": 5, "norwegian": 2}})
    assert harness.crawl(fill=True).unmatched == 1
    assert harness.get_artist("Aurora").mbid is None


def test_fill_non_descriptive_tags_are_ignored(harness, fake_data):
    fake_artist = fake_data.add(FakeArtist("Aurora", {"black metal": 3, "doom": 2, "sludge": 1}))
    harness.store_artists({"name": "Aurora", "tags": {"seen live": 9, "favorites": 5, "aurora": 2}})
    harness.crawl(fill=True)
    assert harness.get_artist("Aurora").mbid == fake_artist.mbid


def test_fill_duplicate_ids_suggests_merge(harness, fake_data):
    fake_artist = fake_data.add(FakeArtist("The Quarrymen", aliases=["Quarrymen"]))
    harness.store_artists(
        {"id": "a:1", "name": "The Quarrymen", "mbid": fake_artist.mbid},
        {"id": "a:2", "name": "Quarrymen"},
    )
    assert harness.crawl(fill=True).problems == [
        "These seem to be one artist: tagaura merge a:1 a:2"
    ]
    assert harness.get_artist("a:2").mbid is None


def test_fill_artist_imported_after_crawl_is_merged(harness, fake_data):
    fake_artist = fake_data.add(FakeArtist("Early Bird", title="Early Bird"))
    harness.crawl(fake_artist.mbid)
    harness.store_artists({"id": "hetrec:7", "name": "Early Bird"})
    harness.crawl(fill=True)
    assert [(a.id, a.mbid, a.bio) for a in harness.list_artists()] == [
        ("hetrec:7", fake_artist.mbid, fake_artist.bio)
    ]


def test_import_record_with_crawled_mbid_is_merged(harness, fake_data):
    fake_artist = fake_data.add(FakeArtist("Early Bird", title="Early Bird"))
    harness.crawl(fake_artist.mbid)
    harness.store_artists({"id": "mine:1", "name": "Early Bird", "mbid": fake_artist.mbid})
    assert [(a.id, a.bio) for a in harness.list_artists()] == [("mine:1", fake_artist.bio)]


@pytest.mark.parametrize("stored_count", [0, 1, 2])
def test_crawl_merged_mbid_resolves_to_one_artist(harness, fake_data, services, stored_count):
    old = make_mbid("before the merge")
    fake_artist = fake_data.add(FakeArtist("Merged", title="Merged", former_mbids=[old]))
    records = [
        {"id": "a:old", "name": "Mergd", "mbid": old},
        {"id": "a:new", "name": "Merged", "mbid": fake_artist.mbid},
    ]
    harness.store_artists(*records[:stored_count])

    assert harness.crawl(old).complete

    (artist,) = harness.list_artists()
    assert artist == harness.get_artist(old) == harness.get_artist(fake_artist.mbid)
    assert (artist.bio, artist.listeners) == (fake_artist.bio, {"listenbrainz": 100})
    assert not any(harness.crawl(old, fake_artist.mbid).requests.values())


def test_crawl_unknown_mbid_in_history_falls_back_to_name(harness, fake_data):
    fake_artist = fake_data.add(FakeArtist("Mistagged"))
    fake_data.play_counts["me"] = [(FakeArtist("Mistagged", mbid=make_mbid("wrong")), 3)]
    harness.crawl(users=["listenbrainz:me"])
    assert harness.get_artist("Mistagged").mbid == fake_artist.mbid


def test_crawl_name_with_trailing_the_finds_artist(harness, fake_data):
    fake_artist = fake_data.add(FakeArtist("The Notorious B.I.G."))
    harness.crawl("Notorious B.I.G., The")
    assert harness.get_artist(fake_artist.mbid).name == fake_artist.name


def test_crawl_placeholder_artists_are_not_stored(harness, fake_data):
    various = FakeArtist("Various Artists", mbid="89ad4ac3-39f7-470e-963a-56509c546377")
    fake_data.add(various, FakeArtist("[unknown]"), FakeArtist("Real"))
    harness.crawl(various.mbid, fake_data.artists[1].mbid, chart=True)
    assert harness.list_artist_names() == ["Real"]


@pytest.mark.parametrize(
    "name", ["Florence + the Machine", "+44", "+/-", "AC/DC", "!!!", 'The "5" Royales \\ OR *']
)
def test_crawl_name_with_special_characters_is_found_by_every_service(
    harness, fake_data, lastfm_enabled, name
):
    fake_artist = fake_data.add(
        FakeArtist(name, title=name, lastfm_tags={"rock": 100, "right": 50})
    )
    fake_data.add(FakeArtist("Junk", lastfm_name=name.replace("+", " "), lastfm_tags={"junk": 100}))
    harness.crawl(name)
    artist = harness.get_artist(fake_artist.mbid)
    assert (artist.name, artist.bio, set(artist.tags)) == (name, fake_artist.bio, {"rock", "right"})


def test_lastfm_typographic_punctuation_is_sent_as_ascii(
    harness, fake_data, services, lastfm_enabled
):
    fake_data.add(
        FakeArtist("Destiny’s Child", lastfm_name="Destiny's Child", lastfm_tags={"rnb": 100})
    )
    harness.crawl("Destiny's Child")
    assert "rnb" in harness.get_artist("Destiny’s Child").tags
    assert {request.query["artist"] for request in services.get_requests("lastfm")} == {
        "Destiny's Child"
    }


@pytest.mark.parametrize(
    "by_mbid",
    [
        {"error": 6, "message": "not found"},
        {"artist": {"name": "[unknown]", "stats": {"listeners": "9"}}},
        {"artist": {"name": "Somebody Else", "stats": {"listeners": "9"}}},
    ],
)
def test_lastfm_wrong_page_for_mbid_is_ignored(
    harness, fake_data, services, lastfm_enabled, by_mbid
):
    fake_data.add(FakeArtist("Named", lastfm_tags={"rock": 100, "surf": 9}), FakeArtist("Pageless"))
    services.hooks.append(
        lambda request: FakeResponse(by_mbid) if "mbid" in request.query else None
    )
    assert harness.crawl("Named", "Pageless").complete
    assert "surf" in harness.get_artist("Named").tags
    assert "lastfm" not in harness.get_artist("Pageless").sources


def test_lastfm_different_spelling_is_requested_by_mbid(harness, fake_data, lastfm_enabled):
    fake_data.add(
        FakeArtist("椎名林檎", aliases=["Ringo"], lastfm_name="Ringo", lastfm_tags={"j-pop": 100})
    )
    harness.crawl("椎名林檎")
    assert "j-pop" in harness.get_artist("椎名林檎").tags


def test_lastfm_page_of_homonym_is_not_stored(harness, fake_data, lastfm_enabled):
    obscure = FakeArtist("Nirvana", {"baroque pop": 2}, "60s")
    fake_data.add(
        FakeArtist("Nirvana", {"grunge": 60}, "90s", lastfm_tags={"grunge": 100}), obscure
    )
    harness.crawl(obscure.mbid)
    assert "lastfm" not in harness.get_artist(obscure.mbid).sources


def test_crawl_guest_credit_resolves_to_main_artist(harness, fake_data, lastfm_enabled):
    credit = FakeArtist("Main feat. Guest", lastfm_tags={"pop": 100})
    fake_data.add(FakeArtist("Main"), FakeArtist("Duo feat. Friend"))
    fake_data.play_counts["me"] = [(credit, 5), (fake_data.artists[1], 2)]
    harness.crawl(users=["lastfm:me"])
    assert harness.list_artist_names() == ["Duo feat. Friend", "Main"]


def test_crawl_single_source_tag_weighs_less_and_stays_blocked(harness, fake_data, lastfm_enabled):
    fake_data.add(FakeArtist("Teen Idol", {"pop": 12}, lastfm_tags={"black metal": 100, "pop": 70}))
    harness.crawl("Teen Idol")
    tags = harness.get_artist("Teen Idol").tags
    assert tags["pop"] > tags["black metal"]

    block_tag(harness.catalogue, "Teen Idol", "black metal")
    harness.expire_checkpoints()
    harness.crawl(refresh=True)
    artist = harness.get_artist("Teen Idol")
    aura = TagRules.load().build_aura(artist.tags, name=artist.name, blocked=artist.blocked_tags)
    assert [tag.label for tag in aura] == ["pop"]


@pytest.mark.parametrize(
    ("is_linked", "item_has_mbid"), [(True, True), (False, True), (False, False)]
)
def test_biography_name_of_common_noun_selects_band_article(
    harness, fake_data, services, is_linked, item_has_mbid
):
    fake_data.non_musician_titles.add("Tool")
    fake_artist = FakeArtist(
        "Tool", {"metal": 5}, title="Tool (band)", is_linked=is_linked, item_has_mbid=item_has_mbid
    )
    fake_data.add(fake_artist)
    harness.crawl("Tool")
    assert harness.get_artist("Tool").bio == fake_artist.bio
    assert not any("list" in request.query for request in services.get_requests("wikipedia"))


def test_biography_unverified_article_is_not_stored(harness, fake_data):
    fake_data.non_musician_titles.add("Cold")
    fake_data.disambiguations.add("Mercury")
    fake_data.redirects["Drummer"] = "Big Band"
    seed_artists = [
        FakeArtist("Cold"),
        FakeArtist("Mercury"),
        FakeArtist("Twin", {"jazz": 1}),
        FakeArtist("Echo", {"jazz": 1}),
    ]
    seed_artists += [FakeArtist("Drummer", title="Drummer")]
    fake_data.add(
        *seed_artists,
        FakeArtist("Big Band", title="Big Band"),
        FakeArtist("Twin", {"jazz": 1}, "has its own MBID", title="Twin (band)"),
        FakeArtist("Echo", {"punk": 1}, "other music", title="Echo (band)", item_has_mbid=False),
    )
    assert harness.crawl(*(fake_artist.mbid for fake_artist in seed_artists)).complete
    assert [(artist.wikipedia, artist.bio) for artist in harness.list_artists()] == [
        (None, None)
    ] * 5
