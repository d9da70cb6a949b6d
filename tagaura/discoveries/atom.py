"""The weekly lists as an Atom feed (RFC 4287), with one entry for each artist."""

from __future__ import annotations

import uuid
from collections.abc import Sequence
from datetime import date, datetime, time
from html import escape
from urllib.parse import urlencode
from xml.etree.ElementTree import Element, SubElement

from tagaura.core.xml_encoding import encode_xml
from tagaura.schemas.discoveries import Discovery


def format_feed(
    digest: str, root_url: str, week: date, results: Sequence[tuple[date, Discovery]]
) -> bytes:
    """Return the document. Its ids derive from `digest`, and it does not name the listener."""
    feed_id = uuid.uuid5(uuid.NAMESPACE_URL, digest)
    feed = Element("feed", xmlns="http://www.w3.org/2005/Atom")
    _add_texts(feed, id=feed_id.urn, title="New this week · Tagaura", updated=_format_start(week))
    _add_texts(SubElement(feed, "author"), name="Tagaura")
    SubElement(feed, "link", href=root_url)
    for result_week, result in results:
        entry = SubElement(feed, "entry")
        entry_id = uuid.uuid5(feed_id, f"{result_week} {result.name}").urn
        _add_texts(entry, id=entry_id, title=result.name, updated=_format_start(result_week))
        SubElement(entry, "link", href=f"{root_url}artist?{urlencode({'artist': result.id})}")
        SubElement(entry, "content", type="html").text = _format_content(result)
    return encode_xml(feed)


def _add_texts(parent: Element, **texts: str) -> None:
    for tag, text in texts.items():
        SubElement(parent, tag).text = text


def _format_start(week: date) -> str:
    return datetime.combine(week, time.min).astimezone().isoformat()


def _format_content(result: Discovery) -> str:
    taste = f"For your taste in {result.taste}. " if result.taste else ""
    links = " · ".join(
        f'<a href="{escape(link.url)}">{escape(link.site)}</a>' for link in result.external_links
    )
    return f"<p>{escape(taste + result.sentence)}</p><p>{links}</p>"
