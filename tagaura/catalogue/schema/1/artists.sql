-- Counts the committed changes. An artist's or listener's `version` is the last that touched it.
CREATE TABLE clock (version INTEGER NOT NULL, identity TEXT NOT NULL);
INSERT INTO clock VALUES (0, lower(hex(randomblob(8))));

-- Batches still being written. A row whose `batch` is listed here is not visible yet.
CREATE TABLE pending (batch INTEGER PRIMARY KEY AUTOINCREMENT);

-- An artist exists while it has a visible claim. `local_id` is shown when no source gave an id.
CREATE TABLE artists (
    artist INTEGER PRIMARY KEY AUTOINCREMENT,
    local_id TEXT NOT NULL,
    merged_into INTEGER,
    version INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX artists_by_version ON artists (version);
CREATE INDEX artists_by_merge ON artists (merged_into) WHERE merged_into IS NOT NULL;

-- Each source's JSON patches, applied in batch order.
CREATE TABLE claims (
    artist INTEGER NOT NULL,
    source TEXT NOT NULL,
    batch INTEGER NOT NULL,
    patch TEXT NOT NULL,
    UNIQUE (artist, source, batch)
);

-- Lookup keys: ids, MBIDs and folded names. A stale one is possible, so readers check the patches.
CREATE TABLE handles (
    handle TEXT NOT NULL,
    artist INTEGER NOT NULL,
    PRIMARY KEY (handle, artist)
) WITHOUT ROWID;
CREATE INDEX handles_by_artist ON handles (artist);

CREATE TABLE blocked_tags (
    artist INTEGER NOT NULL,
    tag TEXT NOT NULL,
    PRIMARY KEY (artist, tag)
) WITHOUT ROWID;
