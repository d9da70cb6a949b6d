"""Streaming a remote archive through a partial file, so that an interrupted download resumes."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Generator
from contextlib import closing
from pathlib import Path

from tagaura.http_client import HttpClient
from tagaura.http_responses import FetchError, HttpResponse, TransientError

from .decompression import INPUT_CHUNK_BYTES
from .member_reader import RejectedDumpError
from .mirror import IDENTITY_ENCODING, RemoteDump

_CONTENT_RANGE = re.compile(r"bytes (\d+)-")


def iter_archive_chunks(client: HttpClient, dump: RemoteDump, path: Path) -> Generator[bytes]:
    """Yield the bytes already in `path`, then download the rest and append them to it.

    After the last chunk, raise `RejectedDumpError` if the archive does not match `dump.sha256`.
    """
    checksum = hashlib.sha256()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch()
    with path.open("r+b") as file:
        while chunk := file.read(INPUT_CHUNK_BYTES):
            checksum.update(chunk)
            yield chunk
        with closing(_RemoteReader(client, dump, file.tell())) as reader:
            # Each chunk has its own retry budget, so only a lack of progress ends the download.
            while chunk := client.run_with_retries(reader.read_chunk):
                file.write(chunk)
                checksum.update(chunk)
                yield chunk
    if dump.sha256 and checksum.hexdigest() != dump.sha256:
        raise RejectedDumpError("the archive does not match its SHA-256 checksum")


class _RemoteReader:
    """Reads an archive from `offset`. After a failure, the next read opens a new connection."""

    def __init__(self, client: HttpClient, dump: RemoteDump, offset: int) -> None:
        self._client, self._dump, self._offset = client, dump, offset
        self._body: Generator[bytes] | None = None

    def close(self) -> None:
        if self._body:
            self._body.close()

    def read_chunk(self) -> bytes:
        """Return the next bytes, or none at the end of the archive."""
        if self._dump.size is not None and self._offset >= self._dump.size:
            return b""
        body, self._body = self._body or self._iter_body(), None
        chunk = next(body, b"")
        self._body, self._offset = body, self._offset + len(chunk)
        return chunk

    def _iter_body(self) -> Generator[bytes]:
        """Request the bytes from the current offset. If Range is ignored, discard those before."""
        headers = IDENTITY_ENCODING | ({"Range": f"bytes={self._offset}-"} if self._offset else {})
        with self._client.open_response(self._dump.url, headers=headers) as response:
            if response.status_code == 416:  # the offset is the end of the file
                return
            HttpResponse(response.status_code, response.headers, b"").raise_for_status()
            position = 0
            if response.status_code == 206:
                match = _CONTENT_RANGE.match(response.headers.get("Content-Range", ""))
                if not match or (position := int(match[1])) > self._offset:
                    raise FetchError("the response has another range than was requested")
            while chunk := response.raw.read1(INPUT_CHUNK_BYTES, decode_content=False):
                new_bytes, position = chunk[self._offset - position :], position + len(chunk)
                if new_bytes:
                    yield new_bytes
            if position < (self._dump.size or 0):
                raise TransientError("the response was truncated")
