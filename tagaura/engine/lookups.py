"""Lookups of one artist or tag, and paginated lists of both."""

from __future__ import annotations

import math

import numpy as np

from tagaura.domain.attribution import build_attributions
from tagaura.domain.external_links import build_external_links
from tagaura.index.analyzers import MATCH_ALL_TERM
from tagaura.index.protocol import MAX_SIMILAR_TAGS
from tagaura.schemas.requests import (
    ArtistListRequest,
    ArtistRequest,
    RankingOptions,
    TagListRequest,
    TagRequest,
)
from tagaura.schemas.responses import (
    ArtistList,
    ArtistPage,
    CountryCount,
    CountryList,
    Named,
    SimilarTag,
    TagList,
    TagPage,
)
from tagaura.scoring.fields import ANY_COUNTRY, CLOUD, COUNTRY, NAMES
from tagaura.scoring.types import STILL_ACTIVE, ArtistAttribute, Filter, Query

from .clouds import build_artist_listings, build_tag_cloud, build_text_clouds
from .constraints import build_constraints, combine_constraints
from .seeds import find_homonyms, resolve_artist
from .snapshot import IndexSnapshot, get_band_name


def get_artist_page(snapshot: IndexSnapshot, request: ArtistRequest) -> ArtistPage:
    """Return an artist's record, attributes, tag cloud and attribution."""
    row, seed = resolve_artist(snapshot, request.artist)
    (artist,) = snapshot.index.get_artists(np.array([row]))
    attributes = snapshot.index.get_attributes(np.array([row]))[:, 0].tolist()

    def get_integer(attribute: ArtistAttribute) -> int | None:
        return None if math.isnan(attributes[attribute]) else round(attributes[attribute])

    percentile = attributes[ArtistAttribute.PERCENTILE]
    return ArtistPage(
        id=artist.id,
        name=artist.name,
        mbid=artist.mbid,
        disambiguation=artist.disambiguation,
        aliases=artist.aliases,
        namesakes=seed.namesakes or find_homonyms(snapshot, row, artist.name),
        popularity=get_band_name(attributes[ArtistAttribute.BAND]),
        percentile=None if math.isnan(percentile) else percentile,
        listeners=get_integer(ArtistAttribute.LISTENERS),
        begin=get_integer(ArtistAttribute.BEGIN),
        begin_estimated=artist.begin is None and not math.isnan(attributes[ArtistAttribute.BEGIN]),
        end=None
        if attributes[ArtistAttribute.END] == STILL_ACTIVE
        else get_integer(ArtistAttribute.END),
        evidence=attributes[ArtistAttribute.EVIDENCE],
        aura=build_tag_cloud(snapshot, row, frequent=request.cloud == "frequent"),
        bio=artist.bio,
        wikipedia=artist.wikipedia,
        links=artist.links,
        external_links=build_external_links(artist.name, artist.mbid, artist.external_ids),
        attribution=build_attributions(artist),
        notes=snapshot.notes,
        country=artist.country,
        type=artist.type,
        gender=artist.gender,
        image=artist.image,
        first_release=artist.first_release,
        texts=dict(artist.texts),
        text_clouds=build_text_clouds(snapshot, row),
        external_ids=seed.external_ids,
        metadata=seed.metadata,
    )


def list_artists(snapshot: IndexSnapshot, request: ArtistListRequest) -> ArtistList:
    """Return a page of artists, by descending listener count, and the total that pass."""
    options = RankingOptions(popularity=request.popularity, where=request.where)
    notes = list(snapshot.notes)
    constraints = build_constraints(snapshot, options, notes)
    row_filter = combine_constraints(constraints)
    return ArtistList(
        _list_artists_with_term(snapshot, NAMES, MATCH_ALL_TERM, row_filter, request),
        snapshot.index.count_rows(row_filter) if constraints else snapshot.manifest.artists,
        notes,
    )


def get_tag_page(
    snapshot: IndexSnapshot, request: TagRequest, *, include_similar: bool = True
) -> TagPage:
    """Return the artists with the most votes for a tag, and the tags most similar to it."""
    tag, index = snapshot.tags.require_tag(request.tag, "tag"), snapshot.index
    constraints = build_constraints(snapshot, RankingOptions(popularity=request.popularity), [])
    similar = []
    if include_similar:
        terms, scores = index.find_similar_topics(tag.term, min(request.limit, MAX_SIMILAR_TAGS))
        labels = [label for _, label in index.get_term_texts(terms)]
        similar = list(map(SimilarTag, labels, scores.tolist()))
    return TagPage(
        tag=tag.label,
        artists=snapshot.tags.count_artists(tag),
        top_artists=_list_artists_with_term(
            snapshot, CLOUD, tag.key, combine_constraints(constraints), request
        ),
        similar=similar,
    )


def list_tags(snapshot: IndexSnapshot, request: TagListRequest) -> TagList:
    """Return a page of the tags that complete `request.q`, or of all tags."""
    return snapshot.tags.complete_tag(
        request.q, slice(request.offset, request.offset + request.limit)
    )


def list_countries(snapshot: IndexSnapshot) -> CountryList:
    """Return the country codes that artists have, by descending artist count."""
    terms = np.arange(*snapshot.manifest.fields.get(COUNTRY, (0, 0)))
    counts = snapshot.index.get_document_frequencies(terms).tolist()
    results = [
        CountryCount(key, count)
        for (key, _), count in zip(snapshot.index.get_term_texts(terms), counts, strict=True)
        if key != ANY_COUNTRY
    ]
    return CountryList(sorted(results, key=lambda entry: (-entry.artists, entry.country)))


def _list_artists_with_term(
    snapshot: IndexSnapshot,
    field: str,
    key: str,
    row_filter: Filter,
    page: ArtistListRequest | TagRequest,
) -> list[Named]:
    """Return a page of the artists that have the term `key` in `field`, by descending weight."""
    terms = snapshot.index.find_terms(field, [key])
    terms = terms[terms >= 0]
    query = Query(terms, np.ones(len(terms)), prior=field == CLOUD)
    rows, _ = snapshot.index.search_top_k(query, row_filter, page.offset + page.limit)
    return build_artist_listings(snapshot, rows[page.offset :].tolist())
