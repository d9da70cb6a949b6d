"""The Subsonic API's transport: authentication, the response envelope and error codes."""

from __future__ import annotations

import hashlib
import secrets
from typing import Any, NamedTuple

from tagaura.core.settings import Settings
from tagaura.errors import InvalidError
from tagaura.http_client import HttpClient
from tagaura.http_responses import HttpResponse, RefusedError

from .protocol import ServerAccount
from .response_parsing import make_response_parser
from .subsonic_responses import SubsonicResponse

#: 1.13.0 is the first version with salted tokens; a server may reject a client newer than itself.
_COMMON_PARAMETERS = {"v": "1.13.0", "c": "Tagaura", "f": "json"}
#: The codes for an unsupported authentication method. A server that does not know a method reports
#: 10, "missing parameter": gonic for an API key, and Supysonic for a key or a salted token.
_UNSUPPORTED_AUTH_CODES = (10, 41, 42)
_WRONG_PASSWORD_CODE = 40
_ERROR_MESSAGES = {
    _WRONG_PASSWORD_CODE: "subsonic_user or subsonic_password is wrong",
    44: "subsonic_key is wrong",
    50: "this user is not permitted to call {operation}",
    70: "{operation} named an item that no longer exists",
}
# Supysonic can be configured to send its error bodies with status 400 instead of 200.
_parse_response = make_response_parser(
    SubsonicResponse, "subsonic-response", accepted_error_statuses={400}
)


class _AuthMethod(NamedTuple):
    parameters: dict[str, str]
    unsupported_message: str


class SubsonicApi:
    """Calls operations as `account`, or as the user in the settings if it is None."""

    def __init__(
        self, client: HttpClient, settings: Settings, account: ServerAccount | None
    ) -> None:
        self._client, self._error_messages = client, dict(_ERROR_MESSAGES)
        self._base_url = f"{settings.subsonic_url.rstrip('/').removesuffix('/rest')}/rest"
        if account:
            self._error_messages[_WRONG_PASSWORD_CODE] = "the user name or password is wrong"
            settings = settings.with_values(
                subsonic_key="", subsonic_user=account.user, subsonic_password=account.secret
            )
        self._auth_methods = _build_auth_methods(settings)

    def call_operation(self, operation: str, **parameters: Any) -> SubsonicResponse:
        """Return the response, using the first configured authentication method that works."""
        for method in self._auth_methods:
            url, request = self._build_request(operation, method, parameters)
            response = self._client.fetch(url, _parse_response, **request)
            if response.status == "ok":
                self._auth_methods = [method]
                return response
            # The server's own message is omitted, because some quote the request's credentials.
            if (code := response.error.code) not in _UNSUPPORTED_AUTH_CODES:
                message = self._error_messages.get(code, "{operation} failed")
                break
            message = method.unsupported_message
        raise RefusedError(f"Subsonic: {message.format(operation=operation)} (error {code})")

    def fetch_file(self, operation: str, **parameters: Any) -> HttpResponse:
        """Return the raw response of an operation that sends a file on success."""
        if len(self._auth_methods) > 1:
            self.call_operation("ping")  # selects the method
        url, request = self._build_request(operation, self._auth_methods[0], parameters)
        return self._client.fetch(url, lambda response: response, **request)

    def _build_request(
        self, operation: str, method: _AuthMethod, parameters: dict[str, Any]
    ) -> tuple[str, dict[str, Any]]:
        """Return the URL and the keywords for `HttpClient.fetch`.

        A POST form keeps a password out of access logs, and a list of songs out of the URL.
        """
        values = _COMMON_PARAMETERS | method.parameters | parameters
        is_form = "p" in values or "songId" in values
        return f"{self._base_url}/{operation}.view", {"data" if is_form else "params": values}


def _build_auth_methods(settings: Settings) -> list[_AuthMethod]:
    """Return the configured methods in order of preference: the API key, then the password."""
    methods = []
    if settings.subsonic_key:
        message = "the server does not accept API keys; set subsonic_user and subsonic_password"
        methods.append(_AuthMethod({"apiKey": settings.subsonic_key}, message))
    if (user := settings.subsonic_user) and (password := settings.subsonic_password):
        if settings.subsonic_send_plain_password:
            message = "the server does not accept passwords; set subsonic_key"
            # `enc:` is the API's hex encoding.
            methods.append(_AuthMethod({"u": user, "p": f"enc:{password.encode().hex()}"}, message))
        else:
            salt = secrets.token_hex(8)
            digest = hashlib.md5((password + salt).encode(), usedforsecurity=False)
            message = (
                "the server does not accept a salted password hash; set "
                "subsonic_send_plain_password = true to send the password itself, "
                "or subsonic_key if the server has API keys"
            )
            methods.append(_AuthMethod({"u": user, "t": digest.hexdigest(), "s": salt}, message))
    if not methods:
        raise InvalidError("Subsonic: set subsonic_user and subsonic_password, or subsonic_key")
    return methods
