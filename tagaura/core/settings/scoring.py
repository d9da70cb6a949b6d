"""Settings that change scores."""

from typing import Annotated, Literal

from pydantic import Field

from .section import SettingsSection

SourceName = Literal["links", "friends", "experts", "aura", "listeners"]
Weight = Annotated[float, Field(ge=0, le=1e6)]


class ModelSettings(SettingsSection):
    """The parameters of the default similarity model."""

    era_rate: float = Field(
        default=0.009,
        ge=0,
        le=10,
        description=(
            "A result's score falls by this share for each year between its start and the seed's."
        ),
    )
    fame_rate: float = Field(
        default=0.02,
        ge=0,
        le=10,
        description="It falls as the ratio between their listener counts, to this power.",
    )
    field_weights: dict[str, Weight] = Field(
        default={
            "tags": 0.11,
            "genres": 0.06,
            "bio_tags": 0.04,
            "bio": 0.02,
            "links": 0.11,
            "mentions": 0.14,
            "ties": 0.11,
            "listeners": 0.28,
            "taggers": 0.01,
            "inferred": 0.21,
        },
        description=(
            "How much each field counts in the default model. `tagaura fit` fits these "
            "three settings."
        ),
    )


class HybridSettings(SettingsSection):
    """The parameters of the hybrid recommender."""

    source_weights: dict[SourceName, Weight] = Field(
        default={"listeners": 1.0, "friends": 0.1, "aura": 0.06, "links": 0.05, "experts": 0.02},
        description=(
            "Each source's default weight for a broad profile, before it is adjusted "
            "for the data at hand."
        ),
    )
