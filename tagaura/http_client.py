"""The HTTP client: rate limiting, retries, size and time limits, and secret masking."""

from __future__ import annotations

import io
import math
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import IO, Any, TypeVar
from urllib.parse import quote, quote_plus, urljoin, urlsplit

import requests
import tenacity
import urllib3

from tagaura import __version__
from tagaura.core.settings import Settings
from tagaura.errors import InvalidError
from tagaura.http_responses import (
    FetchError,
    HttpResponse,
    RefusedError,
    StoppedError,
    TransientError,
)

Result = TypeVar("Result")
#: Receives the bytes read so far, and the total if the response declares one.
ByteProgressCallback = Callable[[int, int | None], None]

_MAX_REDIRECTS = 5
_CHUNK_BYTES = 1 << 16
#: Reading a body may take this many times `http_timeout`, plus one more per megabyte received.
_TIMEOUTS_PER_RESPONSE = 4
#: A request that takes longer than this is followed by the client's `slow_request_delay`.
_SLOW_REQUEST_SECONDS = 1


class HttpClient:
    """Sends requests to one service, one at a time. Every failure raises a `FetchError`.

    Error messages start with `name`, and contain neither a URL nor any of `secrets`.
    `slow_request_delay` is the delay in seconds after a request that took over one second.
    No request starts later than `time_limit` seconds after the client is created.
    """

    def __init__(
        self,
        name: str,
        settings: Settings,
        *,
        requests_per_second: float = math.inf,
        slow_request_delay: float = 0,
        headers: Mapping[str, str] | None = None,
        credential_setting: str = "",
        secrets: Iterable[str] = (),
        stop_event: threading.Event | None = None,
        time_limit: float = math.inf,
    ) -> None:
        self.name, self.settings = name, settings
        self._request_interval = 1 / requests_per_second
        self._slow_request_delay, self._credential_setting = slow_request_delay, credential_setting
        self._stop_event = stop_event or threading.Event()
        self._time_limit, self._creation_time = time_limit, time.monotonic()
        self._secrets = [form for text in secrets if text for form in (text, quote_plus(text))]
        if not all(
            value.isascii() and value.isprintable() and value == value.strip()
            for value in (headers or {}).values()
        ):
            raise InvalidError(
                f"{name}: {credential_setting or 'a header'} must be printable ASCII, "
                "with no leading or trailing whitespace."
            )
        self._session = requests.Session()
        user_agent = _build_user_agent(self.settings.contact)
        self._session.headers.update({"User-Agent": user_agent, **(headers or {})})
        if "Authorization" in self._session.headers:
            self._session.auth = lambda request: request  # keeps .netrc from overriding the header
        #: The `time.monotonic()` value before which no request is sent.
        self.next_request_time = 0.0
        self.request_count = 0

    def __enter__(self) -> HttpClient:
        return self

    def __exit__(self, *_: object) -> None:
        self._session.close()

    def fetch(self, url: str, parse: Callable[[HttpResponse], Result], **request: Any) -> Result:
        """Send a GET with `params=`, or a POST with `data=` or `json=`; return `parse(response)`.

        `parse` is called for every status, and raises `TransientError` to request a retry.
        `method=` selects another HTTP method.
        """

        def send_and_parse() -> Result:
            body, max_bytes = io.BytesIO(), self.settings.http_max_reply_mb * 1e6
            status, headers = self._receive_body(url, request, body, max_bytes, None)
            return parse(HttpResponse(status, headers, body.getvalue(), self._credential_setting))

        return self.run_with_retries(send_and_parse)

    def fetch_json(
        self, url: str, body_type: type[Result], key: str = "", **request: Any
    ) -> Result:
        """Send a request as `fetch` does, and decode it as `HttpResponse.parse_json` does."""
        return self.fetch(url, lambda response: response.parse_json(body_type, key), **request)

    def download(
        self,
        url: str,
        file: IO[bytes],
        *,
        max_bytes: int,
        report: ByteProgressCallback | None = None,
    ) -> None:
        """Stream a response body into the seekable `file`, truncating it before each attempt."""

        def download_once() -> None:
            file.seek(0)
            file.truncate()
            status, headers = self._receive_body(url, {}, file, max_bytes, report)
            HttpResponse(status, headers, b"").raise_for_status()

        self.run_with_retries(download_once)

    def pause_requests(self, seconds: float) -> None:
        """Send no request to this service for at least `seconds` from now."""
        self.next_request_time = max(self.next_request_time, time.monotonic() + seconds)

    def run_with_retries(self, attempt: Callable[[], Result]) -> Result:
        """Call `attempt`, retrying a `TransientError` with exponential backoff.

        The final error's message is prefixed with `name`, and has the secrets masked.
        """
        backoff = tenacity.wait_exponential(
            self.settings.http_backoff, max=self.settings.http_max_wait
        )

        def apply_backoff(state: tenacity.RetryCallState) -> None:
            error = state.outcome.exception() if state.outcome else None
            self.pause_requests(max(backoff(state), getattr(error, "retry_after", 0)))

        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(TransientError),
            stop=tenacity.stop_after_attempt(self.settings.http_retries + 1),
            after=apply_backoff,
            reraise=True,
        )
        try:
            return retrying(attempt)
        except FetchError as error:
            message = f"{self.name}: {error}"
            for secret in self._secrets:
                message = message.replace(secret, "***")
            raise type(error)(message[:300]) from None

    def _wait_for_rate_limit(self) -> None:
        """Block until `next_request_time`, and reserve the interval for the next request."""
        delay = self.next_request_time - time.monotonic()
        if time.monotonic() + max(delay, 0) - self._creation_time > self._time_limit:
            raise FetchError(f"timed out: the requests took over {self._time_limit:g} s together")
        if delay > max(
            self.settings.http_max_wait, self._request_interval, self._slow_request_delay
        ):
            raise RefusedError(f"the requested delay of {delay:.0f} s exceeds http_max_wait")
        if self._stop_event.wait(max(delay, 0)):
            raise StoppedError("stopped")
        self.pause_requests(self._request_interval)
        self.request_count += 1

    def _receive_body(
        self,
        url: str,
        request: dict[str, Any],
        sink: IO[bytes],
        max_bytes: float,
        report: ByteProgressCallback | None,
    ) -> tuple[int, Mapping[str, str]]:
        """Return the final response's status and headers, and write its body to `sink`."""
        with self.open_response(url, **request) as response:
            self._stream_body(response, sink, max_bytes, report)
            return response.status_code, response.headers

    @contextmanager
    def open_response(self, url: str, **request: Any) -> Iterator[requests.Response]:
        """Yield the response after any redirects, with its body unread. Nothing is retried.

        A transport error, also while the body is read, becomes a `FetchError`.
        """
        method = request.pop("method", "POST" if "data" in request or "json" in request else "GET")
        for _ in range(_MAX_REDIRECTS + 1):
            self._wait_for_rate_limit()
            start_time = time.monotonic()
            try:
                with self._send_request(method, url, request) as response:
                    self.pause_requests(_parse_retry_delay(response))
                    if not response.is_redirect:
                        yield response
                        return
                    url = _resolve_redirect(response.url, response.headers["Location"])
                    request = request | {"params": None}
            except requests.exceptions.SSLError:
                raise TransientError("the TLS handshake or certificate check failed") from None
            except (requests.Timeout, urllib3.exceptions.ReadTimeoutError):
                raise TransientError("timed out") from None
            except requests.ConnectionError:
                raise TransientError("cannot connect, or the connection was reset") from None
            except ValueError:
                raise RefusedError("the address is not a valid http(s) URL") from None
            except (requests.RequestException, urllib3.exceptions.HTTPError):
                raise TransientError("the response was truncated") from None
            finally:
                if time.monotonic() - start_time > _SLOW_REQUEST_SECONDS:
                    self.pause_requests(self._slow_request_delay)
        raise FetchError("too many redirects")

    def _send_request(self, method: str, url: str, request: dict[str, Any]) -> requests.Response:
        """Send through the adapter, because `Session.send` reads a redirect's body unbounded."""
        session = self._session
        prepared = session.prepare_request(requests.Request(method, url, **request))
        send_options: Any = session.merge_environment_settings(prepared.url, {}, True, None, None)
        adapter = session.get_adapter(url)
        return adapter.send(prepared, timeout=self.settings.http_timeout, **send_options)

    def _stream_body(
        self,
        response: requests.Response,
        sink: IO[bytes],
        max_bytes: float,
        report: ByteProgressCallback | None,
    ) -> None:
        """Copy the decompressed body to `sink`, enforcing `max_bytes` and the overall timeout."""
        byte_count, total_bytes, start_time = 0, response.raw.length_remaining, time.monotonic()
        while chunk := response.raw.read1(_CHUNK_BYTES, decode_content=True):
            byte_count += len(chunk)
            if max(byte_count, total_bytes or 0) > max_bytes:
                raise FetchError(f"the response is larger than {max_bytes / 1e6:g} MB")
            timeout = self.settings.http_timeout * (_TIMEOUTS_PER_RESPONSE + byte_count / 1e6)
            if time.monotonic() - start_time > timeout:
                raise TransientError("timed out")
            if self._stop_event.is_set():
                raise StoppedError("stopped")
            sink.write(chunk)
            if report:
                report(byte_count, total_bytes)


def _build_user_agent(contact: str) -> str:
    contact = quote(contact.strip(), safe=" @:/+?=&%#,;<>")
    return f"Tagaura/{__version__}" + (f" ( {contact} )" if contact else "")


def _resolve_redirect(url: str, location: str) -> str:
    """Resolve `location` against `url`. Reject another host, and never downgrade from HTTPS."""
    source, target = urlsplit(url), urlsplit(urljoin(url, location))
    if target.netloc.lower() != source.netloc.lower().rpartition("@")[2]:
        raise FetchError(f"redirected to another host ({target.hostname}), which is not followed")
    scheme = "https" if "https" in (source.scheme, target.scheme) else "http"
    return target._replace(scheme=scheme, netloc=source.netloc).geturl()


def _parse_retry_delay(response: requests.Response) -> float:
    """Return the delay in seconds that `Retry-After` and `X-RateLimit-*` request, or 0."""
    headers, delays = response.headers, [0.0]
    with suppress(KeyError, ValueError, OverflowError, urllib3.exceptions.InvalidHeader):
        delays.append(urllib3.Retry().parse_retry_after(headers["Retry-After"]))
    is_throttled = response.status_code in (429, 503)
    with suppress(KeyError, ValueError, OverflowError):
        if "X-RateLimit-Reset-In" not in headers:
            delays.append(int(headers["X-RateLimit-Reset"]) - time.time() if is_throttled else 0)
        elif is_throttled or headers.get("X-RateLimit-Remaining") == "0":
            delays.append(float(headers["X-RateLimit-Reset-In"]))
    return max(delays)
