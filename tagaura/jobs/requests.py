"""Job request types, their JSON encoding, and the rules for merging them."""

from __future__ import annotations

from typing import Literal

import msgspec
from msgspec import Struct
from msgspec.structs import asdict, replace

from tagaura.schemas.crawl import MAX_SEEDS, CrawlRequest, validate_crawl_request
from tagaura.schemas.download import DownloadRequest


class ReindexJob(Struct, frozen=True, forbid_unknown_fields=True, tag_field="kind", tag="reindex"):
    """Index the changed artists, or all artists if `full` is set."""

    full: bool = False


class CrawlJob(CrawlRequest, frozen=True, tag_field="kind", tag="crawl"):
    """Crawl from the given seeds."""

    def to_crawl_request(self) -> CrawlRequest:
        return validate_crawl_request(asdict(self))


class DownloadJob(DownloadRequest, frozen=True, tag_field="kind", tag="download"):
    """Download or refresh the open data, as `tagaura download open` does."""


class LibraryJob(Struct, frozen=True, forbid_unknown_fields=True, tag_field="kind", tag="library"):
    """Refresh the music library `name`, or every configured library if it is null."""

    name: Literal["subsonic", "jellyfin", "lidarr"] | None = None


JobRequest = ReindexJob | CrawlJob | DownloadJob | LibraryJob

_decoder: msgspec.json.Decoder[JobRequest] = msgspec.json.Decoder(JobRequest)


def get_job_kind(request: JobRequest) -> str:
    return str(request.__struct_config__.tag)


def encode_job_request(request: JobRequest) -> str:
    return msgspec.json.encode(request).decode()


def decode_job_request(text: str) -> JobRequest:
    return _decoder.decode(text)


def merge_job_requests(queued: JobRequest, new: JobRequest) -> JobRequest | None:
    """Return one request that covers both `queued` and `new`, or None if there is none.

    Crawls merge only if they differ in `artists` alone and have no `limit`, which they would share.
    """
    if isinstance(queued, ReindexJob) and isinstance(new, ReindexJob):
        return ReindexJob(queued.full or new.full)
    if isinstance(queued, CrawlJob) and isinstance(new, CrawlJob) and new.limit is None:
        artists = list(dict.fromkeys([*queued.artists, *new.artists]))
        if replace(queued, artists=[]) == replace(new, artists=[]) and len(artists) <= MAX_SEEDS:
            return replace(queued, artists=artists)
    return queued if queued == new else None


def get_listener_names(request: JobRequest) -> list[str]:
    """Return the names of the listeners and external users in `request`."""
    return [*request.listeners, *request.users] if isinstance(request, CrawlJob) else []
