"""The Wikidata and Wikipedia stages, and the parsing of wikitext."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.factories import store_artists
from tagaura.domain.artist import Link
from tagaura.domain.attribution import build_attributions
from tagaura.indexer.dumps.wikipedia import get_request_rate
from tagaura.indexer.dumps.wikitext import parse_lead
from tagaura.indexer.population import read_population

LEAD = """{{Short description|Invented band}}
{{Infobox musical artist
| name = Slow Harbour <!-- [[Commented out]] -->
| origin = [[Duluth, Minnesota|Duluth]], U.S.
| genre = {{flatlist|
* [[slowcore]]<ref name="a">{{cite web|work=[[Some Magazine]]|date=1901}}</ref>
* [[Dream_pop#History|dream pop]]{{efn|Says [[A Critic]]}}
}}
| years_active = {{hlist|1993&ndash;99|{{start date|2004}}–2022}}<ref>1850</ref>
| module = {{Infobox person|embed=yes|past_members=[[Ann Example]]<br />Bo}}
}}
[[File:Stage.jpg|thumb|On stage in [[Oslo]]]]
'''Slow Harbour''' ({{IPA|en|sloʊ}}; {{lang|no|Sakte havn}}; {{x}})
was an [[indie rock]] band{{sfn|X}}
from [[Duluth, Minnesota|Duluth]].<ref>{{cite book|title={{nowrap|Nested}}}} <i>unclosed</ref>

''Tides''{{'s}} sleeve ({{small caps|x}}) credits R&amp;B [https://example.org singers].
[[Category:Invented bands]]"""


@pytest.fixture
def titled_harness(harness):
    """A catalogue in which every artist has an article."""
    harness.download("listenbrainz", "musicbrainz")
    artists = harness.read_state()[0]
    harness.wikimedia.rows_by_property["title"] = [(a.mbid, f"{a.name} (band)") for a in artists]
    harness.wikimedia.wikitext_by_title = {f"{a.name} (band)": LEAD for a in artists}
    return harness


def test_parse_lead_gives_prose_links_and_years():
    lead = parse_lead(LEAD, max_characters=3000)
    assert lead.bio == (
        "Slow Harbour (Sakte havn) was an indie rock band from Duluth.\n\n"
        "Tides's sleeve credits R&B singers."
    )
    assert [(link.relation, link.target) for link in lead.links] == [
        ("origin", "Duluth, Minnesota"),
        ("genre", "Slowcore"),
        ("genre", "Dream pop"),
        ("member", "Ann Example"),
        ("prose", "Indie rock"),
    ]
    assert (lead.begin, lead.end) == (1993, 2022)


def test_parse_lead_replaces_a_reference_to_a_surrogate():
    assert parse_lead("A&#xD800;B &eacute;", max_characters=100).bio == "A\ufffdB é"


def test_parse_lead_skips_unbounded_markup_but_not_a_long_lead():
    assert parse_lead(LEAD + "<ref " * 100_000, max_characters=100) == ("", [], None, None)
    assert parse_lead(LEAD * 15, max_characters=100).bio.startswith("Slow Harbour")


@given(st.integers(0, len(LEAD)), st.integers(0, len(LEAD)))
def test_parse_lead_accepts_unbalanced_markup(start, end):
    assert len(parse_lead(LEAD[:start] + LEAD[end:], max_characters=100).bio) <= 100


def test_wikidata_stores_titles_links_and_images_of_known_artists(harness):
    first, second, unknown = harness.artists[:3]
    store_artists(harness.data_path, [{"name": a.name, "mbid": a.mbid} for a in (first, second)])
    harness.wikimedia.rows_by_property = {
        "title": [(first.mbid, "AC/DC & Sigur Rós?"), (unknown.mbid, "Other")]
        + [(second.mbid, title) for title in ("A Person", "Their Band")],
        "P18": [(first.mbid, "On stage (2020).JPG")],
        "P136": [(first.mbid, "Hard rock"), (first.mbid, "pub rock")],
        "P737": [(second.mbid, "Chuck Berry")],
    }
    harness.download("wikidata")
    first, second = harness.read_state()[0]
    assert (first.wikipedia, first.image) == ("AC/DC & Sigur Rós?", "On stage (2020).JPG")
    assert first.links == [Link("genre", "Hard rock"), Link("genre", "pub rock")]
    assert (second.wikipedia, second.links) == (None, [Link("influence", "Chuck Berry")])


@pytest.mark.parametrize("fault", ["truncated", "shrunken", "last query fails"])
def test_faulty_wikidata_result_changes_nothing(titled_harness, fault):
    harness, server = titled_harness, titled_harness.wikimedia
    harness.download("wikidata")
    state = harness.read_state()
    del server.rows_by_property["title"][10 if fault == "shrunken" else -1 :]
    server.omitted_row_count = int(fault == "truncated")
    if fault == "last query fails":
        server.get_error_status = lambda parameters: "P737" in parameters["query"] and 503
    assert harness.download("wikidata")["wikidata"].problem
    assert harness.read_state() == state


def test_leads_come_most_listened_first_and_resume_after_an_outage(titled_harness):
    harness, server = titled_harness, titled_harness.wikimedia
    server.get_error_status = lambda parameters: len(server.requested_titles) == 1 and 503
    assert "HTTP 503" in harness.download("wikidata", "wikipedia")["wikipedia"].problem
    population = read_population(harness.settings.data_directory)
    counts = dict(zip(population.get_mbids(), population.listener_counts, strict=True))
    artists = harness.read_state()[0]
    stored_counts = [counts[artist.mbid] for artist in artists if artist.bio]
    assert len(stored_counts) == 50
    assert min(stored_counts) >= max(counts.get(a.mbid, 0) for a in artists if not a.bio)
    server.get_error_status = lambda parameters: None
    harness.download("wikipedia")
    harness.download("wikipedia")
    assert sum(map(len, server.requested_titles)) == len(artists)
    artist = harness.get_artist(artists[0].id)
    assert artist.bio.startswith("Slow Harbour")
    assert [credit.name for credit in build_attributions(artist)].count("Wikipedia") == 1
    assert all("operator@example.org" in agent for agent in server.user_agents)


def test_redirects_and_missing_pages_give_no_lead_and_continued_pages_do(titled_harness):
    harness, server = titled_harness, titled_harness.wikimedia
    redirect_title, missing_title = list(server.wikitext_by_title)[:2]
    server.wikitext_by_title[redirect_title] = "#REDIRECT [[Their Band]]"
    del server.wikitext_by_title[missing_title]
    server.max_revision_count = 30
    harness.download("wikidata", "wikipedia")
    titles = {artist.wikipedia for artist in harness.read_state()[0] if not artist.bio}
    assert titles == {redirect_title, missing_title}


def test_refresh_clears_the_lead_of_an_unlinked_article_and_keeps_a_crawled_one(titled_harness):
    harness = titled_harness
    rows = harness.wikimedia.rows_by_property["title"]
    del rows[5:]
    store_artists(harness.data_path, [{"mbid": rows[0][0], "bio": "Full.", "source": "wikipedia"}])
    harness.download("wikidata", "wikipedia")
    unlinked_mbid, _ = rows.pop()
    harness.download("wikidata", "wikipedia")
    artist = harness.get_artist(unlinked_mbid)
    assert (artist.bio, artist.wikipedia) == (None, None)
    assert harness.get_artist(rows[0][0]).bio == "Full."


def test_request_rate_without_contact_is_ten_a_minute(harness):
    assert get_request_rate(harness.settings.with_values(contact="")) * 60 == pytest.approx(10)
