"""Every writer as a scenario: what it runs and starts from, and what must hold after a fault."""

import json
from collections.abc import Callable
from typing import NamedTuple

from harness.fakes.data import generate_fake_artists
from harness.fakes.listenbrainz import USER_TOKEN
from tagaura.schemas.download import STAGE_NAMES
from tests.faults import actions, states
from tests.faults.actions import SECRETS, post_json
from tests.faults.fixtures import generate_records
from tests.indexer.importers import exports
from tests.indexer.importers.conftest import build_zip

_START_TIME = 1_600_000_000


class InputFile(NamedTuple):
    """An argument that stands for the path of a file with this content."""

    content: bytes


class Scenario(NamedTuple):
    arguments: tuple  # as for `CommandProcess`
    read_state: Callable = states.read_artists
    assert_interrupted: Callable = states.assert_atomic
    start: str | None = None  # the scenario whose result it starts from, or the base directory
    prepare: Callable | None = None
    servers: str | None = None  # a key of `StandIns.setting_values`
    kill_share: int = 1  # relative to the other scenarios
    reindex_count: int = 0
    is_repeatable: bool = True  # whether a second run succeeds after a complete one


def _build_catalogue_scenarios():
    changed = [record | {"tags": {"dub": 9}} for record in generate_records("base", 40)[20:]]
    artists = InputFile("\n".join(map(json.dumps, generate_records("new", 400) + changed)).encode())
    rows = (f"fan {n % 7},base {n // 7 % 40},{_START_TIME + 600 * n}" for n in range(600))
    plays = InputFile("\n".join(["listener,artist,date", *rows]).encode())
    mbids = [artist.mbid for artist in generate_fake_artists(8)]
    return {
        "import": Scenario(("import", artists), reindex_count=1),
        "import alone": Scenario(("import", "--no-reindex", artists), kill_share=2),
        "import plays": Scenario(("import", "--no-reindex", plays), kill_share=2),
        "crawl": Scenario(
            ("crawl", "--depth", "0", *mbids),
            assert_interrupted=states.assert_keeps_artists,
            kill_share=3,
            reindex_count=1,
        ),
        "reindex": Scenario(("reindex",), kill_share=3, reindex_count=1),
        "full reindex": Scenario(("reindex", "--full"), kill_share=3, reindex_count=1),
        "migration": Scenario(
            ("listener", "tokens", "ann"),
            states.read_schema_and_rows,
            prepare=actions.write_released_catalogue,
            kill_share=2,
        ),
        "restore": Scenario(
            ("import", "--no-reindex", actions.RELEASE_DIRECTORY / "export.jsonl"),
            states.read_exported_data,
            states.assert_files_precede_commit,
            prepare=actions.clear_data_directory,
            kill_share=2,
        ),
    }


def _build_download_scenarios():
    """Each stage starts from the one before it, first with the older dumps and then the newer."""
    download = Scenario(("download", "open", "--json"), states.read_open_data, servers="dumps")
    scenarios, start = {}, None
    for prefix, servers in (("download", "dumps"), ("refresh", "newer dumps")):
        for stage in STAGE_NAMES:
            # Leads are committed by the request, and a refresh retires artists one at a time.
            is_atomic = stage != "wikipedia" and (prefix, stage) != ("refresh", "musicbrainz")
            scenarios[f"{prefix} {stage}"] = download._replace(
                arguments=(*download.arguments, "--no-reindex", "--only", stage),
                assert_interrupted=(
                    states.assert_atomic if is_atomic else states.assert_keeps_artists
                ),
                start=start,
                servers=servers,
                kill_share=1 + (stage == "musicbrainz"),
            )
            start = f"{prefix} {stage}"
    return scenarios | {
        "resumed download": scenarios["download musicbrainz"]._replace(
            prepare=actions.write_partial_download, kill_share=1
        ),
        "download": download._replace(
            assert_interrupted=states.assert_keeps_artists, reindex_count=2
        ),
    }


def _build_history_scenarios():
    plays = [
        exports.TruePlay([f"base {n % 9}"], f"Song {n}", _START_TIME + 600 * n, 200)
        for n in range(200)
    ]
    members = {
        "lastfm.csv": exports.write_lastfm_to_csv(plays[:100]) + "base 1,Album,Song,never\n",
        "spotify.json": exports.write_spotify_extended(plays[50:150]),
    }
    upload = InputFile(exports.write_maloja(plays[100:]).encode())
    listens = [
        {
            "listened_at": play.start,
            "track_metadata": {"artist_name": play.artists[0], "track_name": play.title},
        }
        for play in plays[60:]
    ]
    connection = {"listener": "ann", "service": "listenbrainz", "secret": USER_TOKEN}
    history = Scenario((), states.read_history, start="history import")
    return {
        "history import": history._replace(
            arguments=("import", "--no-reindex", "--listener=ann", InputFile(build_zip(members))),
            start=None,
            kill_share=2,
        ),
        "history upload": history._replace(arguments=(actions.import_upload, upload), kill_share=2),
        "connection": history._replace(
            arguments=(post_json, "/api/v1/listener/connections", connection),
            read_state=states.read_connections,
            prepare=actions.create_tokens,
            servers="listenbrainz",
        ),
        "scrobbles": history._replace(
            arguments=(
                post_json,
                "/1/submit-listens",
                {"listen_type": "import", "payload": listens},
                {"Authorization": f"Token {SECRETS['device']}"},
            ),
            start="connection",
        ),
        "forwarding": Scenario(
            (actions.send_queued_listens,),
            states.read_forwarding,
            states.assert_keeps_listens,
            start="scrobbles",
            servers="listenbrainz",
        ),
        "play counts": history._replace(
            arguments=("connection", "sync", "ann", "subsonic"),
            prepare=actions.connect_subsonic,
            servers="subsonic",
        ),
        "weekly list": history._replace(arguments=("discoveries", "show", "ann")),
        "weekly feedback": history._replace(
            arguments=(actions.set_discovery_feedback,), start="weekly list"
        ),
    }


def _build_account_scenarios():
    acceptance = {"invitation": SECRETS["invitation"], "password": "the old password"}
    passwords = {"current_password": acceptance["password"], "new_password": states.NEW_PASSWORD}
    saved_values = {
        "lidarr_url": "http://127.0.0.1:9",
        "lidarr_key": "a key",
        "lidarr_search": True,
    }
    account = Scenario((), states.read_accounts, start="connection", is_repeatable=False)
    return {
        "invitation": account._replace(arguments=("listener", "invite", "bob"), is_repeatable=True),
        "accepted invitation": account._replace(
            arguments=(post_json, "/api/v1/invitations/accept", acceptance)
        ),
        "password change": account._replace(
            arguments=(post_json, "/api/v1/listener/password", {"listener": "ann", **passwords}),
            start="accepted invitation",
        ),
        "listener deletion": account._replace(
            arguments=(actions.delete_listener,),
            read_state=states.read_listener_traces,
            assert_interrupted=states.assert_files_precede_commit,
            start="scrobbles",
        ),
        "saved settings": Scenario(
            (post_json, "/api/v1/settings", {"values": saved_values}), states.read_saved_settings
        ),
    }


def _build_playlist_scenarios(server):
    creation = Scenario(
        ("playlist", "Mix", "--like", "base 1", "--tracks", "6"),
        states.read_playlists,
        states.assert_keeps_playlists,
        servers=server,
    )
    change = creation._replace(start=f"{server} playlist")
    return {
        f"{server} playlist": creation,
        f"{server} playlist change": change._replace(
            arguments=("playlist", "Mix", "--like", "base 20", "--tracks", "8")
        ),
        f"{server} playlist deletion": change._replace(
            arguments=("playlists", "delete", "Mix"), is_repeatable=False
        ),
    }


SCENARIOS = {
    **_build_catalogue_scenarios(),
    **_build_download_scenarios(),
    **_build_history_scenarios(),
    **_build_account_scenarios(),
    **_build_playlist_scenarios("subsonic"),
    **_build_playlist_scenarios("jellyfin"),
}
