"""Source attribution and licences for an artist's data."""

from __future__ import annotations

from urllib.parse import quote

from msgspec import Struct

from tagaura.domain.artist import OPERATOR_SOURCE, TAGGERS_SOURCE, Artist
from tagaura.domain.external_links import build_lastfm_url

_WIKIPEDIA_URL = "https://en.wikipedia.org/wiki/"
_HETREC_URL = "https://grouplens.org/datasets/hetrec-2011/"
_MUSICBRAINZ_LICENCE = "CC0; tags CC BY-NC-SA 3.0"


class Attribution(Struct, frozen=True):
    """One source's credit. `url` is the artist's page there, if it has one, else its home page."""

    source: str
    name: str
    url: str | None
    licence: str | None
    keys: list[str]


def build_attributions(artist: Artist) -> list[Attribution]:
    """Return the credits to display with `artist`, in order of source precedence."""
    keys_by_source = {
        source: [key for key in keys if key != "id"] for source, keys in artist.sources.items()
    }
    if lead_keys := keys_by_source.pop("wikipedia-leads", None):
        article_keys = keys_by_source.get("wikipedia", [])
        keys_by_source["wikipedia"] = list(dict.fromkeys(article_keys + lead_keys))
    for source, keys in list(keys_by_source.items()):
        # A source that supplies a biography with an article title is quoting Wikipedia.
        if source not in ("wikipedia", "starter") and {"bio", "wikipedia"} <= set(keys):
            quoted = [key for key in keys if key in ("wikipedia", "bio", "links")]
            keys_by_source[source] = [key for key in keys if key not in quoted]
            keys_by_source["wikipedia"] = list(
                dict.fromkeys(keys_by_source.get("wikipedia", []) + quoted)
            )
    credits = _get_source_credits(artist)
    return [
        Attribution(source, *credits.get(source, (source, None, None)), keys)
        for source, keys in keys_by_source.items()
        if keys
    ]


def _get_source_credits(artist: Artist) -> dict[str, tuple[str, str | None, str | None]]:
    """Return the display name, URL and licence of each known source, for `artist`."""
    title = quote((artist.wikipedia or "").replace(" ", "_"), safe="/:(),'!")
    page = f"artist/{artist.mbid}" if artist.mbid else ""
    hetrec = ("Last.fm, through HetRec 2011 (GroupLens)", _HETREC_URL, "Non-commercial use")
    tagged_in_hetrec = any(
        artist_id.startswith("hetrec:") for artist_id in (artist.id, *artist.other_ids)
    )
    return {
        "musicbrainz": ("MusicBrainz", f"https://musicbrainz.org/{page}", _MUSICBRAINZ_LICENCE),
        "musicbrainz-albums": (
            "MusicBrainz's release groups",
            f"https://musicbrainz.org/{page}",
            _MUSICBRAINZ_LICENCE,
        ),
        "listenbrainz": ("ListenBrainz", f"https://listenbrainz.org/{page}", _MUSICBRAINZ_LICENCE),
        "wikipedia": ("Wikipedia", _WIKIPEDIA_URL + title, "CC BY-SA 4.0"),
        "wikidata": (
            "Wikidata",
            "https://www.wikidata.org/wiki/" + (title and f"Special:ItemByTitle/enwiki/{title}"),
            "CC0",
        ),
        "dbpedia": (
            "DBpedia",
            "https://dbpedia.org/" + (title and f"page/{title}"),
            "CC BY-SA 3.0",
        ),
        "lastfm": ("Last.fm", build_lastfm_url(artist.name), "Non-commercial use"),
        "hetrec": hetrec,
        TAGGERS_SOURCE: hetrec if tagged_in_hetrec else ("This server's listeners", None, None),
        OPERATOR_SOURCE: ("This server's own records", None, None),
        "starter": ("Tagaura's starter catalogue (model-labelled)", None, "MIT"),
    }
