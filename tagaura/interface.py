"""The methods that `tagaura.open` returns for a data directory and for a server alike."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Unpack

from msgspec.structs import replace

from tagaura.schemas import batches, keywords, phrases, requests, responses
from tagaura.schemas.recommendations import Recommendations, RecommendRequest
from tagaura.schemas.records import StoredArtists, StrictRecord, parse_records
from tagaura.schemas.requests import parse_request


class TagauraInterface(ABC):
    """Keywords are the HTTP options, and results are the HTTP bodies.

    Each method validates its arguments, and passes the request to a method of the subclass.
    """

    def similar(
        self, artist: str, **options: Unpack[keywords.RankingKeywords]
    ) -> responses.Ranking:
        """Rank artists by similarity to `artist`, which is an id, an MBID, a URL or a name."""
        values = {"artist": artist, **options}
        return self.rank_artists(parse_request(requests.SimilarRequest, values))

    def similar_batch(
        self, artists: Sequence[str], **options: Unpack[keywords.RankingKeywords]
    ) -> batches.SimilarBatch:
        """Run `similar` for each of `artists`. An entry that fails gives a `Problem`."""
        values = {"artists": artists, **options}
        return self.rank_artist_batch(parse_request(batches.SimilarBatchRequest, values))

    def steer(
        self,
        artists: keywords.SeedArtists = (),
        tags: keywords.SeedTags = (),
        **options: Unpack[keywords.PhraseKeywords],
    ) -> responses.Ranking:
        """Rank by weighted artists and tags: names, or `{"artist": name, "weight": w}`."""
        values = {"artists": artists, "tags": tags, **options}
        return self.rank_artists(parse_request(requests.SteerRequest, values))

    def parse_phrase(self, phrase: str) -> phrases.Interpretation:
        """Return how `steer` would understand `phrase`, with suggestions for unknown words."""
        return self.interpret_phrase(parse_request(phrases.PhraseRequest, {"phrase": phrase}))

    def recommend(
        self, listener: str | None = None, **options: Unpack[keywords.RecommendKeywords]
    ) -> Recommendations:
        """Recommend for a stored listener, for a list of `artists`, or for both."""
        values = {"listener": listener, **options}
        return self.recommend_artists(parse_request(RecommendRequest, values))

    def why_not(self, target: str, **options: Unpack[keywords.WhyNotKeywords]) -> responses.WhyNot:
        """Return the rank of `target` in a `steer` ranking, or the filters that remove it."""
        values = {"target": target, **options}
        return self.explain_rank(parse_request(requests.WhyNotRequest, values))

    def compare(
        self,
        a: str | None = None,
        b: str | None = None,
        **options: Unpack[keywords.CompareKeywords],
    ) -> responses.Comparison:
        """Return what `b` shares with `a` (or with `artists` and `tags`), and how they differ."""
        values = {"a": a, "b": b, **options}
        return self.compare_artists(parse_request(requests.CompareRequest, values))

    def search(self, q: str, **options: Unpack[keywords.SearchKeywords]) -> responses.SearchResults:
        """Search artists by name, or with `field="bio"` by the words of their biographies."""
        return self.search_artists(parse_request(requests.SearchRequest, {"q": q, **options}))

    def artist(
        self, artist: str, **options: Unpack[keywords.ArtistKeywords]
    ) -> responses.ArtistPage:
        """Return an artist's record, clouds and attribution."""
        values = {"artist": artist, **options}
        return self.get_artist_page(parse_request(requests.ArtistRequest, values))

    def artists(self, **options: Unpack[keywords.ArtistListKeywords]) -> responses.ArtistList:
        """Return a page of the artists that pass the filters, by descending listener count."""
        return self.list_artists(parse_request(requests.ArtistListRequest, options))

    def lookup(self, artists: Sequence[str]) -> batches.LookupResults:
        """Return the artist that each of `artists` names, or None."""
        return self.look_up_artists(parse_request(batches.LookupRequest, {"artists": artists}))

    def tag(self, tag: str, **options: Unpack[keywords.BandPageKeywords]) -> responses.TagPage:
        """Return a tag's top artists and similar tags."""
        return self.get_tag_page(parse_request(requests.TagRequest, {"tag": tag, **options}))

    def tags(self, q: str = "", **options: Unpack[keywords.PageKeywords]) -> responses.TagList:
        """Return a page of the tags that complete `q`, or of the most used tags."""
        return self.list_tags(parse_request(requests.TagListRequest, {"q": q, **options}))

    def add_artists(
        self, records: Iterable[Mapping[str, Any]], *, reindex: bool = True
    ) -> StoredArtists:
        """Store all of the artist `records` or none, and with `reindex` wait until they serve."""
        stored = self.store_records(parse_records(records))
        if not reindex:
            return stored
        self.reindex()
        return replace(stored, job=None)

    @abstractmethod
    def reindex(self, *, full: bool = False) -> None:
        """Index the changed artists, or all if `full`, and return when the new index is live."""

    @abstractmethod
    def store_records(self, records: Sequence[StrictRecord]) -> StoredArtists: ...

    @abstractmethod
    def rank_artists(
        self, request: requests.SimilarRequest | requests.SteerRequest
    ) -> responses.Ranking: ...

    @abstractmethod
    def rank_artist_batch(self, request: batches.SimilarBatchRequest) -> batches.SimilarBatch: ...

    @abstractmethod
    def interpret_phrase(self, request: phrases.PhraseRequest) -> phrases.Interpretation: ...

    @abstractmethod
    def recommend_artists(self, request: RecommendRequest) -> Recommendations: ...

    @abstractmethod
    def explain_rank(self, request: requests.WhyNotRequest) -> responses.WhyNot: ...

    @abstractmethod
    def compare_artists(self, request: requests.CompareRequest) -> responses.Comparison: ...

    @abstractmethod
    def search_artists(self, request: requests.SearchRequest) -> responses.SearchResults: ...

    @abstractmethod
    def get_artist_page(self, request: requests.ArtistRequest) -> responses.ArtistPage: ...

    @abstractmethod
    def list_artists(self, request: requests.ArtistListRequest) -> responses.ArtistList: ...

    @abstractmethod
    def look_up_artists(self, request: batches.LookupRequest) -> batches.LookupResults: ...

    @abstractmethod
    def get_tag_page(self, request: requests.TagRequest) -> responses.TagPage: ...

    @abstractmethod
    def list_tags(self, request: requests.TagListRequest) -> responses.TagList: ...
