"""The `tagaura solr` commands."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from tagaura.cli.options import pass_settings
from tagaura.cli.output import print_stderr, print_stdout, show_progress

if TYPE_CHECKING:
    from tagaura.core.settings import Settings


@click.group()
def solr() -> None:
    """Run a local SolrCloud cluster, or publish to one."""


@solr.command()
@click.option("--solr", "script", envvar="SOLR_BIN", show_envvar=True, help="Solr's own script.")
@click.option("--nodes", type=click.IntRange(1, 16), default=2, show_default=True)
@click.option("--heap", default="1g", show_default=True, help="The most memory for each node.")
@pass_settings
def start(settings: Settings, script: str | None, nodes: int, heap: str) -> None:
    """Start a cluster on loopback, and print the setting that selects it."""
    from filelock import FileLock

    from ..solr.local_cluster import LocalCluster, find_solr, load_cluster_state, save_cluster_state

    with FileLock(settings.data_directory.get_lock_path("local-solr")):
        cluster = load_cluster_state(settings)
        if cluster and cluster.is_running("zookeeper"):
            print_stderr("A cluster is running already; starting any of its nodes that stopped.")
            try:
                cluster.start_nodes(settings)
            finally:
                save_cluster_state(settings, cluster)
        else:
            if cluster:
                cluster.stop()
            script_path = find_solr(script)
            print_stderr("Starting Solr…")
            cluster = LocalCluster.start(settings, script_path, nodes=nodes, heap=heap)
            save_cluster_state(settings, cluster)
    print_stdout(f"export TAGAURA_SOLR_URLS={','.join(cluster.urls)}")


@solr.command()
@pass_settings
def stop(settings: Settings) -> None:
    """Stop the local cluster, and delete what was published to it."""
    from ..solr.local_cluster import get_state_path, load_cluster_state

    if cluster := load_cluster_state(settings):
        cluster.stop()
        get_state_path(settings).unlink()
    print_stderr(
        "Solr has stopped." if cluster else "No cluster was started for this data directory."
    )


@solr.command()
@click.option("--take-over", is_flag=True, help="Replace whatever the alias names now.")
@pass_settings
def publish(settings: Settings, take_over: bool) -> None:
    """Reindex, and publish to Solr."""
    from filelock import FileLock

    from tagaura.backends.node_role import require_catalogue, uses_solr
    from tagaura.errors import InvalidError

    from ..pipeline.reindex import reindex
    from ..solr.publish import publish_to_solr

    if not uses_solr(settings):
        raise InvalidError("Set `solr_urls` first; `tagaura solr start` gives a local cluster.")
    if not take_over:
        require_catalogue(settings)
    with show_progress() as report:
        manifest = reindex(settings.with_values(solr_urls=[]), report=report).manifest
        with FileLock(settings.data_directory.get_lock_path("reindex")):
            publish_to_solr(settings, report, take_over=take_over)
    print_stdout(f"Solr serves {manifest.artists:,} artists as {settings.solr_alias!r}.")
