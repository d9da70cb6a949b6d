"""Property test: any row is stored, skipped or rejected, and never affects adjacent rows."""

import tempfile
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from tagaura.errors import TagauraError

from .conftest import ImportHarness, format_jsonl
from .history_exports import START, build_listen, build_spotify_stream

TEXT = st.text() | st.text("0123456789 :/.,+-eTZ", max_size=26)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | TEXT,
    lambda inner: (
        st.lists(inner, min_size=1, max_size=2) | st.dictionaries(TEXT, inner, max_size=2)
    ),
    max_leaves=4,
)
ROWS = [
    {"name": "Low", "mbid": None, "tags": {"a": 1}, "links": [], "aliases": [], "source": "x"},
    build_spotify_stream("Low", "Words", START),
    build_listen("Low", "Words", START, mbid_mapping={"artists": [], "artist_mbids": []}),
    {"artist": {"#text": "Low", "mbid": ""}, "name": "Words", "date": {"uts": START}},
]


def replace_random_field(value, draw):
    """Return `value` with one random, possibly nested, field replaced by arbitrary JSON."""
    if not (isinstance(value, dict) and value) or draw(st.integers(0, 9)) == 9:
        return draw(JSON)
    key = draw(st.sampled_from(list(value)))
    return value | {key: replace_random_field(value[key], draw)}


@settings(max_examples=120)
@given(st.sampled_from(ROWS), st.data())
def test_import_arbitrary_json_field_accounts_for_every_row(row, data):
    with tempfile.TemporaryDirectory() as root:
        harness = ImportHarness(Path(root))
        try:
            content = format_jsonl(row, replace_random_field(row, data.draw), row)
            result = harness.load(content, listener=None if "tags" in row else "me")
        except TagauraError as error:
            assert "--date-order" in str(error)
        else:
            rows = result.rows
            assert rows.read == rows.kept + rows.duplicate + rows.skipped + rows.rejected >= 2
            assert rows.kept == sum(result.stored.values())
            assert "Low" in harness.get_tags() | harness.get_plays()
        harness.catalogue.close()
