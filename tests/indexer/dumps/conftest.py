import shutil
from contextlib import closing

import pytest
from click.testing import CliRunner

from harness.dump_data import MirrorSize
from harness.dump_mirror import generate_mirror
from harness.fakes.wikimedia_bulk import WikimediaBulkServer
from harness.mirror_server import MirrorServer, run_in_thread
from tagaura.catalogue.artists import iter_artists, require_artist
from tagaura.catalogue.database import Catalogue
from tagaura.cli.main import cli
from tagaura.core.settings import Settings
from tagaura.indexer.dumps.download import run_download
from tagaura.indexer.population import read_population
from tagaura.schemas.download import DownloadRequest

SMALL_SIZE = MirrorSize(240, 400, 480, 260, cluster_count=4, mean_list_length=12)
DUMP_STAGE_NAMES = ("listenbrainz", "musicbrainz", "albums")
NEWER_STAMP = "20261101-000003"


class DownloadHarness:
    """Runs downloads into one data directory, from a private copy of the small mirror."""

    def __init__(self, root, artists, mirror, wikimedia):
        self.mirror_root, self.data_path = root / "mirror", root / "data"
        self.artists, self.mirror, self.wikimedia = artists, mirror, wikimedia
        mirror.write_settings(
            self.data_path,
            wikidata_query_url=f"{wikimedia.url}/sparql",
            wikipedia_url=f"{wikimedia.url}/api.php",
            contact="operator@example.org",
            wikimedia_rate=1000,
            http_backoff=0.001,
            http_retries=1,
            index_workers=1,
        )
        self.settings = Settings.load(self.data_path)
        self.catalogue = Catalogue(self.settings.data_directory)

    def download(self, *stages, report=None, is_cancelled=None, **options):
        """Run `stages` without a reindex, and return each one's result by name."""
        request = DownloadRequest(list(stages or DUMP_STAGE_NAMES), reindex=False, **options)
        summary = run_download(self.settings, request, report=report, is_cancelled=is_cancelled)
        return {result.stage: result for result in summary.stages}

    def run_command(self, *arguments, data_path=None):
        arguments = [*map(str, arguments), "--data", str(data_path or self.data_path)]
        return CliRunner().invoke(cli, arguments)

    def find_archive(self, pattern):
        return max(self.mirror_root.rglob(pattern))

    def get_artist(self, text):
        return require_artist(self.catalogue, text)

    def read_state(self, catalogue=None):
        """Return everything that a download stores, for comparison."""
        catalogue = catalogue or self.catalogue
        population = read_population(catalogue.data_directory)
        return list(iter_artists(catalogue)), population and population.fingerprint

    def list_partial_files(self):
        return list(self.settings.data_directory.downloads_directory.glob("*"))


@pytest.fixture(scope="session")
def small_mirror(tmp_path_factory):
    """The directory of a generated mirror, and its listened artists."""
    root = tmp_path_factory.mktemp("mirror")
    return root, generate_mirror(root, SMALL_SIZE)


@pytest.fixture
def harness(small_mirror, tmp_path):
    shutil.copytree(small_mirror[0], tmp_path / "mirror")
    with (
        run_in_thread(MirrorServer(tmp_path / "mirror")) as mirror,
        run_in_thread(WikimediaBulkServer()) as wikimedia,
    ):
        download_harness = DownloadHarness(tmp_path, small_mirror[1], mirror, wikimedia)
        with closing(download_harness.catalogue):
            yield download_harness
