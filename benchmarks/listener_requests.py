"""One round of every request that reads or writes the catalogue.

A function takes `RequestRecorder.send` and a `Household`, and deletes what it creates.
"""

import secrets
import time
from datetime import date, timedelta
from functools import partial
from urllib.parse import parse_qsl, urlsplit

from benchmarks.household import LISTENER
from harness.fakes.listenbrainz import USER_TOKEN

#: Why a request is not interactive.
OTHER_SERVER, PASSWORD_HASH = "another server", "a password hash"
WHOLE_HISTORY, ERASURE = "a whole history", "secure erasure"
OWNER = {"listener": LISTENER}
#: What the three-column page adds to its requests.
PAGE_OPTIONS = OWNER | {"reasons": 8, "profile_limit": 60, "context_limit": 12}


def send_profile_requests(send, household):
    """Read the listener in each way. The first request finds them changed by the last round."""
    send("GET listener", OWNER)
    response = send("POST recommend", PAGE_OPTIONS, variant="a listener")
    edits = [
        {"source": source["source"], "item": source["items"][0]["id"], "weight": 0.3}
        for source in response["context"]
        if source["items"]
    ]
    artists = [{"artist": response["profile"][0]["id"], "weight": 0.2}]
    for variant, options in {
        "every layer reweighted": {"artists": artists, "context": edits, "sources": {"aura": 0.5}},
        "`adventure`": {"adventure": 0.7},
        "`cross-source`": {"strategy": "cross-source"},
        "a tag": {"tags": [household.draw_tag()]},
        "`library` and `country`": {"library": "unowned", "country": ["GB"]},
        "`where`": {"where": f'"{household.draw_tag()}" OR "{household.draw_tag()}"'},
        "`since`": {"since": str(date.today() - timedelta(300 + secrets.randbelow(100)))},
    }.items():
        send("POST recommend", PAGE_OPTIONS | options, variant=f"a listener, {variant}")
    dropped_history = {"artists": [artist.id for artist in household.played], "listener": None}
    send("POST recommend", PAGE_OPTIONS | dropped_history, variant="a dropped history")
    options = OWNER | {"artist": household.draw_seed().id, "library": "owned"}
    send("GET similar", options, variant="a blocklist and `library`")
    for path in ("cloud", "similar", "clusters", "names"):
        send(f"GET listener/{path}", OWNER)
    send("GET listeners")
    send("GET listener/export", OWNER, exemption=WHOLE_HISTORY)


def send_feedback(send, household):
    artist = household.draw_seed()
    event = {"artist": artist.id, "kind": "like"}
    send("POST listener/events", OWNER | {"events": [event]}, variant="a like")
    send("POST listener/events", OWNER | {"events": [{"artist": artist.id}]}, variant="a play")
    send("POST listener/blocklist", OWNER | {"artists": household.draw_ids(1)})
    send("POST listeners", OWNER)
    token = send("POST listener/tokens", OWNER)
    send("GET /1/validate-token", token=token["token"])
    track = {"artist_name": household.draw_seed().name, "track_name": "Song"}
    listen = {"listened_at": int(time.time()), "track_metadata": track}
    send(
        "POST /1/submit-listens",
        {"listen_type": "single", "payload": [listen]},
        token=token["token"],
    )
    send("POST recommend", PAGE_OPTIONS, variant="a listener, after a scrobble")
    send("GET listener/tokens", OWNER)
    send("DELETE listener/tokens", OWNER | {"id": token["id"]})
    for choice in ("ignore", "undo"):
        send("POST listener/names", OWNER | {"name": "Local Band 9", choice: True})
    query = {"artists": [artist.id], "tags": [household.draw_tag()]}
    send("POST clouds", OWNER | {"name": "New", "query": query})
    send("GET clouds", OWNER)
    send("GET cloud", OWNER | {"name": "New"})
    send("DELETE cloud", OWNER | {"name": "New"})


def send_discovery_requests(send, household):
    with household.client.catalogue.write_transaction() as db:  # as if it were Monday
        db.execute("UPDATE discoveries SET week = date(week, '-7 days')")
    results = send("GET listener/discoveries", OWNER, variant="the week's first")["results"]
    send("GET listener/discoveries", OWNER)
    if results:
        feedback = {"artist": results[0]["id"], "feedback": "like"}
        send("POST listener/discoveries/feedback", OWNER | feedback)
    url = send("POST listener/feed", OWNER)["url"]
    send("GET /feed", dict(parse_qsl(urlsplit(url).query)))
    send("GET listener/feed", OWNER)
    send("DELETE listener/feed", OWNER)


def send_music_server_requests(send, household):
    send_outbound = partial(send, exemption=OTHER_SERVER)
    playlist = OWNER | {"name": "New"}
    send_outbound("POST playlists", playlist)
    send_outbound("POST playlists/m3u", playlist | {"artists": [household.played[0].id]})
    send_outbound("POST playlists/refresh", playlist)
    send("GET playlists", OWNER)
    send_outbound("DELETE playlists", playlist)
    connection = OWNER | {"service": "listenbrainz"}
    send_outbound("POST listener/connections", connection | {"secret": USER_TOKEN})
    send("POST listener/connections/sync", connection)
    send("GET listener/connections", OWNER)
    send("DELETE listener/connections", connection)
    send("GET library")
    send("GET lidarr/artists", {"artist": household.draw_ids(15)})
    if mbid := household.draw_seed().mbid:
        send_outbound("POST lidarr/artists", {"artist": mbid})
        link = send("POST links", OWNER)
        send("GET /lidarr", dict(parse_qsl(urlsplit(link["url"]).query)), variant="a listener")
        send(f"DELETE links/{link['id']}")
    send("GET links")
    send_outbound("GET lidarr/options")
    send_outbound("POST settings/test", {"server": "subsonic"})
    send_outbound("GET artist/photo", {"artist": secrets.choice(household.played[:400]).id})


def send_account_requests(send, household):
    """Invite a guest, who signs in, uploads a history, is shared, and is deleted."""
    guest, password = {"listener": f"guest {secrets.token_hex(4)}"}, secrets.token_hex(8)
    invitation = {"invitation": send("POST invitations", guest)["url"].rpartition("=")[2]}
    send("POST invitations/check", invitation)
    send("POST invitations/accept", invitation | {"password": password}, exemption=PASSWORD_HASH)
    passwords = {"current_password": password, "new_password": password}
    send("POST listener/password", guest | passwords, exemption=PASSWORD_HASH)
    credentials = {"name": guest["listener"], "password": password}
    token = send("POST session", credentials, exemption=PASSWORD_HASH)["token"]
    send("GET session", token=token)
    send("DELETE session", token=token)
    send("GET accounts")
    upload = {"body": household.small_history.read_bytes(), "variant": "5,000 plays"}
    send("POST history", exemption=WHOLE_HISTORY, **upload)
    send("POST listener/history", guest, exemption=WHOLE_HISTORY, **upload)
    send("POST listener/share", guest)
    send("DELETE listener", guest, exemption=ERASURE)


def send_operator_requests(send, household):
    name = f"New Band {secrets.token_hex(4)}"
    send("POST artists", [{"name": name, "tags": {household.draw_tag(): 1}}])
    send("GET status", variant="after a change")
    send("GET status")
    send("DELETE artists", {"artist": name})
    job = send("POST jobs", {"kind": "reindex"})["id"]
    send("GET jobs")
    send(f"GET jobs/{job}")
    send(f"POST jobs/{job}/cancel")
    schedule = send("POST schedules", {"job": {"kind": "reindex"}, "every_hours": 24})["id"]
    send("GET schedules")
    send(f"DELETE schedules/{schedule}")
    send("GET settings")
    send("POST settings", {"values": {"lidarr_search": False}})


LISTENER_ROUND = [
    send_profile_requests,
    send_feedback,
    send_discovery_requests,
    send_music_server_requests,
    send_operator_requests,
]
