"""Surnames, homonyms and typos in typed artist names."""

import pytest

from harness.factories import build_catalogue
from tagaura.errors import NotFoundError
from tagaura.index.analyzers import analyze_word


def make_record(name, listeners, **fields):
    return {"id": f"id:{name}", "name": name, "listeners": listeners, "tags": {"rock": 1}, **fields}


RECORDS = [
    make_record("Ludwig van Beethoven", 900),
    make_record("Camper Van Beethoven", 20),
    make_record("THE BEETHOVEN", 2),
    make_record("Wolfgang Amadeus Mozart", 900, aliases=["Mozart"]),
    make_record("Mozart", 3),
    make_record("Bob Dylan", 900),
    make_record("Dylan", 2),
    make_record("Michael Jackson", 900),
    make_record("Janet Jackson", 500),
    make_record("Pink Floyd", 900, type="Group"),
    make_record("Black Sabbath", 900, links=[{"relation": "member", "target": "Tony Iommi"}]),
    make_record("Rush", 500),
    make_record("rush", 2),
    make_record("Queen", 900),
    make_record("The Kooks", 300),
    *(make_record(f"Quentin {number}", 2) for number in range(60)),
    *(make_record(f"Mozarteum {number}", 2) for number in range(60)),
    *(make_record(f"Filler {number}", 3 + number % 9) for number in range(1_000)),
]


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    return build_catalogue(tmp_path_factory.mktemp("surnames"), RECORDS)


@pytest.mark.parametrize(
    ("text", "expected_name"),
    [
        ("Beethoven", "Ludwig van Beethoven"),
        ("The Beethoven", "THE BEETHOVEN"),
        ("mozart", "Wolfgang Amadeus Mozart"),
        ("id:Mozart", "Mozart"),
        ("Dylan", "Dylan"),
        ("rush", "Rush"),
    ],
)
def test_typed_name_resolves_to_expected_artist(client, text, expected_name):
    assert client.artist(text).name == expected_name


def test_overridden_match_is_listed_as_namesake(client):
    (seed,) = client.similar("Mozart").seeds
    assert [namesake.id for namesake in seed.namesakes] == ["id:Mozart"]


@pytest.mark.parametrize(
    ("text", "expected_name"),
    [("Jackson", "Michael Jackson"), ("Floyd", "Pink Floyd"), ("Sabbath", "Black Sabbath")],
)
def test_shared_surname_or_group_word_is_only_suggested(client, text, expected_name):
    with pytest.raises(NotFoundError) as caught:
        client.artist(text)
    assert caught.value.members["suggestions"][0] == expected_name


@pytest.mark.parametrize(
    ("text", "expected_name"),
    [("Quen", "Queen"), ("uQeen", "Queen"), ("Teh Kooks", "The Kooks"), ("Quent", "Quentin 0")],
)
def test_search_ranks_one_edit_from_star_above_rare_prefix(client, text, expected_name):
    best_match = client.search(text, limit=5).results[0]
    assert (best_match.name, best_match.approximate) == (expected_name, False)


def test_search_marks_distant_match_as_approximate(client):
    best_match = client.search("Blak Sabath").results[0]
    assert (best_match.name, best_match.approximate) == ("Black Sabbath", True)


def test_biography_search_does_not_cache_request_text(client):
    cache_info = analyze_word.cache_info()
    client.search("unrepeatable " + "x" * 900, field="bio")
    assert analyze_word.cache_info() == cache_info


@pytest.mark.parametrize(
    ("text", "expected_name"),
    [
        ("Mozart", "Wolfgang Amadeus Mozart"),
        ("Bach", "Johann Sebastian Bach"),
        ("Beethoven", "Ludwig van Beethoven"),
    ],
)
def test_composer_surname_resolves_on_starter(starter_client, text, expected_name):
    assert starter_client.similar(text).seeds[0].name == expected_name


def test_homonyms_without_listener_counts_are_ordered_by_evidence(tmp_path):
    links = [{"relation": "label", "target": "Island"}, {"relation": "origin", "target": "London"}]
    records = [
        {"id": "uk", "name": "Nirvana", "tags": {"psychedelic": 2, "pop": 1}, "links": links},
        {"id": "us", "name": "Nirvana", "tags": {"grunge": 60, "rock": 25}},
        {"id": "other", "name": "Traffic", "tags": {"psychedelic": 3}, "links": links},
    ]
    assert build_catalogue(tmp_path, records).artist("Nirvana").id == "us"
