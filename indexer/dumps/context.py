"""The state that the stages share, and writing their artist records."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from tagaura.catalogue.batch import Batch, open_batch
from tagaura.catalogue.database import Catalogue
from tagaura.catalogue.dump_imports import read_dump_import
from tagaura.core.progress import Report
from tagaura.core.settings import Settings
from tagaura.domain.artist import ArtistRecord
from tagaura.http_responses import StoppedError
from tagaura.schemas.download import DownloadRequest

_RECORDS_PER_REPORT = 500
#: SQLite's page cache during a stage. Lookup keys are inserted in random order.
_CACHE_KIB = 256 << 10


@dataclass(frozen=True)
class StageContext:
    """`stop_event` is set when the job is cancelled.

    `dump_stamp` dates the dump that is being imported. It is empty for a local file.
    """

    settings: Settings
    catalogue: Catalogue
    request: DownloadRequest
    report: Report
    stop_event: threading.Event = field(default_factory=threading.Event)
    dump_stamp: str = ""

    def report_progress(self, step: str, done: float, total: float | None) -> None:
        """Report progress, or raise `StoppedError` if the job was cancelled."""
        if self.stop_event.is_set():
            raise StoppedError("The download was cancelled.")
        self.report(step, done, total)

    def read_previous_size(self, name: str) -> int:
        """Return the size that an import of `name` must not fall far below; 0 under `force`."""
        previous = read_dump_import(self.catalogue.db, name)
        return 0 if self.request.force else previous.size

    def store_records(
        self,
        step: str,
        records: Iterable[ArtistRecord],
        total: int,
        before_commit: Callable[[Batch], None] = lambda batch: None,
    ) -> Batch:
        """Store `records`, matched by MBID only, in one batch, and return it.

        A record without a name whose artist no longer has its MBID is dropped.
        """
        self.catalogue.db.execute(f"PRAGMA cache_size = -{_CACHE_KIB}")
        try:
            with open_batch(self.catalogue, on_reject=lambda location, error: None) as batch:
                for index, record in enumerate(records):
                    if index % _RECORDS_PER_REPORT == 0:
                        self.report_progress(step, index, total)
                    batch.put_artist(record, by_name=False)
                before_commit(batch)
        finally:
            self.catalogue.close()  # frees the page cache
        self.report(step, total, total)
        return batch
