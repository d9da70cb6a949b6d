"""What a running server does for listeners in the background: forwarding, reading and refreshing.

These are not jobs, because their status belongs to a listener and a scrobble is too frequent.
"""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress

from tagaura.catalogue.connection_repository import list_due_forwarding, list_due_servers
from tagaura.catalogue.database import Catalogue
from tagaura.catalogue.playlist_repository import list_due_playlists
from tagaura.core.logging import logger
from tagaura.core.settings import Settings
from tagaura.errors import TagauraError

_RETRY_DELAY_SECONDS = 30


class PeriodicTasks:
    """Runs each task on its own thread, so that a slow service delays no other task."""

    def __init__(self) -> None:
        self._threads: dict[Callable[[Settings], None], threading.Thread] = {}

    @property
    def is_busy(self) -> bool:
        return any(thread.is_alive() for thread in self._threads.values())

    def start_due_tasks(self, settings: Settings, catalogue: Catalogue) -> None:
        """Start each task that has work and is not running."""
        for task, list_due_items in (
            (_forward_listens, list_due_forwarding),
            (_synchronise_servers, list_due_servers),
            (_refresh_playlists, list_due_playlists),
        ):
            is_running = task in self._threads and self._threads[task].is_alive()
            if not is_running and list_due_items(catalogue.db, time.time()):
                thread = threading.Thread(target=_run_task, args=[task, settings], daemon=True)
                self._threads[task] = thread
                thread.start()


def _run_task(task: Callable[[Settings], None], settings: Settings) -> None:
    try:
        task(settings)
    except Exception:
        logger.error(
            "periodic task failed", exc_info=True, extra={"fields": {"task": task.__name__}}
        )
        time.sleep(_RETRY_DELAY_SECONDS)  # the work is still due, so avoid a busy loop


def _forward_listens(settings: Settings) -> None:
    from tagaura.connections.forwarding import forward_due_listens

    with closing(Catalogue(settings.data_directory)) as catalogue:
        forward_due_listens(settings, catalogue, time.time())


def _synchronise_servers(settings: Settings) -> None:
    from tagaura.client import Tagaura
    from tagaura.connections.synchronisation import synchronise_connection

    client = Tagaura(settings)
    with closing(client.catalogue) as catalogue:
        for connection in list_due_servers(catalogue.db, time.time()):
            with suppress(TagauraError):  # it is stored with the connection
                synchronise_connection(client, connection)


def _refresh_playlists(settings: Settings) -> None:
    from tagaura.client import Tagaura

    client = Tagaura(settings)
    with closing(client.catalogue):
        client.playlists.refresh_due_playlists(time.time())
