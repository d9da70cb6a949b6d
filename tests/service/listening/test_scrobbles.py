"""ListenBrainz's submission API, and forwarding to a stand-in for ListenBrainz."""

import json
import os
import signal
import sqlite3
import time
from contextlib import closing

import liblistenbrainz
import pytest
from click.testing import CliRunner
from liblistenbrainz.errors import InvalidAuthTokenException, ListenBrainzAPIException

from harness.factories import TOKEN, wait_until
from harness.fakes.data import make_mbid
from harness.fakes.listenbrainz import USER_TOKEN, FakeListenBrainz
from tagaura.accounts.tokens import list_tokens, revoke_token
from tagaura.catalogue import live_plays
from tagaura.cli.main import cli
from tagaura.connections.forwarding import forward_due_listens
from tagaura.core.encryption import KEY_FILE_NAME
from tagaura.indexer.backup.export import export_lines
from tests.service.live_server import run_live_server

from .conftest import get_play_counts

TIME = 1_700_000_000


def make_listen(artist="Band 1", title="Song", listened_at=TIME, **info):
    metadata = {"artist_name": artist, "track_name": title, "additional_info": info}
    return {"track_metadata": metadata} | ({"listened_at": listened_at} if listened_at else {})


def submit_listens(site, *listens, listen_type="import", token=None):
    headers = {"Authorization": f"Token {token or site.token}"}
    body = {"listen_type": listen_type, "payload": listens}
    return site.http.post("/1/submit-listens", json=body, headers=headers)


def forward_listens(site):
    """Make one forwarding attempt, whatever the backoff, and return the connection's status."""
    forward_due_listens(site.client.settings, site.client.catalogue, time.time() + 7200)
    return site.client.connections.list_connections("ann").connections[0]


@pytest.fixture
def listenbrainz():
    with FakeListenBrainz() as server:
        yield server


@pytest.fixture
def forwarding_site(open_site, listenbrainz):
    site = open_site(listenbrainz)
    site.client.connections.add("ann", "listenbrainz", secret=USER_TOKEN)
    return site


def test_acknowledged_scrobbles_survive_a_kill_and_are_forwarded(
    forwarding_site, listenbrainz, writable_directory
):
    site, listenbrainz.fault = forwarding_site, 503
    with run_live_server(writable_directory, **site.values) as server:
        scrobbler = liblistenbrainz.ListenBrainz(api_base_url=server.url)
        with pytest.raises(InvalidAuthTokenException):
            scrobbler.set_auth_token("wrong")
        scrobbler.set_auth_token(site.token)
        listens = [liblistenbrainz.Listen("Song", "Band 1", TIME + 300 * n) for n in range(4)]
        with pytest.raises(ListenBrainzAPIException) as failure:
            scrobbler.submit_single_listen(liblistenbrainz.Listen("Song", "Band 1", 1000 * TIME))
        assert "listened_at" in failure.value.message
        assert scrobbler.submit_playing_now(liblistenbrainz.Listen("Now", "Band 2"))
        scrobbler.submit_multiple_listens(listens[:3])
        assert scrobbler.submit_single_listen(listens[3]) == {"status": "ok"}
        os.killpg(server.process.pid, signal.SIGKILL)
    assert get_play_counts(site.client) == {"Band 1": 4}

    listenbrainz.fault = None
    site.client.connections.sync("ann", "listenbrainz")
    with run_live_server(writable_directory, **site.values):
        wait_until(lambda: len(listenbrainz.listens) >= 4)
    times = [listen["listened_at"] for _, listen in listenbrainz.listens[:4]]
    assert times == [listen.listened_at for listen in listens]


def test_repeated_and_twice_reported_plays_count_once(open_site):
    site = open_site()
    navidrome_listen = make_listen(submission_client="Navidrome", duration_ms=200_000)
    for _ in range(2):
        assert submit_listens(site, navidrome_listen, listen_type="single").json == {"status": "ok"}
    submit_listens(site, make_listen("band 1", "Song", TIME + 4, submission_client="Phone"))
    assert sum(get_play_counts(site.client).values()) == 1
    submit_listens(site, navidrome_listen | {"listened_at": str(TIME + 600)})
    assert site.client.recommend("ann").profile[0].plays == 2


@pytest.mark.parametrize(
    "info",
    [
        {"artist_names": ["Old name", "Band 3"], "artist_mbids": [make_mbid("Band 1"), ""]},
        {"artist_names": ["Band 1", "Band 3"], "artist_mbids": None},
    ],
)
def test_listed_artists_and_mbids_win_over_the_credit(open_site, info):
    site = open_site()
    submit_listens(site, make_listen("A credit", **info))
    assert get_play_counts(site.client) == {"Band 1": 1, "Band 3": 1}


@pytest.mark.parametrize(
    ("listen_type", "listens", "cause"),
    [
        ("import", [], "length >= 1"),
        ("import", [make_listen()] * 1001, "length <= 1000"),
        ("single", [make_listen()] * 2, "exactly one"),
        ("other", [make_listen()], "listen_type"),
        ("playing_now", [make_listen()], "listened_at"),
        ("import", [make_listen(), make_listen(listened_at=None)], "payload[1]: listened_at"),
        ("import", [make_listen(listened_at=1_000_000_000)], "October 2002"),
        ("import", [make_listen(artist=" ")], "artist_name is empty"),
        ("import", [make_listen(title="a\0b")], "null character"),
        ("import", [make_listen() | {"user": "bob"}], "unknown field"),
        ("import", [make_listen(comment="x" * 11_000)], "10,240 bytes"),
        ("import", [make_listen(tags=["x"] * 51)], "tags"),
        ("import", [make_listen(duration=1, duration_ms=1000)], "both duration"),
        ("import", [make_listen(artist_mbids=["1"])], "artist_mbids"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_invalid_submission_is_answered_400_and_stores_nothing(
    open_site, listen_type, listens, cause
):
    site = open_site()
    response = submit_listens(site, *listens, listen_type=listen_type)
    assert (response.status_code, response.json["code"]) == (400, 400)
    assert cause in response.json["error"]
    assert get_play_counts(site.client) == {}


def test_scrobbled_play_is_not_counted_again_from_a_file(open_site, tmp_path):
    site, path = open_site(), tmp_path / "scrobbles.csv"
    submit_listens(site, make_listen(submission_client="Navidrome"))
    path.write_text("Band 1,Album,Song,14 Nov 2023 22:13\nBand 1,Album,Other,14 Nov 2023 22:30\n")
    arguments = ["import", str(path), "--listener", "ann", "--no-reindex"]
    CliRunner().invoke(cli, arguments, env=site.client.settings.to_environment())
    assert get_play_counts(site.client) == {"Band 1": 2}


def test_number_of_sources_is_bounded_and_no_play_is_lost(open_site):
    site = open_site()
    listens = [
        make_listen(title=str(n), listened_at=TIME + n, submission_client=str(n))
        for n in range(200)
    ]
    submit_listens(site, *listens)
    assert len({play.source for play in site.client.listeners.export("ann").plays}) == 11
    assert get_play_counts(site.client) == {"Band 1": 200}


def test_duplicate_rule_runs_without_write_lock_and_repeats_if_outdated(open_site, monkeypatch):
    site, sum_plays, scopes = open_site(), live_plays.sum_plays_by_ref, []

    def sum_plays_during_write(db, scope):
        path = site.client.settings.data_directory.catalogue_path
        with closing(sqlite3.connect(path, timeout=0)) as other_db, other_db:
            other_db.execute("UPDATE listeners SET revision = revision + ?", [not scopes])
        scopes.append(scope)
        return sum_plays(db, scope)

    monkeypatch.setattr(live_plays, "sum_plays_by_ref", sum_plays_during_write)
    assert submit_listens(site, make_listen()).status_code == 200
    assert (len(scopes), get_play_counts(site.client)) == (4, {"Band 1": 1})


def test_submission_near_too_many_stored_plays_is_refused(open_site, monkeypatch):
    monkeypatch.setattr(live_plays, "MAX_NEARBY_ROWS", 2)
    site = open_site()
    submit_listens(site, *(make_listen(title=title) for title in "abc"))
    assert "Over 2 plays" in submit_listens(site, make_listen()).json["error"]
    assert submit_listens(site, make_listen(listened_at=TIME + 10**6)).status_code == 200
    assert get_play_counts(site.client) == {"Band 1": 4}


def test_only_a_current_listener_token_is_accepted(open_site):
    site = open_site(require_sign_in=True)
    assert site.http.get(f"/1/validate-token?token={site.token}").json["user_name"] == "ann"
    assert site.http.get("/1/validate-token").json["code"] == 400
    revoke_token(site.client.catalogue, "ann", list_tokens(site.client.catalogue, "ann")[0].id)
    for token in (site.token, TOKEN):
        assert site.http.get(f"/1/validate-token?token={token}").json["valid"] is False
        assert submit_listens(site, make_listen(), token=token).json["code"] == 401


def test_forwarding_is_opt_in_and_token_is_never_readable(open_site, listenbrainz):
    site = open_site(listenbrainz)
    submit_listens(site, make_listen(title="Before"))
    body, path = {"listener": "ann", "service": "listenbrainz"}, "/api/v1/listener/connections"
    refusal = site.http.post(path, json=body | {"secret": "wrong"}, headers=site.headers)
    assert (refusal.status_code, refusal.json["field"]) == (400, "secret")
    response = site.http.post(path, json=body | {"secret": USER_TOKEN}, headers=site.headers)
    assert response.json["connections"][0]["user"] == "ann_lb"
    listen = make_listen(title="After", listened_at=TIME + 900, spotify_id="unchanged")
    submit_listens(site, listen, listen_type="single")
    assert (forward_listens(site).queued, listenbrainz.listens) == (0, [("single", listen)])

    root = site.client.settings.data_directory.root
    export = b"".join(export_lines(site.client.catalogue))
    own_export = site.http.get("/api/v1/listener/export?listener=ann", headers=site.headers).data
    files = [path.read_bytes() for path in root.rglob("*") if path.is_file()]
    assert not any(
        USER_TOKEN.encode() in data for data in [response.data, export, own_export, *files]
    )
    assert (root / KEY_FILE_NAME).read_bytes() not in export


@pytest.mark.parametrize("fault", [401, 429, 503, 400])
def test_failed_forwarding_keeps_the_queue_and_backs_off(forwarding_site, listenbrainz, fault):
    site, listenbrainz.fault = forwarding_site, fault
    submit_listens(site, make_listen())
    status = forward_listens(site)
    assert (status.queued, f"ListenBrainz: HTTP {fault}" in status.error) == (1, True)
    listenbrainz.fault = None
    forward_due_listens(site.client.settings, site.client.catalogue, time.time() - 60)
    assert listenbrainz.listens == []
    assert (forward_listens(site).error, len(listenbrainz.listens)) == (None, 1)


def test_one_rejected_listen_does_not_block_its_batch(forwarding_site, listenbrainz):
    listenbrainz.rejected_titles = {"3"}
    submit_listens(forwarding_site, *(make_listen("A", str(n), TIME + n) for n in range(6)))
    status = forward_listens(forwarding_site)
    titles = [listen["track_metadata"]["track_name"] for _, listen in listenbrainz.listens]
    assert (titles, status.queued, "rejected" in status.error) == (list("01245"), 0, True)


def test_only_the_latest_playing_now_is_forwarded(forwarding_site, listenbrainz):
    for title in ("First", "Second"):
        listen = make_listen(title=title, listened_at=None)
        submit_listens(forwarding_site, listen, listen_type="playing_now")
    forward_listens(forwarding_site)
    assert listenbrainz.listens == [("playing_now", listen)]
    assert get_play_counts(forwarding_site.client) == {}


def test_token_is_not_sent_to_a_changed_url_or_without_its_key(forwarding_site, open_site):
    submit_listens(forwarding_site, make_listen())
    with FakeListenBrainz() as other_server:
        assert "listenbrainz_url has changed" in forward_listens(open_site(other_server)).error
        assert other_server.requests == []
    (forwarding_site.client.settings.data_directory.root / KEY_FILE_NAME).unlink()
    status = forward_listens(forwarding_site)
    assert (status.queued, "connect the account again" in status.error) == (1, True)


def test_deleting_listener_deletes_connection_and_queue(forwarding_site):
    submit_listens(forwarding_site, make_listen(title="A private title"))
    forwarding_site.client.listeners.delete("ann", reindex=False)
    export = b"".join(export_lines(forwarding_site.client.catalogue)).decode()
    assert "private title" not in export and json.dumps("ann_lb") not in export
