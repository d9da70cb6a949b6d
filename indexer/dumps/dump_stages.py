"""The three stages that read a MetaBrainz dump, from a mirror or from a local file."""

from __future__ import annotations

from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import xxhash

from tagaura.catalogue.dump_imports import DumpImport, read_dump_import, write_dump_import
from tagaura.http_client import HttpClient
from tagaura.schemas.download import StageName

from ..population import DamagedPopulationError, read_population
from . import albums, listenbrainz, musicbrainz
from .context import StageContext
from .decompression import BackgroundDecompressor
from .member_reader import MemberReader, RejectedDumpError
from .mirror import Mirror, RemoteDump
from .resumable_download import iter_archive_chunks

#: The compressed size of the statistics dump up to the end of its first member, rounded up.
_STATISTICS_PREFIX_BYTES = 750_000_000
_BYTES_PER_MB = 1e6


class DumpStage(NamedTuple):
    name: StageName
    archive_name: str | None  # in a JSON dump's directory; None for the statistics dump
    member_name: str
    select_mbids: Callable[[StageContext], set[str]]
    import_member: Callable[[StageContext, MemberReader, set[str]], str]

    def list_dumps(self, mirror: Mirror) -> list[RemoteDump]:
        if self.archive_name:
            return mirror.list_json_dumps(self.archive_name)
        return mirror.list_statistics_dumps()

    def estimate_download_bytes(self, file_size: int) -> int:
        """Return how much of an archive of `file_size` bytes the stage reads."""
        return file_size if self.archive_name else min(file_size, _STATISTICS_PREFIX_BYTES)


DUMP_STAGES = {
    stage.name: stage
    for stage in (
        DumpStage(
            "listenbrainz",
            None,
            "artists_all_time.jsonl",
            lambda context: set(),
            listenbrainz.import_population,
        ),
        DumpStage(
            "musicbrainz",
            "artist.tar.xz",
            "mbdump/artist",
            musicbrainz.select_listened_mbids,
            musicbrainz.import_artists,
        ),
        DumpStage(
            "albums",
            "release-group.tar.xz",
            "mbdump/release-group",
            albums.select_catalogue_mbids,
            albums.import_albums,
        ),
    )
}


def get_partial_path(context: StageContext, stage: DumpStage, stamp: str) -> Path:
    return context.settings.data_directory.downloads_directory / f"{stage.name}-{stamp}.part"


def is_up_to_date(context: StageContext, stage: DumpStage, dump: RemoteDump) -> bool:
    """Return whether `dump` or a newer one was imported, with the same selection of artists."""
    previous = read_dump_import(context.catalogue.db, stage.name)
    if context.request.force or previous.stamp < dump.stamp:
        return False
    try:
        if stage.name == "listenbrainz":
            return read_population(context.settings.data_directory) is not None
        return previous.selection == _hash_mbids(stage.select_mbids(context))
    except DamagedPopulationError:
        return False


def download_newest_dump(
    context: StageContext, stage: DumpStage, client: HttpClient, dumps: list[RemoteDump]
) -> str:
    """Import the first of `dumps` that is not rejected, and return a summary.

    A rejected dump never gives way to one that is already imported: that raises the rejection.
    """
    rejections: list[str] = []
    for dump in dumps:
        if is_up_to_date(context, stage, dump):
            if rejections:
                break
            _delete_partial_files(context, stage)
            return f"the dump {dump.stamp} is already imported"
        try:
            summary = _download_dump(context, stage, client, dump)
        except RejectedDumpError as error:
            rejections.append(f"the dump {dump.stamp} was rejected: {error}")
        else:
            return "; ".join([f"{summary}, from the dump {dump.stamp}", *rejections])
    raise RejectedDumpError("; ".join([*rejections, "nothing was changed"]))


def import_archive(
    context: StageContext, stage: DumpStage, chunks: Generator[bytes], size: int, stamp: str
) -> str:
    """Import the stage's member from an archive of `size` bytes (0 if unknown); summarise it."""
    mbids, total_bytes = stage.select_mbids(context), stage.estimate_download_bytes(size)
    step = f"Reading {stage.archive_name or 'the listening statistics'} (MB)"

    def report_bytes(byte_count: int) -> None:
        total = total_bytes / _BYTES_PER_MB if 0 < byte_count <= total_bytes else None
        context.report_progress(step, byte_count / _BYTES_PER_MB, total)

    with closing(BackgroundDecompressor(chunks, report_bytes)) as source:
        member = MemberReader(
            source,
            stage.member_name,
            previous_size=context.read_previous_size(stage.name),
            read_to_end=bool(stage.archive_name),
        )
        summary = stage.import_member(replace(context, dump_stamp=stamp), member, mbids)
    dump_import = DumpImport(stamp, member.byte_count, _hash_mbids(mbids))
    write_dump_import(context.catalogue, stage.name, dump_import)
    if member.invalid_line_count:
        summary += f" (invalid lines skipped: {member.invalid_line_count:,})"
    return summary


def _download_dump(
    context: StageContext, stage: DumpStage, client: HttpClient, dump: RemoteDump
) -> str:
    """Import one dump. Its partial file is kept only if the download was interrupted."""
    path = get_partial_path(context, stage, dump.stamp)
    is_resumed = path.exists()
    chunks = iter_archive_chunks(client, dump, path)
    try:
        summary = import_archive(context, stage, chunks, dump.size or 0, dump.stamp)
    except RejectedDumpError:
        path.unlink(missing_ok=True)
        if not is_resumed:
            raise
        return _download_dump(context, stage, client, dump)  # the local part may be what is damaged
    _delete_partial_files(context, stage)
    return summary


def _delete_partial_files(context: StageContext, stage: DumpStage) -> None:
    pattern = get_partial_path(context, stage, "*")
    for path in pattern.parent.glob(pattern.name):
        path.unlink(missing_ok=True)


def _hash_mbids(mbids: set[str]) -> str:
    return xxhash.xxh3_128_hexdigest("".join(sorted(mbids)).encode())
