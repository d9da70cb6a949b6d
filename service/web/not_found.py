"""The HTML page for a path that has no route."""

from __future__ import annotations

from flask import Response, render_template, request

from .pages import SECURITY_HEADERS, get_static_url


def is_page_request() -> bool:
    """Return whether the request is a browser's navigation to a path outside the API."""
    preferred_type = request.accept_mimetypes.best_match(["application/json", "text/html"])
    return preferred_type == "text/html" and not request.path.startswith("/api/")


def render_not_found_page() -> Response:
    """Return a 404 page that offers to search for the path's last segment."""
    root_url = "../" * (request.path.count("/") - 1) or "./"
    html = render_template(
        "not-found.html",
        root=root_url,
        static=root_url + get_static_url(),
        search_text=request.path.strip("/").rpartition("/")[2][:300],
    )
    return Response(html, 404, SECURITY_HEADERS)
