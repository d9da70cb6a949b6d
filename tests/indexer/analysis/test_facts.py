"""Countries and years that one record states."""

import math

import pytest

from tagaura.domain.artist import Artist, Link
from tagaura.domain.tag_rules import TagRules
from tagaura.indexer.analysis.active_years import infer_active_years
from tagaura.indexer.analysis.nationality import list_stated_tags, resolve_country
from tagaura.scoring.types import STILL_ACTIVE

RULES = TagRules.load()


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"country": "SE", "bio": "A is a Danish singer."}, "SE"),
        ({"bio": "A is a prize-winning Danish singer."}, "DK"),
        ({"bio": "A is an African-American rapper."}, "US"),
        ({"bio": "A are a South African band."}, "ZA"),
        ({"bio": "A is a singer of Irish descent. She toured with a Danish band."}, None),
        ({"bio": "A is a Spanish-language singer."}, None),
        ({"bio": "A is a Latin American band."}, None),
        ({"bio": "A are a British-American band."}, None),
        ({"bio": "A are a British-American band.", "links": [Link("origin", "Leeds")]}, "GB"),
        ({"links": [Link("origin", "London, Ontario")]}, "CA"),
        ({"links": [Link("origin", "Athens, Georgia")]}, None),
        ({"links": [Link("category", "Welsh rock music groups")]}, "GB"),
        ({"links": [Link("category", "American people of Maltese descent")]}, None),
        ({"tags": {"rock": 9, "Sweden": 3}}, "SE"),
        ({"tags": {"rock": 3, "swedish": 1}}, None),
        ({"tags": {"swedish": 3, "finnish": 3}}, None),
        ({"tags": {"spanish": 9}}, None),
    ],
)
def test_resolve_country_uses_only_statements(keys, expected):
    assert resolve_country(Artist(1, "a", "A", **keys), RULES) == expected


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"country": "GB", "bio": "A are a Scottish band."}, ["british", "scottish"]),
        ({"gender": "Female", "bio": "A is a jazz singer."}, ["female vocalists"]),
        ({"gender": "Female", "bio": "A is a record producer."}, []),
        ({"bio": "A is a producer who works with female singers."}, []),
    ],
)
def test_list_stated_tags_follows_country_and_gender(keys, expected):
    assert list_stated_tags(Artist(1, "a", "A", **keys)) == expected


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"links": [Link("category", "1994 births")]}, (math.nan, STILL_ACTIVE)),
        ({"bio": "A (born 1 May 1994) is a singer. She signed in 2008."}, (2008, STILL_ACTIVE)),
        ({"bio": "A is a singer. Born in 1980, she began young."}, (math.nan, math.nan)),
        ({"bio": "A (1920 – 1999) was a singer. Her debut, B (1946), sold well."}, (1946, 1999)),
        ({"bio": "A are a band formed in Hull in May 2003, like 1960s pop."}, (2003, STILL_ACTIVE)),
        ({"bio": "A (born 1958) is a singer of B's 1971 song."}, (math.nan, STILL_ACTIVE)),
        ({"bio": "A (born 1947) is a fan of C, released in 1956."}, (math.nan, STILL_ACTIVE)),
        (
            {"bio": "A (born 1980) is a DJ. B formed in 1990. In 1999, A signed."},
            (1999, STILL_ACTIVE),
        ),
        ({"bio": "A are a band. They toured in 1990. They signed in 2020."}, (math.nan, math.nan)),
        ({"bio": "A (born 1945) is a singer. She performed in 2004."}, (math.nan, STILL_ACTIVE)),
        ({"bio": "A were a band formed in 1987."}, (1987, math.nan)),
        ({"first_release": 1990, "bio": "A is a DJ. She signed in 1995."}, (1990, STILL_ACTIVE)),
        ({"first_release": 1950, "end": 1750}, (math.nan, 1750)),
    ],
)
def test_infer_active_years_estimates_from_work_and_never_from_birth(keys, expected):
    assert infer_active_years(Artist(1, "a", "A", **keys)) == pytest.approx(expected, nan_ok=True)
