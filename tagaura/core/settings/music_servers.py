"""Settings of the operator's music servers."""

from typing import Annotated

from pydantic import Field

from .section import SettingsSection

OptionalUrl = Annotated[str, Field(pattern=r"^(https?://[^/\s?#][^\s?#]*)?$")]


class LibrarySettings(SettingsSection):
    """The addresses and credentials of Subsonic, Jellyfin and Lidarr."""

    subsonic_url: OptionalUrl = Field(
        default="",
        description=(
            "The address of a Subsonic server, such as Navidrome or gonic, that holds your music."
        ),
    )
    subsonic_user: str = Field(default="", description="The user to sign in to it as.")
    subsonic_password: str = Field(
        default="", description="That user's password. By default only a salted hash of it is sent."
    )
    subsonic_send_plain_password: bool = Field(
        default=False,
        description="Whether to send the password itself, for a server that accepts no hash, "
        "such as Supysonic.",
    )
    subsonic_key: str = Field(
        default="", description="An OpenSubsonic API key, in place of the user and password."
    )
    jellyfin_url: OptionalUrl = Field(
        default="", description="The address of a Jellyfin server that holds your music."
    )
    jellyfin_key: str = Field(default="", description="An API key from its dashboard.")
    jellyfin_user: str = Field(
        default="",
        description="The Jellyfin user who owns playlists by default. Not needed with one user.",
    )
    lidarr_url: OptionalUrl = Field(
        default="", description="The address of a Lidarr that holds your music."
    )
    lidarr_key: str = Field(default="", description="Its API key.")
    lidarr_root_directory: str = Field(
        default="", description="The root directory for added artists. Not needed if there is one."
    )
    lidarr_quality_profile: str = Field(
        default="", description="Their quality profile's name. If empty, the root directory's."
    )
    lidarr_metadata_profile: str = Field(
        default="", description="Their metadata profile's name. If empty, the root directory's."
    )
    lidarr_search: bool = Field(
        default=False, description="Whether Lidarr searches for an added artist's albums at once."
    )
    lidarr_listeners: list[str] = Field(
        default=[], description='The listeners who may add artists to Lidarr; "*" is all of them.'
    )
    interactive_timeout: float = Field(
        default=15.0,
        gt=0,
        le=600,
        description="Replaces `http_timeout` for playlists, photos, forwarding and Lidarr.",
    )
    library_refresh_hours: float = Field(
        default=6.0,
        ge=0,
        le=24 * 366,
        description=(
            "Hours between readings of these libraries while the server runs. 0 means never."
        ),
    )
