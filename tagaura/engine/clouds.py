"""Tag clouds of artists, and the short artist listings that lists display."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence
from itertools import chain, islice
from operator import itemgetter

import numpy as np

from tagaura.schemas.responses import CloudTag, CloudTerm, Named
from tagaura.scoring.fields import CLOUD, PAPER, STATED_TAG_WEIGHT
from tagaura.scoring.types import ArtistAttribute

from .snapshot import IndexSnapshot, get_band_name

_SUMMARY_TAG_COUNT = 3


def build_tag_cloud(snapshot: IndexSnapshot, row: int, *, frequent: bool = False) -> list[CloudTag]:
    """Return an artist's tags by descending weight: tf-idf, or the vote count with `frequent`.

    Tags without votes are scaled to 90% or less of the lightest voted tag: first those that follow
    from stated facts, and then the inferred ones.
    """
    vector = snapshot.index.get_vectors(np.array([row])).get_vector(0)
    terms, votes = snapshot.slice_field(CLOUD, *vector)
    texts = snapshot.index.get_term_texts(terms)
    paper_weights = dict(
        zip(*(part.tolist() for part in snapshot.slice_field(PAPER, *vector)), strict=True)
    )
    paper_terms = snapshot.index.find_terms(PAPER, [key for key, _ in texts]).tolist()
    explicit, stated, inferred = [], [], []
    for (_, label), count, paper_term in zip(texts, votes.tolist(), paper_terms, strict=True):
        if paper_term in paper_weights:
            explicit.append(
                CloudTag(label, count if frequent else paper_weights[paper_term], count, False)
            )
        elif count == STATED_TAG_WEIGHT:
            stated.append(label)
        else:
            inferred.append((-count, label))
    explicit.sort(key=lambda tag: (-tag.weight, tag.tag))
    inferred.sort()
    max_unvoted_weight = 0.9 * (explicit[-1].weight if explicit else 0.5)
    explicit += [CloudTag(label, max_unvoted_weight, 0, False) for label in sorted(stated)]
    scale = 0.9 * max_unvoted_weight / inferred[0][0] if inferred else 0
    return explicit + [CloudTag(label, count * scale, 0, True) for count, label in inferred]


def build_text_clouds(snapshot: IndexSnapshot, row: int) -> dict[str, list[CloudTerm]]:
    """Return the scored words of each text field that an artist has, by descending weight."""
    vector, clouds = snapshot.index.get_vectors(np.array([row])).get_vector(0), {}
    for field in snapshot.text_fields:
        terms, weights = snapshot.slice_field(field, *vector)
        if len(terms):
            words = zip(snapshot.index.get_term_texts(terms), weights.tolist(), strict=True)
            cloud = [CloudTerm(field, label, weight) for (_, label), weight in words]
            clouds[field] = sorted(cloud, key=lambda word: (-word.weight, word.term))
    return clouds


def build_artist_listings(snapshot: IndexSnapshot, row_list: Sequence[int]) -> list[Named]:
    """Return each row's summary with its popularity band and most voted tags."""
    if not row_list:
        return []
    rows = np.array(row_list)
    vectors = snapshot.index.get_vectors(rows)
    bands = snapshot.index.get_attributes(rows)[ArtistAttribute.BAND].tolist()
    # A cloud is so short that Python sorts it in less time than one call of numpy takes.
    terms, votes, top_terms = vectors.indices.data, vectors.weights.data, []
    first_term, stop_term = snapshot.manifest.fields[CLOUD]
    for start, stop in zip(vectors.starts.tolist(), vectors.stops.tolist(), strict=True):
        cloud_start = bisect_left(terms, first_term, start, stop)
        entries = range(cloud_start, bisect_left(terms, stop_term, cloud_start, stop))
        top_entries = sorted(entries, key=votes.__getitem__, reverse=True)[:_SUMMARY_TAG_COUNT]
        top_terms.append(list(map(terms.__getitem__, top_entries)))
    all_terms = np.fromiter(chain.from_iterable(top_terms), np.int32)
    labels = map(itemgetter(1), snapshot.index.get_term_texts(all_terms))
    return [
        Named(
            summary.id,
            summary.name,
            summary.mbid,
            summary.disambiguation,
            get_band_name(band),
            list(islice(labels, len(row_terms))),
            *summary.copy_application_data(),
        )
        for summary, band, row_terms in zip(
            snapshot.index.get_artist_summaries(rows), bands, top_terms, strict=True
        )
    ]
