"""Dispatching imported entries to a batch, and counting them by kind."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable

from tagaura.catalogue.batch import Batch
from tagaura.catalogue.database import Catalogue
from tagaura.catalogue.sharing import Sharing
from tagaura.domain.artist import ArtistRecord
from tagaura.domain.credits import Credit
from tagaura.errors import InvalidError
from tagaura.parsing.text_stream import InputRow

from ..backup.restore import RestoreResult, restore_export
from .archives import translate_read_errors
from .entries import (
    ExpertRankEntry,
    ExportEntry,
    FriendEntry,
    HomonymRecord,
    PlayCountBlock,
    PlayCountEntry,
    PlayEntry,
    StorableEntry,
    TagCountEntry,
    TaggingEntry,
)
from .file_reader import FileReader
from .formats import hetrec, lastfm_360k
from .repository import TagCountSpool

#: The sources of published data sets. A file cannot choose its source, as it can a listener's name.
_PUBLISHED_SOURCES = (hetrec.SOURCE, lastfm_360k.SOURCE)
_ENTRY_LABELS: dict[type, str] = {
    ArtistRecord: "artists",
    HomonymRecord: "artists",
    TagCountEntry: "tag counts",
    TaggingEntry: "taggings",
    FriendEntry: "friendships",
    ExpertRankEntry: "expert ranks",
}


class EntryWriter:
    """Dispatches entries to a batch, and counts them by kind."""

    def __init__(
        self,
        catalogue: Catalogue,
        reader: FileReader,
        tag_spool: TagCountSpool,
        listener: str | None,
        is_shared: bool,
    ) -> None:
        self._reader, self._tag_counts, self._listener = reader, tag_spool, listener
        self._catalogue, self._is_shared = catalogue, is_shared
        self.owner: str | None = None
        self.restored = RestoreResult(0, 0, changed=False)
        self.counts: Counter[str] = Counter()
        self.played: dict[Credit, float] = defaultdict(int)
        self._last_rejected_row = ("", 0)

    def write_entries(
        self, batch: Batch, entries: Iterable[tuple[InputRow, StorableEntry]]
    ) -> None:
        """Queue `entries` in `batch`. The loop is written out for plays, for its speed."""
        played, play_row_count, count_row_count = self.played, 0, 0
        for row, entry in entries:
            if isinstance(entry, PlayEntry):
                name = entry.listener or self.owner or self._require_listener()
                play_row_count += 1
                for credit in entry.artists:
                    played[credit] += 1
                batch.add_play(name, entry)
            elif isinstance(entry, PlayCountEntry):
                name = entry.listener or self.owner or self._require_listener()
                count_row_count += 1
                played[entry.artist] += entry.plays
                batch.add_listens(name, entry.artist, entry.plays, entry.source)
            elif isinstance(entry, PlayCountBlock):
                self._write_block(batch, entry)
                continue
            else:
                self._write_other_entry(batch, row, entry)
                continue
            if self._is_shared:
                batch.share_listener(name)
            elif entry.source in _PUBLISHED_SOURCES:
                batch.share_listener(name, Sharing.PUBLISHED)
        self.counts.update({"plays": play_row_count, "play counts": count_row_count})

    def _write_block(self, batch: Batch, block: PlayCountBlock) -> None:
        names = block.listeners or [self._require_listener()] * len(block.plays)
        played = self.played
        for artist, plays in zip(block.artists, block.plays, strict=True):
            played[artist] += plays
        self.counts["play counts"] += len(names)
        batch.add_many_listens(names, block.artists, block.plays, block.source)
        for name in set(names) if self._is_shared else ():
            batch.share_listener(name)

    def _write_other_entry(self, batch: Batch, row: InputRow, entry: StorableEntry) -> None:
        """Queue `entry` in `batch`. Tag counts are spooled, and an export is restored at once."""
        if isinstance(entry, ExportEntry):
            with translate_read_errors():
                self.restored = restore_export(self._catalogue, entry.stream)
            self.counts.update(
                artists=self.restored.artist_count, listeners=self.restored.listener_count
            )
            return
        self.counts[_ENTRY_LABELS[type(entry)]] += 1
        location = (type(entry), row)
        if self._is_shared and isinstance(entry, TaggingEntry | FriendEntry | ExpertRankEntry):
            batch.share_listener(
                entry.expert if isinstance(entry, ExpertRankEntry) else entry.listener
            )
        if isinstance(entry, TaggingEntry):
            batch.add_tagging(entry.listener, entry.artist_id, entry.tag, location=location)
        elif isinstance(entry, TagCountEntry):
            self._tag_counts.add(row, entry)
        elif isinstance(entry, ArtistRecord):
            batch.put_artist(entry, location=location)
        elif isinstance(entry, HomonymRecord):
            batch.put_artist(entry.record, by_name=False, location=location)
        elif isinstance(entry, FriendEntry):
            batch.add_friend(entry.listener, entry.friend, location=location)
        elif isinstance(entry, ExpertRankEntry):
            self.played[Credit(*entry.artist)] += 0
            batch.put_expert_rank(entry.expert, entry.artist, entry.rank, location=location)

    def reject(self, location: tuple[type, InputRow] | None, error: Exception) -> None:
        """Handle a row that the batch rejected. `location` is its entry type and input row."""
        if location:  # None for tag counts, whose rows `write_tag_counts` rejects itself
            self.reject_kind(*location, error)

    def reject_kind(self, kind: type, row: InputRow, error: Exception) -> None:
        """Move `row` from the stored count of entry type `kind` to the rejected rows."""
        self.counts[_ENTRY_LABELS[kind]] -= 1
        if (row.file, row.line) != self._last_rejected_row:  # a row may list several tags
            self._last_rejected_row = (row.file, row.line)
            self._reader.reject(row, error)

    def _require_listener(self) -> str:
        """Return the listener for entries that name none, or raise if none was given."""
        if self._listener is None:
            format_name = self._reader.formats[-1]
            advice = "Say whose with --listener NAME"
            if self._reader.columns.get("plays", "").lower() == "count":
                advice += ". If the counts are public tag votes, name the columns artist,tag,count"
            raise InvalidError(f"It reads as one listener's ({format_name}). {advice}")
        self.owner = self._listener
        return self.owner
