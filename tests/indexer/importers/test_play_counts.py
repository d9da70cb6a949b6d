"""Undated listening data: playlists, lists of names, and tables of play counts or friends."""

import json
from pathlib import Path

import pytest

from tagaura.core.settings import Settings
from tagaura.errors import InvalidError
from tagaura.indexer.importers.preview import preview_history

from .conftest import FRIENDS_QUERY, build_zip

WATSONBOX = (
    '"spotify:track:1","One","spotify:artist:1, spotify:artist:2","Tyler\\, The Creator, AC/DC"\n'
    '"spotify:track:2","Two","spotify:artist:2","AC/DC"\n'
)


@pytest.mark.parametrize(
    "playlist",
    [
        '"Track URI","Track Name","Artist URI(s)","Artist Name(s)"\n' + WATSONBOX,
        '"Track-URI","Titel","Künstler-URI(s)","Künstlername(n)"\n' + WATSONBOX,
        '"トラックURI","トラック名","アーティストURI","アーティスト名"\n' + WATSONBOX,
        "\ufeffTrack URI,Track Name,Album Name,Artist Name(s),Genres\n"
        'spotify:track:1,One,x,"Tyler, The Creator;AC/DC",rap\nspotify:track:2,Two,y,AC/DC,\n',
    ],
)
def test_import_exportify_track_in_two_playlists_counts_once(harness, playlist):
    result = harness.load(build_zip({"a.csv": playlist, "b.csv": playlist}), listener="me")
    assert harness.get_plays() == {"Tyler, The Creator": 1, "AC/DC": 2}
    assert result.set_aside == 0


@pytest.mark.parametrize(
    "header",
    [
        '"Album URI","Album Name","Album Artist URI(s)","Album Artist Name(s)","Type","Added At"',
        '"URI de l\'album","Album","URI des artistes","Noms des artistes","Type","Ajouté le"',
    ],
)
@pytest.mark.parametrize("is_zipped", [False, True])
def test_import_exportify_saved_albums_counts_one_play_per_album(harness, header, is_zipped):
    rows = WATSONBOX.replace(":track:", ":album:").replace(
        "\n", ',"album","2024-01-31T12:00:00Z"\n'
    )
    content = f"{header}\n{rows}"
    result = harness.load(
        build_zip({"saved_albums.csv": content}) if is_zipped else content, listener="me"
    )
    assert harness.get_plays() == {"Tyler, The Creator": 1, "AC/DC": 2}
    assert (result.formats, result.set_aside) == (["an Exportify playlist"], 0)


NAMES = ["Earth, Wind & Fire", "10,000 Maniacs", "NA", "311", "[spunge]", "!!!", "null"]


@pytest.mark.parametrize("line", ["{}\n", "{}\r\n\r\n", "- {}\n", "12. {}\n", '"{}",\n'])
@pytest.mark.parametrize("preamble", ["", "Artist\n", "# Favourites\n"])
def test_import_name_list_counts_each_name_once(harness, preamble, line):
    harness.load(preamble + "".join(line.format(name) for name in NAMES), listener="me")
    assert harness.get_plays() == dict.fromkeys(NAMES, 1)


@pytest.mark.parametrize("name", NAMES)
def test_import_single_name_counts_one_play(harness, name):
    harness.load(name, listener="me")
    assert harness.get_plays() == {name: 1}


@pytest.mark.parametrize(
    "content",
    [
        "Low,12\nWire,3\n",
        "plays\n12\n3\n",
        "artist, rating\nLow, good\n",
        "<!DOCTYPE html>\n<p>\nNot found\n",
        '{"error": 6}\n',
        "[1, 2, 3]\n",
        b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR",
    ],
)
def test_import_unknown_format_is_not_read_as_name_list(harness, content):
    with pytest.raises(InvalidError):
        harness.load(content, listener="me")
    assert harness.get_plays() == {}


def test_import_listening_table_sums_by_listener(harness):
    table = "User;Artist;Play count\nann;Low;1.200\nbob;Low;3\nann;Low;5\nbob;Wire;many\nbob;X;0\n"
    result = harness.load(table)
    assert (harness.get_plays("ann"), harness.get_plays("bob")) == ({"Low": 1205}, {"Low": 3})
    assert json.loads(Path(result.set_aside_file).read_text())["row"] == {
        "artist": "Wire",
        "plays": "many",
    }
    assert not harness.load(table).changed
    with pytest.raises(InvalidError, match="several listeners"):
        preview_history(Settings.load(harness.data_path), harness.root / "file")


def test_import_listening_table_skips_total_row(harness):
    harness.load("artist,plays\nLow,2\nTotal,5\nWire,3\nTotal,10\n", listener="me")
    assert harness.get_plays() == {"Low": 2, "Total": 5, "Wire": 3}


def test_import_friend_and_expert_tables_stores_valid_rows(harness):
    harness.load("listener,friend\nann,bob\nann,NA\n")
    assert harness.query_rows(FRIENDS_QUERY) == {("ann", "bob"), ("ann", "NA")}
    result = harness.load("expert,artist,rank\nann,Low,1\nbob,Low,2.0\nbob,Wire,0\nbob,Wire,1.5\n")
    assert harness.query_rows(
        "SELECT listeners.name, refs.name, rank FROM expert_ranks "
        "JOIN listeners USING (listener) JOIN refs USING (ref)"
    ) == {("ann", "Low", 1), ("bob", "Low", 2)}
    assert [problem.line for problem in result.problems] == [4, 5]
