"""The request models of queries, shared by Python, the command line, HTTP and OpenAPI."""

from __future__ import annotations

from collections.abc import Mapping
from enum import Enum, auto
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from tagaura.domain.artist import MAX_NAME_LENGTH
from tagaura.errors import InvalidError
from tagaura.schemas.limits import check_name_lengths

MAX_LIMIT = 1_000
MAX_OFFSET = 10_000_000
MAX_SEEDS = 20_000
MAX_TAGS = 1_000
#: Applies to `exclude` and `within` together.
MAX_FILTER_ARTISTS = 100_000
MAX_WEIGHT = 1e6
MAX_WHERE_LENGTH = 2_000
#: Listing validation errors takes about a kilobyte each.
_MAX_INSPECTED_ERRORS = 50_000

Name = Annotated[str, Field(min_length=1, max_length=MAX_NAME_LENGTH)]
Weight = Annotated[float, Field(ge=-MAX_WEIGHT, le=MAX_WEIGHT, allow_inf_nan=False)]
Limit = Annotated[int, Field(ge=1, le=MAX_LIMIT, description="How many results to return.")]
Offset = Annotated[int, Field(ge=0, le=MAX_OFFSET, description="How many results to skip.")]
Percentile = Annotated[float, Field(ge=0, le=100)]
Year = Annotated[int, Field(ge=-3000, le=3000)]
Band = Literal["popular", "mainstream", "hipster", "rarities"]
Phrase = Annotated[Name, Field(description="Such as `like Radiohead but more jazz, not Muse`.")]
ArtistName = Annotated[Name, Field(description="An artist's id, MBID, URL or name.")]
Where = Annotated[
    Annotated[str, Field(max_length=MAX_WHERE_LENGTH)] | None,
    Field(description="A filter such as `tags:shoegaze AND country:JP AND NOT bio:disbanded`."),
]


def _wrap_string_in_list(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _parse_field_weights(value: Any) -> Any:
    """Parse the string form `tags:1,bio:0.5`. A missing weight is 1; other types pass through."""
    if not isinstance(value, str):
        return value
    parts = (item.partition(":") for item in value.split(",") if item.strip())
    return {name.strip(): weight.strip() if colon else 1 for name, colon, weight in parts}


Tags = Annotated[
    list[Name], Field(max_length=MAX_TAGS, fail_fast=True), BeforeValidator(_wrap_string_in_list)
]
Countries = Annotated[
    list[Annotated[str, Field(min_length=1, max_length=60)]],
    Field(max_length=250, fail_fast=True),
    BeforeValidator(_wrap_string_in_list),
]
Artists = Annotated[
    list[Name],
    Field(max_length=MAX_FILTER_ARTISTS, fail_fast=True),
    BeforeValidator(_wrap_string_in_list),
]
FieldWeights = Annotated[
    dict[Name, Weight],
    Field(min_length=1, max_length=50),
    BeforeValidator(_parse_field_weights, json_schema_input_type=str | dict[str, Weight]),
]


class FieldAccess(Enum):
    """`Annotated` metadata for a field that selects private data when it is set.

    The HTTP service decides authorisation and caching from it. A subclass that redeclares the
    field must repeat the annotation.
    """

    TOKEN = auto()  # the request needs the token
    SECRET = auto()  # the field's value is itself the credential


PrivateName = Annotated[Name | None, FieldAccess.TOKEN]


class RequestModel(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    def list_names(self) -> list[str]:
        """Return the artist and tag names in list fields. Subclasses extend the list."""
        return []


RequestT = TypeVar("RequestT", bound=RequestModel)


def parse_request(kind: type[RequestT], values: Mapping[str, Any] | bytes) -> RequestT:
    """Validate options or JSON against the model `kind`. The error names the invalid field."""
    try:
        if isinstance(values, bytes):
            return kind.model_validate_json(values)
        return kind.model_validate(values)
    except ValidationError as error:
        raise convert_validation_error(error) from None


def convert_validation_error(error: ValidationError) -> InvalidError:
    """Report the first unknown field, or else the first invalid one, by its dotted path."""
    if error.error_count() > _MAX_INSPECTED_ERRORS:
        return InvalidError(
            f"Bad body: it has {error.error_count():,} invalid fields.", field="body"
        )
    details = error.errors(include_url=False)
    first = next((item for item in details if item["type"] == "extra_forbidden"), details[0])
    field = ".".join(part for part in map(str, first["loc"]) if "constrained-" not in part)
    if first["loc"] and isinstance(first["loc"][0], int):  # the body is an array
        field = f"[{first['loc'][0]}]{field.removeprefix(str(first['loc'][0]))}"
    field = field.partition(".literal[")[0][:100] or "body"
    cause = "there is no such option" if first["type"] == "extra_forbidden" else first["msg"]
    return InvalidError(f"Bad `{field}`: {cause}.", field=field)


class WeightedArtist(RequestModel):
    artist: ArtistName
    weight: Weight = Field(1, description="Negative means less of this.")


class WeightedTag(RequestModel):
    tag: Name
    weight: Weight = Field(1, description="1 asks for artists that have the tag; negative is less.")


def _make_bare_name_validator(key: str) -> BeforeValidator:
    """Return a validator that expands a bare string to `{key: string}`."""
    return BeforeValidator(lambda value: {key: value} if isinstance(value, str) else value)


WeightedArtists = Annotated[
    list[Annotated[WeightedArtist, _make_bare_name_validator("artist")]],
    Field(max_length=MAX_SEEDS, fail_fast=True),
    BeforeValidator(_wrap_string_in_list),
]
WeightedTags = Annotated[
    list[Annotated[WeightedTag, _make_bare_name_validator("tag")]],
    Field(max_length=MAX_TAGS),
    BeforeValidator(_wrap_string_in_list),
]


class ScoringOptions(RequestModel):
    """The options that decide a score and its explanation."""

    model: Literal["default", "paper"] = Field(
        "default", description="`paper` is the plain cosine on tags."
    )
    fields: FieldWeights | None = Field(
        None, description="The fields to score on, with weights: `tags:1,bio:0.5`."
    )
    max_terms: Annotated[int, Field(ge=1, le=1_000_000)] | None = Field(
        None, description="Use only the seeds' heaviest terms."
    )
    reasons: Annotated[int, Field(ge=0, le=MAX_LIMIT)] | Literal["all"] = Field(
        5, description="How many reasons to list for each result, or `all`."
    )

    @model_validator(mode="after")
    def _check_name_lengths(self) -> Self:
        check_name_lengths(self.list_names())
        return self


class RankingOptions(ScoringOptions):
    """The options of every ranking."""

    limit: Limit = 15
    offset: Offset = 0
    popularity: Band | None = Field(None, description="Only artists in this popularity band.")
    percentile_min: Percentile | None = Field(
        None, description="Only artists at or above this percentile of listeners."
    )
    percentile_max: Percentile | None = Field(
        None, description="Only artists at or below this percentile of listeners."
    )
    active_after: Year | None = Field(None, description="Only artists active in or after a year.")
    active_before: Year | None = Field(None, description="Only artists active in or before a year.")
    began_after: Year | None = Field(None, description="Only artists who began in or after a year.")
    must: Tags = Field(default_factory=list, description="Tags that every result has.")
    never: Tags = Field(default_factory=list, description="Tags that no result has.")
    where: Where = None
    exclude: Artists = Field(default_factory=list, description="Artists to leave out.")
    within: Artists | None = Field(None, description="Artists to choose among.")
    include_related: bool | None = Field(
        None,
        description=(
            "The seeds' own members, aliases and side projects: `false` leaves them out, and "
            "`true` ranks them like any artist. By default the top ten has at most two."
        ),
    )
    country: Countries = Field(
        default_factory=list, description="ISO 3166-1 alpha-2 codes; results are from one of them."
    )
    has_mbid: bool = Field(False, description="Only artists that have an MBID.")
    library: Annotated[Literal["owned", "unowned"] | None, FieldAccess.TOKEN] = Field(
        None, description="Only artists in your music library, or only others. Needs the token."
    )
    listener: PrivateName = Field(
        None, description="A stored listener, whose blocklist applies. Needs the token."
    )
    diversity: Annotated[float, Field(ge=0, le=1)] = Field(
        0, description="How much score to trade for range; 0 is none."
    )

    @model_validator(mode="after")
    def _check_filter_size(self) -> Self:
        if len(self.exclude) + len(self.within or ()) > MAX_FILTER_ARTISTS:
            detail = f"`exclude` and `within` together may name {MAX_FILTER_ARTISTS:,} artists."
            raise InvalidError(detail, field="within")
        return self

    def list_names(self) -> list[str]:
        return [*super().list_names(), *self.must, *self.never, *self.exclude, *(self.within or ())]


class SimilarRequest(RankingOptions):
    artist: ArtistName

    def get_seeds(self) -> tuple[list[WeightedArtist], list[WeightedTag]]:
        return [WeightedArtist(artist=self.artist)], []


class Steering(RequestModel):
    """A steering cloud."""

    artists: WeightedArtists = Field(default_factory=list, description="Artists to be like.")
    tags: WeightedTags = Field(default_factory=list, description="Tags to have more or less of.")

    def get_seeds(self) -> tuple[list[WeightedArtist], list[WeightedTag]]:
        return self.artists, self.tags

    def list_names(self) -> list[str]:
        return [*(seed.artist for seed in self.artists), *(seed.tag for seed in self.tags)]


class SteerRequest(RankingOptions, Steering):
    phrase: Phrase | None = None


class WhyNotRequest(SteerRequest):
    target: Name = Field(description="The artist that you expected in the list.")


class CompareRequest(ScoringOptions, Steering):
    """Give `a`, or a steering cloud as `artists` and `tags`."""

    a: ArtistName | None = None
    b: ArtistName
    reasons: Annotated[int, Field(ge=0, le=MAX_LIMIT)] | Literal["all"] = Field(
        20, description="How many terms to list in each cloud, or `all`."
    )

    def get_seeds(self) -> tuple[list[WeightedArtist], list[WeightedTag]]:
        first = [WeightedArtist(artist=self.a)] if self.a else []
        return [*first, *self.artists], self.tags


class SearchRequest(RequestModel):
    q: Name = Field(description="The beginning of a name, a misspelt name, or words to find.")
    field: Literal["name", "bio"] = Field("name", description="`bio` searches the biographies.")
    limit: Limit = 15


class ArtistRequest(RequestModel):
    artist: ArtistName
    cloud: Literal["distinctive", "frequent"] = Field(
        "distinctive", description="Size tags by term weight, or by votes."
    )


class ArtistListRequest(RequestModel):
    where: Where = None
    limit: Limit = 15
    offset: Offset = 0
    popularity: Band | None = Field(None, description="Only artists in this popularity band.")


class TagRequest(RequestModel):
    tag: Name = Field(description="A tag, in any spelling.")
    limit: Limit = 15
    offset: Offset = 0
    popularity: Band | None = Field(None, description="Only artists in this popularity band.")


class TagListRequest(RequestModel):
    q: Annotated[str, Field(max_length=MAX_NAME_LENGTH)] = Field(
        "", description="Complete this text."
    )
    limit: Limit = 50
    offset: Offset = 0
