"""The pages' HTML shell and static files.

Every page is one path segment deep and uses only relative URLs, so the app works under any prefix.
"""

from __future__ import annotations

from functools import cache
from pathlib import Path

import xxhash
from flask import Blueprint, Response, render_template, send_from_directory

#: Maps each page's path to its module in static/js/pages and its title.
PAGES = {
    "": ("home", "Find your next favourite artist"),
    "search": ("search", "Search"),
    "artist": ("artist", "Artist"),
    "tag": ("tag", "Tag"),
    "compare": ("compare", "Compare"),
    "steer": ("steer", "Steer"),
    "recommend": ("recommend", "Your taste"),
    "admin": ("admin", "Admin"),
    "account": ("account", "Account"),
    "music": ("music", "Your music"),
    "join": ("join", "Join"),
    "setup": ("setup", "Set up"),
    "reference": ("reference", "API reference"),
}
SECURITY_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
        "connect-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'; trusted-types 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}

_STATIC_DIRECTORY = Path(__file__).with_name("static")
# The system's MIME table may be wrong, and browsers reject a module of the wrong type.
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_SECONDS_PER_YEAR = 365 * 24 * 3600

blueprint = Blueprint("web", __name__, template_folder="templates")


@blueprint.get("/", defaults={"path": ""})
@blueprint.get(f"/<any({','.join(filter(None, PAGES))}):path>")
def render_page(path: str) -> Response:
    module, title = PAGES[path]
    html = render_template("page.html", module=module, title=title, static=get_static_url())
    return Response(html, headers={"Cache-Control": "no-cache"})


@blueprint.get("/static/<version>/<path:name>")
def send_static_file(version: str, name: str) -> Response:
    """Send a static file. `version` only makes its URL unique, for cache busting."""
    media_type = _MEDIA_TYPES.get(Path(name).suffix)
    return send_from_directory(
        _STATIC_DIRECTORY, name, mimetype=media_type, max_age=_SECONDS_PER_YEAR
    )


@blueprint.after_request
def _add_security_headers(response: Response) -> Response:
    response.headers.update(SECURITY_HEADERS)
    return response


@cache
def get_static_url() -> str:
    """Return the relative URL of the static files, with their hash in it for cache busting."""
    files = sorted(path for path in _STATIC_DIRECTORY.rglob("*") if path.suffix in _MEDIA_TYPES)
    return "static/" + xxhash.xxh32_hexdigest(b"".join(map(Path.read_bytes, files)))
