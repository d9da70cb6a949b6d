"""Cross-origin access to the API. The token is sent in a header, so cookies are not allowed."""

from __future__ import annotations

import re
from collections.abc import Sequence

from flask import Flask, Response
from flask_cors import CORS


def enable_cors(app: Flask, origins: Sequence[str]) -> None:
    """Allow pages from `origins` to call `app`. The origin "*" matches every page."""

    @app.after_request
    def add_vary_header(response: Response) -> Response:
        # flask-cors sets this only for an allowed origin, but caches need it on every response.
        response.vary.add("Origin")
        return response

    # Escaped, since flask-cors takes a string with brackets (an IPv6 host) for a pattern.
    patterns = [re.compile(re.escape(origin.rstrip("/")), re.IGNORECASE) for origin in origins]
    CORS(
        app,
        origins="*" if "*" in origins else patterns,
        send_wildcard=True,
        methods=["GET", "POST", "DELETE"],
        # `auth.SAME_ORIGIN_HEADER` must stay out of this list.
        allow_headers=["Authorization", "Content-Type", "If-None-Match"],
        expose_headers=["ETag", "Location", "Retry-After"],
        max_age=7200,
    )
