"""Sending labelled requests over one connection, and recording their times and routes."""

import http.client
import json
import re
import time
from collections import defaultdict
from urllib.parse import urlencode, urlsplit

from harness.factories import AUTH_HEADERS


class RequestRecorder:
    """`milliseconds` has the times of each label, in order. The operator sends every request.

    `exemptions` says, for a label that is not interactive, what it waits for.
    """

    def __init__(self, url):
        self._connection = http.client.HTTPConnection(urlsplit(url).netloc)
        self.milliseconds, self.exemptions, self.bodies = defaultdict(list), {}, defaultdict(list)
        self._requested_routes = set()

    def send(self, route, options=None, *, variant="", exemption="", body=None, token=None):
        """Time the request `route`, such as `GET similar`, and return its parsed JSON response.

        A path without a leading slash is under /api/v1. `options` are the JSON body of a POST
        without a raw `body`, and otherwise the query string.
        """
        method, path = route.split()
        path = path if path.startswith("/") else f"/api/v1/{path}"
        self._requested_routes.add((method, path))
        headers = {"Authorization": f"Bearer {token}"} if token else dict(AUTH_HEADERS)
        if body is not None:
            headers["Content-Type"] = "application/octet-stream"
        if method == "POST" and body is None:
            body = json.dumps(options or {}).encode()
        elif options:
            path += f"?{urlencode(options, doseq=True)}"
        label = "`" + re.sub(r"(?<=s/)\d+", "N", route) + "`" + (variant and f", {variant}")
        status, content = self._time_request(label, method, path, body, headers)
        assert status < 300, f"{label}: {content}"
        if exemption:
            self.exemptions[label] = exemption
        self.bodies[label].append(content)
        return json.loads(content) if content[:1] in (b"{", b"[") else None

    def _time_request(self, label, method, path, body, headers):
        start_time = time.perf_counter()
        self._connection.request(method, path, body, headers)
        response = self._connection.getresponse()
        content = response.read()
        self.milliseconds[label].append(1e3 * (time.perf_counter() - start_time))
        return response.status, content

    def find_unrequested_routes(self):
        """Return the operations of the server's OpenAPI document that `send` never requested."""
        return [
            f"{method.upper()} {template}"
            for template, operations in self.send("GET /openapi.json")["paths"].items()
            for method in operations
            if not any(
                requested_method == method.upper()
                and re.fullmatch(re.sub(r"\{\w+\}", r"\\d+", template), path)
                for requested_method, path in self._requested_routes
            )
        ]
