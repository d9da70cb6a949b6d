"""The messages that tell the operator how to fetch a population that a backup does not hold."""

from __future__ import annotations

from tagaura.catalogue.database import Catalogue
from tagaura.catalogue.dump_imports import read_dump_import

_POPULATION_COMMAND = "`tagaura download open --only listenbrainz`"
NOT_EXPORTED_NOTE = (
    "The downloaded population of listeners is not in the export. After a restore, "
    f"{_POPULATION_COMMAND} fetches it again."
)
MISSING_NOTE = (
    "This catalogue's population of listeners is missing, so results lack its popularity and "
    f"co-listening. {_POPULATION_COMMAND} fetches it again."
)


def is_population_missing(catalogue: Catalogue) -> bool:
    """Return whether the catalogue records a population that its data directory lacks."""
    if catalogue.data_directory.population_path.exists():
        return False
    return read_dump_import(catalogue.db, "listenbrainz").size > 0
