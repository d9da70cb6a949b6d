"""Restoring an export into an empty catalogue, in one transaction."""

from __future__ import annotations

import re
import sqlite3
import tomllib
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import msgspec
import tomlkit
import xxhash

from tagaura.catalogue.batch_recovery import discard_orphaned_batches
from tagaura.catalogue.database import SCHEMA_VERSION, Catalogue
from tagaura.core.data_directory import DataDirectory, write_atomically
from tagaura.errors import ConflictError, InvalidError
from tagaura.parsing.text_stream import TextStream, build_truncation_error

from . import repository
from .export import (
    EXPORT_FORMAT,
    HEADER_KEY,
    SETTINGS_FILE,
    TAG_RULES_FILE,
    select_scoring_settings,
)

FORMAT_NAME = "a Tagaura export"

#: In characters; more than the longest row that an artist record can produce.
_MAX_LINE_LENGTH = 1 << 27
_NOT_EMPTY_MESSAGE = (
    "An export restores a whole catalogue, so import it into an empty data directory"
)


@dataclass(frozen=True)
class RestoreResult:
    artist_count: int
    listener_count: int
    changed: bool  # false if the catalogue held exactly this already


class _SectionHeader(msgspec.Struct):
    """Any line that is not a row."""

    tagaura_export: int = 0
    catalogue: int = 0
    table: str = ""
    columns: list[str] = []
    file: str = ""
    text: str = ""
    checksum: str = ""


def is_export(source: TextStream) -> bool:
    """Return whether the stream starts with an export's header line."""
    return re.match(rf'[^{{]*{{[^{{}}]*"{HEADER_KEY}"\s*:', source.sample[:200]) is not None


def restore_export(catalogue: Catalogue, source: TextStream) -> RestoreResult:
    """Restore an export atomically. If the catalogue has data, it must equal the export's."""
    reader = _ExportReader(source)
    schema_version = reader.header.catalogue
    if reader.header.tagaura_export > EXPORT_FORMAT or schema_version > SCHEMA_VERSION:
        raise InvalidError("A newer Tagaura exported it; upgrade to import it")
    discard_orphaned_batches(catalogue)
    files: dict[str, str] = {}
    with catalogue.write_transaction() as db:
        tables, is_empty = repository.list_exported_tables(db), repository.is_empty(db)
        while not (header := reader.header).checksum:
            rows = reader.iter_rows()
            if header.file in (TAG_RULES_FILE, SETTINGS_FILE):
                files[header.file] = header.text
            elif set() < set(header.columns) <= set(tables.get(header.table, ())):
                try:
                    if is_empty:
                        repository.insert_rows(db, header.table, header.columns, rows)
                    elif not repository.has_same_rows(db, header.table, header.columns, rows):
                        raise ConflictError(_NOT_EMPTY_MESSAGE)
                except (sqlite3.IntegrityError, sqlite3.ProgrammingError, OverflowError) as error:
                    raise reader.build_damage_error(error) from None
            elif not header.tagaura_export:
                raise reader.build_damage_error("it names an unknown table, column or file")
            deque(rows, 0)  # advance to the next header
        reader.verify_checksum()
        if is_empty:
            repository.finish_restore(db, schema_version)
            _write_config_files(catalogue.data_directory, files)
        return RestoreResult(*repository.count_artists_and_listeners(db), changed=is_empty)


def _write_config_files(data_directory: DataDirectory, files: dict[str, str]) -> None:
    """Write the exported tag rules and scoring settings, without overriding existing ones."""
    try:
        values = select_scoring_settings(tomllib.loads(files.get(SETTINGS_FILE, "")))
    except tomllib.TOMLDecodeError as error:
        raise InvalidError(f"Its settings cannot be read: {error}") from None
    if TAG_RULES_FILE in files and not (data_directory.root / TAG_RULES_FILE).exists():
        write_atomically(data_directory.root / TAG_RULES_FILE, files[TAG_RULES_FILE].encode())
    path = data_directory.settings_path
    document = tomlkit.parse(path.read_text("utf-8-sig") if path.exists() else "")
    if missing_values := {name: value for name, value in values.items() if name not in document}:
        document.update(missing_values)
        write_atomically(path.resolve(), tomlkit.dumps(document).encode())


class _ExportReader:
    """Parses an export as sections: `header` is the current one's, and its rows follow."""

    def __init__(self, source: TextStream) -> None:
        self._lines, self._line_number = source.iter_lines(limit=_MAX_LINE_LENGTH), 0
        self._decode = msgspec.json.Decoder(list[Any] | _SectionHeader).decode
        self._checksum = xxhash.xxh3_128()
        self.header = _SectionHeader()
        next(self.iter_rows(), None)

    def iter_rows(self) -> Iterator[list[Any]]:
        """Yield rows up to the next header line, which then replaces `header`."""
        for text in self._lines:
            self._line_number += 1
            if not (line := text.strip().encode(errors="replace")):
                continue
            try:
                item = self._decode(line)
            except (msgspec.DecodeError, RecursionError) as error:
                raise (
                    self.build_damage_error(error)
                    if text.endswith("\n")
                    else build_truncation_error(self._line_number)
                ) from None
            if isinstance(item, list):
                self._checksum.update(line)
                yield item
            else:
                self._checksum.update(b"" if item.checksum else line)
                self.header = item
                return
        raise InvalidError(f"The file is truncated: it ends after line {self._line_number}")

    def verify_checksum(self) -> None:
        """Raise `InvalidError` unless the checksum matches and is the last line."""
        if self.header.checksum != self._checksum.hexdigest():
            raise InvalidError(
                "The export has been changed or damaged: its checksum does not match"
            )
        if any(text.strip() for text in self._lines):
            raise self.build_damage_error("more follows its end")

    def build_damage_error(self, cause: object) -> InvalidError:
        return InvalidError(f"The export is damaged at line {self._line_number}: {cause}")
