"""The queries and artist writes of a remote server."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import msgspec

from tagaura.interface import TagauraInterface
from tagaura.schemas import batches, phrases, requests, responses
from tagaura.schemas.recommendations import Recommendations, RecommendRequest
from tagaura.schemas.records import StoredArtists, StrictRecord

from . import listening
from .connection import ServerConnection
from .listeners import RemoteListenerApi, RemoteSavedCloudApi


class RemoteTagaura(TagauraInterface):
    """Queries on the server at `url`. `timeout` is the seconds to wait for each response."""

    def __init__(self, url: str, token: str | None, timeout: float) -> None:
        self._connection = ServerConnection(url, token, timeout)
        self._send = self._connection.send_request
        self.listeners = RemoteListenerApi(self._connection)
        self.clouds = RemoteSavedCloudApi(self._connection)
        self.discoveries = listening.RemoteDiscoveryApi(self._connection)
        self.playlists = listening.RemotePlaylistApi(self._connection)
        self.connections = listening.RemoteConnectionApi(self._connection)
        self.photos = listening.RemotePhotoApi(self._connection)
        self.lidarr = listening.RemoteLidarrApi(self._connection)

    def reindex(self, *, full: bool = False) -> None:
        """Index the changed artists, or all if `full`, and return when the new index is live."""
        job_id = self._connection.submit_job({"kind": "reindex", "full": full})
        self._connection.wait_for_job(job_id)

    def store_records(self, records: Sequence[StrictRecord]) -> StoredArtists:
        return self._send("POST", "artists", list(records), StoredArtists)

    def rank_artists(
        self, request: requests.SimilarRequest | requests.SteerRequest
    ) -> responses.Ranking:
        # `similar` equals `steer` with one artist, and a query string cannot hold a long list.
        body = request.model_dump(mode="json", exclude_unset=True)
        if "artist" in body:
            body["artists"] = [body.pop("artist")]
        return self._send("POST", "steer", body, responses.Ranking)

    def rank_artist_batch(self, request: batches.SimilarBatchRequest) -> batches.SimilarBatch:
        batch = self._send("POST", "similar/batch", request, batches.SimilarBatch)
        entries: list[Any] = batch.results  # decoded as dictionaries
        return batches.SimilarBatch(list(map(_decode_batch_entry, entries)))

    def interpret_phrase(self, request: phrases.PhraseRequest) -> phrases.Interpretation:
        return self._send("GET", "phrase", request, phrases.Interpretation)

    def recommend_artists(self, request: RecommendRequest) -> Recommendations:
        return self._send("POST", "recommend", request, Recommendations)

    def explain_rank(self, request: requests.WhyNotRequest) -> responses.WhyNot:
        return self._send("POST", "why-not", request, responses.WhyNot)

    def compare_artists(self, request: requests.CompareRequest) -> responses.Comparison:
        return self._send("POST", "compare", request, responses.Comparison)

    def search_artists(self, request: requests.SearchRequest) -> responses.SearchResults:
        return self._send("GET", "search", request, responses.SearchResults)

    def get_artist_page(self, request: requests.ArtistRequest) -> responses.ArtistPage:
        return self._send("GET", "artist", request, responses.ArtistPage)

    def list_artists(self, request: requests.ArtistListRequest) -> responses.ArtistList:
        return self._send("GET", "artists", request, responses.ArtistList)

    def look_up_artists(self, request: batches.LookupRequest) -> batches.LookupResults:
        return self._send("POST", "artists/lookup", request, batches.LookupResults)

    def get_tag_page(self, request: requests.TagRequest) -> responses.TagPage:
        return self._send("GET", "tag", request, responses.TagPage)

    def list_tags(self, request: requests.TagListRequest) -> responses.TagList:
        return self._send("GET", "tags", request, responses.TagList)


def _decode_batch_entry(entry: dict[str, Any]) -> responses.Ranking | responses.Problem:
    if "status" in entry:
        return msgspec.convert(entry, responses.Problem)
    return msgspec.convert(entry, responses.Ranking)
