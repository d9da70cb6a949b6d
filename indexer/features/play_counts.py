"""The artist-by-listener matrix of play counts, from the `listeners` Whoosh index."""

from __future__ import annotations

import sqlite3
from pathlib import Path

import numpy as np
from scipy import sparse

from tagaura.core.arrays import Array
from tagaura.index.generation import Generation
from tagaura.index.vocabulary import Vocabulary

from ..segments.segment_set import SegmentSet
from ..sparse.field_matrix import FieldMatrix
from .alias_totals import sum_plays_by_artist
from .credit_matches import match_played_artists


def build_play_counts(
    segments: SegmentSet,
    name_index: Generation,
    artist_keys: Array,
    db: sqlite3.Connection,
    cache_directory: Path,
) -> FieldMatrix:
    """Return play counts with shape (artists, listeners); a term is a listener's catalogue key.

    `segments` has a document per listener, whose terms are unresolved artist names. They are
    resolved in `name_index`. Unmatched names are dropped, names of one artist are summed, and a
    joint credit counts for each of its artists.
    """
    played = segments.read_term_counts(segments.keys)
    name_terms, rows = match_played_artists(played.terms, name_index, artist_keys, cache_directory)
    artists_by_term = sparse.csr_array(
        (np.ones(len(rows), played.matrix.dtype), (name_terms, rows)),
        shape=(len(played.terms), len(artist_keys)),
    )
    terms, columns = Vocabulary.from_texts([str(key) for key in segments.keys.tolist()])
    order = columns.argsort()
    plays = sum_plays_by_artist(
        played.matrix[order], artists_by_term, segments.keys[order], db, name_index
    )
    return FieldMatrix(plays.T.tocsr(), terms).drop_unused_terms()
