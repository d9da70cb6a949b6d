"""Links to other sites, and photos from stand-ins for Wikimedia Commons and the music servers."""

import base64
import shutil

import pytest

from harness.factories import build_catalogue
from harness.fakes.commons import FakeCommons
from harness.fakes.data import make_mbid
from tagaura.domain.external_links import build_external_links
from tagaura.errors import UnavailableError


@pytest.fixture(scope="module")
def photo_directory(small_directory, tmp_path_factory):
    directory = shutil.copytree(small_directory, tmp_path_factory.mktemp("photos") / "data")
    records = [{"id": f"t:{n}", "image": f"Band {n} & friends.jpg"} for n in range(10, 16)]
    records.append({"id": "t:16", "image": "Missing.jpg", "external_ids": {"discogs": "16"}})
    build_catalogue(directory, records)
    return directory


@pytest.fixture
def writable_directory(photo_directory, tmp_path):
    return shutil.copytree(photo_directory, tmp_path / "data")


@pytest.fixture
def commons():
    with FakeCommons() as server:
        yield server


def test_links_are_direct_where_an_id_is_known(open_site):
    page = open_site().http.get("/api/v1/artist?artist=Band 16").json
    assert {link["site"]: link["url"] for link in page["external_links"] if link["direct"]} == {
        "MusicBrainz": f"https://musicbrainz.org/artist/{make_mbid('Band 16')}",
        "Discogs": "https://www.discogs.com/artist/16",
    }


def test_link_values_cannot_change_scheme_or_path():
    external_ids = {"homepage": "javascript:alert(1)", "youtube": "../a?b", "bandcamp": "data:,"}
    urls = {link.site: link.url for link in build_external_links("AC/DC & #1", None, external_ids)}
    assert "Website" not in urls
    assert urls["YouTube"] == "https://www.youtube.com/channel/..%2Fa%3Fb"
    assert urls["Bandcamp"].endswith("q=AC%2FDC%20%26%20%231")


def test_nothing_is_fetched_until_allowed(open_site, commons, navidrome):
    client = open_site(commons, navidrome, photo_sources=[]).client
    assert [client.photos.get(name).photo for name in ("Band 10", "Band 1")] == [None, None]
    assert commons.requests == navidrome.requests == []


def test_commons_photo_is_credited_and_cached(open_site, commons):
    for _ in range(2):
        http = open_site(commons).http
        photo = http.get("/api/v1/artist/photo?artist=Band 10").json["photo"]
        assert http.get("/api/v1/artist/photo?artist=Band 16").json["photo"] is None
    assert (
        base64.b64decode(photo["data_url"].removeprefix("data:image/png;base64,")) == commons.image
    )
    assert (photo["author"], photo["licence"]) == ("Example & Co", "CC BY-SA 4.0")
    assert len(commons.requests) == 3


@pytest.mark.parametrize("route", ["thumbnail", "redirect", "user-info", "backslash"])
def test_unconfigured_host_is_never_contacted(open_site, commons, route):
    with FakeCommons() as other_server:
        commons.thumbnail_url = {
            "thumbnail": other_server.url,
            "redirect": commons.url,
            "user-info": f"{commons.url}@{other_server.host}",
            "backslash": f"{other_server.url}\\@{commons.host}",
        }[route]
        commons.redirect_url = f"{other_server.url}/photo.png"
        with pytest.raises(UnavailableError, match=r"photo_hosts|another host"):
            open_site(commons).client.photos.get("Band 10")
        assert other_server.requests == []


def test_unusable_image_is_refused_and_others_still_load(open_site, commons):
    photos, commons.media_type = open_site(commons).client.photos, "image/svg+xml"
    assert photos.get("Band 10").photo is None
    commons.media_type, commons.image = "image/png", b"x" * 2_100_000
    with pytest.raises(UnavailableError, match="larger than 2 MB"):
        photos.get("Band 11")
    commons.image = b"x"
    assert photos.get("Band 12").photo


def test_cache_evicts_oldest_past_its_limit(open_site, commons, writable_directory):
    commons.image, photos = b"x" * 30_000, open_site(commons, photo_cache_mb=0.1).client.photos
    assert all(photos.get(f"Band {n}").photo for n in range(10, 16))
    sizes = [path.stat().st_size for path in (writable_directory / "photos").iterdir()]
    assert len(sizes) == 2 and sum(sizes) <= 100_000


def test_failing_source_is_paused_and_not_cached_as_missing(open_site, commons):
    photos, commons.fault = open_site(commons).client.photos, 429
    for name in ("Band 10", "Band 11"):
        with pytest.raises(UnavailableError, match="Wikimedia Commons: HTTP 429"):
            photos.get(name)
    assert len(commons.requests) == 1
    commons.fault = None
    assert open_site(commons).client.photos.get("Band 10").photo


def test_library_photo_is_only_for_signed_in_callers(open_site, music_server):
    site = open_site(music_server, photo_sources=["library"])

    def get_photo(name, headers):
        return site.http.get(f"/api/v1/artist/photo?artist={name}", headers=headers).json["photo"]

    assert get_photo("Band 1", site.headers)["source"] == f"your {music_server.name.title()} server"
    assert get_photo("Band 1", {}) is None and get_photo("Band 10", site.headers) is None
