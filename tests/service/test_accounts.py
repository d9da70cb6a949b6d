"""Invitations, passwords and tokens."""

import time

import pytest

import tagaura
from harness.factories import AUTH_HEADERS, run_tagaura
from tagaura.accounts import throttling, tokens
from tagaura.core.settings import Settings
from tagaura.indexer.backup.export import export_lines
from tagaura.service.server.supervisor import _format_sign_in_instructions
from tests.service.conftest import create_http_client

PASSWORD = "correct hörse battery"


class AccountClient:
    def __init__(self, directory, **settings):
        self.http = create_http_client(directory, **settings)

    def post(self, path, token=None, address="192.0.2.9", **body):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        options = {"headers": headers, "environ_base": {"REMOTE_ADDR": address}}
        return self.http.post(f"/api/v1/{path}", json=body, **options)

    def create_invitation(self, name):
        response = self.http.post(
            "/api/v1/invitations", json={"listener": name}, headers=AUTH_HEADERS
        )
        return response.json["url"].partition("/join#invitation=")[2]

    def create_account(self, name):
        invitation = self.create_invitation(name)
        return self.post("invitations/accept", invitation=invitation, password=PASSWORD).json[
            "token"
        ]

    def get_listener(self, token):
        headers = {"Authorization": f"Bearer {token}"}
        return self.http.get("/api/v1/session", headers=headers).json["listener"]


@pytest.fixture
def client(writable_directory):
    return AccountClient(writable_directory)


def advance_clock(monkeypatch, seconds):
    now = time.time()
    monkeypatch.setattr(time, "time", lambda: now + seconds)


def test_invitation_works_once_and_is_no_bearer_token(client):
    invitation = client.create_invitation("Zoë")
    assert client.get_listener(invitation) is None
    assert client.post("invitations/check", invitation=invitation).json == {"listener": "Zoë"}
    too_short = client.post("invitations/accept", invitation=invitation, password="short")
    assert (too_short.status_code, too_short.json["field"]) == (400, "password")
    token = client.post("invitations/accept", invitation=invitation, password=PASSWORD).json[
        "token"
    ]
    assert client.get_listener(token) == "Zoë"
    for secret in (invitation, token):
        assert (
            client.post("invitations/accept", invitation=secret, password=PASSWORD).status_code
            == 404
        )


def test_new_name_that_differs_only_in_case_is_refused(client):
    client.create_invitation("Zoë")
    upload = {"data": "Band 1", "content_type": "application/octet-stream"}
    for response in (
        client.http.post("/api/v1/invitations", json={"listener": "ZOË"}, headers=AUTH_HEADERS),
        client.http.post("/api/v1/listener/history?listener=zoë", headers=AUTH_HEADERS, **upload),
    ):
        assert response.status_code == 409 and "'Zoë'" in response.json["detail"]
    assert client.create_invitation("Zoë")


def test_invitation_ends_when_replaced_or_expired(client, monkeypatch):
    first, second = client.create_invitation("ann"), client.create_invitation("ann")
    assert client.post("invitations/check", invitation=first).status_code == 404
    assert client.post("invitations/check", invitation=second).status_code == 200
    advance_clock(monkeypatch, tokens.LIFETIME_SECONDS["invitation"] + 1)
    assert client.post("invitations/check", invitation=second).status_code == 404


def test_sign_in_issues_a_new_token_whatever_the_case_and_composition(client):
    first_token = client.create_account("ann")
    decomposed = PASSWORD.replace("ö", "o\u0308")
    response = client.post("session", token=first_token, name="Ann ", password=decomposed)
    assert response.json["token"] != first_token and "Set-Cookie" not in response.headers
    assert client.get_listener(response.json["token"]) == "ann"


def test_unknown_name_and_wrong_password_get_the_same_response(client):
    client.create_account("ann")
    wrong, unknown = (
        client.post("session", name=name, password="wrong") for name in ("ann", "anna")
    )
    assert (wrong.status_code, wrong.json) == (401, unknown.json)


def test_failures_throttle_one_client_across_workers_until_the_window_passes(
    client, writable_directory, monkeypatch
):
    client.create_account("ann")
    for _ in range(throttling.MAX_FAILURES_PER_ACCOUNT_AND_CLIENT):
        assert client.post("session", name="ANN", password="wrong").status_code == 401
    refused = AccountClient(writable_directory).post("session", name="ann", password=PASSWORD)
    assert refused.status_code == 429
    assert 0 < int(refused.headers["Retry-After"]) <= throttling.WINDOW_SECONDS
    assert (
        client.post("session", address="192.0.2.10", name="ann", password=PASSWORD).status_code
        == 201
    )
    advance_clock(monkeypatch, throttling.WINDOW_SECONDS + 1)
    assert client.post("session", name="ann", password=PASSWORD).status_code == 201


@pytest.mark.parametrize(
    "build_attempt",
    [lambda n: ("ann", f"192.0.2.{n}"), lambda n: (f"name {n}", f"2001:db8::{n}")],
    ids=["one account", "one IPv6 network"],
)
def test_distributed_failures_are_throttled(client, build_attempt):
    catalogue = client.http.application.extensions["tagaura"].catalogue
    for n in range(30):
        throttling.record_attempt(catalogue, *build_attempt(n))
    name, address = build_attempt(31)
    assert client.post("session", address=address, name=name, password="wrong").status_code == 429


def test_first_password_keeps_device_tokens(client, writable_directory):
    client.create_invitation("ann")
    device = tokens.create_token(tagaura.open(writable_directory).catalogue, "ann").token
    client.create_account("ann")
    assert client.get_listener(device) == "ann"


@pytest.mark.parametrize(
    ("field", "inverse", "undo"),
    [("friends", "allow", "unfollow"), ("allow", "friends", "disallow")],
)
def test_follow_response_is_the_same_for_an_unknown_name(client, field, inverse, undo):
    ann = client.create_account("ann")

    def update_ann(list_name):
        response = client.post("listeners", ann, listener="ann", **{list_name: ["bob"]})
        return response.status_code, response.json

    fields = (undo, field, undo, field)
    unknown_responses = list(map(update_ann, fields))
    bob = client.create_account("bob")
    assert list(map(update_ann, fields)) == unknown_responses
    assert "bob" in str(unknown_responses[-1])
    update_ann(undo)
    client.post("listeners", bob, listener="bob", **{field: ["cy"]})  # before cy has an account
    cy = client.create_account("cy")
    client.post("listeners", cy, listener="cy", **{inverse: ["bob"]})
    name, token = ("bob", bob) if field == "friends" else ("cy", cy)
    follower = client.post("listeners", token, listener=name).json
    assert (len(follower["friends"]), follower["pending_friends"]) == (1, [])


@pytest.mark.parametrize("method", ["password", "invitation"])
def test_replaced_password_revokes_sessions_device_tokens_and_feed(client, method):
    session = client.create_account("ann")
    feed_url = client.post("listener/feed", session, listener="ann").json["url"]
    assert client.http.get(feed_url).status_code == 200
    device = client.post("listener/tokens", session, listener="ann").json["token"]
    if method == "password":
        body = {"listener": "ann", "new_password": "another password"}
        assert (
            client.post("listener/password", session, current_password="x", **body).status_code
            == 400
        )
        response = client.post("listener/password", session, current_password=PASSWORD, **body)
    else:
        invitation = client.create_invitation("ann")
        response = client.post(
            "invitations/accept", invitation=invitation, password="another password"
        )
    new_session = response.json["token"]
    assert list(map(client.get_listener, (session, device, new_session))) == [None, None, "ann"]
    assert client.http.get(feed_url).status_code == 401
    assert client.post("session", name="ann", password=PASSWORD).status_code == 401
    assert client.post("session", name="ann", password="another password").status_code == 201


def test_token_is_revoked_by_its_owner_alone(client):
    ann, bob = client.create_account("ann"), client.create_account("bob")
    device = client.post("listener/tokens", ann, listener="ann", label="Phone").json
    for name, token, status, owner in (("bob", bob, 404, "ann"), ("ann", ann, 200, None)):
        response = client.http.delete(
            f"/api/v1/listener/tokens?listener={name}&id={device['id']}",
            headers={"Authorization": f"Bearer {token}"},
        )
        assert (response.status_code, client.get_listener(device["token"])) == (status, owner)
    assert client.get_listener(ann) == "ann"


def test_sign_out_revokes_a_session_but_not_a_device_token(client):
    session = client.create_account("ann")
    device = client.post("listener/tokens", session, listener="ann").json["token"]
    for token, owner in ((session, None), (device, "ann")):
        client.http.delete("/api/v1/session", headers={"Authorization": f"Bearer {token}"})
        assert client.get_listener(token) == owner


def test_session_expires_only_when_unused(client, monkeypatch):
    used = client.create_account("ann")
    unused = client.post("session", name="ann", password=PASSWORD).json["token"]
    for _ in range(2):
        advance_clock(monkeypatch, 0.6 * tokens.LIFETIME_SECONDS["session"])
        assert client.get_listener(used) == "ann"
    assert client.get_listener(unused) is None


def test_deleted_listeners_credentials_do_not_open_a_new_listener_of_that_name(
    client, writable_directory
):
    token = client.create_account("ann")
    listeners = tagaura.open(writable_directory).listeners
    listeners.delete("ann", reindex=False)
    listeners.add("ann")
    assert client.get_listener(token) is None
    assert client.post("session", name="ann", password=PASSWORD).status_code == 401


def test_only_hashes_are_stored_and_they_survive_a_restore(client, writable_directory, tmp_path):
    token, invitation = client.create_account("ann"), client.create_invitation("bob")
    export = b"".join(export_lines(tagaura.open(writable_directory).catalogue))
    stored = export + b"".join(path.read_bytes() for path in writable_directory.glob("catalogue.*"))
    assert b"$argon2id$" in export
    assert not [secret for secret in (token, invitation, PASSWORD) if secret.encode() in stored]
    (tmp_path / "export.jsonl").write_bytes(export)
    process = run_tagaura(
        tmp_path / "restored", "import", tmp_path / "export.jsonl", "--no-reindex"
    )
    assert process.returncode == 0, process.stderr
    restored = AccountClient(tmp_path / "restored")
    assert restored.get_listener(token) == "ann"
    assert restored.post("session", name="ann", password=PASSWORD).status_code == 201


def test_token_command_prints_one_working_token(client, writable_directory):
    tagaura.open(writable_directory).listeners.add("ann")
    process = run_tagaura(writable_directory, "listener", "token", "ann")
    assert (process.stderr, process.stdout.count("\n")) == ("", 1)
    assert client.get_listener(process.stdout.strip()) == "ann"


@pytest.mark.parametrize(
    ("is_terminal", "is_starter", "link"),
    [(True, True, "/setup#token=secret"), (True, False, "/#token=secret"), (False, True, None)],
)
def test_serve_prints_the_token_only_to_a_terminal(
    tmp_path, monkeypatch, is_terminal, is_starter, link
):
    monkeypatch.setattr("os.isatty", lambda _: is_terminal)
    text = _format_sign_in_instructions(
        "/", "secret", Settings.load(tmp_path), is_starter=is_starter
    )
    assert text.endswith(f" {link}") if link else "secret" not in text
