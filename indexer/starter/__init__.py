"""The starter catalogue: model-labelled artists, served until the user imports their own."""

from __future__ import annotations

from contextlib import closing
from importlib.resources import files

import msgspec

from tagaura.catalogue.batch import open_batch
from tagaura.catalogue.database import Catalogue
from tagaura.core.data_directory import DataDirectory
from tagaura.domain.artist import ArtistRecord


def read_starter_records() -> list[ArtistRecord]:
    """Return the records of the packaged JSON Lines files, with `source` set to "starter"."""
    decoder = msgspec.json.Decoder(ArtistRecord)
    paths = sorted(
        (path for path in files(__package__).iterdir() if path.name.endswith(".jsonl")), key=str
    )
    records = [record for file in paths for record in decoder.decode_lines(file.read_bytes())]
    return [msgspec.structs.replace(record, source="starter") for record in records]


def load_starter(data_directory: DataDirectory) -> None:
    """Store the starter records in the catalogue of `data_directory`, in one batch."""
    with closing(Catalogue(data_directory)) as catalogue, open_batch(catalogue) as batch:
        for record in read_starter_records():
            batch.put_artist(record)
