"""How text fields, and the stop words of biographies, are stored in a generation.

The text field `reviews` is two fields: `reviews` has each artist's heaviest words for scoring, and
`words:reviews` has every word for `where`. `words:bio` has only the words that TEXT omits. The
`words:` fields follow the INVERTED_ONLY fields, and are omitted from the forward index too.
"""

from __future__ import annotations

from functools import cache
from string import ascii_lowercase, digits

from tagaura.domain.artist_names import fold_case_and_accents, normalise_text
from tagaura.index.analyzers import load_stop_words, tokenize_prose
from tagaura.index.protocol import Manifest

WORDS_PREFIX = "words:"


def get_text_fields(manifest: Manifest) -> list[str]:
    """Return the names of the generation's text fields, which do not include `bio`."""
    return [
        name for name in manifest.fields if name != "bio" and WORDS_PREFIX + name in manifest.fields
    ]


@cache
def load_unscored_words() -> frozenset[str]:
    """Return the stop words and the single ASCII characters, which only `where` matches."""
    return load_stop_words().union(ascii_lowercase, digits)


def split_word_keys(text: str) -> list[tuple[str, str]]:
    """Return the key and the surface form of each word of `text`, including stop words."""
    return [(fold_case_and_accents(word), word) for word in tokenize_prose(normalise_text(text))]
