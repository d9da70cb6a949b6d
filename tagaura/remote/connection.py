"""Requests to a Tagaura server, with its problem documents raised as `tagaura.errors`."""

from __future__ import annotations

import time
from collections.abc import Mapping
from typing import Any, TypeVar
from urllib.parse import urlsplit

import msgspec
import requests

from tagaura import errors
from tagaura.jobs.records import JobState
from tagaura.schemas.requests import RequestModel

ResponseT = TypeVar("ResponseT")

#: The public exception class of each status. Other modules' subclasses are internal.
_ERROR_CLASSES = {
    error.status: error
    for error in errors.TagauraError.__subclasses__()
    if error.__module__ == errors.__name__
}
_STANDARD_MEMBERS = ("type", "title", "status", "detail")
_MAX_POLL_INTERVAL_SECONDS = 1.0


class _JobStatus(msgspec.Struct):
    id: int
    state: JobState
    error: str | None = None


class ServerConnection:
    """A keep-alive session with the server at `url`, which may end in a path prefix."""

    def __init__(self, url: str, token: str | None, timeout: float) -> None:
        self._url, self._timeout = _validate_url(url), timeout
        self._token = (token or "").strip()
        if not self._token.isprintable():
            raise errors.InvalidError("`token` has a control character.", field="token")
        self._session = requests.Session()
        # Setting `auth` also stops requests from substituting credentials from `.netrc`.
        self._session.auth = self._add_authorization

    def send_request(
        self,
        method: str,
        route: str,
        request: RequestModel | Mapping[str, Any] | list[Any],
        response_type: type[ResponseT],
    ) -> ResponseT:
        """Send `request` to `/api/v1/<route>`, as the body of a POST or else the query string."""
        values: Any = request
        if isinstance(request, RequestModel):
            values = request.model_dump(mode="json", exclude_unset=True)
        has_body = method == "POST"
        try:
            response = self._session.request(
                method,
                f"{self._url}/api/v1/{route}",
                params=None if has_body else values,
                data=msgspec.json.encode(values) if has_body else None,
                headers={"Content-Type": "application/json"} if has_body else None,
                timeout=self._timeout,
                allow_redirects=False,  # a redirect would turn a POST into a GET
            )
        except requests.RequestException as error:
            # The exception's text quotes the query string, which may name a listener.
            detail = f"The request to {self._url} failed ({type(error).__name__})."
            raise errors.UnavailableError(detail) from error
        try:
            if response.status_code < 300:
                return msgspec.json.decode(response.content, type=response_type)
            problem = msgspec.json.decode(response.content, type=dict[str, Any])
            raise _build_error(response.status_code, problem)
        except (msgspec.DecodeError, KeyError) as error:
            location = response.headers.get("Location")
            cause = (
                f"a redirect to {location}" if location else "no response of this Tagaura version"
            )
            detail = f"{self._url} answered {response.status_code}, with {cause}."
            raise errors.UnavailableError(detail) from error

    def submit_job(self, request: Mapping[str, Any]) -> int:
        return self.send_request("POST", "jobs", request, _JobStatus).id

    def wait_for_job(self, job_id: int) -> None:
        """Poll a job until it ends; raise `UnavailableError` if it failed or was cancelled."""
        interval = 0.02
        while (job := self.send_request("GET", f"jobs/{job_id}", {}, _JobStatus)).state != "done":
            if job.state in ("failed", "cancelled"):
                raise errors.UnavailableError(f"Job {job_id} ended: {job.error or job.state}")
            time.sleep(interval)
            interval = min(1.3 * interval, _MAX_POLL_INTERVAL_SECONDS)

    def _add_authorization(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        if self._token:
            request.headers["Authorization"] = f"Bearer {self._token}".encode().decode("latin-1")
        return request


def _validate_url(url: str) -> str:
    """Return `url` without a trailing slash. An error does not quote it, as it may be secret."""
    try:
        parts = urlsplit(url)
        is_valid = parts.hostname and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid or parts.username is not None or parts.query or parts.fragment:
        raise errors.InvalidError(
            "The URL must have the form http://host:port/prefix; give a token as `token`.",
            field="url",
        )
    return url.rstrip("/")


def _build_error(status: int, problem: dict[str, Any]) -> errors.TagauraError:
    """Return the exception that has `problem` as its document."""
    members = {key: value for key, value in problem.items() if key not in _STANDARD_MEMBERS}
    error = _ERROR_CLASSES.get(status, errors.TagauraError)(problem["detail"], **members)
    error.status = status
    return error
