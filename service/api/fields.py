"""The default model's scored fields, whose weights a client can override."""

from __future__ import annotations

from msgspec import Struct

from tagaura.client import Tagaura

from ..routing import RouteTable

routes = RouteTable()


class ScoredField(Struct, frozen=True):
    """`name` is what the `fields` option takes, and `shown_as` is what reasons call it."""

    name: str
    shown_as: str
    weight: float
    holds_tags: bool
    people: bool
    artists: int
    own_text: bool


class ScoredFields(Struct, frozen=True):
    fields: list[ScoredField]


@routes.get("/api/v1/fields")
def get_fields(tagaura: Tagaura) -> ScoredFields:
    """The fields that the default model scores on, with their weights."""
    snapshot = tagaura.get_snapshot()
    return ScoredFields(
        [
            ScoredField(
                name,
                snapshot.scoring_fields[name].display_name,
                weight,
                snapshot.scoring_fields[name].has_tag_terms,
                snapshot.scoring_fields[name].has_listener_terms,
                snapshot.manifest.coverage.get(name, 0),
                name in snapshot.text_fields,
            )
            for name, weight in snapshot.default_field_weights.items()
        ]
    )
