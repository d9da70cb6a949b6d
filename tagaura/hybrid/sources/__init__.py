"""The recommendation sources. Each is a module with `build_context`, listed in `SOURCES`."""

from __future__ import annotations

from . import aura, collaborative, experts, friends, links
from .protocol import RecommendationSource

#: In the paper's order, which also breaks ties between equal weights under `mixed`.
SOURCES: dict[str, RecommendationSource] = {
    "links": links.build_context,
    "friends": friends.build_context,
    "experts": experts.build_context,
    "aura": aura.build_context,
    "listeners": collaborative.build_context,
}
PAPER_SOURCES = ("links", "friends", "experts")
