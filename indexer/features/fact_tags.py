"""Tags that assert facts, such as nationality or gender, which only stated sources may give."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from tagaura.core.arrays import Array
from tagaura.domain.countries import is_fact_tag
from tagaura.index.vocabulary import Vocabulary, hash_keys

from ..sparse.field_matrix import FieldMatrix, convert_to_vocabulary, remap_columns, remove_entries


def apply_stated_tags(counts: Mapping[str, FieldMatrix]) -> FieldMatrix:
    """Return the `tags` counts without those in `ruled_out`, and with each of `stated_tags`.

    A stated tag that has no votes counts as one vote.
    """
    tags, stated = counts["tags"], counts["stated_tags"]
    terms, (tag_columns, stated_columns) = Vocabulary.merge([tags.terms, stated.terms])
    votes = remove_entries(
        remap_columns(tags.matrix, tag_columns, len(terms)),
        convert_to_vocabulary(counts["ruled_out"], terms),
    )
    return FieldMatrix(
        votes.maximum(remap_columns(stated.matrix, stated_columns, len(terms))), terms
    )


def find_fact_tags(tags: FieldMatrix, counts: Mapping[str, FieldMatrix]) -> Array:
    """Return the key hashes of the fact tags in `tags` and `genres`.

    They are those that `is_fact_tag` accepts, and those that are some artist's origin and no
    artist's genre. A tag of a single artist cannot spread, and is not examined.
    """
    genres = counts["genres"]
    terms, column_maps = Vocabulary.merge([tags.terms, genres.terms])
    frequencies = np.bincount(
        np.concatenate(column_maps),
        np.concatenate([tags.document_frequencies, genres.document_frequencies]),
        len(terms),
    )
    terms = terms.take(np.flatnonzero(frequencies > 1))
    texts = terms.get_keys_and_labels()
    is_origin = counts["links"].terms.find(hash_keys(f"from:{key}" for key, _ in texts)) >= 0
    is_listed = np.array([is_fact_tag(label) for _, label in texts], bool)
    return np.asarray(terms.hashes[is_listed | (is_origin & (genres.terms.find(terms.hashes) < 0))])
