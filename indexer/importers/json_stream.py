"""Streaming JSON input: JSON Lines through msgspec, and multi-line documents through ijson."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from typing import Any

import ijson
import msgspec

from tagaura.errors import InvalidError, TooLargeError
from tagaura.parsing.text_stream import (
    CODE_FENCE,
    DECODING_ERROR_MESSAGE,
    MAX_LINE_LENGTH,
    InputRow,
    TextStream,
    build_truncation_error,
)

#: Small chunks keep ijson's batch of events in the CPU cache.
_CHUNK_LENGTH = 1 << 12
#: Whitespace, `//` comments and Markdown fences before the first value.
_PREAMBLE = re.compile(r"\A(?:\s++|(?://|```)[^\n]*+)*+")
#: The start of an array (unlike the artist name `[spunge]`) or of an indented object.
_DOCUMENT_START = re.compile(r'\[\s*(?:[{\]]|\[\s*[{\[\]]|"[^"\n]*"\s*[,\]]|\Z)|\{[ \t]*[\r\n]\s*"')
#: From a `{` to the end of its line.
_OBJECT_LINE = re.compile(rb"\{.*")


def is_json(stream: TextStream) -> bool:
    """Return whether the sample starts like a JSON document or like JSON Lines."""
    lines = stream.sample_lines[:20]
    return _is_document(stream) or any(re.match(r'\s*\{\s*"', line) for line in lines)


def has_keys(stream: TextStream, *keys: str) -> bool:
    """Return whether the sample is JSON with a key matching each regex in `keys`, at any depth."""
    return is_json(stream) and all(re.search(rf'"{key}"\s*:', stream.sample) for key in keys)


def get_first_object_keys(stream: TextStream) -> set[str]:
    """Return the keys of the first JSON object, or an empty set if the sample lacks its end."""
    with suppress(ValueError, RecursionError):
        return set(json.JSONDecoder().raw_decode(stream.sample, stream.sample.index("{"))[0])
    return set()


def iter_json_items(stream: TextStream, **limits: Any) -> Iterator[tuple[int, Any]]:
    """Yield each item's line number with its decoded value or, for JSON Lines, its text.

    `limits` are keyword arguments of `TextStream.iter_lines`, and apply to JSON Lines only.
    """
    if _is_document(stream):
        return iter(_JsonDocumentReader(stream))
    return _iter_json_lines(stream.iter_lines(**limits))


def iter_json_rows(
    stream: TextStream,
    extract_fields: Callable[[Any], Any],
    *,
    public: bool = False,
    array_keys: Collection[str] = (),
) -> Iterator[InputRow]:
    """Yield a row for each item, with `extract_fields(item)` as its fields.

    A line that cannot be decoded gives a row with an error message. That row keeps the line's
    text only if `public` is true, because a history's raw line can hold an IP address. With
    `array_keys`, the items are the elements of the arrays under those keys, at any depth.
    """
    is_decoded = bool(array_keys) or _is_document(stream)
    items = _JsonDocumentReader(stream, array_keys) if array_keys else iter_json_items(stream)
    for line_number, item in items:
        error_message = ""
        try:
            fields = extract_fields(item if is_decoded else msgspec.json.decode(item))
        except InvalidError as error:
            fields, error_message = None, str(error)
        except UnicodeError:
            fields, error_message = item if public else None, DECODING_ERROR_MESSAGE
        except (ValueError, RecursionError) as error:
            fields, error_message = item if public else None, f"Invalid JSON: {error}"
        yield InputRow(stream.name, line_number, fields, error_message)


def select_keys(item: Any, *keys: str) -> dict[str, Any]:
    """Return the members of the JSON object `item` that `keys` names."""
    if not isinstance(item, dict):
        raise InvalidError("Expected a JSON object")
    return {key: item[key] for key in keys if key in item}


def get_nested(item: Any, *path: str) -> Any:
    """Return the value at a `path` of keys, or None if one is missing."""
    for key in path:
        item = item.get(key) if isinstance(item, dict) else None
    return item


def _is_document(stream: TextStream) -> bool:
    """Return whether the first value is an array, or an object that spans several lines."""
    text = _PREAMBLE.sub("", stream.sample, 1)
    if _DOCUMENT_START.match(text):
        return True
    with suppress(ValueError, RecursionError):
        return text.startswith("{") and "\n" in text[: json.JSONDecoder().raw_decode(text)[1]]
    return False


def _iter_json_lines(lines: Iterator[str]) -> Iterator[tuple[int, str]]:
    """Yield the number and text of each data line. An unclosed final object is a truncation."""
    for line_number, line in enumerate(lines, 1):
        text = line.strip().removesuffix(",")
        if text and not (text.startswith("//") or CODE_FENCE.match(text)):
            if not line.endswith("\n") and text.startswith("{"):
                try:
                    msgspec.json.decode(text.encode(errors="replace"), type=msgspec.Raw)
                except (ValueError, RecursionError):
                    if not text.endswith("}") or text.count("{") > text.count("}"):
                        raise build_truncation_error(line_number) from None
            yield line_number, text


class _JsonDocumentReader:
    """Iterates over the elements of top-level arrays, and over other top-level values.

    With `array_keys`, it iterates over the elements of the arrays under those keys instead.

    Values are built from the events of `ijson.basic_parse`. `ijson.items` has no depth limit, and
    the key paths that it keeps take memory quadratic in the depth.
    """

    def __init__(self, stream: TextStream, array_keys: Collection[str] = ()) -> None:
        self._text, self._array_keys = stream.open_text(), array_keys
        self._parser_line = self._item_line = 1
        self._item_length = 0
        self._is_exhausted = False

    def __iter__(self) -> Iterator[tuple[int, Any]]:
        """Yield each item's line number and value. A syntax error ends the whole file."""
        # Without use_float, ijson 3.6 crashes the process on an integer of over 4,300 digits.
        events = ijson.basic_parse(
            ijson.from_iter(self._iter_chunks()),
            multiple_values=True,
            allow_comments=True,
            use_float=True,
        )
        in_array, key = False, None
        try:
            for event, value in events:
                if self._array_keys and not in_array:
                    in_array = event == "start_array" and key in self._array_keys
                    key, self._item_length = value if event == "map_key" else None, 0
                elif event == ("end_array" if in_array else "start_array"):
                    in_array = not in_array
                else:
                    self._item_line, self._item_length = self._parser_line, 0
                    yield self._item_line, _build_value(event, value, events)
        except RecursionError:
            raise TooLargeError(f"Line {self._item_line}: The JSON is nested too deeply") from None
        except UnicodeError:
            raise InvalidError(DECODING_ERROR_MESSAGE) from None
        except ijson.JSONError as error:
            if self._is_exhausted:
                raise build_truncation_error(self._parser_line) from None
            # The further lines of the message quote the input, which can be personal data.
            cause = str(error).partition("\n")[0]
            raise InvalidError(
                f"Invalid JSON at or after line {self._item_line}: {cause}"
            ) from None

    def _iter_chunks(self) -> Iterator[bytes]:
        """Yield UTF-8 chunks that end with a line on which an object starts, and count lines."""
        # ijson rescans an unfinished string for every chunk, so chunks grow with the item.
        while text := self._text.read(_CHUNK_LENGTH + self._item_length // 32):
            data, start = text.lstrip("\ufeff").encode(), 0
            while start < len(data):
                match = _OBJECT_LINE.search(data, start)
                end = match.end() if match else len(data)
                self._parser_line += data.count(b"\n", start, end)
                yield data[start:end]
                start = end
            self._item_length += len(text)
            if self._item_length > MAX_LINE_LENGTH + _CHUNK_LENGTH:
                raise TooLargeError(
                    f"The item at line {self._item_line} is over {MAX_LINE_LENGTH:,} characters"
                )
        self._is_exhausted = True


def _build_value(event: str, value: Any, events: Iterator[tuple[str, Any]]) -> Any:
    """Return the JSON value that starts with `event`, consuming the rest of it from `events`."""
    if event == "start_map":
        members = {}
        for event, value in events:
            if event == "map_key":
                key = value
            elif event == "end_map":
                break
            else:  # only a container or a null has no value
                members[key] = _build_value(event, value, events) if value is None else value
        return members
    if event == "start_array":
        elements = []
        for event, value in events:
            if event == "end_array":
                break
            elements.append(_build_value(event, value, events))
        return elements
    return value
