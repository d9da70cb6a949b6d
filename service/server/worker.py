"""Start-up of a worker process. Its settings arrive in environment variables."""

from __future__ import annotations

import gc
import multiprocessing
import os
import signal
import sys
import threading
from multiprocessing.process import BaseProcess
from pkgutil import resolve_name

from flask import Flask
from threadpoolctl import threadpool_limits

from tagaura.backends.node_role import uses_solr
from tagaura.core.settings import Settings

from ..access import Access
from ..app import ROUTES, create_app
from .gateway import WsgiGateway
from .warm_up import WarmUp

#: With Solr a read mostly waits for the network, so several run at once.
_SOLR_READ_CONCURRENCY = 8


def load_app() -> Flask:
    """Create the app, and start its warm-up."""
    app = create_app(Settings.load())
    warm_up = WarmUp(app.extensions["tagaura"])
    app.before_request(warm_up.wait_until_ready)
    warm_up.start()
    return app


def create_gateway(target: str) -> WsgiGateway:
    """Configure this process, and wrap the WSGI app of the factory `target` (`module:name`)."""
    # Ctrl-C during loading would print a traceback. The supervisor sends SIGTERM in any case.
    # The warm-up's subprocesses would inherit SIG_IGN, but not a handler.
    signal.signal(signal.SIGINT, lambda number, frame: None)
    if supervisor := multiprocessing.parent_process():
        threading.Thread(target=_stop_when_orphaned, args=[supervisor], daemon=True).start()
    settings = Settings.load()
    gateway = WsgiGateway(
        resolve_name(target)(),
        settings,
        query_paths={r.path for r in ROUTES if r.method == "POST" and r.access is Access.PUBLIC},
        read_concurrency=_SOLR_READ_CONCURRENCY if uses_solr(settings) else 1,
    )
    # A cheap request releases the GIL many times, and beside a slow one waits this long each time.
    sys.setswitchinterval(0.001)
    # A request's matrices are small, and BLAS threads would spin on cores that other workers use.
    threadpool_limits(1, "blas")
    gc.freeze()
    return gateway


def _stop_when_orphaned(supervisor: BaseProcess) -> None:
    """Stop this worker when `supervisor` exits, since it would otherwise keep the port."""
    supervisor.join()
    os.kill(os.getpid(), signal.SIGTERM)
