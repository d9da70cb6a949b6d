import pytest
from prometheus_client.parser import text_string_to_metric_families

import tagaura
from harness.factories import AUTH_HEADERS, build_catalogue
from tagaura.domain.artist_names import ArtistRef
from tagaura.music_library.repository import store_library
from tests.service.conftest import create_http_client

SIMILAR = "/api/v1/similar?artist=Band 1"
SITE = "https://music.example.org"


def test_etag_is_valid_until_the_next_generation(writable_directory):
    http_client = create_http_client(writable_directory)
    etag = http_client.get(SIMILAR).headers["ETag"]
    assert (
        create_http_client(writable_directory).get(SIMILAR).headers["ETag"] == etag
    )  # another worker
    for if_none_match in (etag, f"W/{etag}", f'"other", {etag}'):
        unchanged = http_client.get(SIMILAR, headers={"If-None-Match": if_none_match})
        assert (unchanged.status_code, unchanged.data, unchanged.headers["ETag"]) == (
            304,
            b"",
            etag,
        )
    assert http_client.get(f"{SIMILAR}&limit=2", headers={"If-None-Match": etag}).status_code == 200
    build_catalogue(writable_directory, [{"name": "Newcomer", "tags": {"shoegaze": 5}}])
    changed = http_client.get(SIMILAR, headers={"If-None-Match": etag})
    assert changed.status_code == 200
    assert changed.headers["ETag"] != etag


def test_private_responses_have_no_etag_and_are_not_stored(writable_directory):
    http_client, client = create_http_client(writable_directory), tagaura.open(writable_directory)
    client.listeners.record("ann", [{"artist": "Band 1"}])
    client.clouds.save("calm", {"tags": ["jazz"]})
    store_library(client.catalogue, "lidarr", [ArtistRef("Band 2")])
    for url in (
        f"{SIMILAR}&listener=ann",
        f"{SIMILAR}&%6Cibrary=owned",
        "/lidarr?cloud=calm",
        "/api/v1/listener?listener=ann",
        "/api/v1/status",
    ):
        response = http_client.get(url, headers=AUTH_HEADERS)
        assert (response.status_code, response.headers.get("ETag")) == (200, None)
        assert response.cache_control.no_store
    assert "ETag" not in http_client.get("/api/v1/similar?artist=nobody").headers


def test_cors_allows_only_configured_origins(http_client, small_directory):
    preflight_headers = {
        "Origin": SITE,
        "Access-Control-Request-Method": "POST",
        "Access-Control-Request-Headers": "Authorization",
    }
    assert not http_client.get(SIMILAR, headers=preflight_headers).access_control_allow_origin
    assert not http_client.options(
        "/api/v1/steer", headers=preflight_headers
    ).access_control_allow_origin

    http_client = create_http_client(small_directory, cors_origins=f"{SITE}/")
    preflight = http_client.options("/api/v1/steer", headers=preflight_headers)
    assert (preflight.status_code, preflight.access_control_allow_origin) == (200, SITE)
    assert "Authorization" in preflight.access_control_allow_headers
    assert (
        http_client.get("/api/v1/status", headers=preflight_headers).access_control_allow_origin
        == SITE
    )
    etag = http_client.get(SIMILAR).headers["ETag"]
    unchanged = http_client.get(SIMILAR, headers={"Origin": SITE, "If-None-Match": etag})
    assert (unchanged.status_code, unchanged.access_control_allow_origin) == (304, SITE)
    assert unchanged.headers.getlist("Vary") == ["Origin"]
    other = http_client.get(SIMILAR, headers={"Origin": f"{SITE}.example.net"})
    assert (other.access_control_allow_origin, other.headers["Vary"]) == (None, "Origin")
    assert (
        create_http_client(small_directory, cors_origins="*")
        .get(SIMILAR)
        .access_control_allow_origin
        == "*"
    )


@pytest.mark.parametrize("prefix", ["/music/rec", "music/rec/"])
def test_path_prefix_kept_or_stripped_is_routed(small_directory, prefix):
    http_client = create_http_client(small_directory, path_prefix=prefix)
    for start in ("/music/rec", ""):
        assert "ETag" in http_client.get(start + SIMILAR).headers
        assert http_client.get(f"{start}/openapi.json").json["servers"] == [{"url": "/music/rec"}]
        assert http_client.get(f"{start}/2.0").location == "http://localhost/music/rec/2.0/"
    assert http_client.get("/music/recs/healthz").status_code == 404


@pytest.mark.parametrize(
    ("peer", "prefix", "root"),
    [
        ("10.1.2.3", "/rec/", f"{SITE}/rec"),
        ("::ffff:10.1.2.3", "/rec", f"{SITE}/rec"),
        ("10.1.2.3", "//example.net", SITE),
        ("10.2.0.1", "/rec", "http://localhost"),
    ],
)
def test_forwarded_headers_apply_only_from_a_trusted_proxy(small_directory, peer, prefix, root):
    forwarded = {"Proto": "https", "Host": "music.example.org", "Prefix": prefix}
    response = create_http_client(small_directory, trusted_proxies="10.1.0.0/16").get(
        "/2.0",
        headers={f"X-Forwarded-{name}": value for name, value in forwarded.items()},
        environ_base={"REMOTE_ADDR": peer},
    )
    assert response.location == f"{root}/2.0/"


def test_metrics_unknown_paths_and_methods_add_no_series(small_directory):
    http_client = create_http_client(small_directory)
    tag = http_client.get(SIMILAR).headers["ETag"]
    http_client.get(SIMILAR, headers={"If-None-Match": tag})
    for number in range(3):
        http_client.get(f"/api/v1/similar?artist=Unknown {number}")
        http_client.open(f"/api/unknown-{number}", method=f"ODD{number}")
    families = text_string_to_metric_families(http_client.get("/metrics").text)
    samples = [sample for family in families for sample in family.samples]
    counts = {tuple(s.labels.values()): s.value for s in samples if s.name.endswith("_total")}
    assert counts == {
        ("GET", "/api/v1/similar", "200"): 1,
        ("GET", "/api/v1/similar", "304"): 1,
        ("GET", "/api/v1/similar", "404"): 3,
        ("other", "other", "404"): 3,
    }
    gauges = {sample.name: sample.value for sample in samples if not sample.labels}
    assert (gauges["tagaura_artists"], gauges["tagaura_artists_with_mbid"]) == (63, 43)
