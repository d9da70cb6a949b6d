"""Uploaded listening histories, and the names in a listener's history.

A preview is an import into a temporary catalogue, so it gives the profile that storing would.
"""

from __future__ import annotations

import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Annotated, Literal

import flask
import numpy as np
from filelock import FileLock, Timeout
from msgspec import Struct, structs
from pydantic import Field

from tagaura.catalogue.database import Catalogue
from tagaura.catalogue.listener_repository import reject_case_variant
from tagaura.catalogue.play_counts import find_listener, iter_ref_names
from tagaura.client import Tagaura
from tagaura.core.data_directory import DataDirectory
from tagaura.domain.credits import estimate_lookup_count
from tagaura.errors import InvalidError, TooLargeError, UnavailableError
from tagaura.listeners.play_totals import ResolvedHistory
from tagaura.listeners.played_artists import list_played_artists
from tagaura.parsing.text_stream import ParseOptions
from tagaura.schemas import histories
from tagaura.schemas.requests import Name, RequestModel

from ..access import Access, get_caller
from ..routing import RouteTable
from .importer_process import ImportedFile, UnreadRow, run_importer

#: No form can send this type, so another site's page cannot post here without CORS.
UPLOAD_MEDIA_TYPE = "application/octet-stream"
MAX_UPLOAD_FILES = 200
MAX_LISTED_ARTISTS = 5_000
MAX_LISTED_PROBLEMS = 20
#: The server resolves an upload's names itself. A joint credit takes several look-ups.
MAX_ANONYMOUS_LOOKUPS = 15_000
_PREVIEW_LISTENER = "preview"

routes = RouteTable()


class HistoryParseRequest(RequestModel):
    encoding: Annotated[str, Field(pattern=r"^[\w-]{1,40}$")] | None = Field(
        None, description="The text's encoding, if it is not UTF-8."
    )
    date_order: Literal["dmy", "mdy"] | None = Field(None, description="How to read 01/02/2024.")
    decimal: Literal[".", ","] | None = Field(None, description="The decimal mark in tables.")
    sizes: Annotated[list[Annotated[int, Field(ge=0)]], Field(max_length=MAX_UPLOAD_FILES)] = Field(
        default_factory=list, description="Each file's size, if the body is several files in a row."
    )


class HistoryUploadRequest(HistoryParseRequest):
    listener: Name = Field(description="Whose history it is. A new name adds a private listener.")


class History(Struct, frozen=True):
    """A history after an upload. `rows` and the fields after it describe the uploaded files.

    `artists` are the most played of `artists_total`. `also_known` has the ids of the other artists
    that the listener plays, or may play under another spelling.
    """

    plays: float
    matched_plays: float
    artists_total: int
    unmatched_total: int
    artists: list[histories.PlayedArtist]
    also_known: list[str]
    rows: histories.RowCounts
    formats: list[str]
    columns: dict[str, str]
    skipped: dict[str, int]
    set_aside: int
    problems: list[UnreadRow]


@routes.post("/api/v1/history", body_media_type=UPLOAD_MEDIA_TYPE)
def post_history(tagaura: Tagaura, request: HistoryParseRequest) -> History:
    """The most played artists in a listening history, which is read and not stored.

    The body is the file, in any format that `tagaura import` reads. The server reads one anonymous
    and one signed-in upload at a time, and answers 503 to another. A large file needs a token.
    """
    with (
        _save_upload(tagaura, request) as paths,
        closing(Catalogue(DataDirectory(paths[0].parent / "data"))) as catalogue,
    ):
        files = _import_files(tagaura, request, paths, catalogue, _PREVIEW_LISTENER)
        if not get_caller().is_signed_in and (
            sum(map(estimate_lookup_count, iter_ref_names(catalogue.db))) > MAX_ANONYMOUS_LOOKUPS
        ):
            raise TooLargeError("Sign in to read a history with this many artists.")
        return _describe_history(tagaura, catalogue, _PREVIEW_LISTENER, files)


@routes.post("/api/v1/listener/history", access=Access.LISTENER, body_media_type=UPLOAD_MEDIA_TYPE)
def post_listener_history(tagaura: Tagaura, request: HistoryUploadRequest) -> History:
    """Add a history file to a listener's plays, as `tagaura import --listener` does.

    The totals are those of the listener's whole history afterwards. If one of several files is
    refused, those before it stay stored.
    """
    reject_case_variant(tagaura.catalogue.db, request.listener)
    with _save_upload(tagaura, request) as paths:
        files = _import_files(tagaura, request, paths, tagaura.catalogue, request.listener)
    return _describe_history(tagaura, tagaura.catalogue, request.listener, files)


@routes.get("/api/v1/listener/names", access=Access.LISTENER)
def get_names(tagaura: Tagaura, request: histories.NameReviewRequest) -> histories.NameReview:
    """The unmatched and doubtful names in a listener's history, and the listener's choices."""
    return tagaura.listeners.names(**dict(request))


@routes.post("/api/v1/listener/names", access=Access.LISTENER)
def post_names(tagaura: Tagaura, request: histories.NameChoiceRequest) -> histories.NameReview:
    """Say which artist a name in the history means, or ignore it, for past and future plays."""
    return tagaura.listeners.choose_name(**dict(request))


@contextmanager
def _save_upload(tagaura: Tagaura, request: HistoryParseRequest) -> Iterator[list[Path]]:
    """Yield the body's files in a temporary directory, while holding a lock on uploads.

    Anonymous callers have a separate lock, so that they cannot block a signed-in one.
    """
    ParseOptions(encoding=request.encoding)  # refuses an unknown encoding
    body = flask.request.get_data(cache=False)
    if request.sizes and sum(request.sizes) != len(body):
        raise InvalidError(f"`sizes` must add up to the body's {len(body)} bytes.", field="sizes")
    lock_name = "history" if get_caller().is_signed_in else "anonymous-history"
    try:
        lock = FileLock(tagaura.settings.data_directory.get_lock_path(lock_name), blocking=False)
        with lock, tempfile.TemporaryDirectory(prefix="tagaura-") as directory:
            paths: list[Path] = []
            for start, stop in pairwise(accumulate(request.sizes or [len(body)], initial=0)):
                paths.append(Path(directory, f"File {len(paths) + 1}"))
                paths[-1].write_bytes(memoryview(body)[start:stop])
            yield paths
    except Timeout:
        raise UnavailableError("Another history is being read; try again shortly.") from None


def _import_files(
    tagaura: Tagaura,
    request: HistoryParseRequest,
    paths: list[Path],
    catalogue: Catalogue,
    listener: str,
) -> list[ImportedFile]:
    """Import `paths` into `catalogue`, refusing anything but the plays of one person."""
    values = request.model_dump(exclude_none=True, exclude={"sizes"})
    values |= {"listener": listener, "upload_to": catalogue.data_directory.root.absolute()}
    if "\0" in listener:  # which no command-line argument can hold
        raise InvalidError("The listener's name holds a control character.", field="listener")
    options = [f"--{name.replace('_', '-')}={value}" for name, value in values.items()]
    return run_importer(tagaura.settings, paths, options)


def _describe_history(
    tagaura: Tagaura, catalogue: Catalogue, listener: str, files: list[ImportedFile]
) -> History:
    """Resolve the history of `listener` in `catalogue`, into which `files` were just imported."""
    snapshot, loader = tagaura.get_listener_snapshot()
    rows = histories.RowCounts(
        *map(sum, zip(*(structs.astuple(file.rows) for file in files), strict=True))
    )
    with catalogue.read_transaction() as db:
        # No listener is created by a file whose rows were all skipped.
        history = ResolvedHistory(db, find_listener(db, listener) or 0, loader.lookup)
        artists = list_played_artists(snapshot.index, history)
        if batches := [file.batch for file in files if file.batch]:
            rows = rows.add_duplicates(history.count_hidden_duplicates(batches[0], batches[-1]))
    known_rows = np.array(sorted(history.resolution.get_known_rows()), np.int64)
    listed_ids = {artist.id for artist in artists[:MAX_LISTED_ARTISTS]}
    known_ids = (summary.id for summary in snapshot.index.get_artist_summaries(known_rows))
    return History(
        plays=sum(artist.plays for artist in artists),
        matched_plays=sum(artist.plays for artist in artists if artist.id),
        artists_total=len(artists),
        unmatched_total=sum(artist.id is None for artist in artists),
        artists=artists[:MAX_LISTED_ARTISTS],
        also_known=[artist_id for artist_id in known_ids if artist_id not in listed_ids],
        rows=rows,
        formats=list(dict.fromkeys(name for file in files for name in file.formats)),
        columns={role: header for file in files for role, header in file.columns.items()},
        skipped=dict(sum((Counter(file.skipped) for file in files), Counter())),
        set_aside=rows.rejected,
        problems=[problem for file in files for problem in file.problems][:MAX_LISTED_PROBLEMS],
    )
