"""Limits on a whole query or its response, which bound its CPU time and memory."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable

from tagaura.errors import TooLargeError

#: The total length of a request's names, weighted by how slow each is to normalise.
MAX_NAME_CHARACTERS = 5_000_000
NON_ASCII_FACTOR = 10
#: NFKC normalisation can lengthen such a name 18 times, and sorts its marks in quadratic time.
NON_NFKC_FACTOR = 50
#: The entries of `exclude` and `within` that need name matching, which is slower than id lookup.
MAX_FILTER_NAMES = 20_000
MAX_RESPONSE_REASONS = 250_000
#: Applies to the `aura` source of a recommendation, which labels every term.
MAX_CONTEXT_TERMS = 50_000


def check_name_lengths(names: Iterable[str]) -> None:
    """Raise `TooLargeError` if the weighted length of `names` exceeds `MAX_NAME_CHARACTERS`."""
    total = 0
    for name in names:
        factor = 1
        if not name.isascii():
            factor = (
                NON_ASCII_FACTOR if unicodedata.is_normalized("NFKC", name) else NON_NFKC_FACTOR
            )
        total += factor * len(name)
        if total > MAX_NAME_CHARACTERS:
            raise TooLargeError(
                f"The request's names exceed the limit of {MAX_NAME_CHARACTERS:,} characters, in "
                f"which a non-ASCII name counts {NON_ASCII_FACTOR} times, or {NON_NFKC_FACTOR} "
                "times if it is not NFKC-normalised. Give fewer names, or use ids.",
                field="body",
            )


def check_reason_count(count: int) -> None:
    """Raise `TooLargeError` if a response would list more than `MAX_RESPONSE_REASONS` reasons."""
    if count > MAX_RESPONSE_REASONS:
        raise TooLargeError(
            f"The results have {count:,} reasons, and the limit is {MAX_RESPONSE_REASONS:,}. "
            "Lower `reasons`, or lower `limit` and page with `offset`.",
            field="reasons",
        )
