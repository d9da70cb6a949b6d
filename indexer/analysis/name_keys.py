"""Hashes and flags derived from each artist's name and id, for vectorised joins on names.

They are computed during analysis and stored in the segment's record file, so a reindex runs no
per-artist Python code for unchanged artists.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum, IntFlag

import numpy as np

from tagaura.core.arrays import Array
from tagaura.domain import artist_names
from tagaura.index.analyzers import load_stop_words
from tagaura.index.vocabulary import ByteStringArray, format_term, hash_keys

from .name_phrases import make_phrase_key

#: Splits a joint credit. "A and the B" is a usual band name, so it does not match.
JOINT_CREDIT_SEPARATOR = re.compile(
    r"\s+(?:&|and|with|vs\.?|x|\+|/)\s+(?!the )|[,;]\s+", re.IGNORECASE
)


class NameKeyType(IntEnum):
    """Row indices of `NameKeys.hashes`. An `AS_*` key is the name as a term of that kind."""

    ID = 0
    ID_LOOKUP_KEY = 1
    FOLDED = 2
    MAIN_CREDIT = 3  # the name without its guest credit, folded
    PHRASE = 4  # the key in the `phrases` field
    THE_PHRASE = 5
    AS_TAG = 6
    AS_ORIGIN = 7
    AS_ASSOCIATED = 8
    AS_MEMBER = 9


class NameFlag(IntFlag):
    """Bits of `NameKeys.flags`."""

    PLACEHOLDER = 1
    GUEST_CREDIT = 2
    JOINT_CREDIT = 4
    ONE_WORD = 8
    STOP_WORD = 16


@dataclass(frozen=True)
class NameKeys:
    """The name hashes, flags and texts of a sequence of artists, as parallel arrays."""

    hashes: Array  # uint64, shape (len(NameKeyType), artists)
    flags: Array
    folded_names: ByteStringArray
    term_texts: ByteStringArray  # the term text that represents each artist in `mentions`

    @classmethod
    def from_artists(cls, artists: Sequence[tuple[str, str]]) -> NameKeys:
        """Analyse a non-empty sequence of (id, name) pairs."""
        keys, flags = zip(*(_analyse_name(*artist) for artist in artists), strict=True)
        terms = [
            format_term(artist_names.make_id_lookup_key(artist_id), name)
            for artist_id, name in artists
        ]
        return cls(
            np.array([hash_keys(texts) for texts in zip(*keys, strict=True)]),
            np.array(flags, np.uint8),
            ByteStringArray.from_texts([artist_keys[NameKeyType.FOLDED] for artist_keys in keys]),
            ByteStringArray.from_texts(terms),
        )

    @classmethod
    def read(cls, record_files: Sequence[Mapping[str, Array]], positions: Array) -> NameKeys:
        """Read the artists at `positions` in the concatenation of `record_files`."""
        folded_names, term_texts = (
            ByteStringArray.concatenate(
                [ByteStringArray.from_arrays(arrays, name) for arrays in record_files]
            ).take(positions)
            for name in ("folded", "as_terms")
        )
        hashes, flags = (
            np.concatenate([arrays[name] for arrays in record_files], -1).take(positions, -1)
            for name in ("name_hashes", "name_kinds")
        )
        return cls(hashes, flags, folded_names, term_texts)

    def to_arrays(self) -> Iterator[tuple[str, Array]]:
        """Yield the named arrays to store in a record file."""
        yield from (("name_hashes", self.hashes), ("name_kinds", self.flags))
        yield from (*self.folded_names.to_arrays("folded"), *self.term_texts.to_arrays("as_terms"))

    def has_flag(self, flag: NameFlag) -> Array:
        """Return a boolean mask, with shape (artists,), of the names that have `flag`."""
        return np.asarray(self.flags & flag.value > 0)


def _analyse_name(artist_id: str, name: str) -> tuple[tuple[str, ...], int]:
    """Return the key texts of an artist in `NameKeyType` order, and its `NameFlag` bits."""
    folded, main_credit, phrase = (
        artist_names.make_name_key(name),
        artist_names.strip_guest_credit(name),
        make_phrase_key(name),
    )
    without_article = phrase.removeprefix("the ")
    joined, flags = without_article.replace(" ", ""), NameFlag(0)
    if artist_names.is_placeholder(name):
        flags = NameFlag.PLACEHOLDER
    elif main_credit != name:
        flags = NameFlag.GUEST_CREDIT
    elif JOINT_CREDIT_SEPARATOR.search(name):
        flags = NameFlag.JOINT_CREDIT
    if " " not in without_article:
        flags |= NameFlag.ONE_WORD | (
            NameFlag.STOP_WORD if without_article in load_stop_words() else 0
        )
    return (
        *(artist_id, artist_names.make_id_lookup_key(artist_id)),
        *(folded, folded if main_credit == name else artist_names.make_name_key(main_credit)),
        *(phrase, f"the {phrase}"),
        *(joined, f"from:{joined}", f"associated:{joined}", f"member:{joined}"),
    ), flags
