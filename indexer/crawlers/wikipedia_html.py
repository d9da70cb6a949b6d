"""Parsing a Wikipedia article's HTML, as rendered by the legacy parser or by Parsoid."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote

from bs4 import BeautifulSoup, Tag, UnusualUsageWarning

from tagaura.domain.artist import Link
from tagaura.domain.artist_names import normalise_text

#: The relation of a link in the lead section.
PROSE_RELATION = "prose"

_RELATION_BY_INFOBOX_LABEL = {
    **dict.fromkeys(("genre", "genres"), "genre"),
    **dict.fromkeys(("label", "labels"), "label"),
    **dict.fromkeys(("members", "past members"), "member"),
    **dict.fromkeys(("member of", "formerly of", "associated acts"), "associated"),
    **dict.fromkeys(("spinoff", "spinoffs", "spinoff of"), "associated"),
    "origin": "origin",
}
_MUSICIAN_INFOBOX_LABELS = {"years active", "instrument", "instruments", "members", "past members"}
_INLINE_MARKUP_CLASSES = frozenset(
    {"reference", "mw-ref", "mw-editsection", "noprint", "mw-empty-elt", "IPA", "ext-phonos"}
)
_NON_PROSE_BLOCK_CLASSES = frozenset(
    {"hatnote", "shortdescription", "navbox", "side-box", "ambox", "thumb", "quotebox"}
    | {"reflist", "mw-references-wrap", "references"}
)
_APPENDIX_HEADINGS = {"references", "notes", "see also", "external links", "further reading"}
_HREF = re.compile(r"(?:\./|(?:(?:https?:)?//en\.wikipedia\.org)?/wiki/)([^#?]+)(?:#.*)?")
_NAMESPACE = re.compile(
    r"(?:File|Image|Category|Help|Wikipedia|Template|Portal|Special|User|Draft|Talk|\w+ talk):"
)
_QUALIFIER = re.compile(r"\s+\([^()]*\)$")
_YEARS = re.compile(r"\b((?:1\d|20)\d\d)(?:[–-](\d\d)|s)?\b")
_MAX_TITLE_LENGTH = 255
MAX_LINKS_PER_ROW = 40
MAX_PROSE_LINKS = 20

# Input that is a bare URL or XML is treated as an article without prose.
warnings.filterwarnings("ignore", category=UnusualUsageWarning, module=__name__)


class ParsedArticle(NamedTuple):
    bio: str
    links: list[Link]
    redirect_titles: set[str]  # link targets that are unresolved redirects
    is_musician: bool  # whether the infobox describes a musician or a band
    begin: int | None
    end: int | None


def parse_article(html: str, *, max_characters: int) -> ParsedArticle:
    """Extract up to `max_characters` of prose, the infobox and lead links, and the active years."""
    soup = BeautifulSoup(html, "lxml")
    root = soup.find(id="mw-content-text") or soup
    _clear_elements(root, {"style", "script"}, _INLINE_MARKUP_CLASSES)
    for line_break in root.find_all(["br", "li"]):
        line_break.insert(0, " ")
    rows = _parse_infobox(root)
    anchors = [
        (_RELATION_BY_INFOBOX_LABEL[label], anchor)
        for label, cell in rows.items()
        if label in _RELATION_BY_INFOBOX_LABEL
        for anchor in cell.find_all("a", limit=MAX_LINKS_PER_ROW)
    ]
    _clear_elements(root, {"table", "figure"}, _NON_PROSE_BLOCK_CLASSES)
    paragraph_texts: list[str] = []
    lead_anchors: list[Tag] = []
    for paragraph, is_in_lead in _iter_paragraphs(root):
        if sum(map(len, paragraph_texts)) > max_characters:
            break
        if text := normalise_text(paragraph.get_text()):
            paragraph_texts.append(text)
            lead_anchors += paragraph.find_all("a") if is_in_lead else []
    anchors += [(PROSE_RELATION, anchor) for anchor in lead_anchors[:MAX_PROSE_LINKS]]

    links: dict[str, Link] = {}
    redirects = set()
    for relation, anchor in anchors:
        if title := _parse_link_title(anchor):
            links.setdefault(title, Link(relation, title))
            if "mw-redirect" in anchor.get_attribute_list("class"):
                redirects.add(title)
    is_musician = bool(rows.keys() & {"genre", "genres"} and rows.keys() & _MUSICIAN_INFOBOX_LABELS)
    begin, end = (
        parse_active_years(rows["years active"].get_text())
        if "years active" in rows
        else (None, None)
    )
    bio = truncate_at_sentence("\n\n".join(paragraph_texts), max_characters)
    return ParsedArticle(bio, list(links.values()), redirects, is_musician, begin, end)


def strip_title_qualifier(title: str) -> str:
    """Remove a trailing parenthesis: `Tool (band)` becomes `Tool`."""
    return _QUALIFIER.sub("", title)


def _clear_elements(root: Tag, tag_names: set[str], classes: frozenset[str]) -> None:
    """Remove the content of each element that has one of `tag_names` or `classes`."""
    for tag in root.find_all(True):
        if tag.name in tag_names or not classes.isdisjoint(tag.get_attribute_list("class")):
            tag.clear()  # `decompose` searches the siblings, which takes quadratic time


def _parse_infobox(root: Tag) -> dict[str, Tag]:
    """Return the first infobox's data cells by lowercase label, nested boxes included."""
    rows: dict[str, Tag] = {}
    infobox = root.find("table", class_="infobox")
    for label in infobox.find_all("th") if infobox else ():
        if (cell := label.find_next_sibling()) and cell.name == "td":
            rows.setdefault(normalise_text(label.get_text()).lower().replace("(s)", "s"), cell)
    return rows


def _iter_paragraphs(root: Tag) -> Iterator[tuple[Tag, bool]]:
    """Yield each paragraph before the appendices, and whether it is in the lead section."""
    is_in_lead = True
    for tag in root.find_all(["p", "h2"]):
        if tag.name == "p":
            yield tag, is_in_lead
        elif normalise_text(tag.get_text()).lower() in _APPENDIX_HEADINGS:
            return
        else:
            is_in_lead = False


def _parse_link_title(anchor: Tag) -> str | None:
    """Return the title of the existing article that `anchor` links to, or None."""
    match = _HREF.fullmatch(str(anchor.get("href", "")))
    if not match or not {"new", "mw-disambig"}.isdisjoint(anchor.get_attribute_list("class")):
        return None
    title = normalise_text(unquote(match[1]).replace("_", " "))
    return title if is_article_title(title) else None


def is_article_title(title: str) -> bool:
    """Return whether `title` is of valid length, in the main namespace, and not a list."""
    is_article = not _NAMESPACE.match(title) and not title.startswith("List of ")
    return is_article and len(title) <= _MAX_TITLE_LENGTH


def parse_active_years(text: str) -> tuple[int | None, int | None]:
    """Return the first and last year of `1990–1995, 2004–present`; the last is None if ongoing."""
    years = []
    for start_year, two_digit_end in _YEARS.findall(text):
        years += [
            int(start_year),
            int(start_year) + (int(two_digit_end or start_year) - int(start_year)) % 100,
        ]
    if not years:
        return None, None
    is_ongoing = "present" in text.lower() or text.rstrip().endswith(("–", "-"))
    return min(years), None if is_ongoing else max(years)


def truncate_at_sentence(text: str, limit: int) -> str:
    """Truncate to `limit` characters, at a sentence boundary if one lies in the second half."""
    if len(text) <= limit:
        return text
    end = max(text.rfind(terminator, 0, limit + 1) for terminator in (". ", ".\n"))
    return text[: end + 1 if end > limit // 2 else limit].rstrip()
