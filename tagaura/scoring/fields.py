"""The names of an index's fields, and the properties of those that contribute to scores."""

from __future__ import annotations

from typing import NamedTuple

from tagaura.core.settings import get_default_settings

PAPER = "paper"  # every cleaned tag, weighted as in the paper
INFERRED = "inferred"  # tags predicted from the artist's other fields and from its neighbours
#: These fields serve filters, look-ups and search, and do not contribute to similarity.
CLOUD = "cloud"  # the tags that an artist's cloud shows; the weight is the number of votes
TOPICS = "topics"  # each tag as a vector of artists, with unit L2 norm
NAMES = "names"  # lookup keys, and n-grams of names
TEXT = "text"  # every word of the biography, weighted for search
COUNTRY = "country"  # the artist's ISO 3166-1 alpha-2 code, and ANY_COUNTRY
TYPE = "type"  # MusicBrainz's artist type, in lower case
RELATED = "related"  # the rows of the artist's members, groups, aliases and side projects
#: These fields have the highest term ids, and are omitted from the forward index.
INVERTED_ONLY = (TOPICS, NAMES, TEXT, COUNTRY, TYPE, RELATED)

#: The COUNTRY term of every artist that has a country.
ANY_COUNTRY = "any"
#: The CLOUD weight of a tag that has no votes but follows from a stated fact, such as a country.
#: It is below that of any inferred tag.
STATED_TAG_WEIGHT = 2.0**-16


class ScoringField(NamedTuple):
    """How a field takes part in steering and in explanations."""

    display_name: str  # the name shown in reasons
    has_tag_terms: bool = False  # its keys are tag keys, so a steering tag applies to it
    has_listener_terms: bool = False  # its terms are listeners, which are merged into one reason
    is_derived: bool = False  # it is computed from other fields, and so adds no evidence


FIELDS = {
    PAPER: ScoringField("tags", has_tag_terms=True),
    "tags": ScoringField("tags", has_tag_terms=True),
    "genres": ScoringField("genres", has_tag_terms=True),
    "bio_tags": ScoringField("bio_tags", has_tag_terms=True),
    "bio": ScoringField("bio"),
    "links": ScoringField("links"),
    "mentions": ScoringField("mentions"),
    "ties": ScoringField("ties", is_derived=True),
    "listeners": ScoringField("listeners", has_listener_terms=True),
    "taggers": ScoringField("taggers", has_listener_terms=True),
    INFERRED: ScoringField(INFERRED, has_tag_terms=True, is_derived=True),
}

#: The labels of the terms in `ties`, from the strongest relation to the weakest.
TIES = ("named in each other's biographies", "associated acts", "one's biography names the other")
#: The label of a term in `ties` that stands for the fields that an artist without listeners lacks.
ESTIMATED_TIE = "probably the same scene"


def get_default_field_weights() -> dict[str, float]:
    """Return the packaged field weights. Indexing uses these, and never the user's overrides."""
    return dict(get_default_settings()["field_weights"])
