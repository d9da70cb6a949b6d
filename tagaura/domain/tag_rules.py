"""Tag normalisation: spelling variants share a key, and stop tags are dropped."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import NamedTuple

import msgspec

from tagaura.core.data_directory import PACKAGED_CONFIG, DataDirectory
from tagaura.core.settings import read_toml
from tagaura.domain import artist_names
from tagaura.errors import InvalidError


class CleanTag(NamedTuple):
    key: str
    label: str


class TagLists(msgspec.Struct, forbid_unknown_fields=True):
    """The schema of `tags.toml`."""

    stop: list[str] = []
    stop_patterns: list[str] = []
    prose: list[str] = []
    aliases: dict[str, list[str]] = {}


class TagRules:
    """Aliases and stop tags. There is no allow list: an unknown tag is kept."""

    def __init__(self, lists: TagLists) -> None:
        self.lists = lists
        self._canonical = {
            _make_spelling_key(variant): CleanTag(_make_spelling_key(label), label)
            for label, variants in lists.aliases.items()
            for variant in (label, *variants)
        }
        self._stop_keys = frozenset(map(_make_spelling_key, lists.stop))
        self._stop_pattern = re.compile("|".join(lists.stop_patterns) or "(?!)")
        #: Keys of valid tags that are too common in English prose to extract from a biography.
        self.prose_keys = frozenset(map(self.make_key, lists.prose))
        #: For catalogue data. Request text is not cached, since its size would be unbounded.
        self.clean_tag = lru_cache(1 << 18)(self.clean_tag_uncached)

    @classmethod
    def load(cls, data_directory: DataDirectory | None = None) -> TagRules:
        """Return the packaged rules, extended by the data directory's `tags.toml` if it has one."""
        lists = msgspec.convert(
            tomllib.loads((PACKAGED_CONFIG / "tags.toml").read_text("utf-8")), TagLists
        )
        if data_directory is None or not (file := data_directory.tag_rules_path).exists():
            return cls(lists)
        try:
            custom_lists = msgspec.convert(read_toml(file), TagLists)
            lists.stop += custom_lists.stop
            lists.stop_patterns += custom_lists.stop_patterns
            lists.prose += custom_lists.prose
            lists.aliases |= custom_lists.aliases
            return cls(lists)
        except (msgspec.ValidationError, re.error) as error:
            raise InvalidError(f"Cannot use {file}: {error}") from None

    def make_key(self, text: str) -> str:
        """Return the key that `text` shares with its variants and aliases, even for a stop tag."""
        key = _make_spelling_key(text)
        return self._canonical[key].key if key in self._canonical else key

    def clean_tag_uncached(self, text: str) -> CleanTag | None:
        """Return the key and label of `text`, or None for a stop tag."""
        words = artist_names.split_words(text)
        key = "".join(words)
        if key in self._stop_keys or not any(map(str.isalnum, key)):
            return None
        if key in self._canonical:
            return self._canonical[key]
        if self._stop_pattern.search(" ".join(words)):
            return None
        return CleanTag(key, artist_names.normalise_text(text).lower())

    def get_dropped_keys(self, name: str, blocked: Iterable[str]) -> set[str]:
        """Return the tag keys to drop for one artist: its own `name`, and its `blocked` tags."""
        name_key = artist_names.make_name_key(name)
        return {name_key, f"the{name_key}", *map(self.make_key, blocked)}

    def build_aura(
        self, counts: Mapping[str, float], *, name: str, blocked: Iterable[str] = ()
    ) -> dict[CleanTag, float]:
        """Return `counts` summed by cleaned tag, without the artist's `name` and `blocked` tags."""
        dropped = self.get_dropped_keys(name, blocked)
        cleaned: dict[CleanTag, float] = {}
        for tag, count in zip(map(self.clean_tag, counts), counts.values(), strict=True):
            if tag and count > 0 and tag.key not in dropped:
                cleaned[tag] = cleaned.get(tag, 0) + count
        return cleaned


def _make_spelling_key(text: str) -> str:
    return "".join(artist_names.split_words(text))
