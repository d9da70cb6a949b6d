"""ListenBrainz's `validate-token` and `submit-listens`, through which players send their plays.

Errors have ListenBrainz's shape, `{"code": 400, "error": "..."}`.
"""

from __future__ import annotations

from typing import Any

import flask
from flask import Response

from tagaura.accounts.tokens import find_token
from tagaura.client import Tagaura
from tagaura.errors import InvalidError, UnauthorizedError

from ..access import Access
from ..routing import RouteTable, build_json_response

routes = RouteTable()

_JSON_OBJECT = {"application/json": {"schema": {"type": "object"}}}
_OPENAPI: dict[str, Any] = {
    "responses": {
        "200": {"description": "Done.", "content": _JSON_OBJECT},
        "default": {"description": "An error, as `code` and `error`.", "content": _JSON_OBJECT},
    }
}


@routes.get("/1/validate-token", access=Access.OPEN, openapi=_OPENAPI)
def validate_token(tagaura: Tagaura) -> Response:
    """Whether a token is a listener's, as ListenBrainz answers it.

    It takes `Authorization: Token <a listener's token>`, or the parameter `token`.
    """
    if not (secret := _get_header_token() or flask.request.args.get("token")):
        raise InvalidError("Send `Authorization: Token <a listener's token>`.")
    if owner := find_token(tagaura.catalogue, secret):
        validity = {"message": "Token valid.", "valid": True, "user_name": owner.listener}
    else:
        validity = {"message": "Token invalid.", "valid": False}
    return build_json_response({"code": 200, **validity})


@routes.post(
    "/1/submit-listens",
    access=Access.OPEN,
    openapi=_OPENAPI | {"requestBody": {"required": True, "content": _JSON_OBJECT}},
)
def submit_listens(tagaura: Tagaura) -> Response:
    """Store a player's listens, in ListenBrainz's format. They are durable once acknowledged.

    It takes `Authorization: Token <a listener's token>`.
    """
    if not (owner := find_token(tagaura.catalogue, _get_header_token())):
        raise UnauthorizedError("Send a valid listener's token as `Authorization: Token <token>`.")
    tagaura.connections.submit_listens(owner.listener, flask.request.get_data(cache=False))
    return build_json_response({"status": "ok"})


def _get_header_token() -> str:
    scheme, _, secret = flask.request.headers.get("Authorization", "").partition(" ")
    return secret.strip() if scheme.lower() in ("token", "bearer") else ""


def convert_problem_response(response: Response) -> Response:
    """Rewrite a problem document on these routes, including one from load shedding.

    Navidrome discards a scrobble if an error's `code` is neither 500 nor 503, so a timed-out body
    is reported as 503 too.
    """
    if response.status_code >= 400 and flask.request.path.startswith("/1/"):
        status = {408: 503, 413: 400}.get(response.status_code, response.status_code)
        detail = (response.get_json(silent=True) or {}).get("detail", response.status)
        response.set_data(flask.json.dumps({"code": status, "error": detail}))
        response.status_code, response.content_type = status, "application/json"
    return response
