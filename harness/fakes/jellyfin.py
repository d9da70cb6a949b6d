"""A stand-in for Jellyfin's API, written to behave as its source does.

An API key has no user, so requests made with it must give `userId`. A playlist is public unless
its creation says otherwise, and its id is a hash of its name.
"""

import re
from datetime import datetime, timedelta

from werkzeug.wrappers import Response

from harness.fakes.loopback import LoopbackServer, build_json_response
from harness.fakes.music_collection import PASSWORDS, generate_png, make_item_id

API_KEY = "jellyfin-api-key"
_USER_BY_ID = {make_item_id("user", name): name for name in PASSWORDS}


class FakeJellyfin(LoopbackServer):
    """`playlists` maps ids to dictionaries."""

    def __init__(self, collection):
        super().__init__()
        self.collection, self.playlists, self._clock = collection, {}, datetime(2024, 1, 1)

    def build_setting_values(self):
        return {"jellyfin_url": self.url, "jellyfin_key": API_KEY, "jellyfin_user": "admin"}

    def create_playlist(self, name, owner, track_ids, *, is_public=True):
        path = name
        while make_item_id("playlist", path) in self.playlists:
            path += "1"
        playlist_id, self._clock = make_item_id("playlist", path), self._clock + timedelta(hours=1)
        self.playlists[playlist_id] = {
            "Id": playlist_id,
            "Name": name,
            "DateCreated": f"{self._clock.isoformat()}.0000000Z",
            "owner": owner,
            "is_public": is_public,
            "track_ids": list(track_ids),
        }
        return playlist_id

    def handle_request(self, request):
        authorization = dict(re.findall(r'(\w+)="(.*?)"', request.headers.get("Authorization", "")))
        if request.path == "/Users/AuthenticateByName":
            if not {"Client", "Device", "DeviceId", "Version"} <= authorization.keys():
                return Response(status=400)
            if PASSWORDS.get(user := request.json["Username"]) != request.json["Pw"]:
                return Response(status=401)
            return build_json_response({"AccessToken": make_item_id("token", user)})
        user_by_token = {make_item_id("token", name): name for name in PASSWORDS} | {API_KEY: None}
        if authorization.get("Token") not in user_by_token:
            return Response(status=401)
        caller = user_by_token[authorization["Token"]]
        user_id = request.args.get("userId") or (request.get_json(silent=True) or {}).get("UserId")
        user = _USER_BY_ID[user_id] if user_id else caller
        if caller not in (None, "admin", user):
            return Response(status=403)
        return self._handle_authenticated(request, caller, user)

    def _handle_authenticated(self, request, caller, user):
        users = [{"Id": user_id, "Name": name} for user_id, name in _USER_BY_ID.items()]
        match request.method, request.path.split("/")[1:]:
            case "GET", ["Users"]:
                return build_json_response(users)
            case "GET", ["Users", "Me"] if caller:
                return build_json_response(next(item for item in users if item["Name"] == caller))
            case "GET", ["Artists", "AlbumArtists"]:
                return _build_page(request, self._list_artists(request.args, user))
            case "GET", ["Items"]:
                return _build_page(request, self._list_items(request.args, user))
            case "GET", ["Items", _, "Images", "Primary"]:
                return Response(generate_png(), content_type="image/png")
            case "DELETE", ["Items", item_id] if item_id in self.playlists:
                del self.playlists[item_id]
                return Response(status=204)
            case "POST", ["Playlists"] if user:
                body, is_public = request.json, request.json.get("IsPublic", True)
                new_id = self.create_playlist(body["Name"], user, body["Ids"], is_public=is_public)
                return build_json_response({"Id": new_id})
            case _, ["Playlists", playlist_id, "Items"] if playlist_id in self.playlists:
                return self._handle_playlist_items(request, self.playlists[playlist_id], user)
        return Response(status=404)

    def _handle_playlist_items(self, request, playlist, user):
        if user != playlist["owner"]:
            return Response(status=403)
        if request.method == "GET":
            return _build_page(request, [{"Id": track_id} for track_id in playlist["track_ids"]])
        playlist["track_ids"] += filter(None, request.args.get("ids", "").split(","))
        removed_ids = request.args.get("entryIds", "").split(",")
        playlist["track_ids"] = [item for item in playlist["track_ids"] if item not in removed_ids]
        return Response(status=204)

    def _list_artists(self, query, user):
        return [
            {"Id": make_item_id(name), "Name": name, "ImageTags": {"Primary": "1"}}
            | {"ProviderIds": {"MusicBrainzArtist": mbid} if mbid else {}}
            for name, mbid in self.collection.mbid_by_artist.items()
            if "isFavorite" not in query or make_item_id(name) in self.collection.stars[user]
        ]

    def _list_items(self, query, user):
        if query["includeItemTypes"] == "Playlist":
            return [
                playlist
                for playlist in self.playlists.values()
                if playlist["Id"] == query.get("ids", playlist["Id"])
                and (playlist["is_public"] or playlist["owner"] == user)
            ]
        plays, stars = self.collection.plays[user], self.collection.stars[user]
        required_ids = {"IsPlayed": +plays, "IsFavorite": stars}.get(query.get("filters"))
        return [
            {
                "Id": track.id,
                "Name": track.title,
                "Album": track.album,
                "ArtistItems": [{"Id": track.artist_id, "Name": track.artist}],
                "RunTimeTicks": 1_800_000_000,
                "UserData": {"PlayCount": plays[track.id], "IsFavorite": track.id in stars},
                **({"Path": track.path} if "Path" in query.get("fields", "") else {}),
            }
            for track in self.collection.tracks
            if query["includeItemTypes"] == "Audio"
            and query.get("artistIds", track.artist_id) == track.artist_id
            and (required_ids is None or track.id in required_ids)
        ]


def _build_page(request, items):
    start, limit = request.args.get("startIndex", 0, int), request.args.get("limit", None, int)
    return build_json_response({"Items": items[start:][:limit], "TotalRecordCount": len(items)})
