"""The names that a record gives for an artist's own groups, aliases and side projects."""

from __future__ import annotations

import re

from tagaura.domain.artist import Artist
from tagaura.domain.artist_names import make_name_key

from .link_terms import strip_disambiguation
from .name_keys import JOINT_CREDIT_SEPARATOR
from .name_phrases import count_name_phrases, make_phrase_key

#: The term count of a name from a link, and of one from text, which needs corroboration.
LINKED_NAME_COUNT, TEXT_NAME_COUNT = 2, 1

#: Only this many leading characters of a biography are read.
_MAX_BIO_LENGTH = 2_000
_MEMBERS_CATEGORY = re.compile(r"(.+) members")
#: What follows a phrase that introduces a line-up (group 1), or else a group or an alias (group 2).
_RELATION_CLAUSE = re.compile(
    r" (?:(?:compris(?:es?|ed|ing)|consist(?:s|ed|ing)? of|composed of|made up of)\b([^.\n]{1,250})"
    r"|(?:(?:member|frontman|frontwoman|vocalist|singer|guitarist|bassist|drummer|keyboardist"
    r"|founder|leader|half|project) of|(?:fronted|led|formed|founded) by|side[- ]projects?"
    r"|alias(?:es)?|pseudonyms?|monikers?|alter ego|under the names?"
    r"|(?:also known|performing|recording) as)\b([^.\n]{1,70}))"
)
#: Names after one of these words are no longer the subject of the clause.
_CLAUSE_END = re.compile(
    r" (?:who|which|that|when|after|before|has|have|had|is|was|were|like|by|to|for|on)\b.*"
)
_MAX_PREFIX_WORDS = 4


def find_related_names(artist: Artist) -> dict[str, float]:
    """Return `LINKED_NAME_COUNT` or `TEXT_NAME_COUNT` by phrase key. `member` links are left out.

    Text is the biography's clauses about line-ups and aliases; the artist's own name (the parts of
    `A & B`, and the prefixes of `Miles Davis Quintet`); and the title of its Wikipedia article if
    that is another name, since an alias redirects to its bearer's article.
    """
    clauses = [
        _CLAUSE_END.sub("", lineup or other)
        for lineup, other in _RELATION_CLAUSE.findall(artist.bio or "", 0, _MAX_BIO_LENGTH)
    ]
    keys = list(count_name_phrases(".\n".join(clauses))) if clauses else []
    if artist.name.count(" ") > 1:
        words = make_phrase_key(artist.name).removeprefix("the ").split(" ")
        keys += [" ".join(words[:stop]) for stop in range(2, len(words))[: _MAX_PREFIX_WORDS - 1]]
        parts = JOINT_CREDIT_SEPARATOR.split(artist.name)
        keys += map(make_phrase_key, parts if len(parts) > 1 else ())
    title = strip_disambiguation(artist.wikipedia or artist.name)
    if artist.wikipedia and make_name_key(title) != make_name_key(artist.name):
        keys.append(make_phrase_key(title))
    counts: dict[str, float] = dict.fromkeys(keys, TEXT_NAME_COUNT)
    for link in artist.links:
        if link.relation in ("alias", "member of"):
            counts[make_phrase_key(strip_disambiguation(link.target))] = LINKED_NAME_COUNT
        elif link.relation == "category" and (match := _MEMBERS_CATEGORY.fullmatch(link.target)):
            counts[make_phrase_key(strip_disambiguation(match[1]))] = LINKED_NAME_COUNT
    counts.pop("", None)
    return counts
