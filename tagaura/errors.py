"""The exception hierarchy. Each has a one-line message and an RFC 9457 problem document."""

from __future__ import annotations

from http import HTTPStatus
from pathlib import PurePath
from typing import Any


class TagauraError(Exception):
    """A failure that the user can act on. Keywords become members of the problem document."""

    status = 500

    def __init__(self, detail: str, **members: Any) -> None:
        super().__init__(detail)
        self.members = members

    def problem(self) -> dict[str, Any]:
        """Return this error as a problem document."""
        return build_problem_document(self.status, str(self), **self.members)


class InvalidError(TagauraError):
    """Input that cannot be used. Pass `field=` to name the option or column."""

    status = 400


class UnauthorizedError(TagauraError):
    status = 401


class ForbiddenError(TagauraError):
    """The caller is signed in, but may not make this request."""

    status = 403


class NotFoundError(TagauraError):
    """An unknown artist, tag, listener or job. Pass `suggestions=` where there are any."""

    status = 404


class UnknownListenerError(NotFoundError):
    """No listener is called `name`. `suggestions` are the names of other listeners."""

    def __init__(self, name: str, field: str, suggestions: list[str]) -> None:
        detail = f"There is no listener called {name!r}.{format_suggestions(suggestions)}"
        super().__init__(detail, field=field, suggestions=suggestions)
        self._name = name

    def remove_suggestions(self) -> UnknownListenerError:
        """Return this error for a caller who may not list the listeners."""
        return UnknownListenerError(self._name, self.members["field"], [])


class ConflictError(TagauraError):
    status = 409


class TooLargeError(TagauraError):
    status = 413


class TooManyRequestsError(TagauraError):
    """A rate limit is reached. Pass `retry_after=` in seconds."""

    status = 429


class UnavailableError(TagauraError):
    """The index, the catalogue or a back end cannot answer now."""

    status = 503


class DamagedError(UnavailableError):
    """A file that can be rebuilt from the catalogue is missing or damaged."""

    def __init__(self, path: PurePath, cause: object) -> None:
        cause = cause.strerror if isinstance(cause, OSError) else cause
        where = "/".join(path.parts[-2:])
        super().__init__(f"Index file {where} is damaged ({cause}); run `tagaura reindex --full`.")


def build_problem_document(status: int, detail: str, **members: Any) -> dict[str, Any]:
    """Return an RFC 9457 problem document with `members` as its extension members."""
    title = HTTPStatus(status).phrase
    return {"type": "about:blank", "title": title, "status": status, "detail": detail, **members}


def format_suggestions(suggestions: list[str]) -> str:
    """Return " Did you mean ...?" for the first three suggestions, or "" if there are none."""
    return f" Did you mean {' or '.join(map(repr, suggestions[:3]))}?" if suggestions else ""


def format_truncated_list(names: list[str]) -> str:
    """Join the first five `names` with commas, and mark any others with an ellipsis."""
    return ", ".join(names[:5]) + (", …" if len(names) > 5 else "")
