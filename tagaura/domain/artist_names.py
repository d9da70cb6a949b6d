"""Normalisation of artist names, guest credits, and the lookup keys that find an artist."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from anyascii import anyascii

from tagaura.domain.external_ids import MUSICBRAINZ, ExternalId, parse_external_reference

MBID_PATTERN = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)

_NON_ASCII = re.compile(r"[^\x00-\x7f]")
_ONLY_WORDS = re.compile(r"[a-z0-9 ]*")
_AND = re.compile(r"(?<=\s)(?:\+|'?n'?)(?=\s)|'n'")
_LETTER_SIGNS = re.compile(r"(?<=[a-z])[$!](?=[a-z])|\$(?=[a-z])|(?<=[a-z])\$")
_JOINERS = re.compile(r"['`.]")
_SEPARATORS = re.compile(r"[^a-z0-9+# \x80-\U0010ffff]+")
_GUEST_CREDIT = re.compile(r"(?<!\s)\s+[(\[]?(?:feat\.?|ft\.?|featuring|f/)\s+", re.IGNORECASE)
_PLACEHOLDERS = frozenset(
    {"[unknown]", "[anonymous]", "[traditional]", "[no artist]", "[data]", "[dialogue]"}
    | {"various artists", "unknown artist", "[unknown artist]", "<unknown>"}
)


def normalise_text(text: str) -> str:
    """Return `text` in Unicode NFC, with whitespace runs collapsed to single spaces."""
    return " ".join(unicodedata.normalize("NFC", text).split())


@lru_cache(1 << 16)
def _fold_character(character: str) -> str:
    """Transliterate Latin letters and punctuation to ASCII; strip Greek and Cyrillic accents."""
    category = unicodedata.category(character)[0]
    if category in "PZC" or character == "´" or unicodedata.name(character, "").startswith("LATIN"):
        return anyascii(character).lower()
    if ord(character) < 0x500 and character not in "йї":  # Greek and Cyrillic accents
        return "" if category == "M" else unicodedata.normalize("NFD", character)[0]
    return character


def fold_case_and_accents(text: str) -> str:
    """Return `text` case-folded, without accents or typographic punctuation.

    Other scripts are preserved, because transliteration would make many distinct names collide.
    """
    if text.isascii():
        return text.lower()
    folded = unicodedata.normalize("NFKC", text.replace("´", "'")).casefold()
    return _NON_ASCII.sub(lambda match: _fold_character(match[0]), folded)


def split_words(text: str) -> list[str]:
    """Return the folded words of a name or tag. A name of punctuation alone keeps it.

    `&`, `+` and `'n'` become `and`, and `$` and `!` inside a word become `s` and `i`.
    """
    folded = fold_case_and_accents(text)
    if _ONLY_WORDS.fullmatch(folded) and " n " not in folded:
        return folded.split()
    substituted = folded
    if "$" in substituted or "!" in substituted:
        substituted = _LETTER_SIGNS.sub(lambda sign: "s" if sign[0] == "$" else "i", substituted)
    substituted = _JOINERS.sub("", _AND.sub(" and ", substituted)).replace("&", " and ")
    words = _SEPARATORS.sub(" ", substituted).split()
    return words if any(word.strip("+#") for word in words) else folded.split()


def make_name_key(name: str) -> str:
    """Return the match key of `name`: its words joined, without "The". Only a blank gives ""."""
    words = split_words(name)
    if len(words) > 1:
        if words[0] == "the":
            del words[0]
        elif words[-1] == "the" and name.rstrip()[:-3].rstrip().endswith(","):
            del words[-1]
    return "".join(words) or name.strip()


def strip_guest_credit(name: str) -> str:
    """Return `A` for `A feat. B`. Names joined by "&", "and" or "with" are unchanged."""
    return _GUEST_CREDIT.split(name, maxsplit=1)[0]


def is_placeholder(name: str) -> bool:
    """Return whether `name` denotes no particular artist, as `Various Artists` does."""
    return name.strip().lower() in _PLACEHOLDERS


def make_id_lookup_key(artist_id: str) -> str:
    return f"id:{artist_id}"


def make_mbid_lookup_key(mbid: str) -> str:
    return f"mbid:{mbid.lower()}"


def make_external_lookup_key(external_id: ExternalId) -> str:
    service, identifier = external_id
    if service == MUSICBRAINZ:
        return make_mbid_lookup_key(identifier)
    return f"external:{service}:{identifier}"


def make_name_lookup_key(name: str) -> str:
    return f"name:{make_name_key(name)}"


def make_alias_lookup_key(name: str) -> str:
    return f"alias:{make_name_key(name)}"


class ArtistRef(NamedTuple):
    """An unresolved reference to an artist. `name` may also be an id, an MBID or a URL."""

    name: str
    mbid: str = ""

    def iter_lookup_keys(self) -> Iterator[str]:
        """Yield the lookup keys to try, the most specific first."""
        if self.mbid:
            yield make_mbid_lookup_key(self.mbid)
        yield make_id_lookup_key(self.name)
        if MBID_PATTERN.fullmatch(self.name):
            yield make_mbid_lookup_key(self.name)
        if external_id := parse_external_reference(self.name):
            yield make_external_lookup_key(external_id)
            if external_id.service == "spotify":  # a record's `id` may be the URI
                yield make_id_lookup_key(f"spotify:artist:{external_id.identifier}")
            return
        yield from _make_name_and_alias_keys(self.name)
        if (main_artist := strip_guest_credit(self.name)) != self.name:
            yield from _make_name_and_alias_keys(main_artist)


def _make_name_and_alias_keys(name: str) -> tuple[str, str]:
    """Return the name and alias lookup keys, normalising `name` only once."""
    name_key = make_name_lookup_key(name)
    return name_key, name_key.replace("name:", "alias:", 1)
