"""A client that openapi-python-client generates from `/openapi.json` covers every route."""

import importlib
import inspect
import json
import re
import subprocess
import sys
from types import SimpleNamespace

import pytest

from harness.factories import TOKEN
from tagaura.service.web import pages

httpx = pytest.importorskip("httpx")
pytest.importorskip("openapi_python_client")

PACKAGE = "generated_tagaura"
GENERATOR_CONFIG = {
    "post_hooks": [],  # they only format the code
    "content_type_overrides": {"application/atom+xml": "text/plain"},
}


@pytest.fixture(scope="module")
def generated(http_client, tmp_path_factory):
    """The generated operations by id, the models, and a client that calls the app in process."""
    directory = tmp_path_factory.mktemp("generated")
    (directory / "openapi.json").write_bytes(http_client.get("/openapi.json").data)
    (directory / "config.json").write_text(json.dumps(GENERATOR_CONFIG))
    options = "--path=openapi.json --config=config.json --meta=none --fail-on-warning"
    command = [sys.executable, "-m", "openapi_python_client", "generate", *options.split()]
    process = subprocess.run(
        [*command, f"--output-path={PACKAGE}"], cwd=directory, capture_output=True, text=True
    )
    assert process.returncode == 0, process.stdout + process.stderr
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(directory)
        operations = {
            path.stem: importlib.import_module(f"{PACKAGE}.api.{path.parent.name}.{path.stem}")
            for path in (directory / PACKAGE / "api").glob("*/[!_]*.py")
        }
        transport = httpx.WSGITransport(http_client.application)
        client = importlib.import_module(PACKAGE).AuthenticatedClient(
            "http://localhost", TOKEN, httpx_args={"transport": transport}
        )
        models = importlib.import_module(f"{PACKAGE}.models")
        yield SimpleNamespace(operations=operations, models=models, client=client)


def test_every_route_of_the_app_has_a_generated_function(generated, http_client):
    def split_words(text):
        return tuple(re.findall("[a-z]+|[0-9]+", text.lower()))

    routes = {
        split_words(f"{method} {rule.rule}")
        for rule in http_client.application.url_map.iter_rules()
        for method in rule.methods - {"HEAD", "OPTIONS"}
        if not rule.endpoint.startswith(f"{pages.blueprint.name}.")
    }
    assert len(routes) > 50
    assert set(map(split_words, generated.operations)) == routes


def test_every_get_without_required_arguments_parses_its_response(generated):
    statuses = {}
    for name, module in generated.operations.items():
        parameters = inspect.signature(module.sync_detailed).parameters.values()
        required = [
            parameter.name for parameter in parameters if parameter.default is parameter.empty
        ]
        if name.startswith("get_api_") and required == ["client"]:
            response = module.sync_detailed(client=generated.client)
            statuses[name] = response.status_code
            assert response.parsed is not None, name
    assert len(statuses) > 10 and max(statuses.values()) < 500, statuses


def test_generated_types_carry_options_results_and_problems(generated):
    operations, models, client = generated.operations, generated.models, generated.client
    ranking = operations["get_api_v1_similar"].sync(
        client=client, artist="Band 1", must=["shoegaze"], where="NOT jazz", limit=2
    )
    body = models.SimilarBatchRequest(artists=["Band 1", "Bnd 1"], must=["shoegaze"], limit=2)
    batch = operations["post_api_v1_similar_batch"].sync(client=client, body=body)
    assert len(ranking.results) == 2 and batch.results[0] == ranking
    assert isinstance(batch.results[1], models.Problem) and batch.results[1].status == 404
    body = models.LookupRequest(artists=["t:2", "nobody"])
    artist, missing = (
        operations["post_api_v1_artists_lookup"].sync(client=client, body=body).results
    )
    assert (artist.name, missing) == ("Band 2", None)
