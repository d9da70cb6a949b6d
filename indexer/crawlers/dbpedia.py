"""DBpedia: the links and categories of Wikipedia articles, from its SPARQL endpoint."""

from __future__ import annotations

import re
from urllib.parse import quote, unquote

from msgspec import Struct

from tagaura.domain.artist import MAX_NAME_LENGTH, Link
from tagaura.http_responses import FetchError, HttpResponse

from .request_batcher import RequestBatcher
from .wikipedia import is_maintenance_category

SOURCE = "dbpedia"

_RESOURCE_PREFIX = "http://dbpedia.org/resource/"
_ONTOLOGY_PREFIX = "http://dbpedia.org/ontology/"
_RELATION_BY_PREDICATE = {
    f"{_ONTOLOGY_PREFIX}genre": "genre",
    f"{_ONTOLOGY_PREFIX}recordLabel": "label",
    f"{_ONTOLOGY_PREFIX}hometown": "origin",
    f"{_ONTOLOGY_PREFIX}bandMember": "member",
    f"{_ONTOLOGY_PREFIX}formerBandMember": "member",
    f"{_ONTOLOGY_PREFIX}associatedBand": "associated",
    f"{_ONTOLOGY_PREFIX}associatedMusicalArtist": "associated",
    "http://purl.org/dc/terms/subject": "category",
}
_IRI_RESERVED_CHARACTERS = re.compile(r'["#%<>?\[\\\]^`{|}\x00-\x20]')


class _RdfTerm(Struct):
    value: str


class _TripleBinding(Struct):
    s: _RdfTerm
    p: _RdfTerm
    o: _RdfTerm


class _SparqlResults(Struct):
    bindings: list[_TripleBinding]


class DBpediaClient:
    def __init__(self, batcher: RequestBatcher, url: str) -> None:
        self._client, self._url = batcher.client, url
        #: Returns the links of the article with a title, or None if DBpedia has none.
        self.fetch_links = batcher.register_batch(self._request_links, batch_size=20)

    def _request_links(self, titles: list[str]) -> dict[str, list[Link]]:
        """Return links by article title. A batch whose result is truncated is split in two."""
        title_by_iri = {_build_resource_iri(title): title for title in titles}
        query = (
            f"SELECT ?s ?p ?o WHERE {{ VALUES ?s {{ <{'> <'.join(title_by_iri)}> }} "
            f"VALUES ?p {{ <{'> <'.join(_RELATION_BY_PREDICATE)}> }} ?s ?p ?o FILTER(isIRI(?o)) }}"
        )
        headers = {"Accept": "application/sparql-results+json"}
        triples = self._client.fetch(
            self._url, _parse_triples, params={"query": query}, headers=headers
        )
        if triples is None:
            if len(titles) == 1:
                raise FetchError("DBpedia: the result set was truncated")
            return self._request_links(titles[::2]) | self._request_links(titles[1::2])
        links: dict[str, list[Link]] = {}
        for subject, predicate, value in triples:
            if subject not in title_by_iri or predicate not in _RELATION_BY_PREDICATE:
                raise FetchError("DBpedia: the response has a triple that was not requested")
            name = unquote(value.removeprefix(_RESOURCE_PREFIX)).replace("_", " ")[:MAX_NAME_LENGTH]
            link = Link(_RELATION_BY_PREDICATE[predicate], name.removeprefix("Category:"))
            if value.startswith(_RESOURCE_PREFIX) and not (
                link.relation == "category" and is_maintenance_category(link.target)
            ):
                links.setdefault(title_by_iri[subject], []).append(link)
        return links


def _build_resource_iri(title: str) -> str:
    name = _IRI_RESERVED_CHARACTERS.sub(lambda match: quote(match[0]), title.replace(" ", "_"))
    return _RESOURCE_PREFIX + name


def _parse_triples(response: HttpResponse) -> list[tuple[str, str, str]] | None:
    """Return the sorted triples, or None if Virtuoso truncated them at its row or time limit."""
    response.raise_for_status()
    headers = response.headers
    if response.status == 206 or "X-SPARQL-MaxRows" in headers or "X-SQL-State" in headers:
        return None
    rows = response.decode_json(_SparqlResults, "results").bindings
    return sorted({(row.s.value, row.p.value, row.o.value) for row in rows})
