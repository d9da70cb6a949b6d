-- `sharing` holds a `Sharing` value; 0 is private. `revision` counts the changes to a listener's
-- data. From this schema on, only a change that the index depends on advances `clock.version`.
ALTER TABLE listeners ADD COLUMN sharing INTEGER NOT NULL DEFAULT 0 CHECK (sharing IN (0, 1, 2));
ALTER TABLE listeners ADD COLUMN revision INTEGER NOT NULL DEFAULT 0;

-- The version at which a shared listener was last deleted or made private.
ALTER TABLE clock ADD COLUMN withdrawal_version INTEGER NOT NULL DEFAULT 0;

-- `listener` consents to being followed by `follower`.
CREATE TABLE allowed_followers (
    listener INTEGER NOT NULL,
    follower INTEGER NOT NULL,
    PRIMARY KEY (listener, follower)
) WITHOUT ROWID;

-- The committed taggings that count among an artist's tags. CROSS JOIN fixes the join order.
CREATE VIEW shared_taggings AS
SELECT artist, listener, tag, taggings.batch FROM taggings CROSS JOIN listeners USING (listener)
WHERE sharing AND taggings.batch NOT IN (SELECT batch FROM pending);
