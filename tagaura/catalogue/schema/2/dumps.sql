-- What `download open` last imported, by stage or Wikidata query. `stamp` is the dump's
-- YYYYMMDD-HHMMSS, or empty for a local file. `size` counts a member's bytes or a query's rows.
-- `selection` is a hash of the MBIDs that the stage selected from the dump.
CREATE TABLE dump_imports (
    name TEXT PRIMARY KEY,
    stamp TEXT NOT NULL,
    size INTEGER NOT NULL,
    selection TEXT NOT NULL
) WITHOUT ROWID;
