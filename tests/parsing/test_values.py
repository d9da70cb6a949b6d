from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tagaura.errors import InvalidError
from tagaura.parsing import values
from tagaura.parsing.values import AmbiguousValueError

TIMESTAMP = int(datetime(2021, 1, 31, 12, 34, tzinfo=UTC).timestamp())


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("12", 12),
        ("12.0", 12),
        ("12,5", 12.5),
        ("0.125", 0.125),
        ("1,234.5", 1234.5),
        ("1.234,5", 1234.5),
        ("1\u00a0234", 1234),
        ("1'234'567", 1234567),
        ("12,34,567", 1234567),
        ("1.099E+03", 1099),
        ("１２", 12),
    ],
)
def test_parse_number_unambiguous_cell_returns_value(cell, expected):
    assert values.parse_number(cell, "count") == expected


@pytest.mark.parametrize(
    "cell", ["", "NaN", "inf", "1e999", "1e13", "-1", "n/a", "1_0", "1,2,3", "about 5", True, [1]]
)
def test_parse_number_invalid_cell_raises(cell):
    with pytest.raises(InvalidError, match="The count"):
        values.parse_number(cell, "count")


def test_parse_number_ambiguous_cell_requires_option():
    with pytest.raises(AmbiguousValueError, match="--decimal"):
        values.parse_number("1.234", "count")
    assert values.parse_number("1.234", "count", decimal=".") == 1.234
    assert values.parse_number("1.234", "count", decimal=",") == 1234
    assert values.parse_number("1.234", "count", require_integer=True) == 1234


@given(st.integers(0, 10**12), st.sampled_from([",", ".", " ", "\u202f", "'", ""]))
def test_parse_number_grouped_integer_round_trips(number, mark):
    assert (
        values.parse_number(f"{number:,}".replace(",", mark), "count", require_integer=True)
        == number
    )


@pytest.mark.parametrize(
    "cell",
    [
        "31 Jan 2021 12:34",
        "31 Jan 2021, 12:34",
        "2021-01-31T12:34:00Z",
        "2021-01-31 18:04:00+05:30",
        "2021-01-31 12:34:00 UTC",
        "2021/01/31 12:34",
        "31/01/2021 12:34",
        "1/31/21 12:34 PM",
        "31.01.2021 12:34",
        "31-Jan-21 12:34",
        "January 31, 2021 12:34",
        "44227.523611111",
        "44227,523611111",
        str(TIMESTAMP),
        TIMESTAMP * 1000,
    ],
)
def test_parse_timestamp_any_format_returns_same_time(cell):
    assert values.parse_timestamp(cell) == TIMESTAMP


@pytest.mark.parametrize(
    "cell", ["", "12:34", "Jan 2021", "soon", "31 Feb 2021 12:34", "1 Jan 2021 9:00 IST", "311"]
)
def test_parse_timestamp_invalid_cell_raises(cell):
    with pytest.raises(InvalidError):
        values.parse_timestamp(cell)


def test_parse_timestamp_ambiguous_order_requires_option():
    with pytest.raises(AmbiguousValueError, match="--date-order"):
        values.parse_timestamp("01/02/2021")
    assert values.parse_timestamp("01/02/2021", order="dmy") == values.parse_timestamp("2021-02-01")
    assert values.parse_timestamp("01/02/2021", order="mdy") == values.parse_timestamp("2021-01-02")
    with pytest.raises(InvalidError):
        values.parse_timestamp("01/31/2021", order="dmy")


@given(
    st.datetimes(datetime(1975, 1, 1), datetime(2060, 1, 1)),
    st.sampled_from(
        [
            ("%d/%m/%Y %H:%M:%S", "dmy"),
            ("%m/%d/%y %I:%M:%S %p", "mdy"),
            ("%Y/%m/%d %H:%M:%S", "dmy"),
            ("%d %B %Y %H:%M:%S", None),
        ]
    ),
)
def test_parse_timestamp_formatted_date_round_trips(time, date_format):
    layout, order = date_format
    expected = int(time.replace(tzinfo=UTC).timestamp())
    assert values.parse_timestamp(time.strftime(layout), order=order) == expected


@pytest.mark.parametrize("name", ["#NAME?", "a\x1b[31mb", " ", "x" * 1001, 311])
def test_parse_artist_ref_invalid_name_raises(name):
    with pytest.raises(InvalidError, match="artist"):
        values.parse_artist_ref(name)
