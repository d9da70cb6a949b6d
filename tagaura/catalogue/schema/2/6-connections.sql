-- A listener's account on a music server or on ListenBrainz. `secret` is encrypted with a key that
-- is not in the catalogue, and is only sent to `url`. An empty `secret` selects the account in the
-- settings. `next_run` is the time of the next synchronisation or forwarding attempt.
CREATE TABLE connections (
    listener INTEGER NOT NULL,
    service TEXT NOT NULL,
    url TEXT NOT NULL,
    user TEXT NOT NULL,
    secret TEXT NOT NULL,
    next_run REAL NOT NULL DEFAULT 0,
    last_success REAL,
    failure_count INTEGER NOT NULL DEFAULT 0,
    error TEXT,
    PRIMARY KEY (listener, service)
) WITHOUT ROWID;

-- Listens that are still to be forwarded to ListenBrainz, as the player sent them.
CREATE TABLE forwarding_queue (
    entry INTEGER PRIMARY KEY AUTOINCREMENT,
    listener INTEGER NOT NULL,
    is_playing_now INTEGER NOT NULL,
    received REAL NOT NULL,
    listen TEXT NOT NULL
);
CREATE INDEX forwarding_queue_by_listener ON forwarding_queue (listener, is_playing_now);

-- The values of `plays.source` that a listener's scrobbling programs have been given.
CREATE TABLE scrobble_sources (
    listener INTEGER NOT NULL,
    source TEXT NOT NULL,
    PRIMARY KEY (listener, source)
) WITHOUT ROWID;

-- The stars that were last read from a server. Only a change of star changes a like.
CREATE TABLE starred_artists (
    listener INTEGER NOT NULL,
    service TEXT NOT NULL,
    ref INTEGER NOT NULL,
    created_like INTEGER NOT NULL,
    PRIMARY KEY (listener, service, ref)
) WITHOUT ROWID;

-- The playlists that Tagaura created. Listener 0 is the operator. `request` is JSON, without the
-- listener. `remote_id` and `fingerprint` identify the playlist on the server.
CREATE TABLE playlists (
    listener INTEGER NOT NULL,
    name TEXT NOT NULL,
    server TEXT NOT NULL,
    remote_id TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    request TEXT NOT NULL,
    track_count INTEGER NOT NULL,
    saved REAL NOT NULL,
    next_run REAL,
    error TEXT,
    PRIMARY KEY (listener, name, server)
);

-- Lidarr's artists, including those that it has no file of.
CREATE TABLE lidarr_artists (mbid TEXT PRIMARY KEY, is_monitored INTEGER NOT NULL) WITHOUT ROWID;
