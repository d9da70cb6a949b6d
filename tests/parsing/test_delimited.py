import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tagaura.errors import InvalidError, TooLargeError
from tagaura.parsing.delimited import MAX_TABLE_LINE_LENGTH
from tagaura.parsing.table_detection import find_table_by_header
from tagaura.parsing.text_stream import ParseOptions, TextStream

CLEAN = 'artist,tag,count\nBjörk,pop,3\n"10,000 Maniacs",folk,2\n'
ROWS = [("Björk", "pop", "3"), ("10,000 Maniacs", "folk", "2")]


def read_rows(content, **options):
    """Return each row's cells, or its line number and error message."""
    data = content if isinstance(content, bytes) else content.encode()
    source = TextStream("table", io.BytesIO(data), ParseOptions(**options))
    rows = find_table_by_header(source, "artist", "tag", "count").iter_rows()
    return [
        (row.line, row.error_message) if row.error_message else tuple(row.fields.values())
        for row in rows
    ]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.rstrip(),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("\n", "\n\n,,\n  \n"),
        f'My "tags, 2024\n\n{CLEAN}',
        f"```csv\n{CLEAN}```\n",
        "sep=;\nartist;tag;count\nBjörk;pop;3\n10,000 Maniacs;folk;2\n",
        "Count\tNote\tTAG\tArtist Name \n3\t\tpop\tBjörk\n2\tx\tfolk\t10,000 Maniacs\n",
        'artist, tag, count\nBjörk, pop, 3\n\ufeffartist, tag, count\n"10,000 Maniacs", folk, 2\n',
    ],
)
def test_iter_rows_any_saved_variant_gives_same_rows(content):
    assert read_rows(content) == ROWS


@given(
    st.lists(st.tuples(*[st.text('ab,;\t|"\n é', min_size=1).map("x{}x".format)] * 3), max_size=6),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_iter_rows_csv_writer_output_round_trips(rows, delimiter, quoting):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, quoting=quoting)
    writer.writerows([("artist", "tag", "count"), *rows])
    assert read_rows(text.getvalue()) == rows


def test_iter_rows_unquoted_inner_quotes_are_preserved():
    rows = read_rows(
        'artist\ttag\tcount\n"Weird Al" Yankovic\tcomedy\t9\nB.B. "Blues"\t12" mix\t1\n'
    )
    assert rows == [('"Weird Al" Yankovic', "comedy", "9"), ('B.B. "Blues"', '12" mix', "1")]


def test_iter_rows_unbalanced_quote_rejects_one_line():
    rows = read_rows('artist,tag,count\n"Low,slowcore,1\nBjörk,pop,3\n"10,000 Maniacs",folk,2\n')
    assert rows == [(2, "A quote is not closed, or text follows it"), *ROWS]


def test_iter_rows_unquoted_comma_rejects_row():
    ((line, error_message),) = read_rows("artist,tag,count\nLow,slowcore,1,200\n")
    assert line == 2 and "needs quotes" in error_message


def test_iter_rows_after_title_and_multiline_value_counts_lines():
    assert read_rows('Title\n\nartist,tag,count\n"a\nb",c,1\nshort\n')[1][0] == 6


def test_iter_rows_other_encoding_requires_option():
    assert "--encoding" in read_rows(CLEAN.encode("cp1252"))[0][1]
    assert read_rows(CLEAN.encode("cp1252"), encoding="cp1252") == ROWS
    with pytest.raises(InvalidError, match="--encoding utf-16"):
        read_rows(CLEAN.encode("utf-16"))
    assert read_rows(CLEAN.encode("utf-16"), encoding="utf-16") == ROWS
    with pytest.raises(InvalidError, match="Unknown encoding"):
        ParseOptions(encoding="zlib")


@pytest.mark.parametrize("end", ["Low,slow", '"Earth, Wi'])
def test_iter_rows_incomplete_last_row_reports_truncation(end):
    with pytest.raises(InvalidError, match=r"truncated.*line 4"):
        read_rows(CLEAN + end)


def test_find_table_duplicate_column_is_refused():
    with pytest.raises(InvalidError, match="'tag' twice"):
        read_rows("artist,tag,count,Tag\n")


def test_iter_rows_overlong_line_is_refused():
    with pytest.raises(TooLargeError, match="Line 4"):
        read_rows(CLEAN + "x" * (MAX_TABLE_LINE_LENGTH + 1))
