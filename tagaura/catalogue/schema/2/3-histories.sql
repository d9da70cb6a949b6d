-- `title` is a hash of the title without its version note, or 0 if that is unknown. `duration` is
-- in seconds, or 0. A play has one row for each credited artist, numbered from 0 by `position`.
ALTER TABLE plays ADD COLUMN title INTEGER NOT NULL DEFAULT 0;
ALTER TABLE plays ADD COLUMN duration INTEGER NOT NULL DEFAULT 0;
ALTER TABLE plays ADD COLUMN position INTEGER NOT NULL DEFAULT 0;

-- A reference also has the artist's Spotify id, if its file gave one. That changes the unique key.
CREATE TABLE new_refs (
    ref INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    mbid TEXT NOT NULL,
    fold TEXT NOT NULL,
    spotify_id TEXT NOT NULL DEFAULT '',
    UNIQUE (name, mbid, spotify_id)
);
INSERT INTO new_refs (ref, name, mbid, fold) SELECT ref, name, mbid, fold FROM refs;
DROP TABLE refs;
ALTER TABLE new_refs RENAME TO refs;

-- What a listener means by `name` (and `mbid`, unless it is empty): the artist `ref`, or no artist
-- if `ref` is 0.
CREATE TABLE name_choices (
    listener INTEGER NOT NULL,
    name TEXT NOT NULL,
    mbid TEXT NOT NULL,
    ref INTEGER NOT NULL,
    PRIMARY KEY (listener, name, mbid)
) WITHOUT ROWID;
