-- Plays recorded one by one. They add to whatever was imported, and are summed in `listens` too.
CREATE TABLE recorded_plays (
    listener INTEGER NOT NULL,
    at INTEGER NOT NULL,
    ref INTEGER NOT NULL,
    plays INTEGER NOT NULL,
    PRIMARY KEY (listener, at, ref)
) WITHOUT ROWID;

-- A listener's feedback on an artist.
CREATE TABLE marks (
    listener INTEGER NOT NULL,
    ref INTEGER NOT NULL,
    mark TEXT NOT NULL CHECK (mark IN ('like', 'dislike', 'block')),
    PRIMARY KEY (listener, ref, mark)
) WITHOUT ROWID;

CREATE TABLE unwanted_tags (
    listener INTEGER NOT NULL,
    tag TEXT NOT NULL,
    PRIMARY KEY (listener, tag)
) WITHOUT ROWID;

-- Saved steering clouds, as JSON. Listener 0 holds those that belong to nobody.
CREATE TABLE clouds (
    listener INTEGER NOT NULL,
    name TEXT NOT NULL,
    query TEXT NOT NULL,
    PRIMARY KEY (listener, name)
);
