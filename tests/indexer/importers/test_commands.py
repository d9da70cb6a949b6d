import gzip
import hashlib
import json
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from click.testing import CliRunner

from harness.factories import run_tagaura
from tagaura.cli.main import cli
from tagaura.errors import InvalidError, UnavailableError
from tagaura.indexer.importers import ParseOptions, download

from .conftest import HETREC, build_zip

TAGS = "artist,tag,count\nLow,slowcore,9\nCodeine,slowcore,5\nCodeine,rock,\nWire,punk,4\n"


def test_import_unmatched_name_matches_after_artist_is_added(harness):
    history = harness.write("user,artist,plays\nme,low,9\nme,Duster,4\n", "history.csv")
    result = run_tagaura(harness.data_path, "import", harness.write(TAGS, "tags.csv"), history)
    assert result.returncode == 0
    assert "in place of the starter catalogue" in result.stdout
    assert "tags.csv, line 4: The count is missing" in result.stderr
    assert result.stdout.rstrip().endswith("(1): Duster")

    extra_tags = harness.write("artist,tag,count\nDuster,slowcore,3\n")
    result = run_tagaura(harness.data_path, "import", extra_tags, history, "--json")
    outcome = json.loads(result.stdout)
    assert outcome["unmatched"] == [] and "starter" not in result.stderr
    assert [file["changed"] for file in outcome["files"]] == [True, False]


def test_import_unreadable_file_fails_and_imports_other_files(harness):
    broken = harness.write(TAGS + '"Cut of', "broken.csv")
    good = harness.write("artist,tag,count\nCan,krautrock,1\n")
    result = run_tagaura(harness.data_path, "import", broken, good, "--no-reindex")
    assert result.returncode == 1
    assert result.stderr.startswith("tagaura: broken.csv: The file is truncated")
    assert result.stderr.count("\n") == 1
    assert list(harness.get_tags()) == ["Can"]


def test_import_with_preview_stores_nothing(harness):
    history = harness.write("artist,plays\nBjork,2\nLow,4\nBjörk,3\nWire,x\nCan,1\n")
    preview = json.loads(
        run_tagaura(
            harness.data_path, "import", "--preview", "--json", "--limit", "2", history
        ).stdout
    )
    assert preview["artists"] == [
        {"id": None, "name": "Björk", "mbid": None, "plays": 5, "weight": 0},
        {"id": None, "name": "Low", "mbid": None, "plays": 4, "weight": 0},
    ]
    assert (preview["artists_total"], preview["problems"][0]["line"]) == (3, 5)

    result = run_tagaura(harness.data_path, "import", "--preview", "--json", harness.write(TAGS))
    assert (result.returncode, json.loads(result.stdout)["status"]) == (1, 400)
    assert not harness.data_path.exists()


@pytest.fixture
def download_server(harness, monkeypatch):
    """Serve the download on loopback, and yield the list of requested paths."""
    requested_paths = []

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            requested_paths.append(self.path)

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=harness.root)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setenv("TAGAURA_HETREC_URL", f"http://127.0.0.1:{server.server_port}/file")
        yield requested_paths
        server.shutdown()


def run_download(harness):
    return CliRunner().invoke(
        cli, ["download", "hetrec", "--no-reindex", "--data", str(harness.data_path)]
    )


def test_download_run_twice_prints_terms_and_fetches_once(harness, download_server, monkeypatch):
    archive = harness.write(build_zip(HETREC)).read_bytes()
    monkeypatch.setattr(download, "SHA256", hashlib.sha256(archive).hexdigest())
    for _ in range(2):
        result = run_download(harness)
        assert result.exit_code == 0 and "non-commercial" in result.stdout
    assert len(harness.list_artists()) == 2 and download_server == ["/file"]


def test_download_http_error_or_wrong_checksum_stores_nothing(harness, download_server):
    error = run_download(harness).exception
    assert isinstance(error, UnavailableError) and "404" in str(error)
    harness.write(build_zip(HETREC))
    assert "checksum" in str(run_download(harness).exception)
    assert harness.list_artists() == [] and not (harness.data_path / "downloads").exists()


def test_download_pinned_checksum_matches_published_archive(shared_data):
    archive = (shared_data / download.HETREC_FILE_NAME).read_bytes()
    assert hashlib.sha256(archive).hexdigest() == download.SHA256


def test_import_export_is_restored_atomically(harness):
    harness.write("user,artist,plays\nme,Low,2\n", "history")
    source_directory, export = harness.root / "elsewhere", harness.root / "export.jsonl.gz"
    files = [harness.write(TAGS), harness.root / "history"]
    run_tagaura(source_directory, "import", *files, "--no-reindex")
    assert run_tagaura(source_directory, "export", export).returncode == 0
    with pytest.raises(InvalidError, match="truncated"):
        harness.load(export.read_bytes()[:-20])
    assert harness.load(export.read_bytes()).new_artists == 3
    assert harness.get_plays() == {"Low": 2}
    utf16_export = gzip.decompress(export.read_bytes()).decode().encode("utf-16")
    assert not harness.load(utf16_export, parse_options=ParseOptions(encoding="utf-16")).changed
