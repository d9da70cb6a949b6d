"""Conversion of a response's results to flat rows, for data frames and CSV files."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import msgspec

Scalar = str | int | float | bool | None


class TabularResponse(msgspec.Struct, frozen=True, gc=False):
    """The base of the responses that have a list `results`."""

    def to_dicts(self) -> list[dict[str, Scalar]]:
        """Return one dictionary of scalars for each result, all with the same keys.

        A nested key becomes `external_ids.spotify`, and is None where a result lacks it. `reasons`
        and `tags` become their terms joined by `; `, and any other list becomes JSON text.
        """
        rows = []
        for result in msgspec.to_builtins(self.results):  # type: ignore[attr-defined]
            if "reasons" in result:
                result["reasons"] = "; ".join(reason["term"] for reason in result["reasons"])
            if "tags" in result:
                result["tags"] = "; ".join(result["tags"])
            rows.append(dict(_iter_scalars(result, "")))
        empty_row: dict[str, Scalar] = {key: None for row in rows for key in row}
        return [empty_row | row for row in rows]


def _iter_scalars(values: dict[str, Any], prefix: str) -> Iterator[tuple[str, Scalar]]:
    for key, value in values.items():
        if isinstance(value, dict):
            yield from _iter_scalars(value, f"{prefix}{key}.")
        elif isinstance(value, list | tuple):
            yield prefix + key, msgspec.json.encode(value).decode()
        else:
            yield prefix + key, value
