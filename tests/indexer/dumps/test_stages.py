"""What the three dump stages store, and what a refresh keeps."""

import json

import pytest

from harness.dump_data import MirrorArtist, make_mbid
from harness.dump_lines import LineWriter
from harness.dump_mirror import DEFAULT_STAMP, write_json_dump, write_statistics_dump
from harness.factories import store_artists
from tagaura.catalogue.artists import block_tag, merge_artists
from tagaura.catalogue.batch import open_batch
from tagaura.catalogue.play_counts import find_listener, read_listens
from tagaura.domain.artist import Link
from tagaura.domain.artist_names import ArtistRef
from tagaura.indexer.population import read_population
from tests.indexer.dumps.conftest import NEWER_STAMP

VARIOUS_ARTISTS = "89ad4ac3-39f7-470e-963a-56509c546377"
LOW, DUSTER, HOOD = (
    MirrorArtist(make_mbid(900 + index), name, tags)
    for index, (name, tags) in enumerate([("Low", {"slowcore": 4}), ("Duster", {}), ("Hood", {})])
)


def encode_statistics(*top_lists):
    entries = [[{"artist_mbid": m, "listen_count": n} for m, n in pairs] for pairs in top_lists]
    return "\n".join(json.dumps({"user_id": 7, "data": data}) for data in entries).encode()


def test_population_sums_repeated_mbids_and_drops_unmatched_names_and_placeholders(harness):
    top_lists = [(LOW.mbid, 9), (None, 8), (VARIOUS_ARTISTS, 7), (LOW.mbid, 2)], [(None, 1)]
    member = encode_statistics(*top_lists, [(HOOD.mbid, 3), (LOW.mbid, 1), ("nonsense", 1)])
    write_statistics_dump(harness.mirror_root, NEWER_STAMP, member)
    harness.download("listenbrainz")
    population = read_population(harness.settings.data_directory)
    plays = dict(zip(population.get_mbids(), population.plays.T.toarray().tolist(), strict=True))
    assert plays == {LOW.mbid: [11, 1], HOOD.mbid: [0, 3]}


def test_statistics_download_stops_after_first_member(harness):
    member = encode_statistics([(LOW.mbid, 1)])
    path = write_statistics_dump(harness.mirror_root, NEWER_STAMP, member, 60 << 20)
    assert harness.download("listenbrainz")["listenbrainz"].problem is None
    assert harness.mirror.sent_byte_count < path.stat().st_size / 2


@pytest.mark.parametrize("min_listeners", [2, 5])
def test_artists_are_kept_for_listeners_or_tags_but_not_for_private_plays(harness, min_listeners):
    with open_batch(harness.catalogue) as batch:
        for artist in harness.artists:
            batch.put_listens("ann", ArtistRef(artist.name, artist.mbid), 50, source="test")
    harness.download("listenbrainz", "musicbrainz", min_listeners=min_listeners)
    population = read_population(harness.settings.data_directory)
    counts = dict(zip(population.get_mbids(), population.listener_counts, strict=True))
    expected = {a.mbid for a in harness.artists if a.tags or counts.get(a.mbid, 0) >= min_listeners}
    assert {artist.mbid for artist in harness.read_state()[0]} == expected
    assert sum(bool(a.tags) for a in harness.artists) < len(expected) < len(harness.artists)


def test_artist_record_has_facts_ids_and_members(harness):
    line = LineWriter(0).encode_artist(LOW, [DUSTER], recording_count=200)
    write_json_dump(harness.mirror_root, NEWER_STAMP, "artist", line)
    harness.download("musicbrainz")
    artist = harness.get_artist("Low")
    assert (artist.type, artist.tags, artist.aliases) == ("Group", {"slowcore": 4}, [])
    assert artist.links == [Link("member", "Duster")]
    assert artist.external_ids.keys() == {"spotify", "discogs", "wikidata", "bandcamp"}
    assert artist.external_ids["wikidata"] == f"Q{int(LOW.mbid[:8], 16)}"


def test_albums_give_tags_first_year_and_collaborators_until_they_are_removed(harness):
    store_artists(harness.data_path, [{"name": a.name, "mbid": a.mbid} for a in (DUSTER, HOOD)])
    encode = LineWriter(0).encode_release_group
    lines = [
        encode([DUSTER], {"space rock": 9, "lo-fi": 1}, 2000),
        encode([DUSTER, LOW], {"space rock": 1}, 1998),
        encode([HOOD], {"post-rock": 1}, 2001),
    ]
    write_json_dump(harness.mirror_root, DEFAULT_STAMP, "release-group", b"".join(lines))
    harness.download("albums")
    artist = harness.get_artist("Duster")
    assert (artist.tags, artist.first_release) == ({"space rock": 2, "lo-fi": 1}, 1998)
    assert artist.links == [Link("collaborator", "Low")]
    assert len(harness.read_state()[0]) == 2
    write_json_dump(harness.mirror_root, NEWER_STAMP, "release-group", b"".join(lines[:2]))
    assert "1 of them changed" in harness.download("albums")["albums"].summary
    assert harness.get_artist("Hood").tags == {}


def test_stored_dump_lines_are_read(harness, shared_data):
    for entity in ("artist", "release-group"):
        member = (shared_data / f"dumps/musicbrainz-{entity}.jsonl").read_bytes()
        write_json_dump(harness.mirror_root, NEWER_STAMP, entity, member.rstrip())
    results = harness.download("musicbrainz", "albums")
    assert not any("invalid" in result.summary for result in results.values())
    artist = harness.get_artist("6af63208-4a2b-494f-a560-622a0c10d647")
    assert (artist.country, artist.type) == ("GB", "Group")
    assert artist.first_release <= 2002
    assert "indie rock" in artist.tags


def test_second_run_downloads_nothing_until_the_selection_changes(harness):
    harness.download()
    version = harness.catalogue.get_version()
    harness.mirror.archive_requests.clear()
    assert all("already imported" in result.summary for result in harness.download().values())
    assert (harness.mirror.archive_requests, harness.catalogue.get_version()) == ([], version)
    harness.download(min_listeners=1)
    requested_names = [name for name, _ in harness.mirror.archive_requests]
    assert requested_names == ["artist.tar.xz", "release-group.tar.xz"]
    assert harness.list_partial_files() == []


def test_refresh_keeps_merges_blocked_tags_and_listeners(harness):
    def publish_artists(stamp, low_tags):
        artists = [MirrorArtist(LOW.mbid, "Low", low_tags), *harness.artists[:20]]
        lines = map(LineWriter(0).encode_artist, artists)
        write_json_dump(harness.mirror_root, stamp, "artist", b"".join(lines))
        return harness.download("musicbrainz")["musicbrainz"].summary

    publish_artists(DEFAULT_STAMP, {"slowcore": 4, "mormon": 1})
    canonical, duplicate = harness.artists[:2]
    merge_artists(harness.catalogue, canonical.mbid, duplicate.mbid)
    block_tag(harness.catalogue, "Low", "mormon")
    with open_batch(harness.catalogue) as batch:
        batch.put_listens("ann", ArtistRef("Low"), 5, source="test")
    assert "1 of them new or changed" in publish_artists(NEWER_STAMP, {"slowcore": 9, "mormon": 2})
    assert harness.get_artist(duplicate.mbid).name == canonical.name
    low = harness.get_artist("Low")
    assert (low.tags["slowcore"], low.blocked_tags) == (9, ["mormon"])
    key = find_listener(harness.catalogue.db, "ann")
    assert [*read_listens(harness.catalogue.db, [key])[key].values()] == [5]


def test_artist_without_mbid_is_joined_and_keeps_its_id(harness):
    artist = harness.artists[0]
    record = {"id": "hetrec:1", "name": artist.name, "tags": artist.tags, "source": "hetrec"}
    store_artists(harness.data_path, [record])
    harness.download()
    assert harness.get_artist(artist.name).id == harness.get_artist(artist.mbid).id == "hetrec:1"
