"""What the scenarios compare, and which states may follow an interrupted run.

A reader takes the settings and the stand-ins, and returns values that do not depend on time or
chance. An assertion takes the state, and those before and after an uninterrupted run.
"""

import json
import sqlite3
from contextlib import closing, suppress

from argon2 import PasswordHasher
from argon2.exceptions import VerifyMismatchError

from tagaura.catalogue.connection_repository import list_connections
from tagaura.catalogue.database import IS_COMMITTED, Catalogue
from tagaura.catalogue.play_counts import find_listener
from tagaura.connections.credentials import decrypt_secret
from tagaura.core.settings import Settings
from tagaura.indexer.backup.repository import iter_row_pages, list_exported_tables
from tagaura.indexer.dumps.repository import read_downloaded_artist_keys
from tagaura.indexer.population import read_population
from tests.faults.fixtures import read_catalogue_state

NEW_PASSWORD = "the new password"


def select_rows(settings, *queries):
    """Return the set of rows of each query. The catalogue is not migrated."""
    with closing(sqlite3.connect(settings.data_directory.catalogue_path)) as db:
        return [set(db.execute(query)) for query in queries]


def read_artists(settings, stand_ins):
    return read_catalogue_state(settings)


def read_open_data(settings, stand_ins):
    """Return the artists, the population's hash, and the MBIDs that a refresh may retire."""
    population = read_population(settings.data_directory)
    with closing(Catalogue(settings.data_directory)) as catalogue:
        mbids = set(read_downloaded_artist_keys(catalogue.db, "musicbrainz"))
    return read_catalogue_state(settings)[0], population and population.fingerprint, mbids


def read_history(settings, stand_ins):
    return read_catalogue_state(settings)[1], *select_rows(
        settings,
        f"SELECT name, at, source FROM plays JOIN refs USING (ref) WHERE {IS_COMMITTED}",
        "SELECT name, mark FROM marks JOIN refs USING (ref)",
        "SELECT name, created_like FROM starred_artists JOIN refs USING (ref)",
        "SELECT name, position FROM discoveries JOIN refs USING (ref)",
        "SELECT listen FROM forwarding_queue",
    )


def read_connections(settings, stand_ins):
    with closing(Catalogue(settings.data_directory)) as catalogue:
        connections = list_connections(catalogue.db, find_listener(catalogue.db, "ann"))
    return [(row.service, row.user, decrypt_secret(settings, row)) for row in connections]


def read_forwarding(settings, stand_ins):
    """Return the times of the listens that are queued, and of those that ListenBrainz has."""
    (rows,) = select_rows(settings, "SELECT listen FROM forwarding_queue")
    return (
        {json.loads(listen)["listened_at"] for (listen,) in rows},
        {listen["listened_at"] for _, listen in stand_ins.listenbrainz.listens},
    )


def read_accounts(settings, stand_ins):
    """Return the listeners, their tokens, and whether each password is `NEW_PASSWORD`."""
    listeners, tokens, hashes = select_rows(
        settings,
        "SELECT name FROM listeners",
        "SELECT listener, kind, label, count(*) FROM tokens GROUP BY 1, 2, 3",
        "SELECT hash FROM passwords",
    )
    return listeners, tokens, [_is_new_password(password_hash) for (password_hash,) in hashes]


def read_listener_traces(settings, stand_ins):
    """Return the listeners' history and accounts, and the names of the files of rejected rows."""
    paths = (settings.data_directory.root / "set-aside").rglob("*.jsonl")
    stored = read_history(settings, stand_ins), read_accounts(settings, stand_ins)
    return stored, [path.name for path in paths]


def read_playlists(settings, stand_ins):
    """Return the stored playlists, and the tracks of each playlist on the music servers."""
    track_ids = [
        *({song["id"] for song in item["entry"]} for item in stand_ins.subsonic.playlists.values()),
        *(set(item["track_ids"]) for item in stand_ins.jellyfin.playlists.values()),
    ]
    query = "SELECT name, request, track_count, error FROM playlists"
    return *select_rows(settings, query), track_ids


def read_schema_and_rows(settings, stand_ins):
    queries = ("PRAGMA user_version", "SELECT sql FROM sqlite_schema", "SELECT * FROM listeners")
    return select_rows(settings, *queries, "SELECT * FROM plays", "SELECT * FROM listens")


def read_exported_data(settings, stand_ins):
    """Return the rows of every exported table, and the configuration files' text."""
    with closing(Catalogue(settings.data_directory)) as catalogue:
        tables = list_exported_tables(catalogue.db)
        del tables["clock"], tables["sqlite_sequence"]  # a discarded batch advances the counters
        rows = {name: [*iter_row_pages(catalogue.db, name, tables[name])] for name in tables}
    return rows, [path.read_text() for path in sorted(settings.data_directory.root.glob("*.toml"))]


def read_saved_settings(settings, stand_ins):
    return Settings.load(settings.data_directory.root).model_dump(exclude_unset=True)


def assert_atomic(state, before, after):
    assert state in (before, after)


def assert_keeps_artists(state, before, after):
    """For a writer that commits as it goes: it has not touched what it would leave as it is."""
    assert all(artist in state[0] for artist in before[0] if artist in after[0])
    before_ids, after_ids, ids = ({row[1] for row in item[0]} for item in (before, after, state))
    assert before_ids & after_ids <= ids <= before_ids | after_ids


def assert_keeps_listens(state, before, after):
    assert state[0] | state[1] == before[0] == after[1]


def assert_keeps_playlists(state, before, after):
    """A playlist on the server is tracked, and has all of its old or all of its new tracks."""
    stored, remote = state
    assert len(remote) <= len(stored) <= 1
    assert all(any(tracks >= other for other in before[1] + after[1]) for tracks in remote)


def assert_files_precede_commit(state, before, after):
    """The catalogue has changed atomically, and if it has changed, the files have too."""
    assert state == after or state[0] == before[0]


def _is_new_password(password_hash):
    with suppress(VerifyMismatchError):
        return PasswordHasher().verify(password_hash, NEW_PASSWORD)
    return False
