"""The `Index` protocol: the only interface between query code and a back end.

An artist is identified by its *row* and a term by an integer id, both valid within one generation.
All fields share one range of term ids, so a weighted sum over fields is one sparse dot product.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Protocol

from msgspec import Struct, convert, to_builtins

from tagaura.domain.artist import Artist
from tagaura.domain.tag_rules import TagLists

if TYPE_CHECKING:  # the server's supervisor and job runner read a `Manifest` without loading numpy
    from tagaura.core.arrays import Array
    from tagaura.scoring.types import ArtistAttribute, Filter, Query, SparseVectors

#: Generations and Whoosh indexes of another format are rebuilt from the catalogue.
INDEX_FORMAT = 4

#: The largest `k` that `Index.find_similar_topics` must support.
MAX_SIMILAR_TAGS = 100

#: The field that has each cloud tag's share of the artist's votes, which steering reads.
TAG_SHARES = "tag_shares"


class Manifest(Struct, frozen=True):
    """The metadata of a generation, stored as `manifest.json`."""

    format: int
    name: str
    created: float
    starter: bool
    version: int  # the catalogue's version when it was read
    artists: int
    fields: dict[str, tuple[int, int]]  # each field's half-open range of term ids
    coverage: dict[str, int]  # the number of artists that have each field and attribute
    record_packs: list[str]
    tag_lists: TagLists  # the tag rules that were applied


class Card(Struct, frozen=True, gc=False):
    """An artist summary: the identifiers and names that a result list shows."""

    id: str
    name: str
    mbid: str | None = None
    disambiguation: str | None = None
    aliases: tuple[str, ...] = ()
    external_ids: dict[str, str] = {}
    metadata: dict[str, Any] = {}

    def copy_application_data(self) -> tuple[dict[str, str], dict[str, Any]]:
        """Return deep copies of `external_ids` and `metadata`, since summaries are cached."""
        return self.external_ids.copy(), to_builtins(self.metadata) if self.metadata else {}


def summarise_artist(artist: Artist) -> Card:
    return convert(artist, Card, from_attributes=True)


class Index(Protocol):
    """Read access to one generation, in this process or on Solr."""

    @property
    def manifest(self) -> Manifest: ...

    def search_top_k(self, query: Query, row_filter: Filter, k: int) -> tuple[Array, Array]:
        """Return the rows and scores of the `k` best artists with a positive score.

        They are in descending order of score, and the lower row comes first in a tie.
        """

    def search_top_k_batch(
        self,
        seed_rows: Array,
        field_weights: Array,
        decay_rates: Mapping[ArtistAttribute, float] | None,
        row_filter: Filter,
        k: int,
    ) -> tuple[Array, Array]:
        """Run `search_top_k` on each seed's own vector; return rows and scores of shape (seeds, k).

        `decay_rates=None` gives plain cosines. A remote back end raises `InvalidError`.
        """

    def select_top_k(self, rows: Array, scores: Array, row_filter: Filter, k: int) -> Array:
        """Return the indices of the `k` highest positive `scores` whose `rows` pass the filter."""

    def compute_keep_mask(self, row_filter: Filter) -> Array:
        """Return a boolean array of shape (artists,) that is True where `row_filter` accepts."""

    def count_rows(self, row_filter: Filter) -> int:
        """Return the number of artists that `row_filter` accepts."""

    def compute_all_scores(self, query: Query) -> Array | None:
        """Return the score of every row, or None if the back end cannot score exhaustively."""

    def get_arrays(self, prefix: str) -> Mapping[str, Array]:
        """Return the stored arrays named `prefix + key`, by key. A remote back end has none."""

    def compute_rank(self, query: Query, row_filter: Filter, row: int) -> int | None:
        """Return the 1-based rank of `row` among the results, or None if it is not one."""

    def find_similar_topics(self, term: int, k: int) -> tuple[Array, Array]:
        """Return the `k` other TOPICS terms with the highest cosine to `term`, and the cosines."""

    def get_vectors(self, rows: Array) -> SparseVectors:
        """Return the artists' term vectors, over every field except those in INVERTED_ONLY."""

    def get_attributes(self, rows: Array) -> Array:
        """Return the artists' `ArtistAttribute` values, as float32 of shape (attributes, rows)."""

    def get_artist_summaries(self, rows: Array) -> list[Card]:
        """Return the summary of each artist in `rows`."""

    def get_artists(self, rows: Array) -> list[Artist]:
        """Return the full record of each artist in `rows`."""

    def find_terms(self, field: str, keys: Sequence[str]) -> Array:
        """Return the term id (int32) of each of `keys` in `field`, or -1 for an unknown key."""

    def get_postings(self, terms: Array) -> list[Array]:
        """Return each term's posting list (ascending rows). On Solr, a long one costs a search."""

    def get_document_frequencies(self, terms: Array) -> Array:
        """Return the number of artists that have each term."""

    def get_term_texts(self, terms: Array) -> list[tuple[str, str]]:
        """Return each term's key and display label."""

    def get_concept_hashes(self, terms: Array) -> Array:
        """Return a uint64 for each term, which is equal for terms that are shown as one reason."""
