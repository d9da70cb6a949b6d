"""Every test here runs on each back end."""

import pytest

from harness.factories import build_catalogue
from tests.contract.catalogues import NAMED_RECORDS, generate_records


@pytest.fixture(scope="session", params=["embedded", "solr"])
def open_on_backend(request):
    """A function from an embedded `Tagaura` to one on the back end under test."""
    if request.param == "embedded":
        return lambda embedded: embedded
    on_solr = request.getfixturevalue("on_solr")
    return lambda embedded: on_solr(embedded.settings.data_directory.root)


@pytest.fixture(scope="session")
def records():
    return generate_records(seed=1, size=150)


@pytest.fixture(scope="session")
def random_client(open_on_backend, records, tmp_path_factory):
    return open_on_backend(build_catalogue(tmp_path_factory.mktemp("varied"), records))


@pytest.fixture(scope="session")
def names_client(open_on_backend, tmp_path_factory):
    return open_on_backend(build_catalogue(tmp_path_factory.mktemp("named"), NAMED_RECORDS))
