"""Parsing of command-line and URL options, in which `NAME=2` gives a weight."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

_WEIGHTED_NAME = re.compile(r"(.+)=(-?\d*\.?\d+)", re.DOTALL)


def to_request_options(options: dict[str, Any]) -> dict[str, Any]:
    """Return the set options, with `like`, `unlike`, `more` and `less` as weighted lists."""
    options = dict(options)
    if "like" in options:
        options["artists"] = _parse_weighted_names(
            "artist", options.pop("like"), options.pop("unlike")
        )
        options["tags"] = _parse_weighted_names("tag", options.pop("more"), options.pop("less"))
    return {
        name: value
        for name, value in options.items()
        if (value is not False or name == "include_related") and value not in (None, (), [])
    }


def _parse_weighted_names(
    key: str, positive: Iterable[str], negative: Iterable[str]
) -> list[dict[str, Any]]:
    """Parse `NAME[=WEIGHT]` strings as `{key: name, "weight": weight}`, negated for `negative`."""
    items = []
    for sign, texts in ((1, positive), (-1, negative)):
        for text in texts:
            match = _WEIGHTED_NAME.fullmatch(text)
            name, weight = match.groups() if match else (text, "1")
            items.append({key: name, "weight": sign * float(weight)})
    return items
