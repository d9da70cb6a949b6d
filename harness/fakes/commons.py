"""A stand-in for the image information API of Wikimedia Commons, and for its thumbnail host."""

from urllib.parse import quote

from werkzeug.utils import redirect
from werkzeug.wrappers import Response

from harness.fakes.loopback import LoopbackServer, build_json_response
from harness.fakes.music_collection import generate_png


class FakeCommons(LoopbackServer):
    """Every file exists but `Missing.jpg`. Thumbnails are at `thumbnail_url`, by default here."""

    def __init__(self):
        super().__init__()
        self.thumbnail_url, self.redirect_url = self.url, None
        self.image, self.media_type = generate_png(64), "image/png"

    def build_setting_values(self):
        values = {"commons_url": f"{self.url}/w/api.php", "photo_hosts": [self.host]}
        return values | {"photo_sources": ["commons"]}

    def handle_request(self, request):
        if request.path != "/w/api.php":
            if self.redirect_url:
                return redirect(self.redirect_url)
            return Response(self.image, content_type=self.media_type)
        if (title := request.args["titles"]) == "File:Missing.jpg":
            return build_json_response({"query": {"pages": [{"title": title, "missing": True}]}})
        info = {
            "thumburl": f"{self.thumbnail_url}/{request.args['iiurlwidth']}px-{quote(title)}",
            "descriptionurl": f"{self.url}/wiki/{quote(title)}",
            "extmetadata": {
                "Artist": {"value": '<a href="/wiki/User:Example">Example &amp; Co</a>'},
                "LicenseShortName": {"value": "CC BY-SA 4.0"},
                "LicenseUrl": {"value": f"{self.url}/licence"},
            },
        }
        return build_json_response({"query": {"pages": [{"title": title, "imageinfo": [info]}]}})
