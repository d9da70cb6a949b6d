"""Queries and filters in Solr's syntax. They contain only numbers, so nothing needs escaping."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from tagaura.core.arrays import Array
from tagaura.scoring.types import ArtistAttribute, Filter, Query

from .documents import Publication

#: The maximum number of terms in a query. Each costs every shard some kilobytes while it runs.
MAX_QUERY_TERMS = 8_000

#: Solr's default limit is 1,024 clauses, which applies separately to each subquery of a function.
_MAX_CLAUSES = 1_000
#: Boosts are integers up to this value, since Solr's parser does not accept exponents.
_MAX_BOOST = 1e12


class SolrScoringQuery(NamedTuple):
    """Request parameters, of which `scored` is a query that gives scores in units of `step`."""

    parameters: dict[str, Any]
    step: float


class SolrQueryBuilder:
    """Translates a `Query` and a `Filter` for one published collection."""

    def __init__(self, publication: Publication) -> None:
        self._stops = np.array([stop for _, stop in publication.manifest.fields.values()])
        self._scales, self._lengths = np.array(publication.scales), np.array(publication.lengths)

    def build_scoring_query(self, query: Query) -> SolrScoringQuery:
        """Translate `query`, which must have a positive weight.

        Solr rejects negative boosts, so those terms form a second sum that is subtracted. Beyond
        MAX_QUERY_TERMS, the least significant terms are replaced by an upper bound on their sum.
        """
        query, omitted_bound = self._truncate_query(query)
        parameters: dict[str, Any] = {}
        sums, step = self._build_signed_sums(query.terms, query.weights, "", parameters)
        if omitted_bound:
            sums[0].append(f"if(exists(row),{omitted_bound / step!r},0)")
        if list(map(len, sums)) == [1, 0] and not omitted_bound:
            dot = parameters.pop("more0")
        else:
            dot = "{!func}" + _format_difference(sums)  # which clamps negative scores to 0
        multipliers = _build_multipliers(query)
        for index, (terms, weights, offset, floor) in enumerate(query.factors):
            sums, factor_step = self._build_signed_sums(terms, weights, f"f{index}", parameters)
            value = f"sum({float(offset)!r},product({factor_step!r},{_format_difference(sums)}))"
            multipliers.append(f"min(1,max({float(floor)!r},{value}))")
        if multipliers:
            parameters |= {"dot": dot, "factor": _format_call("product", multipliers)}
            dot = "{!boost b=$factor v=$dot}"
        return SolrScoringQuery({**parameters, "scored": dot}, step)

    def build_filter_queries(self, row_filter: Filter) -> list[str]:
        """Return the `fq` parameters of a satisfiable filter, separate so that Solr caches each."""
        filters = _group_clauses(
            [f"+{term}" for term in self.format_terms(np.unique(row_filter.must))]
        )
        never = np.unique(row_filter.never[row_filter.never >= 0])
        filters += [
            f"*:* {group}"
            for group in _group_clauses([f"-{term}" for term in self.format_terms(never)])
        ]
        for attribute, (low, high) in row_filter.ranges.items():
            filters.append(f"t{int(attribute)}:[{_format_bound(low)} TO {_format_bound(high)}]")
        if row_filter.within is not None:
            filters.append("{!terms f=id}" + _join_rows(row_filter.within.tolist()))
        if len(row_filter.exclude):
            filters.append(f"*:* -{{!terms f=id v={_join_rows(row_filter.exclude.tolist())}}}")
        return filters

    def format_terms(self, terms: Array) -> list[str]:
        """Return the `field:term` clause of each term id."""
        fields = self._find_fields(terms).tolist()
        return [f"f{field}:{term}" for field, term in zip(fields, terms.tolist(), strict=True)]

    def _build_signed_sums(
        self, terms: Array, weights: Array, prefix: str, parameters: dict[str, Any]
    ) -> tuple[list[list[str]], float]:
        """Return the summands of a dot product's positive and negative part, and their unit.

        The subqueries that they refer to are added to `parameters`, under names with `prefix`.
        """
        max_weight = float(np.abs(weights).max())
        boosts = weights / max_weight / self._scales[self._find_fields(terms)]
        boost_scale = _MAX_BOOST / float(np.abs(boosts).max())
        boosts = np.ceil(boosts * boost_scale).astype(np.int64)
        sums = []
        for sign, sign_mask in (("more", boosts > 0), ("less", boosts < 0)):
            pairs = zip(
                self.format_terms(terms[sign_mask]), boosts[sign_mask].tolist(), strict=True
            )
            groups = _group_clauses([f"{term}^{abs(boost)}" for term, boost in pairs])
            subqueries = {f"{prefix}{sign}{index}": group for index, group in enumerate(groups)}
            parameters |= subqueries
            # Without `def`, an unmatched subquery has no value, and `min` and `max` ignore it.
            sums.append([f"def(query(${name}),0)" for name in subqueries])
        return sums, max_weight / boost_scale

    def _truncate_query(self, query: Query) -> tuple[Query, float]:
        """Return the MAX_QUERY_TERMS most significant terms, and a bound on the others' sum.

        The bound is by Cauchy–Schwarz in each field.
        """
        if len(query.terms) <= MAX_QUERY_TERMS:
            return query, 0
        fields = self._find_fields(query.terms)
        order = np.argsort(-np.abs(query.weights) * self._lengths[fields])
        selected, omitted = np.sort(order[:MAX_QUERY_TERMS]), order[MAX_QUERY_TERMS:]
        squares = np.maximum(query.weights[omitted], 0) ** 2
        omitted_bound = (
            np.sqrt(np.bincount(fields[omitted], squares, len(self._lengths))) @ self._lengths
        )
        return replace(query, terms=query.terms[selected], weights=query.weights[selected]), float(
            omitted_bound
        )

    def _find_fields(self, terms: Array) -> Array:
        """Return the field number of each term id."""
        return self._stops.searchsorted(terms, side="right")


def _build_multipliers(query: Query) -> list[str]:
    """Return the Solr functions for the query's prior and its distance decay."""
    factors = [f"t{int(ArtistAttribute.PRIOR)}"] if query.prior else []
    distances = [
        f"product({float(-rate)!r},abs(sub(def(t{int(attribute)},{float(value)!r}),{float(value)!r})))"
        for attribute, value, rate in query.distance_decay
        if not math.isnan(value)
    ]
    return [*factors, f"exp({_format_call('sum', distances)})"] if distances else factors


def _format_difference(sums: Sequence[Sequence[str]]) -> str:
    """Format the sum of the functions `sums[0]` minus the sum of `sums[1]`."""
    return _format_call("sub", [_format_call("sum", part or ["0"]) for part in sums])


def _format_call(function: str, arguments: Sequence[str]) -> str:
    """Format a call of `function`, or return a single argument unchanged."""
    return arguments[0] if len(arguments) == 1 else f"{function}({','.join(arguments)})"


def _group_clauses(clauses: list[str]) -> list[str]:
    """Join `clauses` into queries of at most `_MAX_CLAUSES` each."""
    return [
        " ".join(clauses[start : start + _MAX_CLAUSES])
        for start in range(0, len(clauses), _MAX_CLAUSES)
    ]


def _join_rows(rows: Iterable[int]) -> str:
    return ",".join(map(str, rows))


def _format_bound(value: float) -> str:
    return "*" if math.isinf(value) else repr(float(value))
