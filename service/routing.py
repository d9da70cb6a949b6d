"""Typed routes. A handler's annotations define how its request is parsed, and its OpenAPI entry.

    @routes.get("/api/v1/search")
    def search(tagaura: Tagaura, request: SearchRequest) -> SearchResults: ...

pydantic validates `request`, from the query string (GET, DELETE) or the JSON body. Other
parameters are path segments. msgspec encodes the result as JSON, unless it is a Flask `Response`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar, get_type_hints
from wsgiref.types import WSGIEnvironment

import flask
import msgspec
from flask import Response
from pydantic import BaseModel, TypeAdapter, ValidationError

from tagaura.client import Tagaura
from tagaura.errors import InvalidError, UnknownListenerError
from tagaura.schemas.requests import Name, convert_validation_error

from .access import Access, authorize_owner, authorize_request, authorize_route, get_caller
from .etags import build_conditional_response
from .request_parsing import parse_query_string, read_json_body

Handler = TypeVar("Handler", bound=Callable[..., Any])

_encode_json = msgspec.json.Encoder().encode


class _OwnedRequest(BaseModel):
    listener: Name


_OWNER_ADAPTER = TypeAdapter(_OwnedRequest)


@dataclass(frozen=True)
class Route:
    """One method and path, its handler, and its rules for access and caching."""

    method: str
    path: str
    handler: Callable[..., Any]
    access: Access = Access.PUBLIC
    #: The media type of a body that the handler reads itself. `request` is then the query string.
    body_media_type: str = ""
    #: Whether the index generation alone determines the response to a GET with no private field.
    cacheable: bool = False
    status: int = 200
    #: OpenAPI members that add to or replace the generated ones, for a route that is not JSON.
    openapi: dict[str, Any] = field(default_factory=dict)

    @cached_property
    def type_hints(self) -> dict[str, Any]:
        return get_type_hints(self.handler, include_extras=True)

    @cached_property
    def request_adapter(self) -> TypeAdapter[Any] | None:
        """The validator of the handler's `request` parameter, if it has one."""
        return TypeAdapter(self.type_hints["request"]) if "request" in self.type_hints else None

    @property
    def has_query_input(self) -> bool:
        return self.method in ("GET", "DELETE") or bool(self.body_media_type)

    def dispatch(self, tagaura: Tagaura, /, **arguments: Any) -> Response:
        """Authorise and parse the current request, and call the handler.

        Access to every route is decided here, and handlers do not check it.
        """
        settings = tagaura.settings = tagaura.settings.reload_saved_values()
        require_sign_in, is_cacheable = settings.require_sign_in, self.cacheable
        authorize_route(
            self.access, self.type_hints.get("request"), require_sign_in=require_sign_in
        )
        if self.request_adapter:
            request = arguments["request"] = self._parse_request(self.request_adapter)
            is_cacheable &= not authorize_request(
                self.access, request, require_sign_in=require_sign_in
            )
        elif self.access is Access.LISTENER:
            authorize_owner(None)
        if self.body_media_type and flask.request.mimetype != self.body_media_type:
            detail = f"Send the file as the body, with the type {self.body_media_type}."
            raise InvalidError(detail, field="body")

        def call_handler() -> Response:
            try:
                result = self.handler(tagaura, **arguments)
            except UnknownListenerError as error:
                raise error if get_caller().is_operator else error.remove_suggestions() from None
            if isinstance(result, Response):
                return result
            return build_json_response(result, self.status)

        return build_conditional_response(tagaura, call_handler) if is_cacheable else call_handler()

    def _parse_request(self, adapter: TypeAdapter[Any]) -> Any:
        request_type = self.type_hints["request"]
        source: Any = (
            parse_query_string(request_type)
            if self.has_query_input
            else read_json_body(is_query=isinstance(request_type, type))
        )

        def validate_source(adapter: TypeAdapter[Any]) -> Any:
            return (adapter.validate_python if self.has_query_input else adapter.validate_json)(
                source
            )

        try:
            return validate_source(adapter)
        except ValidationError as error:
            # A request for another listener's data is refused as such, even if it is also invalid.
            if self.access is not Access.OPEN:
                with suppress(ValidationError):
                    authorize_owner(validate_source(_OWNER_ADAPTER).listener)
            raise convert_validation_error(error) from None


class RouteTable(list[Route]):
    """One module's routes."""

    def register(self, method: str, path: str, **options: Any) -> Callable[[Handler], Handler]:
        """Return a decorator that adds a route. `options` are fields of `Route`."""

        def add_route(handler: Handler) -> Handler:
            self.append(Route(method, path, handler, **options))
            return handler

        return add_route

    def get(self, path: str, **options: Any) -> Callable[[Handler], Handler]:
        return self.register("GET", path, **options)

    def post(self, path: str, **options: Any) -> Callable[[Handler], Handler]:
        return self.register("POST", path, **options)

    def delete(self, path: str, **options: Any) -> Callable[[Handler], Handler]:
        return self.register("DELETE", path, **options)


class _JsonResponse(Response):
    """A response whose body is one encoded string."""

    def get_wsgi_response(
        self, environ: WSGIEnvironment
    ) -> tuple[Iterable[bytes], str, list[tuple[str, str]]]:
        """Skip werkzeug's slow copy and correction of the headers, unless they may need it."""
        if self.status_code != 200 or environ["REQUEST_METHOD"] == "HEAD":
            return super().get_wsgi_response(environ)
        return list(self.iter_encoded()), self.status, list(self.headers)


def build_json_response(
    payload: object, status: int = 200, media_type: str = "application/json"
) -> Response:
    return _JsonResponse(_encode_json(payload), status, content_type=media_type)
