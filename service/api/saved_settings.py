"""The settings that the operator saves from the web app, which take effect with no restart."""

from __future__ import annotations

from typing import Annotated, Literal

from msgspec import Struct
from pydantic import Field, StrictBool, StrictFloat, StrictInt

from tagaura.client import Tagaura
from tagaura.core.settings import Settings, saved
from tagaura.errors import InvalidError, TagauraError
from tagaura.music_library.refresh import FETCHER_BY_SERVER
from tagaura.music_servers.sessions import build_interactive_settings
from tagaura.schemas.requests import Name, RequestModel

from ..access import Access
from ..routing import RouteTable

SettingText = Annotated[str, Field(max_length=2_000, pattern=r"^[^\x00-\x1f\x7f]*$")]
SettingValue = StrictBool | StrictInt | StrictFloat | SettingText | list[SettingText] | None

routes = RouteTable()


class SettingsRequest(RequestModel):
    values: dict[Name, SettingValue] = Field(
        default_factory=dict,
        max_length=100,
        description="New values by name; null restores a default. Changing a server's address "
        "removes its saved credentials, so send them again with it.",
    )


class ConnectionTestRequest(SettingsRequest):
    server: Literal["subsonic", "jellyfin", "lidarr"]


class SettingState(Struct, frozen=True):
    """`value` is null for a password or key. A `locked` setting is set outside the web app."""

    value: str | bool | int | float | list[str] | None
    is_set: bool
    locked: bool


class SettingStates(Struct, frozen=True):
    settings: dict[str, SettingState]


class ConnectionTest(Struct, frozen=True):
    """The number of artists that the server lists, or else the `problem`."""

    artists: int | None
    problem: str | None


@routes.get("/api/v1/settings", access=Access.OPERATOR)
def get_settings(tagaura: Tagaura) -> SettingStates:
    """The settings that can be saved here. Passwords and keys are never returned."""
    return _describe_settings(tagaura.settings)


@routes.post("/api/v1/settings", access=Access.OPERATOR)
def save_settings(tagaura: Tagaura, request: SettingsRequest) -> SettingStates:
    """Save settings. The next request or job uses them."""
    return _describe_settings(tagaura.settings.save_values(request.values))


@routes.post("/api/v1/settings/test", access=Access.OPERATOR)
def check_connection(tagaura: Tagaura, request: ConnectionTestRequest) -> ConnectionTest:
    """List a music server's artists as if `values` were saved. Nothing is stored."""
    settings = tagaura.settings.preview_values(request.values)
    address_name = f"{request.server}_url"
    if not getattr(settings, address_name):
        raise InvalidError(f"There is no server to test: set `{address_name}`.", field=address_name)
    try:
        artists = FETCHER_BY_SERVER[request.server](build_interactive_settings(settings))
    except TagauraError as error:
        return ConnectionTest(None, f"{str(error).rstrip('.')}.")
    return ConnectionTest(len(artists), None)


def _describe_settings(settings: Settings) -> SettingStates:
    states, locked_names = {}, settings.get_locked_names()
    for name in saved.SAVEABLE_NAMES:
        value = getattr(settings, name)
        is_set = bool(value)
        if name in saved.CREDENTIAL_NAMES_BY_ADDRESS:
            value = saved.remove_user_info(value)
        visible_value = None if name in saved.SECRET_NAMES else value
        states[name] = SettingState(visible_value, is_set, name in locked_names)
    return SettingStates(states)
