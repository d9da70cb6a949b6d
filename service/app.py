"""The application factory."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, partial
from typing import Any
from wsgiref.types import WSGIApplication

import flask
from flask import Flask

from tagaura.backends.node_role import has_catalogue
from tagaura.client import Tagaura
from tagaura.core.logging import logger
from tagaura.core.settings import Settings

from . import integrations, openapi
from .api import (
    accounts,
    connections,
    discoveries,
    fields,
    health,
    histories,
    jobs,
    library,
    listeners,
    media,
    playlists,
    queries,
    saved_settings,
)
from .error_handlers import register_error_handlers
from .etags import set_default_cache_control
from .integrations.crawl_queue import UnknownMbidQueue
from .integrations.listenbrainz import convert_problem_response
from .metrics import Metrics
from .middleware.cors import enable_cors
from .middleware.instrumentation import instrument_requests
from .middleware.proxies import mount_at_prefix, trust_proxy_headers
from .operator_token import load_operator_token
from .routing import RouteTable
from .web import pages

openapi_routes = RouteTable()


@openapi_routes.get("/openapi.json")
def get_openapi(tagaura: Tagaura) -> dict[str, Any]:
    """This document."""
    return _get_openapi_document() | {"servers": [{"url": flask.request.script_root or "/"}]}


ROUTES = [
    *queries.routes,
    *listeners.routes,
    *accounts.routes,
    *saved_settings.routes,
    *discoveries.routes,
    *playlists.routes,
    *connections.routes,
    *media.routes,
    *jobs.routes,
    *library.routes,
    *fields.routes,
    *histories.routes,
    *integrations.routes,
    *health.routes,
    *openapi_routes,
]


class _TagauraFlask(Flask):
    def ensure_sync(self, func: Callable[..., Any]) -> Callable[..., Any]:
        """Return `func`. No view or hook is a coroutine, which Flask would test on each call."""
        return func

    def log_exception(self, exc_info: Any) -> None:
        """Log an unhandled exception with its route. Flask's own message would quote the path."""
        extra = {"fields": {"route": str(flask.request.url_rule)}}
        logger.error("unexpected error", exc_info=exc_info, extra=extra)


def create_app(settings: Settings) -> Flask:
    """Build the WSGI app: the API, the integrations, the web pages and the middleware."""
    app = _TagauraFlask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = settings.max_body_mb << 20
    app.config["TAGAURA_TOKEN"] = load_operator_token(settings)
    tagaura = app.extensions["tagaura"] = Tagaura(settings)
    metrics = app.extensions["metrics"] = Metrics(tagaura)
    if settings.crawl_unknown_mbids and has_catalogue(settings):
        app.extensions["unknown_mbids"] = UnknownMbidQueue(settings)
    for route in ROUTES:
        view = partial(route.dispatch, tagaura)
        app.add_url_rule(route.path, f"{route.method} {route.path}", view, methods=[route.method])
    app.register_blueprint(pages.blueprint)
    register_error_handlers(app)
    instrument_requests(app, metrics, log_all=settings.log_requests)
    app.after_request(set_default_cache_control)
    app.after_request(convert_problem_response)
    if settings.cors_origins:
        enable_cors(app, settings.cors_origins)
    wsgi_app: WSGIApplication = app.wsgi_app
    if settings.path_prefix:
        wsgi_app = mount_at_prefix(wsgi_app, settings.path_prefix)
    if settings.trusted_proxies:
        wsgi_app = trust_proxy_headers(wsgi_app, settings.trusted_proxies)
    app.wsgi_app = wsgi_app  # type: ignore[assignment]
    return app


@cache
def _get_openapi_document() -> dict[str, Any]:
    return openapi.build_document(ROUTES)
