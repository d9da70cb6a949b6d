"""The requests and responses that cover many artists, each of which can fail alone."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Any, Self

from msgspec import Meta, Struct
from pydantic import Field, WithJsonSchema, model_validator

from tagaura.errors import TooLargeError
from tagaura.schemas.limits import check_name_lengths
from tagaura.schemas.requests import RankingOptions, RequestModel
from tagaura.schemas.responses import Named, Problem, Ranking

MAX_BATCH_ARTISTS = 1_000
#: Applies to the number of artists times the cost of one ranking, which is counted in results.
MAX_BATCH_COST = 50_000
_DIVERSITY_COST, _FILTER_COST, _FILTER_ARTISTS_PER_RESULT = 400, 16, 200
#: An empty ranking is searched again for each filter, to find the one that empties it.
_FILTER_OPTIONS = (
    *("popularity", "percentile_min", "percentile_max", "has_mbid", "country", "where"),
    *("active_after", "active_before", "began_after"),
    *("exclude", "within", "include_related", "library", "listener"),
)

#: An entry is validated when it is run, so that an invalid one does not fail the request.
BatchArtists = Annotated[
    list[Annotated[Any, WithJsonSchema({"type": "string"})]],
    Field(max_length=MAX_BATCH_ARTISTS, description="The artists' ids, MBIDs, URLs or names."),
]


class LookupRequest(RequestModel):
    artists: BatchArtists

    def list_names(self) -> list[str]:
        return [entry for entry in self.artists if isinstance(entry, str)]

    @model_validator(mode="after")
    def _check_name_lengths(self) -> Self:
        check_name_lengths(self.list_names())
        return self


class SimilarBatchRequest(RankingOptions, LookupRequest):
    """The options apply to every artist."""

    @model_validator(mode="after")
    def _check_cost(self) -> Self:
        cost = self.offset + self.limit + _DIVERSITY_COST * bool(self.diversity)
        filter_count = len(self.model_dump(include=set(_FILTER_OPTIONS), exclude_defaults=True))
        cost += _FILTER_COST * (filter_count + len(self.must) + len(self.never))
        cost += len((self.where or "").split())
        cost += (len(self.exclude) + len(self.within or ())) // _FILTER_ARTISTS_PER_RESULT
        if len(self.artists) > (max_count := max(MAX_BATCH_COST // cost, 1)):
            detail = f"With these options a batch may have {max_count:,} `artists`; split it."
            raise TooLargeError(detail, field="artists")
        return self


if TYPE_CHECKING:
    BatchEntry = Ranking | Problem
else:
    # msgspec describes a union of structs only if they have a tag field.
    _ENTRY_SCHEMAS = [{"$ref": f"#/components/schemas/{name}"} for name in ("Ranking", "Problem")]
    BatchEntry = Annotated[Any, Meta(extra_json_schema={"oneOf": _ENTRY_SCHEMAS})]


class SimilarBatch(Struct, frozen=True):
    """For each artist in the order asked, a `similar` response or a problem document."""

    results: list[BatchEntry]


class LookupResults(Struct, frozen=True):
    """For each entry in the order asked, its artist, or null if it names none."""

    results: list[Named | None]
