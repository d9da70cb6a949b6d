"""Uploaded histories: the preview, storing, and the review of names."""

import json
import subprocess

import pytest
from filelock import FileLock

import tagaura
from harness.factories import AUTH_HEADERS, TOKEN
from harness.fakes.data import make_mbid
from tagaura.core.settings import Settings
from tagaura.errors import TooLargeError
from tagaura.indexer.importers import catalogue_writer, import_files
from tagaura.service.api import histories, importer_process
from tagaura.service.app import create_app
from tests.service.conftest import create_http_client


@pytest.fixture
def settings(writable_directory):
    return Settings.load(writable_directory).with_values(max_body_mb=1, token=TOKEN)


@pytest.fixture
def post_history(settings):
    """A function that posts `content` to /history and returns the response."""
    client = create_app(settings).test_client()

    def post_content(content, content_type=histories.UPLOAD_MEDIA_TYPE, headers=None, **query):
        return client.post(
            "/api/v1/history",
            data=content,
            content_type=content_type,
            query_string=query,
            headers=headers,
        )

    return post_content


def test_history_upload_is_parsed_and_not_stored(post_history, settings):
    plays = [
        {
            "endTime": f"2024-01-0{day} 10:00",
            "artistName": name,
            "trackName": "T",
            "msPlayed": 99_000,
        }
        for day, name in enumerate(["Sóley", "Low", "Sóley"], 1)
    ]
    preview = post_history(json.dumps(plays)).json
    assert [(artist["name"], artist["plays"]) for artist in preview["artists"]] == [
        ("Sóley", 2),
        ("Low", 1),
    ]
    stored_files = [path for path in settings.data_directory.root.rglob("*") if path.is_file()]
    assert not [path for path in stored_files if "Sóley".encode() in path.read_bytes()]


def test_history_encoding_parameter_is_applied(post_history):
    preview = post_history("artist,plays\nКино,3\n".encode("cp1251"), encoding="cp1251").json
    assert preview["artists"][0]["name"] == "Кино"


@pytest.mark.parametrize(
    ("content", "options", "status"),
    [
        (b"", {}, 400),
        (b"Low\n", {"content_type": "text/plain"}, 400),
        (b"Low\n", {"encoding": "--help me"}, 400),
        (b"Low\n", {"encoding": "no-such-encoding"}, 400),
        (b"Low\n" * 300_000, {}, 413),
    ],
    ids=["empty", "a form's type", "not a name", "unknown encoding", "too large"],
)
def test_history_invalid_upload_returns_problem(post_history, content, options, status):
    response = post_history(content, **options)
    assert (response.status_code, response.mimetype) == (status, "application/problem+json")


def test_history_concurrent_or_timed_out_upload_is_rejected(post_history, settings, monkeypatch):
    with FileLock(settings.data_directory.get_lock_path("history")):
        assert post_history(b"Low\n", headers=AUTH_HEADERS).status_code == 503
    with FileLock(settings.data_directory.get_lock_path("anonymous-history")):
        assert post_history(b"Low\n").status_code == 503
        assert post_history(b"Low\n", headers=AUTH_HEADERS).status_code == 200
    monkeypatch.setattr(importer_process, "IMPORT_TIMEOUT_SECONDS", 0.001)
    assert post_history(b"Low\n").status_code == 413


@pytest.mark.parametrize("limit", ["MAX_ANONYMOUS_CPU_SECONDS", "MAX_ANONYMOUS_MEGABYTES"])
def test_history_over_anonymous_budget_needs_token(post_history, monkeypatch, limit):
    monkeypatch.setattr(importer_process, limit, 0)
    response = post_history(b"Low\n")
    assert response.status_code == 413
    assert "Sign in" in response.json["detail"]
    assert post_history(b"Low\n", headers=AUTH_HEADERS).json["artists_total"] == 1


def test_signed_in_upload_over_memory_limit_is_refused(post_history, monkeypatch):
    monkeypatch.setattr(importer_process, "MAX_SIGNED_IN_MEGABYTES", 0)
    response = post_history(b"Low\n", headers=AUTH_HEADERS)
    assert response.status_code == 413 and "MB of memory" in response.json["detail"]


@pytest.mark.parametrize(
    ("limit", "value"), [("MAX_OWN_HISTORY_LOOKUPS", 1), ("MAX_OWN_HISTORY_REJECTED_MEGABYTES", 0)]
)
def test_own_history_over_limit_stores_nothing(
    writable_directory, tmp_path, monkeypatch, limit, value
):
    client = tagaura.open(writable_directory)
    (path := tmp_path / "plays.csv").write_text("artist,plays\nLow,3\nSlint,2\nCodeine,many\n")
    monkeypatch.setattr(catalogue_writer, limit, value)
    with pytest.raises(TooLargeError):
        import_files(client.catalogue, [path], listener="ann", is_own_history=True)
    assert client.listeners.all().total == 0
    assert import_files(client.catalogue, [path], listener="ann")[0].set_aside == 1


def upload_history(http_client, route, files, **query):
    return http_client.post(
        f"/api/v1/{route}",
        data="".join(files),
        content_type=histories.UPLOAD_MEDIA_TYPE,
        query_string={"sizes": [len(file.encode()) for file in files], **query},
        headers=AUTH_HEADERS,
    )


def test_previewed_stored_and_imported_histories_give_one_profile(writable_directory, tmp_path):
    files = [
        f"uts,artist,artist_mbid,track\n1300000000,Renamed,{make_mbid('Band 1')},a\n"
        "1700000000,band 2 & Band 4,,b\n1700000300,Band2,,c\n",
        "artist,plays\nBand 41,7\n" + "".join(f"Unknown {n},1\n" for n in range(150)),
    ]
    http_client, client = create_http_client(writable_directory), tagaura.open(writable_directory)
    preview = upload_history(http_client, "history", files).json
    stored = upload_history(http_client, "listener/history", files, listener="page").json
    for number, file in enumerate(files):
        (path := tmp_path / f"{number}.csv").write_text(file)
        import_files(client.catalogue, [path], listener="shell")

    expected = client.recommend("shell")
    assert preview == stored and client.recommend("page") == expected
    assert {item["id"]: item["weight"] for item in preview["artists"] if item["id"]} == {
        item.id: item.weight for item in expected.profile
    }
    assert sorted(item.id for item in expected.profile) == ["t:1", "t:2", "t:4", "t:41"]
    assert preview["unmatched_total"] == expected.unmatched_total == 151

    choice = {"listener": "page", "name": "Band2", "artist": "t:2"}
    review = http_client.post("/api/v1/listener/names", json=choice, headers=AUTH_HEADERS).json
    assert (review["unmatched_total"], review["matched_plays"]) == (150, 11)


@pytest.mark.parametrize(
    ("content", "status"),
    [
        ("user,artist,plays\nbob,Band 1,3\n", 200),
        ("user,artist,plays\nbob,Band 1,3\neve,Band 1,3\n", 400),
        ("listener,friend\nbob,ann\n", 400),
        ("artist,tag,count\nNew Band,rock,3\n", 400),
    ],
)
def test_stored_upload_writes_only_its_listeners_plays(writable_directory, content, status):
    http_client, client = create_http_client(writable_directory), tagaura.open(writable_directory)
    version = client.catalogue.get_version()
    response = upload_history(http_client, "listener/history", [content], listener="ann")
    assert (response.status_code, client.catalogue.get_version()) == (status, version)
    assert [item.name for item in client.listeners.all().listeners] == ["ann"] * (status == 200)


def test_upload_whose_importer_is_killed_is_answered_503(writable_directory, monkeypatch):
    class KilledProcess(subprocess.Popen):
        def __enter__(self):
            self.kill()
            return self

    monkeypatch.setattr(subprocess, "Popen", KilledProcess)
    response = create_http_client(writable_directory).post(
        "/api/v1/listener/history?listener=ann",
        data="artist,plays\nBand 1,3\n",
        content_type="application/octet-stream",
        headers=AUTH_HEADERS,
    )
    assert (response.status_code, "importer stopped" in response.json["detail"]) == (503, True)
