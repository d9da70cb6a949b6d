"""Validation of a downloaded image."""

from __future__ import annotations

import base64

from tagaura.http_responses import HttpResponse

#: In pixels. It is one of the thumbnail widths that Wikimedia serves.
PHOTO_WIDTH = 330
MAX_IMAGE_MB = 2.0
#: SVG is omitted, because it can contain scripts and references to other hosts.
_MEDIA_TYPES = frozenset({"image/jpeg", "image/png", "image/webp", "image/gif"})


def encode_data_url(response: HttpResponse) -> str | None:
    """Return the body as a `data:` URL, or None if it is missing or not a raster image."""
    if response.status == 404:
        return None
    response.raise_for_status()
    media_type = response.headers.get("Content-Type", "").partition(";")[0].strip().lower()
    if media_type not in _MEDIA_TYPES or not response.body:
        return None
    return f"data:{media_type};base64,{base64.b64encode(response.body).decode()}"
