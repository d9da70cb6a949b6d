"""The opt-in queue that submits crawl jobs for requested MBIDs that the catalogue lacks."""

from __future__ import annotations

import queue
import threading
from collections.abc import Iterable
from contextlib import suppress

from tagaura.catalogue.database import Catalogue
from tagaura.core.logging import logger
from tagaura.core.settings import Settings
from tagaura.jobs.requests import CrawlJob
from tagaura.jobs.submission import submit_job
from tagaura.mbid_lists.repository import record_unknown_mbids


class UnknownMbidQueue:
    """A bounded queue that a background thread drains, so that no request waits for SQLite.

    Requests are anonymous, so each MBID is admitted once a day, and `unknown_mbids_a_day` in total.
    """

    def __init__(self, settings: Settings) -> None:
        self._settings, self._catalogue = settings, Catalogue(settings.data_directory)
        self._daily_limit = settings.unknown_mbids_a_day
        self.pending: queue.Queue[str] = queue.Queue(self._daily_limit)
        threading.Thread(target=self._process_queue, name="unknown-mbids", daemon=True).start()

    def add(self, mbids: Iterable[str]) -> None:
        """Enqueue `mbids`, and drop those that exceed the queue's capacity."""
        with suppress(queue.Full):
            for mbid in mbids:
                self.pending.put_nowait(mbid)

    def _process_queue(self) -> None:
        """Submit one crawl job for each batch of pending MBIDs, until the process exits."""
        while True:
            mbids = [self.pending.get(), *(self.pending.get() for _ in range(self.pending.qsize()))]
            try:
                if admitted := record_unknown_mbids(self._catalogue, mbids, self._daily_limit):
                    # Depth 1 adds their neighbours, without which they have no similar artists.
                    job = CrawlJob(artists=admitted, depth=1)
                    submit_job(self._settings, job, origin="automatic")
            except Exception:
                logger.exception("unknown MBIDs not queued")
            for _ in mbids:
                self.pending.task_done()
