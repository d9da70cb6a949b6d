"""The manual's examples run, its links resolve, and its settings and defaults are the code's."""

import re
import shlex
import tomllib

import click
import pytest
from click.testing import CliRunner

from tagaura.cli.main import cli
from tagaura.core.settings import Settings, get_default_settings
from tagaura.indexer.starter import read_starter_records
from tagaura.schemas.playlists import PlaylistRequest
from tagaura.schemas.recommendations import RecommendRequest
from tagaura.schemas.requests import RankingOptions
from tagaura.service.app import ROUTES

from .manual import MANUAL_TEXT, PAGES, ROOT, read_page

LINKED_PAGES = PAGES | {ROOT / "CHANGELOG.md": (ROOT / "CHANGELOG.md").read_text("utf-8")}
README = PAGES[ROOT / "README.md"]


def extract_defaults(text):
    """Return (name, number) for each default that `text` writes as "`name` (number)"."""
    matches = re.findall(r"`(\w+)`\s\(([\d,.]+)(?: s)?\)", text)
    return [(name, float(number.replace(",", ""))) for name, number in matches]


def extract_readme_examples(language):
    return "".join(re.findall(rf"^```{language}\n(.*?)^```", README, re.MULTILINE | re.DOTALL))


@pytest.fixture
def starter_environment(starter_client, monkeypatch):
    monkeypatch.setenv("TAGAURA_DATA", str(starter_client.settings.data_directory.root))


@pytest.mark.parametrize("line", extract_readme_examples("sh").splitlines())
def test_readme_command_on_starter_prints_results(starter_environment, line):
    result = CliRunner().invoke(cli, shlex.split(line)[1:])
    assert result.exit_code == 0, result.exception
    assert len(result.stdout.splitlines()) > 10


def test_readme_python_example_prints_three_results(starter_environment, capsys):
    exec(extract_readme_examples("python"), {})
    assert len(capsys.readouterr().out.splitlines()) == 3


def test_readme_states_starter_artist_count():
    assert f"{len(read_starter_records())} well-known artists" in README


def test_manual_uses_only_declared_flags():
    command_lines = re.findall(r"(?:^|`)tagaura ([a-z][^`#\n|]*)", MANUAL_TEXT, re.MULTILINE)
    assert command_lines
    for line in command_lines:
        command = cli
        for word in line.split():
            if isinstance(command, click.Group):
                command = command.get_command(None, word) or command
        assert command is not cli, line
        declared_flags = {
            "--help",
            *(name for p in command.params for name in p.opts + p.secondary_opts),
        }
        assert set(re.findall(r"(?<!\S)--[a-z0-9-]+", line)) <= declared_flags, line


def test_api_page_lists_every_route():
    paths = {route.path.partition("/<")[0] for route in ROUTES}
    assert [path for path in paths if not re.search(f"{path}[`?]", read_page("api.md"))] == []


@pytest.mark.parametrize(
    ("page", "model"),
    [
        ("api.md", RankingOptions),
        ("listeners.md", RecommendRequest),
        ("playlists.md", PlaylistRequest),
    ],
)
def test_option_defaults_in_brackets_match_request_model(page, model):
    fields = model.model_fields
    documented = [item for item in extract_defaults(read_page(page)) if item[0] in fields]
    assert documented == [(name, fields[name].default) for name, _ in documented] != []


def test_setting_defaults_in_brackets_match_settings():
    defaults = get_default_settings()
    documented = [item for item in extract_defaults(MANUAL_TEXT) if item[0] in defaults]
    assert documented == [(name, defaults[name]) for name, _ in documented] != []


def test_cli_page_lists_every_command():
    assert [
        name for name in cli.list_commands(None) if f"tagaura {name}" not in read_page("cli.md")
    ] == []


def test_settings_page_states_each_default_and_description():
    documented = re.findall(r"^\| `(\w+)` \| `?(.*?)`? \| (.*) \|$", read_page("settings.md"), re.M)
    defaults = get_default_settings()
    assert {name for name, _, _ in documented} == set(defaults)
    for name, text, description in documented:
        if isinstance(defaults[name], str):
            assert text == defaults[name], name
        else:
            assert tomllib.loads(f"value = {text or '[]'}")["value"] == defaults[name], name
        assert description == Settings.model_fields[name].description, name


def test_table_of_contents_links_every_page():
    names = {path.name for path in ROOT.glob("docs/*.md")} - {"README.md"}
    assert [name for name in names if f"]({name}" not in read_page("README.md")] == []


@pytest.mark.parametrize("source", LINKED_PAGES, ids=lambda path: str(path.relative_to(ROOT)))
def test_relative_links_resolve_to_files_and_headings(source):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", LINKED_PAGES[source]):
        target = (source.parent / path).resolve() if path else source
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
