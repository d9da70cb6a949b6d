"""Request metrics and the request log."""

from __future__ import annotations

import logging
import time

from flask import Flask, Response, g, request

from tagaura.core.logging import logger

from ..error_handlers import REJECTION_KEY
from ..metrics import Metrics

#: The WSGI environment key for the `time.monotonic()` at which the server received the headers.
ARRIVAL_TIME_KEY = "tagaura.arrival_time"

_KNOWN_METHODS = frozenset({"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"})
_SLOW_REQUEST_SECONDS = 5.0
#: A worker logs at most one failed or slow request in this interval for each route and status.
_LOG_INTERVAL_SECONDS = 1.0


def instrument_requests(app: Flask, metrics: Metrics, *, log_all: bool) -> None:
    """Record every response in `metrics`. Log slow and 5xx ones, or with `log_all` every one.

    Labels come from fixed sets, so no client can add a time series or have its own text logged.
    """
    next_log_times: dict[tuple[str, int], float] = {}

    @app.after_request
    def record_response(response: Response) -> Response:
        now, environ, status = time.monotonic(), request.environ, response.status_code
        seconds = now - environ.get(ARRIVAL_TIME_KEY, now)
        method = request.method if request.method in _KNOWN_METHODS else "other"
        route = rule.rule if (rule := request.url_rule) else "other"
        if status == 503 and REJECTION_KEY in environ:
            route = "shed"
        metrics.record_request(method, route, status, seconds)
        is_failed_or_slow = status >= 500 or seconds > _SLOW_REQUEST_SECONDS
        is_warning = is_failed_or_slow and "is_starting" not in g  # a warm-up causes both
        if log_all or (is_warning and next_log_times.get((route, status), 0) <= now):
            next_log_times[route, status] = now + _LOG_INTERVAL_SECONDS
            fields = {
                "method": method,
                "route": route,
                "status": status,
                "ms": round(seconds * 1000, 2),
                "client": request.remote_addr,
            }
            level = logging.WARNING if is_warning else logging.INFO
            logger.log(level, "request", extra={"fields": fields})
        return response
