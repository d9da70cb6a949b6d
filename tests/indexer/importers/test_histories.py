import json
import tempfile
import tracemalloc
from collections import Counter
from datetime import date
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tagaura.catalogue import batch, play_reader
from tagaura.core.settings import Settings
from tagaura.domain.artist_names import ArtistRef
from tagaura.errors import InvalidError, TagauraError
from tagaura.indexer.importers import DateWindow, ParseOptions, import_files
from tagaura.indexer.importers.preview import preview_history
from tagaura.parsing.rejected_rows import get_rejected_rows_directory

from .conftest import MBID_A, MBID_B, ImportHarness, build_zip, format_jsonl
from .history_exports import (
    ADDRESS,
    DAY,
    EXPORT_FORMATTERS,
    PLAYS,
    START,
    build_listen,
    build_spotify_stream,
    format_ghan_csv,
    format_lastfm_to_csv,
    format_spotify_extended,
)


@pytest.mark.parametrize("format_export", EXPORT_FORMATTERS)
def test_import_history_twice_stores_plays_once_and_no_artists(harness, format_export):
    assert harness.load(format_export(PLAYS), listener="me").set_aside == 0
    assert not harness.load(format_export(PLAYS), listener="me").changed
    assert harness.get_plays() == {"Björk": 2, "NA": 1}
    assert harness.list_artists() == []
    preview = preview_history(Settings.load(harness.data_path), harness.root / "file")
    assert {total.name: total.plays for total in preview.artists} == harness.get_plays()


@pytest.mark.parametrize("format_export", EXPORT_FORMATTERS)
def test_import_date_window_includes_both_bounds(harness, format_export):
    plays = [(f"Day {day}", "x", START + day * DAY) for day in range(1, 5)]
    harness.load(
        format_export(plays), listener="me", window=DateWindow(date(2021, 2, 2), date(2021, 2, 3))
    )
    assert harness.get_plays() == {"Day 2": 1, "Day 3": 1}


@given(
    st.lists(st.sampled_from("ABC"), min_size=2, max_size=20),
    st.sampled_from(EXPORT_FORMATTERS),
    st.data(),
)
def test_import_overlapping_histories_stores_union(artists, format_export, data):
    plays = [(artist, "Song", START + 30_007 * n) for n, artist in enumerate(artists)]
    end = data.draw(st.integers(1, len(plays) - 1))
    start = data.draw(st.integers(0, end))
    with tempfile.TemporaryDirectory() as root:
        harness = ImportHarness(Path(root))
        harness.load(format_export(plays[:end]), listener="me")
        harness.load(format_export(plays[start:]), listener="me")
        assert harness.get_plays() == Counter(artists)
        harness.catalogue.close()


def test_import_same_plays_from_every_service_count_once(harness):
    for format_export in EXPORT_FORMATTERS:
        harness.load(
            format_export([(artist, track, timestamp + 17) for artist, track, timestamp in PLAYS]),
            listener="me",
        )
    assert harness.get_plays() == {"Björk": 2, "NA": 1}


def test_import_missing_listener_or_undated_window_is_refused(harness):
    with pytest.raises(InvalidError, match="--listener"):
        harness.load(format_spotify_extended(PLAYS))
    with pytest.raises(InvalidError, match="no dates"):
        harness.load("Low\n", listener="me", window=DateWindow(date(2021, 1, 1)))


def test_import_lastfm_csv_keeps_repeat_and_skips_now_playing(harness):
    format_export = "Low,,Words,\n" + format_lastfm_to_csv(
        [("Napalm Death", "You Suffer", START)] * 2
    )
    result = harness.load(format_export, listener="me")
    assert harness.get_plays() == {"Napalm Death": 2}
    assert result.skipped == {"tracks that were still playing": 1}


def test_import_play_resembling_header_is_stored(harness):
    harness.load(format_lastfm_to_csv([("Band", "Time", START), *PLAYS]), listener="me")
    assert harness.get_plays() == {"Band": 1, "Björk": 2, "NA": 1}


def test_import_history_resaved_by_spreadsheet_adds_no_plays(harness):
    harness.load(format_lastfm_to_csv(PLAYS), listener="me")
    resaved = "NA;;x;01/02/2021 12:00\r\n"
    assert not harness.load("Björk;;Isobel;31/01/2021 12:10\r\n" + resaved, listener="me").changed
    with pytest.raises(TagauraError, match="--date-order"):
        harness.load(resaved, listener="me")
    assert not harness.load(
        resaved, listener="me", parse_options=ParseOptions(date_order="dmy")
    ).changed
    harness.load(format_ghan_csv(PLAYS), listener="me")
    assert not harness.load(
        format_ghan_csv(PLAYS).replace(str(START), "1.61E+09"), listener="me"
    ).changed


def test_import_spotify_drops_non_plays_and_personal_fields(harness):
    rows = [
        build_spotify_stream("Low", "Words", START),
        build_spotify_stream(
            "Wire", "Field Day", START + 1, ms_played=28_000, reason_end="trackdone"
        ),
        build_spotify_stream("Skipped", "x", START + 2, ms_played=2_000, reason_end="fwdbtn"),
        build_spotify_stream("Private", "x", START + 3, incognito_mode=True),
        build_spotify_stream("Various Artists", "x", START + 4),
        build_spotify_stream(None, None, START + 5, episode_name="Talk"),
        build_spotify_stream("Low", "x", START) | {"ts": "soon"},
        build_spotify_stream("Low", "x", START, ms_played="long"),
    ]
    format_export = {
        "Spotify/Streaming_History_Audio_2021.json": json.dumps(rows),
        "Spotify/Userdata.json": json.dumps({"name": "secret-user", "id": "1"}),
        "Spotify/ReadMeFirst.pdf": "%PDF-1.4",
        "__MACOSX/._x.json": "\0",
    }
    result = harness.load(build_zip(format_export), listener="me")
    assert harness.get_plays() == {"Low": 1, "Wire": 1} and harness.list_artists() == []
    assert (sum(result.skipped.values()), result.set_aside, len(result.ignored)) == (4, 2, 2)
    assert Path(result.set_aside_file).parent == get_rejected_rows_directory(
        harness.catalogue.data_directory, "me"
    )
    stored_bytes = harness.read_all_bytes()
    assert (
        b"soon" in stored_bytes
        and ADDRESS.encode() not in stored_bytes
        and b"secret-user" not in stored_bytes
    )


def test_import_listenbrainz_credits_main_artists_only(harness):
    def build_mapping(join):
        first = {"artist_credit_name": "A", "artist_mbid": MBID_A, "join_phrase": join}
        return {"artists": [first, {"artist_credit_name": "B", "artist_mbid": MBID_B}]}

    listens = format_jsonl(
        build_listen("A feat. B", "x", START, mbid_mapping=build_mapping(" feat. ")),
        build_listen("A & B", "y", START + 1, mbid_mapping=build_mapping(" & ")),
        build_listen("Crosby, Stills, Nash & Young", "z", START + 2, mbid_mapping=None),
        build_listen("C, D", "z", START + 3, additional_info={"artist_names": ["C", "D"]}),
    )
    format_export = {
        "user.json": format_jsonl({"user_id": 1, "username": "me"}),
        "feedback.jsonl": format_jsonl(
            {"id": "1", "name": "No", "track_metadata": {"artist_name": "No"}}
        ),
        "listens/2021/1.jsonl": listens,
    }
    harness.load(build_zip(format_export), listener="me")
    assert harness.get_plays_by_ref() == {
        ArtistRef("A", MBID_A): 2,
        ArtistRef("B", MBID_B): 1,
        ArtistRef("Crosby, Stills, Nash & Young"): 1,
        ArtistRef("C"): 1,
        ArtistRef("D"): 1,
    }
    assert harness.list_artists() == []


@pytest.mark.parametrize("format_export", [format_ghan_csv, format_spotify_extended])
def test_import_longer_history_has_bounded_memory(harness, format_export, monkeypatch):
    monkeypatch.setattr(play_reader, "CHUNK_ROW_COUNT", 1_000)
    monkeypatch.setattr(batch, "_BULK_ROWS_PER_TRANSACTION", 1_000)
    peaks = []
    for count in (5_000, 15_000):
        path = harness.write(
            format_export([(f"A{n % 50}", "x", START + 200 * n) for n in range(count)])
        )
        tracemalloc.start()
        import_files(harness.catalogue, [path], listener=str(count))
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        assert sum(harness.get_plays(str(count)).values()) == count
    assert peaks[1] < 1.3 * peaks[0]


@pytest.mark.parametrize(
    ("file", "artist"),
    [
        ("exportify.csv", "Six by Seven"),
        ("listenbrainz-export.jsonl", "The Stranglers"),
        ("spotify-extended.2023.json", "All Time Low"),
        ("spotify-extended.endsong.json", "The Yardbirds"),
    ],
)
def test_import_real_exports_rejects_no_rows(harness, shared_data, file, artist):
    (result,) = import_files(
        harness.catalogue, [shared_data / "replies/imports" / file], listener="me"
    )
    assert harness.get_plays()[artist] == 1 and result.set_aside == 0
