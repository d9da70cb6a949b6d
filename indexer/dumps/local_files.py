"""Importing dump files that the user has downloaded."""

from __future__ import annotations

import io
import tarfile
from collections.abc import Generator, Iterable
from contextlib import closing, suppress
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout

from tagaura.catalogue.database import Catalogue
from tagaura.core.progress import Report
from tagaura.core.settings import Settings
from tagaura.errors import ConflictError
from tagaura.jobs.repository import get_kind_lock_name
from tagaura.schemas.download import DownloadRequest, StageName

from ..crawlers.artist_join import join_musicbrainz_artists
from .context import StageContext
from .decompression import DECOMPRESSION_ERRORS, INPUT_CHUNK_BYTES, decompress_chunks
from .dump_stages import DUMP_STAGES, import_archive
from .member_reader import is_tar_header

#: The prefix in which a member's header or a whole first line must lie.
_SAMPLE_BYTES = 1 << 21
#: The keys by which the first line of an extracted member is recognised.
_KEYS_BY_STAGE: dict[StageName, set[str]] = {
    "listenbrainz": {"user_id", "data", "from_ts"},
    "musicbrainz": {"id", "sort-name", "gender"},
    "albums": {"id", "artist-credit", "primary-type"},
}


def find_dump_files(settings: Settings, files: Iterable[str]) -> dict[str, StageName]:
    """Return the stage of each of `files` that is a dump, in the order in which stages run.

    Without a population to select from, an artist dump is left to the importer, which keeps every
    artist.
    """
    stage_by_file = {file: name for file in files if (name := _detect_dump_stage(Path(file)))}
    has_population = (
        "listenbrainz" in stage_by_file.values() or settings.data_directory.population_path.exists()
    )
    return {
        file: name
        for name in DUMP_STAGES
        for file in stage_by_file
        if stage_by_file[file] == name and (has_population or name != "musicbrainz")
    }


def _detect_dump_stage(path: Path) -> StageName | None:
    """Return the stage that reads `path`, an archive or its extracted member, or else None."""
    if not path.is_file():
        return None
    sample = b""
    with suppress(OSError, *DECOMPRESSION_ERRORS), closing(_iter_file_chunks(path)) as chunks:
        for chunk in decompress_chunks(chunks, _SAMPLE_BYTES):
            if len(sample := sample + chunk) >= _SAMPLE_BYTES:
                break
    with suppress(tarfile.TarError, msgspec.DecodeError, UnicodeError, RecursionError):
        if not is_tar_header(sample):
            keys = msgspec.json.decode(sample.partition(b"\n")[0], type=dict[str, msgspec.Raw])
            matches = (name for name, required in _KEYS_BY_STAGE.items() if required <= keys.keys())
            return next(matches, None)
        with tarfile.open(fileobj=io.BytesIO(sample), mode="r|") as archive:
            for member in archive:
                for stage in DUMP_STAGES.values():
                    if f"/{member.name}".endswith(f"/{stage.member_name}"):
                        return stage.name
    return None


def import_dump_file(settings: Settings, path: Path, name: StageName, report: Report) -> str:
    """Run the stage `name` on a local file, as a download with default options would."""
    lock_path = settings.data_directory.get_lock_path(get_kind_lock_name("download"))
    try:
        with (
            FileLock(lock_path, blocking=False),
            closing(Catalogue(settings.data_directory)) as catalogue,
        ):
            context = StageContext(settings, catalogue, DownloadRequest(), report)
            chunks, size = _iter_file_chunks(path), path.stat().st_size
            summary = import_archive(context, DUMP_STAGES[name], chunks, size, stamp="")
            if name != "listenbrainz":
                join_musicbrainz_artists(catalogue)
            return summary
    except Timeout:
        raise ConflictError("A download is running; wait for it, or cancel it") from None


def _iter_file_chunks(path: Path) -> Generator[bytes]:
    with path.open("rb") as file:
        while chunk := file.read(INPUT_CHUNK_BYTES):
            yield chunk
