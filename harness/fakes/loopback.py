"""The base of the stand-ins that are WSGI applications: a loopback server with fault injection."""

import json
import threading

from werkzeug.serving import WSGIRequestHandler, make_server
from werkzeug.wrappers import Request, Response


def build_json_response(body, status=200):
    return Response(json.dumps(body), status, content_type="application/json")


class _QuietHandler(WSGIRequestHandler):
    def log(self, *_):
        pass


class LoopbackServer:
    """A context manager that serves `handle_request` at `url`, and records `requests`.

    `fault` is None, "stall" or an HTTP status. It applies to the requests that `fault_filter`
    accepts. After `stop_server`, connections are refused. A WSGI `application` replaces all that.
    """

    def __init__(self, application=None):
        self.requests, self.fault, self.fault_filter = [], None, lambda request: True
        self._release_event = threading.Event()
        application = application or Request.application(self._dispatch)
        self._server = make_server(
            "127.0.0.1", 0, application, threaded=True, request_handler=_QuietHandler
        )
        self.host = f"127.0.0.1:{self._server.server_port}"
        self.url = f"http://{self.host}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.stop_server()

    def stop_server(self):
        if not self._release_event.is_set():
            self._release_event.set()
            self._server.shutdown()
            self._server.server_close()

    def handle_request(self, request):
        raise NotImplementedError

    def _dispatch(self, request):
        request.get_data()
        self.requests.append(request)
        if (fault := self.fault) is None or not self.fault_filter(request):
            return self.handle_request(request)
        if fault == "stall":
            self._release_event.wait(60)
        return Response("Injected fault", 504 if fault == "stall" else fault)
