"""The requests and responses about imported histories and the names in them."""

from __future__ import annotations

from typing import Annotated

from msgspec import Struct, structs
from pydantic import Field

from tagaura.domain.artist_names import MBID_PATTERN
from tagaura.schemas.requests import ArtistName, Name, RequestModel
from tagaura.schemas.responses import Named

#: A play of ten years ago weighs 1/32 of one of today.
DEFAULT_HALF_LIFE_DAYS = 730

Mbid = Annotated[str, Field(pattern=f"^{MBID_PATTERN.pattern}$")]


class NameReviewRequest(RequestModel):
    listener: Name = Field(description="The listener's name.")
    limit: Annotated[int, Field(ge=0, le=200)] = Field(50, description="Names in each list.")
    offset: Annotated[int, Field(ge=0, le=10**9)] = Field(0, description="Names to pass over.")


class NameChoiceRequest(RequestModel):
    """Give exactly one of `artist`, `ignore` and `undo`."""

    listener: Name = Field(description="The listener's name.")
    name: Name = Field(description="A name in the history, in any case and with any accents.")
    mbid: Mbid | None = Field(None, description="Only the plays that the history gives this MBID.")
    artist: ArtistName | None = Field(None, description="The artist that `name` means.")
    ignore: bool = Field(False, description="Count the name for no artist.")
    undo: bool = Field(False, description="Take back the choice for the name.")


class ReviewedName(Struct, frozen=True):
    """A name in a history. It counts for `artists`, and may mean one of `suggestions` instead."""

    name: str
    mbid: str | None
    plays: float
    artists: list[Named]
    suggestions: list[Named]


class NameChoice(Struct, frozen=True):
    """A listener's decision. `artist` is null if `name` is ignored, or that artist is gone."""

    name: str
    mbid: str | None
    ignored: bool
    artist: Named | None


class NameReview(Struct, frozen=True):
    """How well a history's names match. Each list is a page, the most played first.

    An `unmatched` name counts for no artist. A `doubtful` one counts for the likeliest.
    """

    plays: float
    matched_plays: float
    unmatched_total: int
    unmatched: list[ReviewedName]
    doubtful_total: int
    doubtful: list[ReviewedName]
    choices: list[NameChoice]


class RowCounts(Struct, frozen=True):
    """The rows of an import. `read` is the sum of the others."""

    read: int
    kept: int
    duplicate: int
    skipped: int
    rejected: int

    def add_duplicates(self, count: int) -> RowCounts:
        """Return the counts with `count` of the kept rows moved to the duplicates."""
        count = min(count, self.kept)
        return structs.replace(self, kept=self.kept - count, duplicate=self.duplicate + count)


class PlayedArtist(Struct, frozen=True):
    """An artist of a history. `id` is null, and `weight` 0, if the catalogue lacks it."""

    id: str | None
    name: str
    mbid: str | None
    plays: float
    weight: float = 0
