"""A node's role. With Solr, one *catalogue node* writes and publishes, and the rest only query."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from tagaura.core.settings import Settings
from tagaura.errors import TagauraError

if TYPE_CHECKING:
    from .solr.documents import CollectionMetadata


class MisdirectedError(TagauraError):
    """The request needs the catalogue, which is on another node."""

    status = 421


def get_solr_urls(settings: Settings) -> list[str]:
    """Return the URLs of the Solr nodes. No other code reads the `solr_urls` setting."""
    return settings.solr_urls


def uses_solr(settings: Settings) -> bool:
    """Return whether queries go to Solr instead of the embedded back end."""
    return bool(get_solr_urls(settings))


def has_catalogue(settings: Settings) -> bool:
    """Return False on a query-only Solr node. This makes no request, and creates no file."""
    return not uses_solr(settings) or settings.data_directory.catalogue_path.exists()


def require_catalogue(settings: Settings) -> None:
    """Raise `MisdirectedError` if another node has published to the Solr alias.

    Call this before opening the catalogue. Until the first publication, every node passes.
    """
    if not uses_solr(settings) or get_publisher_path(settings).exists():
        return
    from .solr.connection import SolrConnection
    from .solr.documents import read_collection_metadata

    if metadata := read_collection_metadata(SolrConnection(settings), settings.solr_alias):
        raise build_misdirected_error(metadata)


def get_publisher_path(settings: Settings) -> Path:
    """Return the file that holds the random id under which this data directory publishes."""
    return settings.data_directory.root / "solr-publisher"


def build_misdirected_error(metadata: CollectionMetadata) -> MisdirectedError:
    """Return the error that names the catalogue node recorded in `metadata`."""
    return MisdirectedError(
        "Writes, jobs and stored listeners belong to the catalogue node, which is "
        f"{metadata.catalogue_node}. (To publish this node's own catalogue in its place, run "
        "`tagaura solr publish --take-over`.)",
        catalogue_node=metadata.catalogue_node,
    )
