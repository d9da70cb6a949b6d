"""`Corpus`: the inputs from which all corpus-wide weights are computed."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from tagaura.core.arrays import Array
from tagaura.index.protocol import Index

from ..analysis.name_keys import NameKeys
from ..sparse.field_matrix import CsrMatrix, FieldMatrix


@dataclass(frozen=True)
class PopulationModel:
    """The population's data, by the catalogue's artist rows."""

    listener_counts: Array  # shape (artists,); NaN for an artist that the population lacks
    vectors: FieldMatrix  # neighbour vectors, whose terms are the population's artists
    neighbours: CsrMatrix  # cosines, with shape (artists, artists)
    profiles: CsrMatrix  # weights from 0 to 1, with shape (sampled listeners, artists)


@dataclass(frozen=True)
class Corpus:
    """Per-artist data of one reindex. Row i of every array is the artist `keys[i]`."""

    keys: Array  # catalogue keys, ascending
    counts: Mapping[str, FieldMatrix]  # raw term counts by field; `listeners` has play counts
    attributes: Array  # shape (attributes, artists); popularity and years are set
    name_index: Index  # an index of the records and the `names` field alone
    name_keys: NameKeys
    cache_directory: Path  # for `load_or_compute`; only a full reindex empties it
    has_releases: Array  # a mask of the artists that are known to have releases of their own
    population: PopulationModel | None
    text_fields: Sequence[str] = ()  # the keys of `counts` that come from the records' `texts`

    @property
    def artist_count(self) -> int:
        return len(self.keys)
