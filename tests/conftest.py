import os
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import HealthCheck, settings

import tagaura
from harness.factories import build_catalogue, run_tagaura
from tests.backends.solr.fixtures import on_solr, solr_cluster, solr_script  # noqa: F401

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def isolated_environment():
    with pytest.MonkeyPatch.context() as patch:
        for variable in [name for name in os.environ if name.startswith("TAGAURA_")]:
            patch.delenv(variable)
        yield


@pytest.fixture(scope="session")
def shared_data():
    """The directory of third-party data, which is not part of the project."""
    if not (directory := os.environ.get("REAL_DATA")):
        pytest.skip("needs third-party data: set REAL_DATA to its directory")
    return Path(directory).absolute()


@pytest.fixture(scope="session")
def real_data_client(shared_data, tmp_path_factory):
    """The real catalogue, built once for all workers (or in REAL_INDEX). Do not write to it."""
    if index_directory := os.environ.get("REAL_INDEX"):
        return tagaura.open(index_directory)
    run_directory = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        run_directory = run_directory.parent
    directory, marker = run_directory / "real", run_directory / "real.built"
    files = [shared_data / "hetrec2011-lastfm-2k.zip", shared_data / "hetrec-wikipedia.jsonl.gz"]
    with FileLock(run_directory / "real.lock"):
        if not marker.exists():
            process = run_tagaura(directory, "import", *files)
            assert process.returncode == 0, process.stderr
            marker.touch()
    return tagaura.open(directory)


@pytest.fixture(scope="session")
def starter_client(tmp_path_factory):
    """An empty data directory, served by the starter catalogue. Do not write to it."""
    return build_catalogue(tmp_path_factory.mktemp("starter"))


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests that share something slow to set up run in one process."""
    for item in items:
        group = item.nodeid.partition("::")[0].replace("/", "-")
        if "solr" in item.nodeid or "real_data_client" in item.fixturenames:
            group = "solr" if "solr" in item.nodeid else "real"
        elif group.startswith(("tests-contract", "tests-faults", "tests-service-web")):
            group = group.rpartition("-")[0]
        item.add_marker(pytest.mark.xdist_group(group))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if report.skipped and os.environ.get("NO_SKIPS"):
        report.outcome = "failed"
        report.longrepr = f"Skipped although NO_SKIPS is set: {report.longrepr}"
    return report
