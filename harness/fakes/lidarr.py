"""A stand-in for Lidarr's API, with the validation that its source applies to a new artist."""

from werkzeug.wrappers import Response

from harness.fakes.loopback import LoopbackServer, build_json_response

API_KEY = "lidarr-api-key"
_PROFILES = {
    "qualityprofile": [{"id": 1, "name": "Any"}, {"id": 2, "name": "Lossless"}],
    "metadataprofile": [{"id": 1, "name": "Standard"}, {"id": 2, "name": "None"}],
}


class FakeLidarr(LoopbackServer):
    """`artists` has the stored resources. MusicBrainz is said to lack the `unknown_mbids`."""

    def __init__(self):
        super().__init__()
        self.artists, self.unknown_mbids, self.root_paths = [], set(), ["/music"]

    def build_setting_values(self):
        return {"lidarr_url": self.url, "lidarr_key": API_KEY}

    def handle_request(self, request):
        resource = request.path.removeprefix("/api/v1/")
        if request.headers.get("X-Api-Key") != API_KEY:
            return Response(status=401)
        if resource in _PROFILES:
            return build_json_response(_PROFILES[resource])
        if resource == "rootfolder":
            defaults = {"defaultQualityProfileId": 1, "defaultMetadataProfileId": 1}
            defaults |= {"defaultMonitorOption": "future", "defaultNewItemMonitorOption": "new"}
            return build_json_response([{"path": path, **defaults} for path in self.root_paths])
        if resource != "artist":
            return Response(status=404)
        if request.method == "POST":
            return self._add_artist(request.json)
        mbid = request.args.get("mbId")
        return build_json_response(
            [artist for artist in self.artists if mbid in (None, artist["foreignArtistId"])]
        )

    def _add_artist(self, body):
        mbid, stored_mbids = body["foreignArtistId"], {a["foreignArtistId"] for a in self.artists}
        is_valid_by_message = {
            "'Artist Name' must not be empty.": body.get("artistName"),
            "This artist has already been added.": mbid not in stored_mbids,
            "Root folder does not exist": body.get("rootFolderPath") in self.root_paths,
            "Quality Profile does not exist": body.get("qualityProfileId") in (1, 2),
            "Metadata profile does not exist": body.get("metadataProfileId") in (1, 2),
            "An artist with this ID was not found": mbid not in self.unknown_mbids,
        }
        if messages := [text for text, is_valid in is_valid_by_message.items() if not is_valid]:
            return build_json_response([{"errorMessage": text} for text in messages], 400)
        is_monitored = body.get("monitored", False) and body["addOptions"]["monitor"] != "none"
        statistics = {"trackFileCount": 0}
        self.artists.append(body | {"monitored": is_monitored, "statistics": statistics})
        return build_json_response(self.artists[-1], 201)
