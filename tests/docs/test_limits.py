"""The limits that the manual states are the constants in the code."""

from pkgutil import resolve_name

import pytest

from .manual import read_page, read_table

#: For each page: a text with `{}` for each number, and the constants, relative to `tagaura`.
STATED_LIMITS = {
    "api.md": [
        ("A request may have {} results", "schemas.requests:MAX_LIMIT"),
        ("{} seeds, {} tags in a list", "schemas.requests:MAX_SEEDS", "schemas.requests:MAX_TAGS"),
        ("{} artists in `exclude` and `within` together", "schemas.requests:MAX_FILTER_ARTISTS"),
        ("names of {} characters", "domain.artist:MAX_NAME_LENGTH"),
        ("a request that has at most {}.", "engine.name_resolution:MAX_TYPED_NAMES"),
        ("up to {} similar tags", "index.protocol:MAX_SIMILAR_TAGS"),
        ("a look-up takes up to {} artists", "schemas.batches:MAX_BATCH_ARTISTS"),
        ("one ranking may be {}.", "schemas.batches:MAX_BATCH_COST"),
        ("| {} values,", "service.request_parsing:MAX_VALUES"),
        ("{} lists and objects", "service.request_parsing:MAX_CONTAINERS"),
        ("lists of names | {}.", "schemas.limits:MAX_NAME_CHARACTERS"),
        ("characters counts {} times", "schemas.limits:NON_ASCII_FACTOR"),
        ("or {} times if it is not", "schemas.limits:NON_NFKC_FACTOR"),
        ("MBID in the catalogue | {} |", "schemas.limits:MAX_FILTER_NAMES"),
        ("Reasons in one response | {};", "schemas.limits:MAX_RESPONSE_REASONS"),
        ("source of `recommend` | {};", "schemas.limits:MAX_CONTEXT_TERMS"),
        ("| {} seconds of CPU time", "service.api.importer_process:MAX_ANONYMOUS_CPU_SECONDS"),
        ("CPU time, {} MB of memory", "service.api.importer_process:MAX_ANONYMOUS_MEGABYTES"),
        ("and about {} names, which", "service.api.histories:MAX_ANONYMOUS_LOOKUPS"),
        ("minute, {} MB of memory", "service.api.importer_process:MAX_SIGNED_IN_MEGABYTES"),
        ("about {} names, and", "indexer.importers.catalogue_writer:MAX_OWN_HISTORY_LOOKUPS"),
    ],
    "accounts.md": [("A listener may have {}", "accounts.tokens:MAX_TOKENS")],
    "data.md": [
        ("holds up to {} ids or URLs", "domain.artist:MAX_EXTERNAL_IDS"),
        ("up to {} bytes", "domain.artist:MAX_METADATA_BYTES"),
        ("and {} levels", "domain.artist:MAX_METADATA_DEPTH"),
        ("may have {} text fields", "domain.text_fields:MAX_TEXT_FIELDS"),
    ],
    "integrations.md": [("up to {} artists, and whether", "schemas.media:MAX_STATUS_ARTISTS")],
    "jobs.md": [
        ("At most {} jobs of a kind", "jobs.queue:MAX_QUEUED_JOBS"),
        ("schedules, of which there may be {}.", "jobs.schedules:MAX_SCHEDULES"),
        ("with up to {} [artist records]", "service.api.jobs:MAX_ARTISTS"),
    ],
    "listeners.md": [
        ("can have {} clouds", "listeners.saved_clouds:MAX_CLOUDS"),
        ("of up to {} bytes each", "listeners.saved_clouds:MAX_CLOUD_BYTES"),
        ("Splits their {} heaviest artists", "listeners.clustering:MAX_CLUSTERED_ARTISTS"),
    ],
    "phrases.md": [("may have {} words", "engine.phrases.segmentation:MAX_PHRASE_TOKENS")],
    "playlists.md": [
        ("artists (up to {})", "schemas.playlists:MAX_PLAYLIST_ARTISTS"),
        ("tracks (up to {})", "schemas.playlists:MAX_PLAYLIST_TRACKS"),
    ],
    "where.md": [
        ("A query may have {} characters", "schemas.requests:MAX_WHERE_LENGTH"),
        ("{} terms", "engine.where_parser:MAX_WHERE_TERMS"),
    ],
}
#: For each row of the importer's table: its constant, and the size of the unit that it is given in.
IMPORT_LIMITS = {
    "A name or tag": ("domain.artist:MAX_NAME_LENGTH", 1),
    "A biography": ("domain.artist:MAX_BIO_LENGTH", 1),
    "An artist's tags, aliases or links": ("domain.artist:MAX_LIST_LENGTH", 1),
    "A quoted value": ("parsing.records:MAX_VALUE_LINES", 1),
    "A line of the MusicBrainz dump": (
        "indexer.importers.formats.musicbrainz_dump:MAX_DUMP_LINE_LENGTH",
        1 << 20,
    ),
    "A line of a table": ("parsing.delimited:MAX_TABLE_LINE_LENGTH", 1 << 20),
    "A JSON line or array item": ("parsing.text_stream:MAX_LINE_LENGTH", 1 << 20),
    "Blank lines in a row": ("parsing.text_stream:MAX_BLANK_LINES", 1),
    "Bad rows before the first good one": (
        "indexer.importers.file_reader:MAX_LEADING_REJECTED_ROWS",
        1,
    ),
    "Files in an archive or directory": ("indexer.importers.archives:MAX_MEMBERS", 1),
    "Unpacked size": ("indexer.importers.archives:MAX_UNCOMPRESSED_BYTES", 1 << 30),
}


def get_constant(name):
    return resolve_name(f"tagaura.{name}")


@pytest.mark.parametrize("page", STATED_LIMITS)
def test_page_states_the_limits_in_the_code(page):
    expected = [
        template.format(*(f"{get_constant(name):,}" for name in names))
        for template, *names in STATED_LIMITS[page]
    ]
    page_text = " ".join(read_page(page).split())
    assert [text for text in expected if text not in page_text] == []


def test_import_table_states_the_limits_in_the_code():
    limits = {what: limit.split()[0] for what, limit, _ in read_table("data.md", "What")}
    expected = {
        what: f"{get_constant(name) // unit:,}" for what, (name, unit) in IMPORT_LIMITS.items()
    }
    header_line = get_constant("parsing.table_detection:MAX_HEADER_LINE")
    expected["Lines above a header"] = str(header_line - 1)
    assert {what: limits[what] for what in expected} == expected
