"""Exact look-up of the artists and tags that the spans of a phrase may denote."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tagaura.domain.artist_names import ArtistRef, split_words, strip_guest_credit
from tagaura.index.artist_lookup import find_candidate_rows
from tagaura.index.protocol import Card

from ..name_resolution import find_typed_candidates, is_well_known
from ..search import search_names
from ..snapshot import IndexSnapshot
from ..tag_dictionary import MIN_COMMON_TAG_ARTISTS, IndexedTag

#: A tag with this share of all artists is a major genre, such as electronic.
_MAJOR_GENRE_SHARE = 0.04


class Operand(NamedTuple):
    """The artist and the tag that `text` is a spelling of. Either may be missing."""

    text: str
    artist: Card | None = None
    tag: IndexedTag | None = None
    is_artist_well_known: bool = False
    is_tag_common: bool = False

    @property
    def has_exact_name(self) -> bool:
        """Whether `text` is the artist's name letter for letter, with a capital in it."""
        return bool(self.artist and self.artist.name == self.text and not self.text.islower())

    @property
    def is_accidental_name(self) -> bool:
        """Whether `text` is one lower-case word that matches an obscure artist only when folded."""
        is_word = self.text.isalpha() and self.text.islower()
        return bool(
            is_word
            and self.artist
            and not self.is_artist_well_known
            and self.text not in (self.artist.name, self.artist.id)
        )


def find_operands(
    snapshot: IndexSnapshot, simple_texts: Sequence[str], compound_texts: Sequence[str]
) -> dict[str, Operand]:
    """Return the operand of each text. `compound_texts` are those that contain a keyword.

    Look-up keys ignore punctuation and guest credits. A compound text may rely on neither, or
    "pop, rock" would be the tag "pop rock", and "A feat. B but C" the artist A.
    """
    compound_texts = [text for text in compound_texts if strip_guest_credit(text) == text]
    candidates = [
        *find_typed_candidates(snapshot, simple_texts),
        *find_candidate_rows(snapshot.index, list(map(ArtistRef, compound_texts))),
    ]
    operands = {}
    for text, rows in zip([*simple_texts, *compound_texts], candidates, strict=True):
        tag = None if "," in text or ";" in text else snapshot.tags.find_tag(text)
        operands[text] = Operand(
            text,
            snapshot.index.get_artist_summaries(np.array(rows[:1]))[0] if rows else None,
            tag,
            bool(rows) and is_well_known(snapshot, rows[0]),
            tag is not None and snapshot.tags.is_common(tag),
        )
    return operands


def is_tag_preferred(snapshot: IndexSnapshot, operand: Operand, *, is_modifier: bool) -> bool:
    """Return whether `operand` denotes its tag, and not its artist.

    An artist's name beats a tag, with three exceptions: an obscure artist yields to a tag in real
    use, a name without its capitals to a common tag, and a modifier's name to a major genre.
    """
    if not operand.tag or not operand.artist:
        return operand.tag is not None
    artist_count = snapshot.tags.count_artists(operand.tag)
    if not operand.is_artist_well_known:
        return artist_count >= MIN_COMMON_TAG_ARTISTS
    is_major_genre = (
        artist_count >= _MAJOR_GENRE_SHARE * snapshot.manifest.artists
        and operand.tag.label == operand.text.lower()
    )
    is_common = operand.is_tag_common or operand.tag.key in snapshot.tag_rules.prose_keys
    return is_common and (not operand.has_exact_name or (is_modifier and is_major_genre))


def is_partial_name(snapshot: IndexSnapshot, operand: Operand) -> bool:
    """Return whether `operand` is only an uncommon tag, and part of a well-known artist's name.

    Listeners tag artists with the short names of stars, such as "britney".
    """
    if operand.artist or operand.is_tag_common:
        return False
    return any(
        set(split_words(operand.text)) <= set(split_words(hit.matched))
        and is_well_known(snapshot, hit.row)
        for hit in search_names(snapshot, operand.text, 1)
    )
