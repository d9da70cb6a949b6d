"""`check --services`: one request to each configured service, with advice if it fails."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from msgspec import Struct

from tagaura.backends.node_role import get_solr_urls
from tagaura.backends.solr.connection import SolrConnection
from tagaura.core.progress import Report
from tagaura.core.settings import Settings
from tagaura.errors import TagauraError
from tagaura.http_client import HttpClient
from tagaura.http_responses import HttpResponse, RefusedError, TransientError
from tagaura.music_servers.jellyfin import build_auth_headers
from tagaura.music_servers.lidarr import LidarrClient
from tagaura.music_servers.sessions import build_interactive_settings
from tagaura.music_servers.subsonic_api import SubsonicApi

from .crawlers.wikimedia import ActionApi
from .dumps.mirror import Mirror
from .dumps.wikidata import request_bindings

#: Radiohead, whom every service knows.
_PROBE_MBID = "a74b1b7f-71a5-4011-9441-d0b5e4122711"
_NO_CONTACT_NOTE = (
    "Set the contact setting to your e-mail address or URL: a crawl needs it, and Wikipedia "
    "allows 20 times as many requests with it."
)
_NO_LASTFM_NOTE = "Last.fm was not checked: it is used only with the lastfm_key setting."


class ServiceStatus(Struct, frozen=True):
    service: str
    host: str
    ok: bool
    problem: str | None = None
    advice: str | None = None


class ServiceCheckReport(Struct, frozen=True):
    ok: bool
    services: list[ServiceStatus]
    notes: list[str]


class _ServiceProbe(NamedTuple):
    name: str
    url_setting: str
    send_request: Callable[[HttpClient, str], object]  # given the setting's URL; raises on failure
    is_enabled: bool = True
    credential_settings: str = ""


def check_services(settings: Settings, report: Report) -> ServiceCheckReport:
    """Probe the configured services one at a time, without retries."""
    settings = build_interactive_settings(settings)
    probes = [probe for probe in _list_probes(settings) if probe.is_enabled]
    statuses = []
    for index, probe in enumerate(probes):
        report("Checking services", index, len(probes))
        statuses.append(_run_probe(settings, probe))
    notes = [] if settings.contact.strip() else [_NO_CONTACT_NOTE]
    if "lastfm" in settings.crawl_services and not settings.lastfm_key.strip():
        notes.append(_NO_LASTFM_NOTE)
    return ServiceCheckReport(all(status.ok for status in statuses), statuses, notes)


def _list_probes(settings: Settings) -> list[_ServiceProbe]:
    crawled = set(settings.crawl_services)
    has_lastfm = "lastfm" in crawled and bool(settings.lastfm_key.strip())
    uses_wikidata = bool(crawled & {"wikidata", "wikipedia", "dbpedia"})
    uses_commons = "commons" in settings.photo_sources
    uses_listenbrainz = "listenbrainz" in crawled
    token_setting = "listenbrainz_token" if settings.listenbrainz_token.strip() else ""
    subsonic_credentials = "subsonic_user, subsonic_password and subsonic_key"
    return [
        _ServiceProbe("MetaBrainz dumps", "metabrainz_dumps_url", _probe_dump_server),
        _ServiceProbe("Wikidata queries", "wikidata_query_url", _probe_wikidata_queries),
        _ServiceProbe("Wikipedia", "wikipedia_url", _probe_wikipedia),
        _ServiceProbe("Wikidata", "wikidata_url", _probe_mediawiki, uses_wikidata),
        _ServiceProbe("Wikimedia Commons", "commons_url", _probe_mediawiki, uses_commons),
        _ServiceProbe("MusicBrainz", "musicbrainz_url", _probe_musicbrainz),
        _ServiceProbe(
            "ListenBrainz",
            "listenbrainz_url",
            _probe_listenbrainz,
            uses_listenbrainz,
            token_setting,
        ),
        _ServiceProbe(
            "ListenBrainz Labs", "labs_url", _probe_labs, uses_listenbrainz, "labs_algorithm"
        ),
        _ServiceProbe("Last.fm", "lastfm_url", _probe_lastfm, has_lastfm, "lastfm_key"),
        _ServiceProbe("DBpedia", "dbpedia_url", _probe_dbpedia, "dbpedia" in crawled),
        _ServiceProbe(
            "Subsonic",
            "subsonic_url",
            _probe_subsonic,
            bool(settings.subsonic_url),
            subsonic_credentials,
        ),
        _ServiceProbe(
            "Jellyfin", "jellyfin_url", _probe_jellyfin, bool(settings.jellyfin_url), "jellyfin_key"
        ),
        _ServiceProbe(
            "Lidarr", "lidarr_url", _probe_lidarr, bool(settings.lidarr_url), "lidarr_key"
        ),
        _ServiceProbe("Solr", "solr_urls", _probe_solr, bool(get_solr_urls(settings))),
    ]


def _run_probe(settings: Settings, probe: _ServiceProbe) -> ServiceStatus:
    is_solr = probe.url_setting == "solr_urls"
    url = get_solr_urls(settings)[0] if is_solr else getattr(settings, probe.url_setting)
    host = urlsplit(url).hostname or ""
    secrets = (settings.lastfm_key.strip(), settings.listenbrainz_token.strip())
    try:
        with HttpClient(probe.name, settings, secrets=secrets) as client:
            probe.send_request(client, url)
    except TagauraError as error:
        if isinstance(error, TransientError):
            advice = f"Try again later; if it persists, check {probe.url_setting} and the network."
        elif isinstance(error, RefusedError) and probe.credential_settings:
            advice = f"Check {probe.credential_settings}."
        else:
            names = filter(None, (probe.url_setting, probe.credential_settings))
            advice = f"Check {' and '.join(names)}."
        problem = str(error).removeprefix(f"{probe.name}: ").rstrip(".")
        return ServiceStatus(probe.name, host, False, problem, advice)
    return ServiceStatus(probe.name, host, True)


def _probe_dump_server(client: HttpClient, url: str) -> None:
    if not Mirror(client, url).fetch_latest_stamp():
        raise RefusedError("there is no valid LATEST file")


def _probe_wikidata_queries(client: HttpClient, url: str) -> None:
    request_bindings(client, "", " LIMIT 1")


def _probe_wikipedia(client: HttpClient, url: str) -> None:
    ActionApi(client, url).call_action("query", dict[str, Any], "query", titles="Radiohead")


def _probe_mediawiki(client: HttpClient, url: str) -> None:
    # Without `maxlag`, which on Wikidata also counts a service that Tagaura does not use.
    parameters = {"action": "query", "meta": "siteinfo", "format": "json"}
    client.fetch_json(url, dict[str, Any], "query", params=parameters)


def _probe_musicbrainz(client: HttpClient, url: str) -> None:
    client.fetch_json(f"{url.rstrip('/')}/artist/{_PROBE_MBID}", str, "id", params={"fmt": "json"})


def _probe_listenbrainz(client: HttpClient, url: str) -> None:
    if not (token := client.settings.listenbrainz_token.strip()):
        parameters = {"artist_mbids": _PROBE_MBID}
        client.fetch_json(f"{url.rstrip('/')}/metadata/artist/", list[Any], params=parameters)
        return
    headers = {"Authorization": f"Token {token}"}
    if not client.fetch_json(f"{url.rstrip('/')}/validate-token", bool, "valid", headers=headers):
        raise RefusedError("the token is not valid")


def _probe_labs(client: HttpClient, url: str) -> None:
    parameters = {"artist_mbids": _PROBE_MBID, "algorithm": client.settings.labs_algorithm}
    client.fetch_json(f"{url.rstrip('/')}/similar-artists/json", list[Any], params=parameters)


def _probe_lastfm(client: HttpClient, url: str) -> None:
    def check_response(response: HttpResponse) -> None:
        if code := response.decode_json(dict[str, Any]).get("error"):  # with any status
            raise RefusedError(f"error {code} ({response.decode_json(str, 'message')})")
        response.parse_json(dict[str, Any], "artists")

    form = {"method": "chart.getTopArtists", "limit": 1, "format": "json"}
    client.fetch(url, check_response, data=form | {"api_key": client.settings.lastfm_key.strip()})


def _probe_dbpedia(client: HttpClient, url: str) -> None:
    client.fetch_json(
        url,
        dict[str, Any],
        "results",
        params={"query": "SELECT ?s WHERE { ?s ?p ?o } LIMIT 1"},
        headers={"Accept": "application/sparql-results+json"},
    )


def _probe_subsonic(client: HttpClient, url: str) -> None:
    SubsonicApi(client, client.settings, None).call_operation("ping")


def _probe_jellyfin(client: HttpClient, url: str) -> None:
    headers = build_auth_headers(client.settings.jellyfin_key)
    client.fetch_json(f"{url.rstrip('/')}/Users", list[Any], headers=headers)


def _probe_lidarr(client: HttpClient, url: str) -> None:
    with LidarrClient(client.settings) as lidarr:
        lidarr.fetch_root_directories()


def _probe_solr(client: HttpClient, url: str) -> None:
    SolrConnection(client.settings).post_form("admin/collections", {"action": "LIST"}, retry=False)
