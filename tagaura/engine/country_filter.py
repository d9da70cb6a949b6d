"""The filter of the `country` option."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from tagaura.domain.countries import find_country_code
from tagaura.errors import InvalidError
from tagaura.scoring.fields import ANY_COUNTRY, COUNTRY
from tagaura.scoring.types import Filter

from .snapshot import IndexSnapshot


def build_country_filter(snapshot: IndexSnapshot, countries: Sequence[str]) -> Filter:
    """Return the filter for artists from any of `countries`, which are codes or English names.

    An artist has one country at most, so a disjunction is the exclusion of all other countries.
    """
    codes = list(dict.fromkeys(map(_parse_country, countries)))
    terms = snapshot.index.find_terms(COUNTRY, [ANY_COUNTRY, *codes])
    if terms[0] < 0:
        detail = "`country` cannot be used: the catalogue has no countries."
        raise InvalidError(detail, field="country")
    if len(codes) == 1:
        return Filter(must=terms[1:])
    all_terms = np.arange(*snapshot.manifest.fields[COUNTRY], dtype=np.int32)
    return Filter(must=terms[:1], never=np.setdiff1d(all_terms, terms))


def _parse_country(text: str) -> str:
    """Return the code of a listed country's name, or any two ASCII letters in upper case."""
    if code := find_country_code(text):
        return code
    if len(text) == 2 and text.isascii() and text.isalpha():
        return text.upper()
    detail = f"Bad `country`: {text!r} is not an ISO 3166-1 alpha-2 code, such as JP."
    raise InvalidError(detail, field="country")
