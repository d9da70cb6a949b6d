"""Download of the HetRec data set, verified against a pinned checksum."""

from __future__ import annotations

import hashlib
import tempfile
from pathlib import Path

from tagaura.core.data_directory import write_atomically
from tagaura.core.progress import Report
from tagaura.core.settings import Settings
from tagaura.errors import UnavailableError
from tagaura.http_client import HttpClient

HETREC_FILE_NAME = "hetrec2011-lastfm-2k.zip"
SHA256 = "6738f48195667ff03caaab4d32ca9a3133d8cc026b7c3cdaf6ce1010e913c59c"
HETREC_TERMS = (
    "HetRec 2011 holds data from Last.fm's users (https://www.last.fm), compiled by Iván Cantador, "
    "Ignacio Fernández-Tobías and Alejandro Bellogín and published by GroupLens.\n"
    "It is for non-commercial use only, and work that uses it should cite Last.fm."
)
_MAX_BYTES = 10_000_000


def download_hetrec(settings: Settings, report: Report) -> Path:
    """Download the archive into the data directory and return its path. A valid copy is reused."""
    archive_path = settings.data_directory.downloads_directory / HETREC_FILE_NAME
    if archive_path.is_file() and hashlib.sha256(archive_path.read_bytes()).hexdigest() == SHA256:
        return archive_path
    with HttpClient("HetRec", settings) as client, tempfile.TemporaryFile() as file:
        try:
            client.download(
                settings.hetrec_url,
                file,
                max_bytes=_MAX_BYTES,
                report=lambda done, total: report("Downloading", done, total),
            )
        except UnavailableError as error:
            raise UnavailableError(
                f"{error}. Check the setting hetrec_url, or fetch {HETREC_FILE_NAME} yourself "
                "and give it to `tagaura import`."
            ) from None
        file.seek(0)
        content = file.read()
    if (digest := hashlib.sha256(content).hexdigest()) != SHA256:
        raise UnavailableError(
            f"The download is not the HetRec archive: its SHA-256 checksum is {digest}, not "
            f"{SHA256}. Nothing was kept. Check the setting hetrec_url."
        )
    archive_path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(archive_path, content)
    return archive_path
