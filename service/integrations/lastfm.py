"""Last.fm's `/2.0/` endpoint: method dispatch, error codes, and JSON and XML encoding."""

from __future__ import annotations

from typing import Any
from xml.etree.ElementTree import Element, SubElement

import flask
from flask import Response

from tagaura.client import Tagaura
from tagaura.core.xml_encoding import encode_xml
from tagaura.errors import InvalidError, NotFoundError, UnavailableError
from tagaura.schemas.requests import parse_request

from ..error_handlers import add_retry_after
from ..openapi import describe_query_parameters, describe_responses
from ..routing import RouteTable, build_json_response
from .lastfm_methods import METHODS, LastfmPayload, LastfmRequest

routes = RouteTable()

INVALID_METHOD, INVALID_FORMAT, INVALID_PARAMETERS, TEMPORARY_ERROR = 3, 5, 6, 16

#: A parsed form takes many times its size in memory. This is also the limit on a URL.
_MAX_FORM_BYTES = 1 << 16
_METHODS_BY_LOWERCASE_NAME = {name.lower(): method for name, method in METHODS.items()}
_OPENSEARCH_NAMESPACE = "http://a9.com/-/spec/opensearch/1.1/"


def _build_openapi_operation(method: str) -> dict[str, Any]:
    """Describe the endpoint for the HTTP `method`: query parameters for GET, a form for POST."""
    form_schema = LastfmRequest.model_json_schema()
    form_schema["properties"]["method"] = {"enum": list(METHODS), "description": "In any case."}
    form_schema["properties"]["format"] = {"enum": ["xml", "json"], "default": "xml"}
    form_schema["required"] = ["method"]
    response_schemas = {
        "application/json": {"type": "object"},
        "application/xml": {"type": "string"},
    }
    operation = describe_responses(response_schemas)
    error_response = operation["responses"]["200"] | {"description": "Last.fm's error."}
    problem_content = operation["responses"]["default"]["content"]
    operation["responses"] |= {
        "400": error_response,
        "503": error_response | {"content": error_response["content"] | problem_content},
    }
    if method == "GET":
        return operation | {"parameters": describe_query_parameters(form_schema)}
    content = {"application/x-www-form-urlencoded": {"schema": form_schema}}
    return operation | {"requestBody": {"content": content}}


@routes.get("/2.0/", cacheable=True, openapi=_build_openapi_operation("GET"))
@routes.post("/2.0/", openapi=_build_openapi_operation("POST"))
def call_lastfm_method(tagaura: Tagaura) -> Response:
    """The Last.fm API's methods for similar artists and tags. No key is needed."""
    flask.request.max_content_length = _MAX_FORM_BYTES
    values = {name: value for name, value in flask.request.values.items() if value}
    output_format = values.get("format", "xml").lower()
    if output_format not in ("xml", "json"):
        return _build_error_response("xml", 400, INVALID_FORMAT, "The format is xml or json.")
    if not (method := _METHODS_BY_LOWERCASE_NAME.get(values.get("method", "").lower())):
        return _build_error_response(
            output_format, 400, INVALID_METHOD, f"The methods are {', '.join(METHODS)}."
        )
    try:
        payload = method(tagaura.get_snapshot(), parse_request(LastfmRequest, values))
    except NotFoundError as error:  # Last.fm reports an unknown artist with status 200
        return _build_error_response(output_format, 200, INVALID_PARAMETERS, str(error))
    except InvalidError as error:
        return _build_error_response(output_format, 400, INVALID_PARAMETERS, str(error))
    except UnavailableError as error:
        return add_retry_after(
            _build_error_response(output_format, 503, TEMPORARY_ERROR, str(error))
        )
    return (
        build_json_response(payload)
        if output_format == "json"
        else _build_xml_response(payload, "ok", 200)
    )


def _build_error_response(output_format: str, status: int, code: int, message: str) -> Response:
    """Return Last.fm's error `code` and `message` with the HTTP `status`."""
    if output_format == "json":
        return build_json_response({"error": code, "message": message, "links": []}, status)
    return _build_xml_response({"error": {"#text": message, "code": code}}, "failed", status)


def _build_xml_response(payload: LastfmPayload, lfm_status: str, status: int) -> Response:
    """Encode `payload` under an `lfm` root."""
    root = Element("lfm", status=lfm_status)
    _populate_element(root, payload)
    if (results := root.find("results")) is not None:
        results.set("xmlns:opensearch", _OPENSEARCH_NAMESPACE)
    return Response(encode_xml(root), status, mimetype="application/xml")


def _populate_element(element: Element, value: Any) -> None:
    """Convert `value` into the content of `element`, by the conventions of Last.fm's JSON.

    A list repeats its element. The keys of `@attr`, and the siblings of `#text`, are attributes.
    """
    if not isinstance(value, dict):
        element.text = str(value)
    elif "#text" in value:
        element.text = value["#text"]
        element.attrib = {name: str(text) for name, text in value.items() if name != "#text"}
    else:
        for name, member in value.items():
            if name == "@attr":
                element.attrib.update(member)
                continue
            for child in member if isinstance(member, list) else [member]:
                _populate_element(SubElement(element, name), child)
