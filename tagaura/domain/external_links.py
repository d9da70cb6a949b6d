"""Links to an artist's pages on other sites."""

from __future__ import annotations

import re
from collections.abc import Mapping
from urllib.parse import quote, quote_plus

from msgspec import Struct

_HTTP_URL = re.compile(r"https?://[^\s/\\]+(/\S*)?", re.IGNORECASE)
#: For each key of `external_ids`: the site, the URL of an id, and the URL of a search by name.
_SITES = {
    "spotify": ("Spotify", "open.spotify.com/artist/{}", "open.spotify.com/search/{}"),
    "bandcamp": ("Bandcamp", "", "bandcamp.com/search?item_type=b&q={}"),
    "youtube": ("YouTube", "www.youtube.com/channel/{}", "www.youtube.com/results?search_query={}"),
    "homepage": ("Website", "", ""),
    "musicbrainz": (
        "MusicBrainz",
        "musicbrainz.org/artist/{}",
        "musicbrainz.org/search?type=artist&query={}",
    ),
    "discogs": ("Discogs", "www.discogs.com/artist/{}", ""),
    "songkick": ("Songkick", "www.songkick.com/artists/{}", "www.songkick.com/search?query={}"),
}


class ExternalLink(Struct, frozen=True):
    """`direct` is false for a search by name, which may find another artist."""

    site: str
    url: str
    direct: bool


def build_external_links(
    name: str, mbid: str | None, external_ids: Mapping[str, str]
) -> list[ExternalLink]:
    """Return a direct link for each site whose id or http(s) URL is known, or else its search."""
    links, values = [], {**external_ids, "musicbrainz": mbid or ""}
    quoted_name = quote(name, safe="")
    for service, (site, id_template, search_template) in _SITES.items():
        value = values.get(service, "")
        if _HTTP_URL.fullmatch(value):
            links.append(ExternalLink(site, value, True))
        elif value and id_template:
            url = f"https://{id_template.format(quote(value, safe=''))}"
            links.append(ExternalLink(site, url, True))
        elif search_template:
            links.append(
                ExternalLink(site, f"https://{search_template.format(quoted_name)}", False)
            )
    return links


def build_lastfm_url(name: str) -> str:
    """Return the URL of an artist's Last.fm page, in which a plus sign is escaped twice."""
    return f"https://www.last.fm/music/{quote_plus(name.replace('+', '%2B'))}"
