"""Parsers for cell values: names, localised numbers, and dates.

An invalid value raises `InvalidError`, and an ambiguous one `AmbiguousValueError`.
"""

from __future__ import annotations

import re
import reprlib
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone
from functools import lru_cache

import dateutil.parser

from tagaura.domain.artist import MAX_COUNT, MAX_NAME_LENGTH
from tagaura.domain.artist_names import MBID_PATTERN, ArtistRef, normalise_text
from tagaura.domain.credits import Credit
from tagaura.errors import InvalidError, TagauraError

_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0e-\x1b\x7f]")
_SPREADSHEET_ERROR = re.compile(r"#(NAME\?|N/A|(VALUE|REF|NUM|NULL|ERROR|SPILL|DIV/0)!)|Err:5\d\d")

#: The number syntax for each decimal mark. Digit groups have three digits, or two as in India.
_NUMBER_PATTERNS = {
    mark: re.compile(
        rf"[1-9]\d{{0,2}}([{other}'’\s])(\d{{2,3}}\1)*\d{{3}}([{mark}]\d*)?"
        rf"|\+?(\d+([{mark}]\d*)?|[{mark}]\d+)([eE][+-]?\d+)?"
    )
    for mark, other in (".,", ",.")
}
_NUMERIC_DATE = re.compile(r"(?<![\d:./-])(\d\d?)([./-]) ?(\d\d?)\2 ?(\d{4}|\d\d)\b")
_LASTFM_DATE = re.compile(r"(\d\d) (\w{3}) (\d{4}),? (\d\d:\d\d)")
_MONTHS = {names[0]: n for n, names in enumerate(dateutil.parser.parserinfo.MONTHS, 1)}
_SPOTIFY_ARTIST_ID = re.compile(r"(?:^|artist[:/])([0-9A-Za-z]{22})$")
_YEAR_2100 = 4_102_444_800
#: The serial dates (days since 30 December 1899) of the years 1970 and 2100.
_SERIAL_DATE_RANGE = (25_569, 73_051)


class AmbiguousValueError(TagauraError):
    """A value with two interpretations. It ends the import, since the whole column is affected."""

    status = 400


def parse_text(value: object, field_name: str) -> str:
    """Return a normalised name or tag. `field_name` labels the value in error messages.

    The result is always text, even for `NA`, `True` or `311`.
    """
    if not (value is None or isinstance(value, str)):
        raise InvalidError(f"The {field_name} is not text")
    if len(value or "") > MAX_NAME_LENGTH:
        raise InvalidError(f"The {field_name} is longer than {MAX_NAME_LENGTH:,} characters")
    return _normalise_and_validate(value or "", field_name)


@lru_cache(1 << 14)
def _normalise_and_validate(value: str, field_name: str) -> str:
    """Normalise `value`, rejecting empty text, control characters and spreadsheet error codes."""
    if not (value := normalise_text(value.rstrip("\0"))):
        raise InvalidError(f"The {field_name} is missing")
    if _CONTROL_CHARACTER.search(value):
        raise InvalidError(f"The {field_name} holds a control character")
    if _SPREADSHEET_ERROR.fullmatch(value):
        raise InvalidError(f"A spreadsheet replaced the {field_name} with the error {value}")
    return value


def parse_artist_ref(name: object, mbid: object = None) -> ArtistRef:
    """Return a reference to the artist `name`. An invalid `mbid` is dropped."""
    if not isinstance(name, str):
        name = parse_text(name, "artist")  # raises the error for a missing or non-text name
    return _build_artist_ref(name, mbid if isinstance(mbid, str) and len(mbid) == 36 else "")


@lru_cache(1 << 14)
def _build_artist_ref(name: str, mbid: str) -> ArtistRef:
    """Validate `name` and `mbid`. It is cached because a history repeats its artists."""
    valid_mbid = mbid.lower() if MBID_PATTERN.fullmatch(mbid) else ""
    return ArtistRef(parse_text(name, "artist"), valid_mbid)


def parse_credit(name: object, mbid: object = None, spotify_id: object = None) -> Credit:
    """Return the credit of an artist in a history. An invalid `mbid` or `spotify_id` is dropped.

    `spotify_id` may also be a URI or a URL.
    """
    if not (isinstance(name, str) and len(name) <= MAX_NAME_LENGTH):
        name = parse_text(name, "artist")  # raises the error for this value
    return _build_credit(
        name,
        mbid if isinstance(mbid, str) and len(mbid) == 36 else "",
        spotify_id[-100:] if isinstance(spotify_id, str) else "",
    )


@lru_cache(1 << 16)
def _build_credit(name: str, mbid: str, spotify_id: str) -> Credit:
    match = _SPOTIFY_ARTIST_ID.search(spotify_id)
    return Credit(*_build_artist_ref(name, mbid), match[1] if match else "")


def parse_duration(value: object, units_per_second: int = 1) -> int:
    """Return an optional duration in whole seconds, or 0 if `value` is missing or invalid."""
    try:
        return round(parse_number(value or 0, "duration", decimal=".") / units_per_second)
    except InvalidError:
        return 0


def parse_number(
    value: object,
    field_name: str,
    *,
    decimal: str | None = None,
    require_integer: bool = False,
    maximum: float = MAX_COUNT,
) -> float:
    """Parse a number from 0 to `maximum`, with optional digit groups and exponent.

    `1,234` is ambiguous: it is read with the `decimal` mark if one is given, as 1234 with
    `require_integer`, and otherwise raises `AmbiguousValueError`.
    """
    if isinstance(value, str) and value.isdecimal() and len(value) < 13:
        return int(value)
    if type(value) is int and 0 <= value <= maximum:
        return value
    if value is None or value == "":
        raise InvalidError(f"The {field_name} is missing")
    candidates = _parse_by_decimal_mark(str(value).strip())
    if len(set(candidates.values())) > 1:
        if not (decimal or require_integer):
            raise AmbiguousValueError(
                f"{value!r} may be {' or '.join(f'{n:g}' for n in sorted(candidates.values()))}. "
                "Give the decimal mark with --decimal . or --decimal ,"
            )
        candidates = {"": candidates[decimal] if decimal else max(candidates.values())}
    number = next(iter(candidates.values()), -1)
    if not 0 <= number <= maximum or (require_integer and number % 1):
        kind = "whole number" if require_integer else "number"
        raise InvalidError(
            f"The {field_name} {reprlib.repr(value)} is not a {kind} from 0 to {maximum:,}"
        )
    return number


def infer_decimal_mark(cells: Iterable[str]) -> str | None:
    """Return the decimal mark that all unambiguous numbers in `cells` use, or None."""
    marks = {
        mark
        for cell in cells
        if len(candidates := _parse_by_decimal_mark(cell)) == 1
        for mark in candidates
    }
    return marks.pop() if len(marks) == 1 else None


def _parse_by_decimal_mark(cell: str) -> dict[str, float]:
    """Return the value of `cell` for each decimal mark under which it is a valid number."""
    return {
        mark: float(re.sub(rf"[^\d{mark}eE+-]", "", cell).replace(mark, "."))
        for mark, pattern in _NUMBER_PATTERNS.items()
        if len(cell) < 50 and pattern.fullmatch(cell)
    }


def parse_epoch(value: object) -> int:
    """Return Unix time in seconds, from Unix time in seconds or milliseconds."""
    if type(value) is str and len(value) == 10 and value.isdecimal() and "1" < value < "4":
        return int(value)  # the usual form, which needs no further check
    seconds = parse_number(value, "time", decimal=".", maximum=_YEAR_2100 * 1000)
    return _validate_timestamp(seconds / 1000 if seconds > _YEAR_2100 * 24 else seconds, value)


def parse_timestamp(value: object, *, order: str | None = None) -> int:
    """Return Unix time in seconds from an ISO, numeric, written, epoch or serial date.

    `order` is "dmy" or "mdy". A time without an offset is UTC.
    """
    if type(value) is str and len(value) == 20 and value[19] == "Z" and "1970" < value < "2100":
        try:  # the usual form in JSON, which needs no further check
            return int(datetime.fromisoformat(value).timestamp())
        except ValueError:
            pass
    if not (text := "" if value is None else " ".join(str(value).split())):
        raise InvalidError("The date is missing")
    if lastfm := _LASTFM_DATE.fullmatch(text):
        day, month, year, time = lastfm.groups()
        if month in _MONTHS:
            text = f"{year}-{_MONTHS[month]:02}-{day} {time}"
    try:
        parsed = datetime.fromisoformat(text) if text[4:5] == "-" or len(text) == 8 else None
    except ValueError:
        parsed = None
    if parsed is None and (candidates := _parse_by_decimal_mark(text)):
        for days in candidates.values():
            if _SERIAL_DATE_RANGE[0] <= days < _SERIAL_DATE_RANGE[1]:
                return round((days - _SERIAL_DATE_RANGE[0]) * 86_400)
        if max(candidates.values()) > 1e8:
            return parse_epoch(text)
    parsed = parsed or _parse_free_form_date(text, order)
    return _validate_timestamp(
        (parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)).timestamp(), value
    )


def infer_date_order(cells: Iterable[str]) -> str | None:
    """Return "dmy" or "mdy" if all dates in `cells` with a day over 12 agree, or None."""
    orders = set()
    for match in filter(None, map(_NUMERIC_DATE.search, cells)):
        first, second = int(match[1]), int(match[3])
        if (first > 12) != (second > 12):
            orders.add("dmy" if first > 12 else "mdy")
    return orders.pop() if len(orders) == 1 else None


def _parse_free_form_date(text: str, order: str | None) -> datetime:
    """Parse a date with dateutil, after rewriting a numeric day and month in ISO order."""
    iso = text
    if match := _NUMERIC_DATE.search(text):
        first, separator, second, year = match.groups()
        order = order or infer_date_order([text]) or ("dmy" if separator == "." else None)
        if not order and int(first) != int(second) and int(first) <= 12:
            raise AmbiguousValueError(
                f"{text!r} may have the day or the month first. "
                "Say which with --date-order dmy or --date-order mdy"
            )
        day, month = (first, second) if order == "dmy" else (second, first)
        year = year if len(year) == 4 else ("19" if year >= "70" else "20") + year
        iso = text.replace(match[0], f"{year}-{month:0>2}-{day:0>2}")
    # dateutil would swap a month over 12 with the day, and fill in missing parts from `default`.
    # Parsing with two different defaults detects the latter.
    if len(text) < 80 and not (match and int(month) > 12):
        with suppress(ValueError, ArithmeticError):
            parsed, reparsed = (
                dateutil.parser.parse(iso, default=datetime(n, n, n), tzinfos=_resolve_timezone)
                for n in (1, 3)
            )
            if parsed == reparsed:
                return parsed
    raise InvalidError(f"{reprlib.repr(text)} is not a date")


def _resolve_timezone(name: str | None, offset: int | None) -> timezone | None:
    """Return the zone for a UTC `offset`. An abbreviation is refused: IST names several zones."""
    if name and offset is None:
        raise ValueError(name)
    return None if offset is None else timezone(timedelta(seconds=offset))


def _validate_timestamp(seconds: float, value: object) -> int:
    """Return `seconds` as an integer if it is from 1970 to 2099. Errors quote `value`."""
    if not 0 <= seconds < _YEAR_2100:
        raise InvalidError(f"The time {reprlib.repr(value)} is not between 1970 and 2100")
    return int(seconds)
