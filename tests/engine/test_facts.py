"""Countries, fact tags, years, related artists and fame, through the Python interface."""

import numpy as np
import pytest

from harness.factories import build_catalogue
from tagaura.domain.artist_names import ArtistRef
from tagaura.errors import InvalidError
from tagaura.index.artist_lookup import match_artists
from tagaura.index.related_artists import find_related_rows
from tests.engine.test_default_model import get_result_names, make_links, make_records

DUB = {"dub": 30, "downtempo": 20}
RECORDS = [
    {"name": "Kumo Sound", "country": "JP", "tags": DUB | {"japanese": 9, "female vocalists": 9}},
    {"name": "Umi Line", "tags": DUB | {"japan": 9, "female vocalists": 9}},
    {"name": "Tin Lantern", "tags": DUB | {"japanese": 9}, "links": make_links(origin="Iceland")},
    {
        "name": "Pale Orchard",
        "tags": {"dub": 2},
        "bio": "Pale Orchard are a Canadian duo comprising Ida Marsh and Otto Reed. They toured "
        "with Kumo Sound and Umi Line, and have a Japanese label. They signed in 2004.",
        "links": make_links(member="Otto Reed"),
    },
    {"name": "Ida Marsh", "tags": {"dub": 1}, "first_release": 2009},
    {"name": "Otto Reed", "tags": {"dub": 1}},
    {"name": "Grey Mask", "tags": DUB | {"polka": 3}, "links": make_links(alias="Ida Marsh")},
    {"name": "Luz Norte", "country": "MX", "tags": {"bolero": 9, "spanish": 9, "french": 9}},
    {"name": "Mar Sur", "country": "ES", "tags": {"bolero": 9}},
    {"name": "Stray Vote", "tags": {"dub": 8, "zydeco": 1}},
    {"id": "minor", "name": "Namesake", "tags": {"ska": 1}, "links": make_links(genre="Ska")},
    {"id": "major", "name": "Namesake", "tags": {"dub": 60}},
]


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    return build_catalogue(tmp_path_factory.mktemp("facts"), [*make_records(), *RECORDS])


def get_cloud(client, name):
    return {tag.tag: tag.inferred for tag in client.artist(name).aura}


def test_fact_tags_are_not_taken_from_neighbours_or_passing_words(client):
    cloud = get_cloud(client, "Pale Orchard")
    assert (cloud["canadian"], cloud["downtempo"]) == (False, True)
    assert not {"japanese", "female vocalists"} & cloud.keys()
    overlap = client.compare("Kumo Sound", "Pale Orchard", reasons="all").overlap
    assert not {"japanese", "female vocalists"} & {reason.tag for reason in overlap}


def test_nationality_filters_agree_with_country(client):
    def find_names(**options):
        return set(get_result_names(client.similar("Grey Mask", limit=100, **options)))

    assert find_names(must=["japanese"]) == find_names(country=["jp"]) == {"Kumo Sound", "Umi Line"}
    assert find_names(country=["IS", "Canada", "AQ"]) == {"Tin Lantern", "Pale Orchard"}
    assert find_names() - find_names(never=["canadian"]) == {"Pale Orchard"}
    assert client.artist("Tin Lantern").country == "IS"
    with pytest.raises(InvalidError, match="Atlantis"):
        find_names(country=["Atlantis"])


def test_language_tag_stays_where_the_language_is_sung(client):
    assert {"spanish", "mexican", "french"} & {*get_cloud(client, "Luz Norte")} == {
        "spanish",
        "mexican",
    }
    ranking = client.steer(phrase="bolero, not from Spain or France", where="tags:bolero")
    assert get_result_names(ranking) == ["Luz Norte"]


def test_paper_model_keeps_contradicted_and_ignores_stated_tags(client):
    overlap = client.compare("Kumo Sound", "Tin Lantern", model="paper").overlap
    assert "japanese" in [reason.term for reason in overlap]
    assert not client.steer(tags=["canadian"], model="paper").results


def test_cloud_omits_single_vote_tag_of_much_tagged_artist(client):
    assert "zydeco" not in get_cloud(client, "Stray Vote")


@pytest.mark.parametrize("pair", [("Pale Orchard", "Kumo Sound"), ("Stray Vote", "Harbour Lights")])
def test_difference_clouds_list_only_tags_of_own_cloud(client, pair):
    comparison = client.compare(*pair, reasons="all")
    for name, terms in zip(pair, (comparison.only_a, comparison.only_b), strict=True):
        assert terms
        assert {term.term for term in terms} <= get_cloud(client, name).keys()


def test_artist_page_marks_estimated_first_year(client):
    pages = map(client.artist, ("Old Twin", "Pale Orchard", "Ida Marsh", "Otto Reed"))
    assert [(page.begin, page.begin_estimated) for page in pages] == [
        (1965, False),
        (2004, True),
        (2009, True),
        (None, False),
    ]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Pale Orchard", {"Ida Marsh", "Otto Reed"}),
        ("Ida Marsh", {"Pale Orchard", "Grey Mask"}),
        ("Harbour Lights", {"Slow Ferry"}),
        ("Kumo Sound", set()),
    ],
)
def test_related_artists_are_members_aliases_and_shared_lineups(client, name, expected):
    index = client.get_snapshot().index
    rows = find_related_rows(index, np.array(match_artists(index, [ArtistRef(name)])))
    names = {artist.name for artist in index.get_artist_summaries(rows)}
    assert {other for other in names if not other.startswith("Harbour Lights ")} == expected


def test_member_without_audience_or_releases_is_no_result(client):
    names = get_result_names(client.similar("Pale Orchard", limit=100))
    assert "Ida Marsh" in names
    assert "Otto Reed" not in names


def test_homonyms_without_listener_counts_resolve_by_votes(client):
    assert client.artist("Namesake").id == "major"


@pytest.mark.parametrize("name", ["Portishead", "Tricky", "Thom Yorke"])
def test_starter_artists_are_not_called_obscure(starter_client, name):
    assert starter_client.artist(name).popularity in ("popular", "mainstream")


def test_real_catalogue_shows_no_guessed_facts(real_data_client):
    client = real_data_client
    assert "Chairlift" not in get_result_names(client.similar("Portishead", must=["japanese"]))
    assert "Eminem" not in get_result_names(client.similar("Kanye West", never=["american"]))
    differences = client.compare("Portishead", "Massive Attack").only_b
    assert not {"palestinian", "british"} & {term.term for term in differences}
    for name, last_year in (("Justin Bieber", 2009), ("Britney Spears", 1999)):
        page = client.artist(name)
        assert page.begin_estimated
        assert page.begin <= last_year
    recent = client.similar("The Beatles", began_after=2000, limit=200)
    assert {"Fleet Foxes", "The Kooks"} <= set(get_result_names(recent))
