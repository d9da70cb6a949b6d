"""Serialising XML that may hold any text."""

from __future__ import annotations

import re
from xml.etree.ElementTree import Element, tostring

#: The complement of the `Char` production of XML 1.0. ElementTree would write these unescaped.
_INVALID_CHARACTER = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def encode_xml(root: Element) -> bytes:
    """Return the document in UTF-8, with U+FFFD for each character that XML forbids."""
    text = _INVALID_CHARACTER.sub("\ufffd", tostring(root, encoding="unicode"))
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}'.encode()
