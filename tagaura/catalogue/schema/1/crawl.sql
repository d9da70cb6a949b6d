-- Finished crawl steps, and what each found that later steps need. A failure leaves no row.
-- `artist` is 0 for an answer that belongs to no one artist. `subject` is a hash of the question,
-- so a name from someone's history that matched nothing is not kept here.
CREATE TABLE crawl_steps (
    step TEXT NOT NULL,
    artist INTEGER NOT NULL,
    subject BLOB NOT NULL,
    at REAL NOT NULL,
    found BLOB NOT NULL,
    UNIQUE (step, artist, subject)
);

-- When a crawled user's artists, or friends, were last read.
CREATE TABLE crawled_listeners (
    listener INTEGER NOT NULL,
    step TEXT NOT NULL,
    at REAL NOT NULL,
    PRIMARY KEY (listener, step)
) WITHOUT ROWID;
