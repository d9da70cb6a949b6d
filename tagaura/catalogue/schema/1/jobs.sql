-- The queue and its history. `request`, `progress` and `result` are JSON. A job is `held` while a
-- process owns its lock file; a held job whose lock is free has died. `version` is the
-- catalogue's when the job started.
CREATE TABLE jobs (
    job INTEGER PRIMARY KEY AUTOINCREMENT,
    kind TEXT NOT NULL,
    state TEXT NOT NULL DEFAULT 'queued',
    origin TEXT NOT NULL,
    held INTEGER NOT NULL DEFAULT 0,
    cancelling INTEGER NOT NULL DEFAULT 0,
    created REAL NOT NULL,
    not_before REAL NOT NULL,
    started REAL,
    finished REAL,
    version INTEGER,
    progress TEXT,
    summary TEXT,
    result TEXT,
    error TEXT,
    request TEXT NOT NULL
);
CREATE INDEX jobs_by_state ON jobs (state, kind);

CREATE TABLE schedules (
    schedule INTEGER PRIMARY KEY AUTOINCREMENT,
    request TEXT NOT NULL UNIQUE,
    every_hours REAL NOT NULL,
    next_run REAL NOT NULL
);
