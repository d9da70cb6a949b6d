import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tagaura.errors import TagauraError
from tagaura.indexer.importers import ParseOptions, repository
from tagaura.indexer.importers.repository import open_temp_database

from .conftest import MBID_A, MBID_B, ImportHarness, build_tar, format_jsonl

HEADER = "artist,tag,count\n"
NAMES = ["NA", "null", "True", "311", "10,000 Maniacs", "!!!", "+/-", "+44", "AC/DC", "The The"]


@given(
    st.lists(
        st.tuples(st.sampled_from(NAMES), st.sampled_from("abc"), st.integers(1, 9999)), min_size=1
    )
)
def test_import_tag_rows_in_any_order_are_summed(rows):
    expected = defaultdict(Counter)
    for name, tag, count in rows:
        expected[name][tag] += count
    table = HEADER + "".join(f'"{name}",{tag},"{count:,}"\n' for name, tag, count in rows)
    with tempfile.TemporaryDirectory() as root:
        harness = ImportHarness(Path(root))
        harness.load(table)
        assert harness.get_tags() == expected
        assert not harness.load(table).changed
        harness.catalogue.close()


def test_import_name_variants_ids_and_mbids_are_summed(harness):
    harness.load(format_jsonl({"id": "x:1", "name": "The Notorious B.I.G.", "mbid": MBID_A}))
    harness.load(
        f'{HEADER}"Notorious B.I.G., The",rap,1\nSigur Rós,a,1\nx:1,rap,2\nSigur Ros,b,2\n'
        f"{MBID_A},90s,4\nDestiny’s Child,r&b,1\nDestiny's Child,r&b,1\n"
    )
    assert harness.get_tags() == {
        "The Notorious B.I.G.": {"rap": 3, "90s": 4},
        "Sigur Rós": {"a": 1, "b": 2},
        "Destiny’s Child": {"r&b": 2},
    }


def test_import_later_table_replaces_only_its_pairs(harness):
    harness.load(f"{HEADER}Low,slowcore,5\nLow,indie,2\nLow,polka,1\n")
    harness.load(f"{HEADER}Low,indie,3\nLow,polka,0\nLow,duluth,1\n")
    assert harness.get_tags() == {"Low": {"slowcore": 5, "indie": 3, "duluth": 1}}


def test_import_homonym_without_exact_name_is_rejected(harness):
    harness.load(format_jsonl({"name": "MEG", "mbid": MBID_A}, {"name": "Meg", "mbid": MBID_B}))
    result = harness.load(f"{HEADER}MEG,j-pop,1\nmeg,a,1\nMeg,italian,1\nmeg,b,1\n")
    assert harness.get_tags() == {"MEG": {"j-pop": 1}, "Meg": {"italian": 1}}
    assert [problem.line for problem in result.problems] == [3, 5]
    assert result.stored == {"tag counts": 2}


def test_import_invalid_counts_are_rejected(harness):
    result = harness.load(
        f"{HEADER}Low,a,NaN\nLow,b,inf\nLow,c,1e300\nLow,d,-1\nLow,e,\nLow,f,2.5\n"
    )
    assert [problem.line for problem in result.problems] == [2, 3, 4, 5, 6]
    assert harness.get_tags() == {"Low": {"f": 2.5}}


def test_import_ambiguous_count_uses_column_or_option(harness):
    table = "artist;tag;count\nLow;a;1.200\n"
    with pytest.raises(TagauraError, match=r"Line 2.*--decimal"):
        harness.load(table)
    assert harness.list_artists() == []
    harness.load(table + "Low;b;2,5\n")
    assert harness.get_tags() == {"Low": {"a": 1200, "b": 2.5}}
    harness.load(table, parse_options=ParseOptions(decimal="."))
    assert harness.get_tags()["Low"]["a"] == 1.2


def test_tag_count_spool_larger_table_scales_linearly(harness, monkeypatch):
    steps = []

    def open_instrumented_database(schema):
        db = open_temp_database(schema)
        db.set_progress_handler(lambda: steps.append(1), 100)
        return db

    monkeypatch.setattr(repository, "open_temp_database", open_instrumented_database)
    step_counts = []
    for artists in (100, 400):
        steps.clear()
        harness.load(HEADER + "".join(f"A{n},{tag},1\n" for tag in "abc" for n in range(artists)))
        step_counts.append(len(steps))
    assert 0 < step_counts[1] < 5 * step_counts[0]


def test_import_artist_tags_2007_stores_valid_rows(harness):
    rows = (
        f'{MBID_A}<sep>Nirvana<sep>grunge<sep>90\n{MBID_B}<sep>Nirvana<sep>"60s<sep>4\n'
        f"{MBID_A}<sep>Nirvana\n{MBID_A}<sep>Nirvana<sep>rock, loud<sep>7\n"
    ).encode() + f"{MBID_A}<sep>Nirvana<sep>é<sep>1\n".encode("latin-1")
    readme = f"The data set\nhas rows like\n{MBID_B}<sep>Example<sep>tag<sep>1\n"
    result = harness.load(build_tar({"set/README.txt": readme, "set/ArtistTags.dat": rows}, "gz"))
    assert {artist.mbid: artist.tags for artist in harness.list_artists()} == {
        MBID_A: {"grunge": 90, "rock, loud": 7},
        MBID_B: {'"60s': 4},
    }
    assert [problem.line for problem in result.problems] == [3, 5]
    assert result.ignored == ["file/set/README.txt"]
