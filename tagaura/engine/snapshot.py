"""One index generation with the settings, tag rules and caches that its queries need."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from tagaura.core.arrays import Array, make_read_only
from tagaura.core.caching import BatchCache
from tagaura.core.settings import Settings
from tagaura.domain.tag_rules import TagRules
from tagaura.domain.text_fields import DEFAULT_TEXT_FIELD_WEIGHT
from tagaura.index.manifest import STARTER_NOTICE
from tagaura.index.protocol import Index
from tagaura.index.text_fields import get_text_fields
from tagaura.scoring.fields import FIELDS, ScoringField
from tagaura.scoring.types import BANDS, ArtistAttribute

from .tag_dictionary import TagDictionary

if TYPE_CHECKING:
    from .explanation_text import TermDescription
    from .tag_dictionary import IndexedTag
    from .tag_profiles import TagProfile

TermVector = tuple[Array, Array]  # ascending term ids, and their weights
TagVectorKey = tuple[str, bytes, bool]  # tag key, field weights, whether the model is `paper`

_MAX_CACHED_DESCRIPTIONS = 100_000
_MAX_CACHED_TAG_VECTORS = 10_000
_MAX_CACHED_TAG_PROFILES = 2_000
_MAX_CACHED_CATEGORIES = 20_000
#: The well-known artists are this share of the catalogue, or this many if that is more.
_WELL_KNOWN_SHARE, _MIN_WELL_KNOWN_COUNT = 0.1, 1_000
_FAME_SAMPLE_SIZE = 500


class IndexSnapshot:
    """A request uses one snapshot from start to end, so no response mixes two generations.

    No cache refers back to the snapshot, so reference counting frees a replaced generation.
    """

    def __init__(self, index: Index, settings: Settings) -> None:
        self.index, self.manifest = index, index.manifest
        self.model_settings = settings
        self.field_names = list(self.manifest.fields)
        #: The exclusive upper bound of each field's term ids.
        self.field_stops = make_read_only(
            np.array([stop for _, stop in self.manifest.fields.values()])
        )
        self.text_fields = get_text_fields(self.manifest)
        #: The built-in scoring fields and the catalogue's text fields, and their default weights.
        self.scoring_fields = FIELDS | {name: ScoringField(name) for name in self.text_fields}
        self.default_field_weights = settings.field_weights | {
            name: settings.field_weights.get(name, DEFAULT_TEXT_FIELD_WEIGHT)
            for name in self.text_fields
        }
        self.field_display_names = [
            FIELDS[name].display_name if name in FIELDS else name for name in self.field_names
        ]
        #: The start of `field_stops`, up to the last scoring field.
        self.scoring_field_stops = self.field_stops[
            : 1 + max(map(self.field_names.index, self.scoring_fields))
        ]
        #: Included in every response.
        self.notes = [STARTER_NOTICE] if self.manifest.starter else []
        self.description_cache: BatchCache[int, TermDescription] = BatchCache(
            _MAX_CACHED_DESCRIPTIONS
        )
        self.tag_vector_cache = BatchCache[TagVectorKey, TermVector](_MAX_CACHED_TAG_VECTORS)
        self.tag_profile_cache: BatchCache[IndexedTag, TagProfile] = BatchCache(
            _MAX_CACHED_TAG_PROFILES
        )
        #: The default weight of each of `field_names`, by model.
        self.field_weight_cache: dict[str, Array] = {}
        self.category_phrase_cache = BatchCache[int, tuple[str, ...]](_MAX_CACHED_CATEGORIES)

    @cached_property
    def tag_rules(self) -> TagRules:
        return TagRules(self.manifest.tag_lists)

    @cached_property
    def tags(self) -> TagDictionary:
        return TagDictionary(self.index, self.tag_rules)

    @cached_property
    def min_well_known_fame(self) -> float:
        """The lowest `FAME` of a well-known artist, estimated from evenly spaced rows."""
        artist_count = self.manifest.artists
        if artist_count <= _MIN_WELL_KNOWN_COUNT:
            return -np.inf
        rows = np.linspace(0, artist_count - 1, _FAME_SAMPLE_SIZE).astype(np.int64)
        fame = np.nan_to_num(self.index.get_attributes(rows)[ArtistAttribute.FAME])
        share = max(_WELL_KNOWN_SHARE, _MIN_WELL_KNOWN_COUNT / artist_count)
        return float(np.quantile(fame, 1 - share))

    def get_field_indices(self, terms: Array) -> Array:
        """Return the index in `field_names` of each term's field."""
        return self.field_stops.searchsorted(terms, side="right")

    def slice_field(self, field: str, terms: Array, weights: Array) -> TermVector:
        """Return the entries of a term vector that belong to `field`."""
        start, stop = terms.searchsorted(self.manifest.fields.get(field, (0, 0)))
        return terms[start:stop], weights[start:stop]


#: Return the popularity band for a value of `ArtistAttribute.BAND`, or None for NaN.
get_band_name: Callable[[float], str | None] = {
    float(number): name for number, name in enumerate(BANDS)
}.get
