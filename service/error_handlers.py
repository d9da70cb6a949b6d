"""The one place where errors become RFC 9457 problem documents."""

from __future__ import annotations

import errno
import random

from flask import Flask, Response, request
from werkzeug.exceptions import HTTPException, MethodNotAllowed

from tagaura.errors import TagauraError, UnavailableError, build_problem_document

from .routing import build_json_response
from .web.not_found import is_page_request, render_not_found_page

PROBLEM_MEDIA_TYPE = "application/problem+json"
#: The WSGI environment key for the `TagauraError` of a request that the server has rejected.
REJECTION_KEY = "tagaura.rejection"
#: A full or read-only disk is a state that the operator can change, and not a bug.
_STORAGE_ERROR_NUMBERS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS)


def register_error_handlers(app: Flask) -> None:
    app.before_request(_handle_rejection)
    app.register_error_handler(TagauraError, _handle_tagaura_error)
    app.register_error_handler(OSError, _handle_os_error)
    # Flask logs any other exception, and passes it on as an InternalServerError.
    app.register_error_handler(HTTPException, _handle_http_exception)


def add_retry_after(response: Response) -> Response:
    """Set `Retry-After` with jitter, so that clients rejected together do not retry together."""
    response.headers["Retry-After"] = str(random.randint(1, 5))
    return response


def _handle_rejection() -> Response | None:
    """Answer a rejected request without its handler, but with CORS headers and metrics."""
    error = request.environ.get(REJECTION_KEY)
    return _handle_tagaura_error(error) if error else None


def _handle_tagaura_error(error: TagauraError) -> Response:
    response = build_json_response(error.problem(), error.status, PROBLEM_MEDIA_TYPE)
    if error.status == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    if "retry_after" in error.members:
        response.headers["Retry-After"] = str(error.members["retry_after"])
    return add_retry_after(response) if error.status == 503 else response


def _handle_os_error(error: OSError) -> Response:
    if error.errno not in _STORAGE_ERROR_NUMBERS:
        raise error
    return _handle_tagaura_error(UnavailableError(f"Cannot write a file: {error.strerror}."))


def _handle_http_exception(error: HTTPException) -> Response:
    status = error.code or 500
    if status == 404 and is_page_request():
        return render_not_found_page()
    problem = build_problem_document(status, error.description or error.name)
    response = build_json_response(problem, status, PROBLEM_MEDIA_TYPE)
    if isinstance(error, MethodNotAllowed):
        response.allow.update(error.valid_methods or ())
    return response
