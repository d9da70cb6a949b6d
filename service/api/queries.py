"""Similar artists, steering, comparing and look-ups."""

from __future__ import annotations

from tagaura.client import Tagaura
from tagaura.engine import lookups
from tagaura.schemas import batches, phrases, requests, responses

from ..routing import RouteTable

routes = RouteTable()


@routes.get("/api/v1/similar", cacheable=True)
def get_similar(tagaura: Tagaura, request: requests.SimilarRequest) -> responses.Ranking:
    """The artists most like one, each with the reasons that add up to its score."""
    return tagaura.rank_artists(request)


@routes.post("/api/v1/similar/batch")
def post_similar_batch(
    tagaura: Tagaura, request: batches.SimilarBatchRequest
) -> batches.SimilarBatch:
    """The artists most like each of up to 1,000. A bad entry gives a problem document."""
    return tagaura.rank_artist_batch(request)


@routes.post("/api/v1/steer")
def post_steer(tagaura: Tagaura, request: requests.SteerRequest) -> responses.Ranking:
    """Rank artists by any mix of weighted artists and tags."""
    return tagaura.rank_artists(request)


@routes.get("/api/v1/phrase", cacheable=True)
def get_phrase(tagaura: Tagaura, request: phrases.PhraseRequest) -> phrases.Interpretation:
    """How a steering phrase is understood, with suggestions for what is not."""
    return tagaura.parse_phrase(request.phrase)


@routes.post("/api/v1/why-not")
def post_why_not(tagaura: Tagaura, request: requests.WhyNotRequest) -> responses.WhyNot:
    """An artist's rank and score in a steered list, or the filters that remove it."""
    return tagaura.explain_rank(request)


@routes.get("/api/v1/compare", cacheable=True)
@routes.post("/api/v1/compare")
def get_compare(tagaura: Tagaura, request: requests.CompareRequest) -> responses.Comparison:
    """What b shares with a, or with a steering cloud, and how the two differ."""
    return tagaura.compare_artists(request)


@routes.get("/api/v1/search", cacheable=True)
def get_search(tagaura: Tagaura, request: requests.SearchRequest) -> responses.SearchResults:
    """Find artists by name as it is typed, or by words in their biographies."""
    return tagaura.search_artists(request)


@routes.get("/api/v1/artist", cacheable=True)
def get_artist(tagaura: Tagaura, request: requests.ArtistRequest) -> responses.ArtistPage:
    """An artist with its aura, biography and links."""
    return tagaura.get_artist_page(request)


@routes.get("/api/v1/artists", cacheable=True)
def get_artists(tagaura: Tagaura, request: requests.ArtistListRequest) -> responses.ArtistList:
    """List artists, the most listened first."""
    return tagaura.list_artists(request)


@routes.post("/api/v1/artists/lookup")
def post_lookup(tagaura: Tagaura, request: batches.LookupRequest) -> batches.LookupResults:
    """The artist that each of up to 1,000 ids, URLs or names refers to, or null."""
    return tagaura.look_up_artists(request)


@routes.get("/api/v1/tag", cacheable=True)
def get_tag(tagaura: Tagaura, request: requests.TagRequest) -> responses.TagPage:
    """A tag's top artists and similar tags."""
    return tagaura.get_tag_page(request)


@routes.get("/api/v1/tags", cacheable=True)
def get_tags(tagaura: Tagaura, request: requests.TagListRequest) -> responses.TagList:
    """List tags, the most used first, or complete one."""
    return tagaura.list_tags(request)


@routes.get("/api/v1/countries", cacheable=True)
def get_countries(tagaura: Tagaura) -> responses.CountryList:
    """List the values of the `country` option that artists have, the most frequent first."""
    return lookups.list_countries(tagaura.get_snapshot())
