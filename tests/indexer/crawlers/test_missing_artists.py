"""Crawls that complete a downloaded catalogue: `--missing`, `--fill` and `--refresh`."""

import pytest
from scipy import sparse

from harness.factories import build_catalogue
from harness.fakes.data import FakeArtist
from tagaura.catalogue.batch import open_batch
from tagaura.catalogue.dump_imports import DumpImport, write_dump_import
from tagaura.domain.artist_names import ArtistRef
from tagaura.errors import InvalidError
from tagaura.indexer.population import write_population
from tagaura.music_library.repository import store_library


def test_crawl_missing_fetches_only_the_names_that_the_index_lacks(harness, fake_data):
    fake_data.add(*map(FakeArtist, ("Known Band", "Other Name", "Played Band", "Owned Band")))
    record = {"name": "Known Band", "aliases": ["Other Name"], "tags": {"dub": 1}}
    build_catalogue(harness.data_directory, [record])
    with open_batch(harness.catalogue) as batch:
        for name in ("Known Band", "Other Name", "Played Band"):
            batch.put_listens("me", ArtistRef(name), 3, source="file")
    store_library(harness.catalogue, "subsonic", map(ArtistRef, ("Known Band", "Owned Band")))
    assert harness.crawl(listeners=["me"], library=True, missing=True).artists == 2
    assert harness.list_artist_names() == ["Known Band", "Owned Band", "Played Band"]
    assert harness.get_artist("Known Band").mbid is None


def store_history(harness, artists):
    with open_batch(harness.catalogue) as batch:
        for plays, artist in enumerate(artists, 1):
            batch.put_listens("me", ArtistRef(artist.name), plays, source="file")


def test_crawl_history_stores_seeds_and_neighbours_alike(harness, fake_data):
    artists = [FakeArtist(f"Band {n}") for n in range(24)]
    fake_data.add(*artists)
    for seed, neighbour in zip(artists[:12], artists[12:], strict=True):
        seed.similar = [neighbour]
    store_history(harness, artists[:12])
    assert harness.crawl(listeners=["me"], missing=True, depth=1).created == 24
    stored = harness.list_artists()  # in row order
    seed_names = {artist.name for artist in artists[:12]}
    assert 3 <= sum(artist.name in seed_names for artist in stored[:12]) <= 9
    assert len({(repr(sorted(artist.sources.items())), artist.id[:6]) for artist in stored}) == 1
    assert harness.crawl(listeners=["me"], depth=1).created == 0


def test_crawl_history_with_stored_neighbours_adds_others_by_tag_or_omits(harness, fake_data):
    stored_artist = fake_data.add(FakeArtist("Known Band"))
    harness.store_artists({"name": stored_artist.name, "mbid": stored_artist.mbid})
    seeds = [FakeArtist(f"Played {n}", {"dub": 3}, similar=[stored_artist]) for n in range(3)]
    fake_data.add(*seeds, *(FakeArtist(f"Other {n}", {"dub": 3}) for n in range(2)))
    store_history(harness, seeds)
    summary = harness.crawl(listeners=["me"], missing=True, depth=1)
    expected = ["Known Band", "Other 0", "Other 1", "Played 1", "Played 2"]
    assert harness.list_artist_names() == expected
    assert summary.problems[0].startswith("1 of the history's artists were not added")


def test_crawl_missing_without_history_or_library_is_refused(harness):
    with pytest.raises(InvalidError, match="needs a listener"):
        harness.crawl("Low", missing=True)


def test_downloaded_artists_are_filled_most_listened_first_and_not_refreshed(harness, fake_data):
    artists = [fake_data.add(FakeArtist(name)) for name in ("Few Listeners", "Many Listeners")]
    harness.store_artists(
        *({"name": a.name, "mbid": a.mbid, "source": "musicbrainz"} for a in artists)
    )
    write_dump_import(harness.catalogue, "musicbrainz", DumpImport("20261015-000003", 1))
    plays = sparse.csr_array([[1, 1], [0, 1]])
    write_population(harness.catalogue.data_directory, [a.mbid for a in artists], plays)
    assert harness.crawl(refresh=True).artists == 0
    harness.crawl(fill=True, limit=1)
    (request,) = harness.services.get_requests("musicbrainz")
    assert request.path.endswith(artists[1].mbid)
    harness.expire_checkpoints()
    assert harness.crawl(refresh=True).artists == 1
