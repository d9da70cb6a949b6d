import pytest

from harness.fakes.services import services  # noqa: F401
from tagaura.catalogue.artists import iter_artists, require_artist
from tagaura.catalogue.batch import open_batch
from tagaura.catalogue.database import Catalogue
from tagaura.catalogue.play_counts import find_listener, read_listens
from tagaura.core.data_directory import DataDirectory
from tagaura.domain.artist import to_record
from tagaura.indexer.crawlers import crawler
from tagaura.schemas.crawl import CrawlRequest


class CrawlHarness:
    """Runs crawls against the fake services in one data directory, and reads the catalogue."""

    def __init__(self, fake_services, data_directory):
        self.services, self.data_directory, self.overrides = fake_services, data_directory, {}
        self.catalogue = Catalogue(DataDirectory(data_directory))

    def crawl(self, *artists, depth=0, report=None, is_cancelled=None, **request):
        settings = self.services.build_settings(self.data_directory, **self.overrides)
        request = CrawlRequest(artists=list(artists), depth=depth, **request)
        return crawler.run_crawl(settings, request, report=report, is_cancelled=is_cancelled)

    def store_artists(self, *records):
        with open_batch(self.catalogue) as batch:
            for record in records:
                batch.put_artist(to_record(record))

    def get_artist(self, text):
        return require_artist(self.catalogue, text)

    def list_artists(self):
        return list(iter_artists(self.catalogue))

    def list_artist_names(self):
        return sorted(artist.name for artist in self.list_artists())

    def get_play_counts(self, listener):
        key = find_listener(self.catalogue.db, listener)
        return {
            ref.name: count for ref, count in read_listens(self.catalogue.db, [key])[key].items()
        }

    def expire_checkpoints(self):
        self.catalogue.db.execute("UPDATE crawl_steps SET at = 0")

    def read_stored_bytes(self):
        return b"".join(
            path.read_bytes() for path in self.data_directory.rglob("*") if path.is_file()
        )


@pytest.fixture
def indexing_harness(services, tmp_path):  # noqa: F811
    harness = CrawlHarness(services, tmp_path / "data")
    yield harness
    harness.catalogue.close()


@pytest.fixture
def harness(indexing_harness, monkeypatch):
    """A `CrawlHarness` that skips reindexing, for tests that check only the catalogue."""
    monkeypatch.setattr(crawler, "reindex", lambda *_, **__: None)
    return indexing_harness


@pytest.fixture
def fake_data(services):  # noqa: F811
    return services.data
