"""Finding the dumps on MetaBrainz's file server, or on a static mirror of it."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

from tagaura.http_client import HttpClient
from tagaura.http_responses import FetchError, HttpResponse

#: Byte offsets refer to the stored file, so the server must not compress it again.
IDENTITY_ENCODING = {"Accept-Encoding": "identity"}
_JSON_DUMPS_PATH = "data/json-dumps"

_STATISTICS_PATH = "listenbrainz/fullexport"
_STAMP = re.compile(r"\b\d{8}-\d{6}\b")
_STATISTICS_DIRECTORY = re.compile(r"listenbrainz-dump-(\d+)-(\d{8}-\d{6})-full(?![\w-])")
_STATISTICS_ARCHIVE = re.compile(r"listenbrainz-statistics-dump-\d{8}-\d{6}\.tar\.zst(?![\w.])")
#: The server keeps two dumps, and a third directory appears during an upload.
_MAX_CANDIDATES = 3


class RemoteDump(NamedTuple):
    url: str
    stamp: str  # YYYYMMDD-HHMMSS
    size: int | None  # in bytes, if the server declares it
    sha256: str  # in hexadecimal, or "" if none is published


class Mirror:
    """Both `list_` methods return dumps newest first, and raise `FetchError` if there is none.

    A checksum is uploaded after its archive, so a dump without one is listed only if no dump has
    one.
    """

    def __init__(self, client: HttpClient, base_url: str) -> None:
        self._client, self._base_url = client, base_url.rstrip("/")

    def fetch_latest_stamp(self) -> str | None:
        """Return the content of the JSON dumps' `LATEST` file, or None if it is missing."""
        match = _STAMP.match(self._fetch_text(f"{_JSON_DUMPS_PATH}/LATEST"))
        return match[0] if match else None

    def list_json_dumps(self, file_name: str) -> list[RemoteDump]:
        """Return the MusicBrainz dumps that have `file_name`, up to the one that `LATEST` names."""
        latest_stamp = self.fetch_latest_stamp()
        stamps = sorted(set(_STAMP.findall(self._fetch_text(f"{_JSON_DUMPS_PATH}/"))), reverse=True)
        if latest_stamp:
            stamps = [latest_stamp, *(stamp for stamp in stamps if stamp < latest_stamp)]
        checksum_line = re.compile(rf"^([0-9a-f]{{64}}) [ *]?{re.escape(file_name)}\s*$", re.M)
        dumps = []
        for stamp in stamps[:_MAX_CANDIDATES]:
            directory = f"{_JSON_DUMPS_PATH}/{stamp}"
            match = checksum_line.search(self._fetch_text(f"{directory}/SHA256SUMS"))
            dumps.append(
                self._probe_archive(f"{directory}/{file_name}", stamp, match[1] if match else "")
            )
        return self._select_complete_dumps(dumps, f"{file_name} under {_JSON_DUMPS_PATH}")

    def list_statistics_dumps(self) -> list[RemoteDump]:
        """Return the ListenBrainz statistics dumps. They have listings, but no `LATEST`."""
        matches = _STATISTICS_DIRECTORY.finditer(self._fetch_text(f"{_STATISTICS_PATH}/"))
        directories = sorted({(match[2], int(match[1]), match[0]) for match in matches})
        dumps = []
        for stamp, _, name in reversed(directories[-_MAX_CANDIDATES:]):
            directory = f"{_STATISTICS_PATH}/{name}"
            if archive := _STATISTICS_ARCHIVE.search(self._fetch_text(f"{directory}/")):
                path = f"{directory}/{archive[0]}"
                match = re.match(r"[0-9a-f]{64}", self._fetch_text(f"{path}.sha256"))
                dumps.append(self._probe_archive(path, stamp, match[0] if match else ""))
        return self._select_complete_dumps(dumps, f"statistics dump under {_STATISTICS_PATH}")

    def _select_complete_dumps(
        self, candidates: Iterable[RemoteDump | None], description: str
    ) -> list[RemoteDump]:
        if not (dumps := [dump for dump in candidates if dump]):
            raise FetchError(f"{self._client.name}: the server lists no {description}")
        return [dump for dump in dumps if dump.sha256] or dumps

    def _fetch_text(self, path: str) -> str:
        """Return a small file or a directory listing, or "" if it is missing or not listable."""

        def parse_response(response: HttpResponse) -> str:
            if response.status == 404 or (response.status == 403 and path.endswith("/")):
                return ""
            response.raise_for_status()
            return response.body.decode(errors="replace")

        return self._client.fetch(f"{self._base_url}/{path}", parse_response)

    def _probe_archive(self, path: str, stamp: str, sha256: str) -> RemoteDump | None:
        """Read an archive's size from a HEAD request. Return None if it does not exist."""
        url = f"{self._base_url}/{path}"

        def request_size() -> RemoteDump | None:
            with self._client.open_response(
                url, method="HEAD", headers=IDENTITY_ENCODING
            ) as response:
                if response.status_code == 404:
                    return None
                if response.status_code in (405, 501):  # the server does not implement HEAD
                    return RemoteDump(url, stamp, None, sha256)
                HttpResponse(response.status_code, response.headers, b"").raise_for_status()
                length = response.headers.get("Content-Length", "")
                return RemoteDump(url, stamp, int(length) if length.isdecimal() else None, sha256)

        return self._client.run_with_retries(request_size)
