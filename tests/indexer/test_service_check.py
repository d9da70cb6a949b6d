"""`tagaura check --services`, with every URL setting on the loopback stand-in."""

import json
from collections import Counter

import pytest
from click.testing import CliRunner

from harness.fakes.responses import FakeResponse
from harness.fakes.services import services  # noqa: F401
from tagaura.cli.main import cli

BODY_BY_SERVICE = {
    "metabrainz_dumps": b"20261015-000003\n",
    "wikidata_query": {"results": {"bindings": []}},
    "wikipedia": {"query": {"pages": []}},
    "wikidata": {"query": {"general": {}}},
    "musicbrainz": {"id": "a74b1b7f-71a5-4011-9441-d0b5e4122711"},
    "listenbrainz": [],
    "labs": [],
}


@pytest.fixture
def run_check(services, tmp_path):  # noqa: F811
    """Return a function that runs the command against `responses`, and counts its requests."""

    def run(responses, *arguments, **settings):
        responses = {name: FakeResponse(body) for name, body in BODY_BY_SERVICE.items()} | responses
        services.hooks.append(lambda request: responses[request.service])
        variables = {
            f"TAGAURA_{name.upper()}": value.format(url=services.url)
            for name, value in settings.items()
        }
        command = ["check", "--services", "--data", str(tmp_path / "new"), *arguments]
        result = CliRunner().invoke(cli, command, env=variables)
        return result, Counter(request.service for request in services.requests)

    return run


def test_working_services_get_one_request_each(run_check):
    result, request_counts = run_check({})
    assert result.exit_code == 0, result.output
    assert request_counts == dict.fromkeys(BODY_BY_SERVICE, 1)
    assert result.stdout.count("works") == len(BODY_BY_SERVICE)
    assert "lastfm_key" in result.stdout


def test_commons_is_checked_if_it_supplies_photos(run_check):
    responses = {"commons": FakeResponse(b"", 404)}
    result, request_counts = run_check(
        responses, photo_sources="commons", commons_url="{url}/commons"
    )
    assert (result.exit_code, request_counts["commons"]) == (1, 1)
    assert "commons_url" in result.output


def test_failures_name_the_setting_to_check_and_hide_secrets(run_check):
    subsonic_body = {"subsonic-response": {"status": "failed", "error": {"code": 40}}}
    responses = {
        "metabrainz_dumps": FakeResponse(b"", 404),
        "musicbrainz": FakeResponse(b"", 503),
        "wikipedia": FakeResponse(b"<html>Sign in to this network</html>"),
        "listenbrainz": FakeResponse({"valid": False}),
        "lastfm": FakeResponse({"error": 10, "message": "Invalid key s3cret"}, 403),
        "subsonic": FakeResponse(subsonic_body),
        "jellyfin": FakeResponse(b"", 401),
        "lidarr": FakeResponse([]),
    }
    secrets = (
        "listenbrainz_token",
        "lastfm_key",
        "subsonic_password",
        "jellyfin_key",
        "lidarr_key",
    )
    urls = {f"{name}_url": f"{{url}}/{name}" for name in ("subsonic", "jellyfin", "lidarr")}
    result, request_counts = run_check(
        responses, "--json", subsonic_user="ann", **dict.fromkeys(secrets, "s3cret"), **urls
    )
    assert (result.exit_code, set(request_counts.values())) == (1, {1})
    advice = {entry["service"]: entry["advice"] for entry in json.loads(result.stdout)["services"]}
    expected_settings = {
        "MetaBrainz dumps": "metabrainz_dumps_url",
        "MusicBrainz": "musicbrainz_url",
        "Wikipedia": "wikipedia_url",
        "ListenBrainz": "listenbrainz_token",
        "Last.fm": "lastfm_key",
        "Subsonic": "subsonic_password",
        "Jellyfin": "jellyfin_key",
    }
    assert {name for name, text in advice.items() if text} == expected_settings.keys()
    assert all(setting in advice[name] for name, setting in expected_settings.items())
    assert "s3cret" not in result.output
