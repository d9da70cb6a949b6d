"""The rate of `similar` requests over HTTP, beside that of an empty Flask route."""

import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from urllib.parse import urlencode

import flask

from benchmarks import catalogues
from benchmarks.kernel import sample_artist_ids
from harness.factories import find_free_port, run_server, wait_until
from tagaura.core.parallel import count_usable_cores
from tagaura.core.settings import Settings

WORKERS = count_usable_cores()


def create_empty_app():
    app = flask.Flask(__name__)
    app.add_url_rule("/api/v1/similar", "empty", lambda: "")
    return app


@contextmanager
def run_empty_server():
    """The empty app on the same server, set up the same way."""
    port = find_free_port()
    code = (
        "from tagaura.service.server.supervisor import run_server; "
        "from tagaura.core.settings import Settings; "
        f"run_server(Settings.load(), '{__name__}:create_empty_app')"
    )
    settings = Settings.load(catalogues.build_data_directory("real")).with_values(
        port=port, workers=WORKERS
    )
    variables = {**os.environ, **settings.to_environment(), "PYTHONPATH": os.curdir}
    with subprocess.Popen(
        [sys.executable, "-c", code], env=variables, stdout=subprocess.DEVNULL
    ) as server:
        try:
            url = f"http://127.0.0.1:{port}"
            wait_until(lambda: run_wrk(url, ["/api/v1/similar"], 1, check=False))
            yield url
        finally:
            server.terminate()


def run_wrk(url, paths, duration, *, check=True):
    """Requests a second from 32 connections, which go through the paths in turn."""
    with tempfile.NamedTemporaryFile("w", suffix=".lua") as script:
        path_literals = ",".join(map(json.dumps, paths))
        script.write(f"local paths, at = {{{path_literals}}}, 0\n")
        script.write(
            "request = function() at = at % #paths + 1 return wrk.format(nil, paths[at]) end"
        )
        script.flush()
        command = ["wrk", "-t1", "-c32", f"-d{duration}s", "-s", script.name, url]
        output = subprocess.run(command, capture_output=True, text=True, check=check).stdout
    assert not (check and "Non-2xx" in output), output
    return float(match[1]) if (match := re.search(r"Requests/sec:\s+([\d.]+)", output)) else 0


def measure_request_rate(name, duration):
    """Yield the `similar` request rate beside that of an empty route on the same server."""
    ids = sample_artist_ids(catalogues.open_catalogue(name).get_snapshot(), 20_000, seed=4)
    paths = [f"/api/v1/similar?{urlencode({'artist': item})}" for item in ids]
    with (
        run_server(catalogues.build_data_directory(name), workers=WORKERS) as service_url,
        run_empty_server() as empty_url,
    ):
        # The first pass fills each worker's cache of term descriptions.
        cold_rate = run_wrk(service_url, paths, 5)
        runs = [
            [run_wrk(url, paths, duration) for url in (service_url, empty_url)] for _ in range(5)
        ]
    similar_rate, empty_rate = map(statistics.median, zip(*runs, strict=True))
    yield {
        "Catalogue": catalogues.format_title(name),
        "`similar`, a second": similar_rate,
        "Empty route, a second": empty_rate,
        "Share": similar_rate / empty_rate,
        "Share, just started": cold_rate / empty_rate,
    }
