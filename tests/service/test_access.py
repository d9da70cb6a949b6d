"""Every operation of the OpenAPI document, called by nobody, the owner, another listener and the
operator.

A new route is covered with no change here, unless anonymous callers or every listener may call
it: those are listed below, so that opening a route is a deliberate change.
"""

import json
import re
import shutil

import pytest
from filelock import FileLock

import tagaura
from harness.factories import AUTH_HEADERS, TOKEN
from harness.fakes.services import FakeServices
from tagaura.accounts.tokens import create_token
from tagaura.jobs.submission import RUNNER_LOCK_NAME
from tagaura.service.app import ROUTES
from tagaura.service.openapi import build_document
from tests.service.conftest import create_http_client

#: Anyone may call these, even when sign-in is required.
OPEN_OPERATIONS = {
    "GET /healthz",
    "GET /readyz",
    "GET /api/v1/session",
    "POST /api/v1/session",
    "POST /api/v1/invitations/check",
    "POST /api/v1/invitations/accept",
}
#: These are open too, but their handlers refuse a request without a secret of their own.
SELF_AUTHENTICATING_OPERATIONS = {"GET /feed", "GET /1/validate-token", "POST /1/submit-listens"}
#: Anyone may call these, unless sign-in is required.
PUBLIC_OPERATIONS = {
    *(f"GET /api/v1/{name}" for name in ("similar", "compare", "search", "index", "fields")),
    *(f"GET /api/v1/{name}" for name in ("artist", "artists", "tag", "tags")),
    *(f"GET /api/v1/{name}" for name in ("phrase", "countries")),
    *(f"POST /api/v1/{name}" for name in ("steer", "why-not", "compare", "recommend", "history")),
    *("GET /2.0/", "POST /2.0/", "GET /lidarr", "GET /similar-artists/json"),
    *("POST /api/v1/similar/batch", "POST /api/v1/artists/lookup"),
    *("GET /api/v1/artist/photo", "GET /metrics", "GET /openapi.json"),
}
SIGNED_IN_OPERATIONS = {
    "GET /api/v1/lidarr/artists",
    "POST /api/v1/lidarr/artists",
    "DELETE /api/v1/session",
}
#: These name a listener, and are nevertheless the operator's alone.
OPERATOR_OPERATIONS_ON_LISTENERS = {
    "POST /api/v1/listener/share",
    "POST /api/v1/invitations",
    "POST /api/v1/links",
}

OWNER, OTHER = "Zoë Owner", "other"
DOCUMENT = build_document(ROUTES)
OPERATIONS = {
    f"{method.upper()} {path}": operation
    for path, methods in DOCUMENT["paths"].items()
    for method, operation in methods.items()
}


def has_listener_field(operation):
    """Return whether the operation's query string or JSON body has a top-level `listener`."""
    body = operation.get("requestBody", {}).get("content", {}).get("application/json", {})
    schema_name = body.get("schema", {}).get("$ref", "").rpartition("/")[2]
    properties = DOCUMENT["components"]["schemas"].get(schema_name, {}).get("properties", {})
    return "listener" in {*properties, *(item["name"] for item in operation["parameters"])}


def send_request(http_client, name, headers, values):
    method, path = name.split()
    media_types = OPERATIONS[name].get("requestBody", {}).get("content", {})
    options = {"json": values} if "application/json" in media_types else {"query_string": values}
    return http_client.open(re.sub("{.*?}", "1", path), method=method, headers=headers, **options)


def sign_in_listeners(client):
    """Add both listeners if they are missing, and return the headers of the four callers."""
    headers = {"nobody": {}, "operator": AUTH_HEADERS}
    for caller, listener, artist in (("owner", OWNER, "Band 1"), ("other", OTHER, "Band 50")):
        client.listeners.record(listener, [{"artist": artist}, {"artist": f"{caller} canary"}])
        client.listeners.share(listener, undo=True, reindex=False)
        token = create_token(client.catalogue, listener, kind="session").token
        headers[caller] = {"Authorization": f"Bearer {token}"}
    return headers


@pytest.fixture(scope="module")
def site(small_directory, tmp_path_factory):
    """A client, and HTTP clients by `require_sign_in`. Every outside service is a loopback fake."""
    directory = shutil.copytree(small_directory, tmp_path_factory.mktemp("access") / "data")
    client = tagaura.open(directory)
    # While this lock is held, a submitted job starts no runner.
    runner_lock = FileLock(client.settings.data_directory.get_lock_path(RUNNER_LOCK_NAME))
    with FakeServices() as services, runner_lock:
        values = services.build_setting_values()
        yield (
            client,
            {
                is_required: create_http_client(directory, require_sign_in=is_required, **values)
                for is_required in (False, True)
            },
        )


def get_expected_refusals(name, *, names_owner, is_sign_in_required):
    """Return the status with which each refused caller is answered."""
    if name in OPEN_OPERATIONS:
        return {}
    if name in SIGNED_IN_OPERATIONS | PUBLIC_OPERATIONS and not names_owner:
        return {"nobody": 401} if is_sign_in_required or name in SIGNED_IN_OPERATIONS else {}
    if names_owner and name not in OPERATOR_OPERATIONS_ON_LISTENERS:
        return {"nobody": 401, "other": 403}
    return {"nobody": 401, "other": 403, "owner": 403}


@pytest.mark.parametrize("name", sorted(OPERATIONS.keys() - SELF_AUTHENTICATING_OPERATIONS))
def test_operation_refuses_exactly_the_expected_callers(site, name):
    client, http_clients = site
    is_owned = has_listener_field(OPERATIONS[name])
    # Without `listener`, an operation on a listener's data is invalid, or is the operator's.
    cases = [True, False] if name in PUBLIC_OPERATIONS | SIGNED_IN_OPERATIONS else [is_owned]
    headers = sign_in_listeners(client)
    for names_owner in (case for case in cases if is_owned or not case):
        for is_required, http_client in http_clients.items():
            refusals = {}
            for caller in ("nobody", "other", "owner", "operator"):
                values = {"listener": OWNER} if names_owner else {}
                response = send_request(http_client, name, headers[caller], values)
                assert response.status_code < 500, (caller, response.text)
                if response.status_code in (401, 403):
                    refusals[caller] = response.status_code
                if caller in ("nobody", "other"):
                    assert b"owner canary" not in response.data
                if name.startswith("DELETE") and response.status_code == 200:
                    headers = sign_in_listeners(client)
            expected = get_expected_refusals(
                name, names_owner=names_owner, is_sign_in_required=is_required
            )
            assert refusals == expected, (names_owner, is_required)


def test_listed_operations_match_the_documented_access():
    for access, expected in (
        ("open", OPEN_OPERATIONS | SELF_AUTHENTICATING_OPERATIONS),
        ("public", PUBLIC_OPERATIONS),
        ("signed-in", SIGNED_IN_OPERATIONS),
    ):
        assert {name for name, item in OPERATIONS.items() if item["x-access"] == access} == expected


def test_self_authenticating_operations_refuse_a_request_without_a_secret(site):
    sign_in_listeners(site[0])
    for name in SELF_AUTHENTICATING_OPERATIONS:
        for values in ({}, {"listener": OWNER}):
            response = send_request(site[1][False], name, {}, values)
            assert 400 <= response.status_code < 500 and b"canary" not in response.data, name


@pytest.mark.parametrize(
    "authorization", ["", "Bearer", f"Bearer {TOKEN}x", f"Basic {TOKEN}", "Bearer tökén"]
)
def test_invalid_credential_is_answered_401(http_client, authorization):
    response = http_client.get("/api/v1/status", headers={"Authorization": authorization})
    assert (response.status_code, response.headers["WWW-Authenticate"]) == (401, "Bearer")


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("recommend", {"listener": OWNER}),
        ("recommend", {"listener": "no such listener"}),
        ("steer", {"artists": ["Band 1"], "listener": OWNER}),
        ("listener/events", {"listener": OWNER, "events": [{"artist": "Band 2"}]}),
        ("listeners", {"listener": OWNER, "allow": [OTHER]}),
        ("listeners", {"listener": "a new listener"}),
        ("listener/share", {"listener": OTHER}),
        ("clouds", {"name": "for everyone", "query": {"tags": ["jazz"]}}),
        (
            "clouds",
            {"name": "a", "listener": OTHER, "query": {"tags": ["jazz"], "listener": OWNER}},
        ),
    ],
)
def test_valid_request_beyond_own_data_is_answered_403(site, path, body):
    headers = sign_in_listeners(site[0])["other"]
    assert site[1][False].post(f"/api/v1/{path}", json=body, headers=headers).status_code == 403


def test_repeated_listener_key_is_authorised_as_it_is_used(site):
    body = f'{{"listener": "{OTHER}", "listener": "{OWNER}"}}'
    headers = sign_in_listeners(site[0])["other"]
    assert site[1][False].post("/api/v1/recommend", data=body, headers=headers).status_code == 403


def test_following_reveals_nothing_until_the_friend_allows_it(site):
    headers, http_client = sign_in_listeners(site[0]), site[1][False]

    def post_json(caller, path, **body):
        return http_client.post(f"/api/v1/{path}", json=body, headers=headers[caller]).json

    before = post_json("other", "recommend", listener=OTHER)
    assert post_json("other", "listeners", listener=OTHER, friends=[OWNER])["pending_friends"]
    assert post_json("other", "recommend", listener=OTHER)["results"] == before["results"]
    post_json("owner", "listeners", listener=OWNER, allow=[OTHER])
    assert OWNER in json.dumps(post_json("other", "recommend", listener=OTHER), ensure_ascii=False)


def test_misspelt_listener_is_corrected_for_the_operator_alone(site):
    headers, body = sign_in_listeners(site[0]), {"listener": OTHER, "friends": ["Zoe Owner"]}
    problem = site[1][False].post("/api/v1/listeners", json=body, headers=headers["operator"]).json
    assert problem["suggestions"] == [OWNER]


def test_private_link_works_while_sign_in_is_required(site):
    http_client = site[1][True]
    link = http_client.post("/api/v1/links", json={"artist": ["Band 1"]}, headers=AUTH_HEADERS)
    assert http_client.get(link.json["url"]).json
    assert http_client.get("/lidarr?artist=Band 1&link=").status_code in (400, 401)
    assert http_client.get("/lidarr?link=wrong").status_code == 401


@pytest.mark.parametrize(
    "content",
    [
        f"listener,artist,plays\n{OWNER},Band 7,5\n",
        f"listener,friend\n{OWNER},{OTHER}\n",
        '{"name": "Planted Artist", "tags": {"jazz": 9}}\n',
    ],
    ids=["listening table", "friend table", "artist record"],
)
def test_listeners_upload_changes_no_other_data(site, content):
    client, http_clients = site
    headers = sign_in_listeners(client)["other"]
    before = (client.listeners.export(OWNER), client.catalogue.get_version())
    response = http_clients[False].post(
        f"/api/v1/listener/history?listener={OTHER}",
        data=content,
        content_type="application/octet-stream",
        headers=headers,
    )
    assert response.status_code in (200, 400)
    assert (client.listeners.export(OWNER), client.catalogue.get_version()) == before
