-- The music servers that have been read. Their addresses and credentials stay in the settings.
CREATE TABLE libraries (library TEXT PRIMARY KEY, refreshed REAL NOT NULL);

-- Their artists, as they name them. These are matched to the catalogue's when used.
CREATE TABLE library_artists (
    library TEXT NOT NULL,
    name TEXT NOT NULL,
    mbid TEXT NOT NULL,
    PRIMARY KEY (library, name, mbid)
) WITHOUT ROWID;

-- Private list links. Only a hash of each secret is kept. `query` is JSON, without the listener.
CREATE TABLE list_links (
    link INTEGER PRIMARY KEY AUTOINCREMENT,
    digest TEXT NOT NULL UNIQUE,
    listener INTEGER,
    created REAL NOT NULL,
    query TEXT NOT NULL
);

-- The unknown MBIDs that were queued for the crawler in the last day.
CREATE TABLE wanted_mbids (mbid TEXT PRIMARY KEY, asked REAL NOT NULL) WITHOUT ROWID;
