"""Finding an artist's article, and storing its data from Wikidata, Wikipedia and DBpedia."""

from __future__ import annotations

from typing import NamedTuple

from msgspec import UNSET

from tagaura.domain.artist import Artist, ArtistRecord
from tagaura.domain.artist_names import fold_case_and_accents, make_name_key

from . import dbpedia, wikidata, wikipedia
from .checkpoints import Checkpoint, CheckpointStore
from .disambiguation import MIN_AGREEMENT, compute_tag_agreement
from .entity_resolution import get_artist_mbids
from .request_batcher import gather_all
from .services import CrawlServices
from .wikidata import WikidataClient, WikidataItem
from .wikipedia import WikipediaClient, WikipediaPage
from .wikipedia_html import strip_title_qualifier

_TITLE_QUALIFIERS = ("", " (band)", " (musician)", " (singer)", " (rapper)", " (group)", " (DJ)")
_ARTICLE_STEP = "wikipedia.article"
_DELETED_ARTICLE_RECORD = ArtistRecord(
    source=wikipedia.SOURCE, wikipedia=None, bio=None, links=None, begin=None, end=None
)


class _ArticleResult(NamedTuple):
    title: str = ""
    related_names: tuple[str, ...] = ()  # the names of members and associated acts


async def crawl_biography(
    services: CrawlServices, checkpoints: CheckpointStore, artist: Artist, item_id: str
) -> tuple[str, ...]:
    """Store the links and article of the Wikidata item `item_id`, or of one found by name.

    Return the names of the members and associated acts that the article links to.
    """
    wikidata_client, wikipedia_client = services.wikidata, services.wikipedia
    if wikidata_client is None:
        return ()
    item = await wikidata_client.fetch_item(item_id) if item_id else None
    if item and _has_conflicting_mbid(item, artist):
        item = None
    candidates = (
        await _find_items_by_name(wikidata_client, wikipedia_client, artist)
        if wikipedia_client and not item
        else []
    )
    item = item or next(
        (candidate for candidate in candidates if get_artist_mbids(artist) & set(candidate.mbids)),
        None,
    )

    async def store_statements() -> None:
        if item and "wikidata" in services.enabled_names:
            record = ArtistRecord(
                source=wikidata.SOURCE, links=await wikidata_client.fetch_links(item)
            )
            await checkpoints.save(checkpoints.build_artist_update(artist, record))

    async def store_article() -> _ArticleResult:
        result = _ArticleResult(item.title if item else "")
        if wikipedia_client:
            result = await _crawl_article(wikipedia_client, checkpoints, artist, item, candidates)
        if result.title and services.dbpedia:
            await _crawl_dbpedia_links(services.dbpedia, checkpoints, artist, result.title)
        return result

    result, _ = await gather_all(store_article(), store_statements())
    return result.related_names if result else ()


def _has_conflicting_mbid(item: WikidataItem, artist: Artist) -> bool:
    """Return whether `item` has MBIDs and none of them is the artist's."""
    return bool(item.mbids and artist.mbid and get_artist_mbids(artist).isdisjoint(item.mbids))


async def _find_items_by_name(
    wikidata_client: WikidataClient, wikipedia_client: WikipediaClient, artist: Artist
) -> list[WikidataItem]:
    """Return the items of the articles titled with the artist's name and any qualifier."""
    titles = [artist.name + qualifier for qualifier in _TITLE_QUALIFIERS]
    targets = await gather_all(
        *map(wikipedia_client.resolve_title, [*titles, *filter(None, [artist.wikipedia])])
    )
    items = await gather_all(
        *map(
            wikidata_client.fetch_item,
            sorted({target.item for target in targets if target and target.item}),
        )
    )
    return [
        item for item in items if item and item.title and not _has_conflicting_mbid(item, artist)
    ]


async def _crawl_article(
    wikipedia_client: WikipediaClient,
    checkpoints: CheckpointStore,
    artist: Artist,
    item: WikidataItem | None,
    candidates: list[WikidataItem],
) -> _ArticleResult:
    """Store the article of `item`, or else of the one matching candidate, unless checkpointed."""
    checkpoint_key = (
        (item.id, item.title) if item else tuple(sorted(candidate.id for candidate in candidates))
    )
    if isinstance(
        cached_result := checkpoints.get_checkpoint(
            _ARTICLE_STEP, checkpoint_key, _ArticleResult, artist_key=artist.key
        ),
        _ArticleResult,
    ):
        return cached_result
    page = await (
        _fetch_item_page(wikipedia_client, item)
        if item
        else _find_page_by_genres(wikipedia_client, artist, candidates)
    )
    result, writes = _ArticleResult(), []
    if page:
        record = await wikipedia_client.build_artist_record(page)
        related_links = (
            link for link in page.article.links if link.relation in ("member", "associated")
        )
        result = _ArticleResult(
            page.title, tuple(strip_title_qualifier(link.target) for link in related_links)
        )
        writes.append(checkpoints.build_artist_update(artist, record))
    elif item and wikipedia.SOURCE in artist.sources:  # the article was deleted
        writes.append(checkpoints.build_artist_update(artist, _DELETED_ARTICLE_RECORD))
    await checkpoints.save(
        *writes, checkpoint=Checkpoint(_ARTICLE_STEP, checkpoint_key, result, artist.key)
    )
    return result


async def _fetch_item_page(
    wikipedia_client: WikipediaClient, item: WikidataItem
) -> WikipediaPage | None:
    """Return the item's article, or None if its sitelink redirects to another item's article."""
    page = await wikipedia_client.fetch_page(item.title) if item.title else None
    return page if page and (page.item_id == item.id or page.title == item.title) else None


async def _find_page_by_genres(
    wikipedia_client: WikipediaClient, artist: Artist, candidates: list[WikidataItem]
) -> WikipediaPage | None:
    """Return the only musician's article of this name whose genres agree with the artist's tags."""
    same_name_items = [
        candidate
        for candidate in candidates
        if artist.tags
        and make_name_key(strip_title_qualifier(candidate.title)) == make_name_key(artist.name)
        if candidate.mbids or any(relation == "genre" for relation, _ in candidate.statements)
    ]
    matching_pages = [
        page
        for page in await gather_all(
            *(_fetch_item_page(wikipedia_client, candidate) for candidate in same_name_items)
        )
        if page and page.article.is_musician
        if compute_tag_agreement(artist.tags, _extract_genres(page)) >= MIN_AGREEMENT
    ]
    return matching_pages[0] if len(matching_pages) == 1 else None


def _extract_genres(page: WikipediaPage) -> list[str]:
    """Return the article's infobox genres, normalised for comparison with tags."""
    links = (link for link in page.article.links if link.relation == "genre")
    return [
        fold_case_and_accents(strip_title_qualifier(link.target)).removesuffix(" music")
        for link in links
    ]


async def _crawl_dbpedia_links(
    dbpedia_client: dbpedia.DBpediaClient, checkpoints: CheckpointStore, artist: Artist, title: str
) -> None:
    """Store DBpedia's links for the article `title`, unless they are checkpointed."""
    if not checkpoints.has_checkpoint("dbpedia.links", title, artist.key):
        record = ArtistRecord(
            source=dbpedia.SOURCE, links=await dbpedia_client.fetch_links(title) or UNSET
        )
        checkpoint = Checkpoint("dbpedia.links", title, None, artist.key)
        await checkpoints.save(
            checkpoints.build_artist_update(artist, record), checkpoint=checkpoint
        )
