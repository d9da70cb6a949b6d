"""The rules for the names of text fields, which are the keys of a record's `texts`."""

from __future__ import annotations

import re

from tagaura.errors import InvalidError

#: The maximum number of distinct text fields in a catalogue.
MAX_TEXT_FIELDS = 8
#: The weight of a text field that the `field_weights` setting does not name.
DEFAULT_TEXT_FIELD_WEIGHT = 0.1

#: A name is also a directory name and a field name in Whoosh's query language.
_FIELD_NAME = re.compile(r"[a-z][a-z0-9_]{0,29}")
#: The names of the built-in index fields, Whoosh directories and `where` fields.
RESERVED_FIELD_NAMES = frozenset(
    {"tags", "genres", "bio_tags", "bio", "links", "mentions", "ties", "listeners", "taggers"}
    | {"inferred", "paper", "cloud", "topics", "names", "text", "articles", "phrases", "ruled_out"}
    | {"bio_stop_words", "records", "cache", "key", "related", "stated_tags", "tag_shares"}
    | {"country", "type", "gender", "begin", "end", "active"}
)


def validate_text_field_name(name: str) -> None:
    """Raise `InvalidError` if `name` is malformed, or is the name of a built-in field."""
    if name in RESERVED_FIELD_NAMES:
        detail = f"The `texts` key {name!r} is the name of a built-in field; choose another"
        raise InvalidError(detail, field="texts")
    if not _FIELD_NAME.fullmatch(name):
        raise InvalidError(
            f"The `texts` key {name!r} must start with a letter, and have at most 30 lower-case "
            "ASCII letters, digits and underscores",
            field="texts",
        )
