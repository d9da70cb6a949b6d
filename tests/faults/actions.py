"""Writers that no command runs, and the preparation of scenarios. Each takes the settings first."""

import logging
import shutil
import sqlite3
import sys
import time
from contextlib import closing
from pathlib import Path

import requests

from harness.dump_mirror import DEFAULT_STAMP
from harness.factories import AUTH_HEADERS, TOKEN
from tagaura.accounts.repository import insert_token
from tagaura.accounts.tokens import hash_secret
from tagaura.catalogue.connection_repository import list_due_forwarding
from tagaura.catalogue.database import Catalogue
from tagaura.catalogue.listener_repository import require_listener
from tagaura.cli.main import main
from tagaura.client import Tagaura
from tagaura.connections.forwarding import forward_due_listens
from tagaura.service.app import create_app

RELEASE_DIRECTORY = Path(__file__).parents[1] / "indexer/backup/release_0_1_0"
#: Ann's tokens, by kind.
SECRETS = {
    kind: f"00000000-0000-4000-8000-00000000000{index}"
    for index, kind in enumerate(("device", "session", "invitation"))
}


def post_json(settings, path, body, headers=AUTH_HEADERS):
    """Send one request to the application. Any error but a 503 is unexpected."""
    logging.disable(logging.WARNING)  # the request log
    http_client = create_app(settings.with_values(token=TOKEN)).test_client()
    response = http_client.post(path, json=body, headers=headers)
    assert response.status_code in (200, 201, 503), response.text
    if response.status_code == 503:
        print(response.text.strip(), file=sys.stderr)
        sys.exit(1)


def import_upload(settings, path):
    """Run the command that the service runs for an uploaded history."""
    root = settings.data_directory.root
    sys.argv[1:] = ["import", "--listener=ann", f"--upload-to={root}", str(path)]
    main()


def send_queued_listens(settings):
    catalogue = Catalogue(settings.data_directory)
    while list_due_forwarding(catalogue.db, now := time.time() + 7200):
        forward_due_listens(settings, catalogue, now)


def set_discovery_feedback(settings):
    discoveries = Tagaura(settings).discoveries
    discoveries.set_feedback("ann", discoveries.show("ann").results[0].id, "like")


def delete_listener(settings):
    Tagaura(settings).listeners.delete("ann", reindex=False)


def create_tokens(settings):
    with (
        closing(Catalogue(settings.data_directory)) as catalogue,
        catalogue.write_transaction() as db,
    ):
        key = require_listener(db, "ann").key
        for kind, secret in SECRETS.items():
            insert_token(db, key, hash_secret(secret), kind, "old", now=time.time(), expires=None)


def connect_subsonic(settings):
    client = Tagaura(settings)
    with closing(client.catalogue):
        client.connections.add("ann", "subsonic")


def write_partial_download(settings):
    """Store the first half of the artist dump, as an interrupted download does."""
    url = f"{settings.metabrainz_dumps_url}/data/json-dumps/{DEFAULT_STAMP}/artist.tar.xz"
    content, directory = requests.get(url).content, settings.data_directory.downloads_directory
    directory.mkdir(exist_ok=True)
    (directory / f"musicbrainz-{DEFAULT_STAMP}.part").write_bytes(content[: len(content) // 2])


def clear_data_directory(settings):
    shutil.rmtree(settings.data_directory.root)
    settings.data_directory.root.mkdir()


def write_released_catalogue(settings):
    """Replace the data directory's content by a catalogue of schema 1."""
    clear_data_directory(settings)
    with closing(sqlite3.connect(settings.data_directory.catalogue_path)) as db:
        db.executescript((RELEASE_DIRECTORY / "catalogue.sql").read_text(encoding="utf-8"))
        db.executescript("DELETE FROM pending; PRAGMA journal_mode = WAL")
