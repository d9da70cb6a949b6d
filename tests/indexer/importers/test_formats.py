import io
import json
import plistlib
import zipfile
from datetime import datetime

import openpyxl
import pytest

from tagaura.errors import InvalidError
from tagaura.indexer.importers import ParseOptions
from tagaura.schemas.histories import RowCounts

from . import exports
from .conftest import build_zip, format_jsonl
from .exports import TruePlay, format_csv

PLAYS = [TruePlay(["Low"], f"Song {n}", 1_700_000_000 + 300 * n, 200) for n in range(3)]
SPOTIFY_ID = "0wz0jO9anccPzH04N7FLBH"


def load_plays(harness, content, expected_rows, **options):
    result = harness.load(content, listener="me", **options)
    assert result.rows == RowCounts(*expected_rows)
    return harness.get_plays()


@pytest.mark.parametrize("write", exports.WRITERS)
def test_known_export_is_not_read_as_generic_table(harness, write):
    result = harness.load(write(PLAYS), listener="me")
    assert "table" not in result.formats[0] and result.columns == {}
    assert (result.rows, result.stored) == (RowCounts(3, 3, 0, 0, 0), {"plays": 3})
    assert harness.load(write(PLAYS), listener="me").rows == RowCounts(3, 0, 3, 0, 0)


def test_generic_table_reports_columns_used(harness):
    result = harness.load("Rating,Band,Play count\n5,Low,3\n", listener="me")
    assert result.columns == {"artist": "Band", "plays": "Play count"}


@pytest.mark.parametrize("write", [exports.write_maloja, exports.write_lastfmstats_json])
def test_truncated_json_object_stores_nothing(harness, write):
    with pytest.raises(InvalidError, match="truncated"):
        harness.load(write(PLAYS)[:-30], listener="me")
    assert harness.get_plays() == {}


def test_time_rounded_by_spreadsheet_is_refused(harness):
    with pytest.raises(InvalidError, match="rounded"):
        harness.load("Artist;Track;Date#ann\nLow;Words;1,70946E+12\n", listener="me")


def test_apple_music_paused_play_counts_once(harness):
    header = [
        *("Artist Name", "Song Name", "Event Type", "Event Start Timestamp", "End Reason Type"),
        *("Start Position In Milliseconds", "Play Duration Milliseconds"),
    ]
    rows = [
        ["Low", "Words", "PLAY_START", "2022-05-01T08:00:00.000Z", "", 0, ""],
        ["Low", "Words", "PLAY_END", "2022-05-01T08:00:00.000Z", "PAUSED", 0, 61_000],
        [
            "Low",
            "Words",
            "PLAY_END",
            "2022-05-01T09:00:00.000Z",
            "NATURAL_END_OF_TRACK",
            61_000,
            9e4,
        ],
        ["Wire", "Brazil", "", "2022-05-01T10:00:00.000Z", "NATURAL_END_OF_TRACK", 0, 21_000],
        ["Can", "Spoon", "PLAY_END", "2022-05-01T11:00:00.000Z", "SKIPPED", 0, -400],
        ["", "", "PLAY_END", "2022-05-01T12:00:00.000Z", "", 0, 900_000],
    ]
    assert load_plays(harness, format_csv([header, *rows]), (6, 2, 0, 4, 0)) == {
        "Low": 1,
        "Wire": 1,
    }


def test_apple_music_without_artists_is_read_from_daily_tracks(harness):
    activity = (
        "Song Name,Event Start Timestamp,Play Duration Milliseconds\nWords,2024-01-01,90000\n"
    )
    with pytest.raises(InvalidError, match="Daily Tracks"):
        harness.load(activity, listener="me")
    members = {
        "Apple Music Play Activity.csv": activity,
        "Apple Music - Container Details.csv": "Artists,Play Count\nLow,99\n",
        "Apple Music - Play History Daily Tracks.csv": "Date Played,Play Count,Track Description\n"
        "20240101,2,Low - Words - Live\n20240102,1,Low - Fear\n20240102,0,Can - Spoon\n",
    }
    assert load_plays(harness, build_zip(members), (3, 2, 0, 1, 0)) == {"Low": 3}


def test_itunes_library_sums_music_play_counts(harness):
    tracks = [
        {"Artist": "Sigur Rós", "Play Count": 4},
        {"Album Artist": "Sigur Rós", "Play Count": 1, "Podcast": False},
        {"Artist": "A Show", "Play Count": 9, "Podcast": True},
        {"Artist": "Can"},
    ]
    library = {
        "Tracks": {str(number): track for number, track in enumerate(tracks)},
        "Playlists": [{"Name": "All", "Playlist Items": [{"Track ID": 0}]}],
    }
    content = plistlib.dumps(library, sort_keys=False)
    with pytest.raises(InvalidError, match="truncated"):
        harness.load(content[:-200], listener="me")
    assert load_plays(harness, content, (4, 2, 0, 2, 0)) == {"Sigur Rós": 5}


def test_youtube_history_skips_videos_advertisements_and_removed_tracks(harness):
    song, *_ = json.loads(exports.write_youtube_music(PLAYS))
    others = [{"header": "YouTube"}, {"details": [{"name": "From Google Ads"}]}, {"subtitles": []}]
    content = json.dumps([song, *(song | other for other in others)])
    assert load_plays(harness, content, (4, 1, 0, 3, 0)) == {"Low - Topic": 1}


def test_spotify_track_in_library_and_playlists_counts_once(harness):
    uri = f"spotify:track:{SPOTIFY_ID}"
    library = {
        "tracks": [{"artist": "Low", "album": "Trust", "track": "Canada", "uri": uri}],
        "bannedTracks": [{"artist": "Can", "album": "x", "track": "y", "uri": "spotify:track:2"}],
        "artists": [{"name": "Low", "uri": f"spotify:artist:{SPOTIFY_ID}"}],
    }
    items = [
        {"track": {"trackName": "Canada", "artistName": "Low", "trackUri": uri}},
        {"track": None, "localTrack": {"uri": "spotify:local:Pink+Flag:Demos:One:120"}},
        {"track": None, "episode": {"episodeName": "Talk"}},
    ]
    members = {
        "YourLibrary.json": json.dumps(library),
        "Playlist1.json": json.dumps({"playlists": [{"name": "Mix", "items": items}]}),
        "export.csv": f"Track ID,Track Name,Artist Name(s)\n{SPOTIFY_ID},Canada,Low\n",
    }
    assert load_plays(harness, build_zip(members), (6, 3, 2, 1, 0)) == {"Low": 1, "Pink Flag": 1}


def test_spotify_long_item_counts_only_for_known_artist(harness):
    harness.load(format_jsonl({"name": "The Necks"}))
    plays = [TruePlay([name], "x", 1_700_000_000, 3_300) for name in ("The Necks", "Daily News")]
    content = exports.write_spotify_account(plays)
    assert load_plays(harness, content, (2, 1, 0, 1, 0)) == {"The Necks": 1}


def test_rockbox_log_without_header_or_clock_counts_listens(harness):
    log = (
        'Low\t\t12" Mix\t\t200\tL\t0\t\nLow\t\t12" Mix\t\t200\tL\t0\nCan\t\tSpoon\t2\t200\tS\t0\t\n'
    )
    content = build_zip({".scrobbler.log": log + "Low\t\tWords\t\t200\tL\t0\t\n"})
    assert load_plays(harness, content, (4, 3, 0, 1, 0)) == {"Low": 3}


def test_exportify_older_layout_keeps_bare_quotes_and_splits_bare_commas(harness):
    rows = [
        '"Say "No", Twice","Trust","Low,10,000 Maniacs"',
        '"One","The 12"","Evelyn "Champagne" King"',
        '"Two","Flower Boy","Tyler, The Creator,Low"',
    ]
    content = "Track ID,Track Name,Album Name,Artist Name(s),Added At\n" + "".join(
        f"{SPOTIFY_ID[:-1]}{number},{row},2020-05-01T18:35:19Z\n" for number, row in enumerate(rows)
    )
    assert load_plays(harness, content, (3, 3, 0, 0, 0)) == {
        "Low": 2,
        "10,000 Maniacs": 1,
        'Evelyn "Champagne" King': 1,
        "Tyler, The Creator": 1,
    }


@pytest.mark.parametrize("header", ["Track URI,Track Name,Artist URI(s),Album URI", "a,b,c,d"])
def test_exportify_without_artist_column_is_refused(harness, header):
    with pytest.raises(InvalidError, match=r"artist column.*missing"):
        harness.load(
            f"{header}\nspotify:track:1,x,spotify:artist:1,spotify:album:1\n", listener="me"
        )


def test_genre_lists_are_split_into_tags(harness):
    result = harness.load('artist,genres\nLow,"Slowcore; Indie, R&B/Soul"\nCan,Krautrock / Funk\n')
    assert {name: set(tags) for name, tags in harness.get_tags().items()} == {
        "Low": {"Slowcore", "Indie", "R&B/Soul"},
        "Can": {"Krautrock", "Funk"},
    }
    assert result.rows == RowCounts(2, 2, 0, 0, 0)


@pytest.mark.parametrize("text", ["artist,plays\nLow,1\nMúm,1\n", "Low\nMúm\n"])
def test_file_in_another_encoding_stores_nothing_until_it_is_named(harness, text):
    with pytest.raises(InvalidError, match="--encoding"):
        harness.load(text.encode("cp1252"), listener="me")
    assert harness.get_plays() == {}
    harness.load(
        text.encode("cp1252"), listener="me", parse_options=ParseOptions(encoding="cp1252")
    )
    assert harness.get_plays() == {"Low": 1, "Múm": 1}


def build_workbook(*sheets):
    workbook, content = openpyxl.Workbook(), io.BytesIO()  # its first sheet stays empty
    for rows in sheets:
        sheet = workbook.create_sheet()
        for row in rows:
            sheet.append(row)
    workbook.save(content)
    return content.getvalue()


def test_workbook_sheets_add_up_and_keep_cell_types(harness):
    first = [["My music"], [], ["Artist", "Plays", "Note"], [311, 2.0], ["Múm", 1200, "a\nb"]]
    content = build_workbook(first, [["Artist", "Plays"], ["Múm", 1]])
    assert load_plays(harness, build_zip({"plays.xlsx": content}), (3, 3, 0, 0, 0)) == {
        "311": 2,
        "Múm": 1201,
    }
    dated = build_workbook([["Artist", "Date"], ["Low", datetime(2024, 2, 1, 10, 30)]])
    harness.load(dated, listener="ann")
    assert harness.query_rows("SELECT at FROM plays") == {(1_706_783_400,)}
    harness.load(build_workbook([["Artist", "Tag", "Count"], ["Low", "slowcore", 1.125]]))
    assert harness.get_tags() == {"Low": {"slowcore": 1.125}}


def test_workbook_with_a_row_number_past_the_limit_is_refused(harness):
    with zipfile.ZipFile(io.BytesIO(build_workbook([["Artist"]]))) as archive:
        members = {
            name: archive.read(name).replace(b'<row r="1"', b'<row r="4000000000"')
            for name in archive.namelist()
        }
    with pytest.raises(InvalidError, match="row's number exceeds 1,048,576"):
        harness.load(build_zip(members), listener="me")


def test_itunes_library_whose_root_is_a_dictionary_is_refused(harness):
    with pytest.raises(InvalidError, match="It has no rows"):
        harness.load("<!-- <plist> --><dict><key>Tracks</key><dict/></dict>", listener="me")


@pytest.mark.parametrize(
    "content",
    [
        "Track Description,Date Played,Play Count\nLow\xa0-\xa0Words - Live,20200101,2\n",
        "Track Description,Date Played,Play Count\nLow \u2013 Words,20200101,2\n",
        plistlib.dumps({"Tracks": {"1": {"Artist": "Low", "Play\xa0Count": 2}}}),
    ],
    ids=["daily space", "daily dash", "library"],
)
def test_apple_export_with_typographic_spaces_or_dashes_keeps_its_plays(harness, content):
    assert load_plays(harness, content, (1, 1, 0, 0, 0)) == {"Low": 2}
