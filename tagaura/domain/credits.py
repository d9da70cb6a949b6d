"""Artist credits and track titles, as services and file tags write them."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import NamedTuple

from tagaura.domain.artist_names import split_words, strip_guest_credit

#: A credit with more separators than this is not split, which bounds the look-ups for it.
MAX_CREDIT_SEPARATORS = 10

#: The suffixes of YouTube's automatic channels, in several languages, and of Vevo's.
_PLAYER_SUFFIX = re.compile(
    r"(?<=\S)(?: [-–] (?i:topic|tema|thema|sujet|temat|тема|トピック|주제)| ?VEVO)$"
)
#: Separators that players put between artists, and that names hardly ever contain.
_LIST_SEPARATOR = re.compile(r" ?[;•] ?| [/|·] |(?<!\d),(?=\S)|,(?=[^\s\d])")
#: Separators that names contain too, as in `Earth, Wind & Fire` and `AC/DC`.
_CONJUNCTION = re.compile(r"(,? (?:&|and|with|vs\.?|x|×|\+) |, |[/、])", re.IGNORECASE)
_TRAILING_ARTICLE = re.compile(r"(.+), ?(the)", re.IGNORECASE)
#: A version or guest note after a title: `Song - 2011 Remaster`, `Song (feat. B)`.
_TITLE_NOTE = re.compile(r" (?:[-–] |[(\[]|(?:feat|ft)\. )", re.IGNORECASE)


class Credit(NamedTuple):
    """An artist as a history names it. `name` may be a joint credit, an id or an MBID."""

    name: str
    mbid: str = ""
    spotify_id: str = ""


@lru_cache(1 << 16)
def make_word_key(name: str) -> str:
    """Return the words of `name` without case, accents or marks. `Cure, The` is `the cure`."""
    if inverted := _TRAILING_ARTICLE.fullmatch(name):
        name = f"{inverted[2]} {inverted[1]}"
    return " ".join(split_words(name.replace(".", " "))) or name


def has_same_words(name: str, other_name: str) -> bool:
    """Return whether two names differ only in case, accents and typographic marks.

    Initials may lose their dots if they stay in capitals: `REM` is `R.E.M.`, but `Mia` is not
    `M.I.A.`.
    """
    if make_word_key(name) == make_word_key(other_name):
        return True
    words = split_words(name)
    if words != split_words(other_name):
        return False
    plain_words = set(make_word_key(name).split()).intersection(make_word_key(other_name).split())
    return all(
        word.upper() in text.replace(".", "")
        for word in set(words) - plain_words
        for text in (name, other_name)
    )


def strip_player_suffix(name: str) -> str:
    """Return `A` for the channel names `A - Topic` and `AVEVO`."""
    return _PLAYER_SUFFIX.sub("", name)


@lru_cache(1 << 14)
def strip_credit_extras(name: str) -> str:
    """Return `name` without a player's suffix and without guests."""
    return strip_guest_credit(strip_player_suffix(name))


def strip_title_note(title: str) -> str:
    """Return `title` without a trailing version or guest note, on which services disagree."""
    return _TITLE_NOTE.split(title, maxsplit=1)[0]


def split_artist_list(text: str) -> list[str]:
    """Split `text` at the separators that do not occur in names, such as `;` and a bare comma."""
    return [part for part in map(str.strip, _LIST_SEPARATOR.split(text)) if part]


def split_joint_credit(name: str, is_known: Callable[[str], bool]) -> list[str]:
    """Return the names of the main artists in the credit `name`.

    A name for which `is_known` is true stays whole. A list separator splits the credit if any part
    is known, and a conjunction only if every part is.
    """
    for whole_name in (name, strip_player_suffix(name), strip_credit_extras(name)):
        if is_known(whole_name):
            return [whole_name]
    parts = split_artist_list(whole_name)
    if len(parts) + len(_CONJUNCTION.findall(whole_name)) > MAX_CREDIT_SEPARATORS + 1:
        return [whole_name]
    splits = [_split_into_known_names(part, is_known) for part in parts]
    if not any(splits):
        return [whole_name]
    return [artist for part, split in zip(parts, splits, strict=True) for artist in split or [part]]


def estimate_lookup_count(name: str) -> int:
    """Return about how many names `split_joint_credit` may have to look up for `name`."""
    separator_count = len(_CONJUNCTION.findall(name)) + len(_LIST_SEPARATOR.findall(name))
    part_count = min(separator_count, MAX_CREDIT_SEPARATORS) + 1
    return part_count * (part_count + 1) // 2


def _split_into_known_names(text: str, is_known: Callable[[str], bool]) -> list[str]:
    """Split `text` at conjunctions into the fewest known names, or return an empty list."""
    tokens = _CONJUNCTION.split(text)  # parts at even indices, and separators at odd ones
    split_by_start: dict[int, list[str]] = {len(tokens) + 1: []}
    for start in range(len(tokens) - 1, -1, -2):
        splits = [
            [name, *split_by_start[stop + 1]]
            for stop in range(len(tokens), start, -2)
            if stop + 1 in split_by_start and is_known(name := "".join(tokens[start:stop]).strip())
        ]
        if splits:
            split_by_start[start] = min(splits, key=len)
    return split_by_start.get(0, [])


def group_by_name(plays: Mapping[Credit, float]) -> dict[Credit, Credit]:
    """Map each credit in `plays` to one credit for its artist, without consulting a catalogue.

    Credits with the same MBID are one artist. A credit without one joins the most played credit
    that has its words, preferring one with an MBID. Two MBIDs are never joined.
    """
    credit_by_key: dict[str, Credit] = {}
    groups = {}
    for credit in sorted(plays, key=lambda credit: (not credit.mbid, -plays[credit], credit)):
        word_key = make_word_key(strip_credit_extras(credit.name))
        groups[credit] = credit_by_key.setdefault(credit.mbid or word_key, credit)
        credit_by_key.setdefault(word_key, groups[credit])
    return groups
