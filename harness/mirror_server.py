"""A static file server on loopback, with Range requests and injectable faults."""

import re
import threading
from contextlib import contextmanager, suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import tomlkit

from tagaura.core.settings import get_default_settings


class MirrorServer(ThreadingHTTPServer):
    """The attributes below select the faults, which apply to GET requests for archives."""

    supports_range = True
    #: Maps a request's start offset to the offset at which the response stops, or to None.
    get_stop_offset = staticmethod(lambda start: None)
    #: If set, a stopped response waits for this event before its connection closes.
    release_event = None

    def __init__(self, root):
        super().__init__(("127.0.0.1", 0), partial(_MirrorHandler, directory=root))
        self.url = f"http://127.0.0.1:{self.server_port}"
        #: The file name and Range header of each GET request for an archive.
        self.archive_requests = []
        self.sent_byte_count = 0

    def write_settings(self, directory, **overrides):
        """Create a data directory whose settings point every outside service's URL here."""
        defaults = get_default_settings().items()
        urls = {name: self.url for name, value in defaults if name.endswith("_url") and value}
        directory.mkdir(parents=True)
        (directory / "settings.toml").write_text(tomlkit.dumps(urls | overrides))


class _MirrorHandler(SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def do_GET(self):
        path, server = Path(self.translate_path(self.path)), self.server
        if path.suffix not in (".xz", ".zst") or not path.is_file():
            return super().do_GET()
        server.archive_requests.append((path.name, self.headers["Range"]))
        match = server.supports_range and re.fullmatch(r"bytes=(\d+)-", self.headers["Range"] or "")
        start, size = int(match[1]) if match else 0, path.stat().st_size
        if match and start >= size:
            return self.send_error(416)
        self.send_response(206 if match else 200)
        if match:
            self.send_header("Content-Range", f"bytes {start}-{size - 1}/{size}")
        self.send_header("Content-Length", str(size - start))
        self.end_headers()
        stop = min(server.get_stop_offset(start) or size, size)
        with path.open("rb") as file, suppress(ConnectionError):
            for offset in range(start, stop, 1 << 20):
                count = min(1 << 20, stop - offset)
                server.sent_byte_count += self.connection.sendfile(file, offset, count)
        if stop < size and server.release_event:
            server.release_event.wait(60)
        return None


@contextmanager
def run_in_thread(server):
    """Serve requests until the context exits."""
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    with server:
        try:
            yield server
        finally:
            server.shutdown()
