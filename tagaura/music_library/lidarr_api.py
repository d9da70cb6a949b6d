"""Adding an artist to Lidarr, and each artist's state in the user's libraries."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from tagaura.catalogue.database import Catalogue
from tagaura.core.settings import Settings
from tagaura.domain.artist_names import ArtistRef, normalise_text
from tagaura.engine.seeds import resolve_seeds
from tagaura.engine.snapshot import IndexSnapshot
from tagaura.errors import ForbiddenError, InvalidError
from tagaura.music_servers.lidarr import LidarrClient
from tagaura.music_servers.sessions import build_interactive_settings
from tagaura.schemas import media as schemas
from tagaura.schemas.requests import WeightedArtist, parse_request

from .owned_artists import match_owned_rows
from .repository import read_lidarr_states, store_lidarr_artist


class LidarrApi:
    """`tagaura.open(...).lidarr`. A `caller` is a listener's name, or None for the operator."""

    def __init__(
        self,
        get_settings: Callable[[], Settings],
        get_catalogue: Callable[[], Catalogue],
        get_snapshot: Callable[[], IndexSnapshot],
    ) -> None:
        self._get_settings = get_settings
        self._get_catalogue, self._get_snapshot = get_catalogue, get_snapshot

    def get_statuses(
        self, artists: Sequence[str], caller: str | None = None
    ) -> schemas.LidarrStatuses:
        """Return each artist's state as of the last library refresh, without contacting Lidarr."""
        request = parse_request(schemas.LidarrStatusRequest, {"artist": artists})
        snapshot, catalogue = self._get_snapshot(), self._get_catalogue()
        seeds = resolve_seeds(snapshot, [WeightedArtist(artist=text) for text in request.artist])
        with catalogue.read_transaction() as db:
            owned_rows = match_owned_rows(catalogue, snapshot)
            states = read_lidarr_states(db, [seed.mbid for seed in seeds.records if seed.mbid])
        results = [
            schemas.LidarrStatus(
                seed.id,
                seed.name,
                seed.mbid,
                "owned" if row in owned_rows else states.get(seed.mbid or "", "missing"),
            )
            for row, seed in zip(seeds.rows.tolist(), seeds.records, strict=True)
        ]
        can_add = bool(self._get_settings().lidarr_url) and self._is_permitted(caller)
        return schemas.LidarrStatuses(can_add, results)

    def add(self, artist: str, caller: str | None = None) -> schemas.LidarrStatus:
        """Add an artist by MBID. One that Lidarr already has is left unchanged."""
        if not self._is_permitted(caller):
            raise ForbiddenError(
                "Only the operator and `lidarr_listeners` may add artists to Lidarr."
            )
        (status,) = self.get_statuses([artist]).results
        if not status.mbid:
            detail = f"{status.name} has no MBID, which Lidarr needs; run `tagaura crawl --fill`."
            raise InvalidError(detail, field="artist")
        with self._open_client() as client:
            existing = client.fetch_artists(status.mbid)
            added = (
                existing[0] if existing else client.add_artist(ArtistRef(status.name, status.mbid))
            )
        store_lidarr_artist(self._get_catalogue(), status.mbid, is_monitored=added.monitored)
        return self.get_statuses([status.id]).results[0]

    def fetch_options(self) -> schemas.LidarrOptions:
        """Fetch the root directories and profiles that the operator can choose among."""
        with self._open_client() as client:
            return schemas.LidarrOptions(
                [root.path for root in client.fetch_root_directories()],
                [profile.name for profile in client.fetch_profiles("quality")],
                [profile.name for profile in client.fetch_profiles("metadata")],
            )

    def _is_permitted(self, caller: str | None) -> bool:
        permitted_names = set(map(normalise_text, self._get_settings().lidarr_listeners))
        return caller is None or not permitted_names.isdisjoint({"*", normalise_text(caller)})

    def _open_client(self) -> LidarrClient:
        return LidarrClient(build_interactive_settings(self._get_settings()))
