"""A stand-in for ListenBrainz's token validation and listen submission."""

from harness.fakes.loopback import LoopbackServer, build_json_response

USER_TOKEN = "0b5c9f4e-forwarding-token"


class FakeListenBrainz(LoopbackServer):
    """`listens` has the accepted (listen type, listen) pairs. One bad listen fails its request."""

    def __init__(self):
        super().__init__()
        self.listens, self.rejected_titles = [], set()

    def build_setting_values(self):
        return {"listenbrainz_url": f"{self.url}/1", "listenbrainz_rate": 1_000}

    def handle_request(self, request):
        is_valid = request.headers.get("Authorization") == f"Token {USER_TOKEN}"
        if request.path == "/1/validate-token":
            user = {"user_name": "ann_lb"} if is_valid else {}
            return build_json_response({"code": 200, "valid": is_valid, **user})
        if not is_valid:
            return build_json_response({"code": 401, "error": "Invalid authorization token."}, 401)
        listen_type, payload = request.json["listen_type"], request.json["payload"]
        titles = {listen["track_metadata"]["track_name"] for listen in payload}
        if titles & self.rejected_titles or (listen_type != "import" and len(payload) != 1):
            return build_json_response({"code": 400, "error": "Invalid listen."}, 400)
        self.listens += [(listen_type, listen) for listen in payload]
        return build_json_response({"status": "ok"})
