"""The Solr `Backend`, which follows the alias to the live collection."""

from __future__ import annotations

import time

from tagaura.core.settings import Settings
from tagaura.errors import UnavailableError

from .connection import SolrConnection
from .documents import read_collection_metadata, read_publication
from .index import SolrIndex

#: How long a process caches the collection that the alias points to.
ALIAS_CACHE_SECONDS = 1.0


class SolrBackend:
    is_stale = False  # a collection that cannot be read raises an error instead

    def __init__(self, settings: Settings) -> None:
        self._connection = SolrConnection(settings)
        self._index: SolrIndex | None = None
        self._alias_checked_at = 0.0

    def get_current_index(self) -> SolrIndex:
        """Return the index of the alias's collection; raise `UnavailableError` if there is none."""
        now, index = time.monotonic(), self._index
        if index is not None and now - self._alias_checked_at < ALIAS_CACHE_SECONDS:
            return index
        alias = self._connection.settings.solr_alias
        if (metadata := read_collection_metadata(self._connection, alias)) is None:
            raise UnavailableError(
                f"Nothing is published to Solr as {alias!r}; "
                "run `tagaura reindex` on the catalogue node."
            )
        index = self._index
        if index is None or index.collection != metadata.collection:
            publication = read_publication(self._connection, metadata)
            index = self._index = SolrIndex(self._connection, metadata.collection, publication)
        self._alias_checked_at = now
        return index
