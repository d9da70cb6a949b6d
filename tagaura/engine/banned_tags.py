"""The effect of banned tags, from `never` and blocklists, on the scores of the other artists."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tagaura.core.arrays import Array
from tagaura.index.vocabulary import hash_keys
from tagaura.schemas.requests import RankingOptions, WeightedTag
from tagaura.scoring.types import TermFactor

from .constraints import Constraint
from .snapshot import IndexSnapshot
from .steering_factors import build_ramp
from .tag_profiles import get_tag_profiles, iter_phrase_keys
from .term_vectors import add_vectors

#: An artist that passes the filter still sinks to this floor between these strengths of the tag.
BANNED_FLOOR, BANNED_STRENGTHS = 0.02, (0.1, 0.4)
#: Narrower and implying tags are looked up for only this many banned tags.
MAX_EXPANDED_BANS = 50


class TagBan(NamedTuple):
    """The effect of a request's banned tags on its scores."""

    keys: frozenset[str]
    concepts: Array  # the ascending hashes of the banned tags and their narrower tags
    factors: list[TermFactor]

    def find_allowed_terms(self, snapshot: IndexSnapshot, terms: Array) -> Array:
        """Return a mask of the `terms` that are no banned concept, nor a category named for one."""
        hashes = snapshot.index.get_concept_hashes(terms)
        keep_mask: Array = (
            self.concepts.take(self.concepts.searchsorted(hashes), mode="clip") != hashes
        )
        start, stop = snapshot.manifest.fields["links"]
        (indices,) = (keep_mask & (terms >= start) & (terms < stop)).nonzero()
        for index, phrases in zip(
            indices, _get_category_phrases(snapshot, terms[indices]), strict=True
        ):
            if not self.keys.isdisjoint(phrases):
                keep_mask[index] = False
        return keep_mask


def build_tag_ban(
    snapshot: IndexSnapshot,
    constraints: Sequence[Constraint],
    options: RankingOptions,
    tags: Sequence[WeightedTag],
) -> TagBan | None:
    """Return the ban of the tags in `constraints`, or None without any or under `model=paper`.

    A narrower tag that `tags` or `options.must` asks for is exempt.
    """
    keys = list(dict.fromkeys(key for constraint in constraints for key in constraint.banned_keys))
    if not keys or options.model == "paper":
        return None
    requested = [*options.must, *(tag.tag for tag in tags if tag.weight > 0)]
    exempt = hash_keys(set(map(snapshot.tag_rules.make_key, requested)).difference(keys))
    indexed_tags = list(filter(None, map(snapshot.tags.find_tag, keys[:MAX_EXPANDED_BANS])))
    concepts, vectors = [hash_keys(keys)], []
    for profile in get_tag_profiles(snapshot, indexed_tags):
        concepts.append(profile.narrower_concepts)
        keep_mask = (profile.concepts[:, None] != exempt).all(axis=1)
        vectors.append((profile.terms[keep_mask], profile.weights[keep_mask]))
    low, high = BANNED_STRENGTHS
    factors = build_ramp(add_vectors(vectors), high, low, BANNED_FLOOR) if vectors else []
    banned = np.sort(np.concatenate(concepts))
    return TagBan(frozenset(keys), banned[(banned[:, None] != exempt).all(axis=1)], factors)


def _get_category_phrases(snapshot: IndexSnapshot, terms: Array) -> list[tuple[str, ...]]:
    """Return the keys of the phrases in each link term that is a category."""
    return snapshot.category_phrase_cache.get_many(
        terms.tolist(),
        lambda missing: [
            tuple(iter_phrase_keys(label)) if key.startswith("category:") else ()
            for key, label in snapshot.index.get_term_texts(np.array(missing))
        ],
    )
