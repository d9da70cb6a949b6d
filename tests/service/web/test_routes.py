"""Page headers and the /fields route, without a browser."""

import re

import requests

from tagaura.service.web.pages import PAGES


def test_pages_have_strict_csp_and_relative_asset_urls(site_url):
    for path in PAGES:
        page = requests.get(site_url + path)
        policy = page.headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy
        assert "unsafe" not in policy
        urls = re.findall(r'(?:src|href)="([^"#]+)"', page.text)
        assert not [url for url in urls if url.startswith("/") or "://" in url]
        module_url = next(url for url in urls if "/pages/" in url)
        assert (
            requests.get(site_url + module_url)
            .headers["Content-Type"]
            .startswith("text/javascript")
        )


def test_prefix_without_slash_redirects_to_home_page(site_url):
    assert requests.get(site_url.rstrip("/")).url == site_url


def test_fields_route_weights_reproduce_default_ranking(site_url):
    fields = {
        field["name"]: field["weight"]
        for field in requests.get(f"{site_url}api/v1/fields").json()["fields"]
    }
    body = {"artists": ["Glitter Owls"], "tags": ["indie"]}
    default_results, explicit_results = (
        requests.post(f"{site_url}api/v1/steer", json=body | overrides).json()["results"]
        for overrides in ({}, {"fields": fields})
    )
    assert default_results and default_results == explicit_results
