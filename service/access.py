"""Authorisation: the one place that decides whether a caller may make a request."""

from __future__ import annotations

from collections.abc import Iterator
from enum import Enum
from functools import cache
from typing import Any, get_args

from tagaura.domain.artist_names import normalise_text
from tagaura.errors import ForbiddenError, UnauthorizedError
from tagaura.schemas.requests import FieldAccess, RequestModel

from .auth import Caller, get_caller

__all__ = ["Access", "authorize_request", "authorize_route", "get_caller"]

#: A request field of this name, at any depth, says whose data the request reads or writes.
OWNER_FIELD = "listener"


class Access(Enum):
    """Who may call a route. The operator may call every route."""

    OPEN = "open"  # anyone, always: probes, signing in, and routes that check their own secret
    PUBLIC = "public"  # anyone, unless the setting `require_sign_in` is on
    SIGNED_IN = "signed-in"  # any listener
    LISTENER = "listener"  # the listener that the request names
    OPERATOR = "operator"

    @property
    def allows_anonymous(self) -> bool:
        return self in (Access.OPEN, Access.PUBLIC)


def authorize_route(access: Access, request_type: Any, *, require_sign_in: bool) -> None:
    """Refuse a caller whom no request to the route could authorise, before its body is parsed."""
    if access is Access.OPEN or (
        access is Access.PUBLIC and (not require_sign_in or _has_secret_field(request_type))
    ):
        return
    if not _require_caller().is_operator and access is Access.OPERATOR:
        raise ForbiddenError("Only the operator may do this.")


def authorize_request(access: Access, request: object, *, require_sign_in: bool) -> bool:
    """Check the parsed `request` against the caller. Return whether it sets a private field."""
    fields = list(_iter_private_fields(request))
    if access is Access.OPEN:
        return bool(fields)
    access_levels = {field_access for _, field_access, _ in fields}
    if FieldAccess.TOKEN in access_levels or (require_sign_in and not access_levels):
        _require_caller()
    if access is Access.LISTENER:
        authorize_owner(getattr(request, OWNER_FIELD))
    for name, _, value in fields:
        if name == OWNER_FIELD:
            authorize_owner(value)
    return bool(fields)


def authorize_owner(listener: str | None) -> None:
    """Refuse every caller but `listener` and the operator, whether or not `listener` exists."""
    caller = _require_caller()
    if caller.is_operator:
        return
    if listener is None:
        raise ForbiddenError(f"Only the operator may omit `{OWNER_FIELD}`.", field=OWNER_FIELD)
    if normalise_text(listener) != caller.listener:
        raise ForbiddenError("A listener may reach only their own data.", field=OWNER_FIELD)


def _require_caller() -> Caller:
    if not (caller := get_caller()).is_signed_in:
        raise UnauthorizedError(
            "This needs `Authorization: Bearer <token>`. The operator's token is TAGAURA_TOKEN, or "
            "else in the file `token` in the data directory; `tagaura listener token NAME` makes "
            "a listener's."
        )
    return caller


def _iter_private_fields(request: object) -> Iterator[tuple[str, FieldAccess, Any]]:
    """Yield (name, access, value) for each private field that `request` sets, at any depth."""
    request_type: type = type(request)
    for name, field_access in _get_private_fields(request_type):
        if not (value := getattr(request, name)):
            continue
        if field_access:
            yield name, field_access, value
        else:
            for nested_request in value if isinstance(value, list) else [value]:
                yield from _iter_private_fields(nested_request)


@cache
def _get_private_fields(request_type: Any) -> list[tuple[str, FieldAccess | None]]:
    """Return (name, access) for each private field, and (name, None) for a model that has one."""
    if not (isinstance(request_type, type) and issubclass(request_type, RequestModel)):
        return []
    fields: list[tuple[str, FieldAccess | None]] = []
    for name, field in request_type.model_fields.items():
        annotations = [item for item in field.metadata if isinstance(item, FieldAccess)]
        if name == OWNER_FIELD or annotations:
            fields.append((name, FieldAccess.TOKEN if name == OWNER_FIELD else annotations[0]))
        elif _contains_private_model(field.annotation):
            fields.append((name, None))
    return fields


def _contains_private_model(annotation: Any) -> bool:
    if isinstance(annotation, type):
        return bool(_get_private_fields(annotation))
    return any(map(_contains_private_model, get_args(annotation)))


def _has_secret_field(request_type: Any) -> bool:
    return any(access is FieldAccess.SECRET for _, access in _get_private_fields(request_type))
