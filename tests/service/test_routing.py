import json
import tracemalloc

import pytest

from harness.factories import AUTH_HEADERS, store_artists
from tagaura.schemas.requests import FieldAccess
from tagaura.service.access import Access
from tagaura.service.app import ROUTES
from tagaura.service.request_parsing import MAX_CONTAINERS, MAX_STRING_BYTES, MAX_VALUES
from tests.service.conftest import create_http_client

STEER = "/api/v1/steer"


def assert_problem(response, status):
    assert (response.status_code, response.mimetype) == (status, "application/problem+json")
    assert response.json["status"] == status
    assert response.json["title"] and response.json["detail"]
    return response.json


def test_errors_are_problem_documents(http_client):
    assert (
        assert_problem(http_client.get("/api/v1/similar?artist=Bnad 12"), 404)["suggestions"][0]
        == "Band 12"
    )
    assert (
        assert_problem(http_client.get("/api/v1/similar?artist=Band 1&limit=0"), 400)["field"]
        == "limit"
    )
    assert (
        assert_problem(http_client.get("/api/v1/similar?artist=Band 1&limt=3"), 400)["field"]
        == "limt"
    )
    assert_problem(http_client.get("/api/v1/nothing"), 404)
    assert_problem(not_allowed := http_client.delete(STEER), 405)
    assert "POST" in not_allowed.allow


@pytest.mark.parametrize("path", ["/api/v1/similar", "/lidarr"])
@pytest.mark.parametrize("option", ["listener=ann", "%6Cistener=ann", "library=owned"])
def test_private_field_without_token_returns_401(http_client, path, option):
    assert_problem(http_client.get(f"{path}?artist=Band 1&{option}"), 401)


def test_public_route_fields_for_stored_data_are_annotated_private():
    fields = [
        (route.path, name, field)
        for route in ROUTES
        if route.request_adapter and route.access is Access.PUBLIC
        for name, field in route.type_hints["request"].model_fields.items()
    ]
    annotated = {
        (path, name) for path, name, field in fields if FieldAccess.TOKEN in field.metadata
    }
    expected = {(path, name) for path, name, _ in fields if name in ("listener", "library")}
    assert annotated == expected | {("/lidarr", "cloud")}
    assert ("/api/v1/recommend", "listener") in annotated


def test_redirect_keeps_the_query_string(http_client):
    assert http_client.get("/2.0?artist=a").location.endswith("/2.0/?artist=a")


def test_status_between_generations_reflects_the_catalogue(writable_directory):
    http_client = create_http_client(writable_directory)
    before = http_client.get("/api/v1/status", headers=AUTH_HEADERS).json["artists"]
    store_artists(writable_directory, [{"name": "Newcomer"}])
    assert http_client.get("/api/v1/status", headers=AUTH_HEADERS).json["artists"] == before + 1


def test_openapi_names_shared_by_requests_and_responses_have_the_same_fields(http_client):
    components = http_client.get("/openapi.json").json["components"]["schemas"]
    for route in ROUTES:
        definitions = route.request_adapter and route.request_adapter.json_schema().get("$defs")
        for name, schema in (definitions or {}).items():
            assert schema["properties"].keys() == components[name]["properties"].keys()


@pytest.mark.parametrize("weight", ["NaN", "Infinity", "-Infinity", "1e999", "1e7", '"nan"'])
def test_weight_not_finite_or_out_of_range_returns_400(http_client, weight):
    body = f'{{"artists": [{{"artist": "Band 1", "weight": {weight}}}]}}'
    assert "weight" in assert_problem(http_client.post(STEER, data=body), 400)["field"]
    text = weight.strip('"')
    assert (
        "fields"
        in assert_problem(http_client.get(f"/lidarr?artist=Band 1&fields=tags:{text}"), 400)[
            "field"
        ]
    )


@pytest.mark.parametrize(
    "body",
    [
        b'{"artists": ["\xff\xfe"]}',
        b'{"artists": ["\\ud800"]}',
        b'[{"name": "\xff"}]',
        b'[{"name": "\\ud800"}]',
        b'{"artists": [',
        b"[" * 20_000 + b"]" * 20_000,
        b'{"a":' * 20_000,
        b'[{"unknown": ' + b"[" * 20_000,
        b"null",
    ],
    ids=lambda body: repr(body[:20]),
)
def test_malformed_body_on_every_json_route_returns_400(http_client, body):
    for route in ROUTES:
        if route.request_adapter and not route.has_query_input:
            assert_problem(http_client.post(route.path, data=body, headers=AUTH_HEADERS), 400)


def test_query_string_with_invalid_utf8_returns_400(http_client):
    assert assert_problem(http_client.get("/api/v1/search?q=%ff"), 400)["field"] == "query"


def test_lastfm_form_past_limit_returns_413(http_client):
    assert_problem(http_client.post("/2.0/", data={"artist": "x" * (1 << 16)}), 413)


@pytest.mark.parametrize("item", ["{}", "[]", "0"])
def test_body_with_too_many_values_is_rejected_before_parsing(http_client, item):
    body = f'{{"artists": [{",".join([item] * 5_000_000)}]}}'.encode()
    tracemalloc.start()
    try:
        assert_problem(http_client.post(STEER, data=body), 413)
        assert tracemalloc.get_traced_memory()[1] < 4 * len(body)
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("unit", ["a", '"', "\\"])
def test_body_with_very_long_string_is_rejected_before_parsing(http_client, unit):
    body = json.dumps({"must": 'a"b\\', "exclude": unit * 2 * MAX_STRING_BYTES})
    assert "string" in assert_problem(http_client.post(STEER, data=body), 413)["detail"]


def test_long_whitespace_between_strings_is_no_long_string(http_client):
    body = '{"must": "a\\"b\\\\",' + " " * 3 * MAX_STRING_BYTES + '"limit": 0}'
    assert assert_problem(http_client.post(STEER, data=body), 400)["field"] == "limit"


def test_body_with_maximum_list_lengths_is_within_value_limits(http_client):
    names = [f"Crosby, Stills {n}" for n in range(100_000)]
    seeds = [{"artist": "t:1", "weight": 1}] * 20_000
    body = json.dumps({"artists": seeds, "exclude": names, "limit": 0})
    assert body.count(",") < MAX_VALUES and body.count("{") < MAX_CONTAINERS
    assert (
        assert_problem(http_client.post(STEER, data=body), 400)["field"] == "limit"
    )  # so the lists passed
    assert (
        assert_problem(http_client.post(STEER, json={"artists": [*seeds, "t:1"]}), 400)["field"]
        == "artists"
    )


def test_openapi_document_lists_every_api_route(http_client):
    paths = http_client.get("/openapi.json").json["paths"]
    assert sum(map(len, paths.values())) == len(ROUTES)
    rules = {rule.rule for rule in http_client.application.url_map.iter_rules()}
    assert {rule for rule in rules if rule.startswith("/api/")} <= {r.path for r in ROUTES}
    assert {"/2.0/", "/lidarr", "/similar-artists/json", "/metrics", "/readyz"} <= paths.keys()
