"""Settings of downloads, crawlers and the HTTP client that they share."""

from typing import Annotated, Literal

from pydantic import Field

from .section import SettingsSection

ServiceName = Literal["musicbrainz", "wikidata", "wikipedia", "dbpedia", "listenbrainz", "lastfm"]
HttpUrl = Annotated[str, Field(pattern=r"^https?://[^/\s]")]
PositiveNumber = Annotated[float, Field(gt=0, le=10**6)]


class DownloadSettings(SettingsSection):
    """The locations of published data sets."""

    metabrainz_dumps_url: HttpUrl = Field(
        default="https://data.metabrainz.org/pub/musicbrainz",
        description=(
            "Where `tagaura download open` finds the ListenBrainz and MusicBrainz dumps. Any "
            "static file server with directory listings can mirror it."
        ),
    )
    wikidata_query_url: HttpUrl = Field(
        default="https://qlever.dev/api/wikidata",
        description=(
            "The SPARQL endpoint that `tagaura download open` queries for Wikidata's values. It "
            "must return a whole result without paging, as QLever does."
        ),
    )
    hetrec_url: str = Field(
        default="https://files.grouplens.org/datasets/hetrec2011/hetrec2011-lastfm-2k.zip",
        description=(
            "Where `tagaura download hetrec` fetches the archive. Its checksum is pinned."
        ),
    )


class CrawlSettings(SettingsSection):
    """The credentials, base URLs, rate limits and timeouts for outside services."""

    contact: str = Field(
        default="",
        description=(
            "Your e-mail address or URL. It goes in the User-Agent, and a crawl does "
            "not start without it."
        ),
    )
    lastfm_key: str = Field(
        default="", description="A Last.fm API key. Without one, Last.fm is not crawled."
    )
    listenbrainz_token: str = Field(
        default="", description="A ListenBrainz user token. It is optional."
    )
    crawl_services: list[ServiceName] = Field(
        default=["wikidata", "wikipedia", "listenbrainz", "lastfm"],
        description=(
            'The services to crawl. MusicBrainz is always crawled; "dbpedia" may be added.'
        ),
    )
    crawl_stale_days: float = Field(
        default=30.0,
        ge=0,
        le=10**9,
        description="Days after which a service's data on an artist is stale.",
    )
    crawl_neighbours: int = Field(
        default=15,
        ge=0,
        le=10**6,
        description=(
            "How many members, associated acts or similar artists one list adds to the next depth."
        ),
    )
    crawl_user_artists: int = Field(
        default=1000,
        ge=0,
        le=10**6,
        description="How many of a user's most played artists are read.",
    )
    crawl_friends: int = Field(
        default=50, ge=0, le=10**6, description="How many of a user's friends are read."
    )
    crawl_top_listeners: bool = Field(
        default=True,
        description=(
            "Whether to store each artist's ten top ListenBrainz listeners, at one "
            "request an artist."
        ),
    )
    crawl_bio_characters: int = Field(
        default=3000,
        ge=100,
        le=10**6,
        description="Characters of an article's prose to keep as the biography.",
    )
    crawl_reindex_seconds: float = Field(
        default=30.0,
        ge=0,
        le=10**9,
        description=(
            "Minimum seconds between the reindexes that make a running crawl's results appear."
        ),
    )
    lastfm_max_mb: float = Field(
        default=100.0,
        ge=0,
        le=10**9,
        description=(
            "Megabytes of Last.fm data to store at most. Its terms allow 100 without "
            "written consent."
        ),
    )
    musicbrainz_url: HttpUrl = Field(
        default="https://musicbrainz.org/ws/2",
        description="Base URL of the MusicBrainz web service.",
    )
    wikidata_url: HttpUrl = Field(
        default="https://www.wikidata.org/w/api.php", description="URL of Wikidata's Action API."
    )
    wikipedia_url: HttpUrl = Field(
        default="https://en.wikipedia.org/w/api.php",
        description="URL of English Wikipedia's Action API.",
    )
    dbpedia_url: HttpUrl = Field(
        default="https://dbpedia.org/sparql", description="URL of DBpedia's SPARQL endpoint."
    )
    listenbrainz_url: HttpUrl = Field(
        default="https://api.listenbrainz.org/1", description="Base URL of the ListenBrainz API."
    )
    labs_url: HttpUrl = Field(
        default="https://labs.api.listenbrainz.org",
        description="Base URL of ListenBrainz Labs, which lists similar artists.",
    )
    labs_algorithm: str = Field(
        default="session_based_days_9000_session_300_contribution_5_threshold_15_limit_50_skip_30",
        description="The Labs algorithm to ask for. It must be one that the server holds.",
    )
    lastfm_url: HttpUrl = Field(
        default="https://ws.audioscrobbler.com/2.0/", description="URL of the Last.fm API."
    )
    musicbrainz_rate: PositiveNumber = Field(
        default=0.98, description="Requests a second to MusicBrainz, which allows 1."
    )
    wikimedia_rate: PositiveNumber = Field(
        default=3.0,
        description=(
            "Requests a second to Wikipedia and Wikidata together, which allow 200 a minute."
        ),
    )
    dbpedia_rate: PositiveNumber = Field(default=2.0, description="Requests a second to DBpedia.")
    listenbrainz_rate: PositiveNumber = Field(
        default=1.0,
        description=(
            "Requests a second to ListenBrainz. Its rate-limit headers are obeyed as well."
        ),
    )
    labs_rate: PositiveNumber = Field(
        default=1.0, description="Requests a second to ListenBrainz Labs."
    )
    lastfm_rate: PositiveNumber = Field(default=2.0, description="Requests a second to Last.fm.")
    http_timeout: PositiveNumber = Field(
        default=30.0,
        description=(
            "Seconds for which another server may stay silent before a request to it fails."
        ),
    )
    http_retries: int = Field(
        default=4,
        ge=0,
        le=20,
        description="How many times a request is retried after a transient failure.",
    )
    http_backoff: PositiveNumber = Field(
        default=2.0,
        description="Seconds before the first retry. Each later one waits twice as long.",
    )
    http_max_wait: PositiveNumber = Field(
        default=300.0,
        description=(
            "A service that asks for a longer wait, in seconds, is left for the next run."
        ),
    )
    http_max_reply_mb: PositiveNumber = Field(
        default=32.0, description="The largest response to read, in megabytes, once unpacked."
    )
