CREATE TABLE listeners (
    listener INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,
    batch INTEGER NOT NULL DEFAULT 0,
    version INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX listeners_by_version ON listeners (version);

-- Artists as listeners named them. They are matched to artists when used, so a history outlives
-- the starter catalogue, and an unknown name counts once its artist arrives.
CREATE TABLE refs (
    ref INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    mbid TEXT NOT NULL,
    fold TEXT NOT NULL,
    UNIQUE (name, mbid)
);

-- Single plays. `track` is a hash that tells plays at one time apart; titles are not kept.
CREATE TABLE plays (
    listener INTEGER NOT NULL,
    at INTEGER NOT NULL,
    source TEXT NOT NULL,
    ref INTEGER NOT NULL,
    track INTEGER NOT NULL,
    batch INTEGER NOT NULL,
    PRIMARY KEY (listener, at, source, ref, track, batch)
) WITHOUT ROWID;

-- Play totals: as a source gave them, or summed from `plays`.
CREATE TABLE listens (
    listener INTEGER NOT NULL,
    ref INTEGER NOT NULL,
    source TEXT NOT NULL,
    batch INTEGER NOT NULL,
    plays REAL NOT NULL,
    PRIMARY KEY (listener, ref, source, batch)
) WITHOUT ROWID;

-- Tags that listeners applied. A shared listener's count among the artist's tags.
CREATE TABLE taggings (
    artist INTEGER NOT NULL,
    listener INTEGER NOT NULL,
    tag TEXT NOT NULL,
    batch INTEGER NOT NULL,
    PRIMARY KEY (artist, listener, tag, batch)
) WITHOUT ROWID;
CREATE INDEX taggings_by_listener ON taggings (listener);

-- `listener` follows `friend`.
CREATE TABLE friends (
    listener INTEGER NOT NULL,
    friend INTEGER NOT NULL,
    batch INTEGER NOT NULL,
    PRIMARY KEY (listener, friend, batch)
) WITHOUT ROWID;

-- Imported expert rankings. An expert is a listener.
CREATE TABLE expert_ranks (
    listener INTEGER NOT NULL,
    ref INTEGER NOT NULL,
    batch INTEGER NOT NULL,
    rank INTEGER NOT NULL,
    PRIMARY KEY (listener, ref, batch)
) WITHOUT ROWID;
