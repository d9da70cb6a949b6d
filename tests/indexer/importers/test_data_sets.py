import pytest

from tagaura.domain.artist_names import ArtistRef
from tagaura.errors import InvalidError
from tagaura.indexer.importers import ParseOptions, import_files
from tagaura.indexer.importers.formats import musicbrainz_dump

from .conftest import (
    FRIENDS_QUERY,
    HETREC,
    MBID_A,
    MBID_B,
    build_tar,
    build_zip,
    encode_content,
    format_jsonl,
)


@pytest.mark.parametrize("container", ["zip", "zip of a directory", "directory"])
def test_import_hetrec_stores_tags_plays_and_friends(harness, container):
    if container == "directory":
        (path := harness.root / "hetrec").mkdir()
        for name, content in HETREC.items():
            (path / name).write_bytes(encode_content(content))
    else:
        prefix = "" if container == "zip" else "hetrec/"
        path = harness.write(
            build_zip({prefix + name: content for name, content in HETREC.items()})
        )
    (result,) = import_files(harness.catalogue, [path])
    assert harness.get_tags() == {'"Weird Al" Yankovic': {"comedy": 1}, "Björk": {"íslenskt": 2}}
    assert [artist.id for artist in harness.list_artists()] == ["hetrec:1", "hetrec:2"]
    assert harness.get_plays("hetrec:7") == {"hetrec:1": 30, "hetrec:2": 5}
    assert harness.query_rows(FRIENDS_QUERY) == {("hetrec:7", "hetrec:8"), ("hetrec:8", "hetrec:7")}
    assert (result.set_aside, sum(result.skipped.values())) == (0, 1)
    assert not import_files(harness.catalogue, [path])[0].changed


@pytest.mark.parametrize(
    ("members", "cause"),
    [
        ({k: v for k, v in HETREC.items() if k != "tags.dat"}, "lacks tags.dat"),
        (HETREC | {"user_friends.dat": "userID\tfriendID\r\n7"}, "truncated"),
        (HETREC | {"user_friends.dat": "a\tb\n"}, "columns"),
    ],
)
def test_import_damaged_hetrec_stores_nothing(harness, members, cause):
    with pytest.raises(InvalidError, match=cause):
        harness.load(build_zip(members))
    assert harness.list_artists() == [] and harness.get_plays("hetrec:7") == {}


def test_import_hetrec_saved_as_utf8_uses_encoding_option(harness):
    members = HETREC | {"tags.dat": "tagID\ttagValue\n1\tcom\ufffddy\n2\tíslenskt\n"}
    harness.load(build_zip(members), parse_options=ParseOptions(encoding="utf-8"))
    assert list(harness.get_tags().values()) == [{"com\ufffddy": 1}, {"íslenskt": 2}]


def test_import_hetrec_latin1_tag_after_sample_is_decoded(harness):
    padding = "".join(f"{tag_id}\t{'x' * 900}\n" for tag_id in range(3, 400))
    tags = f"tagID\ttagValue\n1\tcomedy\n{padding}2\tíslenskt\n".encode("latin-1")
    assert harness.load(build_zip(HETREC | {"tags.dat": tags})).set_aside == 0
    assert harness.get_tags()["Björk"] == {"íslenskt": 2}


def test_import_real_data_gives_published_counts(harness, shared_data):
    files = ["hetrec2011-lastfm-2k.zip", "hetrec-wikipedia.jsonl.gz"]
    hetrec, wikipedia = import_files(harness.catalogue, [shared_data / file for file in files])
    assert (hetrec.new_artists, wikipedia.new_artists) == (17_632, 0)
    assert (hetrec.stored["play counts"], hetrec.stored["friendships"]) == (92_834, 25_434)
    assert hetrec.stored["taggings"] + sum(hetrec.skipped.values()) == 186_479
    assert hetrec.set_aside == wikipedia.set_aside == 0


def test_import_lastfm_360k_stores_plays_without_profiles(harness):
    first_user, second_user = "a" * 40, "b" * 40
    plays = (
        f'{first_user}\t{MBID_A}\t"weird al" yankovic\t20\n{first_user}\t\t"unclosed\t3\n'
        "sep 9, 2008\t\tlow\t1\n"
        f"{second_user}\t\tlow\t7\n{second_user}\t\tlow\t1\n"
    )
    profiles = f"{first_user}\tf\t22\tGermany\tFeb 1, 2007\n"
    result = harness.load(build_tar({"360K/plays.tsv": plays, "360K/profile.tsv": profiles}, "gz"))
    assert harness.get_plays_by_ref(first_user) == {
        ArtistRef('"weird al" yankovic', MBID_A): 20,
        ArtistRef('"unclosed'): 3,
    }
    assert harness.get_plays(second_user) == {"low": 8}
    assert [problem.line for problem in result.problems] == [3]
    assert b"Germany" not in harness.read_all_bytes() and harness.list_artists() == []


def build_dump_artist(mbid, name, **overrides):
    return {"id": mbid, "name": name, "sort-name": name, "type": "Group", **overrides}


def test_import_musicbrainz_dump_merges_unique_names(harness):
    harness.load(format_jsonl({"id": "x:1", "name": "Low"}))
    long_artist = build_dump_artist(
        MBID_A, "Low", annotation="x" * 300_000, tags=[{"name": "slowcore", "count": 4}]
    )
    various = build_dump_artist("89ad4ac3-39f7-470e-963a-56509c546377", "Various Artists")
    lines = format_jsonl(long_artist, various, {"id": "nope"}, build_dump_artist(MBID_B, "Tool"))
    result = harness.load(build_tar({"COPYING": "Terms", "mbdump/artist": lines}, "xz"))
    low, tool = harness.list_artists()
    assert (low.id, low.mbid, low.tags) == ("x:1", MBID_A, {"slowcore": 4})
    assert (tool.name, tool.mbid) == ("Tool", MBID_B)
    assert [(problem.file, problem.line) for problem in result.problems] == [
        ("file/mbdump/artist", 3)
    ]


def test_import_dump_homonyms_are_not_merged_by_name(harness):
    harness.load(format_jsonl({"id": "x:1", "name": "Nirvana"}))
    dump = format_jsonl(build_dump_artist(MBID_A, "Nirvana"), build_dump_artist(MBID_B, "Nirvana"))
    harness.load(dump)
    assert [artist.mbid for artist in harness.list_artists()] == [None, MBID_A, MBID_B]
    assert not harness.load(dump).changed


def test_import_dump_overlong_line_rejects_only_that_line(harness, monkeypatch):
    monkeypatch.setattr(musicbrainz_dump, "MAX_DUMP_LINE_LENGTH", 1000)
    result = harness.load(
        format_jsonl(
            build_dump_artist(MBID_A, "Bach", annotation="x" * 5000),
            build_dump_artist(MBID_B, "Low"),
        )
    )
    assert list(harness.get_tags()) == ["Low"] and "longer than 1,000" in result.problems[0].cause


def test_import_label_dump_is_refused(harness):
    labels = format_jsonl(build_dump_artist(MBID_A, "Warp") | {"label-code": 2070})
    for content in (labels, build_tar({"mbdump/label": labels}, "xz")):
        with pytest.raises(InvalidError):
            harness.load(content)
    assert harness.list_artists() == []
