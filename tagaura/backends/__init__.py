"""The back-end protocol, and the choice between its embedded and Solr implementations.

The implementations are imported on first use, so that importing `node_role` does not load numba.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Protocol

from tagaura.backends.node_role import uses_solr

if TYPE_CHECKING:
    from tagaura.core.settings import Settings
    from tagaura.index.protocol import Index


class Backend(Protocol):
    """A source of the live index, which changes whenever a reindex publishes a generation."""

    @property
    def is_stale(self) -> bool:
        """Whether the live generation failed to open, so that the previous one is being served."""

    def get_current_index(self) -> Index:
        """Return the live index, which is the same object until another one is published."""


def open_backend(settings: Settings) -> Backend:
    """Create the back end that `settings` select."""
    if uses_solr(settings):
        from tagaura.backends.solr.backend import SolrBackend

        return SolrBackend(settings)
    from tagaura.backends.embedded import EmbeddedBackend

    return EmbeddedBackend(settings)


def open_listener_backend(settings: Settings, query_backend: Backend) -> Backend:
    """Return the back end for queries that use the listener model, which Solr does not hold.

    It serves the local generation on the catalogue node, and otherwise uses `query_backend`.
    """
    from tagaura.backends.embedded import LocalFirstBackend

    return LocalFirstBackend(settings, query_backend) if uses_solr(settings) else query_backend
