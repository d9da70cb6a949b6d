"""Every kind of write to a private listener, for the tests of the privacy rule."""

import json

from hypothesis import strategies as st

from tagaura.accounts.passwords import create_invitation
from tagaura.accounts.tokens import create_token
from tagaura.catalogue.batch import open_batch
from tagaura.catalogue.live_plays import replace_play_totals
from tagaura.catalogue.play_counts import ensure_listener
from tagaura.catalogue.play_rows import PlayRecord
from tagaura.domain.artist_names import ArtistRef
from tagaura.domain.credits import Credit
from tagaura.music_library.repository import store_library

SHARED = "metal-fan-0"
OBSERVER = "observer"  # a private listener that follows HOUSEHOLD[0] without consent
HOUSEHOLD = ("ann", "bob", "hetrec:1")
ARTIST_IDS = ("Metal:1", "Metal:2", "Jazz:3", "Dance:4", "Unplayed:1", "Unplayed:2")


def write_in_batch(write):
    def apply(client, *arguments):
        with open_batch(client.catalogue) as batch:
            write(batch, *arguments)

    return apply


def record_event(kind):
    return lambda client, name, artist: client.listeners.record(
        name, [{"artist": artist, "kind": kind}]
    )


def write_for_listener(write):
    """Wrap `write`, which needs its listener to exist."""

    def apply(client, name, artist):
        client.listeners.add(name)
        write(client, name, artist)

    return apply


def submit_listen(client, name, artist):
    metadata = {"artist_name": artist.replace(":", " "), "track_name": "Song"}
    payload = [{"listened_at": 1_700_000_000, "track_metadata": metadata}]
    body = json.dumps({"listen_type": "single", "payload": payload})
    client.connections.submit_listens(name, body.encode())


def store_server_totals(client, name, artist):
    with client.catalogue.write_transaction() as db:
        totals = {Credit(artist.replace(":", " ")): 70}
        replace_play_totals(db, ensure_listener(db, name), "subsonic", totals)


def rate_discovery(client, name, artist):
    client.discoveries.create_feed(name, "http://localhost/")
    for result in client.discoveries.show(name).results[:1]:
        client.discoveries.set_feedback(name, result.id, "known")


#: The writes that need their listener to exist.
LISTENER_WRITES = {
    "block": lambda client, name, artist: client.listeners.block(name, artists=[artist]),
    "scrobble": submit_listen,
    "server total": store_server_totals,
    "name choice": lambda client, name, artist: client.listeners.choose_name(
        name, "Metal 1", artist=artist
    ),
    "weekly list": rate_discovery,
    "cloud": lambda client, name, artist: client.clouds.save("mix", {"artists": [artist]}, name),
    "token": lambda client, name, artist: create_token(client.catalogue, name),
    "invitation": lambda client, name, artist: create_invitation(client.catalogue, name),
    "library": lambda client, name, artist: store_library(
        client.catalogue, "subsonic", [ArtistRef(artist.replace(":", " "))]
    ),
    "delete": lambda client, name, artist: client.listeners.delete(name, reindex=False),
}


#: Every kind of write to a private listener, as a function of (client, name, artist id).
WRITES = {
    "total": write_in_batch(
        lambda batch, name, artist: batch.put_listens(name, ArtistRef(artist), 900, source="table")
    ),
    "imported play": write_in_batch(
        lambda batch, name, artist: batch.add_play(
            name, PlayRecord((Credit(artist),), 5, "", "file")
        )
    ),
    "tagging": write_in_batch(lambda batch, name, artist: batch.add_tagging(name, artist, "acid")),
    "new tag": write_in_batch(lambda batch, name, artist: batch.add_tagging(name, artist, "zeuhl")),
    "expert rank": write_in_batch(
        lambda batch, name, artist: batch.put_expert_rank(name, ArtistRef(artist), 1)
    ),
    "follow": lambda client, name, artist: client.listeners.add(name, friends=[SHARED, OBSERVER]),
    **{kind: record_event(kind) for kind in ("play", "like", "dislike")},
    **{kind: write_for_listener(write) for kind, write in LISTENER_WRITES.items()},
}
write_sequences = st.lists(
    st.tuples(*map(st.sampled_from, (list(WRITES), HOUSEHOLD, ARTIST_IDS))), min_size=4, max_size=25
)
EVERY_WRITE = [
    (kind, name, artist)
    for kind in WRITES
    for name in (HOUSEHOLD[-1:] if kind == "delete" else HOUSEHOLD)
    for artist in ("Metal:1", "Unplayed:1")
]
