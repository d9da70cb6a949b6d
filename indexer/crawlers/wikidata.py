"""Wikidata: an artist's article title, MBIDs, genres, labels, origin, members and influences."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import TypeVar

from msgspec import Struct

from tagaura.domain.artist import MAX_NAME_LENGTH, Link
from tagaura.http_responses import FetchError

from .checkpoints import CheckpointStore
from .request_batcher import RequestBatcher, gather_all
from .wikimedia import ActionApi

Entity = TypeVar("Entity", bound="_Entity")

SOURCE = "wikidata"

_ITEM_URL = re.compile(r"https?://(?:www\.)?wikidata\.org/(?:wiki|entity)/(Q[1-9]\d{0,11})")
RELATION_BY_PROPERTY = {
    "P136": "genre",
    "P264": "label",
    "P740": "origin",
    "P527": "member",
    "P737": "influence",
}
_MBID_PROPERTY = "P434"
MAX_VALUES_PER_PROPERTY = 25
#: Below the API's limit of 50, because statements make an item large.
_ITEMS_PER_REQUEST = 25


class WikidataItem(Struct, frozen=True, omit_defaults=True):
    id: str  # for a merged item, the id of the merge target
    title: str = ""  # of the English Wikipedia article
    mbids: list[str] = []
    statements: list[tuple[str, str]] = []  # (relation, target item id)


class _EntityValue(Struct):
    id: str = ""  # empty for other structured values, such as dates and quantities


class _DataValue(Struct):
    value: str | _EntityValue


class _Snak(Struct):
    datavalue: _DataValue | None = None


class _Claim(Struct):
    mainsnak: _Snak
    rank: str = "normal"


class _Entity(Struct):
    """An entity of `wbgetentities`. `tuple[()]` accepts `[]`, PHP's encoding of an empty map."""

    id: str
    missing: object = None  # "" or true for a deleted item
    redirects: dict[str, str] = {}
    sitelinks: dict[str, dict[str, str | list[str]]] | tuple[()] = ()

    def get_article_title(self) -> str:
        return str((self.sitelinks or {}).get("enwiki", {}).get("title", ""))


class _EntityWithClaims(_Entity):
    claims: dict[str, list[_Claim]] | tuple[()] = ()

    def get_values(self, property_id: str) -> list[str]:
        """Return a property's strings or item ids, preferred rank first, deprecated excluded."""
        claims = (self.claims or {}).get(property_id, [])
        values = (
            claim.mainsnak.datavalue.value
            for claim in sorted(claims, key=lambda claim: claim.rank != "preferred")
            if claim.rank != "deprecated" and claim.mainsnak.datavalue
        )
        texts = (value if isinstance(value, str) else value.id for value in values)
        return list(filter(None, texts))[:MAX_VALUES_PER_PROPERTY]


class _EntityWithLabels(_Entity):
    labels: dict[str, dict[str, str]] | tuple[()] = ()

    def get_name(self) -> str:
        """Return the article title, which Wikipedia's links also use, or else the label."""
        labels = self.labels or {}
        label = labels.get("en") or labels.get("mul") or {}
        return self.get_article_title() or label.get("value", "")[:MAX_NAME_LENGTH]


def parse_item_id(urls: Iterable[str]) -> str:
    """Return the id in the first Wikidata item URL, or "". The URL itself is never fetched."""
    return next((match[1] for url in urls if (match := _ITEM_URL.fullmatch(url))), "")


class WikidataClient:
    def __init__(self, batcher: RequestBatcher, checkpoints: CheckpointStore, url: str) -> None:
        self._api = ActionApi(batcher.client, url)
        #: Returns the item with an id, or None if it was deleted.
        self.fetch_item = checkpoints.cache_results(
            "wikidata.item",
            batcher.register_batch(self._request_items, batch_size=_ITEMS_PER_REQUEST),
            WikidataItem | None,
        )
        self._fetch_name = checkpoints.cache_results(
            "wikidata.name", batcher.register_batch(self._request_names, batch_size=50), str | None
        )

    async def fetch_links(self, item: WikidataItem) -> list[Link]:
        """Return the item's statements as links, omitting targets that have no English name."""
        names = await gather_all(*(self._fetch_name(target) for _, target in item.statements))
        pairs = zip(item.statements, names, strict=True)
        return [Link(relation, name) for (relation, _), name in pairs if name]

    def _request_items(self, item_ids: list[str]) -> dict[str, WikidataItem]:
        entities = self._request_entities(item_ids, "claims", dict[str, _EntityWithClaims])
        return {
            item_id: WikidataItem(
                entity.id,
                entity.get_article_title(),
                [mbid.lower() for mbid in entity.get_values(_MBID_PROPERTY)],
                [
                    (relation, target_id)
                    for property_id, relation in RELATION_BY_PROPERTY.items()
                    for target_id in entity.get_values(property_id)
                ],
            )
            for item_id, entity in entities.items()
        }

    def _request_names(self, item_ids: list[str]) -> dict[str, str]:
        entities = self._request_entities(item_ids, "labels", dict[str, _EntityWithLabels])
        return {item_id: entity.get_name() for item_id, entity in entities.items()}

    def _request_entities(
        self, item_ids: list[str], props: str, body_type: type[dict[str, Entity]]
    ) -> dict[str, Entity]:
        """Return entities by requested id, following merge redirects and omitting deleted ones."""
        entities = self._api.call_action(
            "wbgetentities",
            body_type,
            "entities",
            props=f"{props}|sitelinks",
            ids="|".join(item_ids),
            languages="en|mul",
            sitefilter="enwiki",
        )
        by_id = {entity.redirects.get("from"): entity for entity in entities.values()} | entities
        if omitted_ids := set(item_ids) - by_id.keys():
            raise FetchError(f"Wikidata: the response omits the item {min(omitted_ids)}")
        return {item_id: by_id[item_id] for item_id in item_ids if by_id[item_id].missing is None}
