-- The lookup keys of deleted artists, which no download or crawl adds again: their MBIDs, or the
-- name of one that had none.
CREATE TABLE artist_tombstones (handle TEXT PRIMARY KEY) WITHOUT ROWID;

-- The SHA-256 of each deleted listener's name that a crawl can find again.
CREATE TABLE listener_tombstones (digest TEXT PRIMARY KEY) WITHOUT ROWID;

-- The batches in which `download open` stored MusicBrainz's artists. A refresh merges or removes
-- an artist only if one of them wrote its MusicBrainz patch.
CREATE TABLE dump_batches (batch INTEGER PRIMARY KEY);

-- Names that `listener` asked to follow ('friend') or allowed to follow them ('follower'), and that
-- no listener had at the time. They are stored so that a response does not reveal who exists.
CREATE TABLE unresolved_follows (
    listener INTEGER NOT NULL,
    role TEXT NOT NULL,
    name TEXT NOT NULL,
    PRIMARY KEY (listener, role, name)
) WITHOUT ROWID;

-- The ids of the tracks that Tagaura put in the playlist, as a JSON array. Any other is the user's.
ALTER TABLE playlists ADD COLUMN track_ids TEXT NOT NULL DEFAULT '[]';
