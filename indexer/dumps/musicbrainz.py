"""Stage 2: the artists of MusicBrainz's JSON dump that have listeners or tags."""

from __future__ import annotations

import msgspec
from msgspec import Raw, Struct

from tagaura.catalogue.batch import Batch
from tagaura.catalogue.dump_imports import read_dump_import
from tagaura.catalogue.tombstones import read_deleted_mbids
from tagaura.domain.artist import ArtistRecord
from tagaura.domain.artist_names import MBID_PATTERN

from ..crawlers.musicbrainz_json import parse_artist, to_artist_record
from ..population import read_listener_counts
from . import repository
from .context import StageContext
from .member_reader import MemberReader, RejectedDumpError
from .retired_artists import retire_missing_artists

#: An artist with a line this long is nearly always kept, so the selection pass would be wasted.
_MIN_UNFILTERED_LINE_BYTES = 50_000


class _SelectionKeys(Struct, gc=False):
    """The keys that decide whether a line is kept. Decoding allocates nothing for the others.

    Key order varies and relations nest the same keys, so a substring search cannot decide it.
    """

    id: str
    tags: list[Raw] | None = None
    genres: list[Raw] | None = None


def select_listened_mbids(context: StageContext) -> set[str]:
    """Return the MBIDs with at least `min_listeners` listeners in the population."""
    counts = read_listener_counts(context.settings.data_directory)
    return {mbid for mbid, count in counts.items() if count >= context.request.min_listeners}


def import_artists(context: StageContext, member: MemberReader, mbids: set[str]) -> str:
    """Store the artists that are in `mbids`, have tags or are in the catalogue; summarise them.

    Deleted artists are omitted. The newest dump also retires the stored MBIDs that it lacks.
    """
    catalogue = context.catalogue
    selected_mbids = mbids | repository.read_mbids(catalogue.db)
    decode_selection_keys = msgspec.json.Decoder(_SelectionKeys).decode

    dump_mbids: set[str] = set()

    def decode_record(line: bytes) -> ArtistRecord | None:
        try:
            if len(line) < _MIN_UNFILTERED_LINE_BYTES:
                keys = decode_selection_keys(line)
                if not (keys.id in selected_mbids or keys.tags or keys.genres):
                    return None
            record = to_artist_record(parse_artist(line))
        except Exception:
            # The artist of an invalid line still exists, and may be any of those that it names.
            dump_mbids.update(MBID_PATTERN.findall(line.decode(errors="replace")))
            raise
        return record if record and (record.tags or record.mbid in selected_mbids) else None

    # Nothing is stored until the archive is verified. Encoded records take a fifth of the memory.
    encode = msgspec.msgpack.Encoder().encode
    encoded_records = {
        str(record.mbid): encode(record) for record in member.decode_lines(decode_record)
    }
    if not encoded_records:
        raise RejectedDumpError("no artist in it has tags or enough listeners")
    for mbid in read_deleted_mbids(catalogue.db):
        encoded_records.pop(mbid, None)
    dump_mbids.update(encoded_records)
    artist_count = len(encoded_records)
    decode = msgspec.msgpack.Decoder(ArtistRecord).decode
    records = (decode(encoded_records.pop(mbid)) for mbid in sorted(encoded_records))

    def register_batch(batch: Batch) -> None:
        """It precedes the commit, since a rerun after a kill would not write the patches again."""
        batch.flush()
        with catalogue.write_transaction() as db:
            repository.add_dump_batch(db, batch.number)

    batch = context.store_records("Storing artists", records, artist_count, register_batch)
    summary = f"{artist_count:,} artists, {len(batch.changed_artists):,} of them new or changed"
    previous = read_dump_import(catalogue.db, "musicbrainz")
    # A local file may be an extract, or older than the catalogue.
    if previous.size and context.dump_stamp and context.dump_stamp >= previous.stamp:
        context.report_progress("Following MusicBrainz's merges and removals", 0, None)
        summary += retire_missing_artists(catalogue, dump_mbids, mbids)
    return summary
