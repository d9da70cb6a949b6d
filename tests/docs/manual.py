"""The manual's pages, and a parser of their tables."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGE_PATHS = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *ROOT.glob("docs/*.md")]
PAGES = {path: path.read_text("utf-8") for path in PAGE_PATHS}
MANUAL_TEXT = "\n".join(PAGES.values())


def read_page(name):
    return PAGES[ROOT / "docs" / name]


def iter_tables(text):
    """Yield each table of `text` as (header cells, rows of cells)."""
    for table in re.findall(r"(?:^\|.*\n)+", text, re.MULTILINE):
        header, _, *rows = (
            [cell.strip() for cell in re.split(r"(?<!\\)\|", line)[1:-1]]
            for line in table.splitlines()
        )
        yield header, rows


def read_table(page, first_header):
    """Return the rows of the first table in `page` whose first column is headed `first_header`."""
    return next(rows for header, rows in iter_tables(read_page(page)) if header[0] == first_header)


def find_code_spans(text):
    return re.findall(r"`([^`]+)`", text)


def read_first_column(page, first_header):
    """Return the set of code spans in the first column of a table."""
    return {span for row in read_table(page, first_header) for span in find_code_spans(row[0])}
