"""An artist's active years: stated dates, or else an estimate from releases and the biography."""

from __future__ import annotations

import math
import re
from typing import NamedTuple

from tagaura.domain.artist import Artist
from tagaura.domain.artist_names import fold_case_and_accents, split_words
from tagaura.scoring.types import STILL_ACTIVE

#: The ages between which an estimated first year is plausible. A later one usually means that the
#: biography omits the start, so the year is left unknown.
MIN_WORKING_AGE, MAX_STARTING_AGE = 8, 32
#: For closeness in time, a person is as old as a group that formed this many years after the birth.
ERA_AGE = 20

_YEAR_CATEGORY = re.compile(
    r"(?:.* )?established in (?P<formed>\d{4})|(?P<founded>\d{4}) establishments.*"
    r"|(?:.* )?disestablished in (?P<ended>\d{4})|(?P<closed>\d{4}) disestablishments.*"
    r"|(?:.* )?re-?established in (?P<reformed>\d{4})"
    r"|(?P<born>\d{4}) births|(?P<died>\d{4}) deaths"
)
_YEAR = r"\b(1[0-9]\d\d|20\d\d)\b"
#: The dates of birth and death come before the biography's first verb, within this many characters.
_OPENING_LENGTH = 400
_FIRST_VERB = re.compile(r" (?:(is|are)|was|were) ")
_LIFE_DATES = re.compile(
    rf"(?:\bborn\b|\()[^–—]{{0,150}}?{_YEAR}[^–—\d]{{0,40}}[–—-]?(?:.*?{_YEAR})?"
)
_FORMATION = re.compile(
    rf"\b(?i:formed|founded|established|created|started)\b[^.]{{0,80}}?\b(?:in|on|of|around) "
    rf"(?:[\w,]+ ){{0,3}}?{_YEAR}"
)
_YEAR_NUMBER = re.compile(r"(?:1\d|20)\d\d\b")
#: What precedes a year that dates an event, as in "in May 1997" or "Dummy (1994)", and not a title.
_EVENT_PREFIX = re.compile(r"(?:\b(?:[Ii]n|[Ss]ince|[Oo]n|[Ff]rom) (?:[\w,]+ ){0,2}|\()$")
#: The maximum number of characters on each side of a year that count as its sentence.
_CONTEXT_LENGTH = 150
#: A first step in a career. The first group that matches is the last word of its subject.
_CAREER_START = re.compile(
    r"\b(\w+) (?:(?:was|were|had|first|then|later|also|originally|initially) ){0,2}"
    r"(?:(?:co-)?founded|formed|signed|joined|debuted"
    r"|(?:began|started) (?:as|in|out|performing|recording|releasing|producing)"
    r"|(?:rose|came) to (?:\w+ )?(?:fame|prominence))\b"
    r"|\b(\w+)(?:['’]s?)? (?:[\w-]+ )?"
    r"(?:debut|first (?:[\w-]+ ){0,2}(?:album|single|EP|record|release|hit|mixtape))"
    r"|(?:began|started|launched) (\w+) (?:\w+ ){0,2}career"
)
#: With the words of the artist's name, the subjects that denote the artist.
_SUBJECT_WORDS = frozenset(
    ("he", "she", "they", "his", "her", "their", "its", "band", "group", "duo", "trio", "project")
)
#: A first year is dropped if the biography dates a group's event, or a person's release such as
#: "Dummy (1994)", more than this many years before it.
_MAX_UNEXPLAINED_YEARS = 3
#: Before this age, a title with a year is more often a child's film or show than a release.
_MIN_RELEASE_AGE = 16
_BIRTH_WORD = re.compile(r"\b[Bb]orn\b[^.]{0,60}$")
#: The end of a sentence, or another year.
_CLAUSE_END = re.compile(r"(?<=[a-z\d)\"”]{2}\.) ?(?=[A-Z])|\n|\b(?:19|20)\d\d\b")
#: A year with no more text than this before it opens its clause.
_MAX_OPENER_LENGTH = 25


class StatedYears(NamedTuple):
    """The years that a record's dates or its Wikipedia categories give, or None."""

    begin: int | None
    end: int | None
    birth: int | None


def find_stated_years(artist: Artist) -> StatedYears:
    """Return the stated years. A group that re-formed after its last split has no `end`."""
    years: dict[str | None, list[int]] = {}
    for link in artist.links:
        if link.relation == "category" and (match := _YEAR_CATEGORY.fullmatch(link.target)):
            years.setdefault(match.lastgroup, []).append(int(match[match.lastindex or 0]))
    begin = min([*years.get("formed", ()), *years.get("founded", ())], default=None)
    end = max(
        [*years.get("ended", ()), *years.get("closed", ()), *years.get("died", ())], default=None
    )
    if end and end < max(years.get("reformed", [0])):
        end = None
    return StatedYears(
        begin if artist.begin is None else artist.begin,
        end if artist.end is None else artist.end,
        min(years.get("born", ()), default=None),
    )


def infer_active_years(artist: Artist) -> tuple[float, float]:
    """Return (first year, last year), with NaN for an unknown one.

    Without a stated first year, it is the earlier of `first_release` and the first year of work in
    the biography. The last year is `STILL_ACTIVE` for an artist with a first year or a year of
    birth, unless an end is stated or the biography opens in the past tense.
    """
    begin, end, birth = find_stated_years(artist)
    bio = artist.bio or ""
    verb = _FIRST_VERB.search(bio, 0, _OPENING_LENGTH)
    is_past = bool(verb and not verb[1])
    if verb and begin is None and (dates := _LIFE_DATES.search(bio, 0, verb.start())):
        birth = birth or int(dates[1])
        end = end or (int(dates[2]) if is_past and dates[2] else None)
    if begin is None:
        body = bio[verb.start() :] if verb else bio
        estimates = filter(
            None, (artist.first_release, _find_first_work_year(body, artist.name, birth))
        )
        max_year = min(end or math.inf, birth + MAX_STARTING_AGE if birth else math.inf)
        begin = min((year for year in estimates if year <= max_year), default=None)
    if end is not None:
        return math.nan if begin is None else min(begin, end), end
    is_active = not is_past and (begin is not None or birth is not None)
    return math.nan if begin is None else begin, STILL_ACTIVE if is_active else math.nan


def compute_era(artist: Artist) -> float:
    """Return the year by which scores compare artists' ages, or NaN. It is never shown or filtered.

    It is the stated first year, or else `ERA_AGE` years after a stated birth.
    """
    begin, _, birth = find_stated_years(artist)
    return begin if begin is not None else birth + ERA_AGE if birth else math.nan


def _find_first_work_year(text: str, name: str, birth: int | None) -> int | None:
    """Return a group's year of formation, or else the earliest year of a step in `_CAREER_START`.

    The step must be that of the artist `name`, since biographies also date other people's work.
    """
    if birth is None and (formation := _FORMATION.search(text, 0, _OPENING_LENGTH)):
        return int(formation[1])
    min_year, max_year = birth + MIN_WORKING_AGE if birth else 0, math.inf
    subjects = _SUBJECT_WORDS.union(split_words(name))
    for match in sorted(_YEAR_NUMBER.finditer(text), key=re.Match.group):
        (start, stop), year = match.span(), int(match[0])
        if year > max_year:
            break
        if year < min_year or not _EVENT_PREFIX.search(text, max(start - 40, 0), start):
            continue
        before = _CLAUSE_END.split(text[max(start - _CONTEXT_LENGTH, 0) : start])[-1]
        # This starts with the year's last two digits, which `_CLAUSE_END` looks behind at.
        after = _CLAUSE_END.split(text[stop - 2 : stop + _CONTEXT_LENGTH], maxsplit=1)[0]
        if _BIRTH_WORD.search(before):
            continue
        # A year dates what precedes it, unless it opens the clause, as in "In 1997, she signed".
        clause = before + after if len(before) <= _MAX_OPENER_LENGTH else before
        if any(
            fold_case_and_accents(step[step.lastindex or 0]) in subjects
            for step in _CAREER_START.finditer(clause)
        ):
            return year
        if birth is None or (before.endswith("(") and year >= birth + _MIN_RELEASE_AGE):
            max_year = min(max_year, year + _MAX_UNEXPLAINED_YEARS)
    return None
