"""Settings of artists' photos."""

from typing import Literal

from pydantic import Field

from .crawl import HttpUrl
from .section import SettingsSection


class PhotoSettings(SettingsSection):
    """Where photos may come from, and the size of their cache."""

    photo_sources: list[Literal["commons", "library"]] = Field(
        default=[],
        description='Where the server fetches photos, in order: "commons" and "library".',
    )
    commons_url: HttpUrl = Field(
        default="https://commons.wikimedia.org/w/api.php",
        description="URL of the Action API of Wikimedia Commons.",
    )
    photo_hosts: list[str] = Field(
        default=["upload.wikimedia.org", "thumb.wikimedia.org"],
        description="The only hosts, with any port, from which a Commons image is downloaded.",
    )
    photo_cache_mb: float = Field(
        default=200.0,
        ge=0,
        le=10**6,
        description="The size limit of the photo cache, in megabytes.",
    )
