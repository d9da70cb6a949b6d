"""Wikipedia: title resolution, and articles with their visible categories."""

from __future__ import annotations

import re
from typing import NamedTuple

from msgspec import Struct, field

from tagaura.domain.artist import ArtistRecord, Link
from tagaura.http_responses import FetchError

from .checkpoints import CheckpointStore
from .request_batcher import RequestBatcher, gather_all
from .wikimedia import ActionApi, PageNotFoundError
from .wikipedia_html import ParsedArticle, parse_article

SOURCE = "wikipedia"

VALID_TITLE = re.compile(r"(?!.*%[0-9A-Fa-f]{2})[^#<>\[\]|{}\x00-\x1f]{1,255}")
#: Maintenance categories that are not hidden, or that DBpedia lists without the hidden flag.
_MAINTENANCE_CATEGORY = re.compile(
    r"(?:All (?:Wikipedia|articles|pages|stub)|Articles|Pages|Wikipedia|Use|CS1|Webarchive"
    r"|Short description|Commons category) .*|.* stubs"
)


class ResolvedTitle(Struct, frozen=True):
    """An article's title after normalisation and redirects, and its Wikidata item id."""

    title: str
    item: str


class WikipediaPage(NamedTuple):
    title: str
    item_id: str
    article: ParsedArticle
    categories: list[str]


class _PageProperties(Struct, frozen=True):
    wikibase_item: str = ""
    disambiguation: object = None  # "" on a disambiguation page


class TitleMapping(Struct):
    source: str = field(name="from")
    to: str
    tofragment: str | None = None


class QueriedPage(Struct):
    title: str
    ns: int | None = None  # the namespace, which an invalid title lacks
    missing: bool = False
    pageprops: _PageProperties = _PageProperties()


class _TitleQueryResult(Struct):
    normalized: list[TitleMapping] = []
    redirects: list[TitleMapping] = []
    pages: list[QueriedPage] = []


class _PageCategory(Struct):
    category: str
    hidden: bool = False


class _ParseActionResult(Struct):
    title: str
    text: str
    properties: _PageProperties | tuple[()] = ()  # PHP encodes an empty map as `[]`
    categories: list[_PageCategory] = []


def is_maintenance_category(category: str) -> bool:
    return _MAINTENANCE_CATEGORY.fullmatch(category) is not None


class WikipediaClient:
    def __init__(
        self,
        batcher: RequestBatcher,
        checkpoints: CheckpointStore,
        url: str,
        *,
        bio_characters: int,
    ) -> None:
        self._api, self._bio_characters = ActionApi(batcher.client, url), bio_characters
        #: Returns the page with a title, or None if it is missing or a disambiguation page.
        self.fetch_page = batcher.register_single(self._request_page)
        self._fetch_resolved_title = checkpoints.cache_results(
            "wikipedia.target",
            batcher.register_batch(self._request_resolved_titles, batch_size=50),
            ResolvedTitle | None,
        )

    async def resolve_title(self, title: str) -> ResolvedTitle | None:
        """Resolve an exact title. Search is avoided, as it would match similar spellings."""
        return await self._fetch_resolved_title(title) if VALID_TITLE.fullmatch(title) else None

    async def build_artist_record(self, page: WikipediaPage) -> ArtistRecord:
        """Convert a page to a record, resolving the link targets that are redirects."""
        article, titles = page.article, sorted(page.article.redirect_titles)
        targets = await gather_all(*map(self.resolve_title, titles))
        redirects = {old: new.title for old, new in zip(titles, targets, strict=True) if new}
        links = [
            *(
                Link(link.relation, redirects.get(link.target, link.target))
                for link in article.links
            ),
            *(Link("category", category) for category in page.categories),
        ]
        return ArtistRecord(
            source=SOURCE,
            wikipedia=page.title,
            bio=article.bio,
            links=[link for link in dict.fromkeys(links) if link.target != page.title],
            begin=article.begin,
            end=article.end,
        )

    def _request_resolved_titles(self, titles: list[str]) -> dict[str, ResolvedTitle]:
        """Resolve a batch of titles, omitting those that lead to no article of their own."""
        result = self._api.call_action(
            "query",
            _TitleQueryResult,
            "query",
            titles="|".join(titles),
            prop="pageprops",
            ppprop="wikibase_item|disambiguation",
            redirects=1,
        )
        spellings = {mapping.source: mapping.to for mapping in result.normalized}
        # A redirect to a section points into an article about another subject.
        redirects = {
            mapping.source: mapping.to if mapping.tofragment is None else ""
            for mapping in result.redirects
        }
        articles = {
            page.title: ResolvedTitle(page.title, page.pageprops.wikibase_item)
            for page in result.pages
            if page.ns == 0 and not page.missing and page.pageprops.disambiguation is None
        }
        normalised = {title: spellings.get(title, title) for title in titles}
        targets = {title: redirects.get(name, name) for title, name in normalised.items()}
        return {title: articles[target] for title, target in targets.items() if target in articles}

    def _request_page(self, title: str) -> WikipediaPage | None:
        try:
            result = self._api.call_action(
                "parse",
                _ParseActionResult,
                "parse",
                page=title,
                prop="text|properties|categories",
                redirects=1,
            )
        except PageNotFoundError:
            return None
        if (properties := result.properties or _PageProperties()).disambiguation is not None:
            return None
        article = parse_article(result.text, max_characters=self._bio_characters)
        if not article.bio:
            raise FetchError(f"Wikipedia: the article {result.title!r} contains no prose")
        names = (
            entry.category.replace("_", " ") for entry in result.categories if not entry.hidden
        )
        categories = [name for name in names if not is_maintenance_category(name)]
        return WikipediaPage(result.title, properties.wikibase_item, article, categories)
