import json
import re

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.fakes.data import HTML_FORMATS, FakeArtist, render_article, render_link
from tagaura.domain.artist import ArtistRecord, Link, to_record
from tagaura.indexer.crawlers.wikipedia import is_maintenance_category
from tagaura.indexer.crawlers.wikipedia_html import parse_article


def parse_html(html, limit=3000):
    return parse_article(html, max_characters=limit)


def render_infobox(label, cell):
    return f'<table class="infobox"><tr><th>{label}</th><td>{cell}</td></tr></table>'


@pytest.mark.parametrize("html_format", HTML_FORMATS)
def test_parse_article_each_html_format_gives_same_result(html_format):
    artist = FakeArtist(
        "AC/DC", {"hard rock": 1}, members=[FakeArtist("Bon Scott")], html_format=html_format
    )
    artist.spinoffs = [FakeArtist("Sigur Rós & Co?")]
    article = parse_html(render_article(artist))
    assert article.bio == "AC/DC play hard rock.\n\nThey formed in Leeds."
    assert article.links == [
        Link("origin", "Leeds"),
        Link("genre", "Hard rock"),
        Link("label", "Slow Recs"),
        Link("associated", "Sigur Rós & Co?"),
        Link("member", "Bon Scott"),
    ]
    assert article.redirect_titles == {"Slow Recs"}
    assert (article.is_musician, article.begin, article.end) == (True, 1989, None)


def test_parse_article_prose_links_include_only_lead_articles():
    ignored_links = (
        render_link("Help:IPA", "legacy"),
        render_link("Mercury", "legacy", "mw-disambig"),
        '<a href="https://example.org/wiki/Outside">x</a><a href="#cite_note-1">y</a>',
    )
    html = f"<p>{render_link('Rock: A Story', 'legacy')}{''.join(ignored_links)}</p><h2>More</h2>"
    assert parse_html(f"{html}<p>{render_link('Later', 'legacy')}</p>").links == [
        Link("prose", "Rock: A Story")
    ]


@pytest.mark.parametrize(
    ("text", "expected_years"),
    [
        ("1960–1970", (1960, 1970)),
        ("1990–1995<br>2004–2009", (1990, 2009)),
        ("<ul><li>1990–1995</li><li>2004–</li></ul>", (1990, None)),
        ("1987–94", (1987, 1994)),
        ("1998–02", (1998, 2002)),
        ("1980s–present", (1980, None)),
        ("unknown", (None, None)),
    ],
)
def test_parse_article_years_active_gives_begin_and_end(text, expected_years):
    assert parse_html(render_infobox("Years active", text))[-2:] == expected_years


def test_parse_article_thousands_of_footnotes_are_removed():
    html = "<p>" + 'la<sup class="reference">[1]</sup><br>' * 5000
    assert parse_html(html, 10**6).bio == " ".join(["la"] * 5000)


def test_parse_article_long_prose_is_truncated_at_sentence():
    assert (
        parse_html("<p>" + "They toured a lot. " * 50, 100).bio
        == ("They toured a lot. " * 5).strip()
    )


@pytest.mark.parametrize(
    ("category", "expected"),
    [
        ("All articles with unsourced statements", True),
        ("Articles with hCards", True),
        ("Use dmy dates from May 2020", True),
        ("American rock band stubs", True),
        ("All-female bands", False),
        ("All Saints (group) members", False),
        ("Musical groups established in 1990", False),
    ],
)
def test_is_maintenance_category_matches_only_maintenance_names(category, expected):
    assert is_maintenance_category(category) == expected


@pytest.mark.parametrize(
    "name",
    [
        "legacy-2024.infobox-article",
        "legacy-2024.mobile-mw-heading",
        "legacy-2024.short-article",
        "parsoid-2018.full-article",
    ],
)
def test_parse_article_stored_pages_give_prose_without_markup(shared_data, name):
    article = parse_html((shared_data / f"replies/wikipedia/html/{name}.html").read_text("utf-8"))
    assert len(article.bio) > 100 and article.links and not article.is_musician
    assert not re.search(
        r"\[(\d+|edit)\]|mw-parser|[{<]|For other uses|redirects here", article.bio
    )


def test_parse_article_album_infobox_is_not_musician(shared_data):
    response_path = shared_data / "replies/wikipedia/api-v2/parse.album-blue-train.json"
    article = parse_html(json.loads(response_path.read_bytes())["parse"]["text"])
    assert Link("genre", "Hard bop") in article.links
    assert not article.is_musician


MARKUP_FRAGMENTS = [
    *("<p>", "</p>", "<h2>", "<table class='infobox'>", "<tr><th>Genres</th><td>", "</table>"),
    *("<tr><th>Years active</th><td>", "1999–", "<a href='./", "'>", "%00", "%ff", "_", "<li>"),
    *("<sup class='reference'>", "<br>", "<!--", "&#0;", "&#xD800;", "<div id='mw-content-text'>"),
]


@given(st.lists(st.sampled_from(MARKUP_FRAGMENTS) | st.text(max_size=5), max_size=30).map("".join))
def test_parse_article_arbitrary_markup_gives_valid_record(html):
    article = parse_html(html, 100)
    record = ArtistRecord(bio=article.bio, links=article.links, begin=article.begin)
    assert to_record(json.loads(msgspec.json.encode(record))) == record
    assert len(article.bio) <= 100 and all(link.target for link in article.links)
