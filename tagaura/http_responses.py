"""Responses from other servers, their JSON decoding, and the errors of a failed request."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta

from tagaura.domain.artist import MAX_COUNT
from tagaura.errors import UnavailableError

Result = TypeVar("Result")
#: A play or listener count in a response body.
ResponseCount = Annotated[int, Meta(ge=0, le=MAX_COUNT)]


class FetchError(UnavailableError):
    """A request failed. This does not imply that the requested resource is missing."""


class TransientError(FetchError):
    """A retryable failure. `retry_after` is the minimum delay before the retry, in seconds."""

    def __init__(self, detail: str, *, retry_after: float = 0) -> None:
        super().__init__(detail)
        self.retry_after = retry_after


class InvalidBodyError(TransientError):
    """A successful response whose body is not JSON of the expected type."""


class RefusedError(FetchError):
    """A failure that later requests would repeat, such as an invalid key or a long ban."""


class StoppedError(FetchError):
    """The client's `stop_event` was set."""


@dataclass(frozen=True)
class HttpResponse:
    """A complete response. `credential_setting` is the setting that a 401 or 403 error names."""

    status: int
    headers: Mapping[str, str]
    body: bytes
    credential_setting: str = ""

    def raise_for_status(self) -> None:
        """Raise the `FetchError` subclass that corresponds to a status other than 2xx."""
        message = f"HTTP {self.status}"
        if self.status in (408, 429) or self.status >= 500:
            raise TransientError(message)
        if self.status in (401, 403):
            hint = f": the credentials are missing or wrong; check {self.credential_setting}"
            raise RefusedError(message + hint if self.credential_setting else message)
        if self.status >= 300:
            raise FetchError(message)

    def decode_json(self, body_type: type[Result], key: str = "") -> Result:
        """Decode the body, or its top-level member `key`, as `body_type`, whatever the status.

        Numbers may be quoted. If validation fails, raise the error for the status if it is not
        2xx, and otherwise `InvalidBodyError`.
        """
        decoder = _build_decoder(body_type, key)  # type: ignore[arg-type]
        try:
            decoded = decoder.decode(self.body)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            self.raise_for_status()
            raise InvalidBodyError(f"invalid response body ({error})") from None
        return decoded.value if key else decoded  # type: ignore[no-any-return]

    def parse_json(self, body_type: type[Result], key: str = "") -> Result:
        """Require a 2xx status, then decode the body as `decode_json` does."""
        self.raise_for_status()
        return self.decode_json(body_type, key)

    def parse_optional_json(self, body_type: type[Result], key: str = "") -> Result | None:
        """Like `parse_json`, but return None for a 204, or for a 404 with an `error` member."""
        if self.status == 404:
            self.decode_json(str, "error")  # any other 404 indicates a wrong base URL, and raises
        return None if self.status in (204, 404) else self.parse_json(body_type, key)


@cache
def _build_decoder(body_type: Any, key: str) -> msgspec.json.Decoder[Any]:
    """Return a decoder of `body_type`, or of a struct that has the member `key` as `value`."""
    if key:
        body_type = msgspec.defstruct("Envelope", [("value", body_type)], rename={"value": key})
    return msgspec.json.Decoder(body_type, strict=False)
