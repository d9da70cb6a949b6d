-- Schema 1 did not record who is shared. A listener stays shared only if all their plays come from
-- a published source: HetRec, Last.fm 360K, or ListenBrainz's top listeners of an artist. The last
-- differ from the users that the operator crawled by having no checkpoint and no friendships.
-- This is a single statement, because restoring an export of schema 1 runs it too.
UPDATE listeners SET sharing = 1
WHERE listener NOT IN (SELECT listener FROM marks)
AND listener NOT IN (SELECT listener FROM crawled_listeners)
AND listener IN (
    SELECT listener FROM listens WHERE batch NOT IN (SELECT batch FROM pending) GROUP BY listener
    HAVING min(
        source IN ('hetrec', 'lastfm360k')
        OR source = 'listenbrainz'
        AND listener NOT IN (SELECT listener FROM friends UNION SELECT friend FROM friends)
    )
);
