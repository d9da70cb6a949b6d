"""A client of Solr's Collections and Configsets APIs, for the collections of one alias."""

from __future__ import annotations

import io
import time
import zipfile
from importlib.resources import files
from typing import Any

import xxhash

from tagaura.backends.solr.connection import SolrConnection
from tagaura.errors import UnavailableError

#: Solr itself times out an admin request after 180 s.
_ADMIN_TIMEOUT_SECONDS = 200


class SolrAdminClient:
    """Manages the collections named `ALIAS.…`. No alias has a dot, so the prefix is unique."""

    def __init__(self, connection: SolrConnection) -> None:
        self.connection, self.alias = connection, connection.settings.solr_alias

    def list_live_nodes(self) -> list[str]:
        return list(self._get_cluster_status()["live_nodes"])

    def get_live_collection(self) -> str | None:
        """Return the collection that the alias points to, or None."""
        collection: str | None = self._run_read_action("LISTALIASES")["aliases"].get(self.alias)
        return collection

    def list_collections(self) -> list[str]:
        """Return the names of this alias's collections, live or not."""
        names = self._run_read_action("LIST")["collections"]
        return [name for name in names if name.startswith(f"{self.alias}.")]

    def create_collection(self, collection: str, shards: int, replicas: int) -> None:
        """Create `collection` with Tagaura's configset, and `replicas` copies of each shard."""
        topology = {"numShards": shards, "replicationFactor": replicas}
        self._run_write_action(
            "CREATE",
            name=collection,
            **topology,
            **{"collection.configName": self._ensure_configset()},
        )

    def delete_collection(self, collection: str) -> None:
        self._run_write_action("DELETE", name=collection)

    def set_alias(self, collection: str) -> None:
        """Point the alias at `collection`, atomically."""
        self._run_write_action("CREATEALIAS", name=self.alias, collections=collection)

    def get_live_replicas(self, collection: str) -> dict[str, list[dict[str, Any]]]:
        """Return, by shard name, the status of the replicas that are on live nodes."""
        status = self._get_cluster_status(collection=collection)
        return {
            name: [
                replica
                for replica in shard["replicas"].values()
                if replica["node_name"] in status["live_nodes"]
            ]
            for name, shard in status["collections"][collection]["shards"].items()
        }

    def wait_until_active(self, collection: str, timeout: float) -> None:
        """Wait up to `timeout` seconds for every replica to recover from its shard's leader."""
        deadline = time.monotonic() + timeout
        while any(
            replica["state"] != "active"
            for replicas in self.get_live_replicas(collection).values()
            for replica in replicas
        ):
            if time.monotonic() > deadline:
                raise UnavailableError(f"Solr's replicas of {collection!r} did not become active.")
            time.sleep(0.5)

    def _ensure_configset(self) -> str:
        """Upload the configset if Solr lacks it, and return its name, which hashes its files."""
        archive = io.BytesIO()
        with zipfile.ZipFile(archive, "w") as zip_file:
            for file in sorted((files(__package__) / "configset").iterdir(), key=str):
                zip_file.writestr(zipfile.ZipInfo(file.name), file.read_bytes())
        name = f"tagaura-{xxhash.xxh3_64_hexdigest(archive.getvalue())}"
        if name not in self.connection.post_form("admin/configs", {"action": "LIST"})["configSets"]:
            path = f"admin/configs?action=UPLOAD&overwrite=true&name={name}"
            self.connection.post_body(
                path, archive.getvalue(), "application/octet-stream", timeout=_ADMIN_TIMEOUT_SECONDS
            )
        return name

    def _get_cluster_status(self, **parameters: Any) -> Any:
        return self._run_read_action("CLUSTERSTATUS", **parameters)["cluster"]

    def _run_read_action(self, action: str, **parameters: Any) -> Any:
        return self.connection.post_form("admin/collections", {"action": action, **parameters})

    def _run_write_action(self, action: str, **parameters: Any) -> None:
        """Run a Collections API `action` that is not idempotent, and so is never retried."""
        self.connection.post_form(
            "admin/collections",
            {"action": action, **parameters},
            timeout=_ADMIN_TIMEOUT_SECONDS,
            retry=False,
        )
