"""Data directories, commands and servers for tests and benchmarks."""

import os
import socket
import subprocess
import time
from contextlib import closing, contextmanager

import requests

import tagaura
from tagaura.catalogue.batch import open_batch
from tagaura.catalogue.database import Catalogue
from tagaura.core.settings import Settings
from tagaura.core.subprocesses import build_command_line
from tagaura.domain.artist import to_record
from tagaura.indexer.pipeline.reindex import reindex

TOKEN = "test-token"
AUTH_HEADERS = {"Authorization": f"Bearer {TOKEN}"}


def store_artists(data_directory, records):
    with (
        closing(Catalogue(Settings.load(data_directory).data_directory)) as catalogue,
        open_batch(catalogue) as batch,
    ):
        for record in records:
            batch.put_artist(to_record(record))


def build_catalogue(data_directory, records=(), *, full=False):
    """Store artist `records`, reindex, and return a client for `data_directory`."""
    store_artists(data_directory, records)
    reindex(Settings.load(data_directory), full=full)
    return tagaura.open(data_directory)


def run_tagaura(data_directory, *arguments, **environment):
    """Run the real executable."""
    command, variables = build_command_line(Settings.load(data_directory), *map(str, arguments))
    return subprocess.run(command, env=variables | environment, capture_output=True, text=True)


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@contextmanager
def run_server(data_directory, *, workers=1, **settings):
    """Run `tagaura serve` on loopback, and give its URL once it is ready."""
    port = find_free_port()
    server_settings = Settings.load(data_directory).with_values(
        token=TOKEN, port=port, workers=workers, **settings
    )
    command, variables = build_command_line(server_settings, "serve")
    process = subprocess.Popen(
        command, env=variables, stdout=subprocess.DEVNULL, start_new_session=True
    )
    try:
        url = f"http://127.0.0.1:{port}"
        wait_until(lambda: process.poll() is not None or _is_ready(f"{url}/readyz"), 180)
        assert process.poll() is None, "the server stopped"
        yield url
    finally:
        process.terminate()
        try:
            process.wait(30)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, 9)
            raise


def wait_until(condition, timeout=120):
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)
    return value


def _is_ready(url):
    try:
        return requests.get(url, timeout=120).ok
    except requests.ConnectionError:
        return False
