"""The check that keeps per-user files out of the public catalogue."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import lru_cache

from tagaura.errors import TagauraError
from tagaura.parsing.delimited import normalise_column_name

#: Normalised names of a column or key that identifies a person. Plurals are counts.
_USER_COLUMN = re.compile(
    r"((lastfm|listenbrainz|spotify)?(user|listener)|account|owner|person|tagger)"
    r"(name|id|key|hash|sha1)?"
)


class UserColumnError(TagauraError):
    """A user column in a public format. Unlike an `InvalidError`, it ends the whole import."""

    status = 400


@lru_cache(1 << 10)
def is_user_column(name: str) -> bool:
    """Return whether a column or JSON key called `name` identifies a person."""
    return bool(_USER_COLUMN.fullmatch(normalise_column_name(name)))


def reject_user_columns(names: Iterable[str], format_name: str) -> None:
    """Raise `UserColumnError` if one of a file's column or key `names` identifies a person."""
    for name in filter(is_user_column, names):
        raise UserColumnError(
            f"It reads as {format_name}, which would be public, but {name!r} makes it personal "
            "data. To import it as private histories, keep only the columns listener,artist,plays. "
            f"To publish it, remove {name!r}"
        )
