import gzip
import io
import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tagaura.errors import InvalidError
from tagaura.indexer.importers import ParseOptions
from tagaura.indexer.importers.json_stream import iter_json_items
from tagaura.parsing.text_stream import TextStream

from .conftest import MBID_A, MBID_B, format_jsonl

RECORDS = [{"name": "Björk", "tags": {"art pop": 3}}, {"id": "x:1", "name": "311"}]
JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-(10**18), 10**18) | st.text('{}[]"\\ é\n'),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("a{"), inner, max_size=3),
    max_leaves=6,
)
LAYOUTS = {
    "JSON Lines": format_jsonl(*RECORDS),
    "gzip": gzip.compress(format_jsonl(*RECORDS).encode()),
    "BOM and CRLF": format_jsonl(*RECORDS).replace("\n", "\r\n\r\n").encode("utf-8-sig"),
    "comment": "// mine\n" + format_jsonl(*RECORDS).rstrip(),
    "array": json.dumps(RECORDS),
    "array with BOM": json.dumps(RECORDS, ensure_ascii=False).encode("utf-8-sig"),
    "indented array": "// mine\n" + json.dumps(RECORDS, indent=2),
    "indented objects": "\n".join(json.dumps(record, indent=1) for record in RECORDS),
    "wrapped objects": format_jsonl(*RECORDS).replace(", ", ",\n "),
}


@pytest.mark.parametrize("content", LAYOUTS.values(), ids=LAYOUTS)
def test_import_any_json_layout_gives_same_artists(harness, content):
    assert harness.load(content).set_aside == 0
    assert harness.get_tags() == {"Björk": {"art pop": 3}, "311": {}}


def test_import_same_file_twice_changes_nothing(harness):
    assert harness.load(format_jsonl(*RECORDS)).new_artists == 2
    version = harness.catalogue.get_version()
    assert not harness.load(format_jsonl(*RECORDS)).changed
    assert harness.catalogue.get_version() == version


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"name": broken}', "malformed"),
        ('{"name": "Cut', "Invalid JSON"),
        ("[1]", "JSON object"),
        ('{"name": "A", "tags": {"x": NaN}}', "malformed"),
        ('{"name": "A", "tags": {"x": 1e300}}', "tags"),
        ('{"name": "A", "tags": {"x": "nan"}}', "tags"),
        ('{"name": "A", "listeners": -1}', "listeners"),
        ('{"name": "A", "mbid": "nope"}', "MusicBrainz id"),
        ('{"name": "\\ud800"}', "Invalid JSON"),
        ('{"id": "x:404"}', "needs a name"),
        ('{"name": "Airbag", "artist": "Radiohead"}', "the key 'artist'"),
        pytest.param('{"name": "A", "x": ' + "[" * 9999 + "]" * 9999 + "}", "depth", id="deep"),
    ],
)
def test_import_invalid_record_is_rejected_with_line_and_cause(harness, line, cause):
    result = harness.load(format_jsonl(RECORDS[0]) + line + "\n" + format_jsonl(RECORDS[1]))
    assert [(problem.file, problem.line) for problem in result.problems] == [("file", 2)]
    assert cause in result.problems[0].cause
    assert result.stored == {"artists": 2} and len(harness.list_artists()) == 2
    assert json.loads(Path(result.set_aside_file).read_text())["line"] == 2


def test_import_corrected_file_deletes_rejected_rows_file(harness):
    rejected_rows_path = Path(
        harness.load(format_jsonl(*RECORDS, {"name": "A", "begin": "soon"})).set_aside_file
    )
    assert json.loads(rejected_rows_path.read_text())["row"] == {"name": "A", "begin": "soon"}
    assert harness.load(format_jsonl(*RECORDS)).set_aside_file is None
    assert not rejected_rows_path.exists()


def test_import_unknown_key_is_counted_as_skipped(harness):
    result = harness.load(format_jsonl({"name": "Low", "tag": {"slowcore": 1}}))
    assert result.skipped == {"values of the unknown key 'tag'": 1}


def test_import_record_matching_two_homonyms_is_rejected(harness):
    result = harness.load(
        format_jsonl(
            {"name": "MEG", "mbid": MBID_A}, {"name": "Meg", "mbid": MBID_B}, {"name": "meg"}
        )
    )
    assert {artist.mbid for artist in harness.list_artists()} == {MBID_A, MBID_B}
    assert result.problems[0].line == 3 and "Several artists" in result.problems[0].cause


def test_import_invalid_array_item_reports_start_line(harness):
    result = harness.load(json.dumps([RECORDS[1], {"name": 5}], indent=1))
    assert [problem.line for problem in result.problems] == [6]


@pytest.mark.parametrize("content", [format_jsonl(*RECORDS).rstrip(), json.dumps(RECORDS)])
def test_import_truncated_last_record_stores_nothing(harness, content):
    for end in range(content.index('{"id"') + 1, len(content)):
        with pytest.raises(InvalidError, match="truncated"):
            harness.load(content[:end])
    assert harness.list_artists() == []


@pytest.mark.parametrize("encoding", ["utf-16", "utf-32", "cp1252"])
def test_import_array_in_other_encoding_requires_option(harness, encoding):
    content = json.dumps(RECORDS, ensure_ascii=False).encode(encoding)
    with pytest.raises(InvalidError, match="--encoding"):
        harness.load(content)
    harness.load(content, parse_options=ParseOptions(encoding=encoding))
    assert list(harness.get_tags()) == ["Björk", "311"]


@pytest.mark.parametrize("value", ["NaN", "1e400", pytest.param("9" * 5000, id="5000 digits")])
def test_import_array_with_invalid_number_fails_without_quoting_input(harness, value):
    with pytest.raises(InvalidError, match="Invalid JSON at or after line 2") as raised:
        harness.load(f'[{{"name": "Low"}},\n{{"name": "secret", "listeners": {value}}}]')
    assert "secret" not in str(raised.value) and harness.list_artists() == []


@given(st.lists(st.dictionaries(st.text(), JSON_VALUES, max_size=3)), st.sampled_from([None, 1]))
def test_iter_json_items_any_array_matches_standard_library(items, indent):
    stream = TextStream("file", io.BytesIO(json.dumps(items, indent=indent).encode()))
    assert [item for _, item in iter_json_items(stream)] == items
