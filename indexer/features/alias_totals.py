"""Summing a shared listener's plays by artist, so that a play under two names counts once."""

from __future__ import annotations

import sqlite3

import numpy as np
from scipy import sparse

from tagaura.catalogue.play_counts import has_several_sources
from tagaura.core.arrays import Array
from tagaura.index.credit_lookup import CreditLookup
from tagaura.index.generation import Generation
from tagaura.listeners.play_totals import ResolvedHistory

from ..sparse.field_matrix import CsrMatrix, count_column_entries, filter_columns


def sum_plays_by_artist(
    plays_by_name: CsrMatrix,
    artists_by_name: CsrMatrix,
    listener_keys: Array,
    db: sqlite3.Connection,
    name_index: Generation,
) -> CsrMatrix:
    """Return `plays_by_name @ artists_by_name`, with shape (listeners, artists).

    Two sources may record the same plays under different names of an artist. Such a sum is
    replaced by the count in the listener's own profile.
    """
    totals = plays_by_name @ artists_by_name
    aliased = filter_columns(artists_by_name, count_column_entries(artists_by_name) > 1)
    has_aliases = sparse.csr_array(plays_by_name.sign() @ aliased > 1)
    lookup = CreditLookup(name_index)
    for index in np.flatnonzero(np.diff(has_aliases.indptr)).tolist():
        if has_several_sources(db, key := int(listener_keys[index])):
            plays = ResolvedHistory(db, key, lookup).sum_plays(half_life_days=0).plays
            entries = np.arange(*totals.indptr[index : index + 2])
            for entry in entries[np.isin(totals.indices[entries], has_aliases[[index]].indices)]:
                totals.data[entry] = plays.get(int(totals.indices[entry]), totals.data[entry])
    return totals
