"""Wikimedia Commons: a file's thumbnail, author and licence, through `prop=imageinfo`."""

from __future__ import annotations

import re

from markupsafe import Markup
from msgspec import Struct

from tagaura.core.settings import Settings
from tagaura.http_client import HttpClient
from tagaura.http_responses import FetchError
from tagaura.schemas.media import Photo

from .images import PHOTO_WIDTH, encode_data_url

_MAX_CREDIT_LENGTH = 300
#: URL parsers disagree about user info and backslashes, so an authority may contain neither.
_ORIGIN = re.compile(r"(https?)://([a-z0-9.-]+(?::[0-9]+)?)/", re.IGNORECASE | re.ASCII)


class _MetadataValue(Struct):
    value: str | float | bool | None = None


class _ImageInfo(Struct):
    thumburl: str = ""
    descriptionurl: str = ""
    extmetadata: dict[str, _MetadataValue] | list[None] = {}  # PHP encodes {} as []

    def get_text(self, name: str) -> str | None:
        """Return the metadata `name`, which is HTML, as plain text."""
        entry = self.extmetadata.get(name) if isinstance(self.extmetadata, dict) else None
        return (
            Markup(entry.value).striptags()[:_MAX_CREDIT_LENGTH] if entry and entry.value else None
        )


class _Page(Struct):
    imageinfo: list[_ImageInfo] = []


class _QueryResult(Struct):
    pages: list[_Page] = []


def fetch_commons_photo(settings: Settings, file_name: str) -> Photo | None:
    """Return the photo, or None if Commons has no such file. Only `photo_hosts` are contacted."""
    query = {
        "action": "query",
        "format": "json",
        "formatversion": 2,
        "redirects": 1,
        "titles": f"File:{file_name.removeprefix('File:').replace('|', ' ')}",
        "prop": "imageinfo",
        "iiprop": "url|extmetadata",
        "iiurlwidth": PHOTO_WIDTH,
        "iiextmetadatafilter": "Artist|Attribution|LicenseShortName|LicenseUrl",
    }
    # `HttpClient` follows no redirect to another host.
    with HttpClient("Wikimedia Commons", settings) as client:
        pages = client.fetch_json(settings.commons_url, _QueryResult, "query", params=query).pages
        info = next((info for page in pages for info in page.imageinfo if info.thumburl), None)
        if info is None:
            return None
        _require_configured_host(settings, info.thumburl)
        if not (data_url := client.fetch(info.thumburl, encode_data_url)):
            return None
    return Photo(
        data_url,
        "Wikimedia Commons",
        _filter_http_url(info.descriptionurl),
        info.get_text("Attribution") or info.get_text("Artist"),
        info.get_text("LicenseShortName"),
        _filter_http_url(info.get_text("LicenseUrl")),
    )


def _require_configured_host(settings: Settings, url: str) -> None:
    """Raise `FetchError` unless `url` is on one of `photo_hosts`, without a TLS downgrade."""
    match = _ORIGIN.match(url)
    scheme, host = map(str.lower, match.groups()) if match else ("", "")
    is_downgrade = scheme != "https" and settings.commons_url.startswith("https:")
    if is_downgrade or host not in map(str.lower, settings.photo_hosts):
        raise FetchError(f"Wikimedia Commons: {scheme}://{host} is not among photo_hosts")


def _filter_http_url(url: str | None) -> str | None:
    return url if url and url.startswith(("http://", "https://")) else None
