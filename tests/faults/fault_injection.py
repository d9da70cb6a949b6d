"""Runs real commands in processes that can be killed at a chosen step, or given a full disk.

They are forked from one process that has imported this module, and so has the indexer loaded.
"""

import gc
import io
import multiprocessing
import os
import re
import resource
import signal
import socket
import sqlite3
import sys
import tempfile
import threading
import traceback
from collections import namedtuple
from contextlib import suppress
from importlib import import_module

from harness.factories import build_catalogue
from tagaura.catalogue import batch
from tagaura.cli.main import cli, main
from tagaura.core.settings import Settings
from tagaura.errors import TagauraError
from tagaura.indexer.dumps import resumable_download
from tests.faults.fixtures import generate_records

#: `steps` is None if the process was killed before the command had returned.
CommandResult = namedtuple("CommandResult", "code stdout stderr steps")

_FILE_EVENTS = {"open", "os.rename", "os.remove", "os.link", "os.mkdir", "os.rmdir"}
_READ_STATEMENTS = ("SELECT", "PRAGMA", "WITH", "ROLLBACK")
_PRELOADED_MODULES = (
    *("indexer.importers", "indexer.crawlers.crawler", "indexer.dumps.download"),
    *("indexer.dumps.local_files", "indexer.jobs.executor", "indexer.backup.check"),
    *("service.app", "playlists.api", "connections.api", "discoveries.api"),
)


class CommandProcess:
    """A `tagaura` command in a forked process, with an optional injected fault.

    If the first argument is a function, it is called with the settings and the other arguments.

    A step is a file operation in the data directory, a connection to a server, a read from a
    socket, or a catalogue transaction's begin, commit or first statement of one kind on one table.
    `kill_at` is (step, delay in seconds) for a SIGKILL, where the step is a number or a regular
    expression for its description. `file_limit` is the maximum file size in bytes.
    """

    def __init__(self, settings, *arguments, kill_at=None, file_limit=None):
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload([f"{__package__}.preload"])
        self._result_pipe, result_pipe = context.Pipe(duplex=False)
        options = (settings.to_environment(), arguments, kill_at, file_limit, result_pipe)
        self._process = context.Process(target=_run, args=options, daemon=True)
        self._process.start()
        result_pipe.close()

    def is_alive(self):
        return self._process.is_alive()

    def wait_for_result(self):
        output = ("", "", None)
        with suppress(EOFError), self._result_pipe:
            assert self._result_pipe.poll(300), "the command hangs"
            output = self._result_pipe.recv()
        self._process.join()
        return CommandResult(self._process.exitcode, *output)


def run_successfully(settings, *arguments):
    outcome = CommandProcess(settings, *arguments).wait_for_result()
    assert outcome.code == 0, outcome.stderr
    return outcome


def warm_up():
    for name in _PRELOADED_MODULES:
        import_module(f"tagaura.{name}")
    for name in ("flask.testing", "rich.progress", "rich.table", "tomlkit"):
        import_module(name)
    for name in cli.list_commands(None):
        cli.get_command(None, name)
    with tempfile.TemporaryDirectory() as data_directory:
        client = build_catalogue(data_directory, generate_records("warm", 30))
        client.similar("warm 1")
        client.recommend(artists=["warm 1"], within=["warm 2"])
    gc.freeze()  # a collection in a child would copy every page


def _run(environment, arguments, kill_at, file_limit, result_pipe):
    for name in [name for name in os.environ if name.startswith("TAGAURA_")]:
        del os.environ[name]
    os.environ.update(environment, no_proxy="127.0.0.1")
    # A small input then takes many transactions and reads.
    batch._ROWS_PER_TRANSACTION, resumable_download.INPUT_CHUNK_BYTES = 25, 2048
    steps = _StepCounter(environment["TAGAURA_DATA"], kill_at)
    if file_limit is not None:
        resource.setrlimit(resource.RLIMIT_FSIZE, (file_limit, file_limit))
    sys.argv = ["tagaura", *map(str, arguments)]
    stdout = io.BytesIO()
    sys.stdout, sys.stderr = io.TextIOWrapper(stdout, "utf-8", write_through=True), io.StringIO()
    try:
        if callable(arguments[0]):
            arguments[0](Settings.load(), *arguments[1:])
        else:
            main()
    except TagauraError as error:
        print(error, file=sys.stderr)
        sys.exit(1)
    except Exception:
        traceback.print_exc()
        sys.exit(2)
    finally:
        result_pipe.send((stdout.getvalue().decode(), sys.stderr.getvalue(), steps.count))


class _StepCounter:
    def __init__(self, data_directory, kill_at):
        self.count, self._kill_at = 0, kill_at or (-1, 0)
        self._data_directory, self._statement_kinds = data_directory, set()
        connect, read_socket = sqlite3.connect, socket.SocketIO.readinto

        def connect_with_trace(path, *arguments, **options):
            db = connect(path, *arguments, **options)
            if str(path).startswith(data_directory):
                db.set_trace_callback(self._handle_statement)
            return db

        def count_and_read_socket(*arguments):
            self._count_step("socket.read")
            return read_socket(*arguments)

        sqlite3.connect, socket.SocketIO.readinto = connect_with_trace, count_and_read_socket
        sys.addaudithook(self._handle_audit_event)

    def _handle_statement(self, sql):
        kind = tuple(sql.split(maxsplit=3)[:3])
        if kind not in self._statement_kinds and not kind[0].startswith(_READ_STATEMENTS):
            if kind[0].startswith("COMMIT"):
                self._statement_kinds.clear()
            else:
                self._statement_kinds.add(kind)
            self._count_step(sql)

    def _handle_audit_event(self, event, arguments):
        if event in _FILE_EVENTS:
            path, root = str(arguments[0]), self._data_directory
            if path.startswith(root) and not path.startswith(f"{root}/locks"):
                self._count_step(f"{event} {arguments}")
        elif event == "socket.connect":
            self._count_step(event)

    def _count_step(self, description):
        self.count += 1
        step, delay = self._kill_at
        if re.search(step, description) if isinstance(step, str) else self.count == step:
            if not delay:
                os.kill(os.getpid(), signal.SIGKILL)
            threading.Timer(delay, os.kill, [os.getpid(), signal.SIGKILL]).start()
