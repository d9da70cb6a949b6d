"""Stage 5: the lead sections of artists' articles, in batches, most listened first."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from functools import partial

from msgspec import Struct

from tagaura.catalogue.batch import Batch
from tagaura.catalogue.dump_imports import DumpImport, write_dump_import
from tagaura.core.settings import Settings
from tagaura.domain.artist import ArtistRecord
from tagaura.http_client import HttpClient
from tagaura.http_responses import FetchError
from tagaura.jobs.repository import is_locked

from ..crawlers import wikidata
from ..crawlers.checkpoints import Checkpoint, CheckpointStore
from ..crawlers.crawler import CRAWLER_LOCK_NAME
from ..crawlers.wikimedia import SLOW_REQUEST_DELAY_SECONDS, ActionApi
from ..crawlers.wikipedia import VALID_TITLE, QueriedPage, TitleMapping
from ..population import read_listener_counts
from . import repository
from .context import StageContext
from .wikitext import parse_lead

#: Separate from the crawler's source, whose longer biography and categories take precedence.
SOURCE = "wikipedia-leads"
#: The API's limit on titles in a request for page content.
TITLES_PER_REQUEST = 50

_CHECKPOINT_STEP = "wikipedia.lead"
#: Wikimedia allows 10 requests a minute to a client whose User-Agent has no contact.
_ANONYMOUS_REQUESTS_PER_SECOND = 10 / 60
_STEP = "Fetching Wikipedia's lead sections"


class _Slot(Struct):
    content: str | None = None  # absent if the revision's text is hidden


class _Revision(Struct):
    slots: dict[str, _Slot] = {}


class _RevisionPage(QueriedPage):
    revisions: tuple[_Revision, ...] = ()


class _RevisionQueryResult(Struct):
    normalized: list[TitleMapping] = []
    pages: list[_RevisionPage] = []


def get_request_rate(settings: Settings) -> float:
    """Return the requests a second that the stage sends at most."""
    if settings.contact.strip():
        return settings.wikimedia_rate
    return min(settings.wikimedia_rate, _ANONYMOUS_REQUESTS_PER_SECOND)


def import_leads(context: StageContext, after_batch: Callable[[], None]) -> str:
    """Store the lead of each article that stage 4 named, unless it has an unexpired checkpoint.

    Each batch is committed by itself, and `after_batch` is called between requests.
    """
    settings, db = context.settings, context.catalogue.db
    checkpoints = CheckpointStore(context.catalogue, stale_days=settings.crawl_stale_days)
    title_by_mbid = repository.read_article_titles(db, wikidata.SOURCE)
    stored_titles = repository.read_article_titles(db, SOURCE)
    # A lead is cleared once its MBID no longer has that article.
    outdated_mbids = [
        mbid for mbid, title in stored_titles.items() if title and title != title_by_mbid.get(mbid)
    ]
    outdated_records = (_build_record(settings, mbid, "", "") for mbid in outdated_mbids)
    checkpoints.commit([partial(_put_record, record) for record in outdated_records])

    mbids_by_title: dict[str, list[str]] = defaultdict(list)
    listener_counts = read_listener_counts(settings.data_directory)
    for mbid in sorted(title_by_mbid, key=lambda mbid: (-listener_counts.get(mbid, 0), mbid)):
        if (title := title_by_mbid[mbid]) and VALID_TITLE.fullmatch(title):
            key = _make_checkpoint_key(mbid, title, stored_titles.get(mbid) == title)
            if context.request.force or not checkpoints.has_checkpoint(_CHECKPOINT_STEP, key):
                mbids_by_title[title].append(mbid)
    titles, lead_count = list(mbids_by_title), 0
    with HttpClient(
        "Wikipedia",
        settings,
        requests_per_second=get_request_rate(settings),
        slow_request_delay=SLOW_REQUEST_DELAY_SECONDS,
        stop_event=context.stop_event,
    ) as client:
        api = ActionApi(client, settings.wikipedia_url)
        for start in range(0, len(titles), TITLES_PER_REQUEST):
            context.report_progress(_STEP, start, len(titles))
            _wait_for_crawl(context)
            wikitext_by_title = _fetch_wikitext(api, titles[start : start + TITLES_PER_REQUEST])
            writes, new_checkpoints = [], []
            for title, wikitext in wikitext_by_title.items():
                for mbid in mbids_by_title[title]:
                    record = _build_record(settings, mbid, title, wikitext)
                    key = _make_checkpoint_key(mbid, title, bool(record.bio))
                    writes.append(partial(_put_record, record))
                    new_checkpoints.append(Checkpoint(_CHECKPOINT_STEP, key, None))
                    lead_count += bool(record.bio)
            checkpoints.commit([*writes], new_checkpoints)
            after_batch()
    write_dump_import(context.catalogue, "wikipedia", DumpImport(size=len(title_by_mbid)))
    return f"{lead_count:,} lead sections from {len(titles):,} articles that were due"


def _make_checkpoint_key(mbid: str, title: str, is_stored: bool) -> tuple[str, str, bool]:
    """`is_stored` is in the key, so that a lead is due again once it has been cleared."""
    return mbid, title, is_stored


def _put_record(record: ArtistRecord, batch: Batch) -> None:
    batch.put_artist(record, by_name=False)


def _wait_for_crawl(context: StageContext) -> None:
    """Block while a crawl runs, because the robot policy allows one request at a time."""
    while is_locked(context.settings.data_directory, CRAWLER_LOCK_NAME):
        context.report_progress("Waiting for a crawl", 0, None)
        context.stop_event.wait(1)


def _fetch_wikitext(api: ActionApi, titles: list[str]) -> dict[str, str]:
    """Return each title's lead section, or "" if the title has no article of its own.

    Redirects are not followed: a sitelink that is one leads from a member or a side project to the
    article of another artist. Pages that exceed the response's size limit are requested again.
    """
    result = api.call_action(
        "query",
        _RevisionQueryResult,
        "query",
        titles="|".join(titles),
        prop="revisions|pageprops",
        ppprop="disambiguation",
        rvprop="content",
        rvslots="main",
        rvsection=0,
    )
    requested_titles = {mapping.to: mapping.source for mapping in result.normalized}
    wikitext_by_title = {}
    for page in result.pages:
        title = page.title if page.title in titles else requested_titles.get(page.title, "")
        if page.ns != 0 or page.missing or page.pageprops.disambiguation is not None:
            wikitext_by_title[title] = ""
        elif page.revisions:
            wikitext = page.revisions[0].slots.get("main", _Slot()).content or ""
            is_redirect = wikitext.lstrip().lower().startswith("#redirect")
            wikitext_by_title[title] = "" if is_redirect else wikitext
    wikitext_by_title.pop("", None)
    if not wikitext_by_title:
        raise FetchError("Wikipedia: the response has none of the requested pages")
    remaining_titles = [title for title in titles if title not in wikitext_by_title]
    return wikitext_by_title | (_fetch_wikitext(api, remaining_titles) if remaining_titles else {})


def _build_record(settings: Settings, mbid: str, title: str, wikitext: str) -> ArtistRecord:
    """Return the record of a lead section. One without prose clears the source's values."""
    lead = parse_lead(wikitext, max_characters=settings.crawl_bio_characters)
    return ArtistRecord(
        source=SOURCE,
        mbid=mbid,
        wikipedia=title if lead.bio else None,
        bio=lead.bio or None,
        links=[link for link in lead.links if link.target != title] or None,
        begin=lead.begin,
        end=lead.end,
    )
