"""The data and the loopback servers behind a fuzzed service."""

import re
from contextlib import closing

from harness.dump_data import MirrorSize
from harness.dump_mirror import generate_mirror
from harness.factories import TOKEN, build_catalogue
from harness.fakes.commons import FakeCommons
from harness.fakes.data import generate_fake_artists, make_mbid
from harness.fakes.jellyfin import FakeJellyfin
from harness.fakes.lidarr import FakeLidarr
from harness.fakes.listenbrainz import USER_TOKEN, FakeListenBrainz
from harness.fakes.music_collection import PASSWORDS, MusicCollection
from harness.fakes.navidrome import FakeNavidrome
from harness.fakes.services import FakeServices
from harness.fakes.wikimedia_bulk import WikimediaBulkServer
from harness.mirror_server import MirrorServer, run_in_thread
from tagaura.accounts import passwords
from tagaura.accounts.tokens import create_token
from tagaura.client import Tagaura
from tagaura.domain.artist_names import ArtistRef
from tagaura.jobs.requests import ReindexJob
from tagaura.jobs.schedules import upsert_schedule
from tagaura.mbid_lists.access_links import create_link
from tagaura.mbid_lists.ranking import ListQuery
from tagaura.music_library.repository import store_library
from tests.service.conftest import BANDS, SPECIAL_CHARACTER_ARTISTS

#: Only DELETE requests name these, so that the other requests keep their data.
DELETABLE_LISTENERS = ("cy", "dee")
#: `cal` has no history.
LISTENERS = ("ann", "bob", "cal")
#: A change of password revokes tokens, so a separate listener has the password.
PASSWORD_OWNER = "pat"
OWNED_NAMES = [f"Band {n}" for n in (1, 2, 4, 5, 7, 8, 50, 52)]


def start_stand_ins(exit_stack, mirror_directory):
    """Return settings under which every outside service is a loopback server.

    The web app cannot change a setting that is given here, so no request can set an address.
    """
    collection, start = MusicCollection(dict.fromkeys(OWNED_NAMES)), exit_stack.enter_context
    services, navidrome = start(FakeServices()), FakeNavidrome(collection)
    services.data.add(*generate_fake_artists(4))
    navidrome.reports_real_paths = True
    generate_mirror(mirror_directory, MirrorSize(30, 60, 70, 40, 4, 12))
    values = services.build_setting_values(
        metabrainz_dumps_url=start(run_in_thread(MirrorServer(mirror_directory))).url,
        wikidata_query_url=f"{start(run_in_thread(WikimediaBulkServer())).url}/sparql",
    )
    servers = navidrome, FakeJellyfin(collection), FakeLidarr(), FakeListenBrainz(), FakeCommons()
    for server in servers:
        values |= start(server).build_setting_values()
    return values | {
        "token": TOKEN,
        "photo_sources": ["commons", "library"],
        "lidarr_listeners": ["ann"],
        "require_sign_in": False,
    }


def fill_data_directory(settings):
    """Store artists, listeners and what they own. Return the values that only this run knows."""
    records = [
        band | (_build_details(index) if index % 4 else {}) for index, band in enumerate(BANDS)
    ]
    bare_records = [{"name": "Untagged"}, {"name": "Band 1", "mbid": make_mbid("a homonym")}]
    client = Tagaura(settings)
    with closing(client.catalogue) as catalogue:
        build_catalogue(settings.data_directory.root, records + SPECIAL_CHARACTER_ARTISTS)
        for index, name in enumerate(("ann", "bob", "eve", *DELETABLE_LISTENERS)):
            _add_listener(client, name, range(index + 1, 60, 7))
        client.listeners.add("cal")
        client.listeners.add("ann", friends=["bob"])
        client.listeners.share("bob", reindex=False)
        build_catalogue(settings.data_directory.root, bare_records).catalogue.close()
        client.clouds.save("calm", {"tags": ["dream pop"]})
        store_library(catalogue, "lidarr", list(map(ArtistRef, OWNED_NAMES)))
        upsert_schedule(catalogue, ReindexJob(), every_hours=24)
        invitation = passwords.create_invitation(catalogue, PASSWORD_OWNER).token
        passwords.accept_invitation(catalogue, invitation, PASSWORDS["ann"], client_address="")
        links = [create_link(client, ListQuery(artist=["Band 2"]), "/") for _ in range(2)]
        urls = [links[1].url, client.discoveries.create_feed("eve", "").url]
        names = (*LISTENERS, *DELETABLE_LISTENERS, PASSWORD_OWNER)
        return {
            "tokens": {name: create_token(catalogue, name).token for name in names},
            "id": [create_token(catalogue, "cy").id],
            "link": [re.sub(".*=", "", url) for url in urls],
            "invitation": [passwords.create_invitation(catalogue, name).token for name in "xyz"],
            "discovery": [result.id for result in client.discoveries.show("ann").results[:3]],
        }


def _build_details(index):
    return {
        "bio": f"A loud band from Bristol, who toured with Band {index // 2}.",
        "begin": 1950 + index,
        "end": 1990 + index // 2 if index % 5 == 0 else None,
        "country": ("GB", "JP", "US")[index % 3],
        "type": "group",
        "image": "Missing.jpg" if index % 7 == 0 else f"Band {index}.jpg",
        "links": [{"relation": "member", "target": f"Band {index + 1}"}],
    }


def _add_listener(client, name, band_numbers):
    artists = [*(f"Band {number}" for number in band_numbers), "Bnad 3"]
    client.listeners.record(name, [{"artist": artist} for artist in artists])
    client.clouds.save("calm", {"tags": ["dream pop"]}, listener=name)
    if name in ("ann", "cy"):
        client.connections.add(name, "listenbrainz", secret=USER_TOKEN)
        client.connections.add(name, "subsonic", user="ann", secret=PASSWORDS["ann"])
        client.playlists.save("calm", listener=name, tags=["shoegaze"])
