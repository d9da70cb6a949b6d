"""A real server process, with access to its output."""

import os
import signal
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace

import requests

from harness.factories import TOKEN, find_free_port, wait_until
from tagaura.core.settings import Settings
from tagaura.core.subprocesses import build_command_line

ROOT = Path(__file__).parents[2]
_SERVER_SCRIPT = """
import resource, sys
from tagaura.service.server.supervisor import run_server
from tagaura.core.settings import Settings
resource.setrlimit(resource.RLIMIT_NOFILE, (256, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
run_server(Settings.load(), *sys.argv[1:])
"""


@contextmanager
def run_live_server(directory, *target, wait_for_warm_up=True, **settings):
    """Serve the app, or the `target` factory, starting from a low open-file limit."""
    values = {"token": TOKEN, "port": find_free_port(), "workers": 1} | settings
    command, variables = build_command_line(Settings.load(directory).with_values(**values))
    url = f"http{'s' * ('tls_key' in values)}://127.0.0.1:{values['port']}"

    def is_serving():
        with suppress(requests.ConnectionError):
            response = requests.get(f"{url}/readyz", verify=values.get("tls_certificate", True))
            return not wait_for_warm_up or "stage" not in response.json()

    with tempfile.NamedTemporaryFile() as output:
        process = subprocess.Popen(
            [command[0], "-P", "-c", _SERVER_SCRIPT, *target],
            env=variables | {"PYTHONPATH": str(ROOT)},
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
        read_output = Path(output.name).read_text
        try:
            wait_until(lambda: process.poll() is not None or is_serving())
            assert process.poll() is None, read_output()
            yield SimpleNamespace(
                url=url, port=values["port"], process=process, read_output=read_output
            )
        finally:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(30)
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def create_test_app():
    """Return the app with routes that block, echo, fail and report the process id."""
    import flask

    from tagaura.service.server.worker import load_app

    app = load_app()

    @app.route("/block", methods=["GET", "POST"])
    def block_until_released():
        directory = Path(flask.request.args["directory"])
        tempfile.mkdtemp(prefix="blocked", dir=directory)
        wait_until((directory / "release").exists)
        return "released"

    @app.post("/echo/<name>")
    def echo_request(name):
        request = flask.request
        header, body = request.headers["X-Test"], request.get_data(as_text=True)
        return [request.path, request.args["q"], header, request.remote_addr, body]

    @app.get("/fail")
    def fail():
        raise KeyError(flask.request.args["listener"])

    @app.get("/pid")
    def get_pid():
        return str(os.getpid())

    return app
