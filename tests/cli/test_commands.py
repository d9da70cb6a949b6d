import json
import subprocess
import sys

import msgspec
import pytest
import requests
from click.testing import CliRunner

from harness.factories import build_catalogue, run_server, run_tagaura
from tagaura.cli.main import cli


def run_cli(tagaura, *arguments):
    result = CliRunner().invoke(
        cli, [*arguments, "--data", str(tagaura.settings.data_directory.root)]
    )
    assert result.exit_code == 0, result.exception
    return result


@pytest.fixture(scope="module")
def url(starter_client):
    with run_server(starter_client.settings.data_directory.root) as url:
        yield url


STEERED = {"artists": ["Britney Spears"], "tags": [{"tag": "indie pop", "weight": 2}]}
STEERING = ["--like", "Britney Spears", "--more", "indie pop=2"]


@pytest.mark.parametrize(
    ("arguments", "name", "options"),
    [
        (
            ["similar", "AC/DC", "--never", "blues"],
            "similar",
            {"artist": "AC/DC", "never": "blues"},
        ),
        (["steer", *STEERING], "steer", STEERED),
        (["why-not", "Robyn", *STEERING], "why-not", {"target": "Robyn", **STEERED}),
        (["compare", "Blur", "Oasis"], "compare", {"a": "Blur", "b": "Oasis"}),
        (["search", "sigur"], "search", {"q": "sigur"}),
        (["search", "Bristol", "--bio"], "search", {"q": "Bristol", "field": "bio"}),
        (["artist", "!!!"], "artist", {"artist": "!!!"}),
        (["tag", "trip-hop"], "tag", {"tag": "trip-hop"}),
        (["tags", "punk"], "tags", {"q": "punk"}),
    ],
)
def test_query_by_python_cli_and_http_gives_same_response(
    starter_client, url, arguments, name, options
):
    address = f"{url}/api/v1/{name}"
    is_post = name in ("steer", "why-not")
    response = requests.post(address, json=options) if is_post else requests.get(address, options)
    assert response.status_code == 200
    assert json.loads(run_cli(starter_client, *arguments, "--json").stdout) == response.json()
    python_response = getattr(starter_client, name.replace("-", "_"))(**options)
    assert json.loads(msgspec.json.encode(python_response)) == response.json()
    table_output = run_cli(starter_client, *arguments)
    assert len(table_output.stdout.splitlines()) > 1
    assert "model-labelled" in table_output.stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["similar", "Radiohaed"], "Did you mean 'Radiohead'"),
        (["similar", "Radiohead", "--limit", "x"], "'x' is not a valid integer"),
        (["simlar"], "No such command"),
    ],
)
def test_cli_failure_prints_one_line(starter_client, arguments, cause):
    result = run_tagaura(starter_client.settings.data_directory.root, *arguments)
    assert result.returncode and not result.stdout
    (line,) = result.stderr.splitlines()
    assert cause in line


def test_cli_help_imports_no_heavy_modules():
    code = (
        "import sys; from tagaura.cli.main import cli; cli(['--help'], standalone_mode=False); "
        "print({'numba', 'numpy', 'whoosh', 'flask', 'pydantic'} & set(sys.modules))"
    )
    result = subprocess.run([sys.executable, "-P", "-c", code], capture_output=True, text=True)
    assert "similar" in result.stdout
    assert result.stdout.splitlines()[-1] == "set()"


def test_merge_duplicates_from_status_clears_them(tmp_path):
    tags = {"tags": {"indie": 1}}
    client = build_catalogue(
        tmp_path, [{"id": "a", "name": "Ark", **tags}, {"id": "b", "name": "The Ark"}]
    )
    assert "tagaura merge a b" in run_cli(client, "status").stdout
    run_cli(client, "merge", "a", "b")
    assert client.artist("b").id == "a"
    assert json.loads(run_cli(client, "status", "--json").stdout)["duplicates"] == []


def test_cli_control_characters_in_name_are_replaced(tmp_path):
    records = [{"name": name, "tags": {"folk": 1}} for name in ("Ann", "\x1b[2J[bold]Bo")]
    output = run_cli(build_catalogue(tmp_path, [*records, {"name": "Cy"}]), "similar", "Ann").stdout
    assert "\x1b" not in output
    assert "[bold]Bo" in output


@pytest.mark.parametrize("options", [{}, {"model": "paper"}, {"never": "rock", "fields": "links"}])
def test_similar_all_matches_single_queries(starter_client, tmp_path, options):
    flags = [part for name, value in options.items() for part in (f"--{name}", value)]
    run_cli(starter_client, "similar", "--all", "--output", str(tmp_path / "all.jsonl"), *flags)
    lines = [json.loads(line) for line in (tmp_path / "all.jsonl").read_bytes().splitlines()]
    assert len(lines) == starter_client.get_snapshot().manifest.artists
    for line in lines[::7]:
        expected = starter_client.similar(line["id"], **options).results
        assert line["results"] == [{"id": r.id, "name": r.name, "score": r.score} for r in expected]


@pytest.mark.parametrize("options", [[], ["--no-reindex"]])
def test_import_on_exit_leaves_single_catalogue_file(tmp_path, options):
    (source := tmp_path / "tags.csv").write_text("artist,tag,count\nAnn,folk,2\n")
    command = [sys.executable, "-m", "tagaura.cli", "import", source, *options]
    subprocess.run([*command, "--data", tmp_path / "data"], check=True, capture_output=True)
    assert [path.name for path in tmp_path.glob("data/catalogue*")] == ["catalogue.sqlite"]
