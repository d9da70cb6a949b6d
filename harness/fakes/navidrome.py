"""A stand-in for Navidrome's Subsonic API, written to behave as its source does."""

import hashlib
import uuid

from werkzeug.wrappers import Response

from harness.fakes.loopback import LoopbackServer, build_json_response
from harness.fakes.music_collection import PASSWORDS, generate_png, make_item_id

_STAR_TIME = "2024-01-01T00:00:00Z"


class FakeNavidrome(LoopbackServer):
    """`playlists` maps ids to dictionaries. Stars and play counts belong to each user."""

    def __init__(self, collection):
        super().__init__()
        self.collection, self.playlists, self.reports_real_paths = collection, {}, False

    def build_setting_values(self):
        credentials = {"subsonic_user": "admin", "subsonic_password": PASSWORDS["admin"]}
        return {"subsonic_url": self.url, **credentials}

    def handle_request(self, request):
        values = request.values
        user, password = values.get("u"), PASSWORDS.get(values.get("u"))
        token = hashlib.md5(f"{password}{values.get('s')}".encode()).hexdigest()
        if not {"u", "v", "c"} <= values.keys():
            body = _build_error(10)
        elif password is None or values.get("t") != token:
            body = _build_error(40)
        else:
            operation = request.path.removeprefix("/rest/").removesuffix(".view")
            if operation == "getCoverArt":
                return Response(generate_png(), content_type="image/png")
            is_playlist_operation = "Playlist" in operation
            handler = self._handle_playlists if is_playlist_operation else self._handle_browsing
            body = handler(operation, user, values)
        envelope = {"status": "ok", "version": "1.16.1", "type": "navidrome", "openSubsonic": True}
        return build_json_response({"subsonic-response": envelope | body})

    def _handle_browsing(self, operation, user, values):
        stars, tracks = self.collection.stars[user], self.collection.tracks
        artists = [
            {"id": make_item_id(name), "name": name, "musicBrainzId": mbid or ""}
            | {"coverArt": f"ar-{make_item_id(name)}"}
            for name, mbid in self.collection.mbid_by_artist.items()
        ]

        def describe_songs(selected_tracks):
            return [self._describe_song(user, track) for track in selected_tracks]

        if operation == "getArtists":
            return {"artists": {"index": [{"name": "#", "artist": artists}]}}
        if operation == "getStarred2":
            starred_artists = [artist for artist in artists if artist["id"] in stars]
            songs = describe_songs(track for track in tracks if track.id in stars)
            return {"starred2": {"artist": starred_artists, "song": songs}}
        if operation == "search3":
            offset, count = values.get("songOffset", 0, int), values.get("songCount", 20, int)
            matches = [track for track in tracks if values["query"] in track.title]
            return {"searchResult3": {"song": describe_songs(matches[offset : offset + count])}}
        artist_id = values.get("id", "").removeprefix("album-")
        if not (artist_tracks := [track for track in tracks if track.artist_id == artist_id]):
            return {} if operation == "ping" else _build_error(70)
        album = {"id": f"album-{artist_id}", "name": artist_tracks[0].album, "artistId": artist_id}
        if operation == "getArtist":
            return {"artist": {"id": artist_id, "album": [album]}}
        return {"album": album | {"song": describe_songs(artist_tracks)}}

    def _describe_song(self, user, track):
        path = track.path if self.reports_real_paths else f"{track.artist}/{track.album}/01.flac"
        song = {"id": track.id, "title": track.title, "album": track.album, "path": path}
        song |= {"artist": track.artist, "artistId": track.artist_id, "duration": 180}
        if play_count := self.collection.plays[user][track.id]:
            song["playCount"] = play_count
        return song | ({"starred": _STAR_TIME} if track.id in self.collection.stars[user] else {})

    def _handle_playlists(self, operation, user, values):
        if operation == "getPlaylists":
            visible = [
                playlist
                for playlist in self.playlists.values()
                if user in (playlist["owner"], "admin") or playlist["public"]
            ]
            return {"playlists": {"playlist": visible} if visible else {}}
        playlist_id = values.get("playlistId") or values.get("id")
        if operation == "createPlaylist" and not playlist_id:
            playlist_id = uuid.uuid4().hex
            self.playlists[playlist_id] = {"id": playlist_id, "name": values["name"], "owner": user}
            self.playlists[playlist_id]["public"] = False
        if not (playlist := self.playlists.get(playlist_id)):
            return _build_error(70)
        if user not in (playlist["owner"], "admin"):
            return _build_error(50)
        if operation == "createPlaylist":
            playlist["entry"] = [{"id": song_id} for song_id in values.getlist("songId")]
        if operation in ("createPlaylist", "getPlaylist"):
            return {"playlist": playlist}
        if operation == "updatePlaylist":
            playlist |= {"comment": values["comment"], "public": values["public"] == "true"}
        if operation == "deletePlaylist":
            del self.playlists[playlist_id]
        return {}


def _build_error(code):
    return {"status": "failed", "error": {"code": code, "message": "Failed"}}
