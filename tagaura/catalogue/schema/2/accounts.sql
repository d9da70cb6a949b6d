-- A listener's password, as an Argon2id hash in PHC string format.
CREATE TABLE passwords (listener INTEGER PRIMARY KEY, hash TEXT NOT NULL);

-- A listener's credentials other than the password. `digest` is the SHA-256 of the secret. Times
-- are in seconds since the epoch, and a null `expires` means never.
CREATE TABLE tokens (
    token INTEGER PRIMARY KEY AUTOINCREMENT,
    listener INTEGER NOT NULL,
    kind TEXT NOT NULL CHECK (kind IN ('device', 'session', 'invitation')),
    digest TEXT NOT NULL UNIQUE,
    label TEXT NOT NULL,
    created REAL NOT NULL,
    last_used REAL,
    expires REAL
);
CREATE INDEX tokens_by_listener ON tokens (listener);

-- Recent password attempts that have not succeeded. `account` and `client` are digests.
CREATE TABLE password_attempts (account TEXT NOT NULL, client TEXT NOT NULL, at REAL NOT NULL);
