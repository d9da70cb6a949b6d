"""The developers' pages run as they are written."""

import re
from pathlib import Path

import msgspec

from harness.factories import AUTH_HEADERS, build_catalogue, store_artists
from tagaura.indexer.starter import read_starter_records
from tests.service.conftest import create_http_client

DOCS = Path(__file__).parents[2] / "docs"


def extract_blocks(page, language):
    text = (DOCS / page).read_text("utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def test_tutorial_prints_the_documented_output(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    namespace, outputs = {}, []
    for code in extract_blocks("tutorial.md", "python"):
        exec(code, namespace)
        outputs.append(capsys.readouterr().out)
    assert outputs == extract_blocks("tutorial.md", "text") != []


def test_python_page_example_prints_three_results(starter_client, monkeypatch, capsys):
    monkeypatch.setenv("TAGAURA_DATA", str(starter_client.settings.data_directory.root))
    exec(*extract_blocks("python.md", "python"), {})
    assert len(capsys.readouterr().out.splitlines()) == 3


def test_every_request_of_the_migration_page_gives_results(tmp_path):
    text = (DOCS / "migrating.md").read_text("utf-8")
    write, *queries = re.findall(r"`(GET|POST) (/.*?)(?: ([\[{].*?))?`", text)
    store_artists(tmp_path, msgspec.to_builtins(read_starter_records()))
    http_client = create_http_client(tmp_path, auto_reindex=False)
    assert http_client.post(write[1], data=write[2], headers=AUTH_HEADERS).json["created"] == 0
    build_catalogue(tmp_path)
    assert len(queries) == text.count("| `GET ") + text.count("| `POST ")
    for method, path, body in queries:
        response = http_client.open(path, method=method, data=body)
        assert response.status_code == 200, (path, response.json)
        items = next(
            response.json[key] for key in ("results", "aura", "top_artists") if key in response.json
        )
        assert items and all(item and "status" not in item for item in items), path
