"""How a refresh follows MusicBrainz's merges and removals, and the operator's deletions."""

import json
from itertools import count

import pytest

from harness.dump_data import make_mbid
from harness.dump_mirror import write_json_dump, write_statistics_dump
from harness.factories import store_artists
from tagaura.catalogue.artists import block_tag, delete_artist, find_artists
from tagaura.domain.artist_names import ArtistRef

OLD, NEW, NAMESAKE = map(make_mbid, (900, 901, 902))
DISCOGS_LINK = {"type": "discogs", "url": {"resource": "https://www.discogs.com/artist/7"}}


def build_artist(mbid, name, *tags, aliases=(), relations=()):
    return {"id": mbid, "name": name, "relations": list(relations)} | {
        "tags": [{"name": tag, "count": 2} for tag in tags],
        "aliases": [{"name": alias} for alias in aliases],
    }


def encode_dump(*artists):
    """Return the lines of `artists`, and of enough others that the size does not halve."""
    others = [build_artist(make_mbid(number), f"Act {number}", "pop") for number in range(30)]
    return "\n".join(map(json.dumps, [*artists, *others])).encode()


@pytest.fixture
def refresh(harness):
    """A function that publishes a newer dump of the given artists, and downloads it."""
    days = count(1)

    def publish_and_download(*artists):
        stamp = f"202612{next(days):02}-000003"
        write_json_dump(harness.mirror_root, stamp, "artist", encode_dump(*artists))
        return harness.download("musicbrainz")["musicbrainz"].summary

    return publish_and_download


def find_mbids(harness, text):
    return [artist.mbid for artist in find_artists(harness.catalogue, ArtistRef(text))]


@pytest.mark.parametrize(
    ("candidates", "expected"),
    [
        ([build_artist(NEW, "Ebb", "jazz", relations=[DISCOGS_LINK])], [NEW]),
        ([build_artist(NEW, "Ebb", "jazz", "folk", aliases=["Tide"])], [NEW]),
        ([build_artist(NEW, "Tide", "folk"), build_artist(NAMESAKE, "Tide", "punk")], [NEW]),
        ([build_artist(NEW, "Tide", "folk"), build_artist(NAMESAKE, "Tide", "folk")], []),
        ([build_artist(NAMESAKE, "Tide", "punk")], []),
        ([build_artist(NEW, "Ebb", "folk")], []),
    ],
)
def test_retired_mbid_resolves_only_to_a_clear_successor(harness, refresh, candidates, expected):
    refresh(build_artist(OLD, "Tide", "folk", relations=[DISCOGS_LINK]))
    assert ("1 merged" if expected else "1 removed") in refresh(*candidates)
    assert find_mbids(harness, OLD) == expected
    assert len(harness.read_state()[0]) == 30 + len(candidates)
    assert refresh(*candidates).count("0 of them new or changed, from") == 1


@pytest.mark.parametrize("record", [{"mbid": OLD}, {"mbid": OLD, "id": "mine:1"}])
def test_merge_keeps_id_records_and_blocked_tags(harness, refresh, record):
    refresh(build_artist(OLD, "Tide", "folk", "seen"), build_artist(NEW, "Ebb", "jazz"))
    store_artists(harness.data_path, [record | {"bio": "Mine."}])
    old_id = block_tag(harness.catalogue, OLD, "seen").id
    refresh(build_artist(NEW, "Ebb", "jazz", "folk", "seen", aliases=["Tide"]))
    artist = harness.get_artist(OLD)
    assert (artist.id, artist.name, artist.mbid, artist.bio) == (old_id, "Ebb", NEW, "Mine.")
    assert (artist.tags["folk"], artist.blocked_tags) == (2, ["seen"])
    store_artists(harness.data_path, [record | {"bio": "Edited."}])
    assert harness.get_artist(NEW).bio == "Edited."


@pytest.mark.parametrize("cause", ["record", "blocked tag", "crawl", "listeners", "invalid line"])
def test_missing_artist_stays_if_anything_else_refers_to_it(harness, refresh, cause):
    refresh(*[build_artist(OLD, "Tide", "folk")] * (cause != "crawl"))
    if cause == "record":
        store_artists(harness.data_path, [{"mbid": OLD, "bio": "Mine."}])
    elif cause == "blocked tag":
        block_tag(harness.catalogue, OLD, "folk")
    elif cause == "crawl":  # of an artist that is newer than the dump
        store_artists(harness.data_path, [{"mbid": OLD, "name": "Tide", "source": "musicbrainz"}])
    elif cause == "listeners":
        line = json.dumps({"data": [{"artist_mbid": OLD, "listen_count": 1}]})
        write_statistics_dump(harness.mirror_root, "20261201-000003", f"{line}\n".encode() * 5)
        harness.download("listenbrainz")
    refresh(*[{"id": OLD, "name": 7}] * (cause == "invalid line"))
    assert find_mbids(harness, OLD) == [OLD]


@pytest.mark.parametrize("mbids", [(OLD, NEW), (NEW, OLD)])
def test_album_tags_follow_an_mbid_that_a_crawl_redirected(harness, mbids):
    for day, mbid in enumerate(mbids, 1):
        record = {"name": "Tide", "mbid": mbid, "former_mbids": list(mbids[: day - 1])}
        store_artists(harness.data_path, [record])
        group = {"artist-credit": [{"artist": {"id": mbid}}], "tags": [{"name": "folk"}]}
        stamp = f"2026120{day}-000003"
        write_json_dump(harness.mirror_root, stamp, "release-group", json.dumps(group).encode())
        harness.download("albums")
        assert harness.get_artist("Tide").tags == {"folk": 1}


def test_dump_that_lacks_many_artists_removes_none(harness, refresh):
    refresh(*(build_artist(make_mbid(100 + number), "Gone", "pop") for number in range(11)))
    assert "too many to remove" in refresh()
    assert len(harness.read_state()[0]) == 41


def test_deleted_artist_returns_only_through_an_import(harness, refresh):
    refresh(build_artist(OLD, "Tide", "folk"))
    delete_artist(harness.catalogue, OLD)
    refresh(build_artist(OLD, "Tide", "folk"))
    assert find_mbids(harness, OLD) == []
    store_artists(harness.data_path, [{"mbid": OLD, "name": "Tide"}])
    refresh(build_artist(OLD, "Tide", "folk"))
    assert harness.get_artist(OLD).tags == {"folk": 2}


def test_import_after_download_is_joined_at_once(harness, refresh, tmp_path):
    refresh(build_artist(OLD, "Tide", "folk"))
    record = {"id": "hetrec:1", "name": "Tide", "tags": {"folk": 9}, "source": "hetrec"}
    (path := tmp_path / "artists.jsonl").write_text(json.dumps(record))
    assert "Joined 1 artists" in harness.run_command("import", path, "--no-reindex").output
    assert harness.get_artist("Tide").id == harness.get_artist(OLD).id == "hetrec:1"
