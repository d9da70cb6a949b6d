"""The OpenAPI 3.1 document, generated from the routes' annotations."""

from __future__ import annotations

import inspect
import re
from collections.abc import Mapping, Sequence
from typing import Any

import msgspec
from flask import Response
from pydantic import TypeAdapter

from tagaura import __version__
from tagaura.schemas.responses import Problem

from .error_handlers import PROBLEM_MEDIA_TYPE
from .routing import Route

_SCHEMA_REF_PREFIX = "#/components/schemas/"
_PATH_PARAMETER = re.compile(r"<(?:(\w+):)?(\w+)>")
_PROBLEM_RESPONSE = {
    "description": "A problem.",
    "content": {PROBLEM_MEDIA_TYPE: {"schema": {"$ref": f"{_SCHEMA_REF_PREFIX}Problem"}}},
}
#: granian sends these before the app receives a request, so they have no body.
_HTTP_SERVER_RESPONSES = {
    "414": {"description": "The URL is longer than 65,534 bytes."},
    "431": {"description": "The request line and headers are too long."},
}


def build_document(routes: Sequence[Route]) -> dict[str, Any]:
    """Build the document from pydantic's request schemas and msgspec's response schemas."""
    request_schemas, request_definitions = TypeAdapter.json_schemas(
        [
            (index, "validation", route.request_adapter)
            for index, route in enumerate(routes)
            if route.request_adapter
        ],
        ref_template=_SCHEMA_REF_PREFIX + "{model}",
    )
    response_types = [route.type_hints["return"] for route in routes]
    response_schemas, response_definitions = msgspec.json.schema_components(
        [*(Any if hint is Response else hint for hint in response_types), Problem],
        ref_template=_SCHEMA_REF_PREFIX + "{name}",
    )
    # A struct that is both a request and a response, such as a job, has one name and one schema.
    components = request_definitions["$defs"] | response_definitions
    for schema in response_definitions.values():
        _name_inline_objects(schema)
    paths: dict[str, dict[str, Any]] = {}
    for index, route in enumerate(routes):
        operations = paths.setdefault(_PATH_PARAMETER.sub(r"{\2}", route.path), {})
        operation = _build_operation(route, response_schemas[index])
        if route.request_adapter and route.has_query_input:
            model_name = route.type_hints["request"].__name__
            operation["parameters"] += describe_query_parameters(components[model_name])
        elif route.request_adapter:
            content = {"application/json": {"schema": request_schemas[index, "validation"]}}
            operation["requestBody"] = {"required": True, "content": content}
        if route.body_media_type:
            content = {route.body_media_type: {"schema": {"type": "string", "format": "binary"}}}
            operation["requestBody"] = {"required": True, "content": content}
        operation |= route.openapi
        operation["responses"] = operation["responses"] | _HTTP_SERVER_RESPONSES
        operations[route.method.lower()] = operation
    return {
        "openapi": "3.1.0",
        "info": {
            "title": "Tagaura",
            "version": __version__,
            "summary": "A music-artist recommender that explains every score.",
        },
        "paths": paths,
        "components": {
            "schemas": components,
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def describe_responses(schemas: Mapping[str, Any]) -> dict[str, Any]:
    """Return the `openapi=` of a route that builds its own `Response`, by media type."""
    content = {media_type: {"schema": schema} for media_type, schema in schemas.items()}
    return {
        "responses": {
            "200": {"description": "Done.", "content": content},
            "default": _PROBLEM_RESPONSE,
        }
    }


def _name_inline_objects(schema: dict[str, Any]) -> None:
    """Title each dictionary property, since a generator's default name may be a component's."""
    for key, property_schema in schema.get("properties", {}).items():
        if property_schema.get("type") == "object":
            property_schema.setdefault("title", f"{key} object")


def _build_operation(route: Route, response_schema: dict[str, Any]) -> dict[str, Any]:
    """Describe a route's path parameters, security and responses, but not its request."""
    summary, _, description = (inspect.getdoc(route.handler) or "").partition("\n\n")
    success = {"description": "Done.", "content": {"application/json": {"schema": response_schema}}}
    parameters = [
        {
            "name": name,
            "in": "path",
            "required": True,
            "schema": {"type": "integer", "minimum": 0}
            if converter == "int"
            else {"type": "string"},
        }
        for converter, name in _PATH_PARAMETER.findall(route.path)
    ]
    return {
        "operationId": re.sub(r"\W+", "_", f"{route.method} {route.path}".lower()).strip("_"),
        "tags": [route.handler.__module__.rpartition(".")[2]],
        "summary": summary,
        "description": description,
        "parameters": parameters,
        "security": [{}, {"token": []}] if route.access.allows_anonymous else [{"token": []}],
        "x-access": route.access.value,
        "responses": {str(route.status): success, "default": _PROBLEM_RESPONSE},
    }


def describe_query_parameters(model_schema: dict[str, Any]) -> list[dict[str, Any]]:
    """Convert each property of a model's JSON schema into an OpenAPI query parameter."""
    parameters = []
    for name, field_schema in model_schema.get("properties", {}).items():
        schema = {
            key: value
            for key, value in field_schema.items()
            if value is not None and key not in ("title", "anyOf")
        }
        # A query string can represent neither null nor an object.
        variants = [
            variant
            for variant in field_schema.get("anyOf", ())
            if variant.get("type") not in ("null", "object")
        ]
        schema |= {"anyOf": variants} if len(variants) > 1 else dict(*variants)
        if "$ref" in schema.get("items", ()):  # a weighted artist or tag is given by its name
            schema["items"] = {"type": "string"}
        parameters.append(
            {
                "name": name,
                "in": "query",
                "required": name in model_schema.get("required", ()),
                "description": schema.pop("description", ""),
                "schema": schema,
            }
        )
    return parameters
