import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tagaura.domain import artist_names
from tagaura.domain.artist import Link
from tagaura.domain.tag_rules import TagRules
from tagaura.index.analyzers import CJK_RUN, tokenize_prose
from tagaura.index.vocabulary import split_term
from tagaura.indexer.analysis.link_terms import get_link_terms
from tagaura.indexer.analysis.name_phrases import count_name_phrases, make_phrase_key

RULES = TagRules.load()


def get_link_keys(relation, target):
    return [split_term(term)[0] for term in get_link_terms(Link(relation, target), RULES)]


@pytest.mark.parametrize(
    "name",
    [
        *["Nick Cave and the Bad Seeds", "Simon & Garfunkel", "Björk", "R.E.M.", "Dr. Dre"],
        *["Queens of the Stone Age", "AC/DC", "50 Cent", "Sum 41", "Guns N' Roses", "Кино"],
    ],
)
@pytest.mark.parametrize(
    "text", ["They toured with {}, twice.", "{} in 1999 was a friend", "It recalls {}'s debut."]
)
def test_name_phrases_any_position_contains_name(name, text):
    assert make_phrase_key(name) in count_name_phrases("and " + text.format(name))


def test_name_phrases_titles_dates_and_sentence_starts_are_skipped():
    phrases = count_name_phrases(
        'Yes, they sang "Madonna" on 3 March 1997 with the Doors in Florida.'
    )
    assert {"the doors", "florida"} <= set(phrases)
    assert not {"yes", "madonna", "march", "1997", "doors", make_phrase_key("Flo Rida")} & set(
        phrases
    )


def test_link_terms_equivalent_links_share_key():
    assert get_link_keys("origin", "Bristol, England") == get_link_keys(
        "category", "Musical groups from Bristol"
    )
    assert get_link_keys("label", "Island Records") == get_link_keys(
        "category", "Island Records artists"
    )
    assert get_link_keys("category", "Punk groups from Bristol") == [
        "from:bristol",
        "category:punkgroupsfrombristol",
    ]


@pytest.mark.parametrize(
    ("relation", "target"),
    [
        ("category", "Living people"),
        ("category", "Articles containing video clips"),
        ("category", "Year of birth missing (living people)"),
        ("category", "Kategorie:Geboren 1980"),
        ("category", "People with bipolar disorder"),
        ("member", "Bass guitar"),
        ("origin", " "),
    ],
)
def test_link_terms_noise_link_has_no_terms(relation, target):
    assert get_link_keys(relation, target) == []


TEXT_FRAGMENTS = st.sampled_from([*"an N&+'.$!_-7é’İ٣\u0301\u00a0\ud800\t\x1c", " n ", "the "])


@given(st.text() | st.lists(TEXT_FRAGMENTS).map("".join))
def test_prose_words_any_text_match_alphanumeric_regex(text):
    text = CJK_RUN.sub("", text)
    assert tokenize_prose(text) == re.findall(r"[^\W_]+", text.lower())


def test_tokenize_prose_splits_cjk_runs_into_bigrams():
    assert " ".join(tokenize_prose("後搖滾band、ロック。雨")) == "後搖 搖滾 band ロッ ック 雨"


@given(st.text("abn7 "))
def test_split_words_ascii_fast_path_matches_general_path(text):
    assert artist_names.split_words(f"x{text}x") == artist_names.split_words(f"x{text}x?")


@pytest.mark.parametrize(
    "tag", ["animated cover art", "car on cover", "DR7", "24bit", "cd-text", "label: unverified"]
)
def test_release_packaging_tag_is_dropped(tag):
    assert RULES.clean_tag(tag) is None


@pytest.mark.parametrize(
    "tag", ["gay", "so gay", "Lesbians", "sexy songs", "hooot", "rapist", "nazi", "death by cancer"]
)
def test_abusive_or_personal_tag_is_dropped(tag):
    assert RULES.clean_tag(tag) is None


@pytest.mark.parametrize(
    "tag", ["queercore", "lgbt", "hot jazz", "porno grind", "grape", "essex", "nsbm", "marvin gaye"]
)
def test_genre_that_resembles_a_personal_tag_is_kept(tag):
    assert RULES.clean_tag(tag)


@pytest.mark.parametrize("tag", ["cover band", "8-bit", "16-bit", "art rock", "palm wine"])
def test_genre_that_resembles_a_packaging_tag_is_kept(tag):
    assert RULES.clean_tag(tag)
