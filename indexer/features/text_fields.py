"""The weights of the catalogue's text fields, and the fields of words that `where` filters on."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from tagaura.core.arrays import Array
from tagaura.index.text_fields import WORDS_PREFIX, load_unscored_words
from tagaura.index.vocabulary import hash_keys

from ..sparse.field_matrix import FieldMatrix, replace_values


def hash_stop_words() -> Array:
    """Return the key hashes of the words that a text field stores but does not score."""
    return hash_keys(load_unscored_words())


def build_word_fields(
    counts: Mapping[str, FieldMatrix], text_fields: Sequence[str]
) -> dict[str, FieldMatrix]:
    """Return the `words:` fields of `bio` and of `text_fields`, with every weight set to 1."""
    sources = {"bio": counts["bio_stop_words"]} | {name: counts[name] for name in text_fields}
    return {
        WORDS_PREFIX + name: FieldMatrix(
            replace_values(field.matrix, np.ones(field.matrix.nnz, np.float32)), field.terms
        )
        for name, field in sources.items()
    }
