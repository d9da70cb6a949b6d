"""The interpreted and compiled tiers, and numba's cache in a read-only install."""

import math
import os
import shutil
import subprocess
import sys
from pathlib import Path

import msgspec
import numpy as np
import pytest

import tagaura
from harness.factories import build_catalogue
from tagaura.scoring import jit

ROOT = Path(__file__).parents[2]

SEARCH_SCRIPT = """
import numpy as np
from tagaura.scoring.top_k_search import KernelTuning, run_top_k_search
from tests.scoring.test_kernel import assert_top_k_is_exact, generate_clustered_corpus

assert not hasattr(run_top_k_search.compiled, "py_func")
rng = np.random.default_rng(0)
tuning = KernelTuning(128, min_cost=0, min_cost_per_result=0)
assert_top_k_is_exact(rng, *generate_clustered_corpus(rng, 500, 300, 15), 30, tuning)
"""
COMPILE_SCRIPT = """
import numpy as np
import tagaura.index.generation
from tagaura.scoring.exact import search_sorted

print(search_sorted(np.arange(0, 20, 2), 0, 10, 7))
"""
CACHED_TIER_SCRIPT = """
import numpy as np
from tagaura.scoring.exact import search_sorted
from tagaura.scoring.jit import CacheMissError, use_tier

for tier in ("cached", "compiled"):
    try:
        with use_tier(tier):
            print(search_sorted(np.arange(0, 20, 2), 0, 10, 7))
    except CacheMissError:
        print("miss")
"""
FIRST_COMMAND_SCRIPT = """
import sys
from tagaura.cli.main import main

sys.argv[1:] = ["--data", "data", "similar", "Radiohead", "--json"]
main()
"""
QUERY_SCRIPT = """
import sys
import tagaura
from tests.scoring.test_jit import run_queries

print(run_queries(tagaura.open()))
print("numba" in sys.modules)
"""


def run_python(script, directory, **variables):
    environment = {name: value for name, value in os.environ.items() if "NUMBA" not in name}
    command, environment = [sys.executable, "-c", script], environment | variables
    result = subprocess.run(command, cwd=directory, env=environment, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def create_read_only_install(directory):
    """Copy the package, and return a function that runs a script on that copy.

    `directory` is the script's temporary directory. Regular files stand in for `__pycache__` and
    the home directory, which stops root writing too.
    """
    package, ignore = directory / "tagaura", shutil.ignore_patterns("__pycache__", "static")
    shutil.copytree(ROOT / "tagaura", package, ignore=ignore)
    for name in ("indexer", "service", "config"):
        shutil.copytree(ROOT / name, package / name, ignore=ignore)
    for path in list(package.rglob("__init__.py")):
        path.with_name("__pycache__").touch()
    (home := directory / "home").touch()
    variables = {"HOME": home, "XDG_CACHE_HOME": home, "TMPDIR": directory, "PYTHONPATH": directory}
    return lambda script: run_python(script, directory, **variables)


@pytest.fixture
def run_read_only_install(tmp_path):
    return create_read_only_install(tmp_path)


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    """The directory and output of `tagaura similar` in a read-only install with no cache."""
    directory = tmp_path_factory.mktemp("first-run")
    return directory, create_read_only_install(directory)(FIRST_COMMAND_SCRIPT)


@pytest.fixture
def report_tier(monkeypatch):
    """A tiered function that returns the name of its tier, under an unlimited budget."""
    monkeypatch.setattr(jit, "_max_interpreted_seconds", math.inf)
    function = jit.TieredFunction(lambda *arguments: "interpreted")
    function.compiled = lambda *arguments: "compiled"
    return function


def run_queries(client):
    responses = [
        client.similar("Radiohead"),
        client.similar("Miles Davis", diversity=0.5, popularity="hipster", must=["jazz"]),
        client.steer(phrase="like Radiohead but more jazz and less rock, not Muse, recent"),
        client.why_not("Blur", artists=["Muse"], never=["metal"]),
        client.compare("Muse", "Blur"),
        client.search("radiohed"),
        client.tag("jazz"),
        client.recommend(artists=["Muse", "Miles Davis", "Björk"]),
    ]
    return msgspec.json.encode(responses).decode()


def test_first_command_in_read_only_install_answers_without_compiling(first_run):
    directory, output = first_run
    assert "Thom Yorke" in output
    assert not list(directory.glob("tagaura-numba-*"))


def test_interpreted_starter_build_equals_compiled_build(first_run, tmp_path, monkeypatch):
    monkeypatch.setattr(jit, "_MAX_INTERPRETED_BYTES", -1)
    expected = build_catalogue(tmp_path).get_snapshot().index.arrays
    arrays = tagaura.open(first_run[0] / "data").get_snapshot().index.arrays
    different_names = [
        name for name in arrays if arrays[name].tobytes() != expected[name].tobytes()
    ]
    assert different_names == ["manifest.json"]  # it has the generation's name and time


def test_interpreted_starter_queries_equal_compiled_queries(first_run):
    directory = first_run[0] / "data"
    with jit.use_tier("compiled"):
        expected = run_queries(tagaura.open(directory))
    assert run_python(QUERY_SCRIPT, ROOT, TAGAURA_DATA=directory) == f"{expected}\nFalse\n"


def test_tiered_function_compiles_for_large_arrays_and_stays_compiled(report_tier):
    assert report_tier(np.zeros(10)) == "interpreted"
    assert report_tier(1, (np.zeros(10), np.zeros(1 << 20))) == "compiled"
    assert report_tier(np.zeros(10)) == "compiled"


def test_tiered_function_compiles_once_the_budget_is_spent(report_tier):
    jit.set_interpreter_budget(1e-9)
    assert [report_tier(), report_tier()] == ["interpreted", "compiled"]


def test_search_top_k_with_jit_disabled_is_exact():
    run_python(SEARCH_SCRIPT, ROOT, NUMBA_DISABLE_JIT="1")


def test_compile_in_read_only_install_caches_in_private_directory(run_read_only_install, tmp_path):
    assert run_read_only_install(CACHED_TIER_SCRIPT) == "miss\n4\n"
    assert run_read_only_install(CACHED_TIER_SCRIPT) == "4\n4\n"
    cache_directory = tmp_path / f"tagaura-numba-{os.getuid()}"
    assert cache_directory.stat().st_mode & 0o777 == 0o700
    assert list(cache_directory.rglob("*search_sorted*.nbc"))


def test_compile_with_shared_cache_directory_runs_uncached(run_read_only_install, tmp_path):
    (cache_directory := tmp_path / f"tagaura-numba-{os.getuid()}").mkdir()
    cache_directory.chmod(0o777)
    assert run_read_only_install(COMPILE_SCRIPT) == "4\n"
    assert not list(cache_directory.iterdir())
