"""Stage 4: article titles, links and image names, from one SPARQL query for each property.

The queries have no paging, which QLever permits. Wikidata's own query service would time out.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from urllib.parse import unquote

from msgspec import Struct, field

from tagaura.catalogue.dump_imports import DumpImport, write_dump_import
from tagaura.domain.artist import MAX_NAME_LENGTH, ArtistRecord, Link
from tagaura.http_client import HttpClient
from tagaura.http_responses import HttpResponse, TransientError

from ..crawlers.wikidata import MAX_VALUES_PER_PROPERTY, RELATION_BY_PROPERTY, SOURCE
from . import repository
from .context import StageContext
from .member_reader import check_size

_PREFIXES = """PREFIX wdt: <http://www.wikidata.org/prop/direct/>
PREFIX rdfs: <http://www.w3.org/2000/01/rdf-schema#>
PREFIX schema: <http://schema.org/>
"""
_ARTICLE_PATTERN = "?page schema:about {} ; schema:isPartOf <https://en.wikipedia.org/> ."
_LINK_PATTERN = (
    "?item wdt:{} ?target . OPTIONAL {{ {} }} "
    'OPTIONAL {{ ?target rdfs:label ?label FILTER(LANG(?label) = "en") }} '
    'OPTIONAL {{ ?target rdfs:label ?default_label FILTER(LANG(?default_label) = "mul") }}'
)
_TITLE_QUERY, _IMAGE_QUERY = "title", "image"
#: The graph pattern of each query, by the relation or record key that it supplies.
_PATTERN_BY_QUERY = {
    _TITLE_QUERY: _ARTICLE_PATTERN.format("?item"),
    _IMAGE_QUERY: "?item wdt:P18 ?page .",
    **{
        relation: _LINK_PATTERN.format(property_id, _ARTICLE_PATTERN.format("?target"))
        for property_id, relation in RELATION_BY_PROPERTY.items()
    },
}
_PAGE_URL_MARKERS = ("/wiki/Special:FilePath/", "/wiki/")
#: QLever's `send` parameter: the maximum count of rows in a response.
_MAX_ROWS = 10_000_000
_MAX_RESPONSE_MB, _TIMEOUT_SECONDS = 500, 180


class _Term(Struct, gc=False, frozen=True):
    value: str = ""


class _Binding(Struct, gc=False):
    mbid: _Term = _Term()
    page: _Term = _Term()
    label: _Term = _Term()
    default_label: _Term = _Term()

    def get_name(self) -> str:
        """Return the title in the page's URL, which Wikipedia's links also use, or else a label."""
        for marker in _PAGE_URL_MARKERS:
            if title := self.page.value.partition(marker)[2]:
                return unquote(title).replace("_", " ")
        return self.label.value or self.default_label.value


class _Results(Struct):
    bindings: list[_Binding]


class _Metadata(Struct, frozen=True):
    row_count: int | None = field(default=None, name="result-size-total")


class _SparqlResponse(Struct):
    results: _Results
    meta: _Metadata = _Metadata()


def request_bindings(client: HttpClient, pattern: str, modifier: str = "") -> list[_Binding]:
    """Return the solutions of `pattern` for each `?item` with an MBID. Retry a partial one."""

    def parse_response(response: HttpResponse) -> list[_Binding]:
        body = response.parse_json(_SparqlResponse)
        if (body.meta.row_count or 0) > len(body.results.bindings):
            raise TransientError("the result is truncated")
        return body.results.bindings

    variables = " ".join(
        f"?{name}" for name in _Binding.__struct_fields__ if name == "mbid" or f"?{name}" in pattern
    )
    query = f"{_PREFIXES}SELECT {variables} WHERE {{ ?item wdt:P434 ?mbid . {pattern} }}{modifier}"
    return client.fetch(
        client.settings.wikidata_query_url,
        parse_response,
        params={"query": query, "send": _MAX_ROWS},
        headers={"Accept": "application/sparql-results+json"},
    )


def import_wikidata(context: StageContext) -> str:
    """Replace the Wikidata values of the artists with an MBID, once every query has succeeded."""
    if not (mbids := repository.read_mbids(context.catalogue.db)):
        return "no artist has an MBID, so nothing was requested"
    names_by_query: dict[str, dict[str, list[str]]] = {}
    row_counts = {}
    for query_name, bindings in _run_queries(context):
        import_name = f"wikidata.{query_name}"
        previous_count = context.read_previous_size(import_name)
        if previous_count or query_name == _TITLE_QUERY:
            check_size(f"the {query_name} query's result", len(bindings), previous_count, "rows")
        row_counts[import_name] = len(bindings)
        names_by_mbid = names_by_query[query_name] = defaultdict(list)
        for binding in bindings:
            mbid, name = binding.mbid.value.lower(), binding.get_name()
            if mbid in mbids and 0 < len(name) <= MAX_NAME_LENGTH:
                names_by_mbid[mbid].append(name)
    found_mbids = set[str]().union(*names_by_query.values())
    updated_mbids = repository.list_updated_mbids(context.catalogue.db, SOURCE, found_mbids)
    records = (_build_record(mbid, names_by_query) for mbid in updated_mbids)
    batch = context.store_records("Storing Wikidata's values", records, len(updated_mbids))
    changed_count = len(batch.changed_artists)
    row_counts["wikidata"] = len(found_mbids)
    for import_name, row_count in row_counts.items():
        write_dump_import(context.catalogue, import_name, DumpImport(size=row_count))
    return f"values for {len(found_mbids):,} artists, {changed_count:,} of them changed"


def _run_queries(context: StageContext) -> Iterator[tuple[str, list[_Binding]]]:
    settings = context.settings.with_values(
        http_max_reply_mb=max(context.settings.http_max_reply_mb, _MAX_RESPONSE_MB),
        http_timeout=max(context.settings.http_timeout, _TIMEOUT_SECONDS),
    )
    with HttpClient("Wikidata queries", settings, stop_event=context.stop_event) as client:
        for index, (query_name, pattern) in enumerate(_PATTERN_BY_QUERY.items()):
            context.report_progress("Querying Wikidata", index, len(_PATTERN_BY_QUERY))
            yield query_name, request_bindings(client, pattern)


def _build_record(mbid: str, names_by_query: dict[str, dict[str, list[str]]]) -> ArtistRecord:
    """Build one artist's record. An MBID that several articles claim gets no article or image."""
    names = {query: sorted(set(values.get(mbid, ()))) for query, values in names_by_query.items()}
    titles, images = names.pop(_TITLE_QUERY), names.pop(_IMAGE_QUERY)
    links = [
        Link(relation, target)
        for relation, targets in names.items()
        for target in targets[:MAX_VALUES_PER_PROPERTY]
    ]
    return ArtistRecord(
        source=SOURCE,
        mbid=mbid,
        wikipedia=titles[0] if len(titles) == 1 else None,
        image=images[0] if images and len(titles) <= 1 else None,
        links=links or None,
    )
