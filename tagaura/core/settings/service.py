"""Settings of the HTTP server."""

from ipaddress import ip_network
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from .section import SettingsSection


def _normalise_path_prefix(prefix: str) -> str:
    """Return `prefix` with one leading slash and no trailing slash, or "" for the root."""
    return f"/{prefix.strip('/')}".rstrip("/")


def _validate_network_address(address: str) -> str:
    ip_network(address, strict=False)
    return address


#: Path segments of unreserved URL characters, none of which starts with a dot.
PATH_PREFIX_PATTERN = r"^/?([A-Za-z0-9_~-][A-Za-z0-9._~-]*(/|$))*$"

PathPrefix = Annotated[
    str, Field(pattern=PATH_PREFIX_PATTERN), AfterValidator(_normalise_path_prefix)
]
NetworkAddress = Annotated[str, AfterValidator(_validate_network_address)]
Origin = Annotated[str, Field(pattern=r"^(\*|[A-Za-z][A-Za-z0-9+.-]*://[^/\s*]+/?)$")]


class ServiceSettings(SettingsSection):
    """The address, limits and access rules of `tagaura serve`."""

    host: str = Field(
        default="127.0.0.1",
        description=("The address to listen on. The default is reachable from this machine alone."),
    )
    port: int = Field(default=8420, ge=1, le=65_535, description="The port to listen on.")
    workers: int = Field(
        default=0,
        ge=0,
        le=256,
        description="Serving processes. 0 means one for each core, and at most 8.",
    )
    token: str = Field(
        default="",
        description=(
            "The secret for writes, jobs and listeners' data. If empty, one is made in "
            "the data directory."
        ),
    )
    require_sign_in: bool = Field(
        default=False,
        description="Whether every request needs a listener's or the operator's token.",
    )
    max_body_mb: int = Field(
        default=32, ge=1, description="The largest request body, in megabytes."
    )
    body_seconds: float = Field(
        default=10.0,
        gt=0,
        le=3_600,
        description="Seconds for which a request's body may stall before it is answered 408.",
    )
    queue_seconds: float = Field(
        default=3.0,
        gt=0,
        le=3_600,
        description=(
            "Seconds for which a read may wait its turn before it is answered 503. A "
            "write waits 3 times that."
        ),
    )
    idle_seconds: int = Field(
        default=300,
        ge=1,
        le=86_400,
        description="Seconds for which an idle connection is kept open.",
    )
    shutdown_seconds: int = Field(
        default=20,
        ge=1,
        le=3_600,
        description="Seconds that requests under way get to finish when the server is stopped.",
    )
    tls_certificate: str = Field(
        default="",
        description="A PEM certificate chain. With `tls_key`, it makes the server use HTTPS.",
    )
    tls_key: str = Field(
        default="", description="The certificate's private key, as an unencrypted PEM file."
    )
    path_prefix: PathPrefix = Field(
        default="", description='The path under which everything is served, such as "/tagaura".'
    )
    trusted_proxies: list[NetworkAddress] = Field(
        default=[],
        description=(
            "Addresses or networks of reverse proxies, whose X-Forwarded-* headers are trusted."
        ),
    )
    proxy_user_header: str = Field(
        default="",
        pattern=r"^[A-Za-z0-9-]*$",
        description='The header in which a trusted proxy names its user, such as "Remote-User".',
    )
    proxy_operators: list[str] = Field(
        default=[], description="The proxy's users who are operators."
    )
    cors_origins: list[Origin] = Field(
        default=[],
        description=(
            'Origins whose pages may call the API, such as "https://music.example.org"; "*" is any.'
        ),
    )
    log_requests: bool = Field(
        default=False,
        description="Whether to log every request. Failed and slow ones are always logged.",
    )
    crawl_unknown_mbids: bool = Field(
        default=False,
        description=(
            "Whether an MBID that Jellyfin asks about and the catalogue lacks is queued"
            " for the crawler."
        ),
    )
    unknown_mbids_a_day: int = Field(
        default=1000, ge=1, le=100_000, description="The most unknown MBIDs to queue in a day."
    )

    @model_validator(mode="after")
    def validate_tls_pair(self) -> Self:
        if bool(self.tls_certificate) != bool(self.tls_key):
            raise ValueError("HTTPS needs both `tls_certificate` and `tls_key`")
        return self

    @model_validator(mode="after")
    def validate_proxy_sign_in(self) -> Self:
        if self.proxy_user_header and not self.trusted_proxies:
            raise ValueError("`proxy_user_header` needs the proxy's address in `trusted_proxies`")
        return self

    def build_root_url(self, host: str) -> str:
        """Return the URL of the home page at the name or address `host`, ending in a slash."""
        scheme = "https" if self.tls_certificate else "http"
        return f"{scheme}://{f'[{host}]' if ':' in host else host}:{self.port}{self.path_prefix}/"
