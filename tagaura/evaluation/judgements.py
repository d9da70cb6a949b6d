"""Relevance judgements: tables of (seed, similar artist) pairs."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from tagaura.domain.artist_names import ArtistRef
from tagaura.errors import InvalidError
from tagaura.index.artist_lookup import match_artists
from tagaura.index.protocol import Index
from tagaura.parsing import values
from tagaura.parsing.table_detection import find_table_by_header
from tagaura.parsing.text_stream import ParseOptions, TextStream

SEED_HEADERS = "seed seedid seedartist"
_HEADERS = {
    "seed": f"{SEED_HEADERS} artist artistid artistname",
    "similar": "similar similarid similarartist neighbour neighbor related",
}


@dataclass(frozen=True)
class Judgements:
    """The pairs of the file `name`, resolved to rows of one generation."""

    name: str
    similar: dict[int, set[int]]  # the relevant rows of each seed row
    skipped_count: int = 0  # pairs with an artist that is not in the catalogue


def read_columns(
    path: Path, headers: Mapping[str, str], *, encoding: str | None = None
) -> Iterator[tuple[int, list[str]]]:
    """Yield each row's line number and its cells in the columns named by the keys of `headers`.

    A value of `headers` lists a column's accepted titles. A malformed row raises `InvalidError`,
    because skipping it would bias the measurement.
    """
    with path.open("rb") as file:
        source = TextStream(path.name, file, ParseOptions(encoding=encoding))
        try:
            if (table := find_table_by_header(source, *headers, synonyms=headers)) is None:
                raise InvalidError(f"No header names the columns {', '.join(headers)}")
            for row in table.iter_rows():
                try:
                    if row.error_message:
                        raise InvalidError(row.error_message)
                    yield (
                        row.line,
                        [values.parse_text(row.fields[name], f"{name} cell") for name in headers],
                    )
                except InvalidError as error:
                    raise InvalidError(f"Line {row.line}: {error}") from None
        except InvalidError as error:
            raise InvalidError(f"Cannot read {source.name}. {error}") from None


def read_judgements(index: Index, path: Path, *, encoding: str | None = None) -> Judgements:
    """Read the columns `seed` and `similar`, which contain ids, MBIDs or names."""
    pairs = {tuple(pair) for _, pair in read_columns(path, _HEADERS, encoding=encoding)}
    references = sorted({text for pair in pairs for text in pair})
    rows = dict(
        zip(references, match_artists(index, [ArtistRef(text) for text in references]), strict=True)
    )
    similar: dict[int, set[int]] = {}
    skipped_count = 0
    for seed, similar_row in (
        (rows[seed_text], rows[similar_text]) for seed_text, similar_text in pairs
    ):
        if seed is None or similar_row is None:
            skipped_count += 1
        elif seed != similar_row:
            similar.setdefault(seed, set()).add(similar_row)
    if not similar:
        unknown = next((f"; {text!r} is unknown" for text in references if rows[text] is None), "")
        raise InvalidError(f"{path.name} has no pair of known artists{unknown}.")
    return Judgements(path.name, dict(sorted(similar.items())), skipped_count)
