"""Parsing the wikitext of an article's lead section: its prose, links and infobox."""

from __future__ import annotations

import html
import re
from collections.abc import Iterator
from typing import NamedTuple

import mwparserfromhell
from mwparserfromhell.nodes import ExternalLink, HTMLEntity, Node, Tag, Template, Text, Wikilink
from mwparserfromhell.wikicode import Wikicode

from tagaura.domain.artist import Link
from tagaura.domain.artist_names import normalise_text

from ..crawlers.wikipedia_html import (
    MAX_LINKS_PER_ROW,
    MAX_PROSE_LINKS,
    PROSE_RELATION,
    is_article_title,
    parse_active_years,
    truncate_at_sentence,
)

_RELATION_BY_PARAMETER = {
    **dict.fromkeys(("genre", "genres"), "genre"),
    **dict.fromkeys(("label", "labels"), "label"),
    **dict.fromkeys(("current_members", "past_members"), "member"),
    **dict.fromkeys(("current_member_of", "past_member_of", "associated_acts"), "associated"),
    **dict.fromkeys(("spinoffs", "spinoff_of"), "associated"),
    "origin": "origin",
}
_NON_PROSE_TAGS = frozenset({"ref", "references", "table", "gallery", "imagemap", "timeline"})
#: Inline templates that display one of their positional parameters, and its name.
_TEXT_PARAMETER_BY_TEMPLATE = {
    **dict.fromkeys(("nihongo", "nihongo foot", "nowrap", "nobr", "small", "abbr", "ill"), "1"),
    **dict.fromkeys(("lang", "langx", "transl", "transliteration"), "2"),
}
_TEXT_BY_TEMPLATE = {"'": "'", "'s": "'s", "ndash": "–", "snd": " – ", "mdash": "—", "nbsp": " "}
_EMPHASIS_MARKUP = re.compile(r"'{2,}|__[A-Z]+__")
#: Removing a pronunciation or a date template leaves "( ; born 1970)" or "()".
_STRAY_SEPARATORS = re.compile(r"(?<=\()[\s;,]+|[;,] ?(?=\))")
_EMPTY_PARENTHESES = re.compile(r" ?\(\)")
#: MediaWiki ends a reference at the first closing tag, whereas the parser treats one with
#: unbalanced markup inside as text.
_REFERENCE = re.compile(r"<ref\b[^<>]*(?<!/)>(?:(?!<ref\b).)*?</ref\s*>", re.DOTALL | re.IGNORECASE)
_OPENING_MARKUP = re.compile(r"<|\{[{|]|\[\[?")
#: For markup that is never closed, the parser scans the rest of the text. This limits the product
#: of the opening marks and the characters, and allows 1,000 marks in 30,000 characters.
_MAX_SCANNED_CHARACTERS = 30_000_000


class ParsedLead(NamedTuple):
    bio: str
    links: list[Link]
    begin: int | None
    end: int | None


def parse_lead(wikitext: str, *, max_characters: int) -> ParsedLead:
    """Extract up to `max_characters` of prose, the links, and the active years.

    A text with too much markup to parse in bounded time, as after vandalism, has none of them.
    """
    wikitext = _REFERENCE.sub("", wikitext)
    if len(_OPENING_MARKUP.findall(wikitext)) * len(wikitext) > _MAX_SCANNED_CHARACTERS:
        return ParsedLead("", [], None, None)
    # An unbalanced `''` would make the parser treat the markup around it as text.
    code = mwparserfromhell.parse(wikitext, skip_style_tags=True)
    links: dict[str, Link] = {}
    years: tuple[int | None, int | None] = (None, None)
    for name, value in _iter_infobox_parameters(code):
        if relation := _RELATION_BY_PARAMETER.get(name):
            for title in _get_link_titles(value, in_templates=True)[:MAX_LINKS_PER_ROW]:
                links.setdefault(title, Link(relation, title))
        elif name == "years_active" and years == (None, None):
            nodes = _iter_nodes(value, in_templates=True)
            texts = (_render_node(node) for node in nodes if isinstance(node, Text | HTMLEntity))
            years = parse_active_years("".join(texts))
    for title in _get_link_titles(code, in_templates=False)[:MAX_PROSE_LINKS]:
        links.setdefault(title, Link(PROSE_RELATION, title))
    text = _EMPTY_PARENTHESES.sub("", _STRAY_SEPARATORS.sub("", _render_text(code)))
    paragraphs = filter(None, map(normalise_text, text.split("\n\n")))
    bio = truncate_at_sentence("\n\n".join(paragraphs), max_characters)
    return ParsedLead(bio, list(links.values()), *years)


def _get_template_name(template: Template) -> str:
    return normalise_text(_render_text(template.name).replace("_", " ")).lower()


def _iter_infobox_parameters(code: Wikicode) -> Iterator[tuple[str, Wikicode]]:
    """Yield the parameters of each infobox, including one embedded in another as a module."""
    for node in code.nodes:
        if isinstance(node, Template) and _get_template_name(node).startswith("infobox"):
            for parameter in node.params:
                yield parameter.name.strip().lower().replace(" ", "_"), parameter.value
                yield from _iter_infobox_parameters(parameter.value)


def _iter_nodes(code: Wikicode, *, in_templates: bool) -> Iterator[Node]:
    """Yield the nodes outside references and tables. Footnote templates are never entered."""
    for node in code.nodes:
        if isinstance(node, Tag):
            if _is_prose_tag(node):
                yield Text(" ")
                yield from _iter_nodes(node.contents, in_templates=in_templates)
        elif not isinstance(node, Template):
            yield node
        elif in_templates and not _get_template_name(node).startswith(
            ("efn", "refn", "sfn", "cit")
        ):
            yield Text(_TEXT_BY_TEMPLATE.get(_get_template_name(node), ""))
            for parameter in node.params:
                yield from _iter_nodes(parameter.value, in_templates=True)
                yield Text(" ")


def _is_prose_tag(tag: Tag) -> bool:
    return tag.tag.strip().lower() not in _NON_PROSE_TAGS


def _get_link_titles(code: Wikicode, *, in_templates: bool) -> list[str]:
    """Return the titles of the linked articles, normalised as MediaWiki does."""
    titles = (
        normalise_text(_render_text(node.title).partition("#")[0].replace("_", " "))
        for node in _iter_nodes(code, in_templates=in_templates)
        if isinstance(node, Wikilink)
    )
    titles = (title[0].upper() + title[1:] for title in titles if title and title[0] != ":")
    return [title for title in titles if is_article_title(title)]


def _render_text(code: Wikicode) -> str:
    return "".join(map(_render_node, code.nodes))


def _render_node(node: Node) -> str:
    """Return the text that a reader sees for `node`, without expanding unknown templates."""
    if isinstance(node, Text):
        return _EMPHASIS_MARKUP.sub("", node.value)
    if isinstance(node, HTMLEntity):
        return html.unescape(str(node))  # `node.normalize` can return a lone surrogate
    if isinstance(node, Wikilink):
        is_embedded = node.title.strip().lower().startswith(("file:", "image:", "category:"))
        return "" if is_embedded else _render_text(node.text or node.title)
    if isinstance(node, ExternalLink):
        return _render_text(node.title) if node.title else ""
    if isinstance(node, Tag) and _is_prose_tag(node):
        return " " if node.self_closing else _render_text(node.contents)
    if isinstance(node, Template):
        name = _get_template_name(node)
        if (parameter := _TEXT_PARAMETER_BY_TEMPLATE.get(name)) and node.has(parameter):
            return _render_text(node.get(parameter).value)
        return _TEXT_BY_TEMPLATE.get(name, "")
    return ""
