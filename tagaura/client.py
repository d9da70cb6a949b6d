"""The Python interface on a local data directory. The command line and the service use it too."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from msgspec.structs import replace

from tagaura.backends import open_backend, open_listener_backend
from tagaura.backends.node_role import require_catalogue
from tagaura.catalogue.artists import get_public_ids
from tagaura.catalogue.batch import open_batch
from tagaura.catalogue.database import Catalogue
from tagaura.core.settings import Settings
from tagaura.core.subprocesses import run_command
from tagaura.engine import batches, lookups, ranking
from tagaura.engine.compare import compare_artists
from tagaura.engine.constraints import Constraint
from tagaura.engine.phrases.parser import expand_phrase, parse_phrase
from tagaura.engine.search import search_artists
from tagaura.engine.snapshot import IndexSnapshot
from tagaura.engine.why_not import explain_rank
from tagaura.errors import InvalidError
from tagaura.hybrid.profile import ListenerHistory, apply_profile_edits
from tagaura.hybrid.recommend import recommend_artists
from tagaura.hybrid.sources.protocol import RecommendationInput
from tagaura.interface import TagauraInterface
from tagaura.listeners.api import ListenerApi
from tagaura.listeners.profile_loader import ProfileLoader
from tagaura.listeners.saved_clouds import SavedCloudApi
from tagaura.music_library.owned_artists import build_library_constraint
from tagaura.schemas import requests, responses
from tagaura.schemas.batches import LookupRequest, LookupResults, SimilarBatch, SimilarBatchRequest
from tagaura.schemas.phrases import Interpretation, PhraseRequest
from tagaura.schemas.recommendations import Recommendations, RecommendRequest
from tagaura.schemas.records import StoredArtists, StrictRecord, reject_record

if TYPE_CHECKING:  # these import `requests` and `cryptography`, which no query needs
    from tagaura.connections.api import ConnectionApi
    from tagaura.discoveries.api import DiscoveryApi
    from tagaura.music_library.lidarr_api import LidarrApi
    from tagaura.photos.api import PhotoApi
    from tagaura.playlists.api import PlaylistApi


class Tagaura(TagauraInterface):
    """Queries on one data directory. Keywords are the HTTP options; results are the HTTP bodies."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._backend = open_backend(settings)
        self._listener_backend = open_listener_backend(settings, self._backend)
        self._snapshot: IndexSnapshot | None = None
        self._listener_snapshot: IndexSnapshot | None = None
        self._profile_loaders = WeakKeyDictionary[IndexSnapshot, ProfileLoader]()
        #: Stored listeners, and saved steering clouds.
        self.listeners = ListenerApi(settings, lambda: self.catalogue, self.get_listener_snapshot)
        self.clouds = SavedCloudApi(lambda: self.catalogue, self.get_snapshot, self.rank_artists)

    @cached_property
    def catalogue(self) -> Catalogue:
        """The catalogue. On a Solr query node, raises an error that names the catalogue node."""
        require_catalogue(self.settings)
        return Catalogue(self.settings.data_directory)

    @cached_property
    def discoveries(self) -> DiscoveryApi:
        """Listeners' weekly lists and their feeds."""
        from tagaura.discoveries.api import DiscoveryApi

        return DiscoveryApi(self)

    @cached_property
    def playlists(self) -> PlaylistApi:
        """Playlists of owned tracks."""
        from tagaura.playlists.api import PlaylistApi

        return PlaylistApi(self)

    @cached_property
    def connections(self) -> ConnectionApi:
        """Scrobbles, and listeners' accounts on other services."""
        from tagaura.connections.api import ConnectionApi

        return ConnectionApi(self)

    @cached_property
    def photos(self) -> PhotoApi:
        """Artists' photos."""
        from tagaura.photos.api import PhotoApi

        return PhotoApi(self)

    @cached_property
    def lidarr(self) -> LidarrApi:
        """Adding artists to Lidarr."""
        from tagaura.music_library.lidarr_api import LidarrApi

        return LidarrApi(lambda: self.settings, lambda: self.catalogue, self.get_snapshot)

    @property
    def is_index_stale(self) -> bool:
        """Whether the live generation failed to open, so that the previous one is being served."""
        return self._backend.is_stale or self._listener_backend.is_stale

    def get_snapshot(self) -> IndexSnapshot:
        """Return the snapshot of the live generation, building a missing starter index first."""
        index, snapshot = self._backend.get_current_index(), self._snapshot
        if snapshot is None or snapshot.index is not index:
            snapshot = self._snapshot = IndexSnapshot(index, self.settings)
            self._listener_snapshot = None  # releases the replaced generation
        return snapshot

    def get_listener_snapshot(self) -> tuple[IndexSnapshot, ProfileLoader]:
        """Return the live snapshot that has the listener model, if any has, and its loader."""
        index, snapshot = self._listener_backend.get_current_index(), self._listener_snapshot
        if snapshot is None or snapshot.index is not index:
            is_same_backend = self._listener_backend is self._backend
            snapshot = (
                self.get_snapshot() if is_same_backend else IndexSnapshot(index, self.settings)
            )
            self._listener_snapshot = snapshot
        return snapshot, self._get_profile_loader(snapshot)

    def _get_profile_loader(self, snapshot: IndexSnapshot) -> ProfileLoader:
        if snapshot not in self._profile_loaders:
            self._profile_loaders[snapshot] = ProfileLoader(snapshot.index, lambda: self.catalogue)
        return self._profile_loaders[snapshot]

    def build_catalogue_constraints(
        self, snapshot: IndexSnapshot, options: requests.RankingOptions
    ) -> list[Constraint]:
        """Return the constraints from the catalogue: a listener's blocklist, and the library."""
        constraints = []
        if options.listener:
            loader = self._get_profile_loader(snapshot)
            constraints += loader.build_blocklist_constraints(snapshot, options)
        if options.library:
            constraints.append(build_library_constraint(self.catalogue, snapshot, options.library))
        return constraints

    def recommend_artists(
        self,
        request: RecommendRequest,
        *,
        include_listener_names: bool = True,
        include_history: bool = True,
    ) -> Recommendations:
        """Run a `recommend` request. Without listener names, the experts collapse into one item.

        Without `include_history`, `request.listener` contributes only their blocklist.
        """
        (snapshot, loader), key, history = self.get_listener_snapshot(), None, ListenerHistory()
        if request.listener and include_history:
            listener = loader.require_listener(request.listener)
            key = listener.key
            history = loader.get_history(
                listener, request.since, request.until, request.half_life_days
            )
        elif not request.artists and not request.tags:
            raise InvalidError("Give a `listener`, or `artists` to start from.", field="artists")
        elif request.since or request.until:
            raise InvalidError("A time window needs a `listener`.", field="listener")
        edited = apply_profile_edits(snapshot, request, history)
        inputs = RecommendationInput(
            snapshot, request, edited.profile, loader, key, include_listener_names
        )
        constraints = self.build_catalogue_constraints(snapshot, request)
        return recommend_artists(inputs, edited, self.settings, constraints)

    def rank_artists(
        self, request: requests.SimilarRequest | requests.SteerRequest
    ) -> responses.Ranking:
        """Run a validated `similar` or `steer` request."""
        snapshot, interpretation = self.get_snapshot(), None
        if isinstance(request, requests.SteerRequest):
            request, interpretation = expand_phrase(snapshot, request)
        response = ranking.rank_artists(
            snapshot, request, self.build_catalogue_constraints(snapshot, request)
        )
        return replace(response, understood=interpretation) if interpretation else response

    def interpret_phrase(self, request: PhraseRequest) -> Interpretation:
        return parse_phrase(self.get_snapshot(), request.phrase)

    def explain_rank(self, request: requests.WhyNotRequest) -> responses.WhyNot:
        """Run a validated `why-not` request."""
        snapshot = self.get_snapshot()
        request, _ = expand_phrase(snapshot, request)
        return explain_rank(snapshot, request, self.build_catalogue_constraints(snapshot, request))

    def rank_artist_batch(self, request: SimilarBatchRequest) -> SimilarBatch:
        snapshot = self.get_snapshot()
        constraints = self.build_catalogue_constraints(snapshot, request)
        return batches.rank_artist_batch(snapshot, request, constraints)

    def compare_artists(self, request: requests.CompareRequest) -> responses.Comparison:
        return compare_artists(self.get_snapshot(), request)

    def search_artists(self, request: requests.SearchRequest) -> responses.SearchResults:
        return search_artists(self.get_snapshot(), request)

    def get_artist_page(self, request: requests.ArtistRequest) -> responses.ArtistPage:
        return lookups.get_artist_page(self.get_snapshot(), request)

    def list_artists(self, request: requests.ArtistListRequest) -> responses.ArtistList:
        return lookups.list_artists(self.get_snapshot(), request)

    def look_up_artists(self, request: LookupRequest) -> LookupResults:
        return batches.look_up_artists(self.get_snapshot(), request)

    def get_tag_page(self, request: requests.TagRequest) -> responses.TagPage:
        return lookups.get_tag_page(self.get_snapshot(), request)

    def list_tags(self, request: requests.TagListRequest) -> responses.TagList:
        return lookups.list_tags(self.get_snapshot(), request)

    def store_records(self, records: Sequence[StrictRecord]) -> StoredArtists:
        """Store `records` in one batch, without reindexing."""
        keys: list[int] = []
        with open_batch(self.catalogue, on_reject=reject_record) as batch:
            batch.on_artist = keys.append
            for index, record in enumerate(records):
                batch.put_artist(record, location=index)
        return StoredArtists(
            stored=len(records),
            created=batch.created_artist_count,
            changed=len(batch.changed_artists),
            ids=get_public_ids(self.catalogue, keys),
        )

    def reindex(self, *, full: bool = False) -> None:
        """Index the changed artists, or all if `full`, and return when the new index is live."""
        run_command(self.settings, "reindex", *(["--full"] if full else []))
