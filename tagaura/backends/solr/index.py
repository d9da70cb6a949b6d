"""The `Index` of one Solr collection.

Solr scores in float32, from weights that are rounded up, so it only retrieves candidates. They are
re-scored here from their stored vectors, which gives the embedded back end's order and ties.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from tagaura.core.arrays import Array
from tagaura.domain.artist import Artist
from tagaura.errors import InvalidError, TooLargeError, UnavailableError
from tagaura.index.analyzers import MATCH_ALL_TERM
from tagaura.index.protocol import Card
from tagaura.scoring.contributions import split_scores
from tagaura.scoring.fields import INVERTED_ONLY, NAMES
from tagaura.scoring.sparse_ops import select_top_k_positive
from tagaura.scoring.types import EMPTY_INDICES, ArtistAttribute, Filter, Query, SparseVectors

from .connection import SolrConnection
from .documents import (
    NEAREST_REPLICAS,
    RECORD,
    SEARCHED,
    DocumentStore,
    Publication,
    SolrArtistDocument,
    StoredTagNeighbours,
    StoredVector,
    concatenate_parts,
    decode_attributes,
    format_document_ids,
    format_neighbours_id,
)
from .query_builder import MAX_QUERY_TERMS, SolrQueryBuilder
from .vocabulary import SolrVocabulary

#: The maximum number of results of one query. Every shard holds that many in memory.
MAX_RANKING_DEPTH = 20_000

#: The number of candidates beyond `k` in the first request.
_EXTRA_CANDIDATE_COUNT = 8
#: The relative error by which Solr's arithmetic may lower a score.
_ROUNDING_TOLERANCE = 1e-5
#: To compute a rank, scores within this relative distance of the artist's are compared exactly.
_NEAR_TIE_TOLERANCE = 1e-4
_MAX_NEAR_TIES = 1_000
#: Up to this many excluded rows are removed here, since Solr is faster without a filter.
_MAX_CLIENT_SIDE_EXCLUSIONS = 64
#: How many rows one request tests against a filter.
_FILTER_BATCH_SIZE = 1_000


class _SelectResult(NamedTuple):
    total: int
    rows: Array
    scores: Array  # Solr's float32 scores


class SolrIndex:
    """Requests name the collection, never its alias, so that no response mixes generations."""

    def __init__(
        self, connection: SolrConnection, collection: str, publication: Publication
    ) -> None:
        self.manifest, self.collection = publication.manifest, collection
        self._connection, self._query_builder = connection, SolrQueryBuilder(publication)
        self._documents = DocumentStore(connection, collection)
        self._vocabulary = vocabulary = SolrVocabulary(self._documents, self.manifest)
        self.find_terms, self.get_term_texts = vocabulary.find_terms, vocabulary.get_term_texts
        self.get_document_frequencies = vocabulary.get_document_frequencies
        self.get_concept_hashes = vocabulary.get_concept_hashes
        self._forward_term_count = min(self.manifest.fields[field][0] for field in INVERTED_ONLY)
        self._stops = np.array([stop for _, stop in self.manifest.fields.values()])

    def search_top_k(self, query: Query, row_filter: Filter, k: int) -> tuple[Array, Array]:
        """Fetch and re-score ever more candidates, until no other can be among the best `k`."""
        k = min(k, self.manifest.artists)
        if not k or _is_trivially_empty(query, row_filter):
            return np.empty(0, np.int64), np.empty(0)
        excluded_rows = EMPTY_INDICES
        if len(row_filter.exclude) <= _MAX_CLIENT_SIDE_EXCLUSIONS:
            excluded_rows = row_filter.exclude
            row_filter = replace(row_filter, exclude=EMPTY_INDICES)
        parameters, step = self._query_builder.build_scoring_query(query)
        parameters |= {
            "q": "{!query v=$scored}",
            "fq": self._query_builder.build_filter_queries(row_filter),
        }
        if k > MAX_RANKING_DEPTH:
            count_parameters = {**parameters, "q": "{!frange l=0 incl=false}query($scored)"}
            if self._select(count_parameters, 0).total > MAX_RANKING_DEPTH:
                raise InvalidError(
                    f"On Solr, `offset` + `limit` must not exceed {MAX_RANKING_DEPTH:,}.",
                    field="offset",
                )
            k = MAX_RANKING_DEPTH
        candidate_count = k + _EXTRA_CANDIDATE_COUNT + len(excluded_rows)
        while True:
            result = self._select(parameters, candidate_count)
            is_exhausted = len(result.rows) < candidate_count or result.scores[-1] <= 0
            keep_mask = (result.scores > 0) & ~np.isin(result.rows, excluded_rows)
            rows, bounds = result.rows[keep_mask], result.scores[keep_mask] * step
            scores = self._compute_exact_scores(query, rows)
            top_indices = np.lexsort((rows, -scores))[: min(k, int(np.count_nonzero(scores > 0)))]
            if is_exhausted or _is_top_k_final(query, scores, bounds, scores[top_indices], k):
                return rows[top_indices], scores[top_indices]
            if candidate_count >= 2 * MAX_RANKING_DEPTH:
                _check_term_count(query)
                # Any better result differs only by rounding.
                return rows[top_indices], scores[top_indices]
            candidate_count = min(4 * candidate_count, 2 * MAX_RANKING_DEPTH)

    def search_top_k_batch(
        self,
        seed_rows: Array,
        field_weights: Array,
        decay_rates: Mapping[ArtistAttribute, float] | None,
        row_filter: Filter,
        k: int,
    ) -> tuple[Array, Array]:
        raise InvalidError("`--all` needs the embedded index; run it without `solr_urls`.")

    def select_top_k(self, rows: Array, scores: Array, row_filter: Filter, k: int) -> Array:
        """Ask Solr which rows pass, in batches of descending score, until `k` have passed."""
        match_all = Query(self.find_terms(NAMES, [MATCH_ALL_TERM]), np.ones(1))
        order = select_top_k_positive(scores, len(scores))
        selected = order[:0]
        for start in range(0, len(order), _FILTER_BATCH_SIZE):
            batch = order[start : start + _FILTER_BATCH_SIZE]
            batch_filter = row_filter & Filter(within=rows[batch])
            passing_rows, _ = self.search_top_k(match_all, batch_filter, len(batch))
            selected = np.concatenate([selected, batch[np.isin(rows[batch], passing_rows)]])
            if len(selected) >= k:
                break
        return selected[:k]

    def compute_keep_mask(self, row_filter: Filter) -> Array:
        """Fetch the row of every artist that passes."""
        keep_mask = np.zeros(self.manifest.artists, bool)
        if row_count := self.count_rows(row_filter):
            keep_mask[self._select_filtered(row_filter, row_count).rows] = True
        return keep_mask

    def count_rows(self, row_filter: Filter) -> int:
        return self._select_filtered(row_filter, 0).total

    def compute_all_scores(self, query: Query) -> None:
        return None

    def get_arrays(self, prefix: str) -> Mapping[str, Array]:
        return {}

    def compute_rank(self, query: Query, row_filter: Filter, row: int) -> int | None:
        """Count the clearly higher scores in Solr, and compare the near ties exactly here."""
        _, exact_scores = self.search_top_k(query, row_filter & Filter(within=np.array([row])), 1)
        if not len(exact_scores):
            return None
        if len(query.terms) > MAX_QUERY_TERMS:  # a truncated query's scores are only upper bounds
            for k in (100, 1_000, MAX_RANKING_DEPTH):
                if row in (rows := self.search_top_k(query, row_filter, k)[0].tolist()):
                    return int(rows.index(row)) + 1
            _check_term_count(query)
        parameters, _ = self._query_builder.build_scoring_query(query)
        filters = self._query_builder.build_filter_queries(row_filter)
        row_parameters = {**parameters, "q": "{!query v=$scored}", "fq": f"id:{row}"}
        (score,) = self._select(row_parameters, 1).scores.tolist()
        low, high = score * (1 - _NEAR_TIE_TOLERANCE), score * (1 + _NEAR_TIE_TOLERANCE)

        def select_score_range(bounds: str, max_rows: int, *extra_filters: str) -> _SelectResult:
            range_query = f"{{!frange {bounds}}}query($scored)"
            return self._select(
                {**parameters, "q": range_query, "fq": [*filters, *extra_filters]}, max_rows
            )

        better_count = select_score_range(f"l={high!r} incl=false", 0).total
        near_ties = select_score_range(f"l={low!r} u={high!r}", _MAX_NEAR_TIES)
        if near_ties.total > _MAX_NEAR_TIES:
            # So many can only be exact ties, which Solr's scores preserve.
            better_count += select_score_range(f"l={score!r} u={high!r} incl=false", 0).total
            return (
                better_count
                + select_score_range(f"l={score!r} u={score!r}", 0, f"row:[* TO {row}]").total
            )
        scores = self._compute_exact_scores(query, near_ties.rows)
        ties = (scores == exact_scores[0]) & (near_ties.rows < row)
        return better_count + int(np.count_nonzero((scores > exact_scores[0]) | ties)) + 1

    def find_similar_topics(self, term: int, k: int) -> tuple[Array, Array]:
        (nearest,) = self._documents.read([format_neighbours_id(term)], StoredTagNeighbours)
        terms = np.frombuffer(nearest.terms, np.int32)[:k]
        return terms.astype(np.int64), np.frombuffer(nearest.cosines)[:k]

    def get_vectors(self, rows: Array) -> SparseVectors:
        return concatenate_parts([self._read_stored_artists(rows)])

    def get_attributes(self, rows: Array) -> Array:
        return decode_attributes(self._read_stored_artists(rows))

    def get_artist_summaries(self, rows: Array) -> list[Card]:
        return [stored_artist.summary for stored_artist in self._read_stored_artists(rows)]

    def get_artists(self, rows: Array) -> list[Artist]:
        return self._documents.read(format_document_ids(rows), Artist, RECORD)

    def get_postings(self, terms: Array) -> list[Array]:
        """Use the posting lists stored in term blocks, and run a search for each other term."""
        stored_postings = self._vocabulary.get_stored_postings(terms)
        counts = self.get_document_frequencies(terms).tolist()
        clauses = self._query_builder.format_terms(terms)
        return [
            rows if len(rows) == count else self._select({"q": f"{term}^=1"}, count).rows
            for rows, count, term in zip(stored_postings, counts, clauses, strict=True)
        ]

    def _select_filtered(self, row_filter: Filter, max_rows: int) -> _SelectResult:
        """Search for the artists that pass `row_filter`, with a constant score."""
        match_all = Query(self.find_terms(NAMES, [MATCH_ALL_TERM]), np.ones(1))
        if _is_trivially_empty(match_all, row_filter):
            return _SelectResult(0, np.empty(0, np.int64), np.empty(0))
        (clause,) = self._query_builder.format_terms(match_all.terms)
        filters = self._query_builder.build_filter_queries(row_filter)
        return self._select({"q": f"{clause}^=1", "fq": filters}, max_rows)

    def _read_stored_artists(self, rows: Array) -> list[SolrArtistDocument]:
        return self._documents.read(format_document_ids(rows), SolrArtistDocument)

    def _compute_exact_scores(self, query: Query, rows: Array) -> Array:
        """Return the float64 score of each of `rows`, computed from its stored vector."""
        stored_artists = self._read_stored_artists(rows)
        parts: list[Sequence[StoredVector]] = [stored_artists]
        if query.terms[-1] >= self._forward_term_count:
            parts.append(self._documents.read(format_document_ids(rows), StoredVector, SEARCHED))
        concepts = np.zeros(len(query.terms), np.uint64)
        vectors, attributes = concatenate_parts(parts), decode_attributes(stored_artists)
        return split_scores(query, concepts, self._stops, vectors, attributes, 0).scores

    def _select(self, parameters: dict[str, Any], max_rows: int) -> _SelectResult:
        """Run a search, and return up to `max_rows` rows by descending score and ascending row.

        A missing shard raises `UnavailableError`, so a ranking is never partial.
        """
        paging = {"rows": max_rows, "fl": "id,score", "sort": "score desc,row asc"}
        response = self._connection.post_form(
            f"{self.collection}/select",
            {**parameters, **paging, **NEAREST_REPLICAS, "shards.tolerant": "false"},
        )
        if response["responseHeader"].get("partialResults"):
            raise UnavailableError("Solr returned partial results.")
        documents = response["response"]["docs"]
        # A function query matches every document, and scores 0 for those that are not artists.
        rows = [int(document["id"]) if document["score"] else -1 for document in documents]
        scores = [document["score"] for document in documents]
        return _SelectResult(
            response["response"]["numFound"], np.array(rows, np.int64), np.array(scores)
        )


def _is_trivially_empty(query: Query, row_filter: Filter) -> bool:
    """Return whether the query or the filter can match no artist, so that no request is needed."""
    return bool(
        not (query.weights > 0).any()
        or (row_filter.must < 0).any()
        or (row_filter.within is not None and not len(row_filter.within))
    )


def _is_top_k_final(query: Query, scores: Array, bounds: Array, top_scores: Array, k: int) -> bool:
    """Return whether no unfetched candidate can enter the top `k`.

    `scores` (exact) and `bounds` (Solr's) are in Solr's order; `top_scores` are the best exact
    ones.
    """
    if len(top_scores) < k:
        return False
    # With negative weights or factors, cancellation makes the error relative to the largest score.
    may_cancel = query.factors or (query.weights < 0).any()
    margin = _ROUNDING_TOLERANCE * (bounds[0] if may_cancel else bounds[-1])
    # Solr orders ties by row, so the unfetched members of a tie rank after the fetched ones.
    ends_in_tie = (
        len(query.terms) <= MAX_QUERY_TERMS
        and (scores[-_EXTRA_CANDIDATE_COUNT:] == scores[-1]).all()
    )
    return bool(ends_in_tie or top_scores[-1] > bounds[-1] + margin)


def _check_term_count(query: Query) -> None:
    """Raise `TooLargeError` if the query had to be truncated, and so has no exact result."""
    if len(query.terms) > MAX_QUERY_TERMS:
        raise TooLargeError(
            f"Solr cannot answer this exactly for {len(query.terms):,} terms; "
            f"give fewer artists, or `max_terms` of at most {MAX_QUERY_TERMS:,}.",
            field="max_terms",
        )
