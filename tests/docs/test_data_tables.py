"""The manual's tables of formats, fields, sources and packages agree with the code."""

import re
from configparser import ConfigParser
from typing import get_args

import pytest

from tagaura.core.settings import get_default_settings
from tagaura.core.settings.crawl import ServiceName
from tagaura.domain.artist import ArtistRecord
from tagaura.engine.phrases.keywords import COMPARATIVES, is_keyword
from tagaura.engine.where_filter import BUILT_IN_FIELDS
from tagaura.hybrid.sources import SOURCES
from tagaura.hybrid.strategies import STRATEGIES
from tagaura.indexer.analysis.fields import FIELD_ANALYSERS
from tagaura.indexer.importers import formats
from tagaura.schemas.download import STAGE_NAMES

from .manual import (
    MANUAL_TEXT,
    ROOT,
    find_code_spans,
    iter_tables,
    read_first_column,
    read_page,
    read_table,
)

#: The first cell of each format module's row, in data.md or histories.md.
FORMAT_TITLES = {
    "apple_music": "Apple Music",
    "artist_records": "Artist records",
    "artist_tags_2007": "ArtistTags2007",
    "expert_table": "Expert table",
    "exportify": "Exportify",
    "friend_table": "Friend table",
    "hetrec": "HetRec 2011",
    "itunes_library": "iTunes and the Music app",
    "lastfm_360k": "Last.fm 360K",
    "lastfm_csv": "Last.fm, from mainstream.ghan.nl or lastfmstats.com",
    "lastfm_json": "Last.fm, from mainstream.ghan.nl or lastfmstats.com",
    "lastfm_to_csv": "Last.fm, from lastfm-to-csv",
    "lastfmstats": "Last.fm, from mainstream.ghan.nl or lastfmstats.com",
    "listenbrainz": "ListenBrainz",
    "listening_table": "Listening table",
    "maloja": "Maloja",
    "musicbrainz_dump": "MusicBrainz dump",
    "name_list": "List of artists",
    "play_table": "Table of plays",
    "rockbox": "Rockbox",
    "spotify": "Spotify",
    "spotify_library": "Spotify",
    "tag_table": "Tag table",
    "tagaura_export": "Tagaura export",
    "youtube_music": "YouTube Music",
}


def test_format_tables_list_every_format():
    modules = (*formats.FORMATS, formats.hetrec)
    rows = read_table("data.md", "Format") + read_table("histories.md", "Format")
    titles = {FORMAT_TITLES[module.__name__.rpartition(".")[2]] for module in modules}
    assert {row[0] for row in rows} == titles


@pytest.mark.parametrize("name", ["tag_table", "hetrec", "artist_tags_2007"])
def test_format_table_states_the_source_name(name):
    source_by_title = {title: source for title, _, source in read_table("data.md", "Format")}
    assert source_by_title[FORMAT_TITLES[name]] == f"`{getattr(formats, name).SOURCE}`"


def test_record_example_and_key_table_cover_every_key():
    example = re.search(r'^\{"id": .*', read_page("data.md"), re.MULTILINE)[0]
    fields = set(ArtistRecord.__struct_fields__)
    assert read_first_column("data.md", "Key") == fields - set(re.findall(r'"(\w+)":', example))


@pytest.mark.parametrize(
    ("page", "header", "expected"),
    [
        ("scoring.md", "Field", get_default_settings()["field_weights"]),
        ("where.md", "Field", [*BUILT_IN_FIELDS, "reviews"]),  # the example of a text field
        ("listeners.md", "Source", SOURCES),
        ("listeners.md", "Strategy", STRATEGIES),
        ("open-data.md", "Stage", STAGE_NAMES),
    ],
)
def test_table_lists_exactly_the_names_in_the_code(page, header, expected):
    assert read_first_column(page, header) == set(expected)


def test_whoosh_tables_list_every_indexed_field_and_join_key_field():
    tables = [rows for header, rows in iter_tables(read_page("whoosh.md")) if header[0] == "Field"]
    documented = {span for rows in tables for row in rows for span in find_code_spans(row[0])}
    assert documented == {*FIELD_ANALYSERS, "bio_tags", "listeners"}


def test_service_table_lists_every_crawled_service_with_its_default_rate():
    rates = {
        row[0].lower().replace(".", ""): row[2] for row in read_table("crawling.md", "Service")
    }
    assert rates.keys() == set(get_args(ServiceName))
    del rates["wikipedia"]  # its cell is empty, because it shares Wikidata's rate
    for service, text in rates.items():
        setting = f"{service.replace('wikidata', 'wikimedia')}_rate"
        assert float(text.partition(",")[0]) == get_default_settings()[setting]


def test_each_phrase_example_starts_with_a_keyword():
    for example in read_first_column("phrases.md", "You write") - {"Radiohead"}:
        words = example.split()
        prefixes = [" ".join(words[:count]) for count in range(1, len(words) + 1)]
        assert example in COMPARATIVES or any(map(is_keyword, prefixes)), example


def test_package_table_has_the_order_that_the_linter_enforces():
    config = ConfigParser()
    config.read(ROOT / ".importlinter")
    layers = config["importlinter:contract:library"]["layers"].split("\n")[:0:-1]
    layer_by_package = {
        package: index for index, layer in enumerate(layers) for package in layer.split(" | ")
    }
    rows = read_table("architecture.md", "Package")
    packages = [package for row in rows for package in find_code_spans(row[0])]
    assert set(packages) == layer_by_package.keys()
    assert packages == sorted(packages, key=layer_by_package.get)


def test_every_source_path_in_the_manual_exists():
    pattern = r"`((?:tagaura|indexer|service|harness|benchmarks|tests|deploy)/[\w/.-]*)`"
    paths = re.findall(pattern, MANUAL_TEXT)
    assert paths
    assert [path for path in paths if not (ROOT / path).exists()] == []
