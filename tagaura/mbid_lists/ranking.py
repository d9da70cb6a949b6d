"""Rankings of artists that have an MBID. None is guessed, since clients download music by it."""

from __future__ import annotations

from typing import Annotated, NamedTuple

from pydantic import Field

from tagaura.client import Tagaura
from tagaura.engine.snapshot import IndexSnapshot
from tagaura.errors import InvalidError, UnavailableError
from tagaura.schemas.recommendations import Recommendations
from tagaura.schemas.requests import MAX_LIMIT, MAX_TAGS, Name, PrivateName, RankingOptions
from tagaura.schemas.responses import Ranking
from tagaura.schemas.weighted_options import to_request_options

NameList = Annotated[list[Name], Field(max_length=MAX_TAGS)]

#: Extra results to rank, since two artists of the catalogue may share an MBID.
_EXTRA_RESULT_COUNT = 10


class ListQuery(RankingOptions):
    """Seeds and tags, a listener's recommendations, or a saved cloud. `NAME=2` gives a weight."""

    artist: NameList = Field(default_factory=list, description="Artists to be like.")
    unlike: NameList = Field(default_factory=list, description="Artists to be less like.")
    more: NameList = Field(default_factory=list, description="Tags to have more of.")
    less: NameList = Field(default_factory=list, description="Tags to have less of.")
    listener: PrivateName = Field(
        None, description="A stored listener to recommend for. Needs the token."
    )
    cloud: PrivateName = Field(None, description="A saved cloud to steer by. Needs the token.")


class MbidResult(NamedTuple):
    mbid: str
    name: str
    score: float


def require_mbids(snapshot: IndexSnapshot) -> None:
    """Raise `UnavailableError` if no artist has an MBID, since every list would then be empty."""
    if snapshot.manifest.coverage["trait.has_mbid"]:
        return
    advice = "`tagaura download open` or `tagaura crawl --fill` finds them."
    if snapshot.manifest.starter:
        advice = "`tagaura download open` or `tagaura crawl ARTIST` adds artists that have one."
    raise UnavailableError(f"This list needs MusicBrainz ids, and no artist has one. {advice}")


def rank_mbids(tagaura: Tagaura, query: ListQuery) -> list[MbidResult]:
    """Run `query`, and return up to `query.limit` results with distinct MBIDs that no seed has."""
    require_mbids(tagaura.get_snapshot())
    steering = {
        "like": query.artist,
        "unlike": query.unlike,
        "more": query.more,
        "less": query.less,
    }
    if query.cloud and any(steering.values()):
        raise InvalidError("A saved cloud takes no other artists or tags.", field="cloud")
    options = query.model_dump(exclude_unset=True, exclude={*steering, "artist", "cloud"})
    options |= to_request_options(steering) | {"has_mbid": True, "reasons": 0}
    limit = None if query.cloud and "limit" not in options else query.limit  # or the cloud's own
    if limit:
        options["limit"] = min(limit + _EXTRA_RESULT_COUNT, MAX_LIMIT)
    response: Ranking | Recommendations
    if query.cloud:
        response = tagaura.clouds.run(query.cloud, **options)
    elif query.listener:
        response = tagaura.recommend(**options, context_limit=0, profile_limit=0)
    else:
        response = tagaura.steer(**options)
    results_by_mbid: dict[str, MbidResult] = {}
    seed_mbids = {seed.mbid for seed in response.seeds}
    for result in response.results:
        if result.mbid and result.mbid not in seed_mbids:
            results_by_mbid.setdefault(
                result.mbid, MbidResult(result.mbid, result.name, result.score)
            )
    return list(results_by_mbid.values())[:limit]
