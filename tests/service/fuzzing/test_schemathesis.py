"""Requests generated from the OpenAPI document cause no 5xx and no response outside its schemas.

They come from the operator, listeners and anonymous callers. For a longer run, set FUZZ_SEED
and FUZZ_SECONDS. That is Schemathesis's time limit, and each minute also adds realistic requests.
"""

import json
import os
import random
import re
import shutil
import subprocess
import sys
from collections import Counter
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
import requests
from filelock import FileLock

from harness.factories import AUTH_HEADERS
from tagaura.core.settings import Settings, saved
from tagaura.jobs.submission import RUNNER_LOCK_NAME
from tagaura.service.app import ROUTES, create_app
from tagaura.service.openapi import build_document
from tests.service.fuzzing.request_generator import RequestGenerator
from tests.service.fuzzing.site import fill_data_directory, start_stand_ins
from tests.service.live_server import ROOT, run_live_server

schemathesis = pytest.importorskip("schemathesis")

CHECKS = [
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_schema_conformance",
]
FUZZ_SECONDS, FUZZ_SEED = int(os.environ.get("FUZZ_SECONDS", 0)), os.environ.get("FUZZ_SEED", "1")
DOCUMENT = build_document(ROUTES)
OPERATIONS = [(method, path) for path, methods in DOCUMENT["paths"].items() for method in methods]
ADDRESS_NAME_PATTERN = re.compile(r"(^|_)(urls?|uri|hosts?|address|endpoint|mirror|proxy)$")
#: These start a process or hash a password, and get only enough requests for one to succeed.
SLOW_PATH_PATTERN = re.compile("history|session|password|invitations/accept")
RANKING_PATH_PATTERN = re.compile("similar$|steer|why-not|recommend")
MAX_REQUESTS_WITHOUT_SUCCESS = 300


def iter_schema_names(value, schemas):
    """Yield the property and parameter names in `value`, following each `$ref` once."""
    if isinstance(value, dict):
        yield from value.get("properties", ())
        if "in" in value:
            yield value["name"]
        if reference := value.get("$ref"):
            yield from iter_schema_names(schemas.pop(reference.rpartition("/")[2], None), schemas)
        value = list(value.values())
    for child in value if isinstance(value, list) else ():
        yield from iter_schema_names(child, schemas)


def assert_only_loopback_is_reachable(settings):
    """Every address is on loopback, and no request has a field that could name another."""
    operations = [DOCUMENT["paths"][path][method] for method, path in OPERATIONS]
    inputs = [[item["parameters"], item.get("requestBody")] for item in operations]
    names = {*iter_schema_names(inputs, dict(DOCUMENT["components"]["schemas"]))}
    names |= {*saved.SAVEABLE_NAMES} - settings.get_locked_names()
    assert [*filter(ADDRESS_NAME_PATTERN.search, names)] == []
    urls = [url for name, url in settings if name.endswith("_url") and url]
    urls += [f"http://{host}" for host in settings.photo_hosts]
    assert all(url.startswith("http://127.0.0.1:") for url in urls)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """An application that runs no jobs, and an unchanged copy of its data directory."""
    root = tmp_path_factory.mktemp("fuzzing")
    with ExitStack() as exit_stack:
        values = start_stand_ins(exit_stack, root / "mirror")
        settings = Settings.load(root / "data").with_values(**values)
        assert_only_loopback_is_reachable(settings)
        exit_stack.enter_context(FileLock(settings.data_directory.get_lock_path(RUNNER_LOCK_NAME)))
        run_values = fill_data_directory(settings)
        yield SimpleNamespace(
            values=values,
            run_values=run_values,
            directory_copy=shutil.copytree(root / "data", root / "copy"),
            schema=schemathesis.openapi.from_wsgi("/openapi.json", create_app(settings)),
        )


def test_no_query_parameter_is_described_as_an_object():
    for method, path in OPERATIONS:
        assert "$ref" not in json.dumps(DOCUMENT["paths"][path][method]["parameters"]), path


@pytest.mark.parametrize(("method", "path"), OPERATIONS)
def test_realistic_requests_succeed_and_match_the_schema(site, method, path):
    operation, rng = site.schema[path][method], random.Random(f"{FUZZ_SEED} {method} {path}")
    generator, statuses = RequestGenerator(DOCUMENT, site.run_values), Counter()
    count = 60 if RANKING_PATH_PATTERN.search(path) else 4
    count = (1 + FUZZ_SECONDS // 60) * (0 if SLOW_PATH_PATTERN.search(path) else count)
    checks = [getattr(schemathesis.checks, name) for name in CHECKS]
    while statuses.total() < count or not any(status < 300 for _, status in statuses):
        caller, headers, path_parameters, query, body = generator.generate_request(
            method, path, rng
        )
        case = operation.Case(
            headers=headers,
            path_parameters=path_parameters,
            query=query,
            **({} if body is None else {"body": body}),
        )
        response = case.call_and_validate(checks=checks)
        statuses[caller, response.status_code] += 1
        assert statuses.total() <= count + MAX_REQUESTS_WITHOUT_SUCCESS, response.text
    print(statuses)


def test_fuzzed_requests_get_responses_that_match_the_schema(site, tmp_path):
    duration_options = ["--phases=fuzzing", "--max-examples=5"]
    if FUZZ_SECONDS:
        duration_options = ["--max-examples=40", f"--max-time={FUZZ_SECONDS}"]
    variables = {
        "SCHEMATHESIS_HOOKS": "tests.service.fuzzing.hooks",
        "FUZZ_RUN_VALUES": json.dumps(site.run_values),
        "PYTHONPATH": str(ROOT),
    }
    with run_live_server(site.directory_copy, **site.values) as server:
        process = subprocess.run(
            [
                *(sys.executable, "-m", "schemathesis.cli", "run", f"{server.url}/openapi.json"),
                f"--checks={','.join(CHECKS)}",
                *duration_options,
                f"--seed={FUZZ_SEED}",
                "--max-redirects=0",
                "--generation-database=none",
                "--suppress-health-check=all",
                "--no-shrink",
                "--no-color",
            ],
            cwd=tmp_path,
            env=os.environ | variables,
            capture_output=True,
            text=True,
        )
        print(process.stdout, process.stderr, server.read_output())
        print(
            *re.findall("tagaura_requests_total.*", requests.get(f"{server.url}/metrics").text),
            sep="\n",
        )
        assert process.returncode == 0
        assert "unexpected error" not in server.read_output()
        jobs = requests.get(f"{server.url}/api/v1/jobs?limit=1000", headers=AUTH_HEADERS).json()
        print(Counter((job["kind"], job["state"]) for job in jobs["jobs"]))
        assert [job for job in jobs["jobs"] if "unexpected" in (job["error"] or "")] == []
