"""The input and the response of storing artist records through the API."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, NoReturn

import msgspec

from tagaura.domain.artist import ArtistRecord, to_patch
from tagaura.errors import InvalidError


class StrictRecord(ArtistRecord, forbid_unknown_fields=True):
    """An artist record. A misspelt key is refused, where it would otherwise be lost unnoticed."""


class StoredArtists(msgspec.Struct, frozen=True):
    """`ids` has one id for each record. The changes show in results once `job` is done."""

    stored: int
    created: int
    changed: int
    ids: list[str]
    job: int | None = None


def parse_records(values: Iterable[Mapping[str, Any]]) -> list[StrictRecord]:
    """Validate `values` as artist records. The error names the index of the first invalid one."""
    records = []
    for index, value in enumerate(values):
        try:
            records.append(msgspec.convert(value, StrictRecord, strict=False))
            to_patch(records[-1])
        except msgspec.ValidationError as error:
            reject_record(index, InvalidError(str(error)))
        except InvalidError as error:
            reject_record(index, error)
    return records


def reject_record(index: int, error: InvalidError) -> NoReturn:
    """Raise the error that fails a whole request because of the record at `index`."""
    field = f"[{index}].{error.members.get('field', '')}".rstrip(".")
    raise InvalidError(f"Record {index}: {error}. Nothing was stored.", field=field) from None
