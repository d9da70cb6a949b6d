import unicodedata

import pytest

from tagaura.errors import NotFoundError
from tests.contract.catalogues import AWKWARD_NAMES, make_mbid


def search_names(tagaura, text, **options):
    return [entry.name for entry in tagaura.search(text, **options).results]


@pytest.mark.parametrize("name", AWKWARD_NAMES)
def test_lookup_exact_name_finds_artist(names_client, name):
    assert names_client.artist(name).name == name
    assert search_names(names_client, name)[0] == name


@pytest.mark.parametrize(
    ("spelling", "name"),
    [
        ("Notorious B.I.G., The", "The Notorious B.I.G."),
        ("notorious big", "The Notorious B.I.G."),
        ("the the", "The The"),
        ("Bjork", "Björk"),
        ("Roza", "Røza"),
        ("MOTORHEAD", "Motörhead"),
        ("sigur ros", "Sigur Rós"),
        (unicodedata.normalize("NFD", "Sigur Rós"), "Sigur Rós"),
        ("Destiny's Child", "Destiny’s Child"),
        ("Eagle-Eye Cherry", "Eagle‐Eye Cherry"),
        ("Florence and the Machine", "Florence + the Machine"),
        ("Florence & The Machine", "Florence + the Machine"),
        ("Crosby Stills Nash and Young", "Crosby, Stills, Nash & Young"),
        ("Guns and Roses", "Guns N' Roses"),
        ("acdc", "AC/DC"),
        ("kesha", "Ke$ha"),
        ("кино", "Кино"),
        ("Kino", "Кино"),
        ("  Muse ", "Muse"),
        ("the artist", "Prince"),
        ("Muse feat. Prince", "Muse"),
        (make_mbid(3).upper(), "Prince"),
        (make_mbid(4), "Prince"),
    ],
)
def test_lookup_variant_spelling_finds_artist(names_client, spelling, name):
    assert names_client.artist(spelling).name == name
    assert search_names(names_client, spelling)[0] == name


@pytest.mark.parametrize(
    ("spelling", "name"),
    [
        ("radioh", "Radiohead"),
        ("garf", "Simon & Garfunkel"),
        ("radiohaed", "Radiohead"),
        ("mues", "Muse"),
        ("portished", "Portishead"),
        ("the noto", "The Notorious B.I.G."),
        ("浜崎", "浜崎あゆみ"),
    ],
)
def test_search_prefix_or_typo_finds_artist(names_client, spelling, name):
    assert search_names(names_client, spelling)[0] == name


def test_lookup_homonyms_are_distinct_and_listed(names_client):
    (seed,) = names_client.similar("Meg").seeds
    assert (seed.mbid, [other.disambiguation for other in seed.namesakes]) == (
        make_mbid(2),
        ["Japanese singer"],
    )
    assert names_client.artist("meg").mbid == make_mbid(1)
    assert [other.mbid for other in names_client.artist(make_mbid(1)).namesakes] == [make_mbid(2)]
    assert names_client.artist("n:Muse").namesakes == []
    assert search_names(names_client, "meg")[:2] == ["MEG", "Meg"]


def test_lookup_unknown_artist_raises_with_suggestions(names_client):
    with pytest.raises(NotFoundError) as caught:
        names_client.similar("Radiohaed")
    assert caught.value.members["suggestions"][0] == "Radiohead"


def test_search_biography_requires_all_words_and_prefers_phrase(names_client):
    assert search_names(names_client, "Bristol sound", field="bio") == ["Portishead", "Onslaught"]
    assert search_names(names_client, "bristol thrash", field="bio") == ["Onslaught"]
    assert search_names(names_client, "bristol AND (zebra*", field="bio") == []


def test_aura_stop_tags_are_dropped(names_client):
    assert [tag.tag for tag in names_client.artist("Brand New").aura if not tag.inferred] == ["emo"]
    first = names_client.similar("Brand New", model="paper", reasons="all").results[0]
    assert (first.name, [reason.term for reason in first.reasons]) == ("Thursday", ["emo"])
    assert first.score == pytest.approx(1)


def test_tags_spelling_variants_are_merged(names_client):
    assert names_client.compare("Spelt One", "Spelt Two", model="paper").score == pytest.approx(1)
    cloud = names_client.artist("Spelt One", cloud="frequent").aura
    assert [(tag.tag, tag.weight) for tag in cloud[:2]] == [("hip hop", 5), ("canadian", 4)]
    assert names_client.tag("HipHop").tag == "hip hop"
    assert names_client.tag("R&B").tag == "r&b"


def test_tags_prefix_returns_completions(names_client):
    assert {entry.tag for entry in names_client.tags(limit=2).results} == {"rock", "r&b"}
    assert {entry.tag for entry in names_client.tags("ho").results} == {"hip hop", "trip hop"}
