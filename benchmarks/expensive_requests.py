"""The most expensive requests to each public route, which `worst_requests` measures."""

import gzip
import json
import re
from urllib.parse import urlencode

import numpy as np

from tagaura.schemas import batches, limits, requests
from tagaura.scoring.fields import get_default_field_weights

BODY_BYTES = 31 << 20
#: Turns an octal number into a suffix that name normalisation removes.
PUNCTUATION = str.maketrans("01234567", "~;:?()_-")


class Inputs:
    """The artists and tags of one catalogue that are the most expensive to query."""

    def __init__(self, client):
        index = client.get_snapshot().index
        vectors = index.get_vectors(np.arange(index.manifest.artists))
        rows = (vectors.starts - vectors.stops).argsort(kind="stable")
        summaries = index.get_artist_summaries(rows)
        self.ids = [summary.id for summary in summaries]  # the longest term vector first
        self.names = [summary.name for summary in summaries]
        self.mbids = [summary.mbid for summary in summaries if summary.mbid]
        self.seeds = self.ids[: min(requests.MAX_SEEDS, len(self.ids) - 1_500)]
        lowercase_names, counts = np.unique([n.lower() for n in self.names], return_counts=True)
        self.homonym = str(lowercase_names[counts.argmax()])
        self.tags = [tag.tag for tag in client.tags(limit=requests.MAX_TAGS).results]
        self.rare_tags = [tag.tag for tag in client.tags(limit=1000, offset=1000).results]


def generate_name_lists(inputs):
    """Yield (label, options) for the lists of names that are the slowest to resolve."""
    count, size = limits.MAX_FILTER_NAMES, limits.MAX_NAME_CHARACTERS - 10_000

    def split(names):
        return {"exclude": names[: len(names) // 2], "within": names[len(names) // 2 :]}

    yield "known names", split([name[:19] for name in inputs.names[:count]])
    yield (
        "homonyms",
        split([f"{inputs.homonym[:9]}{f'{n:o}'.translate(PUNCTUATION)}" for n in range(count)]),
    )
    yield "unknown credits", split([f"é{n} ft. &n{n}" for n in range(count)])
    yield "too many names", split(inputs.names[:1] * requests.MAX_FILTER_ARTISTS)
    yield "unknown MBIDs", split([f"00000000-0000-4000-8000-{n:012}" for n in range(count)])
    yield "long names", split([f"{n}{'é&' * 300} ft. x" for n in range(size // 6_110)])
    ideographs = "".join(map(chr, range(0x20000, 0x2A000))) * 13
    yield "rare characters", split(re.findall(".{1000}", ideographs)[: size // 10_000])
    unordered_marks = "a" + "\u0301" * 495 + "\u0316" * 495
    yield "combining marks", split([f"{n}{unordered_marks} ft. x" for n in range(size // 50_000)])
    yield "a full body", {"exclude": [f"{n}{'é' * 750}" for n in range(count)]}
    yield "invalid items", {"exclude": [None] * count, "within": [None] * count}
    yield "unknown options", {f"{n:0100}": 0 for n in range(290_000)}
    yield "one long string", {"exclude": "😀" + "a" * BODY_BYTES}
    yield "long strings", {"exclude": ["😀" + "a" * 60_000] * (BODY_BYTES // 60_010)}


def generate_ranking_options(inputs):
    """Yield (label, options) for the options that `steer`, `why-not` and `recommend` share."""
    fields = dict.fromkeys(get_default_field_weights(), 1)
    wide = {
        "artists": inputs.seeds,
        "tags": inputs.tags,
        "fields": fields,
        "max_terms": limits.MAX_CONTEXT_TERMS,
    }
    page = {"limit": requests.MAX_LIMIT, "diversity": 1}
    reason_count = limits.MAX_RESPONSE_REASONS // requests.MAX_LIMIT
    signed = [{"artist": seed, "weight": (-1) ** n} for n, seed in enumerate(inputs.seeds)]
    filters = {"must": inputs.tags, "never": inputs.rare_tags}
    for model in ("default", "paper"):
        for label, options in {
            "all reasons": wide | page | {"reasons": "all"},
            "most reasons": wide | page | {"reasons": reason_count},
            "1,000 seeds": wide | page | {"artists": inputs.ids[:1_000], "reasons": reason_count},
            "default fields": page | {"artists": inputs.seeds, "reasons": reason_count},
            "last page": wide | page | {"offset": requests.MAX_OFFSET},
            "signed weights": wide | page | {"artists": signed},
            "blocking filters": wide | filters,
            "late blocking filter": wide | {"never": inputs.rare_tags, "within": []},
        }.items():
            yield f"{label}, {model}", options | {"model": model}
    yield "repeated seed", page | {"artists": inputs.ids[:1] * requests.MAX_SEEDS}
    yield "homonymous seeds", page | {"artists": [inputs.homonym] * requests.MAX_SEEDS}
    credits = [f"x{n} ft. &n{n}{'&' * 50}" for n in range(limits.MAX_FILTER_NAMES)]
    ids = (inputs.ids * 10)[: requests.MAX_FILTER_ARTISTS - len(credits)]
    lists = {
        "artists": [
            f"{name} ft. x" for name in inputs.names[: len(inputs.seeds)] if name.isalnum()
        ],
        "exclude": credits,
        "within": ids,
    }
    yield "everything", wide | page | lists | {"reasons": reason_count}
    yield "everything, blocked", wide | page | lists | filters


def generate_batches(inputs):
    """Yield (label, options) for the largest batch that each kind of cost allows."""
    artists = inputs.ids[: batches.MAX_BATCH_ARTISTS]
    yield "most results", {"artists": artists, "limit": batches.MAX_BATCH_COST // len(artists)}
    yield "diversity", {"artists": artists[:120], "diversity": 1}
    yield "banned tags", {"artists": artists, "limit": 1, "never": inputs.tags[:3]}
    filters = {"must": inputs.tags[:2], "within": artists[:1]}
    yield "empty rankings", {"artists": artists, "limit": 1, **filters}
    yield "unknown names", {"artists": [f"{name} zq x" for name in inputs.names[: len(artists)]]}


def generate_histories():
    """Yield (label, body) for history uploads."""
    header = "artist,track,timestamp\n"

    def make_plays(count, artist_count):
        rows = (f"Band {n % artist_count},Song {n},{1_500_000_000 + n}\n" for n in range(count))
        return (header + "".join(rows)).encode()

    yield "100,000 plays of 12,000 artists", make_plays(100_000, 12_000)
    yield "a full body of distinct artists", make_plays(900_000, 900_000)
    yield "compressed plays", gzip.compress(make_plays(1_000_000, 1_000_000), 1) * 3
    yield "one compressed JSON value", gzip.compress(b'[{"a":[') + gzip.compress(b"[]," * 9**7) * 50


def generate_requests(inputs):
    """Yield (path, label, keyword arguments of the test client's `open`)."""

    def get(path, label, **options):
        return path, label, {"query_string": urlencode(options, doseq=True)}

    def post(path, label, options):
        return (
            path,
            label,
            {"method": "POST", "data": json.dumps(options, ensure_ascii=False).encode()},
        )

    seed, tag, page = inputs.ids[0], inputs.tags[0], {"limit": requests.MAX_LIMIT}
    context = {"context_limit": requests.MAX_SEEDS}
    for label, options in generate_ranking_options(inputs):
        yield post("/api/v1/steer", label, options)
        yield post("/api/v1/why-not", label, options | {"target": inputs.ids[-1_000]})
        sources = {"sources": dict.fromkeys(["links", "experts", "aura", "listeners"], 1)}
        yield post("/api/v1/recommend", label, options | context | sources)
        if label.startswith(("most", "last", "default", "blocking")):
            for strategy in ("mixed", "cross-source"):
                options = options | context | sources | {"strategy": strategy}
                yield post("/api/v1/recommend", f"{label}, {strategy}", options)
        if label.startswith("all reasons"):
            scoring = {
                name: options[name] for name in ("artists", "tags", "fields", "reasons", "model")
            }
            yield post("/api/v1/compare", label, scoring | {"b": seed})
    edits = [{"source": "aura", "item": name, "weight": 2} for name in inputs.tags] * 20
    yield post("/api/v1/recommend", "edits", {"artists": inputs.seeds, "context": edits} | page)
    for label, options in generate_name_lists(inputs):
        yield post("/api/v1/steer", label, {"artists": [seed]} | options)
    filters = {"must": inputs.tags, "never": inputs.rare_tags}
    for label, options in generate_batches(inputs):
        yield post("/api/v1/similar/batch", label, options)
    yield post("/api/v1/artists/lookup", "names", {"artists": inputs.names[:1_000]})
    alternatives = " OR ".join(f"'{tag}'" for tag in inputs.tags[:100])
    yield get("/api/v1/artists", "most terms", where=alternatives, **page)
    yield get("/api/v1/similar", "all reasons", artist=seed, reasons="all", diversity=1, **page)
    yield get("/api/v1/similar", "last page", artist=seed, offset=requests.MAX_OFFSET)
    yield get("/api/v1/similar", "blocking filters", artist=seed, **filters)
    for label, text in {"short": "a", "words": "a e " * 250, "ligatures": "\ufdfa" * 1_000}.items():
        yield get("/api/v1/search", label, q=text, **page)
        yield get("/api/v1/tags", label, q=text, **page)
        yield get("/api/v1/artist", label, artist=text)
        yield get("/2.0/", f"search, {label}", method="artist.search", artist=text, **page)
    yield get("/api/v1/search", "biographies", q="band " * 200, field="bio", **page)
    yield get("/api/v1/artist", "longest vector", artist=seed)
    yield get("/api/v1/artists", "last page", offset=requests.MAX_OFFSET, **page)
    yield get("/api/v1/artists", "full page", offset=len(inputs.ids) - 1_000, **page)
    yield get("/api/v1/tag", "most used", tag=tag, **page)
    yield get("/2.0/", "similar", method="artist.getSimilar", artist=seed, **page)
    yield get("/2.0/", "last page", method="tag.getTopArtists", tag=tag, page=10_000, **page)
    form = {
        "content_type": "application/x-www-form-urlencoded",
        "data": b"a=1&" * (BODY_BYTES // 4),
    }
    yield "/2.0/", "a full body", {"method": "POST", **form}
    mbids = inputs.mbids[:25] or ["00000000-0000-4000-8000-000000000000"]
    yield get("/similar-artists/json", "25 seeds", artist_mbids=mbids, **page)
    steering = {
        "artist": inputs.ids[:1_000],
        "unlike": inputs.ids[1_000:2_000],
        "more": inputs.tags[:500],
    }
    yield get("/lidarr", "2,000 seeds", diversity=1, **steering, **page)
    yield get("/lidarr", "blocking filters", **steering, **filters)
    for path in ("/", "/readyz", "/metrics", "/openapi.json", "/api/v1/index", "/api/v1/fields"):
        yield get(path, "")
    for label, body in generate_histories():
        upload = {"method": "POST", "data": body, "content_type": "application/octet-stream"}
        yield "/api/v1/history", label, upload
