-- Every weekly list. `week` is the ISO date of its Monday, and `entry` the result as JSON.
CREATE TABLE discoveries (
    listener INTEGER NOT NULL,
    week TEXT NOT NULL,
    position INTEGER NOT NULL,
    ref INTEGER NOT NULL,
    is_known INTEGER NOT NULL DEFAULT 0,
    entry TEXT NOT NULL,
    PRIMARY KEY (listener, week, position)
);

-- The hash of the secret in each listener's feed URL.
CREATE TABLE discovery_feeds (listener INTEGER PRIMARY KEY, digest TEXT NOT NULL UNIQUE);
