"""`tagaura evaluate` and `tagaura fit`, on a catalogue with known relevant pairs."""

import json
import random
import tomllib

import pytest
from click.testing import CliRunner

from harness.factories import build_catalogue
from tagaura.cli.main import cli
from tagaura.errors import InvalidError

TOWNS = [f"Town{letter}" for letter in "abcdefgh"]


@pytest.fixture(scope="module")
def data_directory(tmp_path_factory):
    """Index artists that are relevant to each other if they share a town; their tags are random."""
    directory, rng = tmp_path_factory.mktemp("towns"), random.Random(0)
    records = [
        {
            "id": f"t:{number}",
            "name": f"Act {number}",
            "listeners": 1 + number,
            "tags": {f"style{letter}": 9 for letter in rng.sample("abcdef", 2)},
            "bio": TOWNS[number % 8],
        }
        for number in range(64)
    ]
    build_catalogue(directory, records)
    pairs = [(a, b) for a in range(64) for b in range(64) if a != b and a % 8 == b % 8]
    lines = ["seed,similar", *(f"t:{a},Act {b}" for a, b in pairs), "t:1,Nobody Known"]
    (directory / "judged.csv").write_text("\n".join(lines) + "\n")
    return directory


def run_cli(data_directory, *arguments):
    arguments = ["--data", str(data_directory), *map(str, arguments)]
    return CliRunner().invoke(cli, arguments, catch_exceptions=False)


def test_evaluate_with_judgements_measures_models_fields_bands_and_steering(
    data_directory, tmp_path
):
    plot = tmp_path / "plot.png"
    result = run_cli(
        data_directory,
        "evaluate",
        data_directory / "judged.csv",
        "--json",
        "--steering",
        "--plot",
        plot,
    )
    (measured,) = json.loads(result.stdout)["judgements"]
    rows = {(row["method"], row["group"]): row for row in measured["quality"]}
    assert rows["only bio", "all"]["ndcg"]["value"] == pytest.approx(1)
    assert rows["only bio", "all"]["precision"]["value"] == pytest.approx(0.7)
    assert rows["paper", "all"]["ndcg"]["high"] < 0.3
    assert sum(row["queries"] for key, row in rows.items() if key[0] == "default") == 2 * 64
    ranks = {row["move"]: row["median_rank"] for row in measured["steering"]}
    assert ranks["more of two tags"] < ranks["no steering"] < ranks["less of one tag"]
    assert measured["skipped"] == 1
    assert plot.read_bytes().startswith(b"\x89PNG")
    assert "only bio" in run_cli(data_directory, "evaluate", data_directory / "judged.csv").stdout


@pytest.mark.parametrize("existing_settings", ["", "[field_weights]\ntags = 1\n"])
def test_fit_informative_field_gains_weight_and_other_settings_remain(
    data_directory, tmp_path, existing_settings
):
    path = tmp_path / "own.toml"
    path.write_text(text := f"# Mine.\nport = 9001\n{existing_settings}")
    run_cli(data_directory, "--config", path, "fit", data_directory / "judged.csv", "--dry-run")
    assert path.read_text() == text
    result = run_cli(
        data_directory, "--config", path, "fit", data_directory / "judged.csv", "--json"
    )
    current, fitted = (row["ndcg"]["value"] for row in json.loads(result.stdout)["rows"])
    assert current < 0.95 < fitted
    saved = tomllib.loads(path.read_text())
    assert saved["field_weights"]["bio"] > 0.5 * saved["field_weights"]["tags"]
    assert (saved["port"], "era_rate" in saved) == (9001, True)
    assert path.read_text().startswith("# Mine.\n")


def test_fit_without_improvement_saves_nothing(data_directory, tmp_path):
    path = tmp_path / "own.toml"
    path.write_text(text := "field_weights = { bio = 1 }\n")
    assert (
        "no better"
        in run_cli(data_directory, "--config", path, "fit", data_directory / "judged.csv").stderr
    )
    assert path.read_text() == text


def test_evaluate_ratings_small_survey_matches_manual_calculation(data_directory, tmp_path):
    (path := tmp_path / "ratings.csv").write_text(
        "System;Seed;Artist;Rating\n"
        "aura;A;B;Excellent\nAura;a;B;good\naura;A;C;Don’t Know\n"
        "other;A;B;Fair\nother;A;D;POOR\nother;A;E;Good\nother;F;B;Good\n",
        encoding="utf-8",
    )
    survey_rows = json.loads(
        run_cli(data_directory, "evaluate", "--ratings", path, "--json").stdout
    )["survey"]
    scores = [
        [row[name]["value"] for name in ("average_rating", "relative_precision", "novelty")]
        for row in survey_rows
    ]
    assert scores == [[1.5, 0.5, 0.5], [-1, -6, 0.75]]
    assert "Relative precision" in run_cli(data_directory, "evaluate", "--ratings", path).stdout


@pytest.mark.parametrize(
    ("command", "text", "message"),
    [
        (["evaluate"], "a,b\nt:1,t:2\n", "No header names the columns seed, similar"),
        (["evaluate"], "seed,similar\nt:1,t:2\nt:1,\n", "Line 3: The similar cell is missing"),
        (["evaluate"], "seed,similar\nWho,t:2\n", "'Who' is unknown"),
        (["fit"], "seed,similar\nt:1,t:2\n", "needs 20 judged seeds"),
        (["evaluate", "--ratings"], "system,seed,artist,rating\nx,A,B,5\n", "Line 2: the rating"),
    ],
)
def test_commands_invalid_table_raise_error_naming_cause(
    data_directory, tmp_path, command, text, message
):
    (path := tmp_path / "bad.csv").write_text(text)
    with pytest.raises(InvalidError, match=message):
        run_cli(data_directory, *command, path)
