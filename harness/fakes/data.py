"""Fictitious artists, and their Wikipedia articles in each of `HTML_FORMATS`."""

import html
import random
import uuid
from collections import namedtuple
from dataclasses import dataclass, field
from urllib.parse import quote

HTML_FORMATS = ("legacy", "legacy-2024", "parsoid", "parsoid-view")
GENRES = ["shoegaze", "dream pop", "doom metal", "bebop", "dub", "techno", "bluegrass", "grime"]

FakeResponse = namedtuple("FakeResponse", "body status headers", defaults=(200, {}))


@dataclass
class FakeArtist:
    """One artist's data across all fake services."""

    name: str
    tags: dict = field(default_factory=lambda: {"rock": 3})
    disambiguation: str = ""
    title: str | None = None  # of the Wikipedia article
    is_linked: bool = True  # MusicBrainz links to the Wikidata item
    item_has_mbid: bool = True
    aliases: list = field(default_factory=list)
    former_mbids: list = field(default_factory=list)
    members: list = field(default_factory=list)
    similar: list = field(default_factory=list)
    spinoffs: list = field(default_factory=list)  # listed only in the infobox
    listeners: int = 100
    lastfm_tags: dict | None = None  # None: no Last.fm page
    lastfm_name: str | None = None
    lastfm_similar: list = field(default_factory=list)
    html_format: str = "parsoid-view"
    mbid: str = ""

    def __post_init__(self):
        self.mbid = self.mbid or make_mbid(self.name + self.disambiguation)
        self.item_id = f"Q{int(self.mbid[:8], 16) + 1000}"

    @property
    def bio(self):
        return f"{self.name} play {' and '.join(self.tags)}.\n\nThey formed in Leeds."


def rank_by_listeners(artists):
    return sorted(artists, key=lambda artist: -artist.listeners)


def make_mbid(text):
    return str(uuid.uuid5(uuid.NAMESPACE_OID, text))


def generate_fake_artists(artist_count, *, seed=0):
    """Return artists that each have an article, a Last.fm page and five similar artists."""
    rng, artists = random.Random(seed), []
    for index in range(artist_count):
        genres, name = rng.sample(GENRES, 3), f"Band {index:04d}"
        tags = dict(zip(genres, (9, 4, 1), strict=True))
        artists.append(
            FakeArtist(
                name,
                tags,
                title=name,
                listeners=10 * (artist_count - index),
                lastfm_tags={tag: count * 100 // 9 for tag, count in tags.items()},
                html_format=HTML_FORMATS[index % len(HTML_FORMATS)],
            )
        )
    for artist in artists:
        artist.similar = rng.sample(
            [other for other in artists if other is not artist], min(5, artist_count - 1)
        )
    return artists


def render_link(title, html_format, classes=""):
    start = {"parsoid": "./", "parsoid-view": "//en.wikipedia.org/wiki/"}.get(html_format, "/wiki/")
    rel = ' rel="mw:WikiLink"' if html_format.startswith("parsoid") else ""
    href = start + quote(title.replace(" ", "_"))
    return f'<a{rel} href="{href}" class="{classes}">{html.escape(title)}</a>'


def render_article(artist):
    html_format = artist.html_format
    footnote = (
        f'<sup class="{"mw-ref" if html_format.startswith("parsoid") else "reference"}">[1]</sup>'
    )

    def render_row(label, cell):
        return (
            f'<tr><th class="infobox-label">{label}</th><td class="infobox-data">{cell}</td></tr>'
        )

    def render_list(titles):
        return (
            "<ul>"
            + "".join(f"<li>{render_link(entry, html_format)}{footnote}</li>" for entry in titles)
            + "</ul>"
        )

    def render_section(number, title, body):
        edit = '<span class="mw-editsection">[edit]</span>'
        heading = {
            "legacy": f'<h2><span class="mw-headline">{title}</span>{edit}</h2>',
            "parsoid": f'<h2 id="{title}">{title}</h2>',
        }.get(
            html_format,
            f'<div class="mw-heading mw-heading2"><h2 id="{title}">{title}</h2>{edit}</div>',
        )
        content = (heading if title else "") + body
        if html_format.startswith("parsoid"):
            return f'<section data-mw-section-id="{number}">{content}</section>'
        return content

    infobox = "".join(
        [
            render_row("Origin", render_link("Leeds", html_format) + ", England"),
            render_row("Genres", render_list(tag.capitalize() for tag in artist.tags)),
            render_row("Years&#160;active", "1989–1995, 2014–present"),
            render_row(
                "Labels",
                render_link("Slow Recs", html_format, "mw-redirect")
                + render_link("Red", html_format, "new"),
            ),
            render_row(
                "Spinoffs", render_list(entry.title or entry.name for entry in artist.spinoffs)
            ),
            render_row(
                "Past&#160;members",
                render_list(entry.title or entry.name for entry in artist.members),
            ),
        ]
    )
    first, second = map(html.escape, artist.bio.split("\n\n"))
    lead = (
        '<div class="shortdescription">English band</div><style>.x{color:red}</style>'
        f'<div class="hatnote">For the tool, see {render_link("Hammer", html_format)}.</div>'
        f'<p class="mw-empty-elt"> </p><table class="infobox vcard plainlist">{infobox}</table>'
        f"<p>{first}{footnote}</p><figure><figcaption><p>On stage</p></figcaption></figure>"
    )
    navbox = f'<div class="navbox"><p>{render_link("Brit Awards", html_format)}</p></div>'
    sections = [
        render_section(0, "", lead),
        render_section(1, "History", f"<p>{second}</p>"),
        render_section(2, "References", f"<p>Citations</p>{navbox}"),
    ]
    return f'<div class="mw-parser-output">{"".join(sections)}</div>'
