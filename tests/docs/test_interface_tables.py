"""The manual's tables of routes, commands, options and methods agree with the code."""

import re
from operator import attrgetter
from typing import get_args

import click
import pytest

from tagaura import errors
from tagaura.backends.node_role import MisdirectedError
from tagaura.cli.main import cli
from tagaura.interface import TagauraInterface
from tagaura.jobs.requests import JobRequest, decode_job_request, get_job_kind
from tagaura.remote.client import RemoteTagaura
from tagaura.schemas.download import DownloadRequest
from tagaura.schemas.playlists import PlaylistRequest
from tagaura.schemas.recommendations import RecommendRequest
from tagaura.schemas.requests import RankingOptions
from tagaura.service.access import Access
from tagaura.service.app import ROUTES
from tagaura.service.integrations.lastfm_methods import METHODS
from tagaura.service.metrics import Metrics
from tagaura.service.web.pages import PAGES as WEB_PAGES

from .manual import (
    MANUAL_TEXT,
    find_code_spans,
    iter_tables,
    read_first_column,
    read_page,
    read_table,
)

METHOD = "(?:GET|POST|DELETE)"
#: One route, or several on one path: "`GET`, `POST` and `DELETE /api/v1/session`".
ROUTE_MENTION = re.compile(rf"((?:`{METHOD}`(?:,| and) )*`{METHOD}) (/[^`?\s]*)(?:\?([^`]*))?`")
ROUTE_BY_OPERATION = {(route.method, re.sub("<.*>", "<id>", route.path)): route for route in ROUTES}
#: Other programs define these routes, so the manual names their paths but no method.
THIRD_PARTY_PATHS = {"/similar-artists/json", "/lidarr", "/2.0/", "/feed", "/openapi.json"}
THIRD_PARTY_PATHS |= {"/healthz", "/readyz", "/metrics", "/1/validate-token", "/1/submit-listens"}


def iter_documented_operations():
    """Yield ((method, path), query string) for each route that the manual names with its method."""
    for methods, path, query in ROUTE_MENTION.findall(MANUAL_TEXT):
        is_relative = not path.startswith("/api/") and path not in THIRD_PARTY_PATHS
        for method in re.findall(METHOD, methods):
            yield (method, "/api/v1" * is_relative + path), query


def iter_commands(group=cli, prefix=()):
    """Yield (words, command) for each command and subcommand."""
    for name in group.list_commands(None):
        yield (*prefix, name), (command := group.get_command(None, name))
        if isinstance(command, click.Group):
            yield from iter_commands(command, (*prefix, name))


def test_manual_names_every_operation_with_its_method():
    documented = {operation for operation, _ in iter_documented_operations()}
    missing = ROUTE_BY_OPERATION.keys() - documented
    assert {(method, path) for method, path in missing if path not in THIRD_PARTY_PATHS} == set()


def test_documented_operations_and_query_parameters_exist():
    for operation, query in iter_documented_operations():
        assert operation in ROUTE_BY_OPERATION
        for name in re.findall(r"(\w+)=", query):
            assert name in ROUTE_BY_OPERATION[operation].type_hints["request"].model_fields


def test_manual_names_every_subcommand():
    lines = MANUAL_TEXT.splitlines()
    missing = [
        words
        for words, _ in iter_commands()
        if not any(
            re.search(rf"tagaura {' '.join(words[:-1])}(.*`| ?){words[-1]}\b", line)
            for line in lines
        )
    ]
    assert missing == []


@pytest.mark.parametrize(
    ("command", "page", "flags_in_prose"),
    [
        ("import", "data.md", {"--limit"}),
        ("crawl", "crawling.md", {"--limit", "--depth", "--contact", "--json"}),
        ("download", "open-data.md", {"--json"}),
    ],
)
def test_flag_table_lists_exactly_the_flags_of_its_command(command, page, flags_in_prose):
    parameters = dict(iter_commands())[(command,)].params
    options = [p for p in parameters if isinstance(p, click.Option) and not p.hidden]
    expected = {option.opts[0] for option in options} - {"--data", "--config"}
    documented = {span.split()[0] for span in read_first_column(page, "Option") if span[0] == "-"}
    assert documented == expected - flags_in_prose
    prose = read_page(page) + read_page("cli.md")
    assert [flag for flag in expected - documented if flag not in prose] == []


@pytest.mark.parametrize(
    ("page", "model", "names_elsewhere"),
    [
        ("api.md", RankingOptions, set()),
        (
            "listeners.md",
            RecommendRequest,
            {*RankingOptions.model_fields, "artists", "sources", "context"},
        ),
        ("playlists.md", PlaylistRequest, set(RecommendRequest.model_fields)),
    ],
)
def test_option_table_lists_each_field_with_its_numeric_default(page, model, names_elsewhere):
    fields, documented = model.model_fields, read_first_column(page, "Option")
    assert fields.keys() - names_elsewhere <= documented <= fields.keys()
    first_column = " ".join(row[0] for row in read_table(page, "Option"))
    for name in documented:
        if (default := fields[name].default) and type(default) in (int, float):
            assert f"`{name}` ({default:g})" in first_column


def test_download_table_has_each_job_key_and_the_default_listener_count():
    rows = read_table("open-data.md", "Option")
    keys = {re.search(r"\w+", find_code_spans(key)[0])[0] for _, key, _ in rows}
    assert keys == {*DownloadRequest.__struct_fields__, "contact"}
    (meaning,) = [meaning for _, key, meaning in rows if key == "`min_listeners`"]
    assert f"({DownloadRequest().min_listeners})" in meaning


def test_job_table_has_a_valid_request_of_every_kind():
    rows = read_table("jobs.md", "Kind")
    requests = [decode_job_request(request.strip("`")) for _, request, _ in rows]
    assert [get_job_kind(request) for request in requests] == [row[0].strip("`") for row in rows]
    assert set(map(type, requests)) == set(get_args(JobRequest))


def test_status_table_lists_the_status_of_every_error_class():
    classes = [value for value in vars(errors).values() if hasattr(value, "status")]
    statuses = {error_class.status for error_class in [*classes, MisdirectedError]} - {500}
    gateway_statuses = {408, 414}
    assert {int(row[0]) for row in read_table("api.md", "Status")} == statuses | gateway_statuses


def test_access_table_lists_every_level():
    assert read_first_column("accounts.md", "`x-access`") == {access.value for access in Access}


def test_lastfm_table_lists_every_method():
    assert read_first_column("integrations.md", "Method") == set(METHODS)


def test_page_table_lists_every_page_but_the_invitation():
    paths = {span[1:].partition("?")[0] for span in read_first_column("web-app.md", "Page")}
    assert paths == WEB_PAGES.keys() - {"join"}


def test_metric_table_lists_every_metric(starter_client):
    starter_client.catalogue.get_version()  # creates the catalogue, without which no job is counted
    text = Metrics(starter_client).render_text().decode()
    names = set(re.findall(r"^# TYPE (\w+) ", text, re.MULTILINE))
    assert {
        span.partition("{")[0] for span in read_first_column("deployment.md", "Metric")
    } == names


def test_python_table_lists_every_method_of_the_interface():
    documented = {span.partition("(")[0] for span in read_first_column("python.md", "Method")}
    methods = {name for name in vars(TagauraInterface) if not name.startswith("_")}
    assert methods - TagauraInterface.__abstractmethods__ <= documented
    remote_client = RemoteTagaura("http://127.0.0.1:1", None, 1)
    assert [name for name in documented if not hasattr(remote_client, name)] == []


def test_python_column_names_methods_of_both_clients(starter_client):
    cells = [
        row[header.index("Python")]
        for header, rows in iter_tables(MANUAL_TEXT)
        if "Python" in header
        for row in rows
    ]
    assert cells
    for client in (starter_client, RemoteTagaura("http://127.0.0.1:1", None, 1)):
        for first, *others in map(find_code_spans, cells):
            owner, method = first[1:].split(".")
            for name in (method, *(other[1:] for other in others)):
                assert callable(attrgetter(f"{owner}.{name}")(client))
