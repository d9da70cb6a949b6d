"""Endpoints that are compatible with the Last.fm, ListenBrainz and Lidarr APIs."""

from . import jellyfin, lastfm, lidarr, listenbrainz

routes = [*jellyfin.routes, *lidarr.routes, *lastfm.routes, *listenbrainz.routes]
