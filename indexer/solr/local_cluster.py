"""A disposable SolrCloud cluster on loopback, for trying the back end and for tests.

ZooKeeper runs as a separate process, so that any Solr node can be stopped independently.
"""

from __future__ import annotations

import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from tagaura.backends.solr.connection import SolrConnection
from tagaura.core.data_directory import write_atomically
from tagaura.core.settings import Settings
from tagaura.errors import InvalidError, UnavailableError

from .cluster import SolrAdminClient

_LOOPBACK = "127.0.0.1"
_START_TIMEOUT_SECONDS = 300


class LocalCluster(Struct):
    """The processes of a local cluster. The record is saved as JSON between commands."""

    directory: str = msgspec.field(name="folder")  # temporary; holds all data and logs
    solr: str  # the `solr` script
    heap: str
    zookeeper_port: int
    ports: list[int]
    variables: dict[str, str]  # extra environment variables for the Solr nodes
    pids: dict[str, int] = {}

    @classmethod
    def start(
        cls,
        settings: Settings,
        solr: Path,
        *,
        nodes: int = 2,
        heap: str = "1g",
        variables: Mapping[str, str] | None = None,
        prepare: Callable[[LocalCluster], None] = lambda cluster: None,
    ) -> LocalCluster:
        """Start on free ports, and wait for every node. `prepare` runs once ZooKeeper is up."""
        zookeeper, *ports = _find_free_ports(nodes + 1)
        directory = tempfile.mkdtemp(prefix="tagaura-solr-")
        cluster = cls(
            directory, str(solr.absolute()), heap, zookeeper, ports, dict(variables or {})
        )
        try:
            cluster._start_zookeeper()
            prepare(cluster)
            cluster.start_nodes(settings)
        except BaseException:
            cluster.stop()
            raise
        return cluster

    @property
    def urls(self) -> list[str]:
        scheme = "https" if "SOLR_SSL_KEY_STORE" in self.variables else "http"
        return [f"{scheme}://{_LOOPBACK}:{port}" for port in self.ports]

    def is_running(self, name: str) -> bool:
        """Return whether the process `name` is alive, and its PID has not been reused."""
        if name not in self.pids:
            return False
        command = ["ps", "-ww", "-o", "args=", "-p", str(self.pids[name])]
        return self.directory in subprocess.run(command, capture_output=True, text=True).stdout

    def start_nodes(self, settings: Settings) -> None:
        """Start the nodes that are not running, and wait until every one answers."""
        for index, port in enumerate(self.ports):
            if not self.is_running(name := f"node{index}"):
                home = f"{self.directory}/{name}"
                variables = {
                    "SOLR_HOST_BIND": _LOOPBACK,
                    "SOLR_HOST_ADVERTISE": _LOOPBACK,
                    "SOLR_PORT_LISTEN": str(port),
                    "STOP_PORT": "-1",
                    "ZK_HOST": f"{_LOOPBACK}:{self.zookeeper_port}",
                    "SOLR_JAVA_MEM": f"-Xmx{self.heap}",
                    "GC_TUNE": "-XX:+UseParallelGC",
                    "SOLR_PID_DIR": home,
                    "SOLR_LOGS_DIR": f"{home}/logs",
                    "SOLR_LOG_LEVEL": "WARN",
                    "SOLR_LOGS_REQUESTLOG_ENABLED": "false",
                    "SOLR_GZIP_ENABLED": "false",
                    **self.variables,
                }
                self._launch(name, [self.solr, "start", "-f", "--solr-home", home], variables)
        for url in self.urls:
            node = SolrAdminClient(SolrConnection(settings.with_values(solr_urls=url)))
            self._wait_until_ready(node.list_live_nodes)

    def kill(self, name: str) -> None:
        """Send SIGKILL to the process group of `name`, and wait for the process to exit."""
        if self.is_running(name):
            with suppress(ProcessLookupError):
                os.killpg(self.pids[name], signal.SIGKILL)
            while self.is_running(name):
                time.sleep(0.05)
        self.pids.pop(name, None)

    def stop(self) -> None:
        """Kill every process, and delete the cluster's directory."""
        for name in reversed(list(self.pids)):
            self.kill(name)
        shutil.rmtree(self.directory, ignore_errors=True)

    def _start_zookeeper(self) -> None:
        """Start the ZooKeeper that Solr bundles, and wait until it accepts connections."""
        server = Path(self.solr).resolve().parents[1] / "server"
        home = f"{self.directory}/zookeeper"
        config = Path(f"{home}.cfg")
        config.write_text(
            f"dataDir={home}\nclientPortAddress={_LOOPBACK}\nclientPort={self.zookeeper_port}\n"
            "maxSessionTimeout=15000\nadmin.enableServer=false\nforceSync=no\n"
        )
        config.chmod(0o644)
        jars = f"{server}/solr-webapp/webapp/WEB-INF/lib/*:{server}/lib/ext/*"
        java = ["java", "-Xmx128m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-cp", jars]
        main = "org.apache.zookeeper.server.ZooKeeperServerMain"
        self._launch("zookeeper", [*java, main, str(config)], {})
        self._wait_until_ready(
            lambda: socket.create_connection((_LOOPBACK, self.zookeeper_port), 1).close()
        )

    def _launch(self, name: str, command: list[str], variables: Mapping[str, str]) -> None:
        """Start `command` in a new session, with its own directory and log, and record its PID."""
        (home := Path(self.directory, name)).mkdir(exist_ok=True)
        user: dict[str, Any] = {}
        if os.geteuid() == 0:  # Solr does not run as root
            nobody = pwd.getpwnam("nobody")
            user = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            for path in (self.directory, home):
                os.chown(path, nobody.pw_uid, nobody.pw_gid)
        # conda installs Java next to the script. Solr inherits no other environment variable.
        java = [f"{os.environ['JAVA_HOME']}/bin"] if os.environ.get("JAVA_HOME") else []
        search_path = os.pathsep.join([str(Path(self.solr).parent), *java, *os.get_exec_path()])
        try:
            with Path(f"{home}.log").open("wb") as log:
                self.pids[name] = subprocess.Popen(
                    command,
                    env={"PATH": search_path, "HOME": str(home), "TMPDIR": str(home), **variables},
                    cwd=home,
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    start_new_session=True,
                    **user,
                ).pid
        except OSError as error:
            user_clause = " as the user nobody" if user else ""
            raise UnavailableError(
                f"Cannot run {command[0]}{user_clause}: {error.strerror}."
            ) from None

    def _wait_until_ready(self, probe: Callable[[], object]) -> None:
        """Poll until `probe` raises no error. Fail on a timeout, or if any process exits."""
        deadline = time.monotonic() + _START_TIMEOUT_SECONDS
        while time.monotonic() < deadline:
            with suppress(OSError, UnavailableError):
                probe()
                return
            time.sleep(0.5)
            for name in self.pids:
                if not self.is_running(name):
                    log = Path(self.directory, f"{name}.log").read_text(errors="replace")
                    raise UnavailableError(f"Solr's {name} stopped: {log.strip()[-400:]}")
        raise UnavailableError(f"Solr did not start in {_START_TIMEOUT_SECONDS} s.")


def find_solr(script: str | None) -> Path:
    """Return the path of the executable `script`, which defaults to `solr` on PATH."""
    if not (path := shutil.which(script or "solr")):
        raise InvalidError(
            "Cannot find Solr 10's `solr` script. Install it (conda-forge has `apache-solr`), and "
            "put it on PATH or name it with --solr."
        )
    return Path(path)


def get_state_path(settings: Settings) -> Path:
    return settings.data_directory.root / "local-solr.json"


def save_cluster_state(settings: Settings, cluster: LocalCluster) -> None:
    write_atomically(get_state_path(settings), msgspec.json.encode(cluster))


def load_cluster_state(settings: Settings) -> LocalCluster | None:
    """Return the cluster that was last started for this data directory, or None."""
    path = get_state_path(settings)
    return msgspec.json.decode(path.read_bytes(), type=LocalCluster) if path.exists() else None


def _find_free_ports(count: int) -> list[int]:
    """Return `count` distinct loopback ports that are free now."""
    with ExitStack() as exit_stack:
        servers = [
            exit_stack.enter_context(socket.create_server((_LOOPBACK, 0))) for _ in range(count)
        ]
        return [server.getsockname()[1] for server in servers]
