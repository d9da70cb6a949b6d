"""The requests and responses about a listener's accounts on other services."""

from __future__ import annotations

from typing import Annotated, Literal

from msgspec import Struct
from pydantic import Field

from tagaura.schemas.requests import Name, RequestModel

ServiceName = Literal["listenbrainz", "subsonic", "jellyfin"]


class ConnectionRequest(RequestModel):
    listener: Name = Field(description="The listener's name.")
    service: ServiceName


class NewConnectionRequest(ConnectionRequest):
    """For a music server, omit `user` to select the account in the settings (operator only)."""

    user: Name | None = Field(None, description="The listener's user name on a music server.")
    secret: Annotated[str, Field(max_length=1_000, repr=False)] = Field(
        "", description="That user's password, or a ListenBrainz token. It is never sent back."
    )


class Connection(Struct, frozen=True):
    """`user` is null for the account in the settings. `last_success` is a Unix time.

    `queued` counts the listens that are still to be forwarded. `error` is the last failure.
    """

    service: str
    user: str | None
    last_success: float | None
    queued: int
    error: str | None


class Connections(Struct, frozen=True):
    """`hosts` has the host of each service that can be connected."""

    listener: str
    connections: list[Connection]
    hosts: dict[str, str]
