BEGIN TRANSACTION;
CREATE TABLE artists (
    artist INTEGER PRIMARY KEY AUTOINCREMENT,
    local_id TEXT NOT NULL,
    merged_into INTEGER,
    version INTEGER NOT NULL DEFAULT 0
);
INSERT INTO "artists" VALUES(1,'',NULL,1);
INSERT INTO "artists" VALUES(2,'',NULL,1);
INSERT INTO "artists" VALUES(3,'',NULL,1);
INSERT INTO "artists" VALUES(4,'',NULL,1);
INSERT INTO "artists" VALUES(5,'',NULL,1);
INSERT INTO "artists" VALUES(6,'',NULL,2);
INSERT INTO "artists" VALUES(7,'',NULL,9);
INSERT INTO "artists" VALUES(8,'',7,8);
CREATE TABLE blocked_tags (
    artist INTEGER NOT NULL,
    tag TEXT NOT NULL,
    PRIMARY KEY (artist, tag)
) WITHOUT ROWID;
INSERT INTO "blocked_tags" VALUES(7,'ambient');
CREATE TABLE claims (
    artist INTEGER NOT NULL,
    source TEXT NOT NULL,
    batch INTEGER NOT NULL,
    patch TEXT NOT NULL,
    UNIQUE (artist, source, batch)
);
INSERT INTO "claims" VALUES(1,'hetrec',1,'{"id":"hetrec:1","name":"Artist 1"}');
INSERT INTO "claims" VALUES(2,'hetrec',1,'{"id":"hetrec:2","name":"Artist 2"}');
INSERT INTO "claims" VALUES(3,'hetrec',1,'{"id":"hetrec:3","name":"Artist 3"}');
INSERT INTO "claims" VALUES(4,'hetrec',1,'{"id":"hetrec:4","name":"Artist 4"}');
INSERT INTO "claims" VALUES(5,'hetrec',1,'{"id":"hetrec:5","name":"Artist 5"}');
INSERT INTO "claims" VALUES(6,'hetrec',1,'{"id":"hetrec:6","name":"Artist 6"}');
INSERT INTO "claims" VALUES(7,'records',2,'{"id":"own:1","name":"Sóley Nørd","mbid":"00000000-0000-4000-8000-000000000001","tags":{"folk":5.0,"ambient":2.0},"bio":"A folk singer.","links":[{"relation":"genre","target":"Folk music"}]}');
INSERT INTO "claims" VALUES(8,'records',2,'{"id":"own:2","name":"Soley Nord Duo","tags":{"folk":1.0}}');
INSERT INTO "claims" VALUES(6,'records',2,'{"id":"hetrec:6","tags":{"dub":4.0,"folk":2.0}}');
CREATE TABLE clock (version INTEGER NOT NULL, identity TEXT NOT NULL);
INSERT INTO "clock" VALUES(13,'a8d15ec96f5ba9fe');
CREATE TABLE clouds (
    listener INTEGER NOT NULL,
    name TEXT NOT NULL,
    query TEXT NOT NULL,
    PRIMARY KEY (listener, name)
);
INSERT INTO "clouds" VALUES(5,'quiet','{"tags": [{"tag": "folk"}]}');
CREATE TABLE crawl_steps (
    step TEXT NOT NULL,
    artist INTEGER NOT NULL,
    subject BLOB NOT NULL,
    at REAL NOT NULL,
    found BLOB NOT NULL,
    UNIQUE (step, artist, subject)
);
INSERT INTO "crawl_steps" VALUES('listenbrainz.top',0,X'5757AB61CD2DEC270E9C771CB185067E',1.79941222185783076289e+09,X'6E756C6C');
CREATE TABLE crawled_listeners (
    listener INTEGER NOT NULL,
    step TEXT NOT NULL,
    at REAL NOT NULL,
    PRIMARY KEY (listener, step)
) WITHOUT ROWID;
INSERT INTO "crawled_listeners" VALUES(10,'artists',1.79941222185828280451e+09);
CREATE TABLE expert_ranks (
    listener INTEGER NOT NULL,
    ref INTEGER NOT NULL,
    batch INTEGER NOT NULL,
    rank INTEGER NOT NULL,
    PRIMARY KEY (listener, ref, batch)
) WITHOUT ROWID;
INSERT INTO "expert_ranks" VALUES(8,6,6,1);
CREATE TABLE friends (
    listener INTEGER NOT NULL,
    friend INTEGER NOT NULL,
    batch INTEGER NOT NULL,
    PRIMARY KEY (listener, friend, batch)
) WITHOUT ROWID;
INSERT INTO "friends" VALUES(1,2,1);
INSERT INTO "friends" VALUES(2,1,1);
INSERT INTO "friends" VALUES(5,1,5);
INSERT INTO "friends" VALUES(5,6,5);
CREATE TABLE handles (
    handle TEXT NOT NULL,
    artist INTEGER NOT NULL,
    PRIMARY KEY (handle, artist)
) WITHOUT ROWID;
INSERT INTO "handles" VALUES('id:hetrec:1',1);
INSERT INTO "handles" VALUES('name:artist1',1);
INSERT INTO "handles" VALUES('id:hetrec:2',2);
INSERT INTO "handles" VALUES('name:artist2',2);
INSERT INTO "handles" VALUES('id:hetrec:3',3);
INSERT INTO "handles" VALUES('name:artist3',3);
INSERT INTO "handles" VALUES('id:hetrec:4',4);
INSERT INTO "handles" VALUES('name:artist4',4);
INSERT INTO "handles" VALUES('id:hetrec:5',5);
INSERT INTO "handles" VALUES('name:artist5',5);
INSERT INTO "handles" VALUES('id:hetrec:6',6);
INSERT INTO "handles" VALUES('name:artist6',6);
INSERT INTO "handles" VALUES('id:own:1',7);
INSERT INTO "handles" VALUES('mbid:00000000-0000-4000-8000-000000000001',7);
INSERT INTO "handles" VALUES('name:soleynord',7);
INSERT INTO "handles" VALUES('id:own:2',8);
INSERT INTO "handles" VALUES('name:soleynordduo',8);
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
INSERT INTO "jobs" VALUES(1,'reindex','done','command',0,0,1.79941222185918641091e+09,0.0,1.79941222186132884029e+09,1.79941222242371559147e+09,10,NULL,'Indexed 7 artists (8 analysed) in 0.6 s. Your own catalogue now serves in place of the starter catalogue.','{"generation":"20270108-124342-c8c0f14e","artists":7,"analysed":8}',NULL,'{"kind":"reindex","full":false}');
CREATE TABLE libraries (library TEXT PRIMARY KEY, refreshed REAL NOT NULL);
INSERT INTO "libraries" VALUES('subsonic',1.79941223830950832365e+09);
CREATE TABLE library_artists (
    library TEXT NOT NULL,
    name TEXT NOT NULL,
    mbid TEXT NOT NULL,
    PRIMARY KEY (library, name, mbid)
) WITHOUT ROWID;
INSERT INTO "library_artists" VALUES('subsonic','Artist 1','');
CREATE TABLE list_links (
    link INTEGER PRIMARY KEY AUTOINCREMENT,
    digest TEXT NOT NULL UNIQUE,
    listener INTEGER,
    created REAL NOT NULL,
    query TEXT NOT NULL
);
INSERT INTO "list_links" VALUES(1,'a41977eabc37caa5998a98e141ab3356ba6e165ad030d4afd7c705391e7128eb',5,1.79941224083525609968e+09,'{}');
CREATE TABLE listeners (
    listener INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,
    batch INTEGER NOT NULL DEFAULT 0,
    version INTEGER NOT NULL DEFAULT 0
);
INSERT INTO "listeners" VALUES(1,'hetrec:2',0,1);
INSERT INTO "listeners" VALUES(2,'hetrec:3',1,1);
INSERT INTO "listeners" VALUES(3,'hetrec:4',0,12);
INSERT INTO "listeners" VALUES(4,'aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa',3,3);
INSERT INTO "listeners" VALUES(5,'ann',0,13);
INSERT INTO "listeners" VALUES(6,'bob',0,4);
INSERT INTO "listeners" VALUES(7,'hetrec:1',4,4);
INSERT INTO "listeners" VALUES(8,'eve',6,6);
INSERT INTO "listeners" VALUES(9,'listenbrainz:top',8,10);
INSERT INTO "listeners" VALUES(10,'listenbrainz:me',8,10);
INSERT INTO "listeners" VALUES(11,'killed',9,0);
CREATE TABLE listens (
    listener INTEGER NOT NULL,
    ref INTEGER NOT NULL,
    source TEXT NOT NULL,
    batch INTEGER NOT NULL,
    plays REAL NOT NULL,
    PRIMARY KEY (listener, ref, source, batch)
) WITHOUT ROWID;
INSERT INTO "listens" VALUES(1,1,'hetrec',1,21.0);
INSERT INTO "listens" VALUES(1,2,'hetrec',1,22.0);
INSERT INTO "listens" VALUES(1,3,'hetrec',1,23.0);
INSERT INTO "listens" VALUES(2,2,'hetrec',1,32.0);
INSERT INTO "listens" VALUES(2,3,'hetrec',1,33.0);
INSERT INTO "listens" VALUES(2,4,'hetrec',1,34.0);
INSERT INTO "listens" VALUES(3,3,'hetrec',1,43.0);
INSERT INTO "listens" VALUES(3,4,'hetrec',1,44.0);
INSERT INTO "listens" VALUES(3,5,'hetrec',1,45.0);
INSERT INTO "listens" VALUES(3,12,'recorded',0,1.0);
INSERT INTO "listens" VALUES(4,6,'lastfm360k',3,7.0);
INSERT INTO "listens" VALUES(4,7,'lastfm360k',3,3.0);
INSERT INTO "listens" VALUES(5,5,'recorded',0,1.0);
INSERT INTO "listens" VALUES(5,8,'history',7,1.0);
INSERT INTO "listens" VALUES(5,8,'table',4,9.0);
INSERT INTO "listens" VALUES(5,10,'history',7,1.0);
INSERT INTO "listens" VALUES(6,8,'table',4,4.0);
INSERT INTO "listens" VALUES(6,9,'table',4,4.0);
INSERT INTO "listens" VALUES(7,8,'table',4,3.0);
INSERT INTO "listens" VALUES(9,11,'listenbrainz',8,50.0);
INSERT INTO "listens" VALUES(10,8,'listenbrainz',8,8.0);
INSERT INTO "listens" VALUES(11,6,'table',9,1.0);
CREATE TABLE marks (
    listener INTEGER NOT NULL,
    ref INTEGER NOT NULL,
    mark TEXT NOT NULL CHECK (mark IN ('like', 'dislike', 'block')),
    PRIMARY KEY (listener, ref, mark)
) WITHOUT ROWID;
INSERT INTO "marks" VALUES(5,1,'like');
INSERT INTO "marks" VALUES(5,2,'dislike');
INSERT INTO "marks" VALUES(5,3,'block');
CREATE TABLE pending (batch INTEGER PRIMARY KEY AUTOINCREMENT);
INSERT INTO "pending" VALUES(9);
CREATE TABLE plays (
    listener INTEGER NOT NULL,
    at INTEGER NOT NULL,
    source TEXT NOT NULL,
    ref INTEGER NOT NULL,
    track INTEGER NOT NULL,
    batch INTEGER NOT NULL,
    PRIMARY KEY (listener, at, source, ref, track, batch)
) WITHOUT ROWID;
INSERT INTO "plays" VALUES(5,1709287200,'table',10,977436050,7);
INSERT INTO "plays" VALUES(5,1709373600,'table',8,4023803357,7);
CREATE TABLE recorded_plays (
    listener INTEGER NOT NULL,
    at INTEGER NOT NULL,
    ref INTEGER NOT NULL,
    plays INTEGER NOT NULL,
    PRIMARY KEY (listener, at, ref)
) WITHOUT ROWID;
INSERT INTO "recorded_plays" VALUES(3,1700000000,12,1);
INSERT INTO "recorded_plays" VALUES(5,1700000000,5,1);
CREATE TABLE refs (
    ref INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    mbid TEXT NOT NULL,
    fold TEXT NOT NULL,
    UNIQUE (name, mbid)
);
INSERT INTO "refs" VALUES(1,'hetrec:1','','hetrec1');
INSERT INTO "refs" VALUES(2,'hetrec:2','','hetrec2');
INSERT INTO "refs" VALUES(3,'hetrec:3','','hetrec3');
INSERT INTO "refs" VALUES(4,'hetrec:4','','hetrec4');
INSERT INTO "refs" VALUES(5,'hetrec:5','','hetrec5');
INSERT INTO "refs" VALUES(6,'Artist 1','','artist1');
INSERT INTO "refs" VALUES(7,'Artist 2','','artist2');
INSERT INTO "refs" VALUES(8,'Artist 6','','artist6');
INSERT INTO "refs" VALUES(9,'Artist 5','','artist5');
INSERT INTO "refs" VALUES(10,'Sóley Nørd','','soleynord');
INSERT INTO "refs" VALUES(11,'Sóley Nørd','00000000-0000-4000-8000-000000000001','soleynord');
INSERT INTO "refs" VALUES(12,'hetrec:6','','hetrec6');
CREATE TABLE schedules (
    schedule INTEGER PRIMARY KEY AUTOINCREMENT,
    request TEXT NOT NULL UNIQUE,
    every_hours REAL NOT NULL,
    next_run REAL NOT NULL
);
INSERT INTO "schedules" VALUES(1,'{"kind":"reindex","full":false}',24.0,1.79949864083638978e+09);
CREATE TABLE taggings (
    artist INTEGER NOT NULL,
    listener INTEGER NOT NULL,
    tag TEXT NOT NULL,
    batch INTEGER NOT NULL,
    PRIMARY KEY (artist, listener, tag, batch)
) WITHOUT ROWID;
INSERT INTO "taggings" VALUES(1,1,'folk',1);
INSERT INTO "taggings" VALUES(2,1,'folk',1);
INSERT INTO "taggings" VALUES(3,2,'dub',1);
INSERT INTO "taggings" VALUES(4,3,'dub',1);
CREATE TABLE unwanted_tags (
    listener INTEGER NOT NULL,
    tag TEXT NOT NULL,
    PRIMARY KEY (listener, tag)
) WITHOUT ROWID;
INSERT INTO "unwanted_tags" VALUES(5,'dub');
CREATE TABLE wanted_mbids (mbid TEXT PRIMARY KEY, asked REAL NOT NULL) WITHOUT ROWID;
INSERT INTO "wanted_mbids" VALUES('00000000-0000-4000-8000-000000000002',1.79941224083879137041e+09);
CREATE INDEX artists_by_version ON artists (version);
CREATE INDEX artists_by_merge ON artists (merged_into) WHERE merged_into IS NOT NULL;
CREATE INDEX handles_by_artist ON handles (artist);
CREATE INDEX jobs_by_state ON jobs (state, kind);
CREATE INDEX listeners_by_version ON listeners (version);
CREATE INDEX taggings_by_listener ON taggings (listener);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('pending',9);
INSERT INTO "sqlite_sequence" VALUES('artists',8);
INSERT INTO "sqlite_sequence" VALUES('listeners',11);
INSERT INTO "sqlite_sequence" VALUES('jobs',1);
INSERT INTO "sqlite_sequence" VALUES('list_links',1);
INSERT INTO "sqlite_sequence" VALUES('schedules',1);
COMMIT;
PRAGMA user_version = 1;
PRAGMA journal_mode = WAL;
