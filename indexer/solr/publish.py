"""Publishing to Solr: a generation is uploaded to a new collection, and then the alias moves."""

from __future__ import annotations

import logging
import secrets
import socket
import time
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress

import msgspec

from tagaura.backends.node_role import build_misdirected_error, get_publisher_path, uses_solr
from tagaura.backends.solr.backend import ALIAS_CACHE_SECONDS
from tagaura.backends.solr.connection import SolrConnection
from tagaura.backends.solr.documents import (
    MAIN,
    METADATA,
    PUBLICATION,
    CollectionMetadata,
    Publication,
    read_collection_metadata,
)
from tagaura.core.data_directory import write_atomically
from tagaura.core.progress import Report
from tagaura.core.settings import Settings
from tagaura.errors import UnavailableError
from tagaura.index.generation import Generation
from tagaura.index.manifest import find_serving_generation

from .cluster import SolrAdminClient
from .document_stream import (
    SolrDocument,
    compute_field_scales_and_norms,
    count_documents,
    encode,
    generate_documents,
)

#: Requests that began before an alias moved have at least this long to finish.
GRACE_SECONDS = 60

_STAGE = "Publishing to Solr"
_BATCH_BYTES = 2 << 20
_SENDER_THREAD_COUNT = 3
_BATCH_TIMEOUT_SECONDS = 300
_MERGE_TIMEOUT_SECONDS = 4 * 3600

_log = logging.getLogger(__name__)


def publish_to_solr(settings: Settings, report: Report, *, take_over: bool = False) -> None:
    """Publish the serving generation, unless Solr is not in use or already serves it.

    The caller must hold the reindex lock. Replacing another data directory's collection raises
    `MisdirectedError`, unless `take_over` is set.
    """
    if not uses_solr(settings):
        return
    solr, publisher_path = settings, get_publisher_path(settings)
    cluster = SolrAdminClient(SolrConnection(solr))
    path = find_serving_generation(settings.data_directory)
    assert path is not None
    publisher = publisher_path.read_text() if publisher_path.exists() else secrets.token_hex(16)
    live_metadata = None if take_over else _read_live_metadata(cluster)
    if live_metadata and live_metadata.publisher != publisher:
        raise build_misdirected_error(live_metadata)
    if live_metadata and live_metadata.generation == path.name:
        return
    write_atomically(publisher_path, publisher.encode())
    if live_metadata is None or time.time() - live_metadata.published > GRACE_SECONDS:
        # Deleting first means that Solr stores two collections at a time, not three.
        _delete_stale_collections(cluster)
    try:
        upload_generation(cluster, Generation.open(path), publisher, report)
    except UnavailableError as error:
        raise UnavailableError(
            f"Publishing failed; the next reindex tries again. {error}"
        ) from None
    time.sleep(ALIAS_CACHE_SECONDS)  # until every process's cached alias has expired


def upload_generation(
    cluster: SolrAdminClient, generation: Generation, publisher: str, report: Report
) -> str:
    """Fill a new collection, check it, and move the alias; return the collection's name."""
    connection, solr = cluster.connection, cluster.connection.settings
    collection = f"{cluster.alias}.{generation.manifest.name}.{secrets.token_hex(2)}"
    previous, total = cluster.get_live_collection(), count_documents(generation) + 1
    replicas = min(solr.solr_replicas, len(cluster.list_live_nodes()))
    if replicas < solr.solr_replicas:
        _log.warning("Too few Solr nodes are up for %d replicas of a shard.", solr.solr_replicas)

    def generate_all_documents() -> Iterator[SolrDocument]:
        scales, norms = compute_field_scales_and_norms(generation)
        yield from generate_documents(generation, scales)
        catalogue_node = solr.catalogue_url or socket.gethostname()
        yield {
            "id": PUBLICATION,
            MAIN: encode(Publication(generation.manifest, scales, norms)),
            METADATA: encode(
                CollectionMetadata(
                    collection, generation.manifest.name, time.time(), publisher, catalogue_node
                )
            ),
        }

    try:
        report(_STAGE, 0, total)
        cluster.create_collection(collection, solr.solr_shards, replicas)
        for sent_count in _send_documents(connection, collection, generate_all_documents()):
            report(_STAGE, sent_count, total)
        _merge_segments(connection, collection)
        cluster.wait_until_active(collection, _MERGE_TIMEOUT_SECONDS)
        count = connection.post_form(f"{collection}/select", {"q": "*:*", "rows": 0})["response"]
        if count["numFound"] != total:
            raise UnavailableError(f"Solr has {count['numFound']:,} of {total:,} documents.")
        report(_STAGE, total, total)
    except BaseException:
        with suppress(UnavailableError):
            cluster.delete_collection(collection)
        raise
    cluster.set_alias(collection)
    _delete_stale_collections(cluster, collection, previous)
    return collection


def _merge_segments(connection: SolrConnection, collection: str) -> None:
    """Commit, and merge each shard into one segment, since a query looks up terms per segment."""
    deadline = time.monotonic() + _MERGE_TIMEOUT_SECONDS
    while True:
        start_time = time.monotonic()
        try:
            parameters = {"optimize": "true", "maxSegments": 1}
            connection.post_form(f"{collection}/update", parameters, timeout=_MERGE_TIMEOUT_SECONDS)
            return
        except UnavailableError:
            # Requests between Solr's nodes time out after some minutes, but the merge continues.
            if not start_time + _BATCH_TIMEOUT_SECONDS < time.monotonic() < deadline:
                raise


def _read_live_metadata(cluster: SolrAdminClient) -> CollectionMetadata | None:
    """Return the metadata of the collection that the alias points to, or None."""
    collection = cluster.get_live_collection()
    return read_collection_metadata(cluster.connection, collection) if collection else None


def _delete_stale_collections(cluster: SolrAdminClient, *retained: str | None) -> None:
    """Delete the alias's collections, except the live one and `retained`.

    A failure is ignored, since the next publication tries again.
    """
    with suppress(UnavailableError):
        for name in set(cluster.list_collections()) - {cluster.get_live_collection(), *retained}:
            cluster.delete_collection(name)


def _send_documents(
    connection: SolrConnection, collection: str, stream: Iterable[SolrDocument]
) -> Iterator[int]:
    """POST batches in threads while the next are encoded; yield the running count of documents."""

    def post(body: bytes, count: int) -> int:
        connection.post_body(
            f"{collection}/update", body, "application/json", timeout=_BATCH_TIMEOUT_SECONDS
        )
        return count

    pending: deque[Future[int]] = deque()
    with ThreadPoolExecutor(_SENDER_THREAD_COUNT) as senders:
        for body, count in _encode_batches(stream):
            if len(pending) == _SENDER_THREAD_COUNT:
                yield pending.popleft().result()
            pending.append(senders.submit(post, body, count))
        yield from (future.result() for future in pending)


def _encode_batches(stream: Iterable[SolrDocument]) -> Iterator[tuple[bytes, int]]:
    """Yield JSON arrays of about `_BATCH_BYTES`, each with the running count of documents."""
    batch: list[bytes] = []
    size = count = 0
    for document in stream:
        if size > _BATCH_BYTES:
            yield b"[%b]" % b",".join(batch), count
            batch, size = [], 0
        batch.append(msgspec.json.encode(document))
        size, count = size + len(batch[-1]), count + 1
    yield b"[%b]" % b",".join(batch), count
