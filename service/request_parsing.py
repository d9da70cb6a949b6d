"""Reading the current request's query string or JSON body, as input for pydantic."""

from __future__ import annotations

from functools import cache
from typing import Any
from urllib.parse import parse_qsl

from flask import request

from tagaura.errors import InvalidError, TooLargeError
from tagaura.schemas.requests import MAX_FILTER_ARTISTS, RequestModel

#: Parsing needs memory for each value, whatever its size. A query's longest lists have 100,000
#: names or 20,000 weighted artists.
MAX_VALUES = 300_000
MAX_CONTAINERS = 50_000
#: A parsed string takes up to ten times its size. Every string of a valid query is far shorter.
MAX_STRING_BYTES = 1 << 16


def read_json_body(*, is_query: bool) -> bytes:
    """Return the body, or `{}` for an empty one. A query's values are counted before parsing."""
    body = request.get_data(cache=False)
    # Punctuation inside strings is counted too, for which the limits allow a margin.
    if is_query and (
        body.count(b",") > MAX_VALUES or body.count(b"{") + body.count(b"[") > MAX_CONTAINERS
    ):
        raise TooLargeError(
            f"The body has more than {MAX_VALUES:,} values or {MAX_CONTAINERS:,} lists and objects."
        )
    if is_query and _has_long_string(body):
        raise TooLargeError(f"The body has a string of more than {MAX_STRING_BYTES:,} bytes.")
    return body or b"{}"


def _has_long_string(body: bytes) -> bool:
    """Return whether a JSON string covers a whole aligned block of `MAX_STRING_BYTES`."""
    block_size, quote_count = MAX_STRING_BYTES, 0
    if len(body) < block_size:
        return False
    unescaped = body.replace(b"\\\\", b"__").replace(b'\\"', b"__")
    for start in range(0, len(body) - block_size + 1, block_size):
        block_count = unescaped.count(b'"', start, start + block_size)
        if quote_count % 2 and not block_count:
            return True
        quote_count += block_count
    return False


def parse_query_string(model: type[RequestModel]) -> dict[str, Any]:
    """Return the query string as input for `model`. Only its list fields may be repeated."""
    list_fields, values = _get_list_fields(model), dict[str, Any]()
    try:
        text = request.query_string.decode()
        pairs = parse_qsl(
            text, keep_blank_values=True, errors="strict", max_num_fields=MAX_FILTER_ARTISTS
        )
    except ValueError as error:
        raise InvalidError(f"Bad query string: {error}.", field="query") from None
    for name, value in pairs:
        if name in list_fields:
            values.setdefault(name, []).append(value)
        elif values.setdefault(name, value) != value:
            raise InvalidError(f"Bad `{name}`: it may be given only once.", field=name)
    return values


@cache
def _get_list_fields(model: type[RequestModel]) -> frozenset[str]:
    return frozenset(
        name
        for name, schema in model.model_json_schema()["properties"].items()
        if any(option.get("type") == "array" for option in schema.get("anyOf", [schema]))
    )
